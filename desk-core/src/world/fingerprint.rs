//! The digest of a world.
//!
//! The digest covers all that decides what happens next, and nothing else. It leaves out the layout of the
//! queues, ended timers, costs, inputs that have yet to land, and the count of those that have landed.

use super::World;
use super::shard::Key;
use crate::base::digest::Digester;
use crate::base::lock::lock;
use crate::base::{Digest, Error, Id};
use crate::storage::{Event, Tag};

impl World {
    /// A hash of the time, the objects, their random streams and all pending events. It visits
    /// everything, so it costs about as much as a save.
    ///
    /// # Panics
    /// In a [sharded](crate::WorldBuilder::ranks) world, unless all ranks call it together.
    pub fn digest(&self) -> Digest {
        self.try_digest().unwrap_or_else(|error| panic!("{error}"))
    }

    fn try_digest(&self) -> Result<Digest, Error> {
        let mut digester = Digester::default();
        digester.add(&(self.now(), &self.round_state.relations));
        for kind in 0..self.stores.len() {
            self.digest_kind(kind, &mut digester)?;
        }
        self.digest_births(&mut digester)?;
        self.digest_events(&mut digester)?;
        // A world that has no named measures keeps the digest that it had before they existed.
        if !self.round_state.measures.is_unused() {
            digester.add(&self.round_state.measures);
        }
        self.agreed_digest(digester.finish())
    }

    fn digest_kind(&self, kind: usize, digester: &mut Digester) -> Result<(), Error> {
        let tables = &self.tables[kind];
        // Registering a kind that is never used must not change the digest.
        if tables.slot_count() == 0 && tables.cohorts.stride() == 1 {
            return Ok(());
        }
        let name_hash = self.round_state.catalog.kinds[kind].name_hash;
        digester.add(&(name_hash, tables.cohorts.stride(), &lock(&self.round_state.allocators[kind]).free));
        let row_count = if self.speaks_for(kind) { tables.counters.len() } else { 0 };
        let key = |&row: &usize| [tables.slot(row).into(), 0, 0, 0];
        self.digest_in_order(digester, 0..row_count, key, |row, digester| {
            self.digest_row(kind, row, digester)
        })
    }

    fn digest_row(&self, kind: usize, row: usize, digester: &mut Digester) {
        let store = &self.stores[kind];
        let tables = &self.tables[kind];
        let slot = tables.slot(row);
        let counters = &tables.counters[row];
        digester.add(&(store.id_at(slot), counters.sends, counters.random.get(), tables.cohorts.of(slot)));
        store.digest(slot, digester);
        let Some(timers) = tables.timers.get(row) else { return };
        for record in timers.iter() {
            digester.add(&(record.due, record.period, record.is_paused()));
            self.digest_message(kind, record.tag, &*record.payload, digester);
        }
    }

    fn digest_births(&self, digester: &mut Digester) -> Result<(), Error> {
        let births = self.agenda.births.iter().filter(|birth| self.speaks_for(birth.id.kind()));
        let mut births: Vec<_> = births.map(|birth| (birth.id, birth.by)).collect();
        births.sort_unstable();
        let key = |(id, by): &(Id, Id)| [id.bits(), by.bits(), 0, 0];
        self.digest_in_order(digester, births.into_iter(), key, |birth, digester| digester.add(&birth))?;
        // The births count as one list, and an empty list is only the word that ends a list.
        digester.add::<[()]>(&[]);
        Ok(())
    }

    fn digest_events(&self, digester: &mut Digester) -> Result<(), Error> {
        let key = |event: &&Event| -> Key {
            [event.time.as_nanos(), event.target.bits(), event.sender.bits(), event.tag.bits()]
        };
        let mut events: Vec<_> = self.agenda.events().collect();
        events.sort_unstable_by_key(|event| (event.time, event.key()));
        self.digest_in_order(digester, events.into_iter(), key, |event, digester| {
            digester.add(&(event.time, event.target, event.sender));
            if let Some(payload) = &event.payload {
                self.digest_message(event.target.kind(), event.tag, &**payload, digester);
            }
        })
    }

    fn digest_message(&self, kind: usize, tag: Tag, message: &dyn std::any::Any, digester: &mut Digester) {
        let info = &self.round_state.catalog.kinds[kind].messages[tag.handler()];
        digester.add(&(tag.count(), info.name_hash));
        (info.digest)(message, digester);
    }
}
