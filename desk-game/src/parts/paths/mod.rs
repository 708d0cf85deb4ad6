//! Maps of tiles, and shortest paths on them.

mod flow;
mod map;
mod moving_ai;
mod search;

pub use flow::Flow;
pub use map::TileMap;
pub use moving_ai::Query;
pub use search::{Moves, Progress, Search};
