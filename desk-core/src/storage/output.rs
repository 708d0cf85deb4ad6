//! Where a run of handlers leaves what it did.
//!
//! Invariant: a lane is in event order, and lanes join the world's own in contract order. That is why
//! the thread that ran a handler makes no difference.

use super::{Alarm, CallRecord, Effect, Event, LifeEvent, Timers};
use crate::base::time::Grid;
use crate::base::{Group, Id};

/// A change that takes effect at the round's end.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    Join(Group, Id),
    Leave(Group, Id),
    SetParent { child: Id, parent: Option<Id>, by: Id, handling: Handling },
    Despawn(LifeEvent),
    Watch { watcher: Id, target: Id },
    SetPace { id: Id, parts: u64 },
    SetStride { kind: usize, stride: u32 },
}

#[derive(Clone, Copy, Default)]
pub(crate) struct EventCounts {
    pub unhandled: u64,
    pub undeliverable: u64,
    pub cancelled: u64,
    /// Timers set less timers ended.
    pub timers: i64,
}

impl EventCounts {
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
    /// Timers of objects whose slot is past the end of the timer column.
    pub first_timers: Vec<(u32, Timers)>,
    pub rates: Vec<(u32, Option<Grid>)>,
    pub call_records: Vec<CallRecord>,
    pub event_counts: EventCounts,
    /// The slot whose handler is running and what it is handling, to name it should it fail.
    pub slot: u32,
    pub handling: Handling,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Handling {
    #[default]
    Sample,
    Spawned,
    Despawned,
    Message(u16),
}

impl RoundOutput {
    /// Moves all of `later` to the end of this lane.
    pub fn append(&mut self, later: &mut Self) {
        let Self {
            sends,
            alarms,
            births,
            changes,
            effects,
            first_timers,
            rates,
            call_records,
            event_counts,
            ..
        } = later;
        (self.slot, self.handling) = (later.slot, later.handling);
        self.sends.append(sends);
        self.alarms.append(alarms);
        self.births.append(births);
        self.changes.append(changes);
        self.effects.append(effects);
        self.first_timers.append(first_timers);
        self.rates.append(rates);
        self.call_records.append(call_records);
        self.event_counts.absorb(event_counts);
    }
}
