//! The response to a contact.

use desk_core::Time;
use glam::DVec2;

use super::rest::{LEAST_PARTING, MOST_BEFORE_SLIDE, SLIDE_BELOW, WAKES};
use super::{Engine, Mode, Mover, Notice};
use crate::parts::space::{Contact, Material};

impl Mover {
    /// Nothing can move it for now.
    #[inline]
    pub(super) fn is_fixed(&self) -> bool {
        matches!(self.mode, Mode::Held { .. } | Mode::Lodged { .. })
    }
}

/// The change in the relative velocity. They part at `least` or faster.
fn rebound(velocity: DVec2, normal: DVec2, [a, b]: [&Material; 2], least: f64) -> DVec2 {
    let closing = -velocity.dot(normal);
    let push = (closing + (a.restitution.min(b.restitution) * closing).max(least)).max(0.0);
    let (sideways, grip) = (velocity.dot(normal.perp()), a.friction.min(b.friction) * push);
    normal * push - normal.perp() * sideways.clamp(-grip, grip)
}

impl Engine {
    pub(super) fn meet_disc(&mut self, first: u32, second: u32, now: Time) {
        let (numbers, is_exact) = ([first, second], self.state.exact.is_some());
        let [a, b] = numbers.map(|number| &self.state.discs[number]);
        let [ours, theirs] = [a, b].map(|disc| disc.path.from(now));
        let (normal, velocity) =
            ((ours.at - theirs.at).normalize_or(DVec2::Y), ours.velocity - theirs.velocity);
        let unit = if is_exact { 0.0 } else { a.speed_unit().min(b.speed_unit()) };
        let is_gentle = -velocity.dot(normal) < WAKES * unit;
        let [ease, its_ease] = [(a, b), (b, a)].map(|(disc, other)| {
            let sleeps_on = disc.mode == Mode::Asleep
                && is_gentle
                && matches!(other.mode, Mode::Free | Mode::Sliding { .. });
            if disc.is_fixed() || sleeps_on { 0.0 } else { 1.0 / disc.mass }
        });
        let impulse =
            rebound(velocity, normal, [&a.material, &b.material], LEAST_PARTING * unit) / (ease + its_ease);
        let contact = Contact {
            other: b.owner,
            point: theirs.at + normal * b.radius,
            normal,
            before: ours.velocity,
            after: ours.velocity + impulse * ease,
            other_before: theirs.velocity,
            other_after: theirs.velocity - impulse * its_ease,
        };
        self.announce(contact, a.owner, [a.listens, b.listens]);
        for (number, ease, velocity) in
            [(first, ease, contact.after), (second, its_ease, contact.other_after)]
        {
            if ease > 0.0 {
                self.launch(number, velocity, now);
                self.count_contact(number, now);
            }
        }
    }

    pub(super) fn meet_face(&mut self, number: u32, wall: u32, face: u32, now: Time) {
        let (disc, barrier) = (&self.state.discs[number], &self.state.walls[wall]);
        let (path, carried, materials) =
            (disc.path.from(now), barrier.path.velocity, [&disc.material, &barrier.wall.material]);
        let (point, velocity) = (barrier.nearest(face, path.at, now), path.velocity - carried);
        let (normal, unit) = (
            (path.at - point).normalize_or(DVec2::Y),
            if self.state.exact.is_some() { 0.0 } else { disc.speed_unit() },
        );
        let closing = -velocity.dot(normal);
        let rebounds = materials[0].restitution.min(materials[1].restitution) * closing >= SLIDE_BELOW * unit;
        let may_slide = unit > 0.0 && !rebounds && disc.contacts_in_window(now) < MOST_BEFORE_SLIDE;
        let (lodges, squash) = (
            materials[1].lodges.is_some_and(|speed| closing >= speed),
            materials[0].squash.max(materials[1].squash),
        );
        let [mut after, landed] = [LEAST_PARTING * unit, 0.0]
            .map(|least| path.velocity + rebound(velocity, normal, materials, least));
        let (other, owner, listen) = (barrier.owner, disc.owner, [disc.listens, barrier.listens]);
        let earlier_notices = self.notices.len();
        if lodges {
            self.rest(number, Mode::Lodged { wall }, carried, now);
            after = carried;
        } else if may_slide && self.slide(number, wall, face, landed, now) {
            after = self.state.discs[number].path.velocity;
        } else if rebounds && !squash.is_zero() {
            let mode = Mode::Held { wall: Some(wall), until: (now + squash).min(Time::MAX), then: after };
            self.set_path(number, mode, carried, DVec2::ZERO, now);
        } else {
            self.launch(number, after, now);
        }
        // The contact is told before the rest that it leads to.
        let rested = self.notices.split_off(earlier_notices);
        let contact = Contact {
            other,
            point,
            normal,
            before: path.velocity,
            after,
            other_before: carried,
            other_after: carried,
        };
        self.announce(contact, owner, listen);
        self.notices.extend(rested);
        self.count_contact(number, now);
    }

    #[inline]
    fn announce(&mut self, contact: Contact, owner: desk_core::Id, listen: [bool; 2]) {
        self.state.contacts += 1;
        if listen[0] {
            self.notices.push((owner, Notice::Contact(contact)));
        }
        if listen[1] {
            self.notices.push((contact.other, Notice::Contact(contact.mirrored(owner))));
        }
    }
}
