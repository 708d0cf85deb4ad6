//! Objects: how a kind is defined, what its handlers can do, and where its objects are kept.
//!
//! Invariant: a handler changes only its own object and that object's counters and timers. Everything else
//! that it does is written to an output, which the world applies in event order.

mod arena;
mod context;
mod definition;
mod kind;
mod lone;
mod run;
mod sampling;
mod sequence;
mod view;
mod whereabouts;
mod work;

pub(crate) use arena::{Arena, Store, objects};
pub use context::Context;
pub(crate) use definition::Definition;
pub use kind::Kind;
pub(crate) use lone::{LoneClock, LoneEnd, LoneRun};
pub(crate) use run::Part;
pub(crate) use sequence::Unclaimed;
pub use sequence::{Sequence, Steps};
pub(crate) use view::{Columns, Others, WorldView};
pub(crate) use whereabouts::Whereabouts;
pub(crate) use work::Work;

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

    /// Runs at the end of the round in which the object was despawned, if `spawned` has run. The
    /// other objects that are despawned in that round can still be read.
    fn despawned(&mut self, cx: &mut Context<Self>) {
        let _ = cx;
    }
}
