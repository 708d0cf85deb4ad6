//! From a world to a save.
//!
//! Invariant: every object and message in a save has been read back, and came back with the same digest.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::lock::lock;
use crate::base::{Error, Id, Time};
use crate::format::{
    Bytes, Save, SavedBirth, SavedEvent, SavedHandler, SavedInput, SavedKind, SavedSampling, SavedSlot,
    SavedTimer, SavedTotals, SavedWorld,
};
use crate::storage::{Event, LifeEvent, Tag};
use crate::world::World;
use crate::world::door::Input;
use crate::world::shard::errors::mistake;

impl World {
    /// The whole world: objects, messages in flight, timers, sampling phases, random streams, and inputs
    /// that have yet to land. Loading it and going on equals never having stopped. A replay's save holds
    /// nothing that its journal has yet to play.
    ///
    /// It fails, and names the field, if a value would not load as it is now. A [sharded](crate::WorldBuilder::ranks)
    /// world has [checkpoints](Self::checkpoint) instead.
    pub fn save(&mut self) -> Result<Save, Error> {
        self.prepare()?;
        if self.shard.is_some() {
            let what = "no rank has all of a sharded world, so it cannot be saved or recorded";
            return Err(mistake(format!("{what}; write a file with `checkpoint`")));
        }
        let world = self.save_kinds().and_then(|kinds| self.save_world(kinds, self.agenda.births.iter()));
        Ok(Save { world: world.map_err(|cause| Error::file(None, cause))?, path: None })
    }

    pub(super) fn save_world<'a>(
        &self,
        kinds: Vec<SavedKind>,
        births: impl Iterator<Item = &'a LifeEvent>,
    ) -> Result<SavedWorld, String> {
        let relations = &self.round_state.relations;
        let counts = self.output.event_counts;
        let mut inputs = Vec::new();
        for (lands, input) in self.inbox.waiting() {
            inputs.extend(self.save_input(lands, input)?);
        }
        Ok(SavedWorld {
            seed: self.seed(),
            now: self.now(),
            microstep: self.round_state.microstep,
            is_begun: self.open > self.now(),
            members: relations.memberships().collect(),
            parents: relations.parents().collect(),
            paces: relations.paces.iter().map(|(id, pace)| (*id, *pace)).collect(),
            births: births.map(save_birth).collect(),
            births_due: self.agenda.births_due,
            sources: self.inbox.counts.clone().into_iter().collect(),
            inputs,
            totals: SavedTotals {
                rounds: self.rounds,
                cancelled: counts.cancelled,
                undeliverable: counts.undeliverable,
                unhandled: counts.unhandled,
            },
            measures: Some(self.round_state.measures.clone()),
            kinds,
            attachments: BTreeMap::new(),
        })
    }

    pub(super) fn events_by_target(&self) -> Vec<&Event> {
        let mut events: Vec<_> = self.agenda.events().collect();
        events.sort_unstable_by_key(|event| event.key());
        events
    }

    fn save_kinds(&self) -> Result<Vec<SavedKind>, String> {
        let events = self.events_by_target();
        let mut rest = &events[..];
        let mut kinds = Vec::new();
        for kind in 0..self.stores.len() {
            let (own, later) = rest.split_at(rest.partition_point(|event| event.target.kind() == kind));
            rest = later;
            let mut saved = self.save_outline(kind);
            self.save_rows(kind, 0..self.tables[kind].counters.len(), own, &mut saved)?;
            kinds.push(saved);
        }
        Ok(kinds)
    }

    /// Adds some rows of a kind to `saved`, and the `events` for them.
    pub(super) fn save_rows(
        &self,
        kind: usize,
        rows: Range<usize>,
        events: &[&Event],
        saved: &mut SavedKind,
    ) -> Result<(), String> {
        self.save_slots(kind, rows.clone(), saved)?;
        self.save_sampling(kind, rows.clone(), saved);
        self.save_timers(kind, rows, saved)?;
        self.save_events(kind, events, saved)
    }

    /// A kind with no objects and nothing pending.
    pub(super) fn save_outline(&self, kind: usize) -> SavedKind {
        let info = &self.round_state.catalog.kinds[kind];
        let tables = &self.tables[kind];
        let handlers = info.messages.iter().zip(&tables.handled).map(|(message, &handled)| SavedHandler {
            name: message.name.to_owned(),
            handled,
            name_hash: Some(message.name_hash),
        });
        SavedKind {
            name: info.name.to_owned(),
            name_hash: Some(info.name_hash),
            versions: self.stores[kind].versions(),
            handlers: handlers.collect(),
            samples: tables.samples,
            stride: tables.cohorts.stride(),
            free: lock(&self.round_state.allocators[kind]).free.clone(),
            ..SavedKind::default()
        }
    }

    fn save_slots(&self, kind: usize, rows: Range<usize>, saved: &mut SavedKind) -> Result<(), String> {
        saved.slots.reserve(rows.len());
        for row in rows {
            let counters = &self.tables[kind].counters[row];
            let id = self.stores[kind].id_at(self.tables[kind].slot(row));
            let generation = id.map_or(0, |id| id.generation());
            saved.slots.push(SavedSlot { generation, sends: counters.sends, random: counters.random.get() });
            if let Some(id) = id {
                self.save_object(id, &mut saved.objects)?;
            }
        }
        Ok(())
    }

    pub(super) fn save_object(&self, id: Id, into: &mut Vec<u8>) -> Result<(), String> {
        let encoded = self.stores[id.kind()].encode(id.slot(), into);
        encoded.map_err(|cause| format!("{} cannot be saved: {cause}", self.name(id)))
    }

    fn save_sampling(&self, kind: usize, rows: Range<usize>, saved: &mut SavedKind) {
        let mut positions = BTreeMap::new();
        for slot in rows.map(|row| self.tables[kind].slot(row)) {
            let Some((grid, last_sampled)) = self.tables[kind].cohorts.of(slot) else { continue };
            let rate = *positions.entry(grid).or_insert_with(|| {
                saved.rates.push(grid.rate());
                saved.rates.len() as u32 - 1
            });
            saved.sampled.push(SavedSampling { slot, rate, last_sampled });
        }
    }

    fn save_timers(&self, kind: usize, rows: Range<usize>, saved: &mut SavedKind) -> Result<(), String> {
        for row in rows {
            let Some(timers) = self.tables[kind].timers.get(row) else { break };
            let slot = self.tables[kind].slot(row);
            for timer in timers.iter() {
                saved.timers.push(SavedTimer {
                    slot,
                    count: timer.tag.count(),
                    handler: timer.tag.handler() as u16,
                    due: timer.due,
                    period: timer.period,
                    is_paused: timer.is_paused(),
                });
                self.save_message(kind, timer.tag, &*timer.payload, &mut saved.messages)?;
            }
        }
        Ok(())
    }

    fn save_events(&self, kind: usize, events: &[&Event], saved: &mut SavedKind) -> Result<(), String> {
        for event in events {
            let Some(payload) = &event.payload else { continue };
            saved.events.push(SavedEvent {
                due: event.time,
                target: event.target,
                sender: event.sender,
                count: event.tag.count(),
                handler: event.tag.handler() as u16,
            });
            self.save_message(kind, event.tag, &**payload, &mut saved.messages)?;
        }
        Ok(())
    }

    fn save_message(
        &self,
        kind: usize,
        tag: Tag,
        message: &dyn Any,
        into: &mut Vec<u8>,
    ) -> Result<(), String> {
        let info = &self.round_state.catalog.kinds[kind];
        let handler = &info.messages[tag.handler()];
        (handler.encode)(message, into).map_err(|cause| {
            format!("a message `{}` for kind `{}` cannot be saved: {cause}", handler.name, info.name)
        })
    }

    /// `None` if no kind handles the input, so that it can change nothing.
    pub(super) fn save_input(&self, lands: Time, input: &Input) -> Result<Option<SavedInput>, String> {
        let saved = |kind: &str, handler: &str, message: Bytes| SavedInput {
            lands,
            stamp: input.stamp,
            source: input.source,
            target: input.target,
            kind: kind.to_owned(),
            handler: handler.to_owned(),
            message,
        };
        if input.despawns().is_some() {
            return Ok(Some(saved(SavedInput::DESPAWN, "", Bytes::new())));
        }
        if input.resets_measures() {
            return Ok(Some(saved(SavedInput::RESET_MEASURES, "", Bytes::new())));
        }
        let kinds = &self.round_state.catalog.kinds;
        let message_type = input.message().type_id();
        let own_kind = input.target.and_then(|target| kinds.get(target.kind()));
        let mut candidates = own_kind.into_iter().chain(kinds);
        let Some(kind) = candidates.find(|kind| kind.handlers.contains_key(&message_type)) else {
            return Ok(None);
        };
        let handler = &kind.messages[usize::from(kind.handlers[&message_type])];
        let mut message = Bytes::new();
        (handler.encode)(input.message(), &mut message)
            .map_err(|cause| format!("the input `{}` cannot be saved: {cause}", handler.name))?;
        Ok(Some(saved(kind.name, handler.name, message)))
    }
}

pub(super) fn save_birth(birth: &LifeEvent) -> SavedBirth {
    SavedBirth { id: birth.id, spawner: birth.by, count: birth.count }
}
