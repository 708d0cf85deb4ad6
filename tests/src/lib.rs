//! What the tests and the benchmarks share: a plain kernel to compare with, random games to run on
//! both, and the benchmark workloads.

pub mod polling;
pub mod random_game;
mod reference;
pub mod workloads;

/// Compiles the README's program.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
