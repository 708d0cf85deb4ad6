//! The genetic scheduler: it searches for the order and the processors that finish a graph soonest.
//!
//! `dag` is the graph, `genome` one candidate, `decode` turns a candidate into a schedule, `list` is plain
//! list scheduling, and `genetic` is the search.
//!
//! Invariant: a search reads no clock, so the same graph, seed and number of steps give the same schedule.

mod dag;
mod decode;
mod genetic;
mod genome;
mod list;

pub use dag::{Dag, DagError};
pub use decode::Schedule;
pub use genetic::Search;
pub(super) use list::ListSchedule;
