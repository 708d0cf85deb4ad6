//! Sequences, resources and statistics.

mod sequences;
mod statistics;
