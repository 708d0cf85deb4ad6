//! What runs a game: the session, the pacer, the command line, the window and the inspector.
//!
//! Invariant: whatever depends on the wall clock or on the player reaches the world through a door, so it
//! is recorded. Drawing only reads.

#[cfg(feature = "gamepad")]
mod gamepad;
#[cfg(feature = "window")]
mod inspector;
mod pacer;
mod runner;
mod session;
mod signal;
mod sound;
#[cfg(feature = "window")]
mod window;

#[cfg(feature = "gamepad")]
pub use gamepad::Gamepads;
pub use runner::run;
pub use session::Session;
pub use signal::Signal;
pub use sound::SoundOutput;

pub use crate::app::Control;
