//! The genetic scheduler: it searches for the order and the processors that finish a graph soonest.
//!
//! Invariant: a search reads no clock, so the same graph, seed and number of steps give the same schedule.

mod dag;
mod decode;
mod genetic;
mod genome;

pub use dag::{Dag, DagError};
pub use decode::Schedule;
pub use genetic::Search;
