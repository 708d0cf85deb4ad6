//! Frames, dials, the governor and the window.

mod dials;
pub mod frames;
mod governor;
mod machine;
mod random_machines;
mod steering;
mod wandering;
pub mod window;
