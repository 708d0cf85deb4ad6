//! What a range did in a window, other than to change its objects and to file messages and alarms.

use std::time::Duration;

use super::growth::Growth;
use crate::base::measures::Observation;
use crate::base::time::Grid;
use crate::base::{Error, Id, Time};
use crate::storage::{Effect, Event, EventCounts, Timers};

/// The name of a round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(in crate::world) struct Moment {
    pub time: Time,
    pub microstep: u32,
}

impl Moment {
    /// The first round at `time`.
    #[inline]
    pub fn first_at(time: Time) -> Self {
        Self { time, microstep: 0 }
    }

    /// The earliest round that can follow this one.
    pub fn next(self) -> Self {
        Self { microstep: self.microstep.saturating_add(1), ..self }
    }
}

/// Where a call stands in the order of all calls. One object's messages of one round share a place, and keep
/// their order because sorts by place are stable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::world) struct Place {
    pub moment: Moment,
    pub stage: Stage,
    pub kind: u16,
    pub call: Call,
    pub slot: u32,
}

impl Place {
    /// A place before every call of a round.
    pub fn first_of(moment: Moment) -> Self {
        Self { moment, stage: Stage::Start, kind: 0, call: Call::Spawned, slot: 0 }
    }
}

/// The parts of a round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::world) enum Stage {
    /// The limit of microsteps is checked.
    Start,
    Handlers,
    /// The limit of pending events is checked.
    Count,
    /// `despawned` hooks run in the order of the calls that asked for the despawns.
    Hooks,
    /// Despawned objects are removed, with their timers.
    Removal,
}

impl Stage {
    /// In the order of their numbers.
    pub const ALL: [Self; 5] = [Self::Start, Self::Handlers, Self::Count, Self::Hooks, Self::Removal];
}

/// The order of rule 3 within one kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::world) enum Call {
    Sample(Grid),
    /// Only the rounds that ranks run together have such calls.
    Spawned,
    Message,
}

/// A value with the place of the call that made it.
pub(in crate::world) struct Placed<T> {
    pub place: Place,
    pub value: T,
}

/// The last call of an object's round that needs no [`Growth`]: it handled a message or a timer in microstep 0,
/// and the round left as many events pending as it found.
#[derive(Clone, Copy)]
pub(super) struct PlainCall {
    pub time: Time,
    pub slot: u32,
    pub handler: u16,
}

/// How an object is sampled when the window ends.
pub(super) struct FinalSampling {
    pub slot: u32,
    /// Its ticks and the time of its last sample, or `None` if it has stopped.
    pub ticks: Option<(Grid, Time)>,
}

#[derive(Default)]
pub(super) struct RangeLog {
    pub effects: Vec<Placed<Effect>>,
    pub observations: Vec<Placed<Observation>>,
    pub despawns: Vec<Placed<Id>>,
    /// The messages for objects of other ranks.
    pub leaving: Vec<Event>,
    /// The range's first failure in the order of all calls.
    pub failure: Option<Placed<Error>>,
    pub samplings: Vec<FinalSampling>,
    pub first_timers: Vec<(u32, Timers)>,
    /// The time of each call or round of an object in microstep 0.
    pub instants: Vec<u64>,
    /// The same for later microsteps, which are much rarer.
    pub later_rounds: Vec<Moment>,
    pub last_round: Option<Moment>,
    pub plain_calls: Vec<PlainCall>,
    /// The growth that has not been moved to the window's ledger.
    pub growth: Vec<Growth>,
    /// The sum of all the range's changes that are positive.
    pub total_increase: usize,
    /// Events handled, by handler.
    pub handled: Vec<u64>,
    pub samples: u64,
    pub alarms_set: usize,
    pub event_counts: EventCounts,
    pub took: Duration,
}

impl RangeLog {
    /// Forgets the last window. The merge has emptied the other lists.
    pub fn reset(&mut self, handlers: usize) {
        self.instants.clear();
        self.later_rounds.clear();
        self.last_round = None;
        self.plain_calls.clear();
        self.growth.clear();
        self.total_increase = 0;
        self.handled.clear();
        self.handled.resize(handlers, 0);
        self.samples = 0;
        self.alarms_set = 0;
        self.took = Duration::ZERO;
    }

    #[inline]
    pub fn add_round(&mut self, moment: Moment) {
        if moment.microstep == 0 {
            self.instants.push(moment.time.as_nanos());
        } else {
            self.later_rounds.push(moment);
        }
    }

    pub fn add_failure(&mut self, place: Place, error: Error) {
        if self.failure.as_ref().is_none_or(|first| place < first.place) {
            self.failure = Some(Placed { place, value: error });
        }
    }

    /// The last work on a log that can be done on the range's own thread.
    pub fn finish(&mut self) {
        self.effects.sort_by_key(|effect| effect.place);
        self.observations.sort_by_key(|observation| observation.place);
        let last_instant = self.instants.iter().max();
        let last_instant = last_instant.map(|&nanos| Moment::first_at(Time::from_nanos(nanos)));
        self.last_round = last_instant.max(self.later_rounds.iter().copied().max());
    }
}
