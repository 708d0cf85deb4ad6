//! The machine's sound device. Each platform has a `Device`, which plays a `SoundOutput` until it is dropped.
//!
//! Invariant: a device that is missing or goes away costs the game one notice, and nothing else.

use std::fmt::Display;

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(any(windows, target_vendor = "apple"))]
mod portable;
// On Linux cpal needs ALSA's headers to build, and DESK builds with only Rust.
#[cfg(all(unix, not(target_vendor = "apple")))]
mod pulse;

#[cfg(target_family = "wasm")]
pub(super) use browser::Device;
#[cfg(any(windows, target_vendor = "apple"))]
pub(super) use portable::Device;
#[cfg(all(unix, not(target_vendor = "apple")))]
pub(super) use pulse::Device;

use crate::base::printable;

type Failure = Box<dyn std::error::Error>;

pub(super) fn notice_missing(cause: impl Display) {
    eprintln!("There is no sound device, so this run is silent: {}.", printable(&cause.to_string()));
}

#[cfg(any(unix, windows))]
fn notice_lost(cause: impl Display) {
    eprintln!("The sound device has gone, so the run goes on in silence: {}.", printable(&cause.to_string()));
}
