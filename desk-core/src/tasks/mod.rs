//! Worker threads, and task graphs that run on them.

mod gate;
mod graph;
mod pool;

pub(crate) use graph::run_graph;
pub use pool::{Pool, ThreadTimes};
