//! What the tests and the benchmarks share: a plain kernel to compare with, random games to run on
//! both, and the benchmark workloads.

pub mod random_game;
mod reference;
pub mod workloads;
