//! All that differs between an operating system and a browser: the clock, waiting and files.
//!
//! Invariant: nothing else in DESK reads the time or opens a file through `std`, whose clock panics in a browser
//! and whose files do not exist there. Code that would start a thread or block asks `CAN_WAIT` first.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod system;

#[cfg(target_family = "wasm")]
pub use browser::*;
#[cfg(not(target_family = "wasm"))]
pub use system::*;
