//! Counts, observations and levels, and the set of named measures that a world keeps.
//!
//! Invariant: a measure is plain data whose value depends only on what was added and in which order. A
//! measure that has had nothing to measure reads NaN.

mod counter;
mod histogram;
mod level;
mod named;
mod tally;

pub use counter::Counter;
pub use level::Level;
pub use named::ResetMeasures;
pub(crate) use named::{Measures, Observation, Reading};
pub use tally::Tally;
