//! Copies of a world in memory.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::base::lock::lock;
use crate::base::{Error, Fault, Id, Time};
use crate::object::Store;
use crate::storage::{Catalog, Event, EventCounts, KindTables, LifeEvent, Relations, RoundOutput};
use crate::world::World;

/// A world's state at one moment, to go [back](World::restore) to. It is far cheaper than a
/// [`Save`](crate::Save), but lives only in this process. Clones share it.
#[derive(Clone)]
pub struct Snapshot(Arc<Kept>, Time);

/// A longer rollback makes the queue anew, because alarms behind its cursor wait in a plain heap.
const SHORT: Duration = Duration::from_secs(1);

/// What makes a world's next snapshot or rollback cheap. A game that rolls back takes one in each frame.
#[derive(Default)]
pub(crate) struct Lineage {
    /// The serials of the latest snapshots that are of this world's own past, oldest first.
    ancestors: Vec<u64>,
    /// The last snapshot to be dropped. Fresh pages would cost more than the copying.
    spare: (u64, Vec<Box<dyn Store>>, Vec<KindTables>),
}

impl Lineage {
    fn add(&mut self, serial: u64) {
        if self.ancestors.len() == 64 {
            self.ancestors.remove(0);
        }
        self.ancestors.push(serial);
    }

    /// Says whether that state is of this world's past.
    fn go_back_to(&mut self, serial: u64) -> bool {
        let found = self.ancestors.iter().position(|&known| known == serial);
        self.ancestors.truncate(found.unwrap_or(0));
        self.add(serial);
        found.is_some()
    }
}

/// A name for a state that no other in this process has. No result depends on it.
pub(crate) fn next_serial() -> u64 {
    static SERIALS: AtomicU64 = AtomicU64::new(1);
    SERIALS.fetch_add(1, Ordering::Relaxed)
}

struct Kept(Mutex<State>, Weak<Mutex<Lineage>>);

impl Drop for Kept {
    fn drop(&mut self) {
        let State { serial, stores, tables, .. } = &mut *lock(&self.0);
        self.1.upgrade().inspect(|lineage| {
            lock(lineage).spare = (*serial, std::mem::take(stores), std::mem::take(tables))
        });
    }
}

/// Alarms are left out, because they follow from the timers and cohorts.
pub(crate) struct State {
    pub serial: u64,
    pub catalog: Arc<Catalog>,
    pub seed: u64,
    pub now: Time,
    pub microstep: u32,
    pub open: Time,
    pub stores: Vec<Box<dyn Store>>,
    pub tables: Vec<KindTables>,
    pub free: Vec<Vec<Id>>,
    pub relations: Relations,
    pub events: Vec<Event>,
    pub births: Vec<LifeEvent>,
    pub births_due: Time,
    pub sources: BTreeMap<u16, u64>,
    pub event_counts: EventCounts,
    pub rounds: u64,
    pub failure: Option<Error>,
}

impl Snapshot {
    pub(crate) fn state(&self) -> std::sync::MutexGuard<'_, State> {
        lock(&self.0.0)
    }

    /// The time on the world's clock.
    pub fn time(&self) -> Time {
        self.1
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot at {}", self.time())
    }
}

impl World {
    /// Copies the objects and all that is pending. Inputs that have yet to land are no part of it.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(Arc::new(Kept(self.state().into(), Arc::downgrade(&self.history.lineage))), self.now())
    }

    pub(crate) fn state(&self) -> State {
        let Self { round_state, agenda, .. } = self;
        let (serial, mut lineage) = (next_serial(), lock(&self.history.lineage));
        let (spare, mut stores, mut tables) = std::mem::take(&mut lineage.spare);
        let is_kin = lineage.ancestors.contains(&spare);
        lineage.add(serial);
        drop(lineage);
        for (kind, info) in round_state.catalog.kinds.iter().enumerate() {
            if kind == stores.len() {
                stores.push(self.stores[kind].blank());
                tables.push(KindTables::new(kind, 0));
            }
            stores[kind].copy_from(&*self.stores[kind]);
            tables[kind].copy_from(&self.tables[kind], &info.messages, is_kin);
        }
        let mut events = Vec::with_capacity(agenda.messages.len() + agenda.immediate.len());
        agenda.events().for_each(|event| events.push(round_state.catalog.copy(event)));
        State {
            serial,
            catalog: Arc::clone(&round_state.catalog),
            seed: round_state.settings.seed,
            now: round_state.now,
            microstep: round_state.microstep,
            open: self.open,
            stores,
            tables,
            free: round_state.allocators.iter().map(|allocator| lock(allocator).free.clone()).collect(),
            relations: round_state.relations.clone(),
            events,
            births: agenda.births.clone(),
            births_due: agenda.births_due,
            sources: self.inbox.counts.clone(),
            event_counts: self.output.event_counts,
            rounds: self.rounds,
            failure: self.failure.clone(),
        }
    }

    /// Goes back to a snapshot of this world, even after a handler has failed. Effects that have not
    /// been taken are dropped. Inputs that have yet to land stay.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        if !Arc::ptr_eq(&snapshot.state().catalog, &self.round_state.catalog) {
            return Err(Error::new(Fault::ForeignSnapshot, self.now(), None));
        }
        self.put_back(&snapshot.state());
        self.forget_future()
    }

    /// Another world in this one's state, with its own door and effects, on the same threads. Run it
    /// ahead to see what would happen; this one is not touched. Inputs that have yet to land stay here.
    pub fn fork(&self) -> Self {
        let mut fork = self.blank();
        fork.put_back(&self.snapshot().state());
        fork
    }

    pub(crate) fn put_back(&mut self, state: &State) {
        self.stores.iter_mut().zip(&state.stores).for_each(|(store, saved)| store.copy_from(&**saved));
        let keeps_alarms = lock(&self.history.lineage).go_back_to(state.serial)
            && self.failure.is_none()
            && self.now() - state.now <= SHORT
            && !self.agenda.is_mostly_stale(&self.output, &self.tables);
        self.agenda.clear(state.now, keeps_alarms);
        for (kind, (tables, saved)) in self.tables.iter_mut().zip(&state.tables).enumerate() {
            let (messages, store) = (&state.catalog.kinds[kind].messages, &self.stores[kind]);
            tables.restore(
                saved,
                messages,
                keeps_alarms,
                |slot| store.id_at(slot),
                |alarm| self.agenda.set_alarm(alarm),
            );
            lock(&self.round_state.allocators[kind]).reset(&state.free[kind], tables.counters.len() as u32);
        }
        for event in state.events.iter().map(|event| state.catalog.copy(event)) {
            if event.time < state.open {
                self.agenda.immediate.push(event)
            } else {
                self.agenda.messages.push(event)
            }
        }
        (self.agenda.births, self.agenda.births_due) = (state.births.clone(), state.births_due);
        (self.round_state.now, self.round_state.microstep, self.open) =
            (state.now, state.microstep, state.open);
        (self.round_state.settings.seed, self.round_state.relations) = (state.seed, state.relations.clone());
        (self.rounds, self.failure, self.inbox.counts) =
            (state.rounds, state.failure.clone(), state.sources.clone());
        (self.output, self.round) =
            (RoundOutput { event_counts: state.event_counts, ..RoundOutput::default() }, Default::default());
        self.inbox.put_off(self.open);
        self.history.causes.forget_after(state.now, state.microstep, state.open > state.now);
    }
}
