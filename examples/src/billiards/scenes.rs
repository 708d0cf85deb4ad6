//! Each scene, laid out.

use desk_game::prelude::*;
use desk_game::{Error, Result};

use super::layouts::{gas_discs, pile_discs};

const GRAVITY: f64 = 9.81;

pub struct Table {
    pub space: Space,
    pub pucks: Vec<Disc>,
    pub witnesses: Vec<Disc>,
    /// The lower left and the upper right corner of what is shown.
    pub corners: [DVec2; 2],
    /// In seconds.
    pub lasts: f64,
}

pub fn gas(discs: u32, fill: f64, speed: f64, seed: u64) -> Table {
    let (side, discs) = gas_discs(discs, fill, speed, seed);
    let puck = |(at, velocity)| Disc::new(at, 0.5).velocity(velocity).mass(1.0).material(Material::ELASTIC);
    let far = DVec2::splat(side);
    Table {
        space: Space::new().exact(10_000).wall(Wall::rect(DVec2::ZERO, far)),
        pucks: discs.into_iter().map(puck).collect(),
        witnesses: Vec::new(),
        corners: [DVec2::ZERO, far],
        lasts: 10.0,
    }
}

pub fn pile(discs: u32, seed: u64) -> Table {
    let (width, places) = pile_discs(discs, seed);
    let far = dvec2(width, places.last().map_or(0.0, |top| top.y) + 0.5);
    Table {
        space: Space::new().gravity(dvec2(0.0, -GRAVITY)).wall(Wall::rect(DVec2::ZERO, far)),
        pucks: places.into_iter().map(|at| Disc::new(at, 0.1)).collect(),
        witnesses: Vec::new(),
        corners: [DVec2::ZERO, far],
        lasts: 60.0,
    }
}

pub fn bullets(pairs: u32, speed: f64, radius: f64, gap: f64) -> Result<Table> {
    let diameter = 2.0 * radius;
    if gap < diameter {
        let cause =
            format!("bullets of radius {radius} overlap at a gap of {gap}; give --gap at least {diameter}");
        return Err(Error::other(cause));
    }
    let lane = (4.0 * radius).max((gap / 50.0).min(1e5));
    let from_side = |side: f64| {
        let bullet = |pair: u32| {
            let at = dvec2(side * gap / 2.0, lane * f64::from(pair));
            Disc::new(at, radius).velocity(-side * speed * DVec2::X).material(Material::ELASTIC)
        };
        (0..pairs).map(bullet).collect()
    };
    Ok(Table {
        space: Space::new().exact(10_000),
        pucks: from_side(1.0),
        witnesses: from_side(-1.0),
        corners: [dvec2(-gap / 2.0, -lane), dvec2(gap / 2.0, lane * f64::from(pairs))],
        lasts: gap / speed + 1e-6,
    })
}

pub fn drop(height: f64, restitution: f64) -> Table {
    let ball = Disc::new(dvec2(0.0, height + 0.1), 0.1).material(Material::new(restitution, 0.4));
    let first_fall = (2.0 * height / GRAVITY).sqrt();
    // The bounces' times are a geometric series.
    let falls = ((1.0 + restitution) / (1.0 - restitution)).min(2000.0);
    Table {
        space: Space::new().gravity(dvec2(0.0, -GRAVITY)).wall(Wall::segment(-DVec2::X, DVec2::X)),
        pucks: Vec::new(),
        witnesses: vec![ball],
        corners: [dvec2(-1.0, 0.0), dvec2(1.0, height + 0.2)],
        lasts: first_fall * falls + 1.0,
    }
}

pub fn pi(digits: u32) -> Table {
    let light = Disc::new(dvec2(1.25, 0.0), 0.25).mass(1.0);
    let heavy = Disc::new(dvec2(3.0, 0.0), 0.5).mass(100_u64.pow(digits - 1) as f64).velocity(-DVec2::X);
    Table {
        space: Space::new().exact(u32::MAX).wall(Wall::segment(-DVec2::Y, DVec2::Y)),
        pucks: vec![light.material(Material::ELASTIC), heavy.material(Material::ELASTIC)],
        witnesses: Vec::new(),
        corners: [dvec2(0.0, -1.0), dvec2(8.0, 1.0)],
        lasts: 1000.0,
    }
}
