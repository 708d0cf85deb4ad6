//! Driven bodies, from the side and from above.

use desk_game::Random;
use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::space::{Character, Shape};

use super::oracle::{floor, near, near_point, on, upright, within, worst_overlap_until};
use crate::support::things::{Act, EARTH, Table};

/// Each is 0.6 wide, and its centre is `shape.size().y / 2` above its feet.
fn shapes() -> [Shape; 3] {
    [Shape::rect(0.6, 1.8), Shape::capsule(dvec2(0.0, 1.2), 0.3), Shape::disc(0.3)]
}

fn stand(table: &mut Table, shape: Shape, feet: DVec2, character: Character) -> Id {
    table.add(Body::new(shape.at(feet + shape.size().y / 2.0 * DVec2::Y).mass(70.0)).character(character))
}

fn feet(table: &Table, id: Id) -> DVec2 {
    table.at(id) - table.body(id).shape().size().y / 2.0 * DVec2::Y
}

fn footings(table: &Table, id: Id) -> Vec<bool> {
    table.thing(id).footings.iter().map(|&(_, has_landed)| has_landed).collect()
}

fn right(speed: f64) -> Act {
    Act::Drive(speed * DVec2::X)
}

#[test]
fn walking_along_a_floor_of_tiles_takes_no_messages_and_no_samples() {
    for shape in shapes() {
        let tile = |x: i32| Wall::rect(dvec2(x.into(), 0.0), dvec2(f64::from(x) + 1.0, -1.0));
        let mut table = Table::new((-2..40).map(tile).fold(Space::new().gravity(EARTH), Space::wall));
        let walker = stand(&mut table, shape, DVec2::ZERO, Character::new());
        table.until(1.0).act(walker, right(7.0)).until(6.0);
        within(feet(&table, walker).distance(dvec2(35.0, 0.0)), 0.0, 1e-6);
        assert_eq!(footings(&table, walker), [true]);
        assert!(table.thing(walker).contacts.len() <= 1 && table.space().island_samples() == 0);
        assert_eq!(table.ground(walker).unwrap().normal, DVec2::Y);
        assert_eq!(table.act(walker, right(0.0)).until(7.0).world.next_deadline(), None);
    }
}

#[test]
fn a_box_that_stands_with_its_corner_exactly_at_the_edge_of_a_cliff_walks_on() {
    for (edge, way) in [(56.0, 1.0), (3.0, 1.0), (-56.0, -1.0), (-3.0, -1.0)] {
        let corners = [dvec2(0.0, 6.0), dvec2(edge, 6.0), dvec2(edge, -99.0)];
        for (order, past) in
            [[0, 1, 2], [2, 1, 0]].into_iter().flat_map(|order| [(order, 0.0), (order, 4e-9)])
        {
            let mut table = on(Wall::chain(order.map(|index| corners[index])));
            let start = dvec2(edge - way * (0.3 - past), 6.0);
            let walker = stand(&mut table, Shape::rect(0.6, 0.85), start, Character::new());
            table.until(1.0).act(walker, right(4.0 * way)).until(1.1);
            near_point(feet(&table, walker), start + dvec2(0.4 * way, 0.0));
        }
    }
}

#[test]
fn a_jump_is_a_parabola_and_is_told_at_both_ends() {
    for shape in shapes() {
        let mut table = on(floor());
        let jumper = stand(&mut table, shape, DVec2::ZERO, Character::new());
        table.act(jumper, right(3.0)).until(1.0).act(jumper, Act::Jump(9.81));
        near_point(feet(table.until(2.0), jumper), dvec2(6.0, 4.905));
        assert_eq!(table.ground(jumper), None);
        near_point(feet(table.until(4.0), jumper), dvec2(12.0, 0.0));
        assert_eq!(footings(&table, jumper), [true, false, true]);
        near(table.thing(jumper).footings[2].0.as_secs_f64(), 3.0);
    }
}

#[test]
fn a_character_slides_up_a_wall_and_resumes_over_its_top() {
    for shape in shapes() {
        let mut table = on(floor());
        table.add(Wall::rect(dvec2(2.0, 0.0), dvec2(40.0, 2.0)));
        let walker = stand(&mut table, shape, DVec2::ZERO, Character::new());
        near_point(feet(table.act(walker, right(4.0)).until(1.0), walker), dvec2(1.7, 0.0));
        assert_eq!(table.world.next_deadline(), None);
        near(feet(table.act(walker, Act::Jump(8.0)).until(1.2), walker).y, 8.0 * 0.2 - 4.905 * 0.04);
        assert!(worst_overlap_until(&mut table, 4.0, 0.005) < 0.01);
        within(feet(&table, walker).y, 2.0, 1e-3);
        assert!(table.at(walker).x > 10.0 && table.velocity(walker) == 4.0 * DVec2::X);
        assert_eq!(footings(&table, walker), [true, false, true]);
    }
}

#[test]
fn from_above_a_character_slides_along_a_wall_stops_in_a_corner_and_resumes() {
    for shape in [Shape::disc(0.3), Shape::rect(0.6, 0.6)] {
        let mut table = Table::new(Space::new().wall(Wall::segment(dvec2(1.3, -5.0), dvec2(1.3, 5.0))));
        table.add(Wall::chain([dvec2(0.0, 20.3), dvec2(20.3, 20.3), dvec2(20.3, 0.0)]));
        let walker = table.add(shape.at(DVec2::ZERO));
        near_point(table.act(walker, Act::Drive(DVec2::ONE)).until(4.0).at(walker), dvec2(1.0, 4.0));
        assert!(worst_overlap_until(&mut table, 8.0, 0.01) < 0.01);
        assert_eq!(table.velocity(walker), DVec2::ONE);
        within(table.until(40.0).at(walker).distance(DVec2::splat(20.0)), 0.0, 1e-6);
        assert_eq!((table.world.next_deadline(), table.thing(walker).contacts.len()), (None, 3));
        assert_eq!(table.space().island_samples(), 0);
    }
}

#[test]
fn a_character_holds_on_slopes_up_to_its_limit_and_walks_up_no_steeper_one() {
    for shape in shapes() {
        for (degrees, holds) in [(30.0_f64, true), (40.0, true), (41.0, false), (70.0, false)] {
            let up_slope = DVec2::from_angle(degrees.to_radians());
            let mut table = on(Wall::chain([dvec2(-50.0, 0.0), DVec2::ZERO, 50.0 * up_slope]));
            let limits = Character::new().slope_limit_degrees(40.0);
            let stander = stand(&mut table, shape, 20.0 * up_slope + DVec2::Y, limits);
            assert_eq!(feet(table.until(9.0), stander).y > 5.0, holds, "{degrees}");
            assert_eq!(table.world.next_deadline(), None);

            table.act(stander, Act::Despawn);
            let walker = stand(&mut table, shape, dvec2(-2.0, 0.0), limits);
            table.act(walker, right(2.0)).until(14.0);
            near_point(table.velocity(walker), if holds { 2.0 * up_slope } else { DVec2::ZERO });
            assert_eq!(footings(&table, walker), [true]);
        }
    }
}

#[test]
fn a_character_keeps_to_the_ground_over_hills_and_is_told_nothing() {
    for shape in shapes() {
        let hills = (-1..30)
            .map(|step: i32| dvec2(2.0 * f64::from(step), [0.0, 1.5, 1.6, 0.0][step.rem_euclid(4) as usize]));
        let mut table = on(Wall::chain(hills));
        let walker = stand(&mut table, shape, dvec2(-1.0, 0.0), Character::new());
        table.until(0.5).act(walker, right(9.0));
        assert!(worst_overlap_until(&mut table, 6.0, 0.003) < 0.01);
        assert!(table.at(walker).x > 38.0, "{}", table.at(walker));
        assert_eq!(footings(&table, walker), [true]);
        assert!(table.thing(walker).contacts.len() <= 1 && table.space().island_samples() == 0);
    }
}

#[test]
fn a_character_climbs_steps_up_to_its_height_and_no_higher() {
    for shape in shapes() {
        for (rise, climbs) in [(0.1, true), (0.25, true), (0.26, false)] {
            let corners = (0..5)
                .flat_map(|step| [0, 1].map(|up| dvec2(1.0 + f64::from(step), rise * f64::from(step + up))));
            let stairs = [dvec2(-5.0, 0.0)].into_iter().chain(corners).chain([dvec2(50.0, 5.0 * rise)]);
            let mut table = on(Wall::chain(stairs));
            let walker = stand(&mut table, shape, DVec2::ZERO, Character::new().step_height(0.25));
            table.act(walker, right(2.0));
            assert!(worst_overlap_until(&mut table, 5.0, 0.005) < 0.01);
            within(feet(&table, walker).y, if climbs { 5.0 * rise } else { 0.0 }, 1e-3);
            assert_eq!(footings(&table, walker), [true], "{shape:?} {rise}");
        }
    }
}

#[test]
fn a_character_rides_a_platform_walks_on_it_and_jumps_with_it() {
    for shape in shapes() {
        let legs =
            [dvec2(8.0, 4.0), dvec2(8.0, -20.0), DVec2::ZERO].map(|offset| (offset, Duration::from_secs(4)));
        let mut table = Table::new(Space::new().gravity(EARTH));
        let platform = table.add(Wall::segment(dvec2(-5.0, 0.0), dvec2(5.0, 0.0)).patrol(legs));
        let rider = stand(&mut table, shape, DVec2::ZERO, Character::new());
        table.until(1.0).act(rider, right(1.0)).until(2.0).act(rider, right(0.0)).act(rider, Act::Jump(3.0));
        near_point(feet(table.until(4.0), rider), dvec2(9.0, 4.0));
        near_point(feet(table.until(6.0), rider), dvec2(9.0, -8.0));
        near_point(feet(table.until(120.0), rider), dvec2(1.0, 0.0));
        assert_eq!(table.ground(rider).unwrap().id, platform);
        assert_eq!((footings(&table, rider), table.space().island_samples()), (vec![true, false, true], 0));
    }
}

#[test]
fn a_character_jumps_up_through_a_shelf_and_drops_from_it() {
    for shape in shapes() {
        let mut table = on(floor());
        let shelf = table.add(Wall::chain([-2.0, 0.1, 2.0].map(|x| dvec2(x, 2.0))).one_way(DVec2::Y));
        let jumper = stand(&mut table, shape, DVec2::ZERO, Character::new());
        // The first jump falls 5 cm short, and the second clears the shelf by 1 cm.
        for (start, height, ends_at) in [(1.0, 1.95, 0.0), (3.0, 2.01, 2.0)] {
            table.until(start).act(jumper, Act::Jump((2.0 * 9.81_f64 * height).sqrt()));
            near(feet(table.until(start + 1.9), jumper).y, ends_at);
        }
        assert_eq!((table.ground(jumper).unwrap().id, table.thing(shelf).contacts.len()), (shelf, 1));
        near(feet(table.act(jumper, Act::DropThrough).until(7.0), jumper).y, 0.0);
        near(feet(table.act(jumper, Act::DropThrough).until(8.0), jumper).y, 0.0);
    }
}

#[test]
fn a_character_pushes_what_its_strength_can_and_stands_on_the_rest() {
    for (mass, moves) in [(20.0, true), (2000.0, false)] {
        let mut table = on(floor());
        let cargo = table.add(Shape::rect(4.0, 1.0).at(dvec2(3.0, 0.5)).mass(mass));
        let pusher = stand(&mut table, shapes()[1], DVec2::ZERO, Character::new().strength(1000.0));
        table.act(pusher, right(1.0));
        assert!(worst_overlap_until(&mut table, 4.0, 0.01) < 0.01);
        within(table.velocity(cargo).x, if moves { 1.0 } else { 0.0 }, 1e-6);
        assert_eq!(table.space().is_at_rest(), !moves);
        assert_eq!(footings(&table, pusher), [true]);

        table.act(pusher, Act::Jump(6.0)).until(5.5).act(pusher, right(0.0)).until(7.0);
        assert_eq!(table.ground(pusher).unwrap().id, cargo);
        within(feet(&table, pusher).y, 1.0, 1e-3);
        assert_eq!((footings(&table, pusher), table.world.next_deadline()), (vec![true, false, true], None));
    }
}

#[test]
fn a_wall_shoves_a_character_along_and_crushes_it_only_against_another() {
    let mut table = on(floor());
    table.add(upright(5.0));
    let ram = table.add(upright(-1.0));
    let victim = stand(&mut table, shapes()[0], DVec2::ZERO, Character::new());
    table.act(ram, Act::MoveWall(dvec2(8.0, 0.0), Duration::from_secs(8)));
    near_point(feet(table.until(5.0), victim), dvec2(4.3, 0.0));
    assert!(table.thing(victim).pins.is_empty());
    within(feet(table.until(9.0), victim).distance(dvec2(4.7, 0.0)), 0.0, 1e-3);
    assert_eq!(table.thing(victim).pins.len(), 1);
}

#[test]
fn a_character_that_stops_being_driven_is_an_ordinary_body() {
    let mut table = on(floor());
    let walker = stand(&mut table, shapes()[0], DVec2::ZERO, Character::new());
    table.act(walker, right(3.0)).until(1.0).act(walker, Act::StopDriving);
    near(table.until(5.0).at(walker).x, 3.0 + 9.0 / (2.0 * 0.4 * 9.81));
}

#[test]
fn characters_that_run_and_jump_at_random_stay_in_the_open_tiles() {
    // In these, a character is drawn back to a corner while another body is in the way.
    let crowded_corners = [47, 70];
    // In these, a character that is squeezed against a wall falls asleep and is woken in the same instant.
    let squeezes = [221, 428];
    for seed in (0..crate::support::needs::seeds(12)).chain(crowded_corners).chain(squeezes) {
        let mut random = Random::new(seed);
        let map = TileMap::from_fn(16, 10, |tile| tile.y < 2 || random.draw(Chance(0.75))).unwrap();
        let gravity = if seed % 3 == 0 { DVec2::ZERO } else { 3.0 * EARTH };
        let level = Wall::from_tiles(&map, DVec2::ZERO, dvec2(1.0, -1.0));
        let mut table = Table::new(Space::new().gravity(gravity).wall(level));
        let mut walkers = Vec::new();
        for number in 0..9 {
            let shape =
                [Shape::rect(0.6, 0.9), Shape::capsule(dvec2(0.0, 0.4), 0.3), Shape::disc(0.5)][number % 3];
            let feet = dvec2(1.0 + 1.5 * number as f64, -1.5);
            walkers.push(stand(&mut table, shape, feet, Character::new().step_height(0.3)));
        }
        for turn in 1..=40 {
            for &walker in &walkers {
                match random.draw(0..4) {
                    0 => table.act(walker, Act::Jump(11.0)),
                    1 => table.act(walker, Act::Drive(dvec2(random.draw(-7.0..7.0), random.draw(-7.0..7.0)))),
                    _ => &mut table,
                };
            }
            let worst = worst_overlap_until(&mut table, 0.2 * f64::from(turn), 0.02);
            assert!(worst < 0.01, "seed {seed}: {worst} in turn {turn}");
        }
        let is_in_the_open =
            |walker: &Id| map.is_open((table.at(*walker) * dvec2(1.0, -1.0)).floor().as_ivec2());
        assert!(walkers.iter().all(is_in_the_open) && table.space().pins() == 0, "seed {seed}");
        assert!(table.work() < 20_000, "seed {seed}: {}", table.work());
    }
}
