//! Counts, observations and levels. Whatever has had nothing to measure reads NaN.

use serde::{Deserialize, Serialize};

use super::histogram::Histogram;
use crate::base::Time;
use crate::base::time::nanos;

/// How often something has happened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    count: u64,
    since: Time,
}

impl Counter {
    /// Counts from `now`. The default counts from time zero.
    pub fn new(now: Time) -> Self {
        Self { count: 0, since: now }
    }

    /// Counts this many more.
    pub fn add(&mut self, count: u64) {
        self.count = self.count.saturating_add(count);
    }

    /// The count.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The count for each second up to `now`.
    pub fn rate(&self, now: Time) -> f64 {
        self.count as f64 / (now - self.since).as_secs_f64()
    }

    /// Forgets all before `now`.
    pub fn reset(&mut self, now: Time) {
        *self = Self::new(now);
    }
}

/// Observations, such as waits. Its memory grows with their range, not with their count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    count: u64,
    mean: f64,
    /// Welford's sum of squared deviations.
    squares: f64,
    range: Option<[f64; 2]>,
    histogram: Histogram,
}

impl Tally {
    /// One with no observations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes in an observation. NaN makes the mean NaN, and sorts last.
    pub fn add(&mut self, value: f64) {
        let step = value - self.mean;
        self.count += 1;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
        self.range = Some(self.range.map_or([value; 2], |[low, high]| [low.min(value), high.max(value)]));
        self.histogram.add(value, 1);
    }

    /// How many there have been.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their mean.
    pub fn mean(&self) -> f64 {
        if self.count > 0 { self.mean } else { f64::NAN }
    }

    /// Their standard deviation, as a sample's.
    pub fn deviation(&self) -> f64 {
        (self.squares / self.count.saturating_sub(1) as f64).sqrt()
    }

    /// The least.
    pub fn min(&self) -> f64 {
        self.range.map_or(f64::NAN, |[low, _]| low)
    }

    /// The greatest.
    pub fn max(&self) -> f64 {
        self.range.map_or(f64::NAN, |[_, high]| high)
    }

    /// The value at or below which this share of them lies, to within 0.4%. Whole numbers up to 512 are exact.
    pub fn quantile(&self, share: f64) -> f64 {
        let rounded = self.histogram.quantile(share);
        if rounded.is_nan() { rounded } else { rounded.max(self.min()).min(self.max()) }
    }

    /// Forgets them all.
    pub fn reset(&mut self) {
        *self = Self::new();
    }
}

/// Something that keeps its value between changes, such as a queue's length. Each value counts for as long
/// as it lasted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Level {
    value: f64,
    since: Time,
    changed: Time,
    /// In value times nanoseconds.
    area: f64,
    histogram: Histogram,
}

impl Level {
    /// Has this value from `now`. The default is zero from time zero.
    pub fn new(now: Time, value: f64) -> Self {
        Self { value, since: now, changed: now, ..Self::default() }
    }

    /// Has another from `now`.
    pub fn set(&mut self, now: Time, value: f64) {
        let lasted = nanos(now - self.changed);
        if lasted > 0 {
            self.area += self.value * lasted as f64;
            self.histogram.add(self.value, lasted);
        }
        (self.value, self.changed) = (value, now.max(self.changed));
    }

    /// Its present value.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// Its mean over the time up to `now`.
    pub fn mean(&self, now: Time) -> f64 {
        (self.area + self.value * nanos(now - self.changed) as f64)
            / nanos(now.max(self.changed) - self.since) as f64
    }

    /// The value at or below which it has been for this share of the time, as exact as [`Tally::quantile`].
    pub fn quantile(&self, now: Time, share: f64) -> f64 {
        let mut whole = self.clone();
        whole.set(now, self.value);
        whole.histogram.quantile(share)
    }

    /// Forgets all before `now`, and keeps its value.
    pub fn reset(&mut self, now: Time) {
        *self = Self::new(now, self.value);
    }
}
