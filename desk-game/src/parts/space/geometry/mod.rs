//! Paths, outlines, and the times at which they meet. Nothing here knows about objects or messages.
//!
//! Invariant: only arithmetic and `sqrt` are used, so results have the same bits on every platform.

mod hull;
mod path;
pub mod roots;

pub use hull::{Hull, Separation, contact_point};
pub use path::{Bounds, NANOSECOND, Path, later, no_earlier, resolution, seconds};
