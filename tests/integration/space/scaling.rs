//! Scenes that could cost the square of their size. Each is run at two sizes, and its work is counted.

use std::f64::consts::TAU;

use desk_game::Random;
use desk_game::prelude::*;

use super::oracle::worst_overlap_until;
use crate::support::things::{Act, EARTH, Table};

/// Checks that `most` things take no more than half as much work again, each, as a quarter of them.
#[track_caller]
fn is_linear(most: u32, run: impl Fn(u32) -> Table) {
    let [few, many] = [most / 4, most].map(|count| {
        let table = run(count);
        [table.space().pairs_examined(), table.work()]
    });
    assert!(many[0] <= 6 * few[0] && many[1] <= 6 * few[1], "{few:?} and {many:?}");
}

#[test]
fn a_thousand_chasers_jam_in_linear_work_and_are_never_pinned_and_hardly_overlap() {
    is_linear(1000, |count| {
        let mut table = Table::new(Space::new());
        let mut random = Random::new(1);
        let side = count.isqrt();
        let mut place = |number: u32| {
            let cell = dvec2(f64::from(number % side), f64::from(number / side));
            cell - f64::from(side) / 2.0 + random.draw(-0.1..0.1)
        };
        let chasers: Vec<_> = (0..count).map(|number| table.add(Disc::new(place(number), 0.3))).collect();
        for turn in 1..=50 {
            for &chaser in &chasers {
                table.act(chaser, Act::SetVelocity(-3.0 * table.at(chaser).normalize_or_zero()));
            }
            let worst = worst_overlap_until(&mut table, 0.1 * f64::from(turn), 0.023);
            assert!(worst < 0.01, "{worst} among {count} in turn {turn}");
        }
        // A round crowd that covers 0.7 of its ground has this mean distance from its middle.
        let mean = table.bodies().iter().map(|body| body.at.length()).sum::<f64>() / f64::from(count);
        assert!(mean < 0.2 * (f64::from(count) / 0.7).sqrt(), "{mean} among {count}");
        assert_eq!(table.space().pins(), 0);
        table
    });
}

/// Runs until each of `discs` has landed on the planet.
fn land(space: Space, planet: Disc, discs: impl Iterator<Item = Disc>) -> Table {
    let mut table = Table::new(space);
    let planet = table.add(planet.weightless().material(Material::ELASTIC));
    let discs: Vec<_> = discs.map(|disc| table.add(disc)).collect();
    table.until(0.8);
    for disc in discs {
        assert!(table.thing(disc).contacts.iter().any(|(_, contact)| contact.other == planet));
    }
    assert_eq!(table.space().pins(), 0);
    table
}

#[test]
fn twelve_thousand_discs_land_on_one_huge_disc_in_linear_work() {
    const RADIUS: f64 = 1e5;
    for (space, restitution) in [(Space::new(), 0.4), (Space::new().exact(1000), 1.0)] {
        is_linear(12_000, |count| {
            let disc = |number: u32| {
                let up = DVec2::from_angle(0.3 * f64::from(number) / RADIUS).perp();
                let height = 0.5 + f64::from(number) / f64::from(count);
                Disc::new(up * (RADIUS + height), 0.1).material(Material::new(restitution, 0.0))
            };
            land(space.clone().gravity(EARTH), Disc::new(DVec2::ZERO, RADIUS), (0..count).map(disc))
        });
    }
}

#[test]
fn discs_that_land_on_a_huge_disc_from_all_sides_take_linear_work() {
    for space in [Space::new(), Space::new().exact(1000)] {
        is_linear(12_000, |count| {
            let radius = f64::from(count) / 10.0;
            let mut random = Random::new(1);
            let disc = |number: u32| {
                let up = DVec2::from_angle(TAU * f64::from(number) / f64::from(count));
                let at = up * (radius + random.draw(0.2..3.0));
                Disc::new(at, 0.1).velocity(-4.0 * up).material(Material::ELASTIC)
            };
            land(space.clone(), Disc::new(DVec2::ZERO, radius), (0..count).map(disc))
        });
    }
}

#[test]
fn eight_thousand_bodies_that_pass_through_each_other_cost_nothing_whatever_their_layers() {
    for (layers, mask) in [(0b1, 0b100), (0b11, 0b100), (0b11110, 0b1), (u32::MAX, 0)] {
        is_linear(8000, |count| {
            let mut table = Table::new(Space::new());
            for number in 0..count {
                let velocity = DVec2::from_angle(number.into());
                table.add(Disc::new(DVec2::ZERO, 1.0).velocity(velocity).layers(layers, mask));
            }
            // A crowd that steers at once is planned in another way.
            for turn in 1..=4 {
                table.until(0.1 * f64::from(turn));
                table.world.door().broadcast(table.world.now(), Act::Push(DVec2::X));
            }
            assert_eq!((table.until(1.0).space().pairs_examined(), table.space().contacts()), (0, 0));
            table
        });
    }
}

#[test]
fn a_body_crosses_four_thousand_overlapping_zones_in_linear_work() {
    is_linear(4000, |count| {
        let mut table = Table::new(Space::new());
        for number in 0..count {
            table.add(Zone::new(dvec2(f64::from(number) / f64::from(count), 0.0), 5.0));
        }
        let body = table.add(Disc::new(dvec2(-9.0, 0.0), 0.5).velocity(DVec2::X));
        assert_eq!(table.until(20.0).thing(body).crossings.len(), 2 * count as usize);
        table
    });
}
