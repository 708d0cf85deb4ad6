//! The calls by which the world tells its history what happens.
//!
//! | The world | Calls first | Calls afterwards |
//! |---|---|---|
//! | Advances | `before_change`, `play_until` | `after_advance` |
//! | Steps | `before_change`, `before_step` | `after_advance` |
//! | Lands inputs | `on_input`, for each | `after_inputs` |
//! | Is changed from outside | `before_change` | `after_spawn` or `after_change` |
//!
//! A sharded world records nothing. The same calls let its ranks check that they were given the same things.
//!
//! Invariants: an entry is with the operating system before any handler sees what it records, so a journal
//! leads up to its game's crash. A failure to record never stops a round: the call finishes its work, and
//! then returns the error once.

use std::time::Duration;

use crate::base::{Error, Id, Time};
use crate::format::{Change, Entry, Moment};
use crate::world::World;
use crate::world::door::Input;

impl World {
    /// A world that has been sought back is about to go on from there, which abandons what had followed.
    #[inline]
    pub(crate) fn before_change(&mut self) -> Result<(), Error> {
        if self.history.timeline.as_ref().is_some_and(|timeline| timeline.past.is_some()) {
            self.follow(&self.bookmark());
            return self.report();
        }
        Ok(())
    }

    /// Plays the journal's entries up to `time`. Inputs may be left to land, by a run that goes on to `time`.
    #[inline]
    pub(crate) fn play_until(&mut self, time: Time) -> Result<(), Error> {
        if self.history.replay.is_none() {
            return Ok(());
        }
        self.play_journal_while(|_, moment| moment <= Moment::after(time))
    }

    /// Plays the journal's entries that come before the next round, or are part of it.
    pub(crate) fn before_step(&mut self) -> Result<(), Error> {
        self.play_journal_while(|world, moment| {
            moment <= world.moment() || moment <= Moment::before(world.next_due())
        })
    }

    /// When the journal that is being played has its next entry.
    pub(crate) fn next_replayed(&self) -> Option<Time> {
        let replay = self.history.replay.as_ref()?;
        Some(replay.entry_time(self.replay_position(replay))?.max(self.now()))
    }

    /// Whether the world is within a journal's run, and so ignores its doors.
    #[inline]
    pub(crate) fn is_replaying(&self) -> bool {
        self.history.replay.as_ref().is_some_and(|replay| self.open <= replay.end)
    }

    /// The earliest time at which an input from a door may land. A replay makes it wait for the journal's end.
    pub(super) fn first_landing(&self) -> Time {
        let after_replay = self.history.replay.as_ref().map(|replay| replay.end + Duration::from_nanos(1));
        self.open.max(after_replay.unwrap_or_default())
    }

    /// Ends an advance or a step, whether or not it failed.
    #[inline]
    pub(crate) fn after_advance<T>(&mut self, outcome: Result<T, Error>) -> Result<T, Error> {
        if self.history.is_recording() {
            self.extend_timeline();
            self.record_progress();
        }
        let value = outcome?;
        self.report().map(|()| value)
    }

    pub(crate) fn on_input(&mut self, lands: Time, input: &Input) {
        if let Some(shard) = &mut self.shard {
            let mut handlers = self.round_state.catalog.kinds.iter().flat_map(|kind| &kind.messages);
            let handler = handlers.find(|handler| handler.type_id == input.message().type_id());
            shard.add_to_script(|digester| {
                digester.add(&(input.source, input.target, input.stamp, handler.map(|handler| handler.name)));
                handler.inspect(|handler| (handler.digest)(input.message(), digester));
            });
        }
        if !self.history.is_recording() {
            return;
        }
        match self.save_input(lands, input) {
            Ok(Some(saved)) => self.write_down(Entry::Input(saved)),
            Ok(None) => {}
            Err(cause) => self.lose_track(cause),
        }
    }

    pub(crate) fn after_inputs(&mut self) {
        self.flush_journal();
    }

    /// `is_fresh` says that the objects took no vacant slots.
    pub(crate) fn after_spawn(
        &mut self,
        kind: usize,
        ids: impl Iterator<Item = Id>,
        is_fresh: bool,
    ) -> Result<(), Error> {
        if let Some(shard) = &mut self.shard {
            shard.add_to_script(|digester| ids.for_each(|id| self.stores[kind].digest(id.slot(), digester)));
            return Ok(());
        }
        self.record_spawns(kind, ids, is_fresh);
        self.report()
    }

    pub(super) fn record_spawns(&mut self, kind: usize, mut ids: impl Iterator<Item = Id>, is_fresh: bool) {
        if !self.history.is_recording() {
            return;
        }
        let mut objects = Vec::new();
        match ids.try_for_each(|id| self.save_object(id, &mut objects)) {
            Ok(()) => {
                let kind = self.round_state.catalog.kinds[kind].name.to_owned();
                self.record_change(Change::Spawn { kind, is_fresh, objects: objects.into() });
            }
            Err(cause) => self.lose_track(cause),
        }
    }

    /// Records any other change from outside. It must have made no work at an instant that is finished.
    pub(crate) fn after_change(&mut self, change: Change) -> Result<(), Error> {
        self.record_change(change);
        self.report()
    }

    pub(super) fn record_change(&mut self, change: Change) {
        if self.history.is_recording() {
            self.write_down(Entry::Change(self.moment(), change));
            self.flush_journal();
        }
    }

    fn write_down(&mut self, entry: Entry) {
        let journal_place = self.journal_place();
        if let Some(timeline) = &mut self.history.timeline {
            timeline.add(entry.clone(), journal_place);
        }
        self.record_entry(entry);
    }

    /// Something came in that cannot be recorded. The journal ends before it, and the timeline starts anew.
    fn lose_track(&mut self, cause: String) {
        self.flush_journal();
        self.history.recorder = None;
        if let Some(timeline) = &mut self.history.timeline {
            timeline.clear();
        }
        self.history.unreported.get_or_insert(Error::file(None, cause));
    }

    #[inline]
    pub(super) fn report(&mut self) -> Result<(), Error> {
        self.history.unreported.take().map_or(Ok(()), Err)
    }
}
