//! Static schedules: which processor runs each task of a graph, and in what order.

mod dag;
mod decode;
mod genetic;

pub(crate) use dag::Dag;
#[cfg(test)]
pub(crate) use dag::random_dag;
pub(crate) use decode::Schedule;
pub(crate) use genetic::Search;
