//! Runs and worlds on several ranks.
//!
//! By default the ranks are threads. With the feature `mpi`, the same tests start themselves under `mpirun`, and
//! those that need real processes run too. `.ci/ranks` does that.

mod checkpoints;
mod colony;
mod equality;
mod launch;
mod mistakes;
#[cfg(feature = "mpi")]
mod processes;
mod runs;
