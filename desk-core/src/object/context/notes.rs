//! Causes, and the notes that are taken around a call while a world is being watched.

use super::Context;
use crate::digest::Digester;
use crate::state::{Note, Noted};
use crate::{Cause, Object, Pool};

/// Where a call's own entries in the lane begin.
#[derive(Clone, Copy)]
pub(in crate::object) struct Begun {
    note: usize,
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
        if self.scene.common.takes_notes {
            let note = Note { cause, ..self.note(Noted::Because) };
            self.lane.notes.push(note);
        }
    }

    #[inline]
    fn note(&self, what: Noted) -> Note {
        let (time, microstep, first) = (self.now(), self.scene.common.microstep, self.counters.sends);
        Note {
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
    pub(in crate::object) fn begin(&mut self, what: Noted) -> Option<Begun> {
        if !self.scene.common.takes_notes {
            return None;
        }
        let (begun, mut note) =
            (Begun { note: self.lane.notes.len(), sends: self.lane.sends.len() }, self.note(what));
        if let Some(epoch) = self.scene.common.epoch {
            (note.began, note.thread) = (epoch.elapsed().as_nanos() as u64, Pool::worker() as u16);
        }
        self.lane.notes.push(note);
        Some(begun)
    }

    #[inline]
    pub(in crate::object) fn end(&mut self, begun: Option<Begun>, object: &T) {
        let common = self.scene.common;
        let Some(begun) = begun else { return };
        if common.epoch.is_some()
            || common.hashes_calls.is_some()
            || self.lane.notes[begun.note].what == Noted::Sample
        {
            self.complete(begun, object);
        }
    }

    #[inline(never)]
    fn complete(&mut self, begun: Begun, object: &T) {
        let (common, is_last) = (self.scene.common, begun.note + 1 == self.lane.notes.len());
        let note = &mut self.lane.notes[begun.note];
        if let Some(epoch) = common.epoch {
            note.took = (epoch.elapsed().as_nanos() as u64 - note.began).clamp(1, u32::MAX.into()) as u32;
        }
        if let Some(most_bytes) = common.hashes_calls {
            let mut digester = Digester::default();
            digester.add_small(object, most_bytes);
            digester.add(&(self.counters.sends, self.counters.random.get()));
            for (event, payload) in self.lane.sends[begun.sends..]
                .iter()
                .filter_map(|event| Some((event, event.payload.as_ref()?)))
            {
                digester.add(&(event.time, event.target));
                (common.catalog.kinds[event.target.kind()].messages[event.tag.handler()].digest)(
                    &**payload,
                    &mut digester,
                );
            }
            let first = self.lane.first_timers.last().filter(|(slot, _)| *slot == self.me.slot());
            let timers = self.timers.as_deref().or(first.map(|(_, timers)| timers));
            for timer in
                timers.iter().flat_map(|timers| timers.iter()).filter(|timer| timer.tag.count() >= note.first)
            {
                digester.add(&timer.due);
            }
            note.hash = digester.finish().bits();
        }
        if note.what != Noted::Sample
            || note.first != self.counters.sends
            || note.chose_rate
            || common.keep_steps
            || !is_last
        {
            return;
        }
        let Some(quiet) = self.lane.notes.pop().filter(|_| common.epoch.is_some()) else { return };
        let is_same_run = |last: &&mut Note| {
            (last.what, last.time, last.object.kind(), last.thread)
                == (quiet.what, quiet.time, quiet.object.kind(), quiet.thread)
                && quiet.began - last.began < 1 << 30
        };
        match self.lane.notes.last_mut().filter(is_same_run) {
            Some(last) => {
                (last.took, last.calls) = ((quiet.began - last.began) as u32 + quiet.took, last.calls + 1)
            }
            None => self.lane.notes.push(quiet),
        }
    }

    pub(super) fn note_rate(&mut self) {
        if self.scene.common.takes_notes {
            self.lane
                .notes
                .iter_mut()
                .rfind(|note| note.what != Noted::Because)
                .into_iter()
                .for_each(|note| note.chose_rate = true);
        }
    }
}
