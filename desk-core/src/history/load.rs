//! From a save to a world.
//!
//! Invariant: nothing in a save is trusted. Whatever the kernel relies on is checked here, so a file that
//! has the right checksum and the wrong content is refused, and breaks nothing later.

use std::any::TypeId;
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::state::{State, next_serial};
use crate::base::measures::{Measures, ResetMeasures};
use crate::base::{Error, Id, Time, hash};
use crate::format::{Loading, Rebuilt, Save, SavedInput, SavedKind, SavedSlot, SavedWorld, quote};
use crate::storage::{
    Counters, Event, EventCounts, KindInfo, LifeEvent, Payload, Tag, TimerRecord, Timers, payload,
};
use crate::world::builder::unknown_kind;
use crate::world::door::{Despawn, Input};
use crate::world::{World, WorldBuilder};

/// Counts stay far enough below the top that they cannot overflow.
const MOST_COUNT: u64 = Tag::LAST_COUNT / 2;

fn ensure(holds: bool, what: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("it is damaged: {what} cannot be right")) }
}

fn ensure_counts(counts: impl IntoIterator<Item = u64>) -> Result<(), String> {
    ensure(counts.into_iter().all(|count| count <= MOST_COUNT), "a count")
}

impl WorldBuilder {
    /// Makes the world that `save` holds. Its seed, its time and the order of its kinds replace this
    /// builder's, and kinds that are new come last. Whatever the game has no place for is an error.
    pub fn load(self, save: &Save) -> Result<World, Error> {
        if self.sharding.team.is_some() {
            return self.load_share(save.clone(), None);
        }
        let mut world = self.load_state(save)?;
        world.load_inputs(save)?;
        Ok(world)
    }

    /// Leaves out the inputs that have yet to land.
    pub(super) fn load_state(self, save: &Save) -> Result<World, Error> {
        let mut world = self.build_for(save)?;
        world.put_in(save)?;
        Ok(world)
    }

    /// A loaded world keeps its own warm-up, so another one that has yet to end would be ignored.
    fn check_warm_up(&self, saved: &SavedWorld) -> Result<(), String> {
        let own = saved.measures.as_ref().map_or(Time::ZERO, |measures| measures.warm_up);
        if self.warm_up == own || self.warm_up <= saved.now {
            return Ok(());
        }
        Err(format!(
            "its warm-up ends at {own}, and the builder's at {}; load it without `warm_up`, and broadcast \
             `ResetMeasures` for that time",
            self.warm_up
        ))
    }

    /// An empty world with the kinds of `save`.
    pub(super) fn build_for(self, save: &Save) -> Result<World, Error> {
        self.check_warm_up(&save.world).map_err(|cause| save.error(cause))?;
        let builder = self.in_order_of(&save.world.kinds).map_err(|cause| save.error(cause))?;
        let mut world = builder.build()?;
        world.adopt_saved_names(&save.world.kinds);
        Ok(world)
    }
}

fn find_handler(kind: &KindInfo, name: &str) -> Option<usize> {
    let by_name = kind.messages.iter().position(|message| message.name == name);
    by_name.or_else(|| kind.messages.iter().position(|message| message.aliases.contains(&name)))
}

fn unknown_handler(kind: &KindInfo, name: &str) -> String {
    let fix = "if it was renamed, add `kind.handler_alias(..)`";
    format!("it holds a message for {}, which kind `{}` does not handle; {fix}", quote(name), kind.name)
}

impl World {
    /// Gives an empty world the state in `save`. Of a kind that the world divides, `save` has only its share.
    pub(super) fn put_in(&mut self, save: &Save) -> Result<(), Error> {
        let state = self.read_state(&save.world).map_err(|cause| save.error(cause))?;
        self.put_back(&state);
        Ok(())
    }

    pub(super) fn load_inputs(&mut self, save: &Save) -> Result<(), Error> {
        for saved in &save.world.inputs {
            let input =
                ensure(saved.lands >= self.open, "an input's time").and_then(|()| self.load_input(saved));
            self.inbox.add(saved.lands, input.map_err(|cause| save.error(cause))?);
        }
        Ok(())
    }

    pub(super) fn check_slot_count(&self, kind: usize, count: usize) -> Result<(), String> {
        let limit = self.round_state.settings.max_objects;
        if count <= limit {
            return Ok(());
        }
        let name = self.round_state.catalog.kinds[kind].name;
        Err(format!("it has more than {limit} objects of kind `{name}`; raise `max_objects`"))
    }

    pub(super) fn kind_named(&self, name: &str) -> Result<usize, String> {
        let kinds = &self.round_state.catalog.kinds;
        let by_name = kinds.iter().position(|kind| kind.name == name);
        let found = by_name.or_else(|| kinds.iter().position(|kind| kind.aliases.contains(&name)));
        found.ok_or_else(|| unknown_kind(name))
    }

    pub(super) fn load_input(&self, saved: &SavedInput) -> Result<Input, String> {
        ensure(saved.stamp <= saved.lands && saved.stamp <= Time::MAX, "an input's stamp")?;
        if saved.kind == SavedInput::DESPAWN {
            let target = saved.target.ok_or("it is damaged: a despawn has no target")?;
            return Ok(Input::new(saved.source, Some(target), saved.stamp, Despawn));
        }
        if saved.kind == SavedInput::RESET_MEASURES {
            return Ok(Input::new(saved.source, None, saved.stamp, ResetMeasures));
        }
        let kind = &self.round_state.catalog.kinds[self.kind_named(&saved.kind)?];
        let handler =
            find_handler(kind, &saved.handler).ok_or_else(|| unknown_handler(kind, &saved.handler))?;
        let handler = &kind.messages[handler];
        let payload = (handler.decode)(&mut &saved.message[..])
            .map_err(|cause| format!("the input `{}` cannot be loaded: {cause}", handler.name))?;
        Ok(Input {
            source: saved.source,
            target: saved.target,
            stamp: saved.stamp,
            type_name: handler.name,
            payload,
            copy: handler.copy,
            ticket: None,
        })
    }

    /// Digests and random streams go on with the names that the world began with, whatever was renamed since.
    fn adopt_saved_names(&mut self, kinds: &[SavedKind]) {
        let catalog = Arc::get_mut(&mut self.round_state.catalog).expect("a new world's catalog is its own");
        let hash_of = |name: &str| hash::bytes(name.as_bytes());
        for (info, saved) in catalog.kinds.iter_mut().zip(kinds) {
            info.name_hash = saved.name_hash.unwrap_or_else(|| hash_of(&saved.name));
            for handler in &saved.handlers {
                if let Some(index) = find_handler(info, &handler.name) {
                    info.messages[index].name_hash =
                        handler.name_hash.unwrap_or_else(|| hash_of(&handler.name));
                }
            }
        }
    }

    fn read_state(&self, saved: &SavedWorld) -> Result<State, String> {
        let mut state = State { serial: next_serial(), ..self.state() };
        read_clock_and_counts(saved, &mut state)?;
        state.measures = saved.measures.clone().unwrap_or_else(|| Measures::starting(saved.now, Time::ZERO));
        let unborn = read_births(saved, &mut state)?;
        for (kind, saved) in saved.kinds.iter().enumerate() {
            let info = &self.round_state.catalog.kinds[kind];
            self.check_slot_count(kind, saved.slots.len())?;
            let mut reader = KindReader { kind, info, saved, messages: &saved.messages, state: &mut state };
            reader.read_objects(&unborn)?;
            reader.read_free_slots()?;
            reader.read_counts()?;
            reader.read_sampling()?;
            reader.read_timers()?;
            reader.read_events()?;
            reader.tell_rebuilt(&unborn);
        }
        read_relations(saved, &mut state)?;
        Ok(state)
    }
}

fn read_clock_and_counts(saved: &SavedWorld, state: &mut State) -> Result<(), String> {
    ensure(saved.now <= Time::MAX && saved.microstep < u32::MAX, "its time")?;
    state.seed = saved.seed;
    state.now = saved.now;
    state.microstep = saved.microstep;
    state.open = saved.now + Duration::from_nanos(saved.is_begun.into());

    let totals = &saved.totals;
    ensure_counts([totals.rounds, totals.cancelled, totals.undeliverable, totals.unhandled])?;
    ensure_counts(saved.sources.iter().map(|&(_, count)| count))?;
    state.rounds = totals.rounds;
    state.sources = saved.sources.iter().copied().collect();
    state.event_counts = EventCounts {
        cancelled: totals.cancelled,
        undeliverable: totals.undeliverable,
        unhandled: totals.unhandled,
        timers: 0,
    };
    Ok(())
}

/// Returns the objects whose `spawned` has yet to run.
fn read_births(saved: &SavedWorld, state: &mut State) -> Result<HashSet<Id>, String> {
    let unborn: HashSet<_> = saved.births.iter().map(|birth| birth.id).collect();
    ensure(unborn.len() == saved.births.len(), "a birth")?;
    ensure(unborn.iter().all(|id| id.kind() < saved.kinds.len()), "a birth")?;
    // A shard's births may all be on other ranks.
    let has_births = !unborn.is_empty() || (state.shard.is_some() && saved.births_due != Time::NEVER);
    let due_times = if has_births { state.now..=state.open } else { Time::NEVER..=Time::NEVER };
    ensure(due_times.contains(&saved.births_due), "the time of its births")?;
    for birth in &saved.births {
        state.births.push(LifeEvent { id: birth.id, by: birth.spawner, count: birth.count });
    }
    state.births_due = saved.births_due;
    Ok(unborn)
}

fn read_relations(saved: &SavedWorld, state: &mut State) -> Result<(), String> {
    let is_live = |id: Id| state.stores.get(id.kind()).is_some_and(|store| store.contains(id));
    for &(group, id) in &saved.members {
        ensure(is_live(id), "a group")?;
        state.relations.join(group, id);
    }
    for &(child, parent) in &saved.parents {
        ensure(is_live(child) && is_live(parent), "a parent")?;
        state.relations.set_parent(child, Some(parent));
    }
    ensure(!state.relations.has_cycle(), "its hierarchy")?;
    ensure(saved.paces.iter().all(|(id, pace)| is_live(*id) && pace.is_sound(saved.now)), "a pace")?;
    state.relations.paces = saved.paces.iter().copied().collect();
    Ok(())
}

/// Reads one saved kind into a state.
struct KindReader<'a> {
    kind: usize,
    info: &'a KindInfo,
    saved: &'a SavedKind,
    /// The saved messages that have yet to be read.
    messages: &'a [u8],
    state: &'a mut State,
}

impl KindReader<'_> {
    fn slot(&self, slot: u32) -> Option<&SavedSlot> {
        self.saved.slots.get(self.state.tables[self.kind].row(slot))
    }

    fn read_objects(&mut self, unborn: &HashSet<Id>) -> Result<(), String> {
        let State { catalog, stores, tables, relations, now, .. } = &mut *self.state;
        let handles = |id, message| catalog.handler(id, message).is_some();
        let loading = Loading { now: *now, saved: self.saved.versions, handles: &handles };
        let mut objects = &self.saved.objects[..];
        for (row, saved) in self.saved.slots.iter().enumerate() {
            let slot = tables[self.kind].slot(row);
            ensure(saved.generation <= Id::LAST_GENERATION && saved.sends <= MOST_COUNT, "a slot")?;
            let id = saved.is_occupied().then(|| Id::new(self.kind, slot, saved.generation));
            let occupant = id.map(|id| (id, unborn.contains(&id)));
            stores[self.kind]
                .decode(occupant, &mut objects, loading)
                .map_err(|cause| format!("{}#{slot} cannot be loaded: {cause}", self.info.name))?;
            tables[self.kind].counters.push(Counters { sends: saved.sends, random: Cell::new(saved.random) });
        }
        for id in (0..tables[self.kind].slot_count()).filter_map(|slot| stores[self.kind].id_at(slot)) {
            relations.enrol(id);
        }
        ensure(objects.is_empty(), "the length of its objects")
    }

    fn read_free_slots(&mut self) -> Result<(), String> {
        let mut seen = HashSet::new();
        for id in &self.saved.free {
            let is_slot = id.slot() < self.state.tables[self.kind].slot_count();
            let is_vacant = is_slot && self.state.stores[self.kind].id_at(id.slot()).is_none();
            let is_own = id.kind() == self.kind && id.generation() > 0;
            ensure(is_own && is_vacant && seen.insert(id.slot()), "its list of vacant slots")?;
        }
        self.state.free[self.kind] = self.saved.free.clone();
        Ok(())
    }

    fn read_counts(&mut self) -> Result<(), String> {
        let tables = &mut self.state.tables[self.kind];
        ensure_counts([self.saved.samples])?;
        tables.samples = self.saved.samples;
        for handler in &self.saved.handlers {
            let Some(index) = find_handler(self.info, &handler.name) else { continue };
            tables.handled[index] = tables.handled[index].saturating_add(handler.handled);
        }
        ensure_counts(tables.handled.iter().copied())
    }

    fn read_sampling(&mut self) -> Result<(), String> {
        if !self.saved.sampled.is_empty() && !self.info.has_sampler {
            return Err(format!(
                "it has objects of kind `{}` that are being sampled, and that kind has no `on_sample`",
                self.info.name
            ));
        }
        let now = self.state.now;
        ensure(self.saved.stride > 0, "a stride")?;
        self.state.tables[self.kind].cohorts.set_stride(self.saved.stride, now, &mut Vec::new());
        for sampling in &self.saved.sampled {
            let grid = self.saved.rates.get(sampling.rate as usize).and_then(|rate| rate.as_grid());
            let is_occupied = self.slot(sampling.slot).is_some_and(SavedSlot::is_occupied);
            ensure(grid.is_some() && is_occupied && sampling.last_sampled <= now, "a sampling rate")?;
            self.state.tables[self.kind].cohorts.resume(sampling.slot, grid, sampling.last_sampled, now);
        }
        Ok(())
    }

    fn read_timers(&mut self) -> Result<(), String> {
        let saved = &self.saved.timers;
        ensure(saved.is_sorted_by(|a, b| (a.slot, a.count) < (b.slot, b.count)), "the order of its timers")?;
        for timer in saved {
            let is_owned =
                self.slot(timer.slot).is_some_and(|slot| slot.is_occupied() && timer.count < slot.sends);
            let is_to_come = timer.due <= Time::FOREVER && (timer.is_paused || timer.due >= self.state.now);
            ensure(is_owned && is_to_come, "a timer")?;
            let (tag, payload) = self.read_message(timer.count, timer.handler)?;
            let row = self.state.tables[self.kind].row(timer.slot);
            let timers = &mut self.state.tables[self.kind].timers;
            timers.resize_with(row + 1, Timers::default);
            timers[row].insert(TimerRecord {
                tag: tag.with(Tag::PAUSED, timer.is_paused),
                due: timer.due,
                queued: Time::NEVER,
                period: timer.period,
                payload,
            });
            self.state.event_counts.timers += 1;
        }
        Ok(())
    }

    fn read_events(&mut self) -> Result<(), String> {
        if self.info.is_retired() {
            self.state.event_counts.undeliverable += self.saved.events.len() as u64;
            return Ok(());
        }
        for event in &self.saved.events {
            let is_to_come = (self.state.now..=Time::MAX).contains(&event.due);
            ensure(event.target.kind() == self.kind && is_to_come, "a message")?;
            let (tag, payload) = self.read_message(event.count, event.handler)?;
            let event = Event {
                time: event.due,
                target: event.target,
                sender: event.sender,
                tag,
                payload: Some(payload),
            };
            self.state.events.push(event);
        }
        ensure(self.messages.is_empty(), "the length of its messages")
    }

    /// Reads the next message, which is for the saved handler at `position`.
    fn read_message(&mut self, count: u64, position: u16) -> Result<(Tag, Payload), String> {
        let position = usize::from(position);
        ensure(count <= Tag::LAST_COUNT && position < self.saved.handlers.len(), "a message")?;
        let name = &self.saved.handlers[position].name;
        let index = find_handler(self.info, name).ok_or_else(|| unknown_handler(self.info, name))?;
        let handler = &self.info.messages[index];
        let payload = (handler.decode)(&mut self.messages).map_err(|cause| {
            format!("a message `{}` for kind `{}` cannot be loaded: {cause}", handler.name, self.info.name)
        })?;
        Ok((Tag::new(count, index as u16), payload))
    }

    /// Sends [`Rebuilt`] to the objects that were, for the first instant that is not finished.
    fn tell_rebuilt(&mut self, unborn: &HashSet<Id>) {
        let State { stores, tables, events, open, .. } = &mut *self.state;
        let store = &stores[self.kind];
        let Some(&handler) = self.info.handlers.get(&TypeId::of::<Rebuilt>()) else { return };
        if !store.versions().rebuilds(self.saved.versions) || *open > Time::MAX {
            return;
        }
        let objects = tables[self.kind].held_slots().filter_map(|slot| store.id_at(slot));
        for target in objects.filter(|id| !unborn.contains(id)) {
            let tag = Tag::new(Tag::LAST_COUNT, handler);
            events.push(Event {
                time: *open,
                target,
                sender: Id::of_source(0),
                tag,
                payload: Some(payload(Rebuilt)),
            });
        }
    }
}
