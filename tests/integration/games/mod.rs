//! Whole games, their parts, their command line, and netplay.

mod actions;
mod flag_pairs;
mod gauge;
mod netplay;
mod outputs;
mod paths;
#[cfg(feature = "levels")]
mod platformer;
mod polling;
mod process;
mod server;
mod towers;
#[expect(dead_code, reason = "its `main` is only compiled")]
mod tutorial {
    include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));
}
