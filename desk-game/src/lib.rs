//! x
pub use desk_core::*;
pub use desk_gpu::{Backend, Gpu, draw, wave};
pub use glam::{DVec2, IVec2, dvec2, ivec2};
