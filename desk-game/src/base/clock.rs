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
    /// `"draw"`, with its count of shapes. A [chore](crate::jobs::Chore) is asked about by its knob's name and value.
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

    pub(crate) fn is_real(&self) -> bool {
        matches!(self.0, Source::Real(_))
    }

    /// What a fake clock says that some work costs.
    pub(crate) fn modelled(&self, part: &str, units: f64) -> Option<Duration> {
        if let Source::Fake(fake) = &self.0 { Some(fake.1(part, units)) } else { None }
    }

    /// What some work cost: as `measured`, or as modelled, in which case that time now passes.
    pub(crate) fn charge(&self, part: &str, units: f64, measured: Duration) -> Duration {
        let Some(cost) = self.modelled(part, units) else { return measured };
        self.sleep_until(self.now() + cost);
        cost
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Clock at {:?}", self.now())
    }
}
