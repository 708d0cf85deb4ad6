//! Statistics of separate observations.

use serde::{Deserialize, Serialize};

use super::histogram::Histogram;
use crate::base::math;

/// Observations, such as waiting times. Its memory does not grow with their number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    count: u64,
    mean: f64,
    /// The sum of squared deviations from the mean, kept by Welford's method.
    squares: f64,
    range: Option<[f64; 2]>,
    histogram: Histogram,
}

impl Tally {
    /// A tally with no observations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an observation. NaN makes the mean NaN, and sorts last.
    pub fn add(&mut self, value: f64) {
        let step = value - self.mean;
        self.count += 1;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
        self.extend_range([value, value]);
        self.histogram.add(value, 1);
    }

    /// Adds all observations of `other`, for example to pool several replications.
    pub fn merge(&mut self, other: &Self) {
        let Some(range) = other.range else { return };
        let step = other.mean - self.mean;
        let share_of_other = other.count as f64 / (self.count + other.count) as f64;
        self.mean += step * share_of_other;
        self.squares += other.squares + step * step * self.count as f64 * share_of_other;
        self.count += other.count;
        self.extend_range(range);
        self.histogram.merge(&other.histogram);
    }

    fn extend_range(&mut self, [low, high]: [f64; 2]) {
        let [least, greatest] = self.range.unwrap_or([low, high]);
        self.range = Some([math::min(least, low), math::max(greatest, high)]);
    }

    /// The number of observations.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mean of the observations.
    pub fn mean(&self) -> f64 {
        if self.count > 0 { self.mean } else { f64::NAN }
    }

    /// The sample standard deviation of the observations.
    pub fn deviation(&self) -> f64 {
        (self.squares / self.count.saturating_sub(1) as f64).sqrt()
    }

    /// The least observation.
    pub fn min(&self) -> f64 {
        self.range.map_or(f64::NAN, |[low, _]| low)
    }

    /// The greatest observation.
    pub fn max(&self) -> f64 {
        self.range.map_or(f64::NAN, |[_, high]| high)
    }

    /// The least observation at or below which this share of the observations lies.
    ///
    /// It is exact for up to 4,096 distinct values. With more, it is rounded towards zero by less than 0.4%
    /// of its value, and by far less if the values lie close together.
    pub fn quantile(&self, share: f64) -> f64 {
        let rounded = self.histogram.quantile(share);
        if rounded.is_nan() { rounded } else { rounded.max(self.min()).min(self.max()) }
    }

    /// The values that were observed, least first, each with its number of observations. Values are rounded
    /// as for [`quantile`](Self::quantile).
    pub fn frequencies(&self) -> Vec<(f64, u64)> {
        self.histogram.buckets()
    }

    /// Forgets all observations.
    pub fn reset(&mut self) {
        self.count = 0;
        self.mean = 0.0;
        self.squares = 0.0;
        self.range = None;
        self.histogram.clear();
    }
}
