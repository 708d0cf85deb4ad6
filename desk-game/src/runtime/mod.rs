//! What runs a game: the session, the loop that drives it, the pacer, the command line, the window and the inspector.
//!
//! Invariant: whatever depends on the wall clock or on the player reaches the world through a door, so it
//! is recorded. Drawing only reads.

mod driver;
#[cfg(feature = "gamepad")]
mod gamepad;
#[cfg(all(feature = "window", not(target_family = "wasm")))]
mod inspector;
mod pacer;
mod runner;
mod session;
mod signal;
mod sound;
#[cfg(feature = "window")]
mod window;
#[cfg(windows)]
mod windows;

#[cfg(feature = "gamepad")]
pub use gamepad::Gamepads;
pub use runner::run;
pub use session::Session;
pub use signal::Signal;
pub use sound::SoundOutput;

pub use crate::app::Control;
