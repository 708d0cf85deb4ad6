//! What players send, and how it is packed into GGRS's frames.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use desk_core::{Door, Message, Time, World};
use serde::{Deserialize, Serialize};

use crate::app::input::{Press, Release};

/// The most inputs of one player in one frame. Any more wait for the next frame.
const INPUTS_PER_FRAME: usize = 4;

/// What a player sends.
pub trait Input: Message + Copy + PartialEq {
    /// Puts the input into a world. The door's source is the player's number.
    fn deliver(self, door: &Door, stamp: Time, world: &World) {
        let _ = world;
        door.broadcast(stamp, self);
    }
}

/// The input of a game that is [online](crate::Game::online). It arrives as a `Press` or a `Release`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Buttons {
    /// A button went down.
    Press(Press),
    /// A button came up.
    Release(Release),
}

impl Input for Buttons {
    fn deliver(self, door: &Door, stamp: Time, world: &World) {
        match self {
            Self::Press(press) if world.handles::<Press>() => door.broadcast(stamp, press),
            Self::Release(release) if world.handles::<Release>() => door.broadcast(stamp, release),
            _ => {}
        }
    }
}

/// One player's inputs in one frame, each with its nanosecond within the frame.
pub(super) type FrameInputs<I> = [Option<(u32, I)>; INPUTS_PER_FRAME];

/// The inputs of this peer's player that no frame has taken yet, earliest first.
pub(super) struct Queue<I> {
    stamped: VecDeque<(Time, I)>,
}

impl<I: Input> Queue<I> {
    pub fn new() -> Self {
        Self { stamped: VecDeque::new() }
    }

    pub fn add(&mut self, stamp: Time, input: I) {
        let position = self.stamped.partition_point(|(earlier, _)| *earlier <= stamp);
        self.stamped.insert(position, (stamp, input));
    }

    /// Takes the inputs for the frame that spans these times. A late input moves to the frame's start.
    pub fn take(&mut self, frame: RangeInclusive<Time>) -> FrameInputs<I> {
        std::array::from_fn(|_| {
            let (stamp, input) = self.stamped.pop_front_if(|(stamp, _)| *stamp <= *frame.end())?;
            Some(((stamp - *frame.start()).as_nanos() as u32, input))
        })
    }
}

/// Each input of a frame with its stamp.
pub(super) fn unpack<I>(
    inputs: FrameInputs<I>,
    frame: RangeInclusive<Time>,
) -> impl Iterator<Item = (Time, I)> {
    inputs.into_iter().flatten().map(move |(nanos, input)| {
        // The world has already finished the frame's first instant, with the frame before.
        let stamp = *frame.start() + Duration::from_nanos(nanos.max(1).into());
        (stamp.min(*frame.end()), input)
    })
}
