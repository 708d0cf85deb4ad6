//! Task graphs, the genetic scheduler, the files that describe graphs, and the `network` example.

mod fuzz;
mod graph_files;
mod graphs;
mod graphviz;
mod network;
mod plans;
mod schedules;
