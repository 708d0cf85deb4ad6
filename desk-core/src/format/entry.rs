//! What a journal holds after its save. Like those of `layout.rs`, these types are the format.

use serde::{Deserialize, Serialize};

use super::{Bytes, SavedInput};
use crate::base::{Digest, Time};

/// A point between two rounds. A time alone does not name one, since `step` can stop within an instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub time: Time,
    pub stage: Stage,
}

/// How much of an instant has run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Stage {
    NotBegun,
    /// This microstep has run, and another one is pending.
    After(u32),
    Finished,
}

impl Moment {
    pub fn before(time: Time) -> Self {
        Self { time, stage: Stage::NotBegun }
    }

    pub fn after(time: Time) -> Self {
        Self { time, stage: Stage::Finished }
    }
}

/// Something that was done to a world from outside, between two rounds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Change {
    /// `is_fresh` says that the objects took no vacant slots.
    Spawn {
        kind: String,
        is_fresh: bool,
        objects: Bytes,
    },
    Reseed(u64),
}

/// One thing that a replay does.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Entry {
    Input(SavedInput),
    Change(Moment, Change),
    /// The digest that the world had when it had finished this time.
    Digest(Time, Digest),
}

impl Entry {
    /// Where the world stands when this is done.
    pub fn moment(&self) -> Moment {
        match self {
            Self::Input(input) => Moment::before(input.lands),
            Self::Change(moment, _) => *moment,
            Self::Digest(time, _) => Moment::after(*time),
        }
    }

    pub fn time(&self) -> Time {
        self.moment().time
    }
}

/// One piece of a journal's file. The first save has number 0, and the records count on from 1.
///
/// A record continues the run of the record before it, unless it says otherwise. So the records form a tree,
/// and the run that counts is the path to the last record.
#[derive(Serialize, Deserialize)]
pub(crate) enum Record {
    Entry(Entry),
    /// The run got this far.
    Reached(Time),
    /// The world was put back, or forward, to `time` in the run that leads to record number `after`.
    Resume {
        after: u64,
        time: Time,
    },
    /// The world was put into a state that the journal had not seen. A save of that state follows.
    Restart,
    End,
    /// The run so far is over, and counts. The world was replaced by another, whose save follows.
    Sequel,
}
