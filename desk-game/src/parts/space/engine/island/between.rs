//! Contacts with a covered island, between two of its samples.
//!
//! The contact comes at its exact time, and both sides' true velocities change at once. But the covered body
//! *leads*: it keeps its path, and its change is deferred to its next sample. The other body *follows*: it
//! bounces away if it can, and otherwise waits beside the leader until that sample. So a contact costs the same
//! however large the island is. Only a blow that would leave the follower far behind its true place brings the
//! sample forward. So does a wait that holds the follower up for long enough to add energy.

use desk_core::Time;
use glam::DVec2;

use crate::parts::space::engine::Engine;
use crate::parts::space::engine::contact::{Meeting, rebound};
use crate::parts::space::engine::rules::{LEAST_BOUNCE, LEAST_PARTING};
use crate::parts::space::engine::state::{Mode, Mover, Plan, Sampling};
use crate::parts::space::engine::touch::Touch;
use crate::parts::space::geometry::{no_earlier, seconds};
use crate::parts::space::tables::Key;

/// A follower that has changed its path this often is being squeezed, and needs a sample.
const MOST_YIELDS: u8 = 12;
/// A follower that is this many times as heavy as the leader does not wait for it.
const MUCH_HEAVIER: f64 = 16.0;

impl Mover {
    /// Of two bodies, the one with the greater rank leads.
    fn rank(&self) -> u8 {
        match self.mode {
            mode if mode.is_fixed() => 4,
            Mode::Sampled { sampling: Sampling::Covered, .. } => 3,
            _ if self.is_surrounded => 2,
            Mode::Sampled { sampling: Sampling::Waiting { .. }, .. } => 1,
            _ => 0,
        }
    }

    fn yields(&self) -> u8 {
        if let Mode::Sampled { sampling: Sampling::Waiting { yields }, .. } = self.mode { yields } else { 0 }
    }

    fn next_sample(&self) -> Option<Time> {
        if let Mode::Sampled { until, .. } = self.mode { Some(until) } else { None }
    }

    /// A path that stays above the true one gains energy. This is when it will have gained as much as the least
    /// speed of parting would give the whole island.
    fn latest_sample(&self, now: Time) -> Time {
        let power = self.mass * self.pull.dot(self.deferred);
        let speed = LEAST_PARTING * self.speed_unit();
        let allowed = 0.5 * self.island_mass * speed * speed;
        if power > 0.0 { no_earlier(now, allowed / power) } else { Time::MAX }
    }

    /// The velocity for its path: what it has, or would like, but clear of an obstacle.
    fn yielding(&self, wanted: DVec2, obstacle: DVec2, normal: DVec2, now: Time) -> DVec2 {
        let velocity = if self.mode.defers() { self.path.from(now).velocity } else { wanted };
        let shortfall = LEAST_PARTING * self.speed_unit() - (velocity - obstacle).dot(normal);
        velocity + normal * shortfall.max(0.0)
    }
}

impl Engine {
    pub(in crate::parts::space::engine) fn meet_between_samples(&mut self, mut meeting: Meeting, now: Time) {
        let a = &self.state.bodies[meeting.first];
        let b = &self.state.bodies[meeting.second];
        if (a.rank(), a.mass) > (b.rank(), b.mass) {
            std::mem::swap(&mut meeting.first, &mut meeting.second);
            meeting.normal = -meeting.normal;
        }
        let Meeting { first: follower, second: leader, normal, .. } = meeting;
        let is_linked = self.state.are_linked(follower, leader);
        let is_bounce = meeting.is_bounce() && !is_linked;
        if !is_bounce {
            meeting.material.restitution = 0.0;
        }
        let contact = self.exchange(&meeting, 0.0, now);

        let ours = &self.state.bodies[follower];
        let theirs = &self.state.bodies[leader];
        let until = theirs.next_sample().or(ours.next_sample()).unwrap_or(self.state.next_sample(now));
        let its_path = theirs.path.from(now).velocity;
        let path_velocity = ours.yielding(contact.after, its_path, normal, now);
        let lag = path_velocity.distance(contact.after) * seconds(now, until);
        let is_too_much =
            lag > ours.size() || (ours.mass > MUCH_HEAVIER * theirs.mass && lag > 0.01 * ours.size());
        if ours.mode.is_covered() || ours.yields() >= MOST_YIELDS || is_too_much {
            return self.join_pair(&meeting, true, now);
        }
        let escapes =
            is_bounce && !ours.mode.defers() && ours.driver.is_none() && path_velocity == contact.after;

        // Paths can meet while the true velocities part. That is no contact, and the next sample tells of any push.
        let is_contact = meeting.closing >= 0.0;
        if !is_linked && is_contact {
            self.announce(follower, Key::Body(leader), contact, now);
        }
        self.defer(leader, contact.other_after - its_path, until, now);
        if escapes {
            self.go_on(follower, contact.after, now);
        } else {
            self.share_island_mass(follower, leader);
            self.wait(follower, contact.after, path_velocity, until, now);
            if is_contact {
                self.add_link(follower, Key::Body(leader), normal);
            }
        }
    }

    pub(in crate::parts::space::engine) fn meet_face_between_samples(
        &mut self,
        number: u32,
        touch: &Touch,
        now: Time,
    ) {
        let body = &self.state.bodies[number];
        let before = body.moment(now).velocity;
        let is_linked = body.link(touch.key()).is_some();
        let mut material = body.material.against(&self.state.walls[touch.wall].wall.material);
        let rebound_speed = -touch.parting(before) * material.restitution;
        if is_linked || body.driver.is_some() || rebound_speed < LEAST_BOUNCE * body.speed_unit() {
            material.restitution = 0.0;
        }
        let after = before + rebound(before - touch.velocity, touch.normal, &material, 0.0);
        let path_velocity = body.yielding(after, touch.velocity, touch.normal, now);
        let until = body.next_sample().unwrap_or(now);
        if body.yields() >= MOST_YIELDS {
            self.join_island(number, after, now);
            self.state.bodies[number].needs_cover = true;
        } else {
            self.wait(number, after, path_velocity, until, now);
        }
        if !is_linked && touch.parting(before) <= 0.0 {
            self.announce_at_face(number, touch, before, after, now);
            self.add_link(number, touch.key(), touch.normal);
        }
    }

    /// Leaves the leader on its path until its sample. A surrounded body that had no sample coming gets one.
    fn defer(&mut self, number: u32, deferred: DVec2, until: Time, now: Time) {
        let body = &mut self.state.bodies[number];
        if body.mode.is_fixed() {
            return;
        }
        body.deferred = deferred;
        if body.mode.defers() {
            return;
        }
        let until = if let Mode::Sliding { until: slide_ends, .. } = body.mode {
            until.min(slide_ends).max(now)
        } else {
            until
        };
        body.mode = Mode::Sampled { until, sampling: Sampling::Waiting { yields: 0 } };
        if until <= body.due {
            body.due = until;
            body.plan = Plan::ModeEnd;
            self.body_times.set(number, body.next_event());
        }
    }

    fn share_island_mass(&mut self, follower: u32, leader: u32) {
        let theirs = &self.state.bodies[leader];
        let mass = theirs.island_mass.max(theirs.mass);
        let ours = &mut self.state.bodies[follower];
        ours.island_mass = mass.max(ours.mass);
    }

    fn wait(&mut self, number: u32, velocity: DVec2, path_velocity: DVec2, until: Time, now: Time) {
        let body = &mut self.state.bodies[number];
        body.deferred = velocity - path_velocity;
        let latest = body.latest_sample(now);
        // An early sample must take in the whole island, whose other members are not due.
        body.needs_cover |= latest < until;
        let until = until.min(latest);
        let mode = Mode::Sampled { until, sampling: Sampling::Waiting { yields: body.yields() + 1 } };
        let pull = body.pull;
        self.set_path(number, mode, path_velocity, pull, now);
    }
}
