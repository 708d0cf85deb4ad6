//! From the inbox into a round.

use super::Input;
use crate::base::measures::Observation;
use crate::base::{Error, Fault, Id, Time};
use crate::storage::{Change, Event, LifeEvent, Payload, Tag};
use crate::world::World;

impl World {
    /// [Despawns](super::Door::despawn) an object from outside, at the first time that is not finished. The
    /// object is there until the world is advanced to that time. Like any input, this is ignored by a replay.
    pub fn despawn(&mut self, id: Id) {
        self.door().despawn(id, self.now());
    }

    /// Becomes `other`, as when the player loads a save. This world's doors then lead there, and the inputs
    /// that were waiting here are dropped. If this world was being recorded, its journal ends here; call
    /// [`stop_recording`](Self::stop_recording) first to learn whether that could be written.
    pub fn replace(&mut self, mut other: Self) {
        let _ = self.stop_recording();
        other.take_in();
        self.inbox.discard_arrivals();
        self.inbox.swap_doors(&mut other.inbox);
        *self = other;
    }

    /// Moves inputs from the doors to the inbox. A replay drops them instead, until its journal ends.
    pub(crate) fn take_in(&mut self) {
        if self.is_replaying() {
            self.inbox.discard_arrivals();
        } else {
            self.inbox.collect(self.open);
        }
    }

    /// As `take_in`, and reports an input that is stamped past the end of the clock.
    pub(crate) fn collect_inputs(&mut self) -> Result<(), Error> {
        self.take_in();
        if self.inbox.discard_overflow() {
            return Err(Error::new(Fault::TimeOverflow, self.now(), None));
        }
        Ok(())
    }

    /// Adds the inputs that land at `time` to the round.
    #[cold]
    pub(crate) fn land_inputs(&mut self, time: Time) -> Result<(), Error> {
        while let Some((input, count)) = self.inbox.pop(time) {
            self.on_input(time, &input);
            if input.resets_measures() {
                self.output.observations.push(Observation::reset(time));
            }
            if let Some(fault) = self.unhandled_fault(&input) {
                if self.round_state.settings.strict {
                    return Err(Error::new(fault, time, None));
                }
                self.output.event_counts.unhandled += 1;
            } else if let Some(id) = input.despawns() {
                let despawn = LifeEvent { id, by: Id::of_source(input.source), count };
                self.output.changes.push(Change::Despawn(despawn));
            } else {
                self.land(input, count);
            }
        }
        self.after_inputs();
        Ok(())
    }

    /// Makes an event for the input's target or, for a broadcast, for each object that handles it.
    fn land(&mut self, input: Input, count: u64) {
        let catalog = &self.round_state.catalog;
        let message_type = input.message().type_id();
        let Input { source, stamp, .. } = input;
        let event = |target: Id, handler: u16, payload: Payload| Event {
            time: stamp,
            target,
            sender: Id::of_source(source),
            tag: Tag::new(count, handler),
            payload: Some(payload),
        };
        if let Some(target) = input.target {
            let handler = catalog.handler(target, message_type);
            self.round.events.extend(handler.map(|handler| event(target, handler, input.payload)));
            return;
        }
        for (kind, info) in catalog.kinds.iter().enumerate() {
            let Some(&handler) = info.handlers.get(&message_type) else { continue };
            for target in self.tables[kind].held_slots().filter_map(|slot| self.stores[kind].id_at(slot)) {
                self.round.events.push(event(target, handler, (input.copy)(input.message())));
            }
        }
    }

    /// What is wrong with `input`, if no handler will take it.
    fn unhandled_fault(&self, input: &Input) -> Option<Fault> {
        let catalog = &self.round_state.catalog;
        let message_type = input.message().type_id();
        match input.target {
            _ if input.despawns().is_some() || input.resets_measures() => None,
            Some(id) if catalog.handler(id, message_type).is_none() => {
                Some(catalog.unhandled(id, input.type_name))
            }
            None if !catalog.handles(message_type) => Some(Fault::unheard(input.type_name)),
            _ => None,
        }
    }

    /// Fails if an input is waiting that nothing will handle.
    #[cfg(feature = "proptest")]
    pub(crate) fn check_inputs(&mut self) -> Result<(), Error> {
        self.take_in();
        for (lands, input) in self.inbox.waiting() {
            if let Some(fault) = self.unhandled_fault(input) {
                return Err(Error::new(fault, lands, None));
            }
        }
        Ok(())
    }
}
