//! Boxes and capsules, bodies that change in place, and walls that are one-way or made of tiles.

use desk_game::Random;
use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::space::Shape;

use super::oracle::{Solid, floor, near, near_point, nearest, on, within};
use crate::support::needs::seeds;
use crate::support::things::{Act, EARTH, Table};

pub fn random_shape(kind: u64, random: &mut Random) -> Shape {
    match kind % 3 {
        0 => Shape::disc(random.draw(0.1..1.0)),
        1 => Shape::rect(random.draw(0.2..2.0), random.draw(0.2..2.0)),
        _ => Shape::capsule(dvec2(random.draw(-1.0..1.0), random.draw(-1.0..1.0)), random.draw(0.1..0.5)),
    }
}

/// The first time, up to `end`, at which `gap` is negative: by small steps, and then by bisection.
pub fn first_overlap(end: f64, gap: impl Fn(f64) -> f64) -> Option<f64> {
    let mut late = (0..=1000).map(|step| end * f64::from(step) / 1000.0).find(|&t| gap(t) < 0.0)?;
    let mut early = late - end / 1000.0;
    for _ in 0..40 {
        let middle = early.midpoint(late);
        if gap(middle) < 0.0 {
            late = middle;
        } else {
            early = middle;
        }
    }
    Some(late)
}

#[test]
fn every_shape_meets_every_other_and_any_face_at_the_exact_time_and_place() {
    let mut hits = 0;
    for seed in 0..seeds(120) {
        let mut random = Random::new(seed);
        let shape = random_shape(seed, &mut random);
        let start = 4.0 * DVec2::from_angle(random.draw(0.0..6.3));
        let velocity = -start + dvec2(random.draw(-1.0..1.0), random.draw(3.0..6.0));
        let mut table = Table::new(Space::new().gravity(EARTH));
        let mover = table.add(shape.at(start).velocity(velocity));
        let obstacle = if seed / 3 % 4 == 3 {
            let half = DVec2::from_angle(random.draw(0.0..6.3));
            table.add(Wall::segment(-half, half));
            Solid::face([-half, half])
        } else {
            let other = random_shape(seed / 3 % 4, &mut random);
            table.add(other.at(DVec2::ZERO).weightless());
            Solid::new(other, DVec2::ZERO)
        };
        let solid_at = |t: f64| Solid::new(shape, start + velocity * t + 0.5 * EARTH * t * t);
        let expected = first_overlap(2.0, |t| solid_at(t).gap(&obstacle));
        let found = table.until(2.0).thing(mover).contacts.first().copied();
        assert_eq!(found.is_some(), expected.is_some(), "seed {seed}");
        if let (Some((time, contact)), Some(expected)) = (found, expected) {
            within(time.as_secs_f64(), expected, 3e-9);
            let point = Solid::face([contact.point; 2]);
            assert!(
                point.gap(&obstacle).abs() < 1e-6 && point.gap(&solid_at(expected)).abs() < 1e-6,
                "seed {seed}"
            );
            let lifted = Solid::face([contact.point + 0.01 * contact.normal; 2]);
            near(lifted.gap(&obstacle), 0.01);
            hits += 1;
        }
    }
    assert!(hits > 80, "only {hits} hits");
}

#[test]
fn boxes_that_meet_corner_to_corner_do_not_pass_into_each_other() {
    let mut table = Table::new(Space::new());
    let mover = table.add(Shape::rect(1.0, 1.0).at(DVec2::splat(-3.0)).velocity(DVec2::ONE));
    table.add(Shape::rect(1.0, 1.0).at(DVec2::ZERO));
    near(table.until(9.0).thing(mover).contacts[0].0.as_secs_f64(), 2.0);
}

#[test]
fn a_body_changes_its_shape_mass_material_and_layers_in_place() {
    let mut table = on(floor().layers(1, 1));
    let lower = table.add(Shape::rect(2.0, 1.0).at(dvec2(0.0, 0.5)));
    let upper = table.add(Disc::new(dvec2(0.0, 1.5), 0.5));
    table.until(1.0).act(lower, Act::Reshape(Shape::rect(2.0, 0.4))).until(4.0);
    within(table.at(upper).y, 0.9, 1e-4);
    table.act(upper, Act::SetLayers(2, 2)).act(lower, Act::SetLayers(1, 1)).until(6.0);
    assert!(table.at(upper).y < -15.0 && table.body(lower).is_resting(&table.world));
    table.act(lower, Act::SetLayers(2, 1)).until(7.0);
    assert!(table.at(lower).y < -4.0);

    let mut table = Table::new(Space::new());
    let first = table.add(Disc::new(DVec2::ZERO, 0.5).velocity(DVec2::X).mass(1.0));
    let second = table.add(Disc::new(dvec2(5.0, 0.0), 0.5).mass(1.0).material(Material::ELASTIC));
    table.until(1.0).act(first, Act::SetMass(3.0)).act(first, Act::SetMaterial(Material::ELASTIC)).until(9.0);
    near_point(table.velocity(second), 1.5 * DVec2::X);
}

#[test]
fn a_ball_goes_up_through_a_one_way_wall_and_comes_to_rest_on_it() {
    let mut table = on(floor().one_way(DVec2::Y));
    let ball = table.add(Disc::new(dvec2(0.0, -1.0), 0.1).velocity(6.0 * DVec2::Y));
    near(table.until(9.0).at(ball).y, 0.1);
    assert!(table.thing(ball).contacts[0].1.before.y < 0.0);
    let space = Space::of(&table.world);
    assert!(
        space.ray(dvec2(5.0, -1.0), dvec2(5.0, 1.0)).is_none()
            && space.ray(dvec2(5.0, 1.0), dvec2(5.0, -1.0)).is_some()
    );
}

#[test]
fn a_wall_from_tiles_has_each_border_once_and_no_two_faces_in_a_row() {
    for seed in 0..seeds(10) {
        let mut random = Random::new(seed);
        let map = TileMap::from_fn(9, 7, |_| random.draw(Chance(0.6))).unwrap();
        let origin = dvec2(3.0, 5.0);
        let size = dvec2(2.0, -0.5);
        let faces: Vec<_> = Wall::from_tiles(&map, origin, size).faces().collect();
        for tile in (-1..10).flat_map(|x| (-1..8).map(move |y| ivec2(x, y))) {
            for step in [IVec2::X, IVec2::Y] {
                let border = origin + (tile.as_dvec2() + 0.5 + 0.5 * step.as_dvec2()) * size;
                let covering =
                    faces.iter().filter(|face| nearest(border, **face).distance(border) < 1e-9).count();
                assert_eq!(
                    covering,
                    usize::from(map.is_open(tile) != map.is_open(tile + step)),
                    "seed {seed}"
                );
            }
        }
        for [start, end] in &faces {
            assert!(
                !faces.iter().any(|[next, last]| next == end && (end - start).perp_dot(last - next) == 0.0)
            );
        }
    }
}
