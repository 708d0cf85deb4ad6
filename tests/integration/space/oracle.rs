//! Scenery for the tests, and plain geometry that shares no code with the space.

use desk_game::prelude::*;
use desk_game::space::{Found, Shape};

use crate::support::things::{EARTH, Table};

#[track_caller]
pub fn near(found: f64, expected: f64) {
    within(found, expected, 1e-6);
}

#[track_caller]
pub fn within(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() < tolerance, "{found} is not {expected}");
}

#[track_caller]
pub fn near_point(found: DVec2, expected: DVec2) {
    assert!(found.distance(expected) < 1e-6, "{found} is not {expected}");
}

pub fn floor() -> Wall {
    Wall::segment(dvec2(-50.0, 0.0), dvec2(50.0, 0.0))
}

pub fn upright(x: f64) -> Wall {
    Wall::segment(dvec2(x, -9.0), dvec2(x, 9.0))
}

/// A space with gravity and this wall.
pub fn on(ground: Wall) -> Table {
    Table::new(Space::new().gravity(EARTH).wall(ground))
}

pub type Segment = [DVec2; 2];

/// Every face in the world, where it now is.
pub fn faces(world: &World) -> Vec<Segment> {
    let walls = Space::of(world).walls();
    walls.flat_map(|found| found.wall.faces().map(move |face| face.map(|end| end + found.offset))).collect()
}

pub fn nearest(point: DVec2, [a, b]: Segment) -> DVec2 {
    if a == b {
        return a;
    }
    a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0))
}

/// A convex set of corners, in order, grown by a radius.
pub struct Solid {
    corners: Vec<DVec2>,
    radius: f64,
}

impl Solid {
    pub fn new(shape: Shape, at: DVec2) -> Self {
        let half = shape.size() / 2.0;
        let corners = if shape.rounding() == 0.0 {
            vec![-half, half.with_y(-half.y), half, half.with_x(-half.x)]
        } else {
            vec![-shape.axis() / 2.0, shape.axis() / 2.0]
        };
        Self { corners: corners.into_iter().map(|corner| corner + at).collect(), radius: shape.rounding() }
    }

    pub fn of(body: &Found) -> Self {
        Self::new(body.shape, body.at)
    }

    pub fn face(ends: Segment) -> Self {
        Self { corners: ends.to_vec(), radius: 0.0 }
    }

    fn edges(&self) -> impl Iterator<Item = Segment> {
        (0..self.corners.len())
            .map(|number| [self.corners[number], self.corners[(number + 1) % self.corners.len()]])
    }

    /// The distance between the two, or minus the depth of their overlap.
    pub fn gap(&self, other: &Self) -> f64 {
        let least = |solid: &Self, axis: DVec2| {
            solid.corners.iter().map(|corner| corner.dot(axis)).fold(f64::INFINITY, f64::min)
        };
        let axes = self.edges().chain(other.edges()).filter_map(|[a, b]| (b - a).try_normalize());
        let axes = axes.flat_map(|along| [along, -along, along.perp(), -along.perp()]);
        let apart = axes.map(|axis| least(other, axis) + least(self, -axis)).reduce(f64::max);
        let to_edges = |from: &Self, to: &Self| {
            let distances = from
                .corners
                .iter()
                .flat_map(|&corner| to.edges().map(move |edge| nearest(corner, edge).distance(corner)));
            distances.fold(f64::INFINITY, f64::min)
        };
        let cores = apart
            .filter(|&apart| apart <= 0.0)
            .unwrap_or_else(|| to_edges(self, other).min(to_edges(other, self)));
        cores - self.radius - other.radius
    }
}

/// The radius of the largest disc inside a shape.
pub fn inner_radius(shape: Shape) -> f64 {
    if shape.rounding() > 0.0 { shape.rounding() } else { shape.size().min_element() / 2.0 }
}

/// The deepest overlap in the world, as a share of the smaller thing's inner radius. It is negative if nothing touches.
pub fn worst_overlap(world: &World) -> f64 {
    let mut bodies: Vec<_> = Space::of(world).bodies().collect();
    bodies.sort_by(|a, b| (a.at.x - a.radius).total_cmp(&(b.at.x - b.radius)));
    let faces = faces(world);
    let mut worst = -1.0_f64;
    for (number, body) in bodies.iter().enumerate() {
        for &face in faces.iter().filter(|face| nearest(body.at, **face).distance(body.at) < body.radius) {
            worst = worst.max(-Solid::of(body).gap(&Solid::face(face)) / inner_radius(body.shape));
        }
        let later = bodies[number + 1..]
            .iter()
            .take_while(|other| other.at.x - other.radius < body.at.x + body.radius);
        for other in later.filter(|other| other.at.distance(body.at) < body.radius + other.radius) {
            let are_discs = [body, other].iter().all(|body| body.shape == Shape::disc(body.radius));
            let gap = if are_discs {
                other.at.distance(body.at) - body.radius - other.radius
            } else {
                Solid::of(body).gap(&Solid::of(other))
            };
            worst = worst.max(-gap / inner_radius(body.shape).min(inner_radius(other.shape)));
        }
    }
    worst
}

/// Runs to the time `end`, and gives the worst overlap in looks that are `step` seconds apart.
pub fn worst_overlap_until(table: &mut Table, end: f64, step: f64) -> f64 {
    let mut worst = -1.0_f64;
    while table.world.now().as_secs_f64() < end - 1e-9 {
        table.until((table.world.now().as_secs_f64() + step).min(end));
        worst = worst.max(worst_overlap(&table.world));
    }
    worst
}

pub fn momentum(table: &Table) -> DVec2 {
    table.bodies().iter().map(|body| body.velocity * table.body(body.id).mass()).sum()
}
