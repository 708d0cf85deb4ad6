//! The simple policy, which learns nothing about costs.

use std::time::Duration;

use super::{Knob, Load, Policy};

/// Halves every knob after a frame that took more than 1 + δ budgets, and doubles every knob after
/// one that took less than 1 - δ. A level that has failed is not tried again.
#[derive(Clone, Debug)]
pub struct FixedBand {
    delta: f64,
    /// For each knob, the lowest level that has failed.
    failed: Vec<usize>,
}

impl FixedBand {
    /// A band of this half-width. The default is 0.2.
    pub fn new(delta: f64) -> Self {
        Self { delta, failed: Vec::new() }
    }
}

impl Default for FixedBand {
    fn default() -> Self {
        Self::new(0.2)
    }
}

impl Policy for FixedBand {
    fn steer(&mut self, load: &Load, budget: Duration, knobs: &mut [Knob]) {
        let used = load.used(budget);
        self.failed.resize(knobs.len(), usize::MAX);
        for (knob, lowest_failed) in knobs.iter_mut().zip(&mut self.failed) {
            let level = knob.level();
            if used > 1.0 + self.delta {
                *lowest_failed = level;
                let halved = knob.nearest(knob.value() / 2.0);
                knob.set_level(halved.min(level.saturating_sub(1)));
            } else if used < 1.0 - self.delta {
                let doubled = knob.nearest(knob.value() * 2.0).max(level + 1);
                if doubled < *lowest_failed {
                    knob.set_level(doubled);
                }
            }
        }
    }
}
