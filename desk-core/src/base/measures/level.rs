//! Statistics of a value over time.

use serde::{Deserialize, Serialize};

use super::histogram::Histogram;
use crate::base::Time;
use crate::base::time::nanos;

/// A value that stays the same between changes, such as a queue's length. Each value is weighted by how long
/// it lasted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Level {
    value: f64,
    since: Time,
    changed: Time,
    /// The integral of the value up to `changed`, in value times nanoseconds.
    area: f64,
    histogram: Histogram,
}

impl Level {
    /// A level that has `value` from `now`. The default is zero from time zero.
    pub fn new(now: Time, value: f64) -> Self {
        Self { value, since: now, changed: now, ..Self::default() }
    }

    /// Changes the value at `now`.
    #[inline]
    pub fn set(&mut self, now: Time, value: f64) {
        let lasted = now.as_nanos().saturating_sub(self.changed.as_nanos());
        if lasted > 0 {
            self.area += self.value * lasted as f64;
            self.histogram.add(self.value, lasted);
            self.changed = now;
        }
        self.value = value;
    }

    /// The present value.
    #[inline]
    pub fn value(&self) -> f64 {
        self.value
    }

    /// When measuring began: at the level's creation, or at its last reset.
    pub fn since(&self) -> Time {
        self.since
    }

    /// The time-weighted mean up to `now`.
    pub fn mean(&self, now: Time) -> f64 {
        let area = self.area + self.value * nanos(now - self.changed) as f64;
        let measured = now.max(self.changed) - self.since;
        area / nanos(measured) as f64
    }

    /// The value at or below which the level has been for this share of the time. It is as exact as
    /// [`Tally::quantile`](crate::stats::Tally::quantile).
    pub fn quantile(&self, now: Time, share: f64) -> f64 {
        let mut up_to_now = self.clone();
        up_to_now.set(now, self.value);
        up_to_now.histogram.quantile(share)
    }

    /// Forgets the time before `now`, and keeps the value.
    pub fn reset(&mut self, now: Time) {
        self.since = now;
        self.changed = now;
        self.area = 0.0;
        self.histogram.clear();
    }
}
