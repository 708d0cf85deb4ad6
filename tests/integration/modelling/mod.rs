//! Sequences, processes, the parts that they share, and statistics.

mod conservation;
mod distributions;
mod examples;
mod experiments;
mod formulas;
mod measures;
mod process_history;
mod process_mistakes;
mod processes;
mod resources;
mod sequences;
mod stores;
mod support;
mod twins;
mod visits;
