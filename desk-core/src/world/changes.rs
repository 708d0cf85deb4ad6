//! The end of a round: new objects arrive, groups and parents change, and despawned objects go.
//!
//! Invariant: between rounds, every id in a group or in the hierarchy names a live object.

use std::collections::BTreeSet;

use super::World;
use crate::base::hash::{self, fold};
use crate::base::lock::lock;
use crate::base::time::Pace;
use crate::base::{Error, Fault, Group, Id, Time};
use crate::object::Work;
use crate::storage::{
    Change, Counters, Event, Gone, LifeEvent, Message, Paced, RoundOutput, SPARE_ROOM, Tag, payload,
};
use crate::world::executor::Runner;

fn watchers(id: Id) -> Group {
    const { Group::named("desk.watchers") }.numbered(id.bits())
}

impl World {
    /// Moves a new object from its nursery into the world, and has its hook run by `due`.
    pub(crate) fn install(&mut self, birth: LifeEvent, due: Time) {
        let (kind, slot) = (birth.id.kind(), birth.id.slot() as usize);
        let counters = &mut self.tables[kind].counters;
        if !self.stores[kind].contains(birth.id) {
            let mut allocator = lock(&self.round_state.allocators[kind]);
            self.stores[kind].install(&mut allocator);
            counters.resize_with(allocator.fresh as usize, Counters::default);
        }
        let name = hash::bytes(self.round_state.catalog.kinds[kind].name.as_bytes());
        let place = (slot as u64) << 32 | u64::from(birth.id.generation());
        counters[slot].random.set(fold(fold(fold(0, self.round_state.settings.seed), name), place));
        self.round_state.relations.enrol(birth.id);
        self.agenda.births.push(birth);
        self.agenda.births_due = self.agenda.births_due.min(due);
    }

    /// Rule 9. `despawned` hooks may ask for more changes, which are applied in further passes.
    #[inline(never)]
    pub(crate) fn end_round(&mut self) -> Result<(), Error> {
        let mut doomed = std::mem::take(&mut self.doomed);
        let (mut seen_off, mut paced) = (0, BTreeSet::new());
        while !self.output.births.is_empty() || !self.output.changes.is_empty() {
            let mut births = std::mem::take(&mut self.output.births);
            births.drain(..).for_each(|birth| self.install(birth, self.round_state.now));
            let mut changes = std::mem::take(&mut self.output.changes);
            changes.drain(..).try_for_each(|change| self.apply(change, &mut doomed, &mut paced))?;
            births.shrink_to(SPARE_ROOM);
            changes.shrink_to(SPARE_ROOM);
            (self.output.births, self.output.changes) = (births, changes);

            for &going in &doomed[std::mem::replace(&mut seen_off, doomed.len())..] {
                let Self { round_state, stores, tables, agenda, output, .. } = self;
                let flush = |output: &mut RoundOutput| agenda.take_from(output, round_state);
                Runner::alone(going.id.kind(), stores, tables, round_state, output, flush)
                    .whole(Work::Farewell(going))?;
            }
        }
        doomed.drain(..).for_each(|going| self.remove(going.id));
        self.doomed = doomed;
        for id in paced {
            for watcher in self.round_state.relations.members(watchers(id)).collect::<Vec<_>>() {
                self.tell(watcher, id, Tag::LAST_COUNT - 1, Paced);
            }
        }
        Ok(())
    }

    /// Whether `id` is there and is not on its way out.
    fn stays(&self, id: Id) -> bool {
        self.stores.get(id.kind()).is_some_and(|store| store.stays(id))
    }

    fn apply(
        &mut self,
        change: Change,
        doomed: &mut Vec<LifeEvent>,
        paced: &mut BTreeSet<Id>,
    ) -> Result<(), Error> {
        match change {
            Change::Join(group, id) => self.round_state.relations.join(group, id),
            Change::Leave(group, id) => self.round_state.relations.leave(group, id),
            Change::SetParent { child, parent, by, handling } => {
                if !self.stays(child) || parent.is_some_and(|parent| !self.stays(parent)) {
                    return Ok(());
                }
                if let Some(parent) =
                    parent.filter(|&parent| self.round_state.relations.is_within(parent, child))
                {
                    let parent = self.round_state.catalog.describe(parent);
                    return Err(self.round_state.blame(by, handling, Fault::ParentCycle { parent }));
                }
                self.round_state.relations.set_parent(child, parent);
            }
            Change::Despawn(root) if self.stays(root.id) => {
                // The list is its own queue, so a subtree goes level by level and needs no stack.
                let mut next = doomed.len();
                doomed.push(root);
                while let Some(&LifeEvent { id, .. }) = doomed.get(next) {
                    self.stores[id.kind()].condemn(id);
                    doomed.extend(
                        self.round_state
                            .relations
                            .children(id)
                            .filter(|&child| self.stays(child))
                            .map(|id| LifeEvent { id, ..root }),
                    );
                    next += 1;
                }
            }
            Change::Despawn(_) => {}
            Change::Watch { watcher, target } if self.exists(target) => {
                self.round_state.relations.join(watchers(target), watcher)
            }
            Change::Watch { watcher, target } => self.tell(watcher, target, Tag::LAST_COUNT, Gone),
            Change::SetPace { id, parts } => paced.extend(self.set_pace(id, parts).then_some(id)),
            Change::SetStride { kind, stride } => {
                self.tables[kind].cohorts.set_stride(stride, self.round_state.now, &mut self.output.alarms);
                self.output.alarms.drain(..).for_each(|alarm| self.agenda.set_alarm(alarm));
            }
        }
        Ok(())
    }

    /// Says whether that is a change.
    fn set_pace(&mut self, id: Id, parts: u64) -> bool {
        if !self.stays(id) {
            return false;
        }
        let Self { round_state, tables, agenda, .. } = self;
        let (now, tables) = (round_state.now, &mut tables[id.kind()]);
        let (old, ticks) =
            (*round_state.relations.pace(id).unwrap_or(&Pace::USUAL), tables.cohorts.of(id.slot()));
        let new = old.changed(parts, now, ticks.map_or(now, |(_, sampled)| sampled));
        if new.factor() == old.factor() {
            return false;
        }
        round_state.relations.paces.insert(id, new);
        let grid = ticks.map(|(grid, _)| new.in_world(old.as_own(grid)));
        tables.cohorts.assign(id.slot(), grid, now).into_iter().for_each(|alarm| agenda.set_alarm(alarm));
        if let Some(timers) = tables.timers.get_mut(id.slot() as usize) {
            let due = |due| (now + new.stretch(old.between(now, due))).min(Time::MAX);
            timers.reschedule(id, due, |alarm| agenda.set_alarm(alarm));
        }
        true
    }

    /// A message from the kernel in the name of `sender`, if `target` has a handler for it.
    fn tell<M: Message>(&mut self, target: Id, sender: Id, count: u64, message: M) {
        if let Some(handler) = self.round_state.catalog.handler(target, std::any::TypeId::of::<M>()) {
            let (time, tag) = (self.round_state.now, Tag::new(count, handler));
            self.agenda.immediate.push(Event { time, target, sender, tag, payload: Some(payload(message)) });
        }
    }

    fn remove(&mut self, id: Id) {
        for watcher in self.round_state.relations.members(watchers(id)).collect::<Vec<_>>() {
            self.round_state.relations.leave(watchers(id), watcher);
            self.tell(watcher, id, Tag::LAST_COUNT, Gone);
        }
        let tables = &mut self.tables[id.kind()];
        if let Some(timers) = tables.timers.get_mut(id.slot() as usize) {
            let ended = std::mem::take(timers).iter().count();
            self.output.event_counts.cancelled += ended as u64;
            self.output.event_counts.timers -= ended as i64;
        }
        tables.cohorts.assign(id.slot(), None, self.round_state.now);
        self.stores[id.kind()].remove(id);
        self.round_state.relations.forget(id);
        lock(&self.round_state.allocators[id.kind()]).release(id);
    }
}
