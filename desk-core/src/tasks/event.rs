//! Something outside a graph that its tasks can wait for.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

use super::bell::Bell;
use crate::base::lock::lock;

/// A flag that any thread can set, such as "input has come". Clones are the same flag.
#[derive(Clone, Default)]
pub struct Event {
    flag: Arc<Flag>,
}

#[derive(Default)]
struct Flag {
    is_set: AtomicBool,
    /// The bells of the graphs that have a task waiting for this flag.
    bells: Mutex<Vec<Weak<Bell>>>,
}

impl Event {
    /// An event that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the tasks that wait for this event run, now and in later runs.
    pub fn set(&self) {
        self.flag.is_set.store(true, SeqCst);
        let mut bells = lock(&self.flag.bells);
        bells.retain(|bell| bell.strong_count() > 0);
        for bell in bells.iter().filter_map(Weak::upgrade) {
            bell.ring_and_invite();
        }
    }

    /// Makes those tasks wait again.
    pub fn clear(&self) {
        self.flag.is_set.store(false, SeqCst);
    }

    /// Whether the event is set.
    pub fn is_set(&self) -> bool {
        self.flag.is_set.load(SeqCst)
    }

    pub(super) fn add_bell(&self, bell: &Arc<Bell>) {
        lock(&self.flag.bells).push(Arc::downgrade(bell));
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.is_set()).finish()
    }
}
