//! The digest of a world.
//!
//! The digest covers all that decides what happens next, and nothing else. It leaves out the layout of the
//! queues, ended timers, costs, inputs that have yet to land, and the count of those that have landed.

use super::World;
use crate::base::Digest;
use crate::base::digest::Digester;
use crate::base::lock::lock;
use crate::storage::Tag;

impl World {
    /// A hash of the time, the objects, their random streams and all pending events. It visits
    /// everything, so it costs about as much as a save.
    pub fn digest(&self) -> Digest {
        let mut digester = Digester::default();
        digester.add(&(self.now(), &self.round_state.relations));
        for kind in 0..self.stores.len() {
            self.digest_kind(kind, &mut digester);
        }
        let mut births: Vec<_> = self.agenda.births.iter().map(|birth| (birth.id, birth.by)).collect();
        births.sort_unstable();
        digester.add(&births);
        let mut events: Vec<_> = self.agenda.events().collect();
        events.sort_unstable_by_key(|event| (event.time, event.key()));
        for event in events {
            digester.add(&(event.time, event.target, event.sender));
            if let Some(payload) = &event.payload {
                self.digest_message(event.target.kind(), event.tag, &**payload, &mut digester);
            }
        }
        // A world that has no named measures keeps the digest that it had before they existed.
        if !self.round_state.measures.is_unused() {
            digester.add(&self.round_state.measures);
        }
        digester.finish()
    }

    fn digest_kind(&self, kind: usize, digester: &mut Digester) {
        let store = &self.stores[kind];
        let tables = &self.tables[kind];
        // Registering a kind that is never used must not change the digest.
        if tables.counters.is_empty() && tables.cohorts.stride() == 1 {
            return;
        }
        let name_hash = self.round_state.catalog.kinds[kind].name_hash;
        digester.add(&(name_hash, tables.cohorts.stride(), &lock(&self.round_state.allocators[kind]).free));
        for (slot, counters) in (0..).zip(&tables.counters) {
            let sampling = tables.cohorts.of(slot);
            digester.add(&(store.id_at(slot), counters.sends, counters.random.get(), sampling));
            store.digest(slot, digester);
            let Some(timers) = tables.timers.get(slot as usize) else { continue };
            for record in timers.iter() {
                digester.add(&(record.due, record.period, record.is_paused()));
                self.digest_message(kind, record.tag, &*record.payload, digester);
            }
        }
    }

    fn digest_message(&self, kind: usize, tag: Tag, message: &dyn std::any::Any, digester: &mut Digester) {
        let info = &self.round_state.catalog.kinds[kind].messages[tag.handler()];
        digester.add(&(tag.count(), info.name_hash));
        (info.digest)(message, digester);
    }
}
