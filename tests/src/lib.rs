//! What the tests and the benchmarks share: a plain kernel to compare with, random games to run on
//! both, and the benchmark workloads.

pub mod polling;
pub mod random_game;
mod reference;
pub mod soak;
pub mod workloads;

/// Compiles and runs the manual's code. The tutorial is one program, which `build.rs` puts together.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/recipes.md")]
#[doc = include_str!("../../docs/statistics.md")]
#[doc = include_str!("../../docs/testing.md")]
#[doc = include_str!("../../docs/threads.md")]
struct Manual;
