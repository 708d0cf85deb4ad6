//! A record of what ran, in the order in which it ran.

use std::fmt;

use crate::base::{Id, Time};

/// One call of a handler, as [`World::take_steps`](crate::World::take_steps) reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// When it ran.
    pub time: Time,
    /// In which round of that instant.
    pub microstep: u32,
    /// Whose handler it was.
    pub object: Id,
    /// The name of that object's kind.
    pub kind: &'static str,
    /// What the handler was called for.
    pub call: Call,
    /// What brought it about, for [`World::why`](crate::World::why).
    pub cause: Cause,
    /// During the determinism check, a hash of the object after the call and of what it sent.
    pub(crate) hash: u64,
}

/// The name of one thing that an object or an input source did, such as a send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub(crate) sender: Id,
    pub(crate) count: u64,
}

impl Cause {
    /// In place of a count: the sender's last choice of a rate.
    pub(crate) const SAMPLING: u64 = u64::MAX;
    /// In place of a count: an effect that was not counted, and so has no known cause.
    pub(crate) const ASIDE: u64 = u64::MAX - 1;
}

impl Step {
    /// The name of the handler or hook.
    pub fn name(&self) -> &'static str {
        match self.call {
            Call::Sample => "sample",
            Call::Spawned => "spawned",
            Call::Despawned => "despawned",
            Call::Message { name, .. } => name,
        }
    }
}

/// Why a handler ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Call {
    /// The object was sampled.
    Sample,
    /// The object had just been made.
    Spawned,
    /// The object was about to be removed.
    Despawned,
    /// A message, an input or a timer arrived.
    #[non_exhaustive]
    Message {
        /// The handler's name.
        name: &'static str,
        /// Who sent it.
        sender: Id,
        /// The sender's send count at the time.
        count: u64,
        /// Whether it was one of the object's own timers.
        timer: bool,
    },
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, microstep, object, kind, .. } = self;
        let name = self.name();
        write!(f, "{kind}{object} handling `{name}` at {time}, microstep {microstep}")
    }
}
