//! A thread that waits for batches and reads their probes.
//!
//! A batch's cost runs from its start, or from the end of the batch before it, until it is seen to be complete.
//! That needs no timestamp queries, which many devices lack or answer with zero.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Instant;

use crate::base::Error;
use crate::device::{Handles, Lease};
use crate::wave::engine::Done;
use crate::wave::worker::Worker;

pub(super) struct Submitted {
    pub submission: wgpu::SubmissionIndex,
    pub staging: Lease,
    /// The number of readings in the staging buffer.
    pub len: usize,
    pub started: Instant,
}

pub(super) struct Waiter {
    /// Dropped before the worker, which ends the worker's loop.
    batches: Sender<Submitted>,
    results: Receiver<Result<Done, Error>>,
    _worker: Worker<()>,
}

impl Waiter {
    pub fn new(gpu: &Arc<Handles>) -> Result<Self, Error> {
        let (batches, inbox) = channel::<Submitted>();
        let (outbox, results) = channel();
        let gpu = Arc::clone(gpu);
        let mut last_ended = Instant::now();
        let worker = Worker::start(move || {
            for batch in inbox {
                let values = gpu.read(batch.submission, &batch.staging, batch.len);
                drop(batch.staging);
                let ended = Instant::now();
                let took = ended - batch.started.max(last_ended);
                last_ended = ended;
                let _ = outbox.send(values.map(|values| Done::new(values, took)));
            }
        })?;
        Ok(Self { batches, results, _worker: worker })
    }

    pub fn add(&self, batch: Submitted) -> Result<(), Error> {
        self.batches.send(batch).map_err(|_| thread_ended())
    }

    pub fn next(&self, wait: bool) -> Result<Option<Done>, Error> {
        next_result(&self.results, wait)
    }
}

/// The next result that a worker has sent. `None` if there is none yet and `wait` is off.
pub(super) fn next_result(
    results: &Receiver<Result<Done, Error>>,
    wait: bool,
) -> Result<Option<Done>, Error> {
    let received = if wait { results.recv().map_err(TryRecvError::from) } else { results.try_recv() };
    match received {
        Ok(result) => result.map(Some),
        Err(TryRecvError::Empty) => Ok(None),
        Err(TryRecvError::Disconnected) => Err(thread_ended()),
    }
}

pub(super) fn thread_ended() -> Error {
    Error::GpuLost { cause: "the thread that waits for it has ended".to_owned() }
}
