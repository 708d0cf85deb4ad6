//! What the tests and the benchmarks share: a plain kernel to compare with, random games to run on
//! both, and the benchmark workloads.

pub mod models;
pub mod polling;
pub mod random_game;
mod reference;
pub mod soak;
pub mod workloads;

/// Compiles and runs the manual's code. `build.rs` lists the pages.
#[cfg(doctest)]
mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}
