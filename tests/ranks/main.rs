//! Runs and worlds on several ranks.
//!
//! By default the ranks are threads. With the feature `mpi`, the same tests start themselves under `mpirun`, and
//! those that need real processes run too. `.ci/ranks` does that. `DESK_SIMULATE_RANKS=1` keeps the threads
//! in such a build, which is easier to debug.

mod checkpoints;
mod colony;
mod crowds;
mod equality;
mod fixtures;
mod launch;
#[cfg(feature = "mpi")]
mod memory;
mod mistakes;
#[cfg(feature = "mpi")]
mod processes;
mod runs;
