//! A shortcut for the plan of a huge, heavy body among many small ones, in an exact space.
//!
//! Each blow changes such a *giant's* path, so it would search all its neighbours again after each one. But the
//! path changes very little. So the giant keeps an older path, and for each neighbour the time at which that comes
//! near it. While the giant stays close to the older path, only the neighbours that come near soonest need a look.
//!
//! Invariant: the shortcut gives the very plan that the whole search would. So it is not saved.

use std::collections::BTreeSet;

use desk_core::Time;
use glam::DVec2;
use rustc_hash::FxHashMap;

use super::rules::MOST_NEIGHBOURS;
use super::state::{Mover, State};
use crate::parts::space::describe::Shape;
use crate::parts::space::geometry::{Bounds, Hull, Path, later, resolution, seconds};
use crate::parts::space::tables::{Index, Key};

/// Each giant adds a little to every other body's plan.
const MOST_GIANTS: usize = 32;
/// Blows from a body that is not this many times as light would soon take the giant off its older path.
const LIGHTER: f64 = 256.0;

/// When other bodies come near a shape that follows a path.
#[derive(Clone)]
pub struct Approaches {
    shape: Shape,
    path: Path,
    /// How near is near.
    slack: f64,
    /// Holds the shape and its slack until the time `until`.
    region: Bounds,
    until: Time,
    in_order: BTreeSet<(Time, u32)>,
    time_of: FxHashMap<u32, Time>,
}

impl Approaches {
    /// The bodies that come near, and when, soonest first. Some of them may have left the space.
    pub fn iter(&self) -> impl Iterator<Item = (Time, u32)> {
        self.in_order.iter().copied()
    }

    /// Whether the list has all that `giant` can touch from `now` to `end`.
    pub fn hold_for(&self, giant: &Mover, now: Time, end: Time) -> bool {
        let drift = giant.path.from(now).relative_to(&self.path.from(now));
        // The rest of the slack is for rounding errors.
        let allowed = Bounds::around(DVec2::ZERO, DVec2::splat(self.slack / 2.0));
        giant.shape == self.shape
            && end <= self.until
            && allowed.contains(&drift.sweep(seconds(now, end) + 1e-9))
    }

    /// Brings a body's entry up to date with its path and its lease. `None` is for a body that has left.
    pub fn note(&mut self, number: u32, body: Option<&Mover>, now: Time) {
        if let Some(time) = self.time_of.remove(&number) {
            self.in_order.remove(&(time, number));
        }
        if let Some(time) = body.and_then(|body| self.approach_of(body, now)) {
            self.time_of.insert(number, time);
            self.in_order.insert((time, number));
        }
    }

    fn approach_of(&self, body: &Mover, now: Time) -> Option<Time> {
        if !body.bounds.overlaps(&self.region) {
            return None;
        }
        let near = Hull::of_shapes(&body.shape, &self.shape).grown(self.slack);
        let relative = body.path.from(now).relative_to(&self.path.from(now));
        if near.separation(relative.at).gap <= 0.0 {
            return Some(now);
        }
        let limit = body.horizon(self.until, now) + 1e-6;
        near.first_touch(&relative, limit, 0.0).map(|t| later(now, t))
    }
}

/// By the giants' numbers.
#[derive(Clone, Default)]
pub struct Giants(Vec<(u32, Approaches)>);

impl Giants {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, number: u32) -> Option<Approaches> {
        let place = self.0.iter().position(|(giant, _)| *giant == number)?;
        Some(self.0.swap_remove(place).1)
    }

    pub fn put_back(&mut self, number: u32, approaches: Approaches) {
        self.0.push((number, approaches));
    }

    /// For a body that has a new plan.
    #[inline]
    pub fn note(&mut self, number: u32, body: &Mover, now: Time) {
        for (_, approaches) in self.0.iter_mut().filter(|(giant, _)| *giant != number) {
            approaches.note(number, Some(body), now);
        }
    }

    /// Makes a body a giant if enough of the `neighbours` in its lease are small and light.
    #[cold]
    pub fn consider(&mut self, number: u32, neighbours: &[Key], state: &State, index: &Index, now: Time) {
        let giant = &state.bodies[number];
        let bodies = neighbours.iter().filter_map(Key::body).map(|other| &state.bodies[other]);
        let small = bodies.filter(|other| giant.dwarfs(other) && giant.mass > LIGHTER * other.mass);
        if self.0.len() == MOST_GIANTS || small.clone().count() <= MOST_NEIGHBOURS {
            return;
        }
        // More slack lets the older path serve for longer, and makes more neighbours count as near at any moment.
        let slack_for = |other: &Mover| other.size() * (other.mass / giant.mass).sqrt();
        let rounding = resolution(giant.bounds.low) + resolution(giant.bounds.high);
        let slack = small.map(slack_for).fold(0.0, f64::max) + 1e3 * rounding;
        let mut approaches = Approaches {
            shape: giant.shape,
            path: giant.path,
            slack,
            region: giant.bounds.grown(DVec2::splat(slack)),
            until: giant.lease,
            in_order: BTreeSet::new(),
            time_of: FxHashMap::default(),
        };
        for other in index.sorted(&approaches.region, u32::MAX).iter().filter_map(Key::body) {
            if other != number {
                approaches.note(other, state.bodies.get(other), now);
            }
        }
        self.0.push((number, approaches));
    }
}
