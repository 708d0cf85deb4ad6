//! What a handler sends to a store or a container, and what it is answered.

use serde::{Deserialize, Serialize};

use super::claims::{Cancel, Confirm};
use crate::base::Id;
use crate::object::{Context, Object};

/// Puts an item into a [`Store`](super::Store), or an amount into a [`Container`](super::Container).
///
/// If there is no room, it waits. Once a handler has sent it, it cannot be withdrawn, and it still goes in if
/// the sender is despawned. The sender is answered [`Stored`], if it has a handler for that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Put<T> {
    pub(super) goods: T,
    pub(super) priority: i32,
}

impl<T> Put<T> {
    /// Puts this item into a store, at priority 0.
    pub fn item(item: T) -> Self {
        Self { goods: item, priority: 0 }
    }

    /// With a higher priority, it gets room sooner, and an item is taken out of the store sooner.
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }
}

impl Put<f64> {
    /// Puts this amount into a container, at priority 0.
    pub fn amount(amount: f64) -> Self {
        Self::item(amount)
    }
}

/// What this object [put](Put) is now in the store or the container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored;

/// Asks a [`Store`](super::Store) for an item, or a [`Container`](super::Container) for an amount. The sender
/// is answered with an [`Offer`] as soon as there is one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Take<W = ()> {
    pub(super) wanted: W,
    pub(super) priority: i32,
}

impl Take {
    /// Asks a store for its first item, at priority 0.
    pub fn any() -> Self {
        Self::matching(())
    }
}

impl Take<f64> {
    /// Asks a container for this amount, at priority 0.
    pub fn amount(amount: f64) -> Self {
        Self::matching(amount)
    }
}

impl<W> Take<W> {
    /// Asks a store for its first item that this [`Filter`](super::Filter) accepts, at priority 0.
    pub fn matching(filter: W) -> Self {
        Self { wanted: filter, priority: 0 }
    }

    /// A request with a higher priority is served first.
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }
}

/// An item, or an amount as an `f64`, that is set aside for this object. Its handler must accept or decline
/// it. If the object is despawned before it has accepted, the goods go back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer<T> {
    pub(super) goods: T,
    pub(super) from: Id,
    pub(super) ticket: u64,
}

impl<T> Offer<T> {
    /// The goods, to look at before deciding. They stay in the store or the container until they are accepted.
    pub fn goods(&self) -> &T {
        &self.goods
    }

    /// Takes the goods.
    pub fn accept<U: Object>(self, cx: &mut Context<U>) -> T {
        cx.send(self.from, Confirm(self.ticket));
        self.goods
    }

    /// Leaves the goods to others. An item goes back to its old place in the store.
    pub fn decline<U: Object>(self, cx: &mut Context<U>) {
        cx.send(self.from, Cancel(self.ticket));
    }
}
