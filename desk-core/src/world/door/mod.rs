//! The one way in for whatever is not deterministic.
//!
//! A [`Door`] or a [`BoundedDoor`] sends inputs to the world's `Inbox`. They wait there until their time,
//! and `landing.rs` then turns them into events.
//!
//! Invariant: an input is no part of the world's state until it lands. Only then is it counted and
//! given its place in the order, so it makes no difference how early it was handed in.

mod bounded;
mod inbox;
mod landing;

use std::any::{Any, type_name};

use bounded::Ticket;
pub use bounded::{BoundedDoor, DoorError};
use crossbeam_channel::Sender;
pub(crate) use inbox::Inbox;
use serde::{Deserialize, Serialize};

use crate::base::measures::ResetMeasures;
use crate::base::{Id, Time};
use crate::storage::{Message, Payload, payload};

/// Puts timestamped inputs into a world, from any thread.
///
/// An input is a message like any other, whose sender is its source. If the world has already
/// finished the time on its stamp, it lands a nanosecond after the finished time, and its handler can
/// still read the [stamp](crate::Context::stamp). Inputs for a world that is gone are dropped.
///
/// A door has no limit: it never blocks, and inputs that come faster than they land fill memory. Give a
/// sender that you do not control a [bounded](Self::bounded) door.
#[derive(Clone, Debug)]
pub struct Door {
    sender: Sender<Input>,
    source: u16,
}

impl Door {
    /// The same door for another source, such as a second player. Inputs that land together on one
    /// object are handled by source, then in the order in which each source sent them.
    #[must_use]
    pub fn source(&self, source: u16) -> Self {
        Self { sender: self.sender.clone(), source }
    }

    /// Sends `message` to `target` at `stamp`.
    pub fn send<M: Message>(&self, target: Id, stamp: Time, message: M) {
        let _ = self.put(Some(target), stamp, message, None);
    }

    /// Sends `message` to every object that has a handler for it when it lands. If no kind has one, it is
    /// [unhandled](crate::Stats::unhandled).
    pub fn broadcast<M: Message>(&self, stamp: Time, message: M) {
        let _ = self.put(None, stamp, message, None);
    }

    /// Despawns `target` and its descendants at `stamp`. This lands like any input, and they go at the end of
    /// that round. It does nothing if `target` is gone by then.
    pub fn despawn(&self, target: Id, stamp: Time) {
        self.send(target, stamp, Despawn);
    }

    fn put<M: Message>(
        &self,
        target: Option<Id>,
        stamp: Time,
        message: M,
        ticket: Option<Ticket>,
    ) -> Result<(), DoorError> {
        let input = Input { ticket, ..Input::new(self.source, target, stamp, message) };
        self.sender.send(input).map_err(|_| DoorError::Closed)
    }
}

/// The message of an input that despawns its target.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Despawn;

pub(crate) struct Input {
    pub source: u16,
    /// `None` for a broadcast.
    pub target: Option<Id>,
    pub stamp: Time,
    pub type_name: &'static str,
    pub payload: Payload,
    pub copy: fn(&dyn Any) -> Payload,
    /// Holds a place in a bounded door until the input lands or is dropped.
    #[expect(dead_code, reason = "it acts when it is dropped")]
    pub ticket: Option<Ticket>,
}

impl Input {
    pub fn new<M: Message>(source: u16, target: Option<Id>, stamp: Time, message: M) -> Self {
        Self {
            source,
            target,
            stamp,
            type_name: type_name::<M>(),
            payload: payload(message),
            copy: |message| payload(message.downcast_ref::<M>().expect("it is this input's own").clone()),
            ticket: None,
        }
    }

    pub fn message(&self) -> &dyn Any {
        &*self.payload
    }

    /// The object that this input despawns, if it does.
    pub fn despawns(&self) -> Option<Id> {
        self.target.filter(|_| self.message().is::<Despawn>())
    }

    /// Whether this input resets the world's named measures, besides reaching the objects that handle it.
    pub fn resets_measures(&self) -> bool {
        self.target.is_none() && self.message().is::<ResetMeasures>()
    }

    /// A copy for another world, which takes no place in a bounded door.
    fn duplicate(&self) -> Self {
        Self { payload: (self.copy)(self.message()), ticket: None, ..*self }
    }
}
