//! Causes, and the record that is made of each call while a world keeps steps or causes.

use super::Context;
use crate::base::Cause;
use crate::base::digest::Digester;
use crate::object::Object;
use crate::storage::{CallKind, CallRecord};
use crate::tasks::pool::Pool;

/// Where a call's own entries begin in the output's lists.
#[derive(Clone, Copy)]
pub(in crate::object) struct CallStart {
    call_record: usize,
    sends: usize,
}

impl<T: Object> Context<'_, T> {
    /// The event being handled, as a value that can be kept and passed to [`because`](Self::because).
    #[inline]
    pub fn cause(&self) -> Cause {
        Cause { sender: self.sender, count: self.number }
    }

    /// Makes [`why`](crate::World::why) trace this call's later sends back to `cause`, rather than to this
    /// call. An object that acts for others uses it, so that the chain of causes does not run through its
    /// own timers. It changes no result.
    #[inline]
    pub fn because(&mut self, cause: Cause) {
        if self.view.round_state.records_calls {
            let call_record = CallRecord { cause, ..self.call_record(CallKind::Because) };
            self.output.call_records.push(call_record);
        }
    }

    #[inline]
    fn call_record(&self, what: CallKind) -> CallRecord {
        CallRecord {
            time: self.now(),
            object: self.me,
            cause: self.cause(),
            first: self.counters.sends,
            hash: 0,
            began: 0,
            took: 0,
            microstep: self.view.microstep,
            calls: 1,
            thread: 0,
            what,
            chose_rate: false,
        }
    }

    /// Starts the record of a call, if calls are recorded.
    #[inline]
    pub(in crate::object) fn begin(&mut self, what: CallKind) -> Option<CallStart> {
        if !self.view.round_state.records_calls {
            return None;
        }
        let start = CallStart { call_record: self.output.call_records.len(), sends: self.output.sends.len() };
        let mut call_record = self.call_record(what);
        if let Some(epoch) = self.view.round_state.epoch {
            call_record.began = epoch.elapsed().as_nanos() as u64;
            call_record.thread = Pool::worker() as u16;
        }
        self.output.call_records.push(call_record);
        Some(start)
    }

    /// Completes the record that [`Context::begin`] started.
    #[inline]
    pub(in crate::object) fn end(&mut self, start: Option<CallStart>, object: &T) {
        let Some(start) = start else { return };
        let round_state = self.view.round_state;
        let is_sample = self.output.call_records[start.call_record].what == CallKind::Sample;
        if is_sample || round_state.epoch.is_some() || round_state.hashes_calls.is_some() {
            self.complete_record(start, object);
        }
    }

    #[inline(never)]
    fn complete_record(&mut self, start: CallStart, object: &T) {
        let round_state = self.view.round_state;
        if let Some(epoch) = round_state.epoch {
            let call_record = &mut self.output.call_records[start.call_record];
            let took = epoch.elapsed().as_nanos() as u64 - call_record.began;
            call_record.took = took.clamp(1, u32::MAX.into()) as u32;
        }
        if let Some(most_bytes) = round_state.hashes_calls {
            self.output.call_records[start.call_record].hash = self.hash_call(start, object, most_bytes);
        }
        let call_record = &self.output.call_records[start.call_record];
        let is_quiet_sample = call_record.what == CallKind::Sample
            && call_record.first == self.counters.sends
            && !call_record.chose_rate
            && start.call_record + 1 == self.output.call_records.len();
        if is_quiet_sample && !round_state.keep_steps {
            self.drop_quiet_sample();
        }
    }

    /// A hash of the object after a call, and of the messages and timers that the call made.
    fn hash_call(&self, start: CallStart, object: &T, most_bytes: usize) -> u64 {
        let mut digester = Digester::default();
        digester.add_small(object, most_bytes);
        digester.add(&(self.counters.sends, self.counters.random.get()));
        for event in &self.output.sends[start.sends..] {
            let Some(payload) = &event.payload else { continue };
            let kind = &self.view.round_state.catalog.kinds[event.target.kind()];
            digester.add(&(event.time, event.target));
            (kind.messages[event.tag.handler()].digest)(&**payload, &mut digester);
        }
        if let Some(timers) = self.existing_timers() {
            let first_count = self.output.call_records[start.call_record].first;
            for timer in timers.iter().filter(|timer| timer.tag.count() >= first_count) {
                digester.add(&timer.due);
            }
        }
        digester.finish().bits()
    }

    /// Removes the last record, which is of a sample that caused nothing. If calls are timed, a run of such
    /// samples keeps one record, so that their time still shows in a trace.
    fn drop_quiet_sample(&mut self) {
        const LONGEST_RUN_NANOS: u64 = 1 << 30;
        let Some(quiet) = self.output.call_records.pop() else { return };
        if self.view.round_state.epoch.is_none() {
            return;
        }
        let is_same_run = |last: &CallRecord| {
            last.what == quiet.what
                && last.time == quiet.time
                && last.object.kind() == quiet.object.kind()
                && last.thread == quiet.thread
                && quiet.began - last.began < LONGEST_RUN_NANOS
        };
        match self.output.call_records.last_mut() {
            Some(last) if is_same_run(last) => {
                last.took = (quiet.began - last.began) as u32 + quiet.took;
                last.calls += 1;
            }
            _ => self.output.call_records.push(quiet),
        }
    }

    /// Marks the running call as the cause of the object's later samples.
    pub(super) fn record_rate_choice(&mut self) {
        if !self.view.round_state.records_calls {
            return;
        }
        let is_call = |call_record: &&mut CallRecord| call_record.what != CallKind::Because;
        if let Some(call_record) = self.output.call_records.iter_mut().rfind(is_call) {
            call_record.chose_rate = true;
        }
    }
}
