//! Experiments: running a model many times, and saying how precise the results are.
//!
//! Invariant: a run is a function of its scenario and its seed alone, and the seeds are fixed before any run
//! starts. Results therefore do not depend on the number of threads.

mod batches;
mod interval;
mod outcomes;
mod precision;
mod replications;
mod sweep;
mod table;
mod warm_start;

pub use batches::Batches;
pub use interval::Interval;
pub use outcomes::Outcomes;
pub(crate) use outcomes::Run;
pub use precision::Precision;
pub use replications::Replications;
pub(crate) use replications::{Job, ProgressBar};
pub use sweep::Sweep;
pub use warm_start::WarmStart;

use crate::base::{Error, Fault, Time};

/// A mistake in how an experiment is set up.
fn mistake(message: String) -> Error {
    Error::new(Fault::Game { message }, Time::ZERO, None)
}
