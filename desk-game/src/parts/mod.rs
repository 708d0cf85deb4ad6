//! Objects and values that a game puts in its world: the space, paths, gauges, long jobs, cameras and levels.
//!
//! Invariant: a part uses only the public API of `desk-core`, so it is saved, replayed and rewound like any
//! object of a game's own.

mod camera;
mod gauge;
pub mod jobs;
#[cfg(feature = "levels")]
pub mod level;
mod particles;
pub mod paths;
pub(crate) mod sound;
pub mod space;

pub use camera::{CameraOrder, CameraRig};
pub use gauge::{Ease, Gauge};
pub use particles::Bursts;
