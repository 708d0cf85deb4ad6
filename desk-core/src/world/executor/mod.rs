//! Runs the handlers of one round, on one thread or many, with the same result.

mod batch;
mod meter;
mod parallel;
mod planner;
mod round;

pub(crate) use batch::Runner;
pub(crate) use meter::Meters;
pub(crate) use parallel::Executor;
pub(crate) use round::Round;
