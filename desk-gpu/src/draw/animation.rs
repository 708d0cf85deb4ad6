//! Sprites that change with time.

use std::time::Duration;

use super::Sprite;
use crate::base::Error;

/// A sequence of sprites. The sprite to show is a function of time, so an animation needs no
/// events and no state.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    frames: Vec<Sprite>,
    /// The age, in nanoseconds, at which each frame ends. The last is not zero.
    ends: Vec<u128>,
}

impl Animation {
    /// An animation that shows each of `frames` for the duration `each`.
    pub fn new(frames: impl IntoIterator<Item = Sprite>, each: Duration) -> Result<Self, Error> {
        Self::timed(frames.into_iter().map(|frame| (frame, each)))
    }

    /// An animation that shows each frame for a duration of its own.
    pub fn timed(frames: impl IntoIterator<Item = (Sprite, Duration)>) -> Result<Self, Error> {
        let mut animation = Self { frames: Vec::new(), ends: Vec::new() };
        let mut length = 0;
        for (frame, duration) in frames {
            length += duration.as_nanos();
            animation.frames.push(frame);
            animation.ends.push(length);
        }
        if length == 0 {
            let value = format!("{} frames of 0ns", animation.frames.len());
            return Err(Error::setting("the animation", value, "at least one frame, of some length"));
        }
        Ok(animation)
    }

    /// The frame at `age`, starting over after the last.
    pub fn looped(&self, age: Duration) -> &Sprite {
        let length = self.ends[self.ends.len() - 1];
        &self.frames[self.frames_ended_by(age.as_nanos() % length)]
    }

    /// The frame at `age`, or `None` after the last.
    pub fn once(&self, age: Duration) -> Option<&Sprite> {
        self.frames.get(self.frames_ended_by(age.as_nanos()))
    }

    fn frames_ended_by(&self, nanos: u128) -> usize {
        self.ends.partition_point(|&end| end <= nanos)
    }
}
