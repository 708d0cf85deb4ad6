//! The wall clock, real or fake.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

type Model = Box<dyn Fn(&str, f64) -> Duration + Send + Sync>;

/// The time outside the world, counted from when the clock was made. Clones tell the same time.
#[derive(Clone)]
pub struct Clock(Source);

#[derive(Clone)]
enum Source {
    Real(Instant),
    Fake(Arc<(Mutex<Duration>, Model)>),
}

impl Clock {
    /// The machine's clock.
    pub fn real() -> Self {
        Self(Source::Real(Instant::now()))
    }

    /// A clock for tests, which moves only when it is slept on or work is done.
    ///
    /// `cost` says how long work takes. In each frame it is asked about each kind that ran, by name,
    /// with its count of samples and events; about `"wave"`, with its count of cell updates; and about
    /// `"draw"`, with its count of shapes.
    pub fn fake(cost: impl Fn(&str, f64) -> Duration + Send + Sync + 'static) -> Self {
        Self(Source::Fake(Arc::new((Mutex::default(), Box::new(cost)))))
    }

    /// The time that has passed.
    pub fn now(&self) -> Duration {
        match &self.0 {
            Source::Real(start) => start.elapsed(),
            Source::Fake(fake) => *fake.0.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }

    /// Returns once the clock reads `time` or later.
    pub fn sleep_until(&self, time: Duration) {
        match &self.0 {
            Source::Real(_) => std::thread::sleep(time.saturating_sub(self.now())),
            Source::Fake(fake) => {
                let mut now = fake.0.lock().unwrap_or_else(PoisonError::into_inner);
                *now = time.max(*now);
            }
        }
    }

    /// What some work cost: as `measured`, or as modelled, in which case that time now passes.
    pub(crate) fn charge(&self, part: &str, units: f64, measured: Duration) -> Duration {
        let Source::Fake(fake) = &self.0 else { return measured };
        let cost = fake.1(part, units);
        self.sleep_until(self.now() + cost);
        cost
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Clock at {:?}", self.now())
    }
}
