//! A world's state apart from the world: copying it out, and putting it back.
//!
//! Snapshots, forks, seeks and loads all go through [`State`].

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::causes::LastCall;
use crate::base::lock::lock;
use crate::base::measures::Measures;
use crate::base::{Error, Id, Time};
use crate::object::Store;
use crate::storage::{Catalog, Event, EventCounts, KindTables, LifeEvent, Relations, RoundOutput};
use crate::world::World;
use crate::world::shard::ShardState;

/// A longer rollback rebuilds the queue of alarms, because those behind its cursor wait in a plain heap.
const SHORT_ROLLBACK: Duration = Duration::from_secs(1);
const MOST_ANCESTORS: usize = 64;

/// Alarms are left out, because they follow from the timers and cohorts.
pub(super) struct State {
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
    pub measures: Measures,
    pub events: Vec<Event>,
    pub births: Vec<LifeEvent>,
    pub births_due: Time,
    pub sources: BTreeMap<u16, u64>,
    pub event_counts: EventCounts,
    pub rounds: u64,
    pub failure: Option<Error>,
    pub last_call: Option<LastCall>,
    pub shard: Option<ShardState>,
}

/// A number that nothing else in this process has. No result depends on it.
pub(super) fn next_serial() -> u64 {
    static SERIALS: AtomicU64 = AtomicU64::new(1);
    SERIALS.fetch_add(1, Ordering::Relaxed)
}

/// What makes a world's next snapshot or rollback cheap. A game that rolls back takes one in each frame.
#[derive(Default)]
pub(super) struct Lineage {
    /// The serials of the latest states that are of this world's own past, oldest first.
    ancestors: VecDeque<u64>,
    spare: Spare,
}

/// The memory of the last snapshot to be dropped. Fresh pages would cost more than the copying.
#[derive(Default)]
struct Spare {
    serial: u64,
    stores: Vec<Box<dyn Store>>,
    tables: Vec<KindTables>,
}

impl Lineage {
    pub fn recycle(&mut self, state: &mut State) {
        self.spare = Spare {
            serial: state.serial,
            stores: std::mem::take(&mut state.stores),
            tables: std::mem::take(&mut state.tables),
        };
    }

    fn add(&mut self, serial: u64) {
        if self.ancestors.len() == MOST_ANCESTORS {
            self.ancestors.pop_front();
        }
        self.ancestors.push_back(serial);
    }

    /// Makes `serial` the latest ancestor, and says whether it was one already.
    fn go_to(&mut self, serial: u64) -> bool {
        let found = self.ancestors.iter().position(|&known| known == serial);
        self.ancestors.truncate(found.unwrap_or(0));
        self.add(serial);
        found.is_some()
    }
}

impl World {
    pub(super) fn state(&self) -> State {
        let Self { round_state, agenda, .. } = self;
        let serial = next_serial();
        let Spare { stores, tables, .. } = self.copy_kinds(serial);
        let mut events = Vec::with_capacity(agenda.messages.len() + agenda.immediate.len());
        // `for_each` is much faster here than a loop, because the events lie in nested lists.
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
            measures: round_state.measures.clone(),
            events,
            births: agenda.births.clone(),
            births_due: agenda.births_due,
            sources: self.inbox.counts.clone(),
            event_counts: self.output.event_counts,
            rounds: self.rounds,
            failure: self.failure.clone(),
            last_call: self.history.causes.last_call(),
            shard: self.shard.as_ref().map(|shard| shard.state.clone()),
        }
    }

    /// Copies the objects and their tables into the spare memory, for the state that is named `serial`.
    fn copy_kinds(&self, serial: u64) -> Spare {
        let mut lineage = lock(&self.history.lineage);
        let mut copy = std::mem::take(&mut lineage.spare);
        let is_ancestor = lineage.ancestors.contains(&copy.serial);
        lineage.add(serial);
        drop(lineage);
        for (kind, info) in self.round_state.catalog.kinds.iter().enumerate() {
            if kind == copy.stores.len() {
                copy.stores.push(self.stores[kind].blank());
                copy.tables.push(KindTables::new(kind, 0));
            }
            copy.stores[kind].copy_from(&*self.stores[kind]);
            copy.tables[kind].copy_from(&self.tables[kind], &info.messages, is_ancestor);
        }
        copy
    }

    /// Replaces the world's state. The journal, the timeline and the replay are left as they are.
    pub(super) fn put_back(&mut self, state: &State) {
        let is_ancestor = lock(&self.history.lineage).go_to(state.serial);
        let keeps_alarms = is_ancestor
            && self.failure.is_none()
            && self.now() - state.now <= SHORT_ROLLBACK
            && !self.agenda.is_mostly_stale(&self.output, &self.tables);
        self.agenda.clear(state.now, keeps_alarms);
        self.put_back_kinds(state, keeps_alarms);
        self.put_back_events(state);

        self.round_state.now = state.now;
        self.round_state.microstep = state.microstep;
        self.round_state.settings.seed = state.seed;
        self.round_state.relations = state.relations.clone();
        self.round_state.measures = state.measures.clone();
        self.open = state.open;
        self.rounds = state.rounds;
        self.failure = state.failure.clone();
        self.output = RoundOutput { event_counts: state.event_counts, ..RoundOutput::default() };
        self.round = Default::default();
        self.inbox.counts = state.sources.clone();
        self.inbox.reschedule(self.first_landing());
        self.history.causes.go_back_to(state.last_call);
        if let (Some(shard), Some(earlier)) = (&mut self.shard, &state.shard) {
            shard.state.clone_from(earlier);
        }
    }

    fn put_back_kinds(&mut self, state: &State, keeps_alarms: bool) {
        for (kind, info) in state.catalog.kinds.iter().enumerate() {
            let store = &mut self.stores[kind];
            store.copy_from(&*state.stores[kind]);
            let tables = &mut self.tables[kind];
            let owner_of = |row: u32| store.id_at(state.tables[kind].slot(row as usize));
            let set_alarm = |alarm| self.agenda.set_alarm(alarm);
            tables.restore(&state.tables[kind], &info.messages, keeps_alarms, owner_of, set_alarm);
            lock(&self.round_state.allocators[kind]).reset(&state.free[kind], tables.slot_count());
        }
    }

    fn put_back_events(&mut self, state: &State) {
        for event in &state.events {
            let event = state.catalog.copy(event);
            if event.time < state.open {
                self.agenda.immediate.push(event);
            } else {
                self.agenda.messages.push(event);
            }
        }
        self.agenda.births = state.births.clone();
        self.agenda.births_due = state.births_due;
    }
}
