//! The errors that a world reports when a game makes a mistake.

use std::any::Any;
use std::fmt;
use std::time::Duration;

use crate::base::{Id, Time};

/// A game's mistake: which object made it, when, what it was and how to fix it.
///
/// A mistake in a handler ends that handler and stops the world. The world can still be read, and
/// returns the same error if it is advanced again.
#[derive(Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq)]
struct Details {
    fault: Fault,
    time: Time,
    culprit: Option<Culprit>,
}

/// The object and the handler that an error names.
#[derive(Clone, PartialEq)]
pub(crate) struct Culprit {
    pub id: Id,
    pub kind: &'static str,
    pub handling: &'static str,
}

impl Error {
    pub(crate) fn new(fault: Fault, time: Time, culprit: Option<Culprit>) -> Self {
        Self(Box::new(Details { fault, time, culprit }))
    }

    pub(crate) fn file(path: Option<&std::path::Path>, cause: String) -> Self {
        Self::new(Fault::File { path: path.map(Into::into), cause }, Time::ZERO, None)
    }

    pub(crate) fn culprit(&self) -> Option<&Culprit> {
        self.0.culprit.as_ref()
    }

    /// What went wrong.
    pub fn fault(&self) -> &Fault {
        &self.0.fault
    }

    /// The world's time when the error happened.
    pub fn time(&self) -> Time {
        self.0.time
    }

    /// The object at fault, if the mistake was made inside the world.
    pub fn object(&self) -> Option<Id> {
        self.0.culprit.as_ref().map(|culprit| culprit.id)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { fault, time, culprit } = &*self.0;
        match culprit {
            Some(Culprit { id, kind, handling }) => {
                write!(f, "{kind}{id} at {time}, handling `{handling}`: {fault}")
            }
            None if matches!(fault, Fault::File { .. } | Fault::Ranks { .. }) => write!(f, "{fault}"),
            None => write!(f, "at {time}: {fault}"),
        }
    }
}

/// The same text as `Display`, because this is what `unwrap` and `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// The cause of an [`Error`]. The text of each variant ends with the fix.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it and its fields")]
pub enum Fault {
    #[error("{requested} has passed; ask for a later time, or for a delay that counts from now")]
    #[non_exhaustive]
    InThePast { requested: Time },

    #[error("that time is past the end of the clock ({}, about 292 years); use a shorter delay", Time::MAX)]
    TimeOverflow,

    #[error("the rate is zero, negative, NaN or above 1 GHz; use a real one, or `stop_sampling`")]
    BadRate,

    #[error("a repeating timer's period is zero; use at least a nanosecond")]
    ZeroPeriod,

    #[error("it has a sampling rate but no sample handler; add `kind.on_sample(..)` to `define`")]
    NoSampleHandler,

    #[error(
        "`{type_name}` is not a kind of this world; register it with `.kind::<{type_name}>()` on the builder or the game"
    )]
    #[non_exhaustive]
    UnregisteredKind { type_name: String },

    #[error("{target} has no handler for `{message}`; add one with `kind.on(..)` in its `define`")]
    #[non_exhaustive]
    Unhandled { target: String, message: String },

    #[error(
        "it is still exchanging messages with {other} after {limit} microsteps in which no time passed; \
         give one of them a delay, or raise `max_microsteps`"
    )]
    #[non_exhaustive]
    EndlessInstant { other: String, limit: u32 },

    #[error("the timer belongs to {owner}; send it a message instead")]
    #[non_exhaustive]
    ForeignTimer { owner: String },

    #[error("its kind runs in parallel but does not declare this; add `kind.{verb}::<{type_name}>()`")]
    #[non_exhaustive]
    Undeclared { verb: &'static str, type_name: String },

    #[error(
        "it sent {target} a message with a delay of {delay:?}, but its kind promised a look-ahead of \
         {lookahead:?}; send with at least that delay, or lower `kind.lookahead(..)`"
    )]
    #[non_exhaustive]
    BrokenLookahead { target: String, delay: Duration, lookahead: Duration },

    #[error("its kind has a look-ahead, so it cannot {action}; {fix}")]
    #[non_exhaustive]
    OutsideLookahead { action: String, fix: String },

    #[error("{parent} is this object or one of its descendants; choose a parent outside its subtree")]
    #[non_exhaustive]
    ParentCycle { parent: String },

    #[error("cannot draw from `{distribution}`; give it a range that holds something, with finite bounds")]
    #[non_exhaustive]
    BadDistribution { distribution: String },

    #[error("there are more than {limit} {what}; {fix}")]
    #[non_exhaustive]
    LimitReached { what: &'static str, limit: usize, fix: &'static str },

    #[error("kind `{kind}` {problem}")]
    #[non_exhaustive]
    BadDefinition { kind: &'static str, problem: String },

    #[error("{}: {cause}", path.as_ref().map_or("the save or journal".into(), |path| path.to_string_lossy()))]
    #[non_exhaustive]
    File { path: Option<std::path::PathBuf>, cause: String },

    #[error(
        "the replay does not match its journal, as it did at {matched}; the game has changed, or is not deterministic"
    )]
    #[non_exhaustive]
    Diverged { matched: Time },

    #[error(
        "a rerun {rerun} first differs here; look for a wall clock, `HashMap` order, state outside the objects, \
         or a field that is not saved"
    )]
    #[non_exhaustive]
    NotDeterministic { rerun: &'static str },

    #[error(
        "the world's history does not reach {requested}; call `keep_history` earlier, or with more memory"
    )]
    #[non_exhaustive]
    OutOfHistory { requested: Time },

    #[error("the snapshot is of another world; use a save to move a world")]
    ForeignSnapshot,

    /// The [ranks](crate::ranks) of a job disagree, or something cannot be done on several ranks.
    #[error("{cause}")]
    #[non_exhaustive]
    Ranks { cause: String },

    /// Raised with [`Context::fail`](crate::Context::fail).
    #[error("{message}")]
    #[non_exhaustive]
    Game { message: String },

    #[error("the handler panicked: {message}; mend it and run again with the same seed and inputs")]
    #[non_exhaustive]
    Panicked { message: String },
}

impl Fault {
    /// Leaves the running handler. Unwinding keeps handlers free of `Result`s and the event loop free
    /// of checks; the loop catches it as it catches a panic.
    #[cold]
    pub(crate) fn raise(self) -> ! {
        if cfg!(panic = "abort") {
            panic!("{self}");
        }
        std::panic::resume_unwind(Box::new(self))
    }

    /// The fault that a handler raised, or else the message of its panic.
    pub(crate) fn caught(payload: Box<dyn Any + Send>) -> Self {
        let payload = match payload.downcast::<Self>() {
            Ok(fault) => return *fault,
            Err(payload) => payload,
        };
        let literal = payload.downcast_ref::<&str>().copied();
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        Self::Panicked { message: literal.or(formatted).unwrap_or("no message").to_owned() }
    }

    pub(crate) fn unregistered<T>() -> Self {
        Self::UnregisteredKind { type_name: short_name(std::any::type_name::<T>()).to_owned() }
    }

    /// No kind has a handler for a broadcast message.
    pub(crate) fn unheard(message_type: &'static str) -> Self {
        Self::Unhandled { target: "this world".to_owned(), message: short_name(message_type).to_owned() }
    }

    pub(crate) fn too_many_objects(limit: usize) -> Self {
        let fix = "look for a handler that spawns without end, or raise `max_objects`";
        Self::LimitReached { what: "objects of one kind", limit, fix }
    }

    pub(crate) fn too_many_events(limit: usize) -> Self {
        let fix = "look for a handler that sends without end, take the effects, or raise `max_pending`";
        Self::LimitReached { what: "pending events and effects", limit, fix }
    }
}

/// A type's name without its module path.
pub(crate) fn short_name(full: &'static str) -> &'static str {
    let head = full.split(['<', '(', '[']).next().unwrap_or(full);
    &full[head.rfind("::").map_or(0, |at| at + 2)..]
}
