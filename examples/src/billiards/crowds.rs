//! Many discs in a box.

use desk_game::prelude::*;
use desk_game::{Random, Report};

use super::{Puck, Table};

/// The side of a gas's box, and each disc's place and velocity. They start on a staggered lattice.
pub fn gas_discs(discs: u32, fill: f64, speed: f64, seed: u64) -> (f64, Vec<(DVec2, DVec2)>) {
    let (mut side, mut random) =
        ((f64::from(discs) * std::f64::consts::FRAC_PI_4 / fill).sqrt(), Random::new(seed));
    // The steps across and down, and the distance between neighbours, for this many columns.
    let lattice = |columns: u32, side: f64| {
        let step =
            (side - 1.001) / dvec2(f64::from(columns) - 0.5, f64::from(discs.div_ceil(columns).max(2) - 1));
        (step, step.x.min(2.0 * step.y).min((step * dvec2(0.5, 1.0)).length()))
    };
    let roomiest = |side| {
        (1..=2 * discs.isqrt())
            .max_by(|a, b| lattice(*a, side).1.total_cmp(&lattice(*b, side).1))
            .unwrap_or(1)
    };
    // A few discs cannot cover as much of a box as many can.
    while lattice(roomiest(side), side).1 <= 1.001 {
        side *= 1.002;
    }
    let (columns, (step, _)) = (roomiest(side), lattice(roomiest(side), side));
    let disc = |number: u32| {
        let (column, row) = (number % columns, number / columns);
        let at = step * dvec2(f64::from(column) + 0.5 * f64::from(row % 2), row.into()) + 0.5005;
        (at, speed * DVec2::from_angle(random.draw(0.0..std::f64::consts::TAU)))
    };
    (side, (0..discs).map(disc).collect())
}

/// The width of a pile's box, and the place of each disc of radius 0.1 m above its floor.
pub fn pile_discs(discs: u32, seed: u64) -> (f64, Vec<DVec2>) {
    let (columns, mut random) = ((3 * discs / 2).isqrt().max(discs / 40), Random::new(seed));
    let place = |number: u32| {
        let (column, row) = (number % columns, number / columns);
        let jitter = dvec2(random.draw(-0.045..0.045), random.draw(-0.045..0.045));
        0.3 * dvec2(f64::from(column) + 0.5 * f64::from(row % 2), row.into()) + dvec2(0.15, 0.5) + jitter
    };
    (0.3 * f64::from(columns) + 0.15, (0..discs).map(place).collect())
}

pub fn energy(world: &World) -> f64 {
    world
        .all::<Puck>()
        .map(|(_, puck)| 0.5 * puck.body.mass() * puck.body.velocity(world).length_squared())
        .sum()
}

/// Reports the worst overlap, in radii, and how many discs are outside the box from the origin to `far`.
pub fn inspect(world: &World, far: DVec2, report: &mut Report) {
    let (space, mut worst, mut escaped) = (Space::of(world), 0.0_f64, 0);
    for body in space.bodies() {
        let clearance = body.at.min(far - body.at).min_element();
        let others = space.within(body.at, body.radius).into_iter().filter(|other| other.id != body.id);
        let nearest =
            others.map(|other| other.at.distance(body.at) - other.radius).fold(clearance.abs(), f64::min);
        (worst, escaped) = (worst.max(1.0 - nearest / body.radius), escaped + u32::from(clearance < 0.0));
    }
    report.set("worst_overlap", worst).set("escaped", escaped);
}

pub fn gas(discs: u32, fill: f64, speed: f64, seed: u64) -> Table {
    let (side, discs) = gas_discs(discs, fill, speed, seed);
    let pucks = discs
        .into_iter()
        .map(|(at, velocity)| Disc::new(at, 0.5).velocity(velocity).mass(1.0).material(Material::ELASTIC))
        .collect();
    let corners = [DVec2::ZERO, DVec2::splat(side)];
    Table {
        space: Space::new().exact(10_000).wall(Wall::rect(corners[0], corners[1])),
        pucks,
        witnesses: Vec::new(),
        corners,
        lasts: 10.0,
    }
}

pub fn pile(discs: u32, seed: u64) -> Table {
    let (width, places) = pile_discs(discs, seed);
    let corners = [DVec2::ZERO, dvec2(width, places.last().map_or(0.0, |top| top.y) + 0.5)];
    let space = Space::new().gravity(dvec2(0.0, -9.81)).wall(Wall::rect(corners[0], corners[1]));
    Table {
        space,
        pucks: places.into_iter().map(|at| Disc::new(at, 0.1)).collect(),
        witnesses: Vec::new(),
        corners,
        lasts: 60.0,
    }
}
