//! The things that wait: messages, alarms, births and effects.

use std::any::Any;
use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smallbox::space::S2;
use smallbox::{SmallBox, smallbox};

use crate::base::{Id, Time};
use crate::storage::queue::Timed;

/// Plain data that can be sent, hashed and saved. Any type that derives `Clone`, `Serialize` and
/// `Deserialize` is one. A message of up to 16 bytes is sent without allocating.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data that can be sent and saved",
    note = "add `#[derive(Clone, Serialize, Deserialize)]` to it; it must also be `Send`, `Sync` and `'static`"
)]
pub trait Message: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Message for T {}

/// The sender, which this object [watches](crate::Context::watch), has been despawned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Gone;

/// The sender, which this object watches, has another [pace](crate::Context::set_pace).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Paced;

pub(crate) type Payload = SmallBox<dyn Any + Send, S2>;

#[inline]
pub(crate) fn payload<M: Any + Send>(message: M) -> Payload {
    smallbox!(message)
}

#[inline(always)]
pub(crate) fn unpack<M: Any>(payload: &mut Option<Payload>) -> M {
    let Some(Ok(message)) = payload.take().map(Payload::downcast::<M>) else {
        unreachable!("handlers are found by their message's type")
    };
    message.into_inner()
}

/// A send count and a handler in one word, so that an [`Event`] fills one cache line. Tags sort by
/// send count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tag(u64);

impl Tag {
    pub const HANDLERS: usize = 1 << 14;
    /// No object sends as many. The last two are those of a [`Paced`] and a [`Gone`].
    pub const LAST_COUNT: u64 = u64::MAX >> 16;
    /// A timer's record is paused.
    pub const PAUSED: u64 = 1 << 14;
    /// An event was a timer's firing.
    pub const TIMER: u64 = 1 << 14;
    /// An event has been given to its handler.
    pub const HANDLED: u64 = 1 << 15;

    #[inline]
    pub fn new(count: u64, handler: u16) -> Self {
        Self(count << 16 | u64::from(handler))
    }

    #[inline]
    pub fn count(self) -> u64 {
        self.0 >> 16
    }

    #[inline]
    pub fn handler(self) -> usize {
        self.0 as usize % Self::HANDLERS
    }

    #[inline]
    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline]
    pub fn with(self, flag: u64, on: bool) -> Self {
        Self(if on { self.0 | flag } else { self.0 & !flag })
    }
}

pub(crate) struct Event {
    /// When it is due; for an input that has landed, its stamp.
    pub time: Time,
    pub target: Id,
    pub sender: Id,
    pub tag: Tag,
    /// `None` for a timer's firing, whose message is in the timer's record, and once handled.
    pub payload: Option<Payload>,
}

const _: () = assert!(size_of::<Event>() <= 64 && size_of::<Alarm>() <= 24);

impl Event {
    /// The order of rule 3.
    #[inline]
    pub fn key(&self) -> (Id, Id, Tag) {
        (self.target, self.sender, self.tag)
    }
}

impl Timed for Event {
    #[inline]
    fn take(&mut self) -> Self {
        Self { payload: self.payload.take(), ..*self }
    }

    #[inline]
    fn time(&self) -> u64 {
        self.time.as_nanos()
    }
}

/// A reminder to look at a timer or a cohort. It is stale unless that still expects it at `time`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Alarm {
    pub time: Time,
    pub wake: Wake,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wake {
    Timer { owner: Id, count: u64 },
    Cohort { kind: u16, index: u32 },
}

impl Timed for Alarm {
    #[inline]
    fn take(&mut self) -> Self {
        *self
    }

    #[inline]
    fn time(&self) -> u64 {
        self.time.as_nanos()
    }
}

/// A new object whose `spawned` hook has yet to run, or one that is to go.
#[derive(Clone, Copy)]
pub(crate) struct LifeEvent {
    pub id: Id,
    pub by: Id,
    /// The send count of `by` when it asked for that.
    pub count: u64,
}

/// Something that left the world: a sound to play, a blast for the wave field, a line for the log.
#[non_exhaustive]
pub struct Effect {
    /// When it was emitted.
    pub time: Time,
    /// In which round of that instant.
    pub microstep: u32,
    /// By whom.
    pub emitter: Id,
    /// The emitter's send count. With `emitter` it names this effect for good.
    pub count: u64,
    pub(crate) value: Payload,
}

impl Effect {
    /// What [`World::why`](crate::World::why) takes.
    pub fn cause(&self) -> crate::base::Cause {
        crate::base::Cause { sender: self.emitter, count: self.count }
    }

    /// The value that was emitted, if it is an `E`.
    pub fn get<E: Any>(&self) -> Option<&E> {
        self.value.downcast_ref()
    }
}

impl fmt::Debug for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, microstep, emitter, count, .. } = self;
        write!(f, "Effect {count} of {emitter:?} at {time}, microstep {microstep}")
    }
}
