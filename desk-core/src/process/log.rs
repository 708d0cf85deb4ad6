//! The record of what a process has done since it last started from the top.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::stats::sharing::claims::Outcome;

/// A log may have this many entries, which take 24 MB.
pub(super) const MOST_ENTRIES: usize = 1 << 20;
/// Enough for the whole life of a typical customer, so that its log is allocated once.
pub(super) const FIRST_CAPACITY: usize = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Log {
    pub entries: Vec<Entry>,
    /// The encoded answers that do not fit in an entry, one after another.
    pub values: ByteBuf,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub step: Step,
    /// A hash of the step's arguments. For [`Step::Wake`] it is the ticket of the wait.
    pub check: u64,
    /// For [`Step::Wake`] it is the time.
    pub answer: u64,
}

/// The kind of a step. Saves hold these names, and never a file or a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Step {
    /// The process was waiting, and was polled again because of this outcome.
    Wake(Outcome),
    Draw,
    Read,
    Act,
    Send,
    Emit,
    Start,
    Record,
    Hold,
    Timeout,
    Receive,
    Join,
    Until,
    Acquire,
    Put,
    Take,
    /// A wait was withdrawn, or units were released.
    Release,
    Confirm,
    GotMessage,
    GotInterrupt,
    GotPreempted,
    ConditionMet,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wake(_) => f.write_str("the end of a wait"),
            Self::Release => f.write_str("a release"),
            Self::Confirm => f.write_str("a completed transfer"),
            Self::GotMessage => f.write_str("a received message"),
            Self::GotInterrupt => f.write_str("an interrupt"),
            Self::GotPreempted => f.write_str("a preemption"),
            Self::ConditionMet => f.write_str("a condition that was met"),
            method => write!(f, "`{}`", format!("{method:?}").to_lowercase()),
        }
    }
}
