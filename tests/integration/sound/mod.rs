//! Sound: its timing in a file and live, what lasts through history, the files that it reads, and a real device.

pub mod band;
#[cfg(feature = "sound")]
mod clips;
#[cfg(all(feature = "sound", target_os = "linux"))]
mod device;
#[cfg(feature = "sound")]
mod examples;
#[cfg(feature = "sound")]
mod history;
#[cfg(feature = "sound")]
mod live;
#[cfg(feature = "sound")]
mod mixing;
#[cfg(feature = "sound")]
mod scenes;
mod world;
