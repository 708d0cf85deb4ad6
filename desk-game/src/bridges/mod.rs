//! Connections to other libraries: Bevy, GGRS and rapier.
//!
//! Invariant: each bridge is behind a feature of its own, and a game that does not use it does not build it.

#[cfg(feature = "bevy")]
pub mod bevy;
#[cfg(feature = "ggrs")]
pub mod net;
#[cfg(feature = "rapier")]
pub mod rigid;
