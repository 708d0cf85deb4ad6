//! All the examples as one library, for the tests and the benchmarks.

#[path = "../../examples/src/alignment.rs"]
pub mod alignment;
#[path = "../../examples/src/billiards/mod.rs"]
pub mod billiards;
#[path = "../../examples/src/callcentre.rs"]
pub mod callcentre;
#[path = "../../examples/src/clinic/mod.rs"]
pub mod clinic;
#[path = "../../examples/src/duel.rs"]
pub mod duel;
#[path = "../../examples/src/frame_graph.rs"]
pub mod frame_graph;
#[path = "../../examples/src/ghosts/mod.rs"]
pub mod ghosts;
#[path = "../../examples/src/grenade/mod.rs"]
pub mod grenade;
#[path = "../../examples/src/network/mod.rs"]
pub mod network;
#[cfg(feature = "levels")]
#[path = "../../examples/src/platformer/mod.rs"]
pub mod platformer;
#[path = "../../examples/src/queueing.rs"]
pub mod queueing;
#[path = "../../examples/src/schedule/mod.rs"]
pub mod schedule;
#[path = "../../examples/src/server.rs"]
pub mod server;
#[path = "../../examples/src/shockwave/mod.rs"]
pub mod shockwave;
#[path = "../../examples/src/towers/mod.rs"]
pub mod towers;

pub use desk_examples::{flags, run_tool, sounds};
