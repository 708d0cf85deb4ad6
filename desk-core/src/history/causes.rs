//! Why a thing happened.
//!
//! Events carry nothing extra. Each has its sender's send count, and each call's record has the count with
//! which that call began. So the call that sent an event is the sender's last one at or below that count.

use std::collections::VecDeque;
use std::fmt;

use crate::base::{Cause, Id, Step, Time};
use crate::storage::{CallKind, CallRecord, Tag};
use crate::world::World;

#[derive(Default)]
pub(super) struct CauseLog {
    /// The latest calls, oldest first.
    pub records: VecDeque<CallRecord>,
    /// The most records that are kept.
    capacity: usize,
    pub steps: Vec<Step>,
}

/// Identifies the last call that led to a state.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct LastCall {
    time: Time,
    microstep: u32,
    object: Id,
    cause: Cause,
}

impl CauseLog {
    pub fn last_call(&self) -> Option<LastCall> {
        let &CallRecord { time, microstep, object, cause, .. } = self.records.back()?;
        Some(LastCall { time, microstep, object, cause })
    }

    /// Forgets the calls after `last`. If the log does not hold that call, its records are of another run or
    /// leave a gap. They would give wrong chains, so it forgets them all.
    pub fn go_back_to(&mut self, last: Option<LastCall>) {
        let is_kept = |record: &CallRecord| {
            last.is_some_and(|last| (record.time, record.microstep) <= (last.time, last.microstep))
        };
        self.records.truncate(self.records.partition_point(is_kept));
        if self.last_call() != last {
            self.records.clear();
        }
    }

    /// The position of the call, before `end`, that gave rise to `cause`.
    fn find(&self, mut cause: Cause, mut end: usize) -> Option<usize> {
        loop {
            end = self.records.range(..end).rposition(|record| may_have_caused(record, cause))?;
            let record = &self.records[end];
            if record.what != CallKind::Because {
                return Some(end);
            }
            // The last two counts are the kernel's own messages, which `because` does not redirect.
            if cause.count < Tag::LAST_COUNT - 1 {
                cause = record.cause;
            }
        }
    }

    fn add(&mut self, records: &[CallRecord]) {
        let kept = &records[records.len().saturating_sub(self.capacity)..];
        self.keep_latest(self.capacity - kept.len());
        self.records.extend(kept);
    }

    fn keep_latest(&mut self, count: usize) {
        self.records.drain(..self.records.len().saturating_sub(count));
    }
}

fn may_have_caused(record: &CallRecord, cause: Cause) -> bool {
    let fits = if cause.count == Cause::SAMPLING { record.chose_rate } else { record.first <= cause.count };
    record.object == cause.sender && fits && cause.count != Cause::ASIDE
}

/// The calls that led to something, the nearest first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chain {
    /// Each call was caused by the next one. A sample is caused by the call that chose its rate.
    pub steps: Vec<Step>,
    /// Whether the last call's cause came from outside, as an input or a part of the first scene. If not,
    /// the rest of the chain is older than the causes that are kept.
    pub is_whole: bool,
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in &self.steps {
            writeln!(f, "{step}")?;
        }
        f.write_str(if self.is_whole { "which came from outside" } else { "and the rest was not kept" })
    }
}

impl World {
    /// From now on, remembers about this many calls of handlers for [`why`](Self::why), at 80 bytes
    /// each, or with zero stops. Samples that did nothing but change their own object are left out.
    pub fn keep_causes(&mut self, calls: usize) {
        let log = &mut self.history.causes;
        log.capacity = calls;
        log.keep_latest(calls);
        log.records.shrink_to(calls);
        self.round_state.records_calls = self.round_state.keep_steps || calls > 0;
    }

    /// Starts or stops keeping a [`Step`] for each call of a handler.
    pub fn keep_steps(&mut self, keep: bool) {
        self.round_state.keep_steps = keep;
        self.round_state.records_calls = keep || self.history.causes.capacity > 0;
    }

    /// Hands over the steps kept since the last call, in the order of the contract.
    pub fn take_steps(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.history.causes.steps)
    }

    /// Walks back from the [cause](crate::Effect::cause) of an effect, a step or a pending event.
    pub fn why(&self, mut cause: Cause) -> Chain {
        let log = &self.history.causes;
        let mut steps = Vec::new();
        let mut end = log.records.len();
        while let Some(position) = log.find(cause, end) {
            steps.extend(self.round_state.step(&log.records[position]));
            cause = log.records[position].cause;
            end = position;
        }
        Chain { steps, is_whole: cause.sender.source().is_some() }
    }

    /// The calls that are remembered, the latest first: of one object, or of all.
    pub fn past(&self, of: Option<Id>) -> impl Iterator<Item = Step> {
        let latest_first = self.history.causes.records.iter().rev();
        latest_first
            .filter(move |record| of.is_none_or(|id| record.object == id))
            .filter_map(|record| self.round_state.step(record))
    }

    /// Moves the records of the latest calls from the round's output to the log.
    #[inline(never)]
    pub(crate) fn log_calls(&mut self) {
        let log = &mut self.history.causes;
        let records = &mut self.output.call_records;
        if self.round_state.keep_steps {
            log.steps.extend(records.iter().filter_map(|record| self.round_state.step(record)));
        }
        log.add(records);
        records.clear();
    }
}
