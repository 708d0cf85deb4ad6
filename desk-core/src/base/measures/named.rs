//! The measures that handlers record by name.
//!
//! A handler only appends an [`Observation`] to its output. The world adds them to its [`Measures`] in event
//! order, so sums round the same way at every thread count.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Level, Tally};
use crate::base::Time;

/// The warm-up is over, and measures should start again.
///
/// Every object with a handler for it gets it at the world's [warm-up time](crate::WorldBuilder::warm_up).
/// Broadcasting it through the door does the same at any other time. Both also reset the named measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResetMeasures;

/// One change to the named measures.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub time: Time,
    pub name: &'static str,
    pub reading: Reading,
}

#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Value(f64),
    Level(f64),
    LevelChange(f64),
    /// Resets all measures, whatever the name.
    Reset,
}

impl Observation {
    pub fn reset(time: Time) -> Self {
        Self { time, name: "", reading: Reading::Reset }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measures {
    pub warm_up: Time,
    /// Nothing before this time is measured.
    since: Time,
    pub tallies: BTreeMap<String, Tally>,
    pub levels: BTreeMap<String, Level>,
}

impl Measures {
    pub fn starting(start: Time, warm_up: Time) -> Self {
        Self { warm_up, since: start.max(warm_up), ..Self::default() }
    }

    /// Whether the world has made no use of named measures. They are then left out of its digest.
    pub fn is_unused(&self) -> bool {
        self.warm_up == Time::ZERO && self.tallies.is_empty() && self.levels.is_empty()
    }

    /// Takes all of `observations`, which are in event order.
    pub fn absorb(&mut self, observations: &mut Vec<Observation>) {
        for observation in observations.drain(..) {
            self.add(observation);
        }
    }

    fn add(&mut self, Observation { time, name, reading }: Observation) {
        let since = self.since;
        match reading {
            Reading::Value(value) => update(&mut self.tallies, name, Tally::new, |tally| {
                if time >= since {
                    tally.add(value);
                }
            }),
            // A level ignores the time before its own start, so the warm-up needs no test here.
            Reading::Level(value) => {
                let new = || Level::new(time.max(since), value);
                update(&mut self.levels, name, new, |level| level.set(time, value));
            }
            Reading::LevelChange(change) => {
                let new = || Level::new(since, 0.0);
                update(&mut self.levels, name, new, |level| level.set(time, level.value() + change));
            }
            Reading::Reset => self.reset(time),
        }
    }

    pub fn reset(&mut self, time: Time) {
        self.since = self.since.max(time);
        for tally in self.tallies.values_mut() {
            tally.reset();
        }
        for level in self.levels.values_mut() {
            level.reset(self.since);
        }
    }
}

/// Changes the measure with this name. Unlike `entry`, it allocates the name only when the name is new.
fn update<M>(
    measures: &mut BTreeMap<String, M>,
    name: &str,
    new: impl FnOnce() -> M,
    change: impl FnOnce(&mut M),
) {
    match measures.get_mut(name) {
        Some(measure) => change(measure),
        None => change(measures.entry(name.to_owned()).or_insert_with(new)),
    }
}
