//! An object's timers.
//!
//! Invariant: a running timer has an alarm in the queue at `queued`, which is no later than `due`.
//! Postponing a timer therefore touches no queue: the early alarm comes up, and is then set again.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Alarm, MessageInfo, Payload, Tag, Wake, push_with};
use crate::base::time::{Pace, time_left};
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
    /// When the timer fires, which is never if that is after [`Time::MAX`]. While it is paused,
    /// this holds the time that was left on its owner's clock.
    pub due: Time,
    /// The time of its alarm, [`Time::NEVER`] for none, or [`TimerRecord::FIRING`].
    pub queued: Time,
    /// Nanoseconds on its owner's clock. Zero for a timer that fires once.
    pub period: u64,
    pub payload: Payload,
}

/// What an alarm means for its timer.
pub(crate) enum Ring {
    Stale,
    /// The timer is due now.
    Fires,
    /// The timer has been moved to a later time, and needs this alarm.
    Postponed(Alarm),
}

impl TimerRecord {
    /// The timer's alarm has come up. The timer fires in this round, unless it is changed first.
    pub const FIRING: Time = Time::from_nanos(u64::MAX - 1);

    pub fn is_paused(&self) -> bool {
        self.tag.has(Tag::PAUSED)
    }

    /// The time that is left on its owner's clock.
    pub fn remaining(&self, now: Time, pace: Option<&Pace>) -> Duration {
        if self.is_paused() { time_left(Time::ZERO, self.due, None) } else { time_left(now, self.due, pace) }
    }

    /// Whether an alarm at `time` makes the timer fire for the last time.
    #[inline]
    pub fn ends_at(&self, time: Time) -> bool {
        self.queued == time && self.due == time && self.period == 0 && !self.is_paused()
    }

    /// Answers an alarm that has come up at `time`.
    #[inline]
    pub fn ring(&mut self, owner: Id, time: Time) -> Ring {
        if self.queued != time {
            return Ring::Stale;
        }
        self.queued = Time::NEVER;
        if self.is_paused() {
            Ring::Stale
        } else if self.due == time {
            self.queued = Self::FIRING;
            Ring::Fires
        } else {
            self.run_until(owner, self.due).map_or(Ring::Stale, Ring::Postponed)
        }
    }

    /// Makes the timer due at `due`. Returns an alarm to queue if its present alarm is too late.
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

/// A list of up to so many timers is searched from the front.
const SHORT_LIST: usize = 4;

/// A place in a list of timers. It keeps its count after its timer ends, so the list can be searched.
pub(crate) struct ListedTimer {
    count: u64,
    record: Option<TimerRecord>,
}

impl ListedTimer {
    #[inline(always)]
    fn new(record: TimerRecord) -> Self {
        Self { count: record.tag.count(), record: Some(record) }
    }
}

/// The timers of one object. Most objects have one timer at most, which is kept inline.
pub(crate) enum Timers {
    One(TimerRecord),
    /// Sorted by send count, with gaps where timers have ended.
    Many {
        records: Vec<ListedTimer>,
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
    pub fn insert(&mut self, record: TimerRecord) {
        self.insert_with(|| record);
    }

    /// As [`Timers::insert`], and builds the record in its place.
    #[inline(always)]
    pub fn insert_with(&mut self, record: impl FnOnce() -> TimerRecord) {
        let has_room = matches!(self, Self::Many { records, live } if records.len() <= 2 * *live);
        if !has_room {
            self.make_room();
        }
        match self {
            Self::Many { records, live } if records.capacity() > 0 => {
                push_with(records, || ListedTimer::new(record()));
                *live += 1;
            }
            _ => *self = Self::One(record()),
        }
    }

    /// Turns a single timer into a list, or closes the gaps of a list.
    #[inline(never)]
    fn make_room(&mut self) {
        let mut records = match std::mem::take(self) {
            Self::One(first) => Vec::from([ListedTimer::new(first)]),
            Self::Many { records, .. } => records,
        };
        records.retain(|listed| listed.record.is_some());
        records.reserve_exact(1);
        *self = Self::Many { live: records.len(), records };
    }

    #[inline]
    pub fn get(&self, count: u64) -> Option<&TimerRecord> {
        match self {
            Self::One(record) => Some(record).filter(|record| record.tag.count() == count),
            Self::Many { records, .. } => records[position(records, count)?].record.as_ref(),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, count: u64) -> Option<&mut TimerRecord> {
        match self {
            Self::One(record) => Some(record).filter(|record| record.tag.count() == count),
            Self::Many { records, .. } => position(records, count).and_then(|at| records[at].record.as_mut()),
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, count: u64) -> Option<TimerRecord> {
        self.remove_if(count, |_| true)
    }

    #[inline(always)]
    pub fn remove_if(&mut self, count: u64, is_wanted: impl Fn(&TimerRecord) -> bool) -> Option<TimerRecord> {
        match self {
            Self::One(record) if record.tag.count() == count && is_wanted(record) => {
                match std::mem::take(self) {
                    Self::One(record) => Some(record),
                    _ => unreachable!(),
                }
            }
            Self::One(_) => None,
            Self::Many { records, live } => {
                let at = position(records, count)?;
                let record = records[at].record.take_if(|record| is_wanted(record))?;
                *live -= 1;
                // Either of the last two can be removed without disturbing the order.
                if at + 1 == records.len() {
                    records.truncate(at);
                } else if at + 2 == records.len() {
                    records[at] = records.pop()?;
                }
                Some(record)
            }
        }
    }

    /// If both hold the same single timer, as most objects do across a rollback, copies its due time from
    /// `other` and keeps its alarm. One must be an earlier state of the other, so that a send count names
    /// the same timer and message in both.
    #[inline]
    pub fn follow(&mut self, other: &Self) -> Option<&mut TimerRecord> {
        let (Self::One(ours), Self::One(theirs)) = (self, other) else { return None };
        (ours.tag.count() == theirs.tag.count()).then(|| {
            ours.tag = theirs.tag;
            ours.due = theirs.due;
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
            Self::Many { live, .. } => {
                Self::Many { records: self.iter().map(copy).map(ListedTimer::new).collect(), live: *live }
            }
        }
    }

    /// Gives each running timer a new alarm, for a queue that holds none of its earlier alarms.
    #[inline]
    pub fn set_alarms(&mut self, owner: Id, mut set_alarm: impl FnMut(Alarm)) {
        self.for_each_mut(|record| {
            record.queued = Time::NEVER;
            if !record.is_paused()
                && let Some(alarm) = record.run_until(owner, record.due)
            {
                set_alarm(alarm);
            }
        });
    }

    /// Moves each running timer from its due time to `new_due` of that time.
    pub fn reschedule(
        &mut self,
        owner: Id,
        new_due: impl Fn(Time) -> Time,
        mut set_alarm: impl FnMut(Alarm),
    ) {
        self.for_each_mut(|record| {
            if !record.is_paused()
                && let Some(alarm) = record.run_until(owner, new_due(record.due))
            {
                set_alarm(alarm);
            }
        });
    }

    #[inline]
    fn for_each_mut(&mut self, mut visit: impl FnMut(&mut TimerRecord)) {
        match self {
            Self::One(record) => visit(record),
            Self::Many { records, .. } => {
                records.iter_mut().filter_map(|listed| listed.record.as_mut()).for_each(visit);
            }
        }
    }

    /// The timers, in the order in which they were set.
    pub fn iter(&self) -> impl Iterator<Item = &TimerRecord> {
        let (one, many) = match self {
            Self::One(record) => (Some(record), &[][..]),
            Self::Many { records, .. } => (None, &records[..]),
        };
        one.into_iter().chain(many.iter().filter_map(|listed| listed.record.as_ref()))
    }
}

#[inline]
fn position(records: &[ListedTimer], count: u64) -> Option<usize> {
    if records.len() <= SHORT_LIST {
        return records.iter().position(|listed| listed.count == count);
    }
    records.binary_search_by_key(&count, |listed| listed.count).ok()
}
