//! The rule that decides when there are enough replications.

use super::interval::is_confidence;
use super::{Outcomes, mistake};
use crate::base::Error;

/// How narrow the interval of one value must be. See [`Replications::run_until`](super::Replications::run_until).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Precision {
    name: String,
    half_width: f64,
    /// Whether `half_width` is a share of the mean.
    is_relative: bool,
    confidence: f64,
    most_replications: u32,
}

impl Precision {
    /// The interval of the value `name` must have at most this half-width.
    pub fn absolute(name: &str, half_width: f64) -> Self {
        let name = name.to_owned();
        Self { name, half_width, is_relative: false, confidence: 0.95, most_replications: 10_000 }
    }

    /// The half-width must be at most this share of the mean, such as 0.02.
    pub fn relative(name: &str, share: f64) -> Self {
        Self { is_relative: true, ..Self::absolute(name, share) }
    }

    /// The interval's confidence. The default is 0.95.
    pub fn confidence(mut self, confidence: f64) -> Self {
        self.confidence = confidence;
        self
    }

    /// Stops at this many replications, even if the precision [is not reached](Self::is_reached). The default
    /// is 10,000.
    pub fn at_most(mut self, replications: u32) -> Self {
        self.most_replications = replications;
        self
    }

    /// Whether these outcomes are precise enough.
    pub fn is_reached(&self, outcomes: &Outcomes) -> bool {
        outcomes.interval(&self.name, self.confidence).is_some_and(|interval| {
            let scale = if self.is_relative { interval.mean.abs() } else { 1.0 };
            interval.half_width <= self.half_width * scale
        })
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let Self { half_width, confidence, .. } = *self;
        if !is_confidence(confidence) {
            return Err(mistake(format!("the confidence is {confidence}; give a share such as 0.95")));
        }
        if half_width <= 0.0 || half_width.is_nan() {
            return Err(mistake(format!("the half-width to reach is {half_width}; give one above zero")));
        }
        Ok(())
    }

    /// How many replications to have next, or `None` if `count` are enough. The step is a fixed share, so
    /// the final count does not depend on the number of threads.
    pub(super) fn next_count(&self, count: u32, scenarios: &[Outcomes]) -> Result<Option<u32>, Error> {
        if scenarios.iter().all(|outcomes| self.is_reached(outcomes)) {
            return Ok(None);
        }
        if !scenarios.iter().any(|outcomes| outcomes.names().contains(&self.name.as_str())) {
            return Err(mistake(format!("the model returns no value named `{}`; check the name", self.name)));
        }
        let next = count.saturating_add((count / 4).max(4)).min(self.most_replications);
        Ok((next > count).then_some(next))
    }
}
