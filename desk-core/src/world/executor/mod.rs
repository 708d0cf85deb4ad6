//! Runs the handlers of one round, on one thread or many, with the same result.
//!
//! `round` puts a round's events in order and cuts it into one batch for each kind. `batch` runs one batch,
//! and `parallel` runs a round's batches as a task graph that `planner` plans from the costs in `meter`.

mod batch;
mod meter;
mod parallel;
mod planner;
mod round;

pub(crate) use batch::Runner;
pub(crate) use meter::Meters;
pub(crate) use parallel::Executor;
pub(crate) use round::Round;
