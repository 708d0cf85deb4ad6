//! Contacts that are let through, and handlers that answer a contact.
//!
//! Invariant: once a body has had an order in answer to a contact, the same two things make no second message
//! in that instant. So no handler of `Contact` can loop, whatever it does to its body.

use desk_core::{Id, Time};
use glam::DVec2;

use super::Engine;
use super::rules::{NEAR, TOUCHING};
use super::state::{Mover, Pass, State, Told};
use crate::parts::space::Contact;
use crate::parts::space::geometry::{Hull, NANOSECOND, Path, no_earlier};
use crate::parts::space::tables::Key;

fn keys_of(body: u32) -> std::ops::RangeInclusive<(u32, Key)> {
    (body, Key::Body(0))..=(body, Key::Zone(u32::MAX))
}

impl Engine {
    /// Notes that one side of a contact, at least, is about to be told of it. `contact` is as `body` sees it.
    pub fn note_told(&mut self, body: u32, other: Key, contact: Contact, now: Time) {
        let state = &mut self.state;
        if state.told_at != now {
            state.told.clear();
            state.told_at = now;
        }
        state.told.insert((body, other), Told { contact, is_answered: false });
        if let Key::Body(other) = other {
            let contact = contact.mirrored(state.bodies[body].owner);
            state.told.insert((other, Key::Body(body)), Told { contact, is_answered: false });
        }
    }

    /// Notes that a body has had an order.
    #[inline]
    pub(super) fn answer_contacts(&mut self, body: u32, now: Time) {
        if self.state.told_at == now && !self.state.told.is_empty() {
            for (_, told) in self.state.told.range_mut(keys_of(body)) {
                told.is_answered = true;
            }
        }
    }

    /// Whether either side has answered a contact between these two in this instant.
    #[inline]
    pub(super) fn is_answered(&self, body: u32, other: Key, now: Time) -> bool {
        if self.state.told_at != now {
            return false;
        }
        // A number that was freed in this instant may belong to another object's body by now.
        let is_answered = |body: u32, other: Key| {
            let told = self.state.told.get(&(body, other));
            told.is_some_and(|told| {
                told.is_answered && Some(told.contact.other) == self.state.owner_of(other)
            })
        };
        is_answered(body, other) || matches!(other, Key::Body(other) if is_answered(other, Key::Body(body)))
    }

    /// This instant's contacts of a body, that `matches` says yes to.
    fn told_contacts(&self, body: u32, now: Time, matches: impl Fn(&Contact) -> bool) -> Vec<(Key, Contact)> {
        let all = self.state.told.range(keys_of(body)).map(|(&(_, key), told)| (key, told.contact));
        all.filter(|(_, contact)| self.state.told_at == now && matches(contact)).collect()
    }

    /// Sets a velocity from a handler of the space's messages. If that is the velocity from before a contact, the
    /// body goes through the other thing, and the other thing keeps the blow.
    pub fn overrule(&mut self, number: u32, velocity: DVec2, now: Time) {
        let wanted = velocity * self.state.bodies[number].pace;
        let is_undone = |contact: &Contact| contact.before.distance(wanted) <= 1e-12 * wanted.length();
        for (key, contact) in self.told_contacts(number, now, is_undone) {
            if self.state.owner_of(key) == Some(contact.other) {
                self.begin_pass(number, key, now);
                self.go_on(number, wanted, now);
            }
        }
        self.steer(number, now, |path| path.velocity = velocity);
    }

    /// Undoes a contact for both sides. Says whether there was such a contact in this instant.
    pub fn pass_through(&mut self, number: u32, wanted: &Contact, now: Time) -> bool {
        let is_wanted = |contact: &Contact| contact.other == wanted.other && contact.normal == wanted.normal;
        let contacts = self.told_contacts(number, now, is_wanted);
        for &(key, contact) in &contacts {
            let is_there = self.state.owner_of(key) == Some(contact.other);
            if is_there && self.state.bodies[number].is_passing(key) {
                // The other side has asked for the same.
                continue;
            }
            if is_there {
                self.begin_pass(number, key, now);
            }
            self.go_on(number, contact.before, now);
            if let Key::Body(other) = key
                && is_there
                && !self.state.bodies[other].mode.is_fixed()
            {
                self.change_velocity(other, contact.other_before, now);
            }
        }
        !contacts.is_empty()
    }

    /// Lets a body fall through the one-way faces that it touches.
    pub fn drop_through(&mut self, number: u32, now: Time) {
        let body = &self.state.bodies[number];
        let Path { at, velocity, .. } = body.moment(now);
        let reach = NEAR * body.size();
        let mut shelves = self.index.sorted(&body.bounds, 0);
        shelves.retain(|&key| {
            let Key::Face { wall, face } = key else { return false };
            let is_one_way = self.state.walls[wall].wall.solid_side.is_some();
            is_one_way && self.state.touch(&body.shape, at, wall, face, now).gap <= reach
        });
        for &key in &shelves {
            self.begin_pass(number, key, now);
        }
        if !shelves.is_empty() {
            self.go_on(number, velocity, now);
        }
    }

    pub(super) fn begin_pass(&mut self, number: u32, key: Key, now: Time) {
        let mut add = |number: u32, key: Key| {
            let body = &mut self.state.bodies[number];
            if !body.is_passing(key) {
                body.passes.push(Pass { key, since: now });
            }
            body.links.retain(|link| link.key != key);
        };
        add(number, key);
        if let Key::Body(other) = key {
            add(other, Key::Body(number));
            self.request_sample(other);
            self.mark(other);
        }
        self.mark(number);
    }

    pub(super) fn end_pass(&mut self, number: u32, key: Key) {
        self.state.bodies[number].passes.retain(|pass| pass.key != key);
        if let Key::Body(other) = key {
            self.state.bodies[other].passes.retain(|pass| pass.key != Key::Body(number));
        }
    }

    pub(super) fn end_finished_passes(&mut self, number: u32, now: Time) {
        for pass in self.state.bodies[number].passes.clone() {
            let body = &self.state.bodies[number];
            let Some((hull, path)) = self.state.passage(body, pass.key, now) else {
                self.end_pass(number, pass.key);
                continue;
            };
            let separation = hull.separation(path.at);
            let is_arriving = now <= pass.since + NANOSECOND && path.velocity.dot(separation.normal) < 0.0;
            if separation.gap > self.state.clearance(body, pass.key) && !is_arriving {
                self.end_pass(number, pass.key);
                // A covered body predicts no contacts with walls, or with others that are covered.
                if self.state.bodies[number].mode.is_covered() {
                    self.request_sample(number);
                }
            }
        }
    }
}

impl State {
    pub fn owner_of(&self, key: Key) -> Option<Id> {
        match key {
            Key::Body(body) => self.bodies.get(body).map(|body| body.owner),
            Key::Face { wall, face } => self
                .walls
                .get(wall)
                .filter(|barrier| face < barrier.wall.face_count())
                .map(|barrier| barrier.owner),
            Key::Zone(_) => None,
        }
    }

    /// The outline that a body is passing through, and the body's path relative to that outline.
    fn passage(&self, body: &Mover, key: Key, now: Time) -> Option<(Hull, Path)> {
        self.owner_of(key)?;
        let mut path = body.path.from(now);
        match key {
            Key::Body(other) => {
                let other = &self.bodies[other];
                Some((Hull::of_shapes(&body.shape, &other.shape), path.relative_to(&other.path.from(now))))
            }
            Key::Face { wall, face } => {
                path.velocity -= self.walls[wall].path.velocity;
                Some((Hull::of_face(&body.shape, self.walls[wall].face(face, now)), path))
            }
            Key::Zone(_) => None,
        }
    }

    /// A pass is over when the gap is greater than this.
    fn clearance(&self, body: &Mover, key: Key) -> f64 {
        let size =
            if let Key::Body(other) = key { self.bodies[other].size().min(body.size()) } else { body.size() };
        2.0 * (TOUCHING * size + body.slop())
    }

    /// When to see whether a pass is over.
    pub(super) fn pass_may_end(&self, body: &Mover, pass: &Pass, now: Time) -> Time {
        let Some((hull, path)) = self.passage(body, pass.key, now) else { return Time::MAX };
        if path.is_still() {
            return Time::MAX;
        }
        let limit = body.horizon(Time::MAX, now);
        let leaves = hull.grown(2.0 * self.clearance(body, pass.key)).next_change(&path, limit);
        // The least step keeps rounding from holding the body at one of the outline's inner circles.
        let least = path.time_within(body.slop());
        leaves.map_or(Time::MAX, |t| no_earlier(now, t.max(least)).max(now + NANOSECOND))
    }
}
