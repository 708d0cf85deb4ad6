//! Why a thing happened.
//!
//! Events carry nothing extra. Each has its sender's send count, and each note has the count with which
//! its call began, so the call that sent an event is the sender's last note at or below that count.

use std::collections::VecDeque;
use std::fmt;

use crate::state::{Note, Noted, Tag};
use crate::{Cause, Id, Step, Time, World};

#[derive(Default)]
pub(in crate::world) struct Log {
    pub(super) notes: VecDeque<Note>,
    pub(super) room: usize,
    pub steps: Vec<Step>,
}

impl Log {
    pub(super) fn forget_after(&mut self, time: Time, microstep: u32, is_begun: bool) {
        let has_run = |note: &Note| is_begun && (note.time, note.microstep) <= (time, microstep);
        self.notes.truncate(self.notes.partition_point(|note| note.time < time || has_run(note)));
    }

    /// The position of the call, before `end`, that gave rise to `cause`.
    fn find(&self, mut cause: Cause, mut end: usize) -> Option<usize> {
        loop {
            let matches = |note: &Note| {
                note.object == cause.sender
                    && if cause.count == Cause::SAMPLING {
                        note.chose_rate
                    } else {
                        note.first <= cause.count
                    }
            };
            end = self.notes.range(..end).rposition(matches)?;
            match self.notes[end].what {
                Noted::Because if cause.count < Tag::LAST_COUNT - 1 => cause = self.notes[end].cause,
                Noted::Because => {}
                _ => return Some(end),
            }
        }
    }
}

/// The calls that led to something, the nearest first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chain {
    /// Each was brought about by the next. A sample was by the call that chose its rate.
    pub steps: Vec<Step>,
    /// Whether the last came from outside, as an input or a part of the first scene. If not, the rest
    /// is older than the causes that are kept.
    pub is_whole: bool,
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| writeln!(f, "{step}"))?;
        f.write_str(if self.is_whole { "which came from outside" } else { "and the rest was not kept" })
    }
}

impl World {
    /// From now on, remembers about this many calls of handlers for [`why`](Self::why), at 80 bytes
    /// each, or with zero stops. Samples that did nothing but change their own object are left out.
    pub fn keep_causes(&mut self, calls: usize) {
        self.log.room = calls;
        self.log.notes.drain(..self.log.notes.len().saturating_sub(calls));
        self.log.notes.shrink_to(calls);
        self.common.takes_notes = self.common.keep_steps || calls > 0;
    }

    /// Starts or stops keeping a [`Step`] for each call of a handler.
    pub fn keep_steps(&mut self, keep: bool) {
        self.common.keep_steps = keep;
        self.keep_causes(self.log.room);
    }

    /// Hands over the steps kept since the last call, in the order of the contract.
    pub fn take_steps(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.log.steps)
    }

    /// Walks back from the [cause](crate::Effect::cause) of an effect, a step or a pending event.
    pub fn why(&self, cause: Cause) -> Chain {
        let (notes, mut last) = (&self.log.notes, cause);
        let found = std::iter::successors(self.log.find(cause, notes.len()), |&at| {
            self.log.find(notes[at].cause, at)
        });
        let steps = found
            .inspect(|&at| last = notes[at].cause)
            .filter_map(|at| self.common.step(&notes[at]))
            .collect();
        Chain { steps, is_whole: last.sender.source().is_some() }
    }

    /// The calls that are remembered, the latest first: of one object, or of all.
    pub fn past(&self, of: Option<Id>) -> impl Iterator<Item = Step> {
        self.log
            .notes
            .iter()
            .rev()
            .filter(move |note| of.is_none_or(|id| note.object == id))
            .filter_map(|note| self.common.step(note))
    }

    #[inline(never)]
    pub(in crate::world) fn file_notes(&mut self) {
        let Log { notes, room, steps } = &mut self.log;
        if self.common.keep_steps {
            steps.extend(self.lane.notes.iter().filter_map(|note| self.common.step(note)));
        }
        let new = &self.lane.notes[self.lane.notes.len().saturating_sub(*room)..];
        notes.drain(..(notes.len() + new.len()).saturating_sub(*room));
        notes.extend(new);
        self.lane.notes.clear();
    }
}
