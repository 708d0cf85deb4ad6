//! The clock of an object that has been slowed down or sped up.
//!
//! Invariant: waits round up and the clock rounds down, so when a timer fires, at least its whole delay
//! has passed on its owner's clock, however often the pace has changed meanwhile.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Grid, Time, nanos};

/// A pace of 1. Thousandths, and all fractions down to sixteenths, are whole numbers of these parts.
const ONE: u64 = 720_720_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Pace {
    /// The pace, in units of `1 / ONE`.
    parts: u64,
    /// When the pace was set, and what the object's clock read then.
    since: Time,
    clock: Time,
    /// The time on the object's clock from its last sample to `since`.
    unsampled: Duration,
}

impl Pace {
    pub const USUAL: Self =
        Self { parts: ONE, since: Time::ZERO, clock: Time::ZERO, unsampled: Duration::ZERO };

    /// Converts a pace to parts. Returns `None` outside 0.001 to 1000.
    pub fn parts_of(factor: f64) -> Option<u64> {
        (0.001..=1000.0).contains(&factor).then(|| (factor * ONE as f64).round() as u64)
    }

    /// Whether a pace that was loaded from a save is possible.
    pub fn is_sound(&self, now: Time) -> bool {
        (ONE / 1000..=ONE * 1000).contains(&self.parts)
            && self.since <= now
            && self.unsampled.as_secs() < 1 << 40
    }

    pub fn factor(&self) -> f64 {
        self.parts as f64 / ONE as f64
    }

    /// The same clock, continuing from `now` at another pace. `sampled` is the object's last sample.
    pub fn changed(&self, parts: u64, now: Time, sampled: Time) -> Self {
        Self { parts, since: now, clock: self.clock(now), unsampled: self.between(sampled, now) }
    }

    /// What the object's clock reads when the world's clock reads `now`.
    pub fn clock(&self, now: Time) -> Time {
        let passed = u128::from(nanos(now - self.since)) * u128::from(self.parts) / u128::from(ONE);
        self.clock + Duration::from_nanos(passed.try_into().unwrap_or(u64::MAX))
    }

    /// The time on the object's clock between two of the world's times. If `first` is before the pace
    /// was set, it must be the time of the object's last sample.
    pub fn between(&self, first: Time, last: Time) -> Duration {
        let before = if first < self.since { self.unsampled } else { Duration::ZERO };
        before + (self.clock(last) - self.clock(first))
    }

    /// How much of the world's time passes while `own` passes on the object's clock.
    pub fn stretch(&self, own: Duration) -> Duration {
        let stretched = (u128::from(nanos(own)) * u128::from(ONE)).div_ceil(self.parts.into());
        Duration::from_nanos(stretched.try_into().unwrap_or(u64::MAX))
    }

    fn due_after(&self, now: Time, delay: Duration) -> Time {
        if nanos(delay) == u64::MAX {
            return Time::FOREVER;
        }
        let due = now + self.stretch(delay);
        if due <= Time::MAX {
            return due;
        }
        let left_at_the_end = delay.saturating_sub(self.between(now, Time::MAX));
        (Time::MAX + left_at_the_end.max(Duration::from_nanos(1))).min(Time::FOREVER)
    }

    /// Converts ticks on the object's clock to ticks on the world's clock.
    pub fn in_world(&self, grid: Grid) -> Grid {
        grid.stretched(ONE, self.parts)
    }

    /// Converts ticks on the world's clock to ticks on the object's clock.
    pub fn as_own(&self, grid: Grid) -> Grid {
        grid.stretched(self.parts, ONE)
    }
}

/// When a timer is due that waits for `delay` on the clock of an object with this pace.
///
/// Past [`Time::MAX`] the world's clock does not run, so the part of the delay that is left then is not
/// stretched. A later change of pace can therefore bring the timer back exactly.
#[inline]
pub(crate) fn due_after(now: Time, delay: Duration, pace: Option<&Pace>) -> Time {
    match pace {
        None => (now + delay).min(Time::FOREVER),
        Some(pace) => pace.due_after(now, delay),
    }
}

/// The inverse of [`due_after`]: the time on the object's clock until `due`.
pub(crate) fn time_left(now: Time, due: Time, pace: Option<&Pace>) -> Duration {
    match pace {
        _ if due >= Time::FOREVER => Duration::MAX,
        None => due - now,
        Some(pace) => pace.between(now, due.min(Time::MAX)) + (due - Time::MAX),
    }
}
