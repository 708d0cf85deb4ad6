//! The wall clock, real or fake.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use desk_core::platform::Instant;

/// Says how long a named part of the work takes, for a number of units.
type CostModel = Box<dyn Fn(&str, f64) -> Duration + Send + Sync>;

/// The time outside the world, counted from when the clock was made. Clones tell the same time.
#[derive(Clone)]
pub struct Clock(Source);

#[derive(Clone)]
enum Source {
    Real(Instant),
    Fake(Arc<FakeClock>),
}

struct FakeClock {
    now: Mutex<Duration>,
    cost: CostModel,
}

impl FakeClock {
    fn now(&self) -> MutexGuard<'_, Duration> {
        self.now.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clock {
    /// The machine's clock.
    pub fn real() -> Self {
        Self(Source::Real(Instant::now()))
    }

    /// A clock for tests, which moves only when it is slept on or when work is done.
    ///
    /// `cost` says how long work takes. In each frame it is called with a name and a count:
    ///
    /// | Name | Count |
    /// |---|---|
    /// | The name of each kind that ran | Its samples and events |
    /// | `"wave"` | Cell updates |
    /// | `"draw"` | Shapes in the picture |
    /// | The name of a [chore](crate::jobs::Chore)'s knob | The knob's value |
    pub fn fake(cost: impl Fn(&str, f64) -> Duration + Send + Sync + 'static) -> Self {
        let clock = FakeClock { now: Mutex::default(), cost: Box::new(cost) };
        Self(Source::Fake(Arc::new(clock)))
    }

    /// The time that has passed.
    pub fn now(&self) -> Duration {
        match &self.0 {
            Source::Real(start) => start.elapsed(),
            Source::Fake(fake) => *fake.now(),
        }
    }

    /// Returns once the clock reads `time` or later.
    pub fn sleep_until(&self, time: Duration) {
        match &self.0 {
            Source::Real(_) => desk_core::platform::sleep(time.saturating_sub(self.now())),
            Source::Fake(fake) => {
                let mut now = fake.now();
                *now = time.max(*now);
            }
        }
    }

    pub(crate) fn is_real(&self) -> bool {
        matches!(self.0, Source::Real(_))
    }

    /// The cost of some work on a fake clock. `None` on the real clock.
    pub(crate) fn modelled(&self, part: &str, units: f64) -> Option<Duration> {
        match &self.0 {
            Source::Real(_) => None,
            Source::Fake(fake) => Some((fake.cost)(part, units)),
        }
    }

    /// The cost of work that has just been done. On the real clock that is `measured`. A fake clock asks its
    /// model instead, and moves on by that much.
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
