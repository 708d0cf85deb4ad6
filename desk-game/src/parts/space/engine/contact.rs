//! The response to a contact, at its exact time: a bounce, or the start of a lasting contact.

use desk_core::{Time, math};
use glam::DVec2;

use super::rules::{
    LEAST_BOUNCE, LEAST_PARTING, MOST_CONTACTS, MOST_SLOW_CONTACTS, NEAR, PULL_NOISE, WINDOW,
};
use super::state::{Mode, Mover, Window};
use super::touch::{Touch, separation};
use super::{Engine, Notice};
use crate::parts::space::Contact;
use crate::parts::space::describe::Material;
use crate::parts::space::geometry::{NANOSECOND, no_earlier};
use crate::parts::space::tables::Key;

/// The change in a relative velocity. The two sides then part at `least` or faster.
#[inline]
pub(super) fn rebound(velocity: DVec2, normal: DVec2, material: &Material, least: f64) -> DVec2 {
    let closing = -velocity.dot(normal);
    let push = math::max(closing + math::max(material.restitution * closing, least), 0.0);
    let grip = material.friction * push;
    let sideways = velocity.dot(normal.perp());
    normal * push - normal.perp() * sideways.clamp(-grip, grip)
}

/// It differs from the hull's normal only by rounding. But a gas is chaotic, so an exact space gives the same
/// results in every release only if this is computed in just this way.
fn normal_from_nearest_point([start, end]: [DVec2; 2], at: DVec2) -> DVec2 {
    let share = ((at - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
    (at - (start + (end - start) * share)).normalize_or(DVec2::Y)
}

impl Mover {
    #[inline]
    pub(super) fn contacts_in_window(&self, now: Time) -> u32 {
        if self.window.end > now { self.window.contacts } else { 0 }
    }

    /// When a window that opens now would end.
    pub(super) fn window_end(&self, now: Time) -> Time {
        no_earlier(now, WINDOW * (10.0 * self.size() / self.weight()).sqrt())
    }

    /// The inverse of its mass.
    #[inline]
    pub(super) fn ease(&self) -> f64 {
        if self.mode.is_fixed() { 0.0 } else { 1.0 / self.mass }
    }

    /// How it responds to another body. A character has no friction, as its drive takes friction's place.
    #[inline]
    pub(super) fn material_against(&self, other: &Self) -> Material {
        let mut material = self.material.against(&other.material);
        if self.driver.is_some() || other.driver.is_some() {
            material.friction = 0.0;
        }
        material
    }
}

/// Two bodies as they meet. The normal points toward the first.
pub(super) struct Meeting {
    pub first: u32,
    pub second: u32,
    pub normal: DVec2,
    pub material: Material,
    /// The lesser of their units of speed.
    pub unit: f64,
    pub closing: f64,
}

impl Meeting {
    #[inline]
    pub fn is_bounce(&self) -> bool {
        self.material.restitution * self.closing >= LEAST_BOUNCE * self.unit
    }
}

impl Engine {
    pub(super) fn meet_body(&mut self, first: u32, second: u32, now: Time) {
        self.share_cause(first, second);
        let a = &self.state.bodies[first];
        let b = &self.state.bodies[second];
        let ours = a.moment(now);
        let theirs = b.moment(now);
        let normal = separation(a, ours.at, b, theirs.at).normal;
        let has_character = a.driver.is_some() || b.driver.is_some();
        let has_island = a.mode.is_in_island() || b.mode.is_in_island();
        // A body that is steered back into its contact is pressing on the other.
        let is_repeat = self.is_answered(first, Key::Body(second), now);
        let is_exact = self.state.exact.is_some() && !has_character && !has_island && !is_repeat;
        let mut meeting = Meeting {
            first,
            second,
            normal,
            material: a.material_against(b),
            unit: if is_exact { 0.0 } else { a.speed_unit().min(b.speed_unit()) },
            closing: (theirs.velocity - ours.velocity).dot(normal),
        };
        if a.mode.defers() || b.mode.defers() || a.is_surrounded || b.is_surrounded {
            return self.meet_between_samples(meeting, now);
        }
        if is_exact {
            return self.bounce(&meeting, now);
        }

        let counts = [a, b].map(|body| (!body.mode.is_fixed()).then(|| body.contacts_in_window(now)));
        let fewest = counts.into_iter().flatten().min().unwrap_or(0);
        let most = counts.into_iter().flatten().max().unwrap_or(0);
        let pressure = (theirs.acceleration - ours.acceleration).dot(normal);
        let is_pressed = pressure > 0.0 && pressure > PULL_NOISE * a.pull.length().max(b.pull.length());
        let is_supported = [a, b].iter().any(|body| body.mode != Mode::Free && !body.mode.is_fixed());
        let is_rattling = fewest >= MOST_CONTACTS || is_repeat;
        let lasts = if has_character {
            is_rattling || !meeting.is_bounce() || self.holds_up_character(&meeting, now)
        } else if meeting.is_bounce() {
            is_rattling
        } else {
            is_pressed || is_supported || most >= MOST_SLOW_CONTACTS
        };
        if !lasts {
            return self.bounce(&meeting, now);
        }
        if is_pressed || is_rattling || has_character {
            meeting.material.restitution = 0.0;
        }
        self.join_pair(&meeting, fewest >= MOST_CONTACTS + MOST_SLOW_CONTACTS, now);
    }

    /// Both bodies' paths now depend on the later of their two causes.
    #[inline]
    fn share_cause(&mut self, first: u32, second: u32) {
        let bodies = &mut self.state.bodies;
        let causes = [bodies[first].cause, bodies[second].cause];
        let later = causes.into_iter().flatten().max_by_key(|&(time, _)| time);
        bodies[first].cause = later;
        bodies[second].cause = later;
    }

    /// The velocities with which two bodies leave a contact.
    #[inline]
    pub(super) fn exchange(&self, meeting: &Meeting, least: f64, now: Time) -> Contact {
        let a = &self.state.bodies[meeting.first];
        let b = &self.state.bodies[meeting.second];
        let ours = a.moment(now);
        let theirs = b.moment(now);
        let change = rebound(ours.velocity - theirs.velocity, meeting.normal, &meeting.material, least);
        let impulse = change / (a.ease() + b.ease());
        Contact {
            other: b.owner,
            point: self.state.point_on(Key::Body(meeting.second), &a.shape, ours.at, meeting.normal, now),
            normal: meeting.normal,
            before: ours.velocity,
            after: ours.velocity + impulse * a.ease(),
            other_before: theirs.velocity,
            other_after: theirs.velocity - impulse * b.ease(),
        }
    }

    #[inline]
    fn bounce(&mut self, meeting: &Meeting, now: Time) {
        let contact = self.exchange(meeting, LEAST_PARTING * meeting.unit, now);
        self.announce(meeting.first, Key::Body(meeting.second), contact, now);
        for (number, velocity) in [(meeting.first, contact.after), (meeting.second, contact.other_after)] {
            if !self.state.bodies[number].mode.is_fixed() {
                self.go_on_after_blow(number, velocity, now);
                self.count_contact(number, now);
            }
        }
    }

    /// Starts a lasting contact between two bodies.
    pub(super) fn join_pair(&mut self, meeting: &Meeting, needs_cover: bool, now: Time) {
        let contact = self.exchange(meeting, 0.0, now);
        if !self.state.are_linked(meeting.first, meeting.second) {
            self.announce(meeting.first, Key::Body(meeting.second), contact, now);
        }
        for (number, velocity) in [(meeting.first, contact.after), (meeting.second, contact.other_after)] {
            if !self.state.bodies[number].mode.is_fixed() {
                self.join_island(number, velocity, now);
                self.count_contact(number, now);
                self.state.bodies[number].needs_cover |= needs_cover;
            }
        }
        self.add_link(meeting.first, Key::Body(meeting.second), meeting.normal);
    }

    pub(super) fn meet_face(&mut self, number: u32, wall: u32, face: u32, now: Time) {
        let body = &self.state.bodies[number];
        let path = body.moment(now);
        let mut touch = self.state.touch(&body.shape, path.at, wall, face, now);
        if self.state.exact.is_some() && body.shape.is_disc() && body.driver.is_none() {
            touch.normal = normal_from_nearest_point(self.state.walls[wall].face(face, now), path.at);
        }
        if !self.state.stops(&touch, body, now) {
            return self.begin_pass(number, touch.key(), now);
        }
        if body.mode.defers() {
            return self.meet_face_between_samples(number, &touch, now);
        }
        if !body.shape.is_disc() && self.clear_hidden_joint(number, &touch, now) {
            return self.count_contact(number, now);
        }

        // The contact is told before the rest that it may lead to.
        let earlier = self.notices.len();
        let is_news = if self.state.bodies[number].driver.is_some() {
            self.walk_into(number, &touch, now)
        } else {
            self.respond_to_face(number, &touch, now);
            true
        };
        if is_news {
            let later = self.notices.split_off(earlier);
            let after = match self.state.bodies[number].mode {
                Mode::Held { then, .. } => then,
                _ => self.state.bodies[number].path.velocity,
            };
            self.announce_at_face(number, &touch, path.velocity, after, now);
            self.notices.extend(later);
        }
        self.count_contact(number, now);
    }

    /// A box that has sunk a little into a tiled floor can catch on the next tile. It is lifted out instead.
    fn clear_hidden_joint(&mut self, number: u32, touch: &Touch, now: Time) -> bool {
        let body = &self.state.bodies[number];
        if body.contacts_in_window(now) >= MOST_CONTACTS {
            return false;
        }
        let at = body.path.from(now).at;
        let depths = 0.1 * body.slop()..NEAR * body.size();
        let slop = body.slop();
        let exposed = self.faces_within(number, 0.0, now);
        let floor = exposed.iter().find(|floor| {
            depths.contains(&-floor.gap)
                && floor.normal.dot(touch.normal) < 0.9
                && self.state.hides(floor.key(), floor.normal, touch.key(), slop, now)
        });
        if let Some(floor) = floor {
            self.move_to(number, at - floor.normal * floor.gap, now);
        }
        floor.is_some()
    }

    fn respond_to_face(&mut self, number: u32, touch: &Touch, now: Time) {
        let body = &self.state.bodies[number];
        let before = body.path.from(now).velocity;
        let material = body.material.against(&self.state.walls[touch.wall].wall.material);
        // A body that is steered back into its contact is pressing on the wall.
        let is_repeat = self.is_answered(number, touch.key(), now);
        let is_exact = self.state.exact.is_some() && !body.mode.is_in_island() && !is_repeat;
        let unit = if is_exact { 0.0 } else { body.speed_unit() };
        let closing = -touch.parting(before);
        let is_bounce = material.restitution * closing >= LEAST_BOUNCE * unit && !is_repeat;
        let after = |material: &Material, least: f64| {
            before + rebound(before - touch.velocity, touch.normal, material, least)
        };
        let bounced = after(&material, LEAST_PARTING * unit);
        let contacts = body.contacts_in_window(now);

        if material.lodges.is_some_and(|speed| closing >= speed) {
            self.detach(number);
            self.set_path(number, Mode::Lodged { wall: touch.wall }, touch.velocity, DVec2::ZERO, now);
            return self.note_rest(number);
        }
        if is_bounce && !material.squash.is_zero() {
            let until = (now + material.squash).min(Time::MAX);
            self.detach(number);
            let mode = Mode::Held { wall: Some(touch.wall), until, then: bounced };
            return self.set_path(number, mode, touch.velocity, DVec2::ZERO, now);
        }
        if is_exact || (is_bounce && contacts < MOST_CONTACTS) {
            return self.go_on(number, bounced, now);
        }

        let landed = after(&Material { restitution: 0.0, ..material }, 0.0);
        if !is_bounce && contacts < MOST_SLOW_CONTACTS && !body.mode.is_in_island() {
            let is_pressed = body.pull.dot(touch.normal) < 0.0;
            if body.mode == Mode::Free && !is_pressed {
                return self.launch(number, bounced, now);
            }
            let carried = self.support_velocity(number);
            let leaves_support =
                body.links.iter().all(|link| (landed - carried).dot(link.normal) > 1e-9 * unit);
            if leaves_support && self.slide(number, touch, landed, now) {
                return;
            }
        }
        // A ball that a moving wall has made rattle loses its speed here, and its owner may want it back.
        if is_bounce && self.is_squeezed(number, now) {
            self.note_pin(number, before);
        }
        self.join_island(number, landed, now);
        self.add_link(number, touch.key(), touch.normal);
        self.state.bodies[number].needs_cover |= contacts >= MOST_CONTACTS + MOST_SLOW_CONTACTS;
    }

    /// Whether a body is between two walls that are closing on each other.
    fn is_squeezed(&mut self, number: u32, now: Time) -> bool {
        let near = self.faces_within(number, 2.0 * self.state.bodies[number].size(), now);
        let close_in = |a: &Touch, b: &Touch| a.normal.dot(b.normal) < -0.9 && b.parting(a.velocity) < 0.0;
        near.iter().any(|a| near.iter().any(|b| close_in(a, b)))
    }

    pub(super) fn note_pin(&mut self, number: u32, lost: DVec2) {
        self.state.pins += 1;
        self.notices.push(Notice::Pinned { owner: self.state.bodies[number].owner, lost });
    }

    /// In an exact space, a body with too many contacts in one nanosecond is held still for a moment.
    #[inline]
    pub(super) fn count_contact(&mut self, number: u32, now: Time) {
        let body = &mut self.state.bodies[number];
        let limit = self.state.exact.filter(|_| body.driver.is_none() && !body.mode.is_in_island());
        if body.window.end > now {
            body.window.contacts = body.window.contacts.saturating_add(1);
        } else {
            let end = if limit.is_some() { now + NANOSECOND } else { body.window_end(now) };
            body.window = Window { end, contacts: 1 };
        }
        if limit.is_some_and(|most| body.window.contacts > most) && !body.mode.is_fixed() {
            let lost = body.path.from(now).velocity;
            self.hold_still(number, lost, now);
        }
    }

    /// Pins a body for as long as a window lasts.
    pub(super) fn hold_still(&mut self, number: u32, lost: DVec2, now: Time) {
        let until = self.state.bodies[number].window_end(now).max(now + NANOSECOND);
        self.note_pin(number, lost);
        self.set_path(
            number,
            Mode::Held { wall: None, until, then: DVec2::ZERO },
            DVec2::ZERO,
            DVec2::ZERO,
            now,
        );
    }

    pub(super) fn announce_at_face(
        &mut self,
        number: u32,
        touch: &Touch,
        before: DVec2,
        after: DVec2,
        now: Time,
    ) {
        let body = &self.state.bodies[number];
        let contact = Contact {
            other: self.state.walls[touch.wall].owner,
            point: self.state.point_on(touch.key(), &body.shape, body.path.from(now).at, touch.normal, now),
            normal: touch.normal,
            before,
            after,
            other_before: touch.velocity,
            other_after: touch.velocity,
        };
        self.announce(number, touch.key(), contact, now);
    }

    #[inline]
    pub(super) fn announce(&mut self, body: u32, other: Key, contact: Contact, now: Time) {
        self.state.contacts += 1;
        if !self.is_answered(body, other, now) {
            self.notices.push(Notice::Contact { owner: self.state.bodies[body].owner, body, other, contact });
        }
    }
}
