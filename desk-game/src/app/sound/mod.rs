//! Sounds and music, which start at the sample of their event's time.
//!
//! A game [adds](crate::Game::sound) each [`Clip`] under a name. A handler then [plays](Cue::play) a [`Cue`] once, or
//! [starts](Cue::start) one that lasts and keeps its [`Voice`].
//!
//! Invariant: without the feature `sound`, all of this still compiles and the world takes the same course. Nothing
//! is then decoded or mixed.

mod bank;
mod clip;
#[cfg(feature = "sound")]
mod decode;
mod flags;

pub(crate) use bank::Bank;
pub use clip::Clip;
#[cfg(feature = "sound")]
pub(crate) use clip::Samples;
pub use flags::Flags;
use serde::{Deserialize, Serialize};

pub use crate::parts::sound::{Cue, Listener, SAMPLE_RATE, Speaker, Voice};

/// An effect that sets how loud the player wants the game, from 0 to 1. A menu or the game can
/// [emit](crate::Context::emit) it. It lasts for the run, and leaves `--audio` as it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Volume {
    /// The volume of [music](Cue::music).
    Music(f64),
    /// The volume of all other sounds.
    Effects(f64),
}
