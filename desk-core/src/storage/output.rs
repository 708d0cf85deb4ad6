//! What handlers have produced: sends, alarms, spawns, changes and effects.
//!
//! Invariant: each list is in event order. Every thread fills an output of its own, and those outputs are
//! appended to the world's in event order, so it makes no difference which thread ran a handler.

use serde::{Deserialize, Serialize};

use super::{Alarm, CallRecord, Effect, Event, LifeEvent, SpareBoxes, Timers};
use crate::base::measures::Observation;
use crate::base::time::Grid;
use crate::base::{Group, Id};

/// A change that takes effect at the round's end.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Change {
    Join(Group, Id),
    Leave(Group, Id),
    SetParent { child: Id, parent: Option<Id>, by: Id, handling: Handling },
    Despawn(LifeEvent),
    Watch { watcher: Id, target: Id },
    Unwatch { watcher: Id, target: Id },
    SetPace { id: Id, parts: u64 },
    SetStride { kind: usize, stride: u32 },
    GoTo(Id),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct EventCounts {
    pub unhandled: u64,
    pub undeliverable: u64,
    pub cancelled: u64,
    /// The number of timers that were set, minus the number that ended.
    pub timers: i64,
}

impl EventCounts {
    /// Adds `other` to these counts, and resets it.
    pub fn absorb(&mut self, other: &mut Self) {
        let Self { unhandled, undeliverable, cancelled, timers } = std::mem::take(other);
        self.unhandled += unhandled;
        self.undeliverable += undeliverable;
        self.cancelled += cancelled;
        self.timers += timers;
    }
}

#[derive(Default)]
pub(crate) struct RoundOutput {
    pub sends: Vec<Event>,
    pub alarms: Vec<Alarm>,
    pub births: Vec<LifeEvent>,
    pub changes: Vec<Change>,
    pub effects: Vec<Effect>,
    /// The scene that the ending round leads to. Only the world's own output has one.
    pub next_scene: Option<Id>,
    /// Changes to the named measures, which the world has yet to add to them.
    pub observations: Vec<Observation>,
    /// The timers of objects whose slot is past the end of the timer column, by slot.
    pub first_timers: Vec<(u32, Timers)>,
    /// The sampling rates that objects have chosen, by slot.
    pub rates: Vec<(u32, Option<Grid>)>,
    pub call_records: Vec<CallRecord>,
    pub event_counts: EventCounts,
    pub spare_boxes: SpareBoxes,
    /// The slot whose handler is running and what it is handling, for the error if the handler fails.
    pub slot: u32,
    pub handling: Handling,
}

/// Which of an object's handlers is running.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) enum Handling {
    #[default]
    Sample,
    Spawned,
    Despawned,
    Message(u16),
}

impl RoundOutput {
    /// Whether the end of the round has anything to apply.
    #[inline]
    pub fn has_changes(&self) -> bool {
        !self.births.is_empty() || !self.changes.is_empty()
    }

    /// Whether the running kind's tables have anything to [settle](super::KindTables::settle).
    #[inline]
    pub fn needs_settling(&self) -> bool {
        !self.first_timers.is_empty() || !self.rates.is_empty()
    }

    /// Moves everything in `later` to the end of this output.
    pub fn append(&mut self, later: &mut Self) {
        self.sends.append(&mut later.sends);
        self.alarms.append(&mut later.alarms);
        self.births.append(&mut later.births);
        self.changes.append(&mut later.changes);
        self.effects.append(&mut later.effects);
        self.observations.append(&mut later.observations);
        self.first_timers.append(&mut later.first_timers);
        self.rates.append(&mut later.rates);
        self.call_records.append(&mut later.call_records);
        self.event_counts.absorb(&mut later.event_counts);
        self.slot = later.slot;
        self.handling = later.handling;
    }
}
