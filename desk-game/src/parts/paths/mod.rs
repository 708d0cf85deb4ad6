//! Maps of tiles, and shortest paths on them.
//!
//! A [`Search`] finds one path with A*, and can be interrupted. A [`Flow`] finds the paths from every tile to
//! one goal. Both add up whole-number costs, so their results are the same on every machine.

mod compact;
mod flow;
mod map;
mod moving_ai;
mod search;
mod steps;

pub use flow::Flow;
pub use map::TileMap;
pub use moving_ai::Query;
pub use search::{Progress, Search};
pub use steps::Moves;
