//! Worker threads, and the task graphs that run on them. The kernel's rounds and a game's own graphs use
//! the same runtime.
//!
//! ```
//! use desk_core::Pool;
//! use desk_core::tasks::Graph;
//!
//! let mut graph = Graph::<[f64]>::new();
//! let sum = graph.add("sum", |task| task.data().iter().sum::<f64>());
//! let count = graph.add("count", |task| task.data().len() as f64);
//! let mean = graph.join("mean", &sum, &count, |sum, count, _| sum / count);
//! for frame in [[1.0, 2.0], [4.0, 8.0]] {
//!     graph.run(&Pool::new(2), &frame[..])?;
//! }
//! assert_eq!(mean.take(), Some(6.0));
//! # Ok::<(), desk_core::tasks::GraphError>(())
//! ```

// What lives here:
//
// - `pool` has the threads, `gate` lends borrowed work to them, and `data` adds `map`, `zip` and `reduce`.
// - `graph`, `settings`, `stream`, `event` and `profile` are the public face of task graphs.
// - `runtime` holds a graph's shape and costs from run to run, and `spec` what is known of each task.
// - `run` is one run on the threads. Its `board` says which task may start, and its `bell` wakes the caller.
// - `plan` decides when the genetic scheduler in `schedule` is worth running.
//
// Invariant: whoever has work does it, and only invites other threads to help. So all work ends even if no
// worker ever comes. Clocks steer where work runs, and never change a result.

mod bell;
mod board;
mod data;
mod error;
mod event;
mod gate;
mod graph;
mod plan;
pub(crate) mod pool;
mod profile;
mod run;
mod runtime;
pub(crate) mod schedule;
mod settings;
mod spec;
mod stream;

pub use error::GraphError;
pub use event::Event;
pub use graph::{Graph, Node, Task};
use pool::Pool;
pub use pool::ThreadTimes;
pub use profile::{Profile, TaskProfile};
pub(crate) use runtime::Runtime;
pub use settings::Settings;
pub use spec::Order;
