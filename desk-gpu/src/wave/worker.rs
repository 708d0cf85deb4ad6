//! Threads that wait for a device, so that the world need not.

use std::thread::JoinHandle;

use crate::base::Error;

/// A thread that is joined when this is dropped, because some drivers crash if the process ends while a thread
/// is inside them.
pub(super) struct Worker<T> {
    thread: Option<JoinHandle<T>>,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Result<Self, Error> {
        match std::thread::Builder::new().name("desk-gpu".to_owned()).spawn(work) {
            Ok(thread) => Ok(Self { thread: Some(thread) }),
            Err(error) => Err(Error::no_gpu(format!("no thread can wait for it: {error}"))),
        }
    }

    /// The result of the work, once, if it is ready. A panic in the work is passed on.
    pub fn poll(&mut self) -> Option<T> {
        let thread = self.thread.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
