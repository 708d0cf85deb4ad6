//! Rays and casts.

use desk_game::Random;
use desk_game::prelude::*;
use desk_game::space::Shape;

use super::oracle::{Solid, near, near_point, upright, within};
use super::shapes::{first_overlap, random_shape};
use crate::support::needs::seeds;
use crate::support::things::Table;

fn with_walls(walls: impl IntoIterator<Item = Wall>) -> Table {
    let mut table = Table::new(walls.into_iter().fold(Space::new(), Space::wall));
    table.until(0.0);
    table
}

#[test]
fn no_ray_slips_out_through_a_corner() {
    let table = with_walls([Wall::rect(dvec2(-4.0, -3.0), dvec2(5.0, 4.0))]);
    near_point(
        Space::of(&table.world).ray(dvec2(-1.0, 0.0), dvec2(-10.0, 12.0)).unwrap().point,
        dvec2(-4.0, 4.0),
    );

    for seed in 0..seeds(50) {
        let mut random = Random::new(seed);
        let middle = DVec2::splat(if seed % 2 == 0 { 0.0 } else { 1e6 });
        let corner =
            |number: u32| middle + random.draw(2.0..9.0) * DVec2::from_angle(0.57 * f64::from(number));
        let corners: Vec<_> = (0..11).map(corner).collect();
        let table = with_walls([Wall::polygon(corners.clone())]);
        for corner in corners {
            let from = middle + dvec2(random.draw(-0.1..0.1), random.draw(-0.1..0.1));
            for beyond in [1.0, 3.0] {
                let hit = Space::of(&table.world).ray(from, from.lerp(corner, beyond));
                near_point(hit.unwrap_or_else(|| panic!("seed {seed}")).point, corner);
            }
        }
    }
}

#[test]
fn a_ray_at_a_joint_of_a_tiled_floor_meets_the_top() {
    let tile = |x: i32| Wall::rect(dvec2(32.0 * f64::from(x), -32.0), dvec2(32.0 * f64::from(x + 1), 0.0));
    let table = with_walls((-9..9).map(tile));
    for (from, to) in
        [((-144, 16), (16, -144)), ((144, 16), (-16, -144)), ((-96, 1), (-32, -1)), ((64, 9), (64, -9))]
    {
        let [from, to] = [from, to].map(|(x, y)| ivec2(x, y).as_dvec2());
        assert_eq!(Space::of(&table.world).ray(from, to).unwrap().normal, DVec2::Y, "from {from}");
    }
}

#[test]
fn a_reflected_ray_leaves_the_spot_that_it_hit_and_never_escapes() {
    for seed in 0..seeds(20) {
        let mut random = Random::new(seed);
        let middle = DVec2::splat(if seed % 2 == 0 { 0.0 } else { 1e5 });
        let mut table = with_walls([Wall::polygon(
            (0..7).map(|corner| middle + 9.0 * DVec2::from_angle(0.9 * f64::from(corner))),
        )]);
        for kind in 0..3 {
            table
                .add(random_shape(kind, &mut random).at(middle + 4.0 * DVec2::from_angle(2.0 * kind as f64)));
        }
        let space = Space::of(&table.until(0.1).world);
        let mut from = middle;
        let mut way = DVec2::from_angle(random.draw(0.0..6.3));
        for bounce in 0..100 {
            let hit = space.ray(from, from + 99.0 * way).unwrap_or_else(|| panic!("seed {seed}: it escaped"));
            assert!(hit.distance > 1e-6, "seed {seed}: the same spot at bounce {bounce}");
            from = hit.point;
            way = way.reflect(hit.normal);
        }
    }
}

#[test]
fn all_the_hits_along_a_ray_come_in_order_and_a_joint_counts_once() {
    let mut table = with_walls([
        upright(1.0),
        Wall::chain([dvec2(7.0, -1.0), dvec2(6.0, 0.0), dvec2(7.0, 1.0)]),
        upright(30.0),
    ]);
    let cargo = table.add(Shape::rect(2.0, 2.0).at(dvec2(4.0, 0.0)).layers(2, 2));
    let space = Space::of(&table.until(0.1).world);
    let hits = space.ray_all(DVec2::ZERO, 20.0 * DVec2::X);
    assert_eq!(hits.iter().map(|hit| hit.distance).collect::<Vec<_>>(), [1.0, 3.0, 6.0]);
    assert_eq!((hits[1].id, space.layers(1).ray_all(DVec2::ZERO, 20.0 * DVec2::X).len()), (cargo, 2));
    near(space.within(dvec2(8.0, 5.0), 9.0)[0].distance, 5.0);
    assert!(
        space.ray_all(DVec2::NAN, DVec2::X).is_empty()
            && space.cast(Shape::disc(f64::NAN), DVec2::ZERO, DVec2::X).is_none()
    );
}

#[test]
fn a_cast_stops_where_its_shape_first_touches_anything_but_its_own_body() {
    let mut hits = 0;
    for seed in 0..seeds(60) {
        let mut random = Random::new(seed);
        let face = [dvec2(9.0, random.draw(-3.0..3.0)), dvec2(11.0, random.draw(-3.0..3.0))];
        let mut table = with_walls([Wall::chain(face)]);
        let mut solids = vec![Solid::face(face)];
        let shape = random_shape(seed, &mut random);
        table.add(shape.at(DVec2::ZERO));
        let other = random_shape(seed / 3, &mut random);
        let at = dvec2(5.0, random.draw(-3.0..3.0));
        table.add(other.at(at));
        solids.push(Solid::new(other, at));

        let way = DVec2::from_angle(random.draw(-0.2..0.2));
        let gap = |distance: f64| {
            solids.iter().map(|solid| solid.gap(&Solid::new(shape, way * distance))).fold(9.0, f64::min)
        };
        let hit = Space::of(&table.until(0.1).world).cast(shape, DVec2::ZERO, 14.0 * way);
        within(hit.map_or(99.0, |hit| hit.distance), first_overlap(14.0, gap).unwrap_or(99.0), 1e-8);
        hits += u32::from(hit.is_some());
    }
    assert!(hits > 30, "only {hits} hits");
}
