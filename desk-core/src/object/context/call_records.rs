//! Causes, and the notes that are taken around a call while a world is being watched.

use super::Context;
use crate::base::Cause;
use crate::base::digest::Digester;
use crate::object::Object;
use crate::storage::{CallKind, CallRecord};
use crate::tasks::pool::Pool;

/// Where a call's own entries in the lane begin.
#[derive(Clone, Copy)]
pub(in crate::object) struct CallStart {
    call_record: usize,
    sends: usize,
}

impl<T: Object> Context<'_, T> {
    /// The event being handled, as something to keep and [name](Self::because) later.
    #[inline]
    pub fn cause(&self) -> Cause {
        Cause { sender: self.sender, count: self.number }
    }

    /// Has [`why`](crate::World::why) lay what this call sends from here on to `cause`, rather than to
    /// this call. An object that acts for others uses it, so that the chain does not run through its own
    /// timers. It changes no result.
    #[inline]
    pub fn because(&mut self, cause: Cause) {
        if self.view.round_state.records_calls {
            let call_record = CallRecord { cause, ..self.call_record(CallKind::Because) };
            self.output.call_records.push(call_record);
        }
    }

    #[inline]
    fn call_record(&self, what: CallKind) -> CallRecord {
        let (time, microstep, first) = (self.now(), self.view.round_state.microstep, self.counters.sends);
        CallRecord {
            time,
            object: self.me,
            cause: self.cause(),
            first,
            hash: 0,
            began: 0,
            took: 0,
            microstep,
            calls: 1,
            thread: 0,
            what,
            chose_rate: false,
        }
    }

    #[inline]
    pub(in crate::object) fn begin(&mut self, what: CallKind) -> Option<CallStart> {
        if !self.view.round_state.records_calls {
            return None;
        }
        let (begun, mut call_record) = (
            CallStart { call_record: self.output.call_records.len(), sends: self.output.sends.len() },
            self.call_record(what),
        );
        if let Some(epoch) = self.view.round_state.epoch {
            (call_record.began, call_record.thread) =
                (epoch.elapsed().as_nanos() as u64, Pool::worker() as u16);
        }
        self.output.call_records.push(call_record);
        Some(begun)
    }

    #[inline]
    pub(in crate::object) fn end(&mut self, begun: Option<CallStart>, object: &T) {
        let round_state = self.view.round_state;
        let Some(begun) = begun else { return };
        if round_state.epoch.is_some()
            || round_state.hashes_calls.is_some()
            || self.output.call_records[begun.call_record].what == CallKind::Sample
        {
            self.complete(begun, object);
        }
    }

    #[inline(never)]
    fn complete(&mut self, begun: CallStart, object: &T) {
        let (round_state, is_last) =
            (self.view.round_state, begun.call_record + 1 == self.output.call_records.len());
        let call_record = &mut self.output.call_records[begun.call_record];
        if let Some(epoch) = round_state.epoch {
            call_record.took =
                (epoch.elapsed().as_nanos() as u64 - call_record.began).clamp(1, u32::MAX.into()) as u32;
        }
        if let Some(most_bytes) = round_state.hashes_calls {
            let mut digester = Digester::default();
            digester.add_small(object, most_bytes);
            digester.add(&(self.counters.sends, self.counters.random.get()));
            for (event, payload) in self.output.sends[begun.sends..]
                .iter()
                .filter_map(|event| Some((event, event.payload.as_ref()?)))
            {
                digester.add(&(event.time, event.target));
                (round_state.catalog.kinds[event.target.kind()].messages[event.tag.handler()].digest)(
                    &**payload,
                    &mut digester,
                );
            }
            let first = self.output.first_timers.last().filter(|(slot, _)| *slot == self.me.slot());
            let timers = self.timers.as_deref().or(first.map(|(_, timers)| timers));
            for timer in timers
                .iter()
                .flat_map(|timers| timers.iter())
                .filter(|timer| timer.tag.count() >= call_record.first)
            {
                digester.add(&timer.due);
            }
            call_record.hash = digester.finish().bits();
        }
        if call_record.what != CallKind::Sample
            || call_record.first != self.counters.sends
            || call_record.chose_rate
            || round_state.keep_steps
            || !is_last
        {
            return;
        }
        let Some(quiet) = self.output.call_records.pop().filter(|_| round_state.epoch.is_some()) else {
            return;
        };
        let is_same_run = |last: &&mut CallRecord| {
            (last.what, last.time, last.object.kind(), last.thread)
                == (quiet.what, quiet.time, quiet.object.kind(), quiet.thread)
                && quiet.began - last.began < 1 << 30
        };
        match self.output.call_records.last_mut().filter(is_same_run) {
            Some(last) => {
                (last.took, last.calls) = ((quiet.began - last.began) as u32 + quiet.took, last.calls + 1)
            }
            None => self.output.call_records.push(quiet),
        }
    }

    pub(super) fn note_rate(&mut self) {
        if self.view.round_state.records_calls {
            self.output
                .call_records
                .iter_mut()
                .rfind(|call_record| call_record.what != CallKind::Because)
                .into_iter()
                .for_each(|call_record| call_record.chose_rate = true);
        }
    }
}
