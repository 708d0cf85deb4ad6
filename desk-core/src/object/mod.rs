//! Objects: how a kind is defined, what its handlers can do, and where its objects are kept.

mod arena;
mod context;
mod kind;
mod run;
mod sequence;

pub(crate) use arena::{Arena, Store, objects};
pub use context::Context;
pub(crate) use kind::Definition;
pub use kind::Kind;
pub(crate) use run::{Columns, Others, Work, WorldView};
pub use sequence::{Sequence, Steps};

use crate::storage::Message;

/// A plain struct that lives in a world and handles messages.
///
/// For a run to repeat bit for bit, all of an object's state is in its serialised fields, and its
/// handlers use no wall clock, interior mutability or `HashMap` order, and take their maths from
/// [`math`](crate::math).
pub trait Object: Message {
    /// Names the kind and lists its handlers. It is called once, when the world is built.
    fn define(kind: &mut Kind<Self>);

    /// Runs in the round after the object was spawned, before any message to it. The sender is
    /// whoever spawned it.
    fn spawned(&mut self, cx: &mut Context<Self>) {
        let _ = cx;
    }

    /// Runs at the end of the round in which the object was despawned, if `spawned` has run. All
    /// that goes in that round can still be read.
    fn despawned(&mut self, cx: &mut Context<Self>) {
        let _ = cx;
    }
}
