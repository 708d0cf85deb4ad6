//! What a body is touching, or nearly touching, at one moment.

use desk_core::Time;
use glam::DVec2;

use super::Engine;
use super::rules::{NEAR, OVERSHOOT, TOUCHING};
use super::state::{Mode, Mover, State};
use crate::parts::space::Ground;
use crate::parts::space::describe::Shape;
use crate::parts::space::geometry::roots::first_on_line;
use crate::parts::space::geometry::{Bounds, Hull, Separation, contact_point, resolution};
use crate::parts::space::tables::Key;

/// Round a corner, a slide goes in straight pieces of this length, as a share of the body's size.
const PIECE_OF_CURVE: f64 = 0.1;

/// A face, as seen from a body.
#[derive(Clone, Copy)]
pub struct Touch {
    pub wall: u32,
    pub face: u32,
    pub gap: f64,
    /// Toward the body.
    pub normal: DVec2,
    /// As in [`Separation`].
    pub room: Option<[f64; 2]>,
    /// The wall's.
    pub velocity: DVec2,
}

impl Touch {
    pub fn key(&self) -> Key {
        Key::Face { wall: self.wall, face: self.face }
    }

    /// How fast something with this velocity moves away from the face.
    pub fn parting(&self, velocity: DVec2) -> f64 {
        (velocity - self.velocity).dot(self.normal)
    }

    /// The seconds until a body that slides along it comes to where the normal may change.
    pub fn lasts(&self, body: &Mover, velocity: DVec2, acceleration: DVec2) -> f64 {
        let overshoot = OVERSHOOT * body.size() + body.slop();
        let room = self.room.unwrap_or([PIECE_OF_CURVE * body.size(); 2]);
        let [back, forward] = room.map(|room| room.max(0.0) + overshoot);
        let speed = (velocity - self.velocity).dot(self.normal.perp());
        let pull = acceleration.dot(self.normal.perp());
        let ends = [first_on_line(back, speed, pull), first_on_line(forward, -speed, -pull)];
        ends.into_iter().flatten().fold(f64::INFINITY, f64::min)
    }
}

impl Mover {
    /// The greatest gap at which it touches something.
    #[inline]
    pub(super) fn touching_gap(&self) -> f64 {
        TOUCHING * self.size() + self.slop()
    }
}

/// Where `body` is relative to `other`, given their centres.
#[inline(always)]
pub fn separation(body: &Mover, at: DVec2, other: &Mover, its_at: DVec2) -> Separation {
    if body.shape.is_disc() && other.shape.is_disc() {
        let offset = at - its_at;
        let gap = offset.length() - body.shape.radius - other.shape.radius;
        return Separation { gap, normal: offset.normalize_or(DVec2::Y), room: None };
    }
    separation_of_shapes(&body.shape, &other.shape, at - its_at)
}

#[inline(never)]
fn separation_of_shapes(shape: &Shape, other: &Shape, offset: DVec2) -> Separation {
    Hull::of_shapes(shape, other).separation(offset)
}

impl State {
    #[inline]
    pub(super) fn touch(&self, shape: &Shape, at: DVec2, wall: u32, face: u32, now: Time) -> Touch {
        let barrier = &self.walls[wall];
        let [start, end] = barrier.face(face, now);
        // A box whose corner is at the foot of a ramp touches the ramp itself, and not only its tip.
        let slop = 1e-6 * shape.inner_radius() + resolution(at);
        let hull = Hull::of_face(shape, [start, end]);
        let Separation { gap, normal, room } = hull.separation_favouring(at, (end - start).normalize(), slop);
        Touch { wall, face, gap, normal, room, velocity: barrier.path.velocity }
    }

    /// Where a shape at `at` touches a face, or another body.
    pub fn point_on(&self, key: Key, shape: &Shape, at: DVec2, normal: DVec2, now: Time) -> DVec2 {
        match key {
            Key::Face { wall, face } => {
                let [start, end] = self.walls[wall].face(face, now);
                contact_point(shape, at, &Shape::capsule(end - start, 0.0), start.midpoint(end), normal)
            }
            Key::Body(other) => {
                let other = &self.bodies[other];
                let centre = other.path.from(now).at;
                if other.shape.is_disc() {
                    return centre + normal * other.shape.radius;
                }
                contact_point(shape, at, &other.shape, centre, normal)
            }
            Key::Zone(_) => at,
        }
    }

    /// More than the rounding error in the place of a face's or a body's outline.
    pub fn rounding_error_of(&self, key: Key, now: Time) -> f64 {
        match key {
            Key::Face { wall, face } => self.walls[wall].face(face, now).map(resolution).iter().sum(),
            Key::Body(body) => {
                resolution(self.bodies[body].path.from(now).at.abs() + self.bodies[body].shape.extent())
            }
            Key::Zone(_) => 0.0,
        }
    }

    pub(super) fn ground_of(&self, touch: &Touch) -> Ground {
        Ground { id: self.walls[touch.wall].owner, normal: touch.normal, velocity: touch.velocity }
    }

    /// A one-way wall stops only a shape that is on its solid side, and has not already gone into it.
    pub(super) fn is_solid(&self, touch: &Touch, shape: &Shape) -> bool {
        let wall = &self.walls[touch.wall].wall;
        let Some(side) = wall.solid_side else { return true };
        let [start, end] = wall.face(touch.face);
        let across = (end - start).normalize().perp();
        let facing = across.dot(side.normalize());
        let is_outside = touch.gap >= -NEAR * shape.inner_radius();
        facing.abs() > 1e-6 && touch.normal.dot(across) * facing.signum() > 0.5 && is_outside
    }

    /// A body that is going through a one-way face also goes through those that are level with it.
    pub(super) fn stops(&self, touch: &Touch, body: &Mover, now: Time) -> bool {
        let wall = &self.walls[touch.wall].wall;
        if wall.solid_side.is_none() {
            return true;
        }
        let [start, end] = wall.face(touch.face);
        let across = (end - start).normalize().perp();
        let is_level = |key: Key| {
            [across, -across].iter().all(|&normal| self.hides(touch.key(), normal, key, body.slop(), now))
        };
        let is_dropping =
            body.passes.iter().any(|pass| self.owner_of(pass.key).is_some() && is_level(pass.key));
        !is_dropping && self.is_solid(touch, &body.shape)
    }

    /// Whether the face `other` stays level with or behind the line that touches the face `front` with this
    /// normal. The joints of a tiled floor are hidden in this way by the tile that a body is on.
    pub(super) fn hides(&self, front: Key, normal: DVec2, other: Key, slop: f64, now: Time) -> bool {
        let (Key::Face { wall, face }, Key::Face { wall: its_wall, face: its_face }) = (front, other) else {
            return false;
        };
        if self.walls[wall].path.velocity != self.walls[its_wall].path.velocity {
            return false;
        }
        let [start, end] = self.walls[wall].face(face, now);
        let top = normal.dot(end - start).max(0.0);
        self.walls[its_wall].face(its_face, now).iter().all(|&point| normal.dot(point - start) <= top + slop)
    }

    /// Fills `touches` with the faces among `near` that could stop a body and are within `reach` of it, nearest
    /// first. A face that a nearer one hides is left out.
    pub(super) fn exposed_faces(
        &self,
        body: &Mover,
        near: &[Key],
        reach: f64,
        now: Time,
        touches: &mut Vec<Touch>,
    ) {
        touches.clear();
        for &key in near {
            let Key::Face { wall, face } = key else { continue };
            if !body.filter.meets(self.walls[wall].wall.filter) || body.is_passing(key) {
                continue;
            }
            let touch = self.touch(&body.shape, body.path.from(now).at, wall, face, now);
            if touch.gap <= reach && self.stops(&touch, body, now) {
                touches.push(touch);
            }
        }
        if touches.len() < 2 {
            return;
        }
        // Of a flat side and a corner that are equally near, the side counts.
        let slop = body.slop();
        let rank = |touch: &Touch| if touch.room.is_some() { touch.gap - slop } else { touch.gap };
        touches.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        let hides =
            |front: &Touch, back: &Touch| self.hides(front.key(), front.normal, back.key(), slop, now);
        let mut kept = 0;
        for next in 0..touches.len() {
            let touch = touches[next];
            // A box whose corner is at the edge of a cliff is as near to the drop as to the floor that hides it.
            let is_hidden_by_equal = touches[next + 1..]
                .iter()
                .take_while(|later| rank(later) <= rank(&touch) + slop)
                .any(|later| hides(later, &touch) && !hides(&touch, later));
            if !is_hidden_by_equal && !touches[..kept].iter().any(|front| hides(front, &touch)) {
                touches[kept] = touch;
                kept += 1;
            }
        }
        touches.truncate(kept);
    }
}

impl Engine {
    /// The exposed faces within `reach` of a body.
    pub(super) fn faces_within(&mut self, number: u32, reach: f64, now: Time) -> Vec<Touch> {
        let body = &self.state.bodies[number];
        let bounds = Bounds::around(body.path.from(now).at, body.shape.extent() + reach);
        self.index.find(&bounds, 0, usize::MAX, &mut self.found);
        self.found.sort_unstable();
        let mut touches = Vec::new();
        self.state.exposed_faces(body, &self.found, reach, now, &mut touches);
        touches
    }

    /// A body whose centre is exactly on a face is on neither side of it, so it is put on top.
    pub(super) fn lift_off_faces(&mut self, number: u32, now: Time) {
        let body = &self.state.bodies[number];
        let at = body.path.from(now).at;
        for key in self.index.sorted(&Bounds::around(at, DVec2::splat(body.slop())), 0) {
            let Key::Face { wall, face } = key else { continue };
            let body = &self.state.bodies[number];
            let barrier = &self.state.walls[wall];
            let at = body.path.from(now).at;
            let [start, end] = barrier.face(face, now);
            let is_on_face = Hull::of_face(&Shape::disc(0.0), [start, end]).distance(at) <= body.slop();
            if is_on_face && body.mode == Mode::Free && body.filter.meets(barrier.wall.filter) {
                let across = (end - start).normalize().perp();
                let normal = if across.dot(body.up().unwrap_or(DVec2::Y)) < 0.0 { -across } else { across };
                let (lowest, _) = body.shape.edge_toward(-normal);
                self.move_to(number, at + normal * normal.dot(start - at - lowest), now);
            }
        }
    }
}
