//! From a save to a world.
//!
//! Invariant: nothing in a save is trusted. Whatever the kernel relies on is checked here, so a file that
//! has the right checksum and the wrong content is refused, and breaks nothing later.

use std::cell::Cell;
use std::collections::HashSet;
use std::time::Duration;

use super::snapshot::{State, next_serial};
use crate::base::{Error, Id, Time};
use crate::format::{Save, SavedInput, SavedKind, SavedWorld};
use crate::storage::{
    Counters, Event, EventCounts, KindInfo, KindTables, LifeEvent, Tag, TimerRecord, Timers,
};
use crate::world::door::Input;
use crate::world::{World, WorldBuilder};

/// Counts stay far enough below the top that they cannot overflow.
const MOST_COUNT: u64 = Tag::LAST_COUNT / 2;

fn sound(holds: bool, what: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("it is damaged: {what} cannot be right")) }
}

impl WorldBuilder {
    /// Makes the world that `save` holds. Its seed, its time and the order of its kinds replace this
    /// builder's, and kinds that are new come last. Whatever the game has no place for is an error.
    pub fn load(self, save: &Save) -> Result<World, Error> {
        let mut world = self.load_state(save)?;
        for input in &save.world.inputs {
            sound((world.open..=Time::MAX).contains(&input.lands), "an input's time")
                .and_then(|()| world.load_input(input))
                .map_err(|cause| save.error(cause))?;
        }
        Ok(world)
    }

    pub(crate) fn load_state(self, save: &Save) -> Result<World, Error> {
        let mut world = self.in_order_of(&save.world.kinds).map_err(|cause| save.error(cause))?.build()?;
        let state = world.read_state(&save.world).map_err(|cause| save.error(cause))?;
        world.put_back(&state);
        Ok(world)
    }
}

fn find_handler(kind: &KindInfo, name: &str) -> Result<u16, String> {
    let found = kind.messages.iter().position(|message| message.name == name);
    let found = found.or_else(|| kind.messages.iter().position(|message| message.aliases.contains(&name)));
    let fix = "if it was renamed, add `kind.handler_alias(..)`";
    found.map(|index| index as u16).ok_or_else(|| {
        format!("it holds a message for `{name}`, which kind `{}` does not handle; {fix}", kind.name)
    })
}

impl World {
    pub(crate) fn kind_named(&self, name: &str) -> Result<usize, String> {
        let found = self
            .round_state
            .catalog
            .kinds
            .iter()
            .position(|kind| kind.name == name || kind.aliases.contains(&name));
        found.ok_or_else(|| crate::world::builder::unknown_kind(name))
    }

    pub(crate) fn load_input(&mut self, saved: &SavedInput) -> Result<(), String> {
        let (&SavedInput { lands, stamp, source, target, .. }, kind) =
            (saved, &self.round_state.catalog.kinds[self.kind_named(&saved.kind)?]);
        sound(stamp <= lands, "an input's stamp")?;
        let handler = &kind.messages[usize::from(find_handler(kind, &saved.handler)?)];
        let payload = (handler.decode)(&mut &saved.message[..])
            .map_err(|cause| format!("the input `{}` cannot be loaded: {cause}", handler.name))?;
        self.inbox.add(lands, Input { source, target, stamp, type_name: handler.name, payload });
        Ok(())
    }

    fn read_state(&self, saved: &SavedWorld) -> Result<State, String> {
        let (
            &SavedWorld { seed, now, microstep, births_due, .. },
            [rounds, cancelled, undeliverable, unhandled],
        ) = (saved, saved.totals);
        sound(now <= Time::MAX && microstep < u32::MAX, "its time")?;
        sound(
            saved
                .totals
                .iter()
                .chain(saved.sources.iter().map(|(_, count)| count))
                .all(|&count| count <= MOST_COUNT),
            "a count",
        )?;
        let mut state = State { serial: next_serial(), ..self.state() };
        (state.seed, state.now, state.microstep, state.rounds) = (seed, now, microstep, rounds);
        (state.open, state.sources) =
            (now + Duration::from_nanos(saved.is_begun.into()), saved.sources.iter().copied().collect());
        state.event_counts = EventCounts { cancelled, undeliverable, unhandled, timers: 0 };
        state.births = saved.births.iter().map(|&(id, by, count)| LifeEvent { id, by, count }).collect();
        state.births_due = births_due;
        let unborn: HashSet<_> = state.births.iter().map(|birth| birth.id).collect();
        sound(
            if unborn.is_empty() {
                births_due == Time::NEVER
            } else {
                (now..=state.open).contains(&births_due)
            },
            "the time of its births",
        )?;
        for (kind, saved) in saved.kinds.iter().enumerate() {
            self.read_objects(kind, saved, &unborn, &mut state)?;
            self.read_pending(kind, saved, &mut state)?;
        }
        let is_live = |id: Id| state.stores.get(id.kind()).is_some_and(|store| store.contains(id));
        sound(
            unborn.len() == state.births.len() && unborn.iter().all(|id| id.kind() < saved.kinds.len()),
            "a birth",
        )?;
        for &(group, id) in &saved.members {
            sound(is_live(id), "a group").map(|()| state.relations.join(group, id))?;
        }
        for &(child, parent) in &saved.parents {
            sound(is_live(child) && is_live(parent), "a parent")
                .map(|()| state.relations.set_parent(child, Some(parent)))?;
        }
        sound(saved.paces.iter().all(|(id, pace)| is_live(*id) && pace.is_sound(now)), "a pace")?;
        state.relations.paces = saved.paces.iter().copied().collect();
        sound(!state.relations.has_cycle(), "its hierarchy")?;
        Ok(state)
    }

    fn read_objects(
        &self,
        kind: usize,
        saved: &SavedKind,
        unborn: &HashSet<Id>,
        state: &mut State,
    ) -> Result<(), String> {
        let (info, tables, mut objects) =
            (&self.round_state.catalog.kinds[kind], &mut state.tables[kind], &saved.objects[..]);
        let limit = self.round_state.settings.max_objects;
        if saved.slots.len() > limit {
            return Err(format!(
                "it has more than {limit} objects of kind `{}`; raise `max_objects`",
                info.name
            ));
        }
        for (slot, &(generation, sends, random)) in (0..).zip(&saved.slots) {
            sound(generation <= Id::LAST_GENERATION && sends <= MOST_COUNT, "a slot")?;
            let id = (generation > 0).then(|| Id::new(kind, slot, generation));
            let loaded = state.stores[kind].decode(id.map(|id| (id, unborn.contains(&id))), &mut objects);
            loaded.map_err(|cause| format!("{}#{slot} cannot be loaded: {cause}", info.name))?;
            tables.counters.push(Counters { sends, random: Cell::new(random) });
            id.into_iter().for_each(|id| state.relations.enrol(id));
        }
        let (is_vacant, mut seen) =
            (|slot: u32| saved.slots.get(slot as usize).map(|slot| slot.0 == 0), HashSet::new());
        let is_free = |id: &Id| {
            id.kind() == kind
                && id.generation() > 0
                && is_vacant(id.slot()) == Some(true)
                && seen.insert(id.slot())
        };
        sound(objects.is_empty() && saved.free.iter().all(is_free), "its list of vacant slots")?;
        state.free[kind] = saved.free.clone();

        sound(
            saved.stride > 0
                && saved.samples <= MOST_COUNT
                && saved.handlers.iter().all(|it| it.1 <= MOST_COUNT),
            "a count",
        )?;
        tables.cohorts.set_stride(saved.stride, state.now, &mut Vec::new());
        tables.samples = saved.samples;
        for (handler, count) in
            saved.handlers.iter().filter_map(|(name, count)| Some((find_handler(info, name).ok()?, count)))
        {
            tables.handled[usize::from(handler)] += count;
        }
        if !saved.sampled.is_empty() && !info.has_sampler {
            return Err(format!(
                "it has objects of kind `{}` that are being sampled, and that kind has no `on_sample`",
                info.name
            ));
        }
        for &(slot, rate, since) in &saved.sampled {
            let grid = saved.rates.get(rate as usize).and_then(|rate| rate.as_grid());
            sound(grid.is_some() && is_vacant(slot) == Some(false) && since <= state.now, "a sampling rate")?;
            tables.cohorts.resume(slot, grid, since, state.now);
        }
        Ok(())
    }

    fn read_pending(&self, kind: usize, saved: &SavedKind, state: &mut State) -> Result<(), String> {
        let (info, mut messages, now) =
            (&self.round_state.catalog.kinds[kind], &saved.messages[..], state.now);
        let handlers: Vec<_> = saved.handlers.iter().map(|(name, _)| find_handler(info, name)).collect();
        let mut read = |count: u64, handler: u16| {
            sound(count <= Tag::LAST_COUNT && usize::from(handler) < handlers.len(), "a message")?;
            let handler = handlers[usize::from(handler)].clone()?;
            let known = &info.messages[usize::from(handler)];
            let payload = (known.decode)(&mut messages).map_err(|cause| {
                format!("a message `{}` for kind `{}` cannot be loaded: {cause}", known.name, info.name)
            })?;
            Ok::<_, String>((Tag::new(count, handler), payload))
        };
        sound(saved.timers.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1)), "the order of its timers")?;
        for &(slot, count, handler, due, period, is_paused) in &saved.timers {
            let is_owned = saved.slots.get(slot as usize).is_some_and(|slot| slot.0 > 0 && count < slot.1);
            sound(is_owned && due <= Time::FOREVER && (is_paused || due >= now), "a timer")?;
            let ((tag, payload), KindTables { timers, .. }) =
                (read(count, handler)?, &mut state.tables[kind]);
            timers.resize_with(slot as usize + 1, Timers::default);
            timers[slot as usize].insert(TimerRecord {
                tag: tag.with(Tag::PAUSED, is_paused),
                due,
                queued: Time::NEVER,
                period,
                payload,
            });
            state.event_counts.timers += 1;
        }
        if info.is_retired() {
            state.event_counts.undeliverable += saved.events.len() as u64;
            return Ok(());
        }
        for &(time, target, sender, count, handler) in &saved.events {
            sound(target.kind() == kind && (now..=Time::MAX).contains(&time), "a message")?;
            let (tag, payload) = read(count, handler)?;
            state.events.push(Event { time, target, sender, tag, payload: Some(payload) });
        }
        sound(messages.is_empty(), "the length of its messages")
    }
}
