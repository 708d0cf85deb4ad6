//! Static schedules: which processor runs each task of a graph, and in what order.
//!
//! ```
//! use desk_core::schedule::{Dag, Search};
//!
//! // Longest first gives 7 here.
//! let mut search = Search::new(Dag::new(vec![3, 3, 2, 2, 2], [])?, 2, 0);
//! search.run(1000);
//! assert_eq!(search.best().makespan(), 6);
//! # Ok::<(), desk_core::schedule::DagError>(())
//! ```

mod dag;
mod decode;
mod genetic;
mod genome;

pub use dag::{Dag, DagError};
pub use decode::Schedule;
pub use genetic::Search;
