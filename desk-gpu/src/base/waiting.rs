//! Waiting for a device, so that the world need not.
//!
//! Whatever waits for a device is a future. On an operating system such a future blocks inside the driver, and a
//! [`Worker`] gives it a thread. In a browser it yields, and a [`Worker`] gives it to the page's event loop.
//!
//! Invariant: no other module of this crate starts a thread or runs a future.

use desk_core::platform::CAN_WAIT;

use crate::base::Error;

#[cfg(target_family = "wasm")]
pub(crate) use in_browser::Worker;
#[cfg(not(target_family = "wasm"))]
pub(crate) use on_thread::Worker;

/// Fails in a browser, where no thread may wait.
#[cfg(feature = "gpu")]
pub(crate) fn check_can_wait() -> Result<(), Error> {
    if CAN_WAIT { Ok(()) } else { Err(cannot_wait()) }
}

fn cannot_wait() -> Error {
    Error::no_gpu("this would have to wait for it, which a browser does not allow")
}

/// Does `work` on this thread. In a browser it fails, unless it has no need to wait.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    use std::task::{Context, Poll, Waker};

    if CAN_WAIT {
        return pollster::block_on(work);
    }
    match std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => Err(cannot_wait()),
    }
}

#[cfg(not(target_family = "wasm"))]
mod on_thread {
    use std::thread::JoinHandle;

    use crate::base::Error;

    /// A thread that is joined when this is dropped, because some drivers crash if the process ends while a
    /// thread is inside them.
    pub(crate) struct Worker<T> {
        thread: Option<JoinHandle<T>>,
    }

    impl<T: Send + 'static> Worker<T> {
        pub fn start(work: impl Future<Output = T> + Send + 'static) -> Result<Self, Error> {
            match std::thread::Builder::new().name("desk-gpu".to_owned()).spawn(|| pollster::block_on(work)) {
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
}

#[cfg(target_family = "wasm")]
mod in_browser {
    use std::sync::mpsc::{Receiver, channel};

    use crate::base::Error;

    /// Work that goes on between frames. It runs to its end even if this is dropped.
    pub(crate) struct Worker<T> {
        result: Receiver<T>,
    }

    impl<T: Send + 'static> Worker<T> {
        pub fn start(work: impl Future<Output = T> + Send + 'static) -> Result<Self, Error> {
            let (sender, result) = channel();
            wasm_bindgen_futures::spawn_local(async move { sender.send(work.await).unwrap_or_default() });
            Ok(Self { result })
        }

        /// The result of the work, once, if it is ready.
        pub fn poll(&mut self) -> Option<T> {
            self.result.try_recv().ok()
        }
    }
}
