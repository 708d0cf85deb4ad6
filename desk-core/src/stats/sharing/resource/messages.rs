//! What a handler sends to a resource, and what it is answered.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::hash;
use crate::base::time::nanos;

// Fields that the first release lacked are left out of saves and digests while they have their defaults.
pub(super) fn one() -> u32 {
    1
}

pub(super) fn is_one(units: &u32) -> bool {
    *units == 1
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Asks a [`Resource`](super::Resource) for units. An object may ask again while it holds or waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Acquire {
    pub(super) priority: i32,
    pub(super) patience: Option<Duration>,
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub(super) units: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) spares_holders: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) order: Option<u64>,
}

impl Default for Acquire {
    #[inline]
    fn default() -> Self {
        Self { priority: 0, patience: None, units: 1, spares_holders: false, order: None }
    }
}

impl Acquire {
    /// A request for one unit, at priority 0, that waits as long as it takes.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// A request with a higher priority is served first. At a [preemptive](super::Resource::preemptive)
    /// resource it also takes units from holders with a lower priority.
    #[inline]
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Gives up after waiting this long.
    #[inline]
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = Some(patience);
        self
    }

    /// Asks for this many units, all at once. Requests behind it in the queue do not overtake it.
    pub fn units(mut self, units: u32) -> Self {
        self.units = units;
        self
    }

    /// Waits for a unit to become free, even at a preemptive resource.
    pub fn without_preempting(mut self) -> Self {
        self.spares_holders = true;
        self
    }

    /// Requests that arrive in the same round are served by this number, lowest first. Give each job the
    /// number of its creation. Without a number they are served by id, and ids are reused in any order.
    pub fn order(mut self, number: u64) -> Self {
        self.order = Some(number);
        self
    }

    /// Takes out the patience, for a process to time itself. A patience of zero stays, because only the resource
    /// knows when the request has had its chance.
    #[inline]
    pub(crate) fn take_patience(&mut self) -> Option<Duration> {
        self.patience.take_if(|patience| !patience.is_zero())
    }

    /// A hash of all that a process can set.
    #[inline]
    pub(crate) fn check(&self) -> u64 {
        let patience = self.patience.map_or(0, |patience| !nanos(patience).min(u64::MAX - 1));
        let size_and_rank = u64::from(self.units) << 32 | u64::from(self.priority as u32);
        hash::mix(hash::mix(size_and_rank) ^ patience) ^ u64::from(self.spares_holders)
    }
}

/// Gives one unit back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Free;

/// Gives this many units back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FreeUnits(pub u32);

/// Takes the sender's waiting requests out of the queue of a resource, or its waiting
/// [takes](crate::stats::Take) out of the queue of a store or a container. They count as having given up.
///
/// An answer that was already sent still arrives. Free the units of such a [`Granted`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdraw;

/// Changes a resource's capacity. If more units than this are held, their holders finish first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetCapacity(pub u32);

/// This object now holds the units that it asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Granted {
    /// How long the request was in the queue.
    pub waited: Duration,
    /// How many units were granted.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub units: u32,
}

/// This object's [patience](Acquire::patience) has run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GaveUp;

/// The request was turned away, because the queue is at its [limit](super::Resource::queue_limit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused;

/// A request with a higher priority has taken units from this object, which must not free them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preempted {
    /// How many units were taken.
    pub units: u32,
}
