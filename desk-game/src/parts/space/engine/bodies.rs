//! Bodies come, go, are given orders, and change from one mode to another.

use std::time::Duration;

use desk_core::{Id, Time};
use glam::DVec2;

use super::state::{Link, Mode, Mover, State, Steering};
use super::{Engine, Notice};
use crate::parts::space::describe::Disc;
use crate::parts::space::geometry::{Bounds, Path};
use crate::parts::space::tables::Key;

/// Guesses when a body's next order will come. A crowd asks the same question many times, so the last answer is kept.
#[derive(Clone, Default)]
pub struct Forecast(Option<(Time, Steering)>);

impl Forecast {
    /// For a body that had an order at `previous`, and has one `now`.
    #[inline]
    fn after(&mut self, previous: Time, now: Time) -> Steering {
        if let Some((asked, answer)) = self.0
            && (asked, answer.last) == (previous, now)
        {
            return answer;
        }
        let interval = (now - previous).max(Duration::from_millis(1));
        let answer = Steering { last: now, expected: now + interval.mul_f32(1.05) };
        self.0 = Some((previous, answer));
        answer
    }
}

impl Engine {
    /// A body that replaces another takes over its zones, so a zone that holds both is told nothing.
    pub fn add_body(&mut self, owner: Id, disc: &Disc, orders: u32, now: Time) {
        let mut body = Mover::new(owner, disc, self.state.gravity, now);
        body.orders = orders;
        body.cause = self.cause.map(|cause| (now, cause));
        let number = match self.body_of.get(&owner) {
            Some(&number) => {
                self.take_out(number, now);
                let old = &mut self.state.bodies[number];
                body.inside = std::mem::take(&mut old.inside);
                *old = body;
                number
            }
            None => self.state.bodies.insert(body),
        };
        self.index_body(number);
        self.attach_riders(number, disc, now);
        self.launch(number, disc.velocity, now);
        self.lift_off_faces(number, now);
    }

    pub(super) fn index_body(&mut self, number: u32) {
        let body = &mut self.state.bodies[number];
        body.node = self.index.insert(Key::Body(number), body.filter.layers, body.bounds);
        self.body_of.insert(body.owner, number);
        self.body_times.set(number, body.next_event());
    }

    pub fn remove_body(&mut self, owner: Id, now: Time) {
        let Some(number) = self.body_of.remove(&owner) else { return };
        self.take_out(number, now);
        self.leave_zones(number);
        self.drop_riders(owner);
        self.state.bodies.remove(number);
    }

    /// Ends all that other bodies have to do with this one.
    fn take_out(&mut self, number: u32, now: Time) {
        self.answer_contacts(number, now);
        self.detach(number);
        for pass in std::mem::take(&mut self.state.bodies[number].passes) {
            self.end_pass(number, pass.key);
        }
        self.index.remove(self.state.bodies[number].node);
        self.body_times.set(number, Time::MAX);
        self.giants.take(number);
    }

    /// A crowd is sampled in the order in which it entered, so the next few are fetched ahead.
    #[inline(always)]
    pub fn find_body(&self, owner: Id) -> Option<u32> {
        let number = *self.body_of.get(&owner)?;
        if let Some(soon) = self.state.bodies.get(number + 8) {
            soon.prefetch_motion();
        }
        Some(number)
    }

    /// Finds the body that an order is for, and counts the order.
    #[inline(always)]
    pub fn take_order(&mut self, owner: Id, now: Time) -> Option<u32> {
        let number = *self.body_of.get(&owner)?;
        self.state.prefetch_after(number);
        let body = &mut self.state.bodies[number];
        body.orders = body.orders.wrapping_add(1);
        self.answer_contacts(number, now);
        Some(number)
    }

    /// Has `change` alter the body's place, velocity and own acceleration, as its owner sees them.
    #[inline]
    pub fn steer(&mut self, number: u32, now: Time, change: impl FnOnce(&mut Path)) {
        let body = &mut self.state.bodies[number];
        let mut old = body.motion(now);
        let mut new = old;
        change(&mut new);
        if new == old {
            return;
        }
        if body.is_paced {
            old = old.at_pace(body.pace);
            new = new.at_pace(body.pace);
        }
        body.cause = self.cause.map(|cause| (now, cause));
        if new.acceleration != old.acceleration {
            body.pull = body.gravity + new.acceleration;
        }
        if now > body.steering.last {
            body.steering = self.forecast.after(body.steering.last, now);
        }
        if new.at != old.at {
            self.detach(number);
            self.move_to(number, new.at, now);
            self.lift_off_faces(number, now);
            self.go_on(number, new.velocity, now);
        } else if !(body.mode.is_fixed() && new.velocity == old.velocity) {
            self.change_velocity(number, new.velocity, now);
        }
    }

    /// Gives a body the shape, mass, material and layers of `disc`, where it is.
    pub fn alter(&mut self, number: u32, disc: &Disc, now: Time) {
        let body = &self.state.bodies[number];
        let Path { at, velocity, .. } = body.moment(now);
        let stays_fixed = body.mode.is_fixed();
        // What touches the body is sampled again. A change of shape or layers may also undo its own support.
        if body.mode.is_in_island() {
            self.join_island(number, velocity, now);
        }
        self.wake_neighbours(number, false);

        let body = &mut self.state.bodies[number];
        body.cause = self.cause.map(|cause| (now, cause));
        body.shape = disc.shape();
        body.mass = disc.mass;
        body.material = disc.material;
        body.filter = disc.filter;
        self.index.remove(body.node);
        self.index_body(number);
        self.attach_riders(number, disc, now);
        self.move_to(number, at, now);
        if !stays_fixed {
            self.change_velocity(number, velocity, now);
        }
    }

    /// Has a body keep to its path at another pace. A body that rests, or is carried, stays as it is.
    pub fn set_pace(&mut self, owner: Id, pace: f64, now: Time) {
        let Some(&number) = self.body_of.get(&owner) else { return };
        let body = &mut self.state.bodies[number];
        if body.pace == pace {
            return;
        }
        let new = body.motion(now).at_pace(pace);
        if let Mode::Held { then, .. } = &mut body.mode {
            *then *= pace / body.pace;
        }
        if body.gravity != DVec2::ZERO {
            body.gravity = self.state.gravity * (pace * pace);
        }
        body.pull = body.gravity + new.acceleration;
        body.pace = pace;
        body.is_paced = pace != 1.0;
        if body.driver.is_some() && body.ground.is_some() {
            let velocity = body.moment(now).velocity;
            self.change_velocity(number, velocity, now);
        } else if !body.is_resting && !body.mode.is_fixed() {
            self.change_velocity(number, new.velocity, now);
        }
    }

    /// Carries out an order. A body in an island stays in it.
    #[inline]
    pub(super) fn change_velocity(&mut self, number: u32, velocity: DVec2, now: Time) {
        let body = &mut self.state.bodies[number];
        if body.mode.defers() {
            body.deferred = velocity - body.path.from(now).velocity;
            body.calm_samples = 0;
        } else if body.mode.is_in_island() {
            self.join_island(number, velocity, now);
        } else {
            self.go_on(number, velocity, now);
        }
    }

    /// Gives a body a closed-form path: along the walls that it is on if it can, or else in flight.
    #[inline]
    pub(super) fn go_on(&mut self, number: u32, velocity: DVec2, now: Time) {
        let body = &self.state.bodies[number];
        if body.driver.is_some() {
            self.walk_or_join(number, velocity, now);
        } else if !(matches!(body.mode, Mode::Sliding { .. }) && self.slide_on(number, velocity, now)) {
            self.launch(number, velocity, now);
        }
    }

    /// Sets a body in free flight.
    #[inline]
    pub(super) fn launch(&mut self, number: u32, velocity: DVec2, now: Time) {
        if self.state.bodies[number].mode != Mode::Free {
            self.detach(number);
        }
        self.set_path(number, Mode::Free, velocity, self.state.bodies[number].pull, now);
    }

    /// Takes a body off whatever it is on, and out of its island.
    pub(super) fn detach(&mut self, number: u32) {
        let mode = self.state.bodies[number].mode;
        if mode.is_in_island() || mode.is_fixed() {
            self.wake_neighbours(number, true);
        }
        self.state.bodies[number].unlink();
    }

    /// Asks for a sample of the bodies that are linked to this one. The bodies of a large island will have one soon enough.
    pub(super) fn wake_neighbours(&mut self, number: u32, unlinks: bool) {
        for other in self.bodies_in(self.state.bodies[number].bounds) {
            if other == number || !self.state.are_linked(number, other) {
                continue;
            }
            let neighbour = &mut self.state.bodies[other];
            if unlinks {
                neighbour.links.retain(|link| link.key != Key::Body(number));
            }
            if !neighbour.mode.defers() {
                self.request_sample(other);
            }
        }
    }

    /// Puts a body in an island, which is sampled later in this instant.
    pub(super) fn join_island(&mut self, number: u32, velocity: DVec2, now: Time) {
        self.set_path(number, Mode::Joining, velocity, DVec2::ZERO, now);
        self.state.bodies[number].deferred = DVec2::ZERO;
        self.request_sample(number);
    }

    pub(super) fn request_sample(&mut self, number: u32) {
        let body = &mut self.state.bodies[number];
        if body.mode.is_in_island() && !body.wants_sample {
            body.wants_sample = true;
            self.state.to_sample.push(number);
        }
    }

    /// Links a body to what it has met. `normal` points toward the body.
    pub(super) fn add_link(&mut self, number: u32, key: Key, normal: DVec2) {
        let (holder, link) = match key {
            Key::Body(other) if self.state.holds_link(other, number) => {
                (other, Link::new(Key::Body(number), -normal))
            }
            _ => (number, Link::new(key, normal)),
        };
        let links = &mut self.state.bodies[holder].links;
        if let Err(place) = links.binary_search_by_key(&link.key, |link| link.key) {
            links.insert(place, link);
        }
    }

    #[inline]
    pub(super) fn set_path(
        &mut self,
        number: u32,
        mode: Mode,
        velocity: DVec2,
        acceleration: DVec2,
        now: Time,
    ) {
        self.set_unplanned_path(number, mode, velocity, acceleration, now);
        self.mark(number);
    }

    /// The caller must give the body a plan.
    #[inline]
    pub(super) fn set_unplanned_path(
        &mut self,
        number: u32,
        mode: Mode,
        velocity: DVec2,
        acceleration: DVec2,
        now: Time,
    ) {
        let body = &mut self.state.bodies[number];
        self.state.versions += 1;
        body.path = Path { velocity, acceleration, ..body.path.from(now) };
        body.mode = mode;
        body.version = self.state.versions;
        if body.driver.is_some() {
            self.state.to_report.push(number);
        }
    }

    /// Puts a body somewhere else, and keeps its velocity.
    pub(super) fn move_to(&mut self, number: u32, at: DVec2, now: Time) {
        let body = &mut self.state.bodies[number];
        body.path = Path { at, ..body.path.from(now) };
        body.bounds = Bounds::around(at, body.shape.extent());
        self.index.set(body.node, body.bounds);
        let Mover { mode, path, .. } = *body;
        self.move_riders(number);
        self.set_path(number, mode, path.velocity, path.acceleration, now);
    }

    /// Notes that a body is at rest. Its owner is told once, unless it is a character, which is told of its ground.
    pub(super) fn note_rest(&mut self, number: u32) {
        let body = &mut self.state.bodies[number];
        if !body.is_resting && body.driver.is_none() {
            self.notices.push(Notice::Rested { owner: body.owner, at: body.path.at });
        }
        body.is_resting = true;
    }

    pub(super) fn end_mode(&mut self, number: u32, now: Time) {
        let body = &self.state.bodies[number];
        match body.mode {
            Mode::Sampled { .. } => self.sample(number, now),
            Mode::Held { then, .. } => {
                self.detach(number);
                self.go_on(number, then, now);
            }
            Mode::Sliding { stops: true, .. } => self.go_on(number, self.support_velocity(number), now),
            _ => self.go_on(number, body.path.from(now).velocity, now),
        }
    }

    /// Asks for a new plan.
    #[inline]
    pub fn mark(&mut self, number: u32) {
        let body = &mut self.state.bodies[number];
        if !body.is_dirty {
            body.is_dirty = true;
            self.state.dirty.push(number);
        }
    }

    /// The bodies whose leases overlap `bounds`, in order.
    pub(super) fn bodies_in(&self, bounds: Bounds) -> impl Iterator<Item = u32> + use<> {
        let keys = self.index.sorted(&bounds, u32::MAX);
        keys.into_iter().filter_map(|key| key.body())
    }
}

impl Mover {
    /// Forgets all that it has to do with lasting contact.
    pub(super) fn unlink(&mut self) {
        self.mode = Mode::Free;
        self.links.clear();
        self.ground = None;
        self.deferred = DVec2::ZERO;
        self.island_mass = 0.0;
        self.is_resting = false;
        self.wants_sample = false;
        self.needs_cover = false;
        self.calm_samples = 0;
    }
}

impl State {
    #[inline]
    pub(super) fn are_linked(&self, first: u32, second: u32) -> bool {
        self.bodies[first].link(Key::Body(second)).is_some()
            || self.bodies[second].link(Key::Body(first)).is_some()
    }

    /// Whether a link between two bodies is kept by the first of them.
    #[inline]
    pub(super) fn holds_link(&self, first: u32, second: u32) -> bool {
        self.bodies[second].mode.is_fixed() || (first < second && !self.bodies[first].mode.is_fixed())
    }
}
