//! What differs between platforms, as far as `cargo test` can reach it. `.ci/platforms` and `.ci/emulated` do the rest.

mod digests;
mod portable;
#[cfg(target_os = "linux")]
mod terminal;
#[cfg(target_os = "linux")]
mod wayland;
