//! Hands out ids for new objects, and holds the objects until the round ends.
//!
//! Invariant: ids are handed out in event order. Two kinds that spawn the same kind never run
//! together, and the chunks of one kind wait at a [`Turnstile`] before their first spawn.

use std::any::Any;
use std::sync::{Condvar, Mutex};

use crate::base::lock::lock;
use crate::base::{Fault, Id};

/// The id allocator of one kind.
pub(crate) struct IdAllocator {
    kind: usize,
    /// The next id of each vacant slot. The slot that was freed last is used first.
    pub free: Vec<Id>,
    /// The first slot that has never been used.
    pub fresh: u32,
    /// The objects that were spawned in this round, as a `Vec<(Id, T)>`.
    waiting: Box<dyn Any + Send>,
    /// [`IdAllocator::new`] for this kind's type.
    make: fn(usize) -> Self,
}

impl IdAllocator {
    pub fn new<T: Any + Send>(kind: usize) -> Self {
        Self {
            kind,
            free: Vec::new(),
            fresh: 0,
            waiting: Box::new(Vec::<(Id, T)>::new()),
            make: Self::new::<T>,
        }
    }

    /// An empty allocator for the same kind.
    pub fn blank(&self) -> Self {
        (self.make)(self.kind)
    }

    /// Drops the waiting objects, and continues from a snapshot's slots.
    pub fn reset(&mut self, free: &[Id], fresh: u32) {
        *self = Self { free: free.to_vec(), fresh, ..self.blank() };
    }

    /// Gives `object` an id, in a vacant slot if there is one.
    pub fn admit<T: Any>(&mut self, object: T, limit: usize) -> Result<Id, Fault> {
        let Some(id) = self.free.pop() else { return self.admit_fresh(object, limit) };
        self.waiting().push((id, object));
        Ok(id)
    }

    /// Gives `object` an id in the first slot that has never been used.
    pub fn admit_fresh<T: Any>(&mut self, object: T, limit: usize) -> Result<Id, Fault> {
        if self.fresh as usize >= limit {
            return Err(Fault::too_many_objects(limit));
        }
        let id = Id::new(self.kind, self.fresh, 1);
        self.fresh += 1;
        self.waiting().push((id, object));
        Ok(id)
    }

    pub fn waiting<T: Any>(&mut self) -> &mut Vec<(Id, T)> {
        self.waiting.downcast_mut().expect("an allocator is found by its kind's type")
    }

    /// Frees the slot of a removed object. A slot that has used up its generations is never used again.
    pub fn release(&mut self, id: Id) {
        if id.generation() < Id::LAST_GENERATION {
            self.free.push(Id::new(self.kind, id.slot(), id.generation() + 1));
        }
    }
}

/// Lets a chunk wait until all earlier chunks have finished. Chunks are claimed in order, so every
/// earlier chunk is already running, and the wait ends.
pub(crate) struct Turnstile {
    finished: Mutex<Vec<bool>>,
    changed: Condvar,
}

impl Turnstile {
    pub fn new(chunks: usize) -> Self {
        Self { finished: Mutex::new(vec![false; chunks]), changed: Condvar::new() }
    }

    pub fn wait_for_turn(&self, chunk: usize) {
        let waiting = |finished: &mut Vec<bool>| finished[..chunk].contains(&false);
        drop(self.changed.wait_while(lock(&self.finished), waiting));
    }

    pub fn finish(&self, chunk: usize) {
        lock(&self.finished)[chunk] = true;
        self.changed.notify_all();
    }
}
