//! The world's clock and the rates at which objects sample it.
//!
//! Invariant: a time is a whole number of nanoseconds, so times on day 400 are as exact as in the first second.

mod pace;
mod rate;

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use pace::{Pace, due_after, time_left};
pub(crate) use rate::Grid;
pub use rate::Rate;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// A moment on a world's clock, in nanoseconds from zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(u64);

impl Time {
    /// Where a clock starts, unless the world is built with another start.
    pub const ZERO: Self = Self(0);

    /// The last moment a world can reach: about 292 years.
    pub const MAX: Self = Self(i64::MAX as u64);

    /// When a timer is due if its delay is too long to represent. Timers may be due after [`Time::MAX`],
    /// where they never fire, but never after this.
    pub(crate) const FOREVER: Self = Self(u64::MAX - 2);

    /// Later than any event.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// The moment `nanos` nanoseconds from zero.
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// The moment `millis` milliseconds from zero.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// The moment `secs` seconds from zero.
    pub const fn from_secs(secs: u64) -> Self {
        Self(secs.saturating_mul(NANOS_PER_SECOND))
    }

    /// The moment `secs` seconds from zero, rounded to the nearest nanosecond. A number that is too large
    /// gives a time past [`Time::MAX`], as it does for [`from_secs`](Self::from_secs).
    ///
    /// ```
    /// use desk_core::Time;
    ///
    /// assert_eq!(Time::from_secs_f64(1.76), Time::from_millis(1760));
    /// ```
    ///
    /// # Panics
    /// If `secs` is negative or NaN, as [`Duration::from_secs_f64`] does.
    #[track_caller]
    pub fn from_secs_f64(secs: f64) -> Self {
        assert!(secs >= 0.0, "a time cannot be {secs} seconds from zero");
        Self::ZERO + Duration::try_from_secs_f64(secs).unwrap_or(Duration::MAX)
    }

    /// Nanoseconds from zero.
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// Seconds from zero. Subtract two times first where the clock may be large.
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / NANOS_PER_SECOND as f64
    }
}

/// The sum may be later than [`Time::MAX`], and saturates. A world reports the overflow when it is given
/// such a time.
impl Add<Duration> for Time {
    type Output = Self;

    #[inline]
    fn add(self, delay: Duration) -> Self {
        Self(self.0.saturating_add(nanos(delay)))
    }
}

/// The time from `earlier` to `self`, or zero if `earlier` is later.
impl Sub for Time {
    type Output = Duration;

    #[inline]
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = format!(".{:09}", self.0 % NANOS_PER_SECOND);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        write!(f, "{}{fraction} s", self.0 / NANOS_PER_SECOND)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A duration in nanoseconds, saturating.
#[inline]
pub(crate) const fn nanos(duration: Duration) -> u64 {
    // Without saturation, the compiler can cancel a `Duration::from_nanos`, and its division with it.
    if duration.as_secs() < u64::MAX / NANOS_PER_SECOND {
        return duration.as_secs() * NANOS_PER_SECOND + duration.subsec_nanos() as u64;
    }
    duration.as_secs().saturating_mul(NANOS_PER_SECOND).saturating_add(duration.subsec_nanos() as u64)
}
