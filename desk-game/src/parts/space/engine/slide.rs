//! A body that is pressed on one flat face slides along it in closed form, until friction stops it or the
//! face ends. It then goes on along the next face, if that is level with the first.

use desk_core::Time;
use glam::DVec2;

use super::Engine;
use super::state::{Link, Mode};
use super::touch::Touch;
use crate::parts::space::geometry::no_earlier;
use crate::parts::space::tables::Key;

impl Engine {
    /// Lets a body slide on, if `velocity` is along a face that it touches.
    pub(super) fn slide_on(&mut self, number: u32, velocity: DVec2, now: Time) -> bool {
        let reach = self.state.bodies[number].touching_gap();
        self.faces_within(number, reach, now).iter().any(|touch| {
            let is_along = touch.parting(velocity).abs() <= 1e-6 * (velocity - touch.velocity).length();
            is_along && self.slide(number, touch, velocity, now)
        })
    }

    /// Sets a body sliding or resting on a face, if the face supports it. Only the part of `velocity` that is
    /// along the face counts.
    pub(super) fn slide(&mut self, number: u32, touch: &Touch, velocity: DVec2, now: Time) -> bool {
        let body = &self.state.bodies[number];
        let load = -body.pull.dot(touch.normal);
        if load <= 1e-12 * body.pull.length() || touch.room.is_none() {
            return false;
        }
        let along = touch.normal.perp();
        let slope = along.dot(body.pull);
        let grip = load * body.material.against(&self.state.walls[touch.wall].wall.material).friction;
        let mut speed = along.dot(velocity - touch.velocity);
        if speed.abs() <= 1e-9 * body.speed_unit() {
            speed = 0.0;
        }
        let is_held = speed == 0.0 && slope.abs() <= grip;
        let way = if speed == 0.0 { slope.signum() } else { speed.signum() };
        let pull = if is_held { 0.0 } else { slope - way * grip };

        let velocity = touch.velocity + along * speed;
        let stop = if pull * way < 0.0 { no_earlier(now, -speed / pull) } else { Time::MAX };
        let end = no_earlier(now, touch.lasts(body, velocity, along * pull));
        let was_resting = body.is_resting;
        let ground = body.can_stand_on(touch.normal).then(|| self.state.ground_of(touch));

        self.detach(number);
        self.set_path(
            number,
            Mode::Sliding { until: stop.min(end), stops: stop < end },
            velocity,
            along * pull,
            now,
        );
        let body = &mut self.state.bodies[number];
        body.links.push(Link::new(touch.key(), touch.normal));
        body.ground = ground;
        if is_held {
            body.is_resting = was_resting;
            self.note_rest(number);
        }
        true
    }

    /// The velocity of the wall on which a body slides.
    pub(super) fn support_velocity(&self, number: u32) -> DVec2 {
        match self.state.bodies[number].links.first() {
            Some(&Link { key: Key::Face { wall, .. }, .. }) => self.state.walls[wall].path.velocity,
            _ => DVec2::ZERO,
        }
    }
}
