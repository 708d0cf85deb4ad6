//! Something outside a graph that its tasks can wait for.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

use super::runtime::Bell;
use crate::base::lock::lock;

/// A flag that any thread can set, such as "input has come". Clones are the same flag.
#[derive(Clone, Default)]
pub struct Event(Arc<(AtomicBool, Mutex<Vec<Weak<Bell>>>)>);

impl Event {
    /// One that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the tasks that wait for it run, now and in later runs.
    pub fn set(&self) {
        self.0.0.store(true, SeqCst);
        lock(&self.0.1).retain(|bell| bell.upgrade().inspect(|bell| bell.ring_all()).is_some());
    }

    /// Makes them wait again.
    pub fn clear(&self) {
        self.0.0.store(false, SeqCst);
    }

    /// Whether it is set.
    pub fn is_set(&self) -> bool {
        self.0.0.load(SeqCst)
    }

    pub(super) fn rings(&self, bell: &Arc<Bell>) {
        lock(&self.0.1).push(Arc::downgrade(bell));
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.is_set()).finish()
    }
}
