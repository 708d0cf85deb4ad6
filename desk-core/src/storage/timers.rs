//! An object's timers.
//!
//! Invariant: a running timer has an alarm in the queue at `queued`, which is no later than `due`.
//! Putting a timer off therefore touches no queue: the early alarm rings, and is set again.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Alarm, MessageInfo, Payload, Tag, Wake};
use crate::base::time::Pace;
use crate::base::{Id, Time};

/// A handle to a timer, for the object that set it. The default handle names no timer, and acts as
/// one that has already fired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Timer {
    pub(crate) owner: Option<Id>,
    pub(crate) count: u64,
}

pub(crate) struct TimerRecord {
    pub tag: Tag,
    /// While paused, the time that was left on its owner's clock.
    pub due: Time,
    /// The time of its alarm, [`Time::NEVER`] for none, or [`Record::FIRING`].
    pub queued: Time,
    /// On its owner's clock. Zero for a timer that fires once.
    pub period: u64,
    pub payload: Payload,
}

impl TimerRecord {
    /// Its alarm has rung, and it fires in this round unless it is changed first.
    pub const FIRING: Time = Time::from_nanos(u64::MAX - 1);

    pub fn is_paused(&self) -> bool {
        self.tag.has(Tag::PAUSED)
    }

    pub fn remaining(&self, now: Time, pace: Option<&Pace>) -> Duration {
        match pace {
            _ if self.is_paused() => self.due - Time::ZERO,
            Some(pace) => pace.between(now, self.due),
            None => self.due - now,
        }
    }

    /// Makes it due at `due`. Returns the alarm to queue, if the one it has is too late.
    #[inline]
    pub fn run_until(&mut self, owner: Id, due: Time) -> Option<Alarm> {
        self.tag = self.tag.with(Tag::PAUSED, false);
        self.due = due;
        (self.queued > due).then(|| {
            self.queued = due;
            Alarm { time: due, wake: Wake::Timer { owner, count: self.tag.count() } }
        })
    }
}

/// Most objects have one timer at most, which is kept inline.
pub(crate) enum Timers {
    One(TimerRecord),
    /// Sorted by send count, with gaps where timers have ended.
    Many {
        records: Vec<(u64, Option<TimerRecord>)>,
        live: usize,
    },
}

const _: () = assert!(size_of::<Timers>() <= 64);

/// No timers. A variant of its own would cost every object eight more bytes.
impl Default for Timers {
    #[inline]
    fn default() -> Self {
        Self::Many { records: Vec::new(), live: 0 }
    }
}

impl Timers {
    /// Adds a timer whose send count is the highest so far.
    #[inline]
    pub fn insert(&mut self, record: TimerRecord) {
        let entry = |record: TimerRecord| (record.tag.count(), Some(record));
        match self {
            Self::Many { records, .. } if records.capacity() == 0 => *self = Self::One(record),
            Self::One(_) => {
                let Self::One(first) = std::mem::take(self) else { unreachable!() };
                *self = Self::Many { records: vec![entry(first), entry(record)], live: 2 };
            }
            Self::Many { records, live } => {
                if records.len() >= 2 * *live {
                    records.retain(|(_, record)| record.is_some());
                }
                records.push(entry(record));
                *live += 1;
            }
        }
    }

    #[inline]
    pub fn get(&self, count: u64) -> Option<&TimerRecord> {
        match self {
            Self::One(record) => Some(record).filter(|record| record.tag.count() == count),
            Self::Many { records, .. } => records[position(records, count)?].1.as_ref(),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, count: u64) -> Option<&mut TimerRecord> {
        match self {
            Self::One(record) => Some(record).filter(|record| record.tag.count() == count),
            Self::Many { records, .. } => position(records, count).and_then(|at| records[at].1.as_mut()),
        }
    }

    #[inline]
    pub fn remove(&mut self, count: u64) -> Option<TimerRecord> {
        match self {
            Self::One(record) if record.tag.count() == count => match std::mem::take(self) {
                Self::One(record) => Some(record),
                _ => unreachable!(),
            },
            Self::One(_) => None,
            Self::Many { records, live } => {
                let record = position(records, count).and_then(|at| records[at].1.take())?;
                *live -= 1;
                Some(record)
            }
        }
    }

    /// Takes on the times of `other` if both are the same one timer, as most are across a rollback, and keeps
    /// its own alarm. One must come of the other's past, so that a count names one timer and one message.
    #[inline]
    pub fn follow(&mut self, other: &Self) -> Option<&mut TimerRecord> {
        let (Self::One(ours), Self::One(theirs)) = (self, other) else { return None };
        (ours.tag.count() == theirs.tag.count()).then(|| {
            (ours.tag, ours.due) = (theirs.tag, theirs.due);
            ours
        })
    }

    pub fn copy(&self, messages: &[MessageInfo]) -> Self {
        let copy = |record: &TimerRecord| TimerRecord {
            payload: (messages[record.tag.handler()].copy)(&*record.payload),
            ..*record
        };
        match self {
            Self::One(record) => Self::One(copy(record)),
            Self::Many { live, .. } => Self::Many {
                records: self.iter().map(|it| (it.tag.count(), Some(copy(it)))).collect(),
                live: *live,
            },
        }
    }

    /// Gives each running timer an alarm, for a queue that is empty.
    #[inline]
    pub fn wind_up(&mut self, owner: Id, mut set: impl FnMut(Alarm)) {
        self.each(|record| {
            record.queued = Time::NEVER;
            if !record.is_paused() {
                record.run_until(owner, record.due).into_iter().for_each(&mut set);
            }
        });
    }

    /// Gives each running timer the time that `due` makes of its present one.
    pub fn reschedule(&mut self, owner: Id, due: impl Fn(Time) -> Time, mut set: impl FnMut(Alarm)) {
        self.each(|record| {
            if !record.is_paused() {
                record.run_until(owner, due(record.due)).into_iter().for_each(&mut set);
            }
        });
    }

    #[inline]
    fn each(&mut self, mut visit: impl FnMut(&mut TimerRecord)) {
        match self {
            Self::One(record) => visit(record),
            Self::Many { records, .. } => {
                records.iter_mut().filter_map(|(_, record)| record.as_mut()).for_each(visit)
            }
        }
    }

    /// In the order in which they were set.
    pub fn iter(&self) -> impl Iterator<Item = &TimerRecord> {
        let (one, many) = match self {
            Self::One(record) => (Some(record), &[][..]),
            Self::Many { records, .. } => (None, &records[..]),
        };
        one.into_iter().chain(many.iter().filter_map(|(_, record)| record.as_ref()))
    }
}

fn position(records: &[(u64, Option<TimerRecord>)], count: u64) -> Option<usize> {
    records.binary_search_by_key(&count, |(count, _)| *count).ok()
}
