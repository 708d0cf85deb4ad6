//! Why a thing happened.
//!
//! Events carry nothing extra. Each has its sender's send count, and each note has the count with which
//! its call began, so the call that sent an event is the sender's last note at or below that count.

use std::collections::VecDeque;
use std::fmt;

use crate::base::{Cause, Id, Step, Time};
use crate::storage::{CallKind, CallRecord, Tag};
use crate::world::World;

#[derive(Default)]
pub(crate) struct CauseLog {
    pub(crate) call_records: VecDeque<CallRecord>,
    pub(crate) room: usize,
    pub steps: Vec<Step>,
}

impl CauseLog {
    pub(crate) fn forget_after(&mut self, time: Time, microstep: u32, is_begun: bool) {
        let has_run = |call_record: &CallRecord| {
            is_begun && (call_record.time, call_record.microstep) <= (time, microstep)
        };
        self.call_records.truncate(
            self.call_records.partition_point(|call_record| call_record.time < time || has_run(call_record)),
        );
    }

    /// The position of the call, before `end`, that gave rise to `cause`.
    fn find(&self, mut cause: Cause, mut end: usize) -> Option<usize> {
        loop {
            let matches = |call_record: &CallRecord| {
                call_record.object == cause.sender
                    && if cause.count == Cause::SAMPLING {
                        call_record.chose_rate
                    } else {
                        call_record.first <= cause.count
                    }
            };
            end = self.call_records.range(..end).rposition(matches)?;
            match self.call_records[end].what {
                CallKind::Because if cause.count < Tag::LAST_COUNT - 1 => {
                    cause = self.call_records[end].cause
                }
                CallKind::Because => {}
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
        self.history.causes.room = calls;
        self.history
            .causes
            .call_records
            .drain(..self.history.causes.call_records.len().saturating_sub(calls));
        self.history.causes.call_records.shrink_to(calls);
        self.round_state.records_calls = self.round_state.keep_steps || calls > 0;
    }

    /// Starts or stops keeping a [`Step`] for each call of a handler.
    pub fn keep_steps(&mut self, keep: bool) {
        self.round_state.keep_steps = keep;
        self.keep_causes(self.history.causes.room);
    }

    /// Hands over the steps kept since the last call, in the order of the contract.
    pub fn take_steps(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.history.causes.steps)
    }

    /// Walks back from the [cause](crate::Effect::cause) of an effect, a step or a pending event.
    pub fn why(&self, cause: Cause) -> Chain {
        let (call_records, mut last) = (&self.history.causes.call_records, cause);
        let found = std::iter::successors(self.history.causes.find(cause, call_records.len()), |&at| {
            self.history.causes.find(call_records[at].cause, at)
        });
        let steps = found
            .inspect(|&at| last = call_records[at].cause)
            .filter_map(|at| self.round_state.step(&call_records[at]))
            .collect();
        Chain { steps, is_whole: last.sender.source().is_some() }
    }

    /// The calls that are remembered, the latest first: of one object, or of all.
    pub fn past(&self, of: Option<Id>) -> impl Iterator<Item = Step> {
        self.history
            .causes
            .call_records
            .iter()
            .rev()
            .filter(move |call_record| of.is_none_or(|id| call_record.object == id))
            .filter_map(|call_record| self.round_state.step(call_record))
    }

    #[inline(never)]
    pub(crate) fn log_calls(&mut self) {
        let CauseLog { call_records, room, steps } = &mut self.history.causes;
        if self.round_state.keep_steps {
            steps.extend(
                self.output.call_records.iter().filter_map(|call_record| self.round_state.step(call_record)),
            );
        }
        let new = &self.output.call_records[self.output.call_records.len().saturating_sub(*room)..];
        call_records.drain(..(call_records.len() + new.len()).saturating_sub(*room));
        call_records.extend(new);
        self.output.call_records.clear();
    }
}
