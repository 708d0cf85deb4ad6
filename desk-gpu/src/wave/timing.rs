//! When substeps fall.

use std::time::Duration;

use desk_core::Time;
use serde::{Deserialize, Serialize};

use crate::base::Error;

/// The Courant number is the cells that the wave crosses in a substep. Past 1/√2, the scheme is unstable.
const MOST_COURANT: f64 = 0.7;
const MOST_SUBSTEPS: f64 = 1000.0;
const SHORTEST_SUBSTEP: Duration = Duration::from_nanos(100);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Timing {
    start: Time,
    step: Duration,
    substeps: u32,
    pub courant: f64,
}

impl Timing {
    /// Splits a step, in which the wave crosses `cells_per_step`, into the fewest substeps that are stable.
    pub fn new(start: Time, step: Duration, cells_per_step: f64) -> Result<Self, Error> {
        let substeps = (cells_per_step / MOST_COURANT).ceil();
        let is_long_enough = step.as_secs_f64() / substeps >= SHORTEST_SUBSTEP.as_secs_f64();
        if !((1.0..=MOST_SUBSTEPS).contains(&substeps) && is_long_enough) {
            let allowed = "long enough for substeps of 100 ns, and short enough for at most 1000 of them";
            return Err(Error::setting("the step", format!("{step:?}"), allowed));
        }
        Ok(Self { start, step, substeps: substeps as u32, courant: cells_per_step / substeps })
    }

    /// Whether a timing that was read from a save can be used.
    pub fn is_sound(self) -> bool {
        self.substeps > 0
            && self.substep() >= SHORTEST_SUBSTEP
            && (0.0..=MOST_COURANT).contains(&self.courant)
    }

    /// The time at which the field has had `count` substeps.
    pub fn time(self, count: u64) -> Time {
        let nanos = self.step.as_nanos() * u128::from(count) / u128::from(self.substeps);
        self.start + Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }

    /// How many substeps end at or before `time`.
    pub fn count(self, time: Time) -> u64 {
        let elapsed = time - self.start;
        (elapsed.as_nanos() * u128::from(self.substeps) / self.step.as_nanos()) as u64
    }

    pub fn substep(self) -> Duration {
        self.step / self.substeps
    }
}
