//! Choosing a processor by measurement.

mod placed;

use std::fmt;
use std::time::Duration;

use desk_core::CostAverage;
pub use placed::{Placed, Portable};

/// The tight bound keeps one slow run from moving a job.
const AVERAGE: CostAverage = CostAverage { weight: 0.1, largest_jump: 2.0, slack: 0.0 };
/// A job moves only if the other processor should take less than this share of the time.
const WORTH_MOVING: f64 = 0.7;

/// Where a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// On the pool's threads.
    Cpu,
    /// On the graphics device.
    Gpu,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["cpu", "gpu"][*self as usize])
    }
}

impl Backend {
    fn other(self) -> Self {
        if self == Self::Cpu { Self::Gpu } else { Self::Cpu }
    }
}

/// Learns what a job costs on each [`Backend`] at each size, and says where it should run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    /// By back end: sizes, rising and at least half apart, with their seconds.
    points: [Vec<(f64, f64)>; 2],
}

fn is_near(a: f64, b: f64) -> bool {
    a < 1.5 * b && b < 1.5 * a
}

impl Placement {
    /// Takes in one run, transfers included. `size` is in any unit that cost follows.
    pub fn record(&mut self, backend: Backend, size: f64, took: Duration) {
        if !(size > 0.0 && size.is_finite()) {
            return;
        }
        let (points, seconds) = (&mut self.points[backend as usize], took.as_secs_f64().max(1e-9));
        match points.iter_mut().find(|point| is_near(point.0, size)) {
            Some(point) => point.1 = AVERAGE.update(Some(point.1), seconds * point.0 / size),
            None => points.insert(points.partition_point(|point| point.0 < size), (size, seconds)),
        }
    }

    fn knows(&self, backend: Backend, size: f64) -> bool {
        self.points[backend as usize].iter().any(|point| is_near(point.0, size))
    }

    fn forget(&mut self, backend: Backend, size: f64) {
        self.points[backend as usize].retain(|point| !is_near(point.0, size));
    }

    /// What a run should take, from the line through the two nearest sizes that were measured.
    fn estimate(&self, backend: Backend, size: f64) -> Option<Duration> {
        let points = &self.points[backend as usize];
        let first = points.partition_point(|point| point.0 < size).saturating_sub(1);
        let seconds = match points[first.min(points.len().saturating_sub(2))..] {
            [] => return None,
            [only] => only.1 * size / only.0,
            [a, b, ..] => {
                (a.1 + (size - a.0) * ((b.1 - a.1) / (b.0 - a.0)).max(0.0)).max(a.1 * (size / a.0).min(1.0))
            }
        };
        Duration::try_from_secs_f64(seconds).ok()
    }

    /// Where a job that is now on `current` should run. It stays unless the other is clearly faster.
    pub fn choose(&self, current: Backend, size: f64) -> Backend {
        let other = current.other();
        match (self.estimate(current, size), self.estimate(other, size)) {
            (Some(here), Some(there)) if there < here.mul_f64(WORTH_MOVING) => other,
            _ => current,
        }
    }
}
