//! Values that change steadily with no events, and places that follow a body.

use std::ops::{Add, Mul};
use std::time::Duration;

use desk_core::{Context, Id, Object, Rate, Time};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::parts::space::Space;

/// How often a body that is followed is looked at. In between, it is taken to keep its velocity.
const FOLLOW_HZ: u32 = 30;

/// A value that goes in a straight line to another, and stays there.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Glide<V> {
    from: V,
    to: V,
    start: Time,
    length: Duration,
}

impl<V: Copy + Add<Output = V> + Mul<f64, Output = V>> Glide<V> {
    pub fn new(from: V, to: V, start: Time, length: Duration) -> Self {
        Self { from, to, start, length }
    }

    pub fn still(value: V) -> Self {
        Self::new(value, value, Time::ZERO, Duration::ZERO)
    }

    pub fn at(&self, time: Time) -> V {
        let passed = time - self.start;
        if passed >= self.length {
            return self.to;
        }
        let share = passed.div_duration_f64(self.length);
        self.from * (1.0 - share) + self.to * share
    }

    /// Goes on from wherever the value is `now`.
    pub fn turn_to(&mut self, to: V, now: Time, length: Duration) {
        *self = Self::new(self.at(now), to, now, length);
    }
}

/// Where a speaker or a listener is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Place {
    path: Option<Glide<DVec2>>,
    /// The owner of the body that is followed.
    pub followed: Option<Id>,
}

/// An order to change a place.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Move {
    To(DVec2, Duration),
    Follow(Id),
}

impl Move {
    pub fn to<T: Object>(place: DVec2, over: Duration, cx: &Context<T>) -> Self {
        if !place.is_finite() {
            cx.fail(format!("a sound or a listener cannot move to {place}; give a finite place"));
        }
        Self::To(place, over)
    }
}

impl Place {
    pub fn new(at: Option<DVec2>) -> Self {
        Self { path: at.map(Glide::still), followed: None }
    }

    pub fn at(&self, time: Time) -> Option<DVec2> {
        self.path.map(|path| path.at(time))
    }

    pub fn obey<T: Object>(&mut self, order: Move, cx: &mut Context<T>) {
        match order {
            Move::To(place, over) => {
                self.followed = None;
                cx.stop_sampling();
                self.path.get_or_insert(Glide::still(place)).turn_to(place, cx.now(), over);
            }
            Move::Follow(id) => {
                self.followed = Some(id);
                cx.sample_at(Rate::hz(FOLLOW_HZ));
                self.look(cx);
            }
        }
    }

    /// Catches up with the body that is followed. Returns whether the path has changed.
    pub fn sample<T: Object>(&mut self, cx: &mut Context<T>) -> bool {
        self.followed = self.followed.filter(|&id| cx.exists(id));
        if self.followed.is_none() {
            cx.stop_sampling();
        }
        self.look(cx)
    }

    fn look<T: Object>(&mut self, cx: &Context<T>) -> bool {
        let Some(body) = self.followed.and_then(|id| Space::of(cx).body(id)) else { return false };
        if body.velocity == DVec2::ZERO && self.path.is_some_and(|path| [path.from, path.to] == [body.at; 2])
        {
            return false;
        }
        let period = Rate::hz(FOLLOW_HZ).period();
        let next = body.at + body.velocity * period.as_secs_f64();
        self.path = Some(Glide::new(body.at, next, cx.now(), period));
        true
    }
}
