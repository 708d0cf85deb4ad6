//! The space's containers: numbered things, their next events, and their boxes.
//!
//! Invariant: no answer depends on the order in which a container was filled, except where its own docs say
//! so. That is why the schedule and the index need not be saved.

mod index;
mod schedule;
mod slab;

pub use index::{Index, Key};
pub use schedule::Schedule;
pub use slab::Slab;
