//! Lends a borrowed job to threads that outlive it. This is the only `unsafe` code of the task runtime.
//!
//! A helper calls the job only while it holds the gate's read lock. Before [`Lender::lend`] returns or
//! unwinds, it takes the write lock, which waits for those helpers, and empties the gate. A helper
//! that comes later finds nothing.

#![expect(unsafe_code, reason = "a pool's threads cannot borrow from a caller otherwise")]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use crate::base::lock::lock;

/// How often a lender tries for the write lock before it sleeps on it.
const SPINS: usize = 2000;

type Job<'a> = &'a (dyn Fn() + Sync + 'a);

pub(super) struct Gate {
    job: RwLock<Option<Job<'static>>>,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

impl Gate {
    /// Runs the job if it is still on loan. If the job panics, the panic is kept for the lender.
    pub fn help(&self) {
        // A lock that cannot be had means that the gate is closing.
        if let Ok(guard) = self.job.try_read()
            && let Some(job) = *guard
            && let Err(panic) = catch_unwind(AssertUnwindSafe(job))
        {
            lock(&self.panic).get_or_insert(panic);
        }
    }
}

/// Empties a gate when it is dropped.
struct Closer<'a> {
    gate: &'a Gate,
}

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        // Helpers are usually about to finish, and being put to sleep costs far more than this spin.
        for _ in 0..SPINS {
            std::hint::spin_loop();
            if let Ok(mut job) = self.gate.job.try_write() {
                *job = None;
                return;
            }
        }
        *self.gate.job.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// The one owner of a gate, which it can open again and again.
pub(super) struct Lender {
    gate: Arc<Gate>,
}

impl Default for Lender {
    fn default() -> Self {
        Self { gate: Arc::new(Gate { job: RwLock::new(None), panic: Mutex::new(None) }) }
    }
}

impl Lender {
    pub fn gate(&self) -> Arc<Gate> {
        Arc::clone(&self.gate)
    }

    /// Opens the gate to `job` while `meanwhile` runs, and passes on a helper's panic.
    pub fn lend(&mut self, job: Job, meanwhile: impl FnOnce()) {
        // SAFETY: only the lifetime changes. The reference is stored in the gate alone, `help` uses it only
        // under the read lock, and `closer`, which no other code can reach or forget, removes it under the
        // write lock before this function ends by any path. So no use outlasts the borrow.
        let job = unsafe { std::mem::transmute::<Job, Job<'static>>(job) };
        let closer = Closer { gate: &self.gate };
        *self.gate.job.write().unwrap_or_else(PoisonError::into_inner) = Some(job);
        meanwhile();
        drop(closer);
        if let Some(panic) = lock(&self.gate.panic).take() {
            resume_unwind(panic);
        }
    }
}
