//! Characters among walls.
//!
//! A character's path follows from what it wants and from the faces that it touches, so it changes only when
//! one of those does. `gait` finds that path. A character that presses on another body is in an island
//! instead, where its drive is a motor of limited strength.

use desk_core::{Time, math};
use glam::DVec2;

use super::contact::Meeting;
use super::gait::{self, Gait, Wish};
use super::rules::{LEAST_PARTING, MOST_CONTACTS, NEAR};
use super::state::{Driver, Link, Mode};
use super::touch::{Touch, separation};
use super::{Engine, Notice};
use crate::parts::space::describe::Character;
use crate::parts::space::geometry::{Bounds, no_earlier};
use crate::parts::space::tables::Key;

/// The velocity at the start of a jump. A body that rises with its ground, or up a slope, keeps that speed too.
pub fn jumping(velocity: DVec2, speed: f64, up: DVec2, ground: Option<DVec2>) -> DVec2 {
    let rising = ground.map_or(0.0, |ground| math::max(ground.dot(up), velocity.dot(up)));
    velocity.reject_from_normalized(up) + up * (rising + speed)
}

impl Engine {
    pub fn drive(&mut self, number: u32, wanted: DVec2, character: Character, now: Time) {
        self.answer_contacts(number, now);
        let body = &mut self.state.bodies[number];
        match &mut body.driver {
            Some(driver) if driver.wanted == wanted && driver.character == character => return,
            Some(driver) => {
                driver.wanted = wanted;
                driver.character = character;
            }
            None => {
                let is_grounded = body.ground.is_some();
                body.driver = Some(Box::new(Driver { wanted, character, carried: DVec2::ZERO, is_grounded }));
            }
        }
        body.cause = self.cause.map(|cause| (now, cause));
        let velocity = body.moment(now).velocity;
        self.change_velocity(number, velocity, now);
    }

    pub fn stop_driving(&mut self, number: u32, now: Time) {
        self.answer_contacts(number, now);
        let body = &mut self.state.bodies[number];
        if body.driver.take().is_some() && !body.mode.is_fixed() {
            body.is_resting = false;
            let velocity = body.moment(now).velocity;
            self.change_velocity(number, velocity, now);
        }
    }

    /// `speed` is by the owner's clock.
    pub fn jump(&mut self, number: u32, speed: f64, now: Time) {
        let body = &self.state.bodies[number];
        let up = body.up().unwrap_or(DVec2::Y);
        let ground = body.ground.map(|ground| ground.velocity / body.pace);
        self.steer(number, now, |path| path.velocity = jumping(path.velocity, speed, up, ground));
    }

    /// Gives a character its path. If the walls leave it none, an island finds out whether it is crushed.
    pub(super) fn walk_or_join(&mut self, number: u32, velocity: DVec2, now: Time) {
        let body = &self.state.bodies[number];
        // It keeps to its ground over a crest, or when a lift drops away, but not when it is thrown off.
        let change = velocity - body.moment(now).velocity;
        let sticks = body.ground.is_some_and(|ground| change.dot(ground.normal) <= 1e-9 * body.speed_unit());
        if !self.walk(number, velocity, sticks, now) {
            self.join_island(number, velocity, now);
        }
    }

    /// Says whether the walls leave the character a path.
    pub(super) fn walk(&mut self, number: u32, velocity: DVec2, sticks: bool, now: Time) -> bool {
        let Some(mut gait) = self.find_gait(number, velocity, sticks, now) else { return false };
        if let Some(way) = gait.blocked_way
            && let Some(top) = self.top_of_step(number, way, now)
        {
            self.move_to(number, top, now);
            let Some(on_step) = self.find_gait(number, velocity, true, now) else { return false };
            gait = on_step;
        }
        self.follow(number, &gait, now);
        true
    }

    fn find_gait(&mut self, number: u32, velocity: DVec2, sticks: bool, now: Time) -> Option<Gait> {
        let body = &self.state.bodies[number];
        let near = self.faces_within(number, NEAR * body.size() + body.slop(), now);
        let body = &self.state.bodies[number];
        let driver = body.driver.as_ref()?;
        // Each straight piece round a corner ends a little way off the corner.
        let is_followed = |touch: &Touch| {
            touch.gap > 0.0
                && body.mode != Mode::Free
                && body
                    .links
                    .iter()
                    .any(|link| link.normal != touch.normal && link.normal.dot(touch.normal) > 0.98)
        };
        let is_touched = |touch: &Touch| touch.gap <= body.touching_gap() || is_followed(touch);
        let touched: Vec<_> = near.iter().copied().filter(is_touched).collect();

        let wanted = driver.wanted * body.pace;
        let still = 1e-9 * (body.speed_unit() + wanted.length() + velocity.length());
        let wish = Wish { wanted, velocity, pull: body.pull, carried: driver.carried, still };
        let Some(up) = body.up() else { return gait::from_above(&wish, &touched) };

        let in_flight = wish.in_flight(up);
        let is_ground = |touch: &&Touch| {
            let lands = touch.parting(in_flight).min(touch.parting(velocity)) <= still;
            body.can_stand_on(touch.normal) && body.pull.dot(up) < 0.0 && (sticks || lands)
        };
        let grounds: Vec<_> = if sticks { &near } else { &touched }.iter().filter(is_ground).collect();
        if grounds.is_empty() {
            return gait::in_air(&wish, up, &touched);
        }
        // Where two grounds meet, it takes the one on which it is not blocked.
        let gaits = grounds.into_iter().filter_map(|ground| gait::on_ground(&wish, up, ground, &touched));
        gaits.min_by_key(|gait| gait.blocked_way.is_some())
    }

    fn follow(&mut self, number: u32, gait: &Gait, now: Time) {
        let body = &self.state.bodies[number];
        let mut at = body.path.from(now).at;
        let mut lasts = gait.lasts;
        let mut links = Vec::new();
        for touch in &gait.supports {
            lasts = lasts.min(touch.lasts(body, gait.velocity, gait.acceleration));
            links.push(Link::new(touch.key(), touch.normal));
        }
        links.sort_by_key(|link| link.key);
        let hovers = gait.supports.first().filter(|touch| touch.gap > body.touching_gap());
        let mode = if links.is_empty() {
            Mode::Free
        } else {
            Mode::Sliding { until: no_earlier(now, lasts), stops: false }
        };

        self.detach(number);
        if let Some(touch) = hovers {
            at -= touch.normal * self.room_among_bodies(number, -touch.normal, touch.gap, now);
            self.move_to(number, at, now);
        }
        self.set_path(number, mode, gait.velocity, gait.acceleration, now);
        let ground = gait.ground.map(|touch| self.state.ground_of(&touch));
        let body = &mut self.state.bodies[number];
        body.links = links;
        body.ground = ground;
        body.is_resting = ground.is_some_and(|ground| ground.velocity == gait.velocity);
        if let (Some(driver), Some(ground)) = (&mut body.driver, ground) {
            driver.carried = ground.velocity;
        }
    }

    /// How far a body can be moved along `way`, up to `most`, without going into another body.
    fn room_among_bodies(&self, number: u32, way: DVec2, most: f64, now: Time) -> f64 {
        let body = &self.state.bodies[number];
        let at = body.path.from(now).at;
        let mut room = most;
        for other in self.bodies_in(Bounds::around(at, body.shape.extent() + most)) {
            let its = &self.state.bodies[other];
            if other == number || !body.filter.meets(its.filter) || body.is_passing(Key::Body(other)) {
                continue;
            }
            let apart = separation(body, at, its, its.path.from(now).at);
            let closing = -way.dot(apart.normal);
            if closing > 0.0 {
                room = room.min((apart.gap.max(0.0) + body.slop()) / closing);
            }
        }
        room
    }

    /// Where a character would stand after climbing the step that blocks its `way`, if there is such a step.
    fn top_of_step(&self, number: u32, way: DVec2, now: Time) -> Option<DVec2> {
        let body = &self.state.bodies[number];
        let step = body.driver.as_ref()?.character.step;
        let up = body.up().filter(|_| step > 0.0)?;
        let first_in_way = |from: DVec2, way: DVec2, length: f64| {
            let is_obstacle = |key: Key| key != Key::Body(number) && !body.is_passing(key);
            self.first_strike(&body.shape, from, way, length, body.filter, now, &is_obstacle)
        };
        let start = body.path.from(now).at;
        let highest = step + body.touching_gap();
        let rise = first_in_way(start, up, highest).map_or(highest, |ceiling| ceiling.distance);
        let raised = start + up * rise;

        // A round foot has to go further over the edge before the edge is level enough to stand on.
        let least = NEAR * body.size();
        for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
            let forward = least + share * body.shape.radius;
            if first_in_way(raised, way, forward).is_some() {
                return None;
            }
            let landing = first_in_way(raised + way * forward, -up, rise)?;
            let top = raised + way * forward - up * landing.distance;
            let (foot, _) = body.shape.edge_toward(-up);
            let point = self.state.point_on(landing.key, &body.shape, top, landing.normal, now);
            let is_low_enough = (point - start - foot).dot(up) <= highest;
            let is_higher = (top - start).dot(up) > body.touching_gap();
            let is_wall = matches!(landing.key, Key::Face { .. });
            if is_wall && is_higher && is_low_enough && body.can_stand_on(landing.normal) {
                return Some(top);
            }
        }
        None
    }

    /// A character has met a face. Says whether that is a contact to tell of: a joint in the ground is none,
    /// and nor is a step that it climbs.
    pub(super) fn walk_into(&mut self, number: u32, touch: &Touch, now: Time) -> bool {
        let body = &self.state.bodies[number];
        let path = body.path.from(now);
        let was_grounded = body.ground.is_some();
        let is_joint = was_grounded && body.can_stand_on(touch.normal);
        let is_rattling = body.contacts_in_window(now) >= MOST_CONTACTS;
        if body.mode.is_in_island() || is_rattling {
            self.join_island(
                number,
                path.velocity - touch.normal * math::min(touch.parting(path.velocity), 0.0),
                now,
            );
            self.add_link(number, touch.key(), touch.normal);
            self.state.bodies[number].needs_cover |= is_rattling;
            return !is_joint;
        }
        self.walk_or_join(number, path.velocity, now);
        let body = &self.state.bodies[number];
        let has_climbed =
            was_grounded && (body.path.at - path.at).dot(touch.normal) < -0.5 * NEAR * body.size();
        !is_joint && !has_climbed
    }

    /// Whether a character stands on the other body, or would run into it again at once after a bounce.
    pub(super) fn holds_up_character(&self, meeting: &Meeting, now: Time) -> bool {
        let a = &self.state.bodies[meeting.first];
        let b = &self.state.bodies[meeting.second];
        let stands_on_other = (a.driver.is_some() && a.can_stand_on(meeting.normal))
            || (b.driver.is_some() && b.can_stand_on(-meeting.normal));
        let least = LEAST_PARTING * meeting.unit;
        let contact = self.exchange(meeting, least, now);
        let ours = if a.driver.is_some() { contact.before } else { contact.after };
        let theirs = if b.driver.is_some() { contact.other_before } else { contact.other_after };
        stands_on_other || (ours - theirs).dot(meeting.normal) < 0.5 * least
    }

    /// A blow does not knock a character off its ground, or out of its island.
    #[inline]
    pub(super) fn go_on_after_blow(&mut self, number: u32, velocity: DVec2, now: Time) {
        let body = &self.state.bodies[number];
        if body.driver.is_none() {
            self.go_on(number, velocity, now);
        } else if body.ground.is_some() && !body.mode.is_in_island() {
            self.mark(number);
        } else {
            self.change_velocity(number, velocity, now);
        }
    }

    /// Tells each character whose footing differs from what it was last told. That happens once the instant's
    /// work is done, so a character that leaves one ground for another at once is told nothing.
    pub(super) fn report_footing(&mut self) {
        for number in std::mem::take(&mut self.state.to_report) {
            if self.state.bodies.get(number).is_none() {
                continue;
            }
            let body = &mut self.state.bodies[number];
            let Some(driver) = &mut body.driver else { continue };
            if driver.is_grounded == body.ground.is_some() {
                continue;
            }
            driver.is_grounded = body.ground.is_some();
            self.notices.extend(body.cause.map(|(_, cause)| Notice::Because(cause)));
            self.notices.push(match body.ground {
                Some(ground) => Notice::Landed { owner: body.owner, ground },
                None => Notice::LeftGround { owner: body.owner },
            });
        }
    }
}
