//! The end of a round: new objects are added, groups and parents change, and despawned objects are removed.
//!
//! Invariant: between rounds, every id in a group or in the hierarchy names a live object.

use std::collections::BTreeSet;

use super::World;
use crate::base::hash::fold;
use crate::base::lock::exclusive;
use crate::base::time::{Pace, due_after, time_left};
use crate::base::{Error, Fault, Id, Time};
use crate::object::Work;
use crate::storage::{
    Change, Counters, Event, Gone, LifeEvent, Message, Paced, RoundOutput, SPARE_ROOM, Tag, payload, watchers,
};
use crate::world::executor::Runner;

impl World {
    /// Moves a new object from its allocator into the world. Its `spawned` hook will run by `due`.
    pub(crate) fn install(&mut self, birth: LifeEvent, due: Time) {
        let kind = birth.id.kind();
        let counters = &mut self.tables[kind].counters;
        if !self.stores[kind].contains(birth.id) {
            let allocator = exclusive(&mut self.round_state.allocators[kind]);
            self.stores[kind].install(allocator);
            if counters.len() != allocator.fresh as usize {
                counters.resize_with(allocator.fresh as usize, Counters::default);
            }
        }
        self.start_stream(birth.id);
        self.round_state.relations.enrol(birth.id);
        self.agenda.births.push(birth);
        self.agenda.births_due = self.agenda.births_due.min(due);
    }

    /// Seeds the random stream of `id` from the world's seed, its kind and its place.
    pub(crate) fn start_stream(&self, id: Id) {
        let name = self.round_state.catalog.kinds[id.kind()].name_hash;
        let place = u64::from(id.slot()) << 32 | u64::from(id.generation());
        let state = fold(fold(fold(0, self.round_state.settings.seed), name), place);
        let tables = &self.tables[id.kind()];
        tables.counters[tables.row(id.slot())].random.set(state);
    }

    /// Rule 9. `despawned` hooks may ask for more changes, which are applied in further passes.
    #[inline(never)]
    pub(crate) fn end_round(&mut self) -> Result<(), Error> {
        // Most rounds that change anything are one spawn, or the despawn of one object that has no relations.
        match (&self.output.births[..], &self.output.changes[..]) {
            (&[birth], []) => {
                self.output.births.clear();
                self.install(birth, self.round_state.now);
                Ok(())
            }
            ([], &[Change::Despawn(despawn)])
                if self.stays(despawn.id) && !self.round_state.relations.is_linked(despawn.id) =>
            {
                self.output.changes.clear();
                self.stores[despawn.id.kind()].condemn(despawn.id);
                self.call_despawned(despawn)?;
                if self.output.has_changes() {
                    self.doomed.push(despawn);
                    return self.apply_all_changes();
                }
                self.remove_unlinked(despawn.id);
                Ok(())
            }
            _ => self.apply_all_changes(),
        }
    }

    #[inline(never)]
    fn apply_all_changes(&mut self) -> Result<(), Error> {
        self.end_round_with(Self::call_despawned)
    }

    pub(super) fn end_round_with(
        &mut self,
        mut call_despawned: impl FnMut(&mut Self, LifeEvent) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut doomed = std::mem::take(&mut self.doomed);
        let mut paced = BTreeSet::new();
        while self.output.has_changes() {
            let doomed_earlier = doomed.len();
            self.install_births();
            self.apply_changes(&mut doomed, &mut paced)?;
            for &despawn in &doomed[doomed_earlier..] {
                call_despawned(self, despawn)?;
            }
        }
        for despawn in doomed.drain(..) {
            self.remove(despawn.id);
        }
        self.doomed = doomed;
        if let Some(scene) = self.output.next_scene.take() {
            self.leave_scene(scene);
        }
        for id in paced {
            for watcher in self.watchers_of(id) {
                self.notify(watcher, id, Tag::LAST_COUNT - 1, Paced);
            }
        }
        Ok(())
    }

    fn install_births(&mut self) {
        let mut births = std::mem::take(&mut self.output.births);
        for birth in births.drain(..) {
            self.install(birth, self.round_state.now);
        }
        births.shrink_to(SPARE_ROOM);
        self.output.births = births;
    }

    /// Adds the objects that are to be removed to `doomed`, and those whose pace changed to `paced`.
    fn apply_changes(&mut self, doomed: &mut Vec<LifeEvent>, paced: &mut BTreeSet<Id>) -> Result<(), Error> {
        let mut changes = std::mem::take(&mut self.output.changes);
        for change in changes.drain(..) {
            self.apply_change(change, doomed, paced)?;
        }
        changes.shrink_to(SPARE_ROOM);
        self.output.changes = changes;
        Ok(())
    }

    fn call_despawned(&mut self, despawn: LifeEvent) -> Result<(), Error> {
        let Self { round_state, stores, tables, agenda, output, .. } = self;
        let flush = |output: &mut RoundOutput| agenda.take_from(output, round_state);
        Runner::alone(despawn.id.kind(), stores, tables, round_state, output, flush)
            .whole(Work::Despawn(despawn))
    }

    fn watchers_of(&self, id: Id) -> Vec<Id> {
        self.round_state.relations.members(watchers(id)).collect()
    }

    /// Whether `id` is there and is not about to be removed.
    fn stays(&self, id: Id) -> bool {
        self.stores.get(id.kind()).is_some_and(|store| store.stays(id))
    }

    fn apply_change(
        &mut self,
        change: Change,
        doomed: &mut Vec<LifeEvent>,
        paced: &mut BTreeSet<Id>,
    ) -> Result<(), Error> {
        match change {
            Change::Join(group, id) => self.round_state.relations.join(group, id),
            Change::Leave(group, id) => self.round_state.relations.leave(group, id),
            Change::SetParent { child, parent, by, handling } => {
                self.set_parent(child, parent)
                    .map_err(|fault| self.round_state.blame(by, handling, fault))?;
            }
            Change::Despawn(root) => self.condemn_subtree(root, doomed),
            Change::Watch { watcher, target } if self.exists(target) => {
                self.round_state.relations.join(watchers(target), watcher);
            }
            Change::Watch { watcher, target } => self.notify(watcher, target, Tag::LAST_COUNT, Gone),
            Change::Unwatch { watcher, target } => self.unwatch(watcher, target),
            Change::GoTo(scene) => self.output.next_scene = self.output.next_scene.or(Some(scene)),
            Change::SetPace { id, parts } => {
                if self.set_pace(id, parts) {
                    paced.insert(id);
                }
            }
            Change::SetStride { kind, stride } => {
                self.tables[kind].cohorts.set_stride(stride, self.round_state.now, &mut self.output.alarms);
                for alarm in self.output.alarms.drain(..) {
                    self.agenda.set_alarm(alarm);
                }
            }
        }
        Ok(())
    }

    fn unwatch(&mut self, watcher: Id, target: Id) {
        self.round_state.relations.leave(watchers(target), watcher);
        if !self.exists(target) {
            // Watching it earlier in this round has queued a `Gone` already.
            let is_notice = |event: &Event| {
                event.target == watcher && event.sender == target && event.tag.count() == Tag::LAST_COUNT
            };
            self.agenda.immediate.retain(|event| !is_notice(event));
        }
    }

    fn set_parent(&mut self, child: Id, parent: Option<Id>) -> Result<(), Fault> {
        if !self.stays(child) || parent.is_some_and(|parent| !self.stays(parent)) {
            return Ok(());
        }
        if let Some(parent) = parent
            && self.round_state.relations.is_within(parent, child)
        {
            return Err(Fault::ParentCycle { parent: self.round_state.catalog.describe(parent) });
        }
        self.round_state.relations.set_parent(child, parent);
        Ok(())
    }

    /// Adds an object and its descendants to `doomed`, level by level.
    fn condemn_subtree(&mut self, root: LifeEvent, doomed: &mut Vec<LifeEvent>) {
        if !self.stays(root.id) {
            return;
        }
        // The list serves as the queue of a breadth-first search.
        let mut next = doomed.len();
        doomed.push(root);
        while let Some(&LifeEvent { id, .. }) = doomed.get(next) {
            self.stores[id.kind()].condemn(id);
            for child in self.round_state.relations.children(id) {
                if self.stays(child) {
                    doomed.push(LifeEvent { id: child, ..root });
                }
            }
            next += 1;
        }
    }

    /// Moves the object's samples and timers to its new pace. Returns whether the pace changed.
    fn set_pace(&mut self, id: Id, parts: u64) -> bool {
        if !self.stays(id) {
            return false;
        }
        let now = self.round_state.now;
        let tables = &mut self.tables[id.kind()];
        let (grid, last_sampled) = tables.cohorts.of(id.slot()).unzip();
        let old = *self.round_state.relations.pace(id).unwrap_or(&Pace::USUAL);
        let new = old.changed(parts, now, last_sampled.unwrap_or(now));
        if new.factor() == old.factor() {
            return false;
        }
        self.round_state.relations.paces.insert(id, new);

        let new_grid = grid.map(|grid| new.in_world(old.as_own(grid)));
        if let Some(alarm) = tables.cohorts.assign(id.slot(), new_grid, now) {
            self.agenda.set_alarm(alarm);
        }
        if let Some(timers) = tables.timers_of_mut(id) {
            let new_due = |due| due_after(now, time_left(now, due, Some(&old)), Some(&new));
            timers.reschedule(id, new_due, |alarm| self.agenda.set_alarm(alarm));
        }
        true
    }

    /// Sends a message from the kernel in the name of `sender`, if `target` has a handler for it.
    fn notify<M: Message>(&mut self, target: Id, sender: Id, count: u64, message: M) {
        if let Some(handler) = self.round_state.catalog.handler(target, std::any::TypeId::of::<M>()) {
            let time = self.round_state.now;
            let tag = Tag::new(count, handler);
            self.agenda.immediate.push(Event { time, target, sender, tag, payload: Some(payload(message)) });
        }
    }

    /// Removes an object with its timers, samples and relations, and notifies its watchers.
    pub(super) fn remove(&mut self, id: Id) {
        for watcher in self.watchers_of(id) {
            self.round_state.relations.leave(watchers(id), watcher);
            self.notify(watcher, id, Tag::LAST_COUNT, Gone);
        }
        self.round_state.relations.unlink(id);
        self.remove_unlinked(id);
    }

    fn remove_unlinked(&mut self, id: Id) {
        let tables = &mut self.tables[id.kind()];
        if let Some(timers) = tables.timers_of_mut(id) {
            let ended = std::mem::take(timers).iter().count();
            self.output.event_counts.cancelled += ended as u64;
            self.output.event_counts.timers -= ended as i64;
        }
        tables.cohorts.assign(id.slot(), None, self.round_state.now);
        self.stores[id.kind()].remove(id);
        self.round_state.relations.forget(id);
        exclusive(&mut self.round_state.allocators[id.kind()]).release(id);
    }
}
