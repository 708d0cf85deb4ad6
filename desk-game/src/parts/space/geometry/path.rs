//! Motion at constant acceleration, and the boxes that hold it.

use std::time::Duration;

use desk_core::Time;
use glam::DVec2;
use serde::{Deserialize, Serialize};

pub const NANOSECOND: Duration = Duration::from_nanos(1);

/// The seconds from one time to another, which may be earlier.
#[inline]
pub fn seconds(from: Time, to: Time) -> f64 {
    (to.as_nanos() as i64 - from.as_nanos() as i64) as f64 * 1e-9
}

/// The time `seconds` after `from`, rounded down to a nanosecond. [`Time::MAX`] stands for never.
#[inline]
pub fn later(from: Time, seconds: f64) -> Time {
    Time::from_nanos(from.as_nanos().saturating_add((seconds * 1e9) as u64)).min(Time::MAX)
}

/// Like [`later`], but rounded up.
#[inline]
pub fn no_earlier(from: Time, seconds: f64) -> Time {
    Time::from_nanos(from.as_nanos().saturating_add((seconds * 1e9).ceil() as u64)).min(Time::MAX)
}

/// A length that is safely greater than the rounding error of coordinates near `point`.
#[inline]
pub fn resolution(point: DVec2) -> f64 {
    8.0 * f64::EPSILON * point.abs().max_element()
}

/// A position and a velocity at the time `since`, and the constant acceleration from then on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path {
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

    /// The position `t` seconds after `since`.
    #[inline]
    pub fn after(&self, t: f64) -> DVec2 {
        self.at + (self.velocity + self.acceleration * (0.5 * t)) * t
    }

    /// The same curve, followed `pace` times as fast.
    #[cold]
    pub fn at_pace(self, pace: f64) -> Self {
        Self { velocity: self.velocity * pace, acceleration: self.acceleration * (pace * pace), ..self }
    }

    /// The path as seen from `other`, which must be counted from the same time.
    #[inline]
    pub fn relative_to(&self, other: &Self) -> Self {
        Self {
            since: self.since,
            at: self.at - other.at,
            velocity: self.velocity - other.velocity,
            acceleration: self.acceleration - other.acceleration,
        }
    }

    /// The path as seen from a fixed point.
    #[inline]
    pub fn seen_from(&self, point: DVec2) -> Self {
        Self { at: self.at - point, ..*self }
    }

    #[inline]
    pub fn is_still(&self) -> bool {
        self.velocity == DVec2::ZERO && self.acceleration == DVec2::ZERO
    }

    /// A number of seconds in which the path goes no further than `distance`.
    #[inline]
    pub fn time_within(&self, distance: f64) -> f64 {
        let speed = self.velocity.length();
        if self.acceleration == DVec2::ZERO {
            return distance / speed;
        }
        2.0 * distance / (speed + (speed * speed + 2.0 * self.acceleration.length() * distance).sqrt())
    }

    /// A box that holds the next `t` seconds. A parabola lies within the triangle of its two ends and the
    /// point at which their tangents cross.
    #[inline]
    pub fn sweep(&self, t: f64) -> Bounds {
        let bend = self.at + self.velocity * (0.5 * t);
        let end = self.after(t);
        Bounds { low: self.at.min(bend).min(end), high: self.at.max(bend).max(end) }
    }
}

/// An upright box, by its lowest and highest corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub low: DVec2,
    pub high: DVec2,
}

impl Bounds {
    pub fn around(centre: DVec2, extent: DVec2) -> Self {
        Self { low: centre - extent, high: centre + extent }
    }

    pub fn between(a: DVec2, b: DVec2) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    #[inline]
    pub fn grown(self, by: DVec2) -> Self {
        Self { low: self.low - by, high: self.high + by }
    }

    /// The box that holds both.
    #[inline]
    pub fn with(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The box that holds this one at every offset within `offsets`.
    pub fn moved_over(self, offsets: Self) -> Self {
        Self { low: self.low + offsets.low, high: self.high + offsets.high }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.low.x <= other.high.x)
            & (other.low.x <= self.high.x)
            & (self.low.y <= other.high.y)
            & (other.low.y <= self.high.y)
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        self.low.cmple(other.low).all() && other.high.cmple(self.high).all()
    }
}
