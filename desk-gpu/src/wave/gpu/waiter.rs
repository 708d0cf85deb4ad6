//! A thread that waits for batches, so that the world need not.
//!
//! A batch's cost is the time until it was seen to be complete, from when it was submitted or the one
//! before it was. That needs no timestamp queries, which many devices lack or answer with zero.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::{Duration, Instant};

use crate::base::Error;
use crate::device::Handles;
use crate::wave::engine::Done;

pub(super) struct Submitted {
    pub index: wgpu::SubmissionIndex,
    pub staging: wgpu::Buffer,
    pub values: usize,
    pub at: Instant,
}

pub(super) struct Waiter {
    gpu: Arc<Handles>,
    jobs: Sender<Submitted>,
    results: Receiver<Result<(Done, wgpu::Buffer), Error>>,
    thread: Option<std::thread::JoinHandle<()>>,
}

impl Waiter {
    pub fn new(gpu: &Arc<Handles>) -> Result<Self, Error> {
        let ((jobs, waiting), (finished, results)) = (channel::<Submitted>(), channel());
        let (handles, mut last) = (Arc::clone(gpu), Instant::now());
        let wait = move || {
            for Submitted { index, staging, values, at } in waiting {
                let values = handles.read(index, &staging, values);
                let began = std::mem::replace(&mut last, Instant::now()).max(at);
                let took = (last - began).max(Duration::from_nanos(1));
                let _ = finished.send(values.map(|values| (Done { values, took }, staging)));
            }
        };
        let thread = std::thread::Builder::new().name("desk-gpu".to_owned()).spawn(wait);
        let thread =
            thread.map_err(|error| Error::NoGpu { cause: format!("no thread can wait for it: {error}") })?;
        Ok(Self { gpu: Arc::clone(gpu), jobs, results, thread: Some(thread) })
    }

    pub fn add(&self, job: Submitted) -> Result<(), Error> {
        self.jobs.send(job).map_err(|error| self.gpu.lose(error))
    }

    /// The next result, and its staging buffer for use again.
    pub fn next(&self, wait: bool) -> Result<Option<(Done, wgpu::Buffer)>, Error> {
        match if wait { self.results.recv().map_err(TryRecvError::from) } else { self.results.try_recv() } {
            Ok(result) => result.map(Some),
            Err(TryRecvError::Empty) => Ok(None),
            Err(error) => Err(self.gpu.lose(error)),
        }
    }
}

/// Some drivers crash if the process ends while a thread is inside them.
impl Drop for Waiter {
    fn drop(&mut self) {
        self.jobs = channel().0;
        let _ = self.thread.take().map(std::thread::JoinHandle::join);
    }
}
