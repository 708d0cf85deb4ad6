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
/// Broadcasting it, from a handler or a door, does the same at any other time. Both also reset the named measures.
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

    fn is_for_same_measure(&self, other: &Self) -> bool {
        let is_for_tally = |observation: &Self| matches!(observation.reading, Reading::Value(_));
        let has_same_name = std::ptr::eq(self.name, other.name) || self.name == other.name;
        has_same_name && is_for_tally(self) == is_for_tally(other)
    }

    fn add_to_tally(&self, tally: &mut Tally, since: Time) {
        if let Reading::Value(value) = self.reading
            && self.time >= since
        {
            tally.add(value);
        }
    }

    /// The level whose first observation this is.
    fn new_level(&self, since: Time) -> Level {
        match self.reading {
            Reading::Level(value) => Level::new(self.time.max(since), value),
            _ => Level::new(since, 0.0),
        }
    }

    /// A level ignores the time before its own start, so the warm-up needs no test here.
    fn add_to_level(&self, level: &mut Level) {
        match self.reading {
            Reading::Level(value) => level.set(self.time, value),
            Reading::LevelChange(change) => level.set(self.time, level.value() + change),
            Reading::Value(_) | Reading::Reset => {}
        }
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
        let is_reset = |observation: &Observation| matches!(observation.reading, Reading::Reset);
        for period in observations.split_inclusive(is_reset) {
            let reset = period.last().filter(|last| is_reset(last));
            let readings = &period[..period.len() - usize::from(reset.is_some())];
            for batch in readings.chunks(u64::BITS as usize) {
                self.add_batch(batch);
            }
            if let Some(reset) = reset {
                self.reset(reset.time);
            }
        }
        observations.clear();
    }

    /// Finding a measure by its name costs more than adding to it, so each is found once for the whole batch.
    fn add_batch(&mut self, batch: &[Observation]) {
        let since = self.since;
        // One bit for each observation that has not been added yet.
        let mut left = u64::MAX >> (u64::BITS as usize - batch.len());
        while let Some(first) = batch.get(left.trailing_zeros() as usize) {
            match first.reading {
                Reading::Value(_) => update(&mut self.tallies, first.name, Tally::new, |tally| {
                    take_alike(first, batch, &mut left, |observation| observation.add_to_tally(tally, since));
                }),
                _ => update(
                    &mut self.levels,
                    first.name,
                    || first.new_level(since),
                    |level| {
                        take_alike(first, batch, &mut left, |observation| observation.add_to_level(level))
                    },
                ),
            }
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

/// Calls `add`, in order, on each observation that is `left` and is for the measure of `first`, and clears its bit.
fn take_alike(first: &Observation, batch: &[Observation], left: &mut u64, mut add: impl FnMut(&Observation)) {
    let mut unseen = *left;
    while unseen != 0 {
        let index = unseen.trailing_zeros();
        unseen &= unseen - 1;
        let observation = &batch[index as usize];
        if observation.is_for_same_measure(first) {
            *left &= !(1 << index);
            add(observation);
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
