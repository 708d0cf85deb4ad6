//! Frames, dials, the governor and the window.

mod dials;
pub mod frames;
mod governor;
pub mod window;
