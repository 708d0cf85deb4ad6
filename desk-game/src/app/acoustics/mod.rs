//! A [wave](crate::wave) as part of a game.
//!
//! The wave is outside the world, because a GPU's results are not the same on every machine. Handlers
//! [emit](crate::Context::emit) a [`Sound`] to act on it. What it finds comes back through the door as a
//! [`Front`], a fixed [lag](Acoustics::lag) later; if the wave is late, the world waits for it.

mod listener;

use std::time::Duration;

pub(crate) use listener::{Listener, Memory};
use serde::{Deserialize, Serialize};

use desk_core::Time;
use desk_gpu::wave::{Pulse, Region, WaveBuilder};
use glam::IVec2;

/// The settings of a game's wave.
#[derive(Clone, Debug)]
#[must_use]
pub struct Acoustics {
    pub(crate) wave: WaveBuilder,
    lag: Duration,
    traced: Vec<IVec2>,
}

impl Acoustics {
    /// Runs this wave. The runner gives it the world's start, threads and GPU.
    pub fn new(wave: WaveBuilder) -> Self {
        Self { wave, lag: Duration::from_millis(40), traced: Vec::new() }
    }

    /// The time from a front's arrival to its message. The default is 40 ms, which lets a GPU work a
    /// frame behind. It must be at least four substeps.
    pub fn lag(mut self, lag: Duration) -> Self {
        self.lag = lag;
        self
    }

    /// Keeps every value of this cell, for [`View::traces`](crate::View::traces).
    pub fn trace(mut self, cell: IVec2) -> Self {
        self.traced.push(cell);
        self
    }
}

/// An effect that acts on the wave at the moment at which it is emitted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sound {
    /// Starts a pulse.
    Pulse(Pulse),
    /// Has the emitter sent a [`Front`] whenever the pressure in this cell goes further from zero than
    /// this threshold, after 0.25 s or more within it. It lasts as long as the emitter.
    Listen(IVec2, f32),
    /// Ends all the emitter's listening.
    StopListening,
    /// Makes these cells rigid.
    Build(Region),
    /// Makes them open.
    Demolish(Region),
    /// Moves the domain's centre as near to this cell as its extent allows.
    Centre(IVec2),
}

/// The pressure passed a threshold that this object [listens](Sound::Listen) for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Front {
    /// In which cell.
    pub at: IVec2,
    /// Which threshold.
    pub threshold: f32,
    /// When, which may be between two substeps.
    pub arrived: Time,
}
