//! Plays entries back: a journal's, or a part of the timeline's.
//!
//! Invariant: an input enters the inbox only when the next round will land it. So between calls a world
//! holds none of its journal's future, and neither does its save or its fork.

use std::sync::Arc;

use crate::base::lock::lock;
use crate::base::{Digest, Error, Fault, Id, Time};
use crate::format::{Change, Entry, Journal, Loading, Moment, Stage, Versions, quote};
use crate::storage::{LifeEvent, Message};
use crate::world::shard::errors::mistake;
use crate::world::{World, WorldBuilder};

pub(super) struct Replay {
    entries: Arc<[Entry]>,
    /// How many of the entries have been played.
    played: usize,
    /// The doors are shut until then.
    pub end: Time,
    /// The versions of each kind when the entries were written. It is empty if this program wrote them.
    versions: Vec<Versions>,
    is_first_format: bool,
    /// The last time at which the world was known to match, or `None` once digests are no longer checked.
    matched: Option<Time>,
}

/// A point in a replay that the world can come back to.
#[derive(Clone)]
pub(super) struct ReplayPlace {
    entries: Arc<[Entry]>,
    played: usize,
}

impl Replay {
    /// For entries that this world has recorded itself.
    pub fn of_own(entries: Arc<[Entry]>) -> Self {
        Self {
            entries,
            played: 0,
            end: Time::MAX,
            versions: Vec::new(),
            is_first_format: false,
            matched: None,
        }
    }

    pub fn entry_time(&self, position: usize) -> Option<Time> {
        self.entries.get(position).map(Entry::time)
    }

    fn entries_up_to(&self, moment: Moment) -> usize {
        // An input's moment is the one before it lands.
        let has_happened = |entry: &Entry| match entry {
            Entry::Input(_) => entry.moment() < moment,
            _ => entry.moment() <= moment,
        };
        self.entries.partition_point(has_happened)
    }
}

impl WorldBuilder {
    /// Makes a world that goes through a journal's run as it is advanced, at any pace and on any
    /// threads. It ignores its door until the journal's [end](Journal::end), and stops with an error at
    /// the first digest that it does not match.
    ///
    /// If the journal is of format 1, or of another [version](crate::Kind::version) of a kind, its digests
    /// may rightly differ. The world then goes on, and has a [warning](World::take_warning).
    pub fn replay(self, journal: &Journal) -> Result<World, Error> {
        if self.sharding.team.is_some() {
            return Err(mistake("a sharded world cannot play a journal; play it without `ranks`".to_owned()));
        }
        let start = journal.start();
        let mut world = self.load_state(start)?;
        for entry in journal.entries.iter() {
            world.check_entry(entry).map_err(|cause| start.error(cause))?;
        }
        world.history.replay = Some(Replay {
            entries: Arc::clone(&journal.entries),
            played: 0,
            end: journal.end(),
            versions: start.world.kinds.iter().map(|kind| kind.versions).collect(),
            is_first_format: journal.is_first_format,
            matched: Some(world.now()),
        });
        Ok(world)
    }
}

impl World {
    /// Drops the rest of the journal that is being [replayed](WorldBuilder::replay), and opens the doors.
    pub fn stop_replay(&mut self) {
        self.take_in();
        self.history.replay = None;
        self.inbox.reschedule(self.open);
    }

    /// Reads the inputs of type `M` that a replay has played so far, each with its number among the journal's
    /// entries. It is shared with `desk-game`, and no part of the API.
    #[doc(hidden)]
    pub fn replayed_inputs<M: Message, T>(&self, read: impl Fn(&M) -> T) -> Vec<(usize, T)> {
        let Some(replay) = &self.history.replay else { return Vec::new() };
        let of_type = |(number, entry): (usize, &Entry)| {
            let Entry::Input(saved) = entry else { return None };
            Some((number, read(self.load_input(saved).ok()?.message().downcast_ref()?)))
        };
        replay.entries[..self.replay_position(replay)].iter().enumerate().filter_map(of_type).collect()
    }

    /// Hands over a notice for the player, once: that a replay's digests can no longer be checked.
    pub fn take_warning(&mut self) -> Option<String> {
        self.history.warning.take()
    }

    /// Finds what this game has no place for before the replay starts, rather than in its middle.
    fn check_entry(&self, entry: &Entry) -> Result<(), String> {
        match entry {
            Entry::Input(input) => self.load_input(input).map(drop),
            Entry::Change(_, Change::Spawn { kind, .. }) => self.kind_named(kind).map(drop),
            _ => Ok(()),
        }
    }

    /// How many of the replay's entries the world holds. After a seek, that is fewer than were played.
    pub(super) fn replay_position(&self, replay: &Replay) -> usize {
        match self.history.timeline.as_ref().and_then(|timeline| timeline.past.as_ref()) {
            Some(_) => replay.played.min(replay.entries.partition_point(|entry| entry.time() <= self.now())),
            None => replay.played,
        }
    }

    pub(super) fn replay_place(&self) -> Option<ReplayPlace> {
        let replay = self.history.replay.as_ref()?;
        Some(ReplayPlace { entries: Arc::clone(&replay.entries), played: self.replay_position(replay) })
    }

    /// The world has jumped to `place`. A fork's snapshot has none, and the replay goes on from its time.
    pub(super) fn follow_in_replay(&mut self, place: Option<&ReplayPlace>) {
        let Some(mut replay) = self.history.replay.take() else { return };
        replay.played = match place.filter(|place| Arc::ptr_eq(&place.entries, &replay.entries)) {
            Some(place) => place.played,
            None => replay.entries_up_to(self.moment()),
        };
        replay.matched = replay.matched.map(|matched| matched.min(self.now()));
        self.history.replay = Some(replay);
    }

    /// Plays this world's journal for as long as `is_due` accepts the next entry's moment.
    pub(super) fn play_journal_while(&mut self, is_due: impl Fn(&Self, Moment) -> bool) -> Result<(), Error> {
        let Some(mut replay) = self.history.replay.take() else { return Ok(()) };
        let outcome = self.play_while(&mut replay, is_due);
        self.history.replay = Some(replay);
        outcome
    }

    /// Takes the world to `target`, with the entries on the way.
    pub(super) fn play_to(&mut self, replay: &mut Replay, target: Moment) -> Result<(), Error> {
        self.play_while(replay, |_, moment| moment <= target)?;
        self.run_to(target)
    }

    fn play_while(
        &mut self,
        replay: &mut Replay,
        is_due: impl Fn(&Self, Moment) -> bool,
    ) -> Result<(), Error> {
        let entries = Arc::clone(&replay.entries);
        while let Some(entry) = entries.get(replay.played).filter(|entry| is_due(self, entry.moment())) {
            self.run_to(entry.moment())?;
            replay.played += 1;
            if let Err(error) = self.play_entry(entry, replay) {
                self.failure = Some(error.clone());
                return Err(error);
            }
        }
        Ok(())
    }

    /// Runs the rounds before `target`. It does nothing if the world is there, or past it.
    fn run_to(&mut self, target: Moment) -> Result<(), Error> {
        let time = target.time;
        if target.stage == Stage::Finished {
            return self.finish(time.max(self.now()));
        }
        if self.now() < time {
            self.finish(Time::from_nanos(time.as_nanos() - 1))?;
        }
        if let Stage::After(microstep) = target.stage {
            while self.next_due() == time && (self.open == time || self.round_state.microstep < microstep) {
                self.run(time, true)?;
            }
        }
        Ok(())
    }

    fn play_entry(&mut self, entry: &Entry, replay: &mut Replay) -> Result<(), Error> {
        let outcome = match entry {
            Entry::Input(saved) => {
                let input = self.load_input(saved);
                input.map(|input| self.inbox.add(saved.lands.max(self.open), input))
            }
            Entry::Change(_, change) => self.play_change(change, replay),
            Entry::Digest(time, recorded) => return self.compare_digest(*time, *recorded, replay),
        };
        outcome.map_err(|cause| Error::file(None, cause))
    }

    /// Does a change again, and records it as the first time.
    fn play_change(&mut self, change: &Change, replay: &Replay) -> Result<(), String> {
        match change {
            Change::Spawn { kind, is_fresh, objects } => self.respawn(kind, *is_fresh, objects, replay),
            &Change::Reseed(seed) => {
                self.restart_streams(seed);
                self.record_change(Change::Reseed(seed));
                Ok(())
            }
        }
    }

    fn respawn(
        &mut self,
        name: &str,
        is_fresh: bool,
        mut objects: &[u8],
        replay: &Replay,
    ) -> Result<(), String> {
        let kind = self.kind_named(name)?;
        let catalog = Arc::clone(&self.round_state.catalog);
        let loading = Loading {
            now: self.now(),
            saved: replay.versions.get(kind).copied().unwrap_or(self.stores[kind].versions()),
            handles: &|id, message| catalog.handler(id, message).is_some(),
        };
        let limit = self.round_state.settings.max_objects;
        let mut ids = Vec::new();
        while !objects.is_empty() {
            let allocator = &self.round_state.allocators[kind];
            let id = self.stores[kind].admit(&mut objects, loading, &mut lock(allocator), limit, is_fresh);
            let id =
                id.map_err(|cause| format!("an object of kind {} cannot be loaded: {cause}", quote(name)))?;
            self.install(LifeEvent { id, by: Id::of_source(0), count: 0 }, self.open);
            ids.push(id);
        }
        self.record_spawns(kind, ids.into_iter(), is_fresh);
        Ok(())
    }

    fn compare_digest(&mut self, time: Time, recorded: Digest, replay: &mut Replay) -> Result<(), Error> {
        let Some(matched) = replay.matched else { return Ok(()) };
        if self.digest() == recorded {
            replay.matched = Some(time);
            return Ok(());
        }
        let Some(reason) = self.reason_to_differ(replay) else {
            return Err(Error::new(Fault::Diverged { matched }, time, None));
        };
        replay.matched = None;
        self.history.warning = Some(format!(
            "the journal was recorded {reason}, and its digests cannot be checked after {matched}; all of its \
             inputs are played, but the run may differ"
        ));
        Ok(())
    }

    /// Why a game that is sound might not match the journal's digests.
    fn reason_to_differ(&self, replay: &Replay) -> Option<String> {
        if replay.is_first_format {
            return Some("by an earlier release of DESK".to_owned());
        }
        let has_changed = |&kind: &usize| {
            replay.versions[kind] != self.stores[kind].versions() && !self.tables[kind].counters.is_empty()
        };
        let kind = (0..replay.versions.len()).find(has_changed)?;
        Some(format!("with another version of kind `{}`", self.round_state.catalog.kinds[kind].name))
    }
}
