//! The messages between a process and the part that it waits for.
//!
//! A process sends a [`Claim`] and gets an [`Answer`] or a [`Delivery`] with the same ticket. It ends every
//! claim that was not refused with either [`Confirm`] or [`Cancel`]. A cancellation is right whatever has
//! happened to the claim meanwhile, so the two sides need not agree on which came first.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::base::Time;

/// Sorts objects by creation. Requests that arrive in one round are served in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Seniority {
    pub born: Time,
    pub microstep: u32,
    pub spawner: u64,
    /// The position among the objects that the spawner made in that round.
    pub position: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Claim<R> {
    pub ticket: u64,
    pub seniority: Seniority,
    pub request: R,
}

/// Asks for an [`Outcome::Changed`] after every change, until it is cancelled.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Subscribe(pub u64);

/// Ends a subscription.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unsubscribe(pub u64);

/// Withdraws the claim if it waits, and gives back whatever it was granted or offered.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cancel(pub u64);

/// The patience for a claim has run out. It is answered [`Outcome::GaveUp`], unless it has been answered already.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct GiveUp(pub u64);

/// Completes the transfer that a store or a container has offered.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Confirm(pub u64);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub ticket: u64,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Done,
    GaveUp,
    Refused,
    Preempted,
    Changed,
    /// The part has been despawned.
    Gone,
}

/// An offered item. It is encoded, so a process needs no handler for each type of item.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Delivery {
    pub ticket: u64,
    pub item: ByteBuf,
}
