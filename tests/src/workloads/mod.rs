//! DESK's side of the benchmarks, written as a user would. The tests check their memory and upkeep.

pub mod messages;
pub mod sampling;
