//! Seeking to any past time: a snapshot from before it, and the inputs since.
//!
//! Invariant: the first snapshot and the entries after it lead to every later state. Other snapshots only
//! make that quicker, and are thinned out to stay within the budget.

use std::ops::RangeInclusive;

use super::Snapshot;
use crate::base::digest::Digester;
use crate::base::{Error, Fault, Time};
use crate::format::Entry;
use crate::world::World;

/// Events between two snapshots, for each object and pending event.
const WORK_PER_SNAPSHOT: u64 = 16;

#[derive(Clone)]
pub(crate) struct Mark {
    pub snapshot: Snapshot,
    /// How many of the entries it holds the effect of.
    pub entries: usize,
    work: u64,
    bytes: usize,
}

pub(crate) struct Timeline {
    budget: usize,
    pub(crate) marks: Vec<Mark>,
    pub(crate) entries: Vec<Entry>,
    entry_bytes: usize,
    /// The furthest time, while the world stands at an earlier one.
    pub(crate) present: Option<Time>,
}

fn weigh(entry: &Entry) -> usize {
    size_of::<Entry>()
        + match entry {
            Entry::Input(input) => input.kind.len() + input.handler.len() + input.message.len(),
            Entry::Spawn { kind, objects, .. } => kind.len() + objects.len(),
            _ => 0,
        }
}

impl Timeline {
    pub(crate) fn add(&mut self, entry: Entry) {
        self.entry_bytes += weigh(&entry);
        self.entries.push(entry);
    }

    pub(crate) fn forget_after(&mut self, time: Time) {
        self.marks.retain(|mark| mark.snapshot.time() <= time);
        let kept = self.entries.partition_point(|entry| entry.time() <= time);
        self.entry_bytes -= self.entries.drain(kept..).map(|entry| weigh(&entry)).sum::<usize>();
        self.present = None;
    }

    fn bytes(&self) -> usize {
        self.entry_bytes + self.marks.iter().map(|mark| mark.bytes).sum::<usize>()
    }

    /// Drops the snapshot whose gap would be smallest for its age, or else the oldest stretch of time.
    fn thin(&mut self) {
        while self.bytes() > self.budget && self.marks.len() > 1 {
            let (marks, last) = (&self.marks, self.marks.len() - 1);
            let gap = |at: usize| {
                (marks[at + 1].work - marks[at - 1].work) as f64
                    / (1 + marks[last].work - marks[at].work) as f64
            };
            match (1..last)
                .min_by(|a, b| gap(*a).total_cmp(&gap(*b)))
                .filter(|_| self.entry_bytes < self.budget / 2)
            {
                Some(at) => drop(self.marks.remove(at)),
                None => {
                    self.marks.remove(0);
                    let gone = self.marks[0].entries;
                    self.entry_bytes -= self.entries.drain(..gone).map(|entry| weigh(&entry)).sum::<usize>();
                    self.marks.iter_mut().for_each(|mark| mark.entries -= gone);
                }
            }
        }
    }
}

impl World {
    /// From now on, keeps what [`seek`](Self::seek) needs in about this many bytes, or with zero stops.
    /// One snapshot is kept however large it is.
    pub fn keep_history(&mut self, bytes: usize) {
        if bytes == 0 {
            // A journal that cannot be written says so at its next entry.
            let _ = self.leave_past();
        }
        let timeline = self.history.timeline.take().unwrap_or(Timeline {
            budget: 0,
            marks: Vec::new(),
            entries: Vec::new(),
            entry_bytes: 0,
            present: None,
        });
        self.history.timeline = (bytes > 0).then_some(Timeline { budget: bytes, ..timeline });
        self.extend_timeline();
    }

    /// The times that [`seek`](Self::seek) can reach, and about how many bytes that takes.
    pub fn history(&self) -> Option<(RangeInclusive<Time>, usize)> {
        let timeline = self.history.timeline.as_ref()?;
        Some((
            timeline.marks.first()?.snapshot.time()..=timeline.present.unwrap_or(self.now()),
            timeline.bytes(),
        ))
    }

    pub(crate) fn extend_timeline(&mut self) {
        let Some(timeline) = self
            .history
            .timeline
            .as_ref()
            .filter(|timeline| self.failure.is_none() && timeline.present.is_none())
        else {
            return;
        };
        let (work, entries) = (self.work(), timeline.entries.len());
        let is_due = |last: &Mark| {
            work >= last.work + WORK_PER_SNAPSHOT * self.bulk().max(64)
                || entries >= last.entries + (timeline.budget / 1024).max(1)
        };
        if !timeline.marks.last().is_none_or(is_due) {
            return;
        }
        // What an object holds on the heap shows only when it is walked.
        let mut digester = Digester::default();
        for (store, tables) in self.stores.iter().zip(&self.tables) {
            (0..tables.counters.len() as u32).for_each(|slot| store.digest(slot, &mut digester));
        }
        let mark = Mark {
            snapshot: self.snapshot(),
            entries,
            work,
            bytes: 1024 + digester.bytes() + 80 * self.bulk() as usize,
        };
        if let Some(timeline) = &mut self.history.timeline {
            timeline.marks.push(mark);
            timeline.thin();
        }
    }

    /// Puts the world as it was at `time`, releasing no effects. It can seek forwards again until it is
    /// advanced or changed, which strikes out what had followed.
    pub fn seek(&mut self, time: Time) -> Result<(), Error> {
        let reach = self.history().map(|(times, _)| times).filter(|times| times.contains(&time));
        let Some((reach, mut timeline)) =
            reach.and_then(|reach| Some((reach, self.history.timeline.take()?)))
        else {
            return Err(Error::new(Fault::OutOfHistory { requested: time }, self.now(), None));
        };
        let mark = &timeline.marks[timeline.marks.partition_point(|mark| mark.snapshot.time() <= time) - 1];
        let (recorder, replay, waiting) =
            (self.history.recorder.take(), self.history.replay.take(), self.inbox.set_aside());
        self.put_back(&mark.snapshot.state());
        let entries =
            &timeline.entries[mark.entries..timeline.entries.partition_point(|entry| entry.time() <= time)];
        let outcome = self
            .play(entries, Time::MAX)
            .map_err(|cause| Error::file(None, cause))
            .and_then(|()| self.run_quietly(time));
        self.inbox.take_back(waiting, self.open);
        timeline.present = Some(*reach.end());
        (self.history.timeline, self.history.recorder, self.history.replay) =
            (Some(timeline), recorder, replay);
        outcome
    }

    /// Advances, and drops the effects on the way so that they do not pile up.
    pub(crate) fn run_quietly(&mut self, time: Time) -> Result<(), Error> {
        let (start, steps) = (self.now(), self.round_state.keep_steps.then(|| self.take_steps()));
        for part in 1..=16 {
            let until = if part == 16 { time } else { start + (time - start) / 16 * part };
            let outcome = self.pass_stops(until).and_then(|()| self.finish(until));
            self.output.effects.clear();
            outcome?;
        }
        steps.into_iter().for_each(|steps| self.history.causes.steps = steps);
        Ok(())
    }

    /// Before anything changes a world that has been sought back.
    #[inline]
    pub(crate) fn leave_past(&mut self) -> Result<(), Error> {
        let Some(timeline) = self.history.timeline.as_mut().filter(|timeline| timeline.present.is_some())
        else {
            return Ok(());
        };
        if let Some(replay) = &mut self.history.replay {
            // A replay has only one future.
            let later = timeline.entries.partition_point(|entry| entry.time() <= self.round_state.now);
            let (later, end, mut rest) =
                (timeline.entries[later..].to_vec(), replay.end, std::mem::take(&mut replay.stops));
            self.play(&later, end).map_err(|cause| Error::file(None, cause))?;
            self.history.replay.iter_mut().for_each(|replay| replay.stops.append(&mut rest));
        }
        self.forget_future()
    }
}
