//! Motion at constant acceleration, and the boxes that hold it.

use desk_core::Time;
use glam::DVec2;
use serde::{Deserialize, Serialize};

#[inline]
pub(super) fn seconds(from: Time, to: Time) -> f64 {
    (to.as_nanos() as i64 - from.as_nanos() as i64) as f64 * 1e-9
}

/// Rounds down to a nanosecond. [`Time::MAX`] stands for never.
#[inline]
pub(super) fn later(from: Time, seconds: f64) -> Time {
    Time::from_nanos(from.as_nanos().saturating_add((seconds * 1e9) as u64)).min(Time::MAX)
}

/// Rounds up.
#[inline]
pub(super) fn no_earlier(from: Time, seconds: f64) -> Time {
    Time::from_nanos(from.as_nanos().saturating_add((seconds * 1e9).ceil() as u64)).min(Time::MAX)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Path {
    pub since: Time,
    pub at: DVec2,
    pub velocity: DVec2,
    pub acceleration: DVec2,
}

impl Path {
    pub fn steady(since: Time, at: DVec2, velocity: DVec2) -> Self {
        Self { since, at, velocity, acceleration: DVec2::ZERO }
    }

    /// The same path, counted from `time`.
    #[inline]
    pub fn from(&self, time: Time) -> Self {
        let t = seconds(self.since, time);
        Self {
            since: time,
            at: self.after(t),
            velocity: self.velocity + self.acceleration * t,
            acceleration: self.acceleration,
        }
    }

    #[inline]
    pub fn after(&self, t: f64) -> DVec2 {
        self.at + (self.velocity + self.acceleration * (0.5 * t)) * t
    }

    /// The same curve, followed `pace` times as fast.
    #[cold]
    pub fn at_pace(self, pace: f64) -> Self {
        Self { velocity: self.velocity * pace, acceleration: self.acceleration * (pace * pace), ..self }
    }

    /// As seen from another that is counted from the same time.
    #[inline]
    pub fn relative_to(&self, other: &Self) -> Self {
        Self {
            since: self.since,
            at: self.at - other.at,
            velocity: self.velocity - other.velocity,
            acceleration: self.acceleration - other.acceleration,
        }
    }

    #[inline]
    pub fn is_still(&self) -> bool {
        self.velocity == DVec2::ZERO && self.acceleration == DVec2::ZERO
    }

    /// A time in which it goes no further than `distance`.
    #[inline]
    pub fn time_within(&self, distance: f64) -> f64 {
        let speed = self.velocity.length();
        if self.acceleration == DVec2::ZERO {
            return distance / speed;
        }
        2.0 * distance / (speed + (speed * speed + 2.0 * self.acceleration.length() * distance).sqrt())
    }

    /// Holds the next `t` seconds. A parabola lies within the triangle of its ends and their tangents.
    #[inline]
    pub fn sweep(&self, t: f64) -> Bounds {
        let (bend, end) = (self.at + self.velocity * (0.5 * t), self.after(t));
        Bounds { low: self.at.min(bend).min(end), high: self.at.max(bend).max(end) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Bounds {
    pub low: DVec2,
    pub high: DVec2,
}

impl Bounds {
    pub fn around(centre: DVec2, radius: f64) -> Self {
        Self { low: centre - radius, high: centre + radius }
    }

    #[inline]
    pub fn grown(self, by: f64) -> Self {
        Self { low: self.low - by, high: self.high + by }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.low.x <= other.high.x)
            & (other.low.x <= self.high.x)
            & (self.low.y <= other.high.y)
            & (other.low.y <= self.high.y)
    }
}
