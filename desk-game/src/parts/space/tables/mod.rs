//! The space's containers: numbered things, their owners, their next events, and their boxes.
//!
//! Invariant: no answer depends on the order in which a container was filled, except where its own docs say
//! so. That is why the schedule and the index need not be saved.

mod index;
mod owners;
mod schedule;
mod slab;
mod sweep;

pub use index::{Index, Key};
pub use owners::Owners;
pub use schedule::Schedule;
pub use slab::Slab;
pub use sweep::Sweep;
