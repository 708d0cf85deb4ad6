//! What players send, and how it is packed into GGRS's frames.

use std::any::TypeId;
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use desk_core::{Door, Message, Time, World};
use serde::{Deserialize, Serialize};

use super::Packed;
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

/// The input of a game that is [online](crate::Game::online). It arrives as the message that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Buttons {
    /// A button went down.
    Press(Press),
    /// A button came up.
    Release(Release),
    /// Any other message of the player's.
    Other(Packed),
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
    waiting: VecDeque<Waiting<I>>,
}

struct Waiting<I> {
    stamp: Time,
    input: I,
    /// Of the inputs with one topic that are due in a frame, only the last is sent.
    topic: Option<Topic>,
}

/// A type of message, and which of its kind of thing it is about.
pub(super) type Topic = (TypeId, Vec<u8>);

impl<I: Input> Queue<I> {
    pub fn new() -> Self {
        Self { waiting: VecDeque::new() }
    }

    pub fn add(&mut self, stamp: Time, input: I, topic: Option<Topic>) {
        let position = self.waiting.partition_point(|earlier| earlier.stamp <= stamp);
        self.waiting.insert(position, Waiting { stamp, input, topic });
    }

    /// Drops the inputs that a later one, due by `end`, makes needless. A mouse moves far more often than a frame
    /// has room for.
    fn drop_outdated(&mut self, end: Time) {
        let due = self.waiting.partition_point(|waiting| waiting.stamp <= end);
        let mut later_topics = Vec::new();
        for position in (0..due).rev() {
            let Some(topic) = self.waiting[position].topic.clone() else { continue };
            if later_topics.contains(&topic) {
                self.waiting.remove(position);
            } else {
                later_topics.push(topic);
            }
        }
    }

    /// Takes the inputs for the frame that spans these times. A late input moves to the frame's start.
    pub fn take(&mut self, frame: RangeInclusive<Time>) -> FrameInputs<I> {
        self.drop_outdated(*frame.end());
        std::array::from_fn(|_| {
            let Waiting { stamp, input, .. } =
                self.waiting.pop_front_if(|next| next.stamp <= *frame.end())?;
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
