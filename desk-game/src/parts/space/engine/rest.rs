//! Sliding, sleeping and waking. Exact bouncing alone would never end; these rules bound the work, and
//! bring a body with friction to a rest that costs nothing.
//!
//! Speeds and times are for a disc of 0.1 m under 9.81 m/s². Others scale as free fall does.

use std::time::Duration;

use desk_core::Time;
use glam::DVec2;

use super::{Engine, Mode, Mover, Notice};
use crate::parts::space::Rested;
use crate::parts::space::index::Key;
use crate::parts::space::path::{Bounds, later, no_earlier};
use crate::parts::space::roots::first_on_line;

/// Things part at this speed or more, so that time passes between their contacts.
pub(super) const LEAST_PARTING: f64 = 0.05;
/// A slower rebound from a supporting face becomes a slide...
pub(super) const SLIDE_BELOW: f64 = 0.1;
/// ...unless the window has this many contacts, as in a corner or a pile.
pub(super) const MOST_BEFORE_SLIDE: u32 = 4;
/// To a slower hit, a sleeper is a wall.
pub(super) const WAKES: f64 = 0.5;
/// A contact opens a window of this many seconds.
const WINDOW: f64 = 0.05;
/// More contacts in a window pin a disc until it ends.
const MOST_CONTACTS: u32 = 64;
/// A supported disc sleeps after this many contacts near one spot. Barely moving is not enough: a slow
/// slider does that, and so does a ball at the top of its bounce.
const CONTACTS_TO_SLEEP: u32 = 8;
/// The sine of the slope within which a neighbour is beside a disc rather than below it.
const LEVEL: f64 = 0.05;
/// Near, in radii.
pub(super) const NEAR: f64 = 0.02;

impl Mover {
    fn weight(&self) -> f64 {
        if self.gravity == DVec2::ZERO { 1.0 } else { self.gravity.length() / 9.81 }
    }

    pub(super) fn speed_unit(&self) -> f64 {
        (10.0 * self.radius * self.weight()).sqrt()
    }

    pub(super) fn contacts_in_window(&self, now: Time) -> u32 {
        self.window.filter(|window| window.0 > now).map_or(0, |window| window.1)
    }
}

impl Engine {
    pub(super) fn count_contact(&mut self, number: u32, now: Time) {
        let (disc, exact) = (&mut self.state.discs[number], self.state.exact);
        let pause = || no_earlier(now, WINDOW * (10.0 * disc.radius / disc.weight()).sqrt());
        let count = disc.contacts_in_window(now) + 1;
        let end = match disc.window {
            Some((end, _)) if count > 1 => end,
            _ if exact.is_some() => now + Duration::from_nanos(1),
            _ => pause(),
        };
        let pin = (count > exact.unwrap_or(MOST_CONTACTS) && !disc.is_fixed())
            .then(|| if exact.is_some() { pause() } else { end });
        disc.window = Some((end, count));
        disc.spot = if disc.path.at.distance_squared(disc.spot.0) > (NEAR * disc.radius).powi(2) {
            (disc.path.at, 1)
        } else {
            (disc.spot.0, disc.spot.1.saturating_add(1))
        };
        if let Some(until) = pin {
            self.notices.push((disc.owner, Notice::Pinned(disc.path.from(now).velocity)));
            self.state.pins += 1;
            self.set_path(
                number,
                Mode::Held { wall: None, until, then: DVec2::ZERO },
                DVec2::ZERO,
                DVec2::ZERO,
                now,
            );
        }
    }

    /// Says whether it has fallen asleep.
    pub(super) fn end_window(&mut self, number: u32, now: Time) -> bool {
        let disc = &mut self.state.discs[number];
        disc.window = None;
        let is_jammed = disc.spot.1 >= CONTACTS_TO_SLEEP
            && disc.path.from(now).at.distance(disc.spot.0) <= NEAR * disc.radius;
        let sleeps = is_jammed && self.state.exact.is_none() && self.is_supported(number, now);
        if sleeps {
            self.rest(number, Mode::Asleep, DVec2::ZERO, now);
        }
        sleeps
    }

    /// Whether something that stands still is just below it, or it is wedged between two such things.
    fn is_supported(&mut self, number: u32, now: Time) -> bool {
        let disc = &self.state.discs[number];
        let (at, reach) = (disc.path.from(now).at, (1.0 + NEAR) * disc.radius);
        let (Some(down), mut wedged) = (disc.pull.try_normalize(), [false; 2]) else { return false };
        let mut holds = |point: DVec2, radius: f64| {
            let (toward, touches) = ((point - at).normalize_or_zero(), point.distance(at) <= reach + radius);
            wedged[usize::from(toward.perp_dot(down) > 0.0)] |= touches && toward.dot(down) > -LEVEL;
            (touches && toward.dot(down) > LEVEL) || wedged == [true; 2]
        };
        self.index.find(&Bounds::around(at, reach), disc.filter.mask, usize::MAX, &mut self.found);
        self.found.iter().any(|&key| match key {
            Key::Disc(other) => {
                let other = &self.state.discs[other];
                other.mode.is_resting()
                    && other.path.is_still()
                    && disc.filter.meets(other.filter)
                    && holds(other.path.at, other.radius)
            }
            Key::Face(wall, face) => {
                let barrier = &self.state.walls[wall];
                barrier.path.is_still()
                    && disc.filter.meets(barrier.wall.filter)
                    && holds(barrier.nearest(face, at, now), 0.0)
            }
            Key::Zone(_) => false,
        })
    }

    pub(super) fn rest(&mut self, number: u32, mode: Mode, carried: DVec2, now: Time) {
        let was_resting = self.state.discs[number].mode.is_resting();
        self.set_path(number, mode, carried, DVec2::ZERO, now);
        let disc = &mut self.state.discs[number];
        disc.anchor = disc.anchor.or(Some(disc.path.at).filter(|_| carried == DVec2::ZERO));
        disc.spot.1 = 0;
        if !was_resting {
            self.notices.push((disc.owner, Notice::Rested(Rested { at: disc.path.at })));
        }
    }

    /// It has left the place where it rested, so what slept on it wakes.
    pub(super) fn stray(&mut self, number: u32, now: Time) {
        let disc = &mut self.state.discs[number];
        let Some(anchor) = disc.anchor.take() else { return };
        let reach = (1.0 + NEAR) * disc.radius;
        for other in self.discs_in(Bounds::around(anchor, reach)) {
            let its = &self.state.discs[other];
            let (toward, gap) = (anchor - its.path.at, reach + (1.0 + 2.0 * NEAR) * its.radius);
            if other != number
                && its.mode == Mode::Asleep
                && toward.length() <= gap
                && toward.dot(its.pull) > -2.0 * LEVEL * gap * its.pull.length()
            {
                self.launch(other, DVec2::ZERO, now);
            }
        }
    }

    pub(super) fn end_mode(&mut self, number: u32, now: Time) {
        let mode = self.state.discs[number].mode;
        match mode {
            Mode::Sliding { wall, face, stops: true, .. }
                if self.slide(number, wall, face, self.state.walls[wall].path.velocity, now) => {}
            Mode::Held { wall: None, .. } if self.end_window(number, now) => {}
            Mode::Held { then, .. } => self.launch(number, then, now),
            _ => self.launch(number, self.state.discs[number].path.from(now).velocity, now),
        }
    }

    /// Lets a disc that has been steered slide on, if its new velocity is along the face.
    pub(super) fn keeps_to(&mut self, number: u32, wall: u32, face: u32, velocity: DVec2, now: Time) -> bool {
        let ([a, b], relative) =
            (self.state.walls[wall].face(face, now), velocity - self.state.walls[wall].path.velocity);
        relative.perp_dot((b - a).normalize()).abs() <= 1e-9 * relative.length()
            && self.slide(number, wall, face, velocity, now)
    }

    /// Sets it sliding or stopped on a face, if that supports it.
    pub(super) fn slide(&mut self, number: u32, wall: u32, face: u32, velocity: DVec2, now: Time) -> bool {
        let (disc, barrier) = (&self.state.discs[number], &self.state.walls[wall]);
        let ([a, b], at, carried) = (barrier.face(face, now), disc.path.from(now).at, barrier.path.velocity);
        let (length, along) = (a.distance(b), (b - a).normalize());
        let (place, load) = (along.dot(at - a), -along.perp_dot(disc.pull) * along.perp_dot(at - a).signum());
        if load <= 0.0 || !(0.0..=length).contains(&place) {
            return false;
        }
        let (slope, grip) =
            (along.dot(disc.pull), disc.material.friction.min(barrier.wall.material.friction) * load);
        let speed = Some(along.dot(velocity - carried))
            .filter(|speed| speed.abs() > 1e-9 * disc.speed_unit())
            .unwrap_or(0.0);
        if speed == 0.0 && slope.abs() <= grip {
            self.rest(number, Mode::Stopped { wall, face }, carried, now);
            return true;
        }
        let way = if speed == 0.0 { slope.signum() } else { speed.signum() };
        let (pull, room) = (slope - way * grip, if way > 0.0 { length - place } else { place });
        let stop = if pull * way < 0.0 { no_earlier(now, -speed / pull) } else { Time::MAX };
        let end =
            first_on_line(room, -way * speed, -way * pull).map_or(Time::MAX, |t| later(now, t + 1.5e-9));
        let mode = Mode::Sliding { wall, face, until: stop.min(end), stops: stop < end };
        self.set_path(number, mode, carried + along * speed, along * pull, now);
        true
    }
}
