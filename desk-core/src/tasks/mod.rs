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

mod board;
mod data;
mod event;
mod gate;
mod graph;
mod plan;
pub(crate) mod pool;
mod profile;
mod runtime;
pub(crate) mod schedule;
mod stream;

pub use event::Event;
pub use graph::{Graph, Node, Settings, Task};
use pool::Pool;
pub use pool::ThreadTimes;
pub use profile::{Profile, TaskProfile};
pub(crate) use runtime::Runtime;
pub use runtime::{GraphError, Order};
