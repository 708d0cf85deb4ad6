//! Whole games, their command line, and the bridges to other libraries.

#[cfg(feature = "bevy")]
mod bevy;
mod netplay;
mod paths;
#[cfg(feature = "rapier")]
mod rigid;
mod towers;
#[expect(dead_code, reason = "its `main` is only compiled")]
mod tutorial {
    include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));
}
