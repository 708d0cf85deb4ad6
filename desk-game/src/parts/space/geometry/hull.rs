//! Any pair of shapes as a point and one outline.
//!
//! Each shape, and each face of a wall, is a point, a segment or a box, grown by a radius. Nothing spins, so
//! two of them touch exactly when the first one's centre touches their Minkowski sum. That sum is a convex
//! polygon of at most six corners, grown by both radii. Its sides are lines and its corners are circles.

use desk_core::math;
use glam::DVec2;

use super::roots::{first_beyond, first_on_line, first_within};
use super::{Bounds, Path, resolution};
use crate::parts::space::describe::Shape;

/// A part of a vector that is smaller than this share of the whole is rounding error.
const NOISE: f64 = 1e-12;

/// A convex polygon, grown by a radius. With one corner it is a circle, and with two it is a capsule.
#[derive(Clone, Copy)]
pub struct Hull {
    /// Counter-clockwise.
    corners: [DVec2; 6],
    count: usize,
    radius: f64,
}

/// Where a point is, relative to a hull.
#[derive(Clone, Copy)]
pub struct Separation {
    /// Negative inside. Beyond a sharp corner it is the gap to one side's line, which is less than the distance.
    pub gap: f64,
    /// Out of the hull.
    pub normal: DVec2,
    /// If the point is over a side: how far it can go backwards and forwards along `normal.perp()`, and stay so.
    pub room: Option<[f64; 2]>,
}

impl Separation {
    /// Whether the point is within `slop` of an end of the side that it is over, or beyond that end.
    #[inline]
    pub fn is_at_edge(&self, slop: f64) -> bool {
        self.room.is_some_and(|[back, forward]| back.min(forward) <= slop)
    }
}

#[derive(Clone, Copy)]
struct Side {
    start: DVec2,
    along: DVec2,
    length: f64,
}

impl Side {
    #[inline]
    fn normal(&self) -> DVec2 {
        -self.along.perp()
    }

    #[inline]
    fn height_of(&self, point: DVec2) -> f64 {
        self.normal().dot(point - self.start)
    }

    #[inline]
    fn place_of(&self, point: DVec2) -> f64 {
        self.along.dot(point - self.start)
    }
}

/// The part of `vector` along `direction`, or zero if that is only rounding error.
#[inline]
fn part_along(vector: DVec2, direction: DVec2) -> f64 {
    let part = vector.dot(direction);
    if part.abs() <= NOISE * vector.abs().max_element() { 0.0 } else { part }
}

impl Hull {
    /// For the centre of `shape`, relative to the centre of `other`.
    #[inline]
    pub fn of_shapes(shape: &Shape, other: &Shape) -> Self {
        let radius = shape.radius + other.radius;
        if shape.is_disc() && other.is_disc() {
            return Self { corners: [DVec2::ZERO; 6], count: 1, radius };
        }
        let [a, b] = shape.spokes();
        let [c, d] = other.spokes();
        Self::of_spokes(DVec2::ZERO, [a, b, c, d], radius)
    }

    /// For the centre of `shape`, and the face with these ends.
    #[inline]
    pub fn of_face(shape: &Shape, [start, end]: [DVec2; 2]) -> Self {
        if shape.is_disc() {
            return Self { corners: [start, end, end, end, end, end], count: 2, radius: shape.radius };
        }
        let [a, b] = shape.spokes();
        Self::of_spokes(start.midpoint(end), [a, b, 0.5 * (end - start), DVec2::ZERO], shape.radius)
    }

    /// The sum of the segments from `-spoke` to `spoke`. They point in at most three directions.
    fn of_spokes(centre: DVec2, spokes: [DVec2; 4], radius: f64) -> Self {
        // Each is turned into the upper half plane. Parallel ones are added, and the rest sorted by angle.
        let mut sorted = [DVec2::ZERO; 3];
        let mut count = 0;
        for spoke in spokes {
            if spoke == DVec2::ZERO {
                continue;
            }
            let points_down = spoke.y < 0.0 || (spoke.y == 0.0 && spoke.x < 0.0);
            let spoke = if points_down { -spoke } else { spoke };
            let is_parallel =
                |other: &&mut DVec2| other.perp_dot(spoke).abs() <= NOISE * other.dot(spoke).abs();
            if let Some(parallel) = sorted[..count].iter_mut().find(is_parallel) {
                *parallel += spoke * parallel.dot(spoke).signum();
                continue;
            }
            let place = sorted[..count].partition_point(|other| other.perp_dot(spoke) > 0.0);
            sorted.copy_within(place..count, place + 1);
            sorted[place] = spoke;
            count += 1;
        }
        let mut corners = [centre; 6];
        let mut offset = -(sorted[0] + sorted[1] + sorted[2]);
        for (number, spoke) in sorted[..count].iter().enumerate() {
            corners[number] = centre + offset;
            corners[number + count] = centre - offset;
            offset += 2.0 * *spoke;
        }
        Self { corners, count: (2 * count).max(1), radius }
    }

    pub fn grown(self, by: f64) -> Self {
        Self { radius: self.radius + by, ..self }
    }

    #[inline]
    fn side(&self, number: usize) -> Side {
        let start = self.corners[number % self.count];
        let span = self.corners[(number + 1) % self.count] - start;
        Side { start, along: span.normalize(), length: span.length() }
    }

    #[inline]
    fn sides(&self) -> impl Iterator<Item = Side> {
        let count = if self.count == 1 { 0 } else { self.count };
        (0..count).map(|number| self.side(number))
    }

    #[inline]
    pub fn separation(&self, point: DVec2) -> Separation {
        self.separation_favouring(point, DVec2::ZERO, 0.0)
    }

    /// At a sharp corner two sides are equally near. Within `slop`, a side that runs along the unit vector `favoured` counts.
    #[inline]
    pub fn separation_favouring(&self, point: DVec2, favoured: DVec2, slop: f64) -> Separation {
        let rank = |side: &Side| {
            let is_favoured = self.radius == 0.0 && favoured.dot(side.normal()).abs() < 1e-6;
            side.height_of(point) + if is_favoured { slop } else { 0.0 }
        };
        let highest = |best: Side, side: Side| if rank(&side) > rank(&best) { side } else { best };
        let Some(side) = self.sides().reduce(highest) else {
            return self.separation_from_corner(point - self.corners[0], DVec2::Y);
        };
        let place = side.place_of(point);
        if self.radius == 0.0 || (0.0..=side.length).contains(&place) {
            let room = Some([place, side.length - place]);
            return Separation { gap: side.height_of(point) - self.radius, normal: side.normal(), room };
        }
        let corner = if place < 0.0 { side.start } else { side.start + side.along * side.length };
        self.separation_from_corner(point - corner, side.normal())
    }

    #[inline]
    fn separation_from_corner(&self, offset: DVec2, fallback: DVec2) -> Separation {
        Separation { gap: offset.length() - self.radius, normal: offset.normalize_or(fallback), room: None }
    }

    /// From `point` to the outline, or zero inside.
    pub fn distance(&self, point: DVec2) -> f64 {
        // Any radius makes the corners round, and the gap beyond a round corner is the true distance.
        math::max(self.grown(f64::MIN_POSITIVE).separation(point).gap, 0.0)
    }

    /// The first contact of `path` with the hull, up to `limit` seconds. A graze that would cut less than
    /// `slop` into a corner is no contact, so a body fits through a gap of exactly its own width.
    pub fn first_touch(&self, path: &Path, limit: f64, slop: f64) -> Option<f64> {
        let mut first = f64::INFINITY;
        for (number, side) in self.sides().enumerate() {
            if let Some(t) = self.first_on_side(number, &side, path, limit, slop) {
                first = first.min(t);
            }
        }
        if self.radius > 0.0 {
            let swept = path.sweep(limit).grown(DVec2::splat(self.radius));
            for &corner in &self.corners[..self.count] {
                if swept.overlaps(&Bounds::between(corner, corner))
                    && let Some(t) = self.first_on_corner(corner, path, limit, slop)
                {
                    first = first.min(t);
                }
            }
        }
        first.is_finite().then_some(first)
    }

    #[inline]
    fn first_on_side(&self, number: usize, side: &Side, path: &Path, limit: f64, slop: f64) -> Option<f64> {
        let normal = side.normal();
        let from_start = path.seen_from(side.start);
        let gap = normal.dot(from_start.at) - self.radius;
        let t = first_on_line(gap, part_along(path.velocity, normal), part_along(path.acceleration, normal))?;
        if t > limit {
            return None;
        }
        let at = from_start.after(t);
        let place = side.along.dot(at);
        let margin = if self.radius == 0.0 { slop } else { 0.0 };
        if !(-margin..=side.length + margin).contains(&place) {
            return None;
        }
        // A point that is deep inside belongs to the nearest side.
        let height = normal.dot(at);
        let is_deep = height < self.radius - slop;
        if is_deep && self.sides().any(|other| other.height_of(side.start + at) > height + slop) {
            return None;
        }
        if (margin..=side.length - margin).contains(&place) {
            return Some(t);
        }
        // At a sharp corner, the point must also be moving in behind the side that joins there.
        let joining = self.side(if place < margin { number + self.count - 1 } else { number + 1 });
        let velocity = path.velocity + path.acceleration * t;
        (velocity.dot(joining.normal()) < -1e-6 * velocity.length()).then_some(t)
    }

    fn first_on_corner(&self, corner: DVec2, path: &Path, limit: f64, slop: f64) -> Option<f64> {
        let from_corner = path.seen_from(corner);
        let t = first_within(&from_corner, self.radius, limit)?;
        let offset = from_corner.after(t);
        let normal = offset.normalize_or_zero();
        let velocity = path.velocity + path.acceleration * t;

        let closing = velocity.dot(normal);
        let parting_acceleration = velocity.length_squared() / self.radius + path.acceleration.dot(normal);
        let is_graze = closing * closing < 2.0 * slop * parting_acceleration;
        // A point that slides along a side, a little inside it, comes to the corner's circle from within the hull.
        let is_under_a_side = self.separation(corner + offset).gap < offset.length() - self.radius - slop;
        (!is_graze && !is_under_a_side).then_some(t)
    }

    /// A time, up to `limit` seconds, before which `path` does not cross the outline in either direction. The
    /// caller looks again then.
    pub fn next_change(&self, path: &Path, limit: f64) -> Option<f64> {
        let mut first = f64::INFINITY;
        let error = resolution(path.at) + NOISE * self.radius;
        let is_inside = self.separation(path.at).gap <= 0.0;
        for side in self.sides() {
            let normal = side.normal();
            let gap = side.height_of(path.at) - self.radius;
            let sign = if is_inside { -1.0 } else { 1.0 };
            let speed = sign * part_along(path.velocity, normal);
            let pull = sign * part_along(path.acceleration, normal);
            let Some(t) = first_on_line(sign * gap, speed, pull).filter(|&t| t <= limit) else { continue };
            let at = path.after(t);
            let is_on_side = (-error..=side.length + error).contains(&side.place_of(at))
                && side.height_of(at) >= self.radius - 1e-6 * side.length - error;
            if is_inside || is_on_side {
                first = first.min(t);
            }
        }
        if self.radius > 0.0 {
            for &corner in &self.corners[..self.count] {
                let from_corner = path.seen_from(corner);
                let gap = from_corner.at.length() - self.radius;
                let crossing = if is_inside && gap <= error {
                    first_beyond(&from_corner, self.radius, limit)
                } else {
                    first_within(&from_corner, self.radius, limit)
                };
                first = first.min(crossing.unwrap_or(f64::INFINITY));
            }
        }
        first.is_finite().then_some(first)
    }
}

/// Where a shape touches an obstacle, which is given by its centre, its spokes and its radius. `normal` points
/// out of the obstacle. Where two flat sides touch, it is the middle of the part that they share.
pub fn contact_point(shape: &Shape, at: DVec2, obstacle: &Shape, centre: DVec2, normal: DVec2) -> DVec2 {
    let along = normal.perp();
    let (own_middle, own_reach) = shape.edge_toward(-normal);
    let (its_middle, its_reach) = obstacle.edge_toward(normal);
    if shape.is_disc() {
        // A disc touches straight across from its centre. Asking the obstacle instead could give the far end of a
        // face, where rounding has tilted the normal.
        return centre + along * along.dot(at - centre) + normal * normal.dot(its_middle);
    }
    let place = along.dot(at - centre + own_middle - its_middle);
    let low = (place - own_reach).clamp(-its_reach, its_reach);
    let high = (place + own_reach).clamp(-its_reach, its_reach);
    centre + its_middle + along * low.midpoint(high)
}
