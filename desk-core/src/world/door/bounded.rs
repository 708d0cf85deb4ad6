//! A door that holds back a sender who is faster than the world.
//!
//! Invariant: each input that came through it holds a [`Ticket`] until it lands or is dropped. So the limit
//! covers the channel and the inbox alike, and a world that is dropped wakes every blocked sender.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::Door;
use crate::base::lock::lock;
use crate::base::{Id, Time};
use crate::storage::Message;

/// A [`Door`] with a limit on the inputs that have yet to land. Its clones and sources share the limit.
///
/// ```
/// use desk_core::{DoorError, Time, World};
///
/// let mut world = World::builder().build()?;
/// let door = world.door().bounded(1);
/// assert_eq!(door.try_broadcast(Time::ZERO, 'a'), Ok(()));
/// assert_eq!(door.try_broadcast(Time::ZERO, 'b'), Err(DoorError::Full));
/// world.advance_to(Time::ZERO)?;
/// assert_eq!(door.try_broadcast(Time::ZERO, 'b'), Ok(()));
/// # Ok::<(), desk_core::Error>(())
/// ```
///
/// An input with a future stamp keeps its place until that time. The thread that advances the world should
/// use only the `try_` methods, since no other thread would make room for it.
#[derive(Clone, Debug)]
pub struct BoundedDoor {
    door: Door,
    room: Arc<Room>,
}

/// Why a [`BoundedDoor`] did not take an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DoorError {
    /// As many inputs as its capacity have yet to land.
    #[error("the door is full; send again when the world has advanced")]
    Full,
    /// The world has been dropped.
    #[error("the door's world is gone")]
    Closed,
}

#[derive(Debug)]
struct Room {
    free_places: Mutex<usize>,
    freed: Condvar,
}

/// One place in a bounded door. Dropping it frees the place.
pub(crate) struct Ticket {
    room: Arc<Room>,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        *lock(&self.room.free_places) += 1;
        self.room.freed.notify_one();
    }
}

impl Door {
    /// A door for the same world and source that lets `capacity` inputs wait, or one if that is zero. Inputs
    /// from other doors do not count.
    pub fn bounded(&self, capacity: usize) -> BoundedDoor {
        let room = Room { free_places: Mutex::new(capacity.max(1)), freed: Condvar::new() };
        BoundedDoor { door: self.clone(), room: Arc::new(room) }
    }
}

impl BoundedDoor {
    /// The same door for [another source](Door::source).
    #[must_use]
    pub fn source(&self, source: u16) -> Self {
        Self { door: self.door.source(source), room: Arc::clone(&self.room) }
    }

    /// Waits for room, and [sends](Door::send) `message` to `target` at `stamp`.
    pub fn send<M: Message>(&self, target: Id, stamp: Time, message: M) -> Result<(), DoorError> {
        self.door.put(Some(target), stamp, message, Some(self.wait_for_ticket()))
    }

    /// Waits for room, and [broadcasts](Door::broadcast) `message` at `stamp`.
    pub fn broadcast<M: Message>(&self, stamp: Time, message: M) -> Result<(), DoorError> {
        self.door.put(None, stamp, message, Some(self.wait_for_ticket()))
    }

    /// As [`send`](Self::send), but refuses the input if there is no room.
    pub fn try_send<M: Message>(&self, target: Id, stamp: Time, message: M) -> Result<(), DoorError> {
        self.door.put(Some(target), stamp, message, Some(self.take_ticket()?))
    }

    /// As [`broadcast`](Self::broadcast), but refuses the input if there is no room.
    pub fn try_broadcast<M: Message>(&self, stamp: Time, message: M) -> Result<(), DoorError> {
        self.door.put(None, stamp, message, Some(self.take_ticket()?))
    }

    fn take_ticket(&self) -> Result<Ticket, DoorError> {
        let mut free_places = lock(&self.room.free_places);
        *free_places = free_places.checked_sub(1).ok_or(DoorError::Full)?;
        Ok(Ticket { room: Arc::clone(&self.room) })
    }

    fn wait_for_ticket(&self) -> Ticket {
        let waited =
            self.room.freed.wait_while(lock(&self.room.free_places), |free_places| *free_places == 0);
        *waited.unwrap_or_else(PoisonError::into_inner) -= 1;
        Ticket { room: Arc::clone(&self.room) }
    }
}
