//! Keeps a world's timeline, and goes to any time in it: from a snapshot before that time, with the entries
//! since.

use std::ops::RangeInclusive;

use super::Replay;
use super::timeline::{Mark, Past, Timeline};
use crate::base::digest::Digester;
use crate::base::{Error, Fault, Time};
use crate::format::Moment;
use crate::world::World;

/// Events between two snapshots, for each object and pending event.
const WORK_PER_SNAPSHOT: u64 = 16;
/// A seek drops its effects this often, so that they do not pile up.
const PARTS_OF_A_SEEK: u32 = 16;

impl World {
    /// From now on, keeps what [`seek`](Self::seek) needs in about this many bytes, or with zero stops.
    /// One snapshot is kept however large it is.
    pub fn keep_history(&mut self, bytes: usize) {
        if bytes == 0 {
            // This call cannot fail, so the next one reports a journal that could not be written.
            self.history.unreported = self.before_change().err().or(self.history.unreported.take());
            self.history.timeline = None;
            return;
        }
        self.history.timeline.get_or_insert_with(|| Timeline::new(bytes)).budget = bytes;
        self.extend_timeline();
    }

    /// The times that [`seek`](Self::seek) can reach, and about how many bytes that takes.
    pub fn history(&self) -> Option<(RangeInclusive<Time>, usize)> {
        let timeline = self.history.timeline.as_ref()?;
        let first = timeline.marks.first()?.moment.time;
        let last = timeline.past.as_ref().map_or(self.now(), |past| past.present.time);
        Some((first..=last, timeline.bytes()))
    }

    /// Takes a snapshot, if enough has happened since the last one.
    pub(super) fn extend_timeline(&mut self) {
        let Some(timeline) = &self.history.timeline else { return };
        if self.failure.is_some() || timeline.past.is_some() {
            return;
        }
        let work = self.work();
        let position = timeline.position();
        let is_due = |last: &Mark| {
            work >= last.work + WORK_PER_SNAPSHOT * self.bulk().max(64)
                || position >= last.position + (timeline.budget / 1024).max(1)
        };
        if !timeline.marks.last().is_none_or(is_due) {
            return;
        }
        let snapshot = self.bare_snapshot();
        let mark = Mark { snapshot, moment: self.moment(), position, work, bytes: self.snapshot_bytes() };
        if let Some(timeline) = &mut self.history.timeline {
            timeline.add_mark(mark);
        }
    }

    /// About how much memory a snapshot takes. What an object holds on the heap shows only when it is walked.
    fn snapshot_bytes(&self) -> usize {
        let mut digester = Digester::default();
        for (store, tables) in self.stores.iter().zip(&self.tables) {
            for slot in 0..tables.counters.len() as u32 {
                store.digest(slot, &mut digester);
            }
        }
        1024 + digester.bytes() + 80 * self.bulk() as usize
    }

    /// Puts the world as it was at the end of `time`, releasing no effects. It can seek forwards again until
    /// it is advanced or changed, which abandons what had followed.
    pub fn seek(&mut self, time: Time) -> Result<(), Error> {
        let is_within_reach = self.history().is_some_and(|(times, _)| times.contains(&time));
        let Some(mut timeline) = self.history.timeline.take_if(|_| is_within_reach) else {
            return Err(Error::new(Fault::OutOfHistory { requested: time }, self.now(), None));
        };
        let present = timeline.past.as_ref().map_or_else(|| self.moment(), |past| past.present);
        let target = Moment::after(time).min(present);
        let position = timeline.position_at(target);
        let marks_before = timeline.marks.partition_point(|mark| mark.moment <= target);
        let mark = &timeline.marks[marks_before.max(1) - 1];

        // The rerun must not be recorded again, and must not land the inputs that are waiting.
        self.take_in();
        let recorder = self.history.recorder.take();
        let waiting = self.inbox.set_aside();
        self.put_back(&mark.snapshot.state());
        let outcome = self.play_quietly(Replay::of_own(timeline.entries(mark.position, position)), target);
        self.inbox.take_back(waiting, self.first_landing());
        self.history.recorder = recorder;

        timeline.past = Some(Past { present, position });
        self.history.timeline = Some(timeline);
        outcome
    }

    /// Plays to `target`, and drops the effects and the steps on the way.
    fn play_quietly(&mut self, mut replay: Replay, target: Moment) -> Result<(), Error> {
        let start = self.now();
        let part = (target.time - start) / PARTS_OF_A_SEEK;
        let stops = (1..PARTS_OF_A_SEEK).map(|parts| Moment::after(start + part * parts).min(target));
        let steps = self.take_steps();
        let outcome = stops.chain([target]).try_for_each(|stop| {
            let outcome = self.play_to(&mut replay, stop);
            self.output.effects.clear();
            outcome
        });
        self.history.causes.steps = steps;
        outcome
    }
}
