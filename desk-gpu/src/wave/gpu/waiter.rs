//! A worker that waits for batches and reads their probes.
//!
//! A batch's cost runs from its start, or from the end of the batch before it, until it is seen to be complete.
//! That needs no timestamp queries, which many devices lack or answer with zero.

use desk_core::platform::{CAN_WAIT, Instant};
use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};

use crate::base::Error;
use crate::base::waiting::{Worker, block_on};
use crate::device::{Download, Lease};
use crate::wave::engine::Done;

pub(super) struct Submitted {
    pub readings: Download,
    /// Nothing else may use this buffer until the readings have left it.
    pub staging: Lease,
    pub started: Instant,
}

pub(super) struct Waiter {
    /// Dropped before the worker, which ends the worker's loop.
    batches: UnboundedSender<Submitted>,
    pub results: Results,
    _worker: Worker<()>,
}

impl Waiter {
    pub fn new() -> Result<Self, Error> {
        let (batches, mut inbox) = unbounded::<Submitted>();
        let (outbox, results) = Results::channel();
        let mut last_ended = Instant::now();
        let worker = Worker::start(async move {
            while let Ok(batch) = inbox.recv().await {
                // A browser sees nothing complete before its frame is over, and that delay is not the device's.
                let started = if CAN_WAIT { batch.started.max(last_ended) } else { Instant::now() };
                let values = batch.readings.values().await;
                drop(batch.staging);
                last_ended = Instant::now();
                let _ = outbox.unbounded_send(values.map(|values| Done::new(values, last_ended - started)));
            }
        })?;
        Ok(Self { batches, results, _worker: worker })
    }

    pub fn add(&self, batch: Submitted) -> Result<(), Error> {
        self.batches.unbounded_send(batch).map_err(|_| thread_ended())
    }
}

/// The results of batches, as a worker sends them.
pub(super) struct Results(UnboundedReceiver<Result<Done, Error>>);

impl Results {
    pub fn channel() -> (UnboundedSender<Result<Done, Error>>, Self) {
        let (sender, receiver) = unbounded();
        (sender, Self(receiver))
    }

    pub async fn next(&mut self) -> Result<Done, Error> {
        self.0.recv().await.map_err(|_| thread_ended())?
    }

    /// The next result. `None` if there is none yet and `wait` is off.
    pub fn take(&mut self, wait: bool) -> Result<Option<Done>, Error> {
        if wait {
            return block_on(self.next()).map(Some);
        }
        match self.0.try_recv() {
            Ok(result) => result.map(Some),
            Err(error) if error.is_empty() => Ok(None),
            Err(_) => Err(thread_ended()),
        }
    }
}

pub(super) fn thread_ended() -> Error {
    Error::GpuLost { cause: "the thread that waits for it has ended".to_owned() }
}
