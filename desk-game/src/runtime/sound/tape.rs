//! The tape: a count of frames at 48 kHz that keeps step with the world's clock.
//!
//! Invariant: when the world's clock jumps, at a load or a seek, the tape does not.

use desk_core::{Id, Time};

use crate::app::sound::{Clip, Listener, SAMPLE_RATE, Speaker};
use crate::parts::sound::nearest_frame;

/// How many frames the tape has in a second of the world's time.
pub(super) const TAPE_RATE: f64 = SAMPLE_RATE as f64;
const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// Where one world's times lie on the tape.
#[derive(Clone, Copy, Default)]
pub(super) struct Splice {
    /// The frame of the world's time zero.
    offset: i64,
}

impl Splice {
    /// The splice that puts `time` at `frame`.
    pub fn new(time: Time, frame: i64) -> Self {
        Self { offset: frame - nearest_frame(time) }
    }

    pub fn delayed(self, frames: i64) -> Self {
        Self { offset: self.offset + frames }
    }

    /// The frame that is nearest to `time`.
    pub fn frame_of(self, time: Time) -> i64 {
        self.offset + nearest_frame(time)
    }

    pub fn time_of(self, frame: f64) -> Time {
        let frames = (frame as i64 - self.offset).max(0) as u128;
        Time::from_nanos((frames * NANOS_PER_SECOND / u128::from(SAMPLE_RATE)) as u64)
    }
}

/// Something for a mixer to do when it gets to `frame`.
#[derive(Clone)]
pub(super) struct Command {
    pub frame: i64,
    /// Places the times that the action holds.
    pub splice: Splice,
    pub action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    Play(Clip, Speaker),
    /// Starts the speaker of this id, or changes it.
    Set(Id, Clip, Speaker),
    Stop(Id),
    Listen(Id, Listener),
    StopListening(Id),
    /// Stops all sounds and forgets the listener, because the world has been replaced.
    Cut,
}
