//! Whole games, their parts, their command line, and the bridges to other libraries.

mod actions;
#[cfg(feature = "bevy")]
mod bevy;
mod flag_pairs;
mod gauge;
mod netplay;
mod outputs;
mod paths;
#[cfg(feature = "levels")]
mod platformer;
mod polling;
mod process;
#[cfg(feature = "rapier")]
mod rigid;
mod server;
mod towers;
#[expect(dead_code, reason = "its `main` is only compiled")]
mod tutorial {
    include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));
}
