//! What a job has been measured to cost, on each processor and at each size.

use std::time::Duration;

use desk_core::CostAverage;

use super::Backend;

/// The tight bound on a jump keeps one slow run from moving a job.
const AVERAGE: CostAverage = CostAverage { weight: 0.1, largest_jump: 2.0, slack: 0.0 };
/// A job moves only if the other processor should take less than this share of the time.
const WORTH_MOVING: f64 = 0.7;
/// Sizes within this factor of each other share one measurement.
const NEAR: f64 = 1.5;

/// Learns what a job costs on each [`Backend`] at each size, and says where the job should run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    /// For each back end, its measurements in order of size.
    measurements: [Vec<Measurement>; 2],
}

#[derive(Clone, Copy, Debug)]
struct Measurement {
    size: f64,
    seconds: f64,
}

impl Measurement {
    fn is_near(self, size: f64) -> bool {
        self.size < NEAR * size && size < NEAR * self.size
    }

    fn scaled_to(self, size: f64) -> f64 {
        self.seconds * size / self.size
    }
}

impl Placement {
    /// Takes in one run, transfers included. `size` is in any unit that the cost follows.
    pub fn record(&mut self, backend: Backend, size: f64, took: Duration) {
        if !(size > 0.0 && size.is_finite()) {
            return;
        }
        let run = Measurement { size, seconds: took.as_secs_f64().max(1e-9) };
        let measurements = &mut self.measurements[backend as usize];
        if let Some(known) = measurements.iter_mut().find(|known| known.is_near(size)) {
            known.seconds = AVERAGE.update(Some(known.seconds), run.scaled_to(known.size));
        } else {
            let index = measurements.partition_point(|known| known.size < size);
            measurements.insert(index, run);
        }
    }

    /// The seconds that a run takes, if a size near this one has been measured.
    pub fn measured(&self, backend: Backend, size: f64) -> Option<f64> {
        let known = self.measurements[backend as usize].iter().find(|known| known.is_near(size))?;
        Some(known.scaled_to(size))
    }

    pub fn knows(&self, backend: Backend, size: f64) -> bool {
        self.measured(backend, size).is_some()
    }

    pub fn forget(&mut self, backend: Backend, size: f64) {
        self.measurements[backend as usize].retain(|known| !known.is_near(size));
    }

    /// The seconds that a run should take, from the line through the two nearest sizes that were measured.
    fn estimate(&self, backend: Backend, size: f64) -> Option<f64> {
        let measurements = &self.measurements[backend as usize];
        let below = measurements.partition_point(|known| known.size < size).saturating_sub(1);
        let first = below.min(measurements.len().saturating_sub(2));
        let seconds = match measurements[first..] {
            [] => return None,
            [only] => only.scaled_to(size),
            [small, large, ..] => {
                let slope = ((large.seconds - small.seconds) / (large.size - small.size)).max(0.0);
                let on_line = small.seconds + (size - small.size) * slope;
                // A steep line must not promise that a smaller job is free.
                on_line.max(small.scaled_to(size.min(small.size)))
            }
        };
        (seconds.is_finite() && seconds >= 0.0).then_some(seconds)
    }

    /// Where a job that is now on `current` should run.
    pub fn choose(&self, current: Backend, size: f64) -> Backend {
        match (self.estimate(current, size), self.estimate(current.other(), size)) {
            (Some(here), Some(there)) if Self::is_worth_moving(here, there) => current.other(),
            _ => current,
        }
    }

    /// Whether a job that takes `here` seconds should move to where it takes `there`.
    pub fn is_worth_moving(here: f64, there: f64) -> bool {
        there < here * WORTH_MOVING
    }
}
