//! Plays entries back. Inputs wait in the inbox like any others; the rest stop the world at their time.

use std::collections::VecDeque;

use crate::base::lock::lock;
use crate::base::{Error, Fault, Id, Time};
use crate::format::{Entry, Journal};
use crate::storage::LifeEvent;
use crate::world::{World, WorldBuilder};

pub(crate) struct Replay {
    pub(crate) stops: VecDeque<Entry>,
    /// The last time at which the world was known to match.
    matched: Time,
    /// Until then the door is shut.
    pub end: Time,
}

impl Replay {
    pub fn next_stop(&self) -> Option<Time> {
        self.stops.front().map(Entry::time)
    }
}

impl WorldBuilder {
    /// Makes a world that goes through a journal's run as it is advanced, at any pace and on any
    /// threads. It ignores its door until the journal's [end](Journal::end), and stops with an error at
    /// the first digest that it does not match.
    pub fn replay(self, journal: &Journal) -> Result<World, Error> {
        let mut world = self.load_state(journal.start())?;
        world.play(&journal.entries, journal.end()).map_err(|cause| journal.start().error(cause))?;
        Ok(world)
    }
}

impl World {
    pub(crate) fn play(&mut self, entries: &[Entry], end: Time) -> Result<(), String> {
        let mut stops = VecDeque::new();
        for entry in entries {
            match entry {
                Entry::Input(input) if input.lands < self.open => {
                    return Err("it is damaged: an input is too early".to_owned());
                }
                Entry::Input(input) => self.load_input(input)?,
                Entry::Spawn { kind, .. } => self.kind_named(kind).map(|_| stops.push_back(entry.clone()))?,
                Entry::Digest(..) => stops.push_back(entry.clone()),
                _ => {}
            }
        }
        self.history.replay = Some(Replay { stops, matched: self.now(), end });
        Ok(())
    }

    /// Runs to each stop up to `limit`, and does what it says.
    pub(crate) fn pass_stops(&mut self, limit: Time) -> Result<(), Error> {
        while let Some(stop) = self
            .history
            .replay
            .as_mut()
            .and_then(|replay| replay.stops.pop_front_if(|stop| stop.time() <= limit))
        {
            if !matches!(stop, Entry::Spawn { is_begun: false, .. }) {
                self.finish(stop.time().max(self.now()))?;
            }
            self.obey(stop).inspect_err(|error| self.failure = Some(error.clone()))?;
        }
        Ok(())
    }

    fn obey(&mut self, stop: Entry) -> Result<(), Error> {
        match stop {
            Entry::Digest(time, recorded) => {
                let matches = self.digest() == recorded;
                let matched = self
                    .history
                    .replay
                    .as_mut()
                    .map_or(time, |replay| std::mem::replace(&mut replay.matched, time));
                if matches { Ok(()) } else { Err(Error::new(Fault::Diverged { matched }, time, None)) }
            }
            Entry::Spawn { kind: name, is_fresh, objects, .. } => {
                let (kind, mut objects) =
                    (self.kind_named(&name).map_err(|cause| Error::file(None, cause))?, &objects[..]);
                while !objects.is_empty() {
                    let (allocator, limit) =
                        (&self.round_state.allocators[kind], self.round_state.settings.max_objects);
                    let id = self.stores[kind].admit(&mut objects, &mut lock(allocator), limit, is_fresh);
                    let id = id.map_err(|cause| {
                        Error::file(None, format!("an object of kind `{name}` cannot be loaded: {cause}"))
                    })?;
                    self.install(LifeEvent { id, by: Id::of_source(0), count: 0 }, self.open);
                    self.record_spawns(kind, [id].into_iter(), is_fresh)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
