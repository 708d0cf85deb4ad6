//! Objects and values that a game puts in its world: the space, paths, gauges and long jobs.
//!
//! Invariant: a part uses only the public API of `desk-core`, so it is saved, replayed and rewound like any
//! object of a game's own.

mod gauge;
pub mod jobs;
pub mod paths;
pub(crate) mod sound;
pub mod space;

pub use gauge::{Ease, Gauge};
