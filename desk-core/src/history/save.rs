//! From a world to a save.

use std::any::Any;
use std::collections::BTreeMap;

use crate::base::lock::lock;
use crate::base::{Error, Time};
use crate::format::{Save, SavedInput, SavedKind, SavedWorld};
use crate::storage::Event;
use crate::world::World;
use crate::world::door::Input;

impl World {
    /// The whole world: objects, messages in flight, timers, sampling phases, random streams, and inputs
    /// that have yet to land. Loading it and going on equals never having stopped.
    pub fn save(&mut self) -> Result<Save, Error> {
        self.prepare()?;
        let mut events: Vec<_> = self.agenda.events().collect();
        events.sort_unstable_by_key(|event| event.key());
        let mut events = &events[..];
        let kind = |kind| {
            let own = events
                .split_off(..events.partition_point(|event| event.target.kind() == kind))
                .unwrap_or_default();
            self.save_kind(kind, own).map_err(|cause| {
                format!("kind `{}` cannot be saved: {cause}", self.round_state.catalog.kinds[kind].name)
            })
        };
        let kinds = (0..self.stores.len()).map(kind).collect::<Result<_, _>>();
        let inputs = self
            .inbox
            .waiting()
            .filter_map(|(lands, input)| self.save_input(lands, input).transpose())
            .collect::<Result<_, _>>();
        let (event_counts, relations) = (self.output.event_counts, &self.round_state.relations);
        let world = SavedWorld {
            seed: self.seed(),
            now: self.now(),
            microstep: self.round_state.microstep,
            is_begun: self.open > self.now(),
            kinds: kinds.map_err(|cause| Error::file(None, cause))?,
            members: relations.memberships().collect(),
            parents: relations.parents().collect(),
            paces: relations.paces.iter().map(|(id, pace)| (*id, *pace)).collect(),
            births: self.agenda.births.iter().map(|birth| (birth.id, birth.by, birth.count)).collect(),
            births_due: self.agenda.births_due,
            sources: self.inbox.counts.clone().into_iter().collect(),
            inputs: inputs.map_err(|cause| Error::file(None, cause))?,
            totals: [self.rounds, event_counts.cancelled, event_counts.undeliverable, event_counts.unhandled],
            attachments: BTreeMap::new(),
        };
        Ok(Save { world, path: None })
    }

    fn save_kind(&self, kind: usize, events: &[&Event]) -> Result<SavedKind, String> {
        let (info, store, tables) =
            (&self.round_state.catalog.kinds[kind], &self.stores[kind], &self.tables[kind]);
        let (mut objects, mut messages, mut rates) = (Vec::new(), Vec::new(), BTreeMap::new());
        let (mut slots, mut sampled, mut timers) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, counters) in (0..).zip(&tables.counters) {
            slots.push((
                store.id_at(slot).map_or(0, |id| id.generation()),
                counters.sends,
                counters.random.get(),
            ));
            store.encode(slot, &mut objects)?;
            if let Some((grid, since)) = tables.cohorts.of(slot) {
                let next = rates.len() as u32;
                sampled.push((slot, *rates.entry(grid).or_insert(next), since));
            }
            for timer in tables.timers.get(slot as usize).into_iter().flat_map(|timers| timers.iter()) {
                timers.push((
                    slot,
                    timer.tag.count(),
                    timer.tag.handler() as u16,
                    timer.due,
                    timer.period,
                    timer.is_paused(),
                ));
                (info.messages[timer.tag.handler()].encode)(&*timer.payload, &mut messages)?;
            }
        }
        for (event, payload) in events.iter().filter_map(|event| Some((event, event.payload.as_ref()?))) {
            (info.messages[event.tag.handler()].encode)(&**payload, &mut messages)?;
        }
        let mut rates: Vec<_> = rates.into_iter().collect();
        rates.sort_unstable_by_key(|(_, position)| *position);
        Ok(SavedKind {
            name: info.name.to_owned(),
            handlers: info
                .messages
                .iter()
                .zip(&tables.handled)
                .map(|(message, count)| (message.name.to_owned(), *count))
                .collect(),
            samples: tables.samples,
            stride: tables.cohorts.stride(),
            slots,
            free: lock(&self.round_state.allocators[kind]).free.clone(),
            objects: objects.into(),
            rates: rates.into_iter().map(|(grid, _)| grid.rate()).collect(),
            sampled,
            timers,
            events: events
                .iter()
                .map(|it| (it.time, it.target, it.sender, it.tag.count(), it.tag.handler() as u16))
                .collect(),
            messages: messages.into(),
        })
    }

    /// `None` if no kind handles it, so that it can change nothing.
    pub(crate) fn save_input(&self, lands: Time, input: &Input) -> Result<Option<SavedInput>, String> {
        let (&Input { stamp, source, target, .. }, kinds) = (input, &self.round_state.catalog.kinds);
        let payload: &dyn Any = &*input.payload;
        let mut takers = target.and_then(|target| kinds.get(target.kind())).into_iter().chain(kinds);
        let Some((kind, &handler)) =
            takers.find_map(|kind| Some((kind, kind.handlers.get(&payload.type_id())?)))
        else {
            return Ok(None);
        };
        let (handler, mut message) = (&kind.messages[usize::from(handler)], Vec::new());
        (handler.encode)(payload, &mut message)
            .map_err(|cause| format!("the input `{}` cannot be saved: {cause}", handler.name))?;
        Ok(Some(SavedInput {
            lands,
            stamp,
            source,
            target,
            kind: kind.name.to_owned(),
            handler: handler.name.to_owned(),
            message: message.into(),
        }))
    }
}
