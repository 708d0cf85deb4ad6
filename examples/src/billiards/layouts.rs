//! Where the discs of a gas or a pile start.

use std::f64::consts::{FRAC_PI_4, TAU};

use desk_game::Random;
use desk_game::prelude::*;

/// A little more than a gas disc's diameter.
const ROOM: f64 = 1.001;

/// Staggered rows that fill a square box.
struct Lattice {
    columns: u32,
    /// From one column to the next, and from one row to the next.
    step: DVec2,
}

impl Lattice {
    fn new(discs: u32, columns: u32, side: f64) -> Self {
        let rows = discs.div_ceil(columns).max(2);
        Self { columns, step: (side - ROOM) / dvec2(f64::from(columns) - 0.5, f64::from(rows - 1)) }
    }

    /// The lattice whose discs are furthest apart.
    fn roomiest(discs: u32, side: f64) -> Self {
        let all = (1..=2 * discs.isqrt()).map(|columns| Self::new(discs, columns, side));
        all.max_by(|a, b| a.spacing().total_cmp(&b.spacing())).unwrap_or(Self::new(discs, 1, side))
    }

    /// The distance between the nearest two centres.
    fn spacing(&self) -> f64 {
        let diagonal = (self.step * dvec2(0.5, 1.0)).length();
        self.step.x.min(2.0 * self.step.y).min(diagonal)
    }
}

/// The column and the row of a disc, with every other row half a column further on.
fn staggered(number: u32, columns: u32) -> DVec2 {
    let column = number % columns;
    let row = number / columns;
    dvec2(f64::from(column) + 0.5 * f64::from(row % 2), row.into())
}

/// The side of a gas's box, and the place and velocity of each disc of radius 0.5 m.
pub fn gas_discs(discs: u32, fill: f64, speed: f64, seed: u64) -> (f64, Vec<(DVec2, DVec2)>) {
    let mut side = (f64::from(discs) * FRAC_PI_4 / fill).sqrt();
    // A few discs cannot cover as much of a box as many can.
    while Lattice::roomiest(discs, side).spacing() <= ROOM {
        side *= 1.002;
    }
    let lattice = Lattice::roomiest(discs, side);
    let mut random = Random::new(seed);
    let disc = |number: u32| {
        let at = lattice.step * staggered(number, lattice.columns) + 0.5005;
        (at, speed * DVec2::from_angle(random.draw(0.0..TAU)))
    };
    (side, (0..discs).map(disc).collect())
}

/// The width of a pile's box, and the place of each disc of radius 0.1 m above its floor.
pub fn pile_discs(discs: u32, seed: u64) -> (f64, Vec<DVec2>) {
    let columns = (3 * discs / 2).isqrt().max(discs / 40);
    let mut random = Random::new(seed);
    let place = |number: u32| {
        let jitter = dvec2(random.draw(-0.045..0.045), random.draw(-0.045..0.045));
        0.3 * staggered(number, columns) + dvec2(0.15, 0.5) + jitter
    };
    (0.3 * f64::from(columns) + 0.15, (0..discs).map(place).collect())
}
