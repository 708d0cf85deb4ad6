//! Task graphs, the genetic scheduler, and the files that describe graphs.

mod fuzz;
mod graphs;
pub mod schedules;
