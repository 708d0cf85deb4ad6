//! How much the cost of a frame wanders while the knobs stay where they are.
//!
//! Where threads compete for cores, costs drift by a third for several frames at a time. A dozen cheap frames then
//! say little about the next dozen, and a governor that trusts them raises and cuts for ever.
//!
//! Invariant: only frames at the same levels are compared, so what is learnt here outlasts a turn.

use super::readings::{PerStage, Readings, STAGES};

/// Each frame is compared with the one that came this many before it. Neighbours would hide a slow drift.
const LAG: usize = 8;
/// The mean is taken over about this many frames.
const MEMORY: u32 = 400;
/// A change counts for no more than this logarithm, so that one spike or a new load adds little.
const LARGEST_CHANGE: f64 = 0.5;
/// The mean change that 10% of noise makes. The usual goal leaves room for that much.
const ALLOWED: f64 = 0.125;
/// An excess above this is not the work of a few spikes.
const MARKED: f64 = 0.03;
/// A cost under this share of the budget counts as this much, because its changes do not matter.
const SMALL_COST: f64 = 0.1;

#[derive(Clone, Debug, Default)]
pub(super) struct Unevenness {
    /// For each stage, the mean size of the logarithm of a change in its cost.
    changes: PerStage,
    count: u32,
}

impl Unevenness {
    /// Takes in the newest of `readings`.
    pub fn observe(&mut self, readings: &Readings) {
        let Some(newest) = readings.back(0) else { return };
        let Some(earlier) = readings.back(LAG) else { return };
        self.count = MEMORY.min(self.count + 1);
        for stage in STAGES {
            let ratio = newest.stages[stage].max(SMALL_COST) / earlier.stages[stage].max(SMALL_COST);
            let change = ratio.ln().abs().min(LARGEST_CHANGE);
            // The first few changes are too few to go by, so the mean starts out as that of an even machine.
            self.changes[stage] += (change - self.changes[stage]) / f64::from(self.count + 16);
        }
    }

    /// Whether some stage clearly wanders more than the usual goal allows for.
    pub fn is_marked(&self) -> bool {
        self.excess() > MARKED
    }

    /// How much more the less even stage wanders than the usual goal allows for, as a logarithm.
    pub fn excess(&self) -> f64 {
        self.changes.iter().map(|change| change - ALLOWED).fold(0.0, f64::max)
    }
}
