//! What waits in a world's queues and lists: messages, alarms, spawns, despawns and effects.

use std::any::Any;
use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smallbox::space::S2;
use smallbox::{SmallBox, smallbox};

use crate::base::{Id, Time};
use crate::storage::prefetch::prefetch_bytes;
use crate::storage::queue::Timed;

/// Plain data that can be sent, hashed and saved. Any type that derives `Clone`, `Serialize` and
/// `Deserialize` is one. A message of up to 16 bytes is sent without allocating. A larger one
/// reuses the memory of one that has just been handled, unless it owns memory itself, as a `Vec` does.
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

/// The sender, which this object watches, has changed its [pace](crate::Context::set_pace).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Paced;

/// A message whose type is erased.
pub(crate) type Payload = SmallBox<dyn Any + Send, S2>;

#[inline]
pub(crate) fn payload<M: Any + Send>(message: M) -> Payload {
    smallbox!(message)
}

/// Takes the message out of an event that is being handled.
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
    /// The most handlers that one kind can have.
    pub const HANDLERS: usize = 1 << 14;
    /// No object's send count gets this high. A [`Gone`] has this count and a [`Paced`] has the one
    /// before, so both sort after the object's own messages.
    pub const LAST_COUNT: u64 = u64::MAX >> 16;
    /// Flag of a timer's record: the timer is paused.
    pub const PAUSED: u64 = 1 << 14;
    /// Flag of an event: it came from a timer.
    pub const TIMER: u64 = 1 << 14;
    /// Flag of an event: it has been given to its handler.
    pub const HANDLED: u64 = 1 << 15;

    #[inline]
    pub fn new(count: u64, handler: u16) -> Self {
        Self(count << 16 | u64::from(handler))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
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

/// A message on its way, or a timer that is due.
pub(crate) struct Event {
    /// When the event is due. For an input that has landed, this is its stamp.
    pub time: Time,
    pub target: Id,
    pub sender: Id,
    pub tag: Tag,
    /// `None` for a timer, whose message is in the timer's record, and for an event that has been handled.
    pub payload: Option<Payload>,
}

const _: () = assert!(size_of::<Event>() <= 64 && size_of::<Alarm>() <= 24);

impl Event {
    /// The event for the timer that `owner` set with this send count.
    #[inline]
    pub fn for_timer(time: Time, owner: Id, count: u64) -> Self {
        Self { time, target: owner, sender: owner, tag: Tag::new(count, 0), payload: None }
    }

    /// Prefetches a message that is too large to be stored in the event.
    #[inline]
    pub fn prefetch_payload(&self) {
        if let Some(payload) = self.payload.as_ref().filter(|payload| payload.is_heap()) {
            prefetch_bytes(std::ptr::from_ref::<dyn Any>(&**payload).addr(), size_of_val(&**payload));
        }
    }

    /// Events of one round run in the order of this key (rule 3).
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

/// A reminder to look at a timer or a cohort. An alarm is *stale*, and is ignored, unless its timer
/// or cohort still expects an alarm at `time`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Alarm {
    pub time: Time,
    pub wake: Wake,
}

/// What an alarm is for.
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

/// A spawn whose `spawned` hook has not run yet, or a despawn that has not been carried out yet.
#[derive(Clone, Copy, Serialize, serde::Deserialize)]
pub(crate) struct LifeEvent {
    pub id: Id,
    /// The object or input source that asked for the spawn or despawn.
    pub by: Id,
    /// The send count of `by` when it asked.
    pub count: u64,
}

/// Something that left the world: a sound to play, a blast for the wave field, a line for the log.
#[non_exhaustive]
pub struct Effect {
    /// When it was emitted.
    pub time: Time,
    /// In which round of that instant.
    pub microstep: u32,
    /// The object that emitted it.
    pub emitter: Id,
    /// The emitter's send count. Together with `emitter`, it identifies this effect, unless it was
    /// emitted aside, as a sound is.
    pub count: u64,
    pub(crate) value: Payload,
}

impl Effect {
    /// The value to pass to [`World::why`](crate::World::why).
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
