//! What a kind's handlers cost on this machine. It steers threads and never touches results.

use std::time::Duration;

use crate::base::CostAverage;
use crate::base::time::nanos;
use crate::platform::Instant;

/// A handler's cost can change at any moment, so no reading is too large to count.
const AVERAGE: CostAverage = CostAverage { weight: 0.25, largest_jump: f64::INFINITY, slack: 0.0 };
/// Reading the clock costs as much as a small handler, so it is read once in this many calls...
const CALLS_PER_READING: usize = 128;
/// ...or once in this many nanoseconds of handlers.
const NANOS_PER_READING: f32 = 10_000.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Meter {
    /// A moving average. Zero until measured.
    nanos_per_call: f32,
    /// Calls since the last reading.
    untimed: usize,
    /// How many calls may pass before the next reading.
    reading_interval: usize,
    /// The estimated time in all calls so far.
    pub busy: Duration,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Meters {
    pub samples: Meter,
    pub events: Meter,
}

impl Meter {
    /// How many nanoseconds `calls` calls are likely to take.
    #[inline]
    pub fn estimate(&self, calls: usize) -> u64 {
        (self.nanos_per_call * calls as f32) as u64
    }

    /// Counts `calls` that are about to run, and returns whether to time them.
    #[inline]
    pub fn wants_reading(&mut self, calls: usize) -> bool {
        self.untimed += calls;
        self.untimed > self.reading_interval
    }

    /// Whether to time a run of calls whose length is not known yet. Follow it with [`Meter::count`].
    #[inline]
    pub fn is_due(&self) -> bool {
        self.untimed >= self.reading_interval
    }

    /// Counts `calls` that have run, and began at `started` if they were timed.
    #[inline]
    pub fn count(&mut self, calls: usize, started: Option<Instant>) {
        self.untimed += calls;
        if let Some(started) = started.filter(|_| calls > 0) {
            self.record(calls, started.elapsed());
        }
    }

    pub fn record(&mut self, calls: usize, took: Duration) {
        let reading = (nanos(took) as f32 / calls.max(1) as f32).max(0.01);
        let average = (self.nanos_per_call > 0.0).then_some(f64::from(self.nanos_per_call));
        self.nanos_per_call = AVERAGE.update(average, f64::from(reading)) as f32;
        let skipped = std::mem::take(&mut self.untimed).saturating_sub(calls);
        self.busy += took + Duration::from_nanos(self.estimate(skipped));
        self.reading_interval = CALLS_PER_READING.min((NANOS_PER_READING / self.nanos_per_call) as usize);
    }
}
