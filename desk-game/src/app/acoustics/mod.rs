//! A [wave](crate::wave) as part of a game.
//!
//! The wave is outside the world, because a GPU's results are not the same on every machine. Handlers
//! [emit](crate::Context::emit) a [`Sound`] to act on the wave. What the wave finds comes back through the door as a
//! [`Front`], a fixed [lag](Acoustics::lag) later. If the wave is late, the world waits for it.

mod ear;
mod layout;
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
    /// Runs this wave. The runner gives it the world's start time, threads and GPU.
    ///
    /// Unless the wave has a [`backend`](WaveBuilder::backend), it runs on the CPU in a headless run, and on the
    /// faster processor in a window.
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

    /// Whether the wave cannot be built without a GPU.
    pub(crate) fn needs_gpu(&self) -> bool {
        self.wave.needs_gpu()
    }

    /// Whether a run should open a GPU for the wave. A headless run must not depend on timing, so its wave
    /// stays on the CPU unless the game asks for the GPU.
    pub(crate) fn wants_gpu(&self, is_headless: bool) -> bool {
        if is_headless { self.wave.needs_gpu() } else { self.wave.may_use_gpu() }
    }
}

/// An effect that acts on the wave at the moment at which it is emitted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sound {
    /// Starts a pulse.
    Pulse(Pulse),
    /// Listens at this cell. The emitter gets a [`Front`] whenever the absolute pressure there passes this
    /// threshold, after more than 0.25 s below it. The listening ends when the emitter despawns.
    Listen(IVec2, f32),
    /// Ends all the emitter's listening.
    StopListening,
    /// Makes these cells rigid.
    Build(Region),
    /// Makes these cells open.
    Demolish(Region),
    /// Moves the domain's centre as near to this cell as its extent allows.
    Centre(IVec2),
}

/// The pressure passed a threshold that this object [listens](Sound::Listen) for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Front {
    /// The cell in which it happened.
    pub at: IVec2,
    /// The threshold that was passed.
    pub threshold: f32,
    /// The time at which it was passed, which may be between two substeps.
    pub arrived: Time,
}

#[cfg(test)]
mod tests {
    use desk_gpu::Backend;
    use desk_gpu::wave::Wave;

    use super::*;

    #[test]
    fn only_a_run_in_a_window_lets_timing_choose_the_back_end() {
        let wave = || Wave::builder(Region::square(8));
        let wants_gpu = |wave| {
            let acoustics = Acoustics::new(wave);
            [true, false].map(|is_headless| acoustics.wants_gpu(is_headless))
        };
        assert_eq!(wants_gpu(wave()), [false, true]);
        assert_eq!(wants_gpu(wave().backend(Backend::Cpu)), [false, false]);
        assert_eq!(wants_gpu(wave().backend(Backend::Gpu)), [true, true]);
    }
}
