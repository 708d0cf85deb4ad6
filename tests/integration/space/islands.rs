//! Lasting contact, against answers that are known.

use desk_game::prelude::*;
use desk_game::space::{IslandRate, Shape};

use super::oracle::{floor, momentum, near, near_point, on, upright, within, worst_overlap_until};
use crate::support::things::{Act, Answer, EARTH, Table, Thing};

fn rough(friction: f64) -> Material {
    Material::new(0.0, friction)
}

fn bucket() -> Wall {
    Wall::chain([dvec2(-0.45, 2.0), dvec2(-0.45, 0.0), dvec2(0.45, 0.0), dvec2(0.45, 2.0)])
}

fn fill_bucket(table: &mut Table) -> Vec<Id> {
    let place = |number: u32| {
        dvec2(
            0.25 * f64::from(number % 3) - 0.27 + 0.013 * f64::from(number / 3),
            0.2 + 0.25 * f64::from(number / 3),
        )
    };
    (0..12).map(|number| table.add(Disc::new(place(number), 0.1))).collect()
}

#[test]
fn a_wall_that_creeps_pushes_a_resting_stack_along_with_little_work() {
    let mut table = on(floor());
    let pusher = table.add(upright(-0.5));
    let boxes = [0.5, 1.5].map(|y| table.add(Shape::rect(1.0, 1.0).at(dvec2(0.0, y)).material(rough(0.0))));
    table.until(1.0).act(pusher, Act::MoveWall(dvec2(1e-8, 0.0), Duration::from_secs(1)));
    table.until(2.0);
    assert!(boxes.iter().all(|&id| table.at(id).x > 0.9e-8), "{:?}", table.bodies());
    assert!(table.work() < 300 && table.space().pins() == 0, "{} events and samples", table.work());
}

#[test]
fn a_rising_bucket_keeps_its_twelve_balls_and_they_sleep_on_the_way() {
    let mut table = Table::new(Space::new().gravity(EARTH));
    let bucket = table.add(bucket());
    let balls = fill_bucket(&mut table);
    assert!(worst_overlap_until(&mut table, 5.0, 0.01) < 0.01);
    assert!(table.space().is_at_rest());

    table.act(bucket, Act::MoveWall(dvec2(0.0, 10.0), Duration::from_secs(20)));
    let samples = table.until(8.0).space().island_samples();
    assert_eq!(table.until(24.0).space().island_samples(), samples);
    assert!(
        balls.iter().all(|&ball| table.body(ball).is_resting(&table.world) && table.velocity(ball).y == 0.5)
    );
    table.until(30.0);
    assert!(
        balls
            .iter()
            .all(|&ball| table.at(ball).x.abs() < 0.351 && (10.099..11.0).contains(&table.at(ball).y))
    );
    assert!(table.space().is_at_rest() && table.space().pins() == 0);
}

#[test]
fn a_light_ball_between_two_heavy_ones_passes_their_momentum_on() {
    for restitution in [0.0, 0.4, 0.9, 1.0] {
        for heavy in [1e3, 1e6] {
            let mut table = Table::new(Space::new());
            let material = Material::new(restitution, 0.4);
            let first = table.add(
                Disc::new(dvec2(-3.0, 0.0), 1.0).mass(heavy).velocity(6.0 * DVec2::X).material(material),
            );
            table.add(Disc::new(DVec2::ZERO, 0.1).mass(1.0).material(material));
            let last = table.add(Disc::new(dvec2(1.5, 0.0), 1.0).mass(heavy).material(material));
            assert!(worst_overlap_until(&mut table, 2.0, 0.002) < 0.01);
            near_point(momentum(&table) / heavy, 6.0 * DVec2::X);
            assert!(
                table.velocity(last).x > 2.99 && table.velocity(first).x < 3.01 && table.space().pins() == 0
            );
        }
    }
}

#[test]
fn a_boulder_ploughs_through_pebbles() {
    for gravity in [DVec2::ZERO, EARTH] {
        let ground = Wall::segment(dvec2(-99.0, 0.0), dvec2(999.0, 0.0)).material(Material::new(1.0, 0.0));
        let mut table = Table::new(Space::new().gravity(gravity).wall(ground));
        let boulder = table.add(Disc::new(dvec2(-5.0, 2.0), 2.0).mass(1e6).velocity(20.0 * DVec2::X));
        for number in 0..200 {
            let at = dvec2(0.11 * f64::from(number % 20), 1.5 + 0.11 * f64::from(number / 20));
            table.add(Disc::new(at, 0.05).mass(1e-3));
        }
        let worst = worst_overlap_until(&mut table, 1.0, 0.003);
        within(table.velocity(boulder).x, 20.0, 1e-3);
        assert!(worst < 0.01 && table.space().pins() == 0 && table.space().contacts() > 200, "{worst}");
    }
}

#[test]
fn a_stack_of_boxes_stands_under_any_load_and_sleeps() {
    for masses in [[1.0; 6], [1.0, 10.0, 1e2, 1e4, 1e5, 1e6], [1e6, 1.0, 1e6, 1.0, 1e3, 1e6]] {
        let mut table = on(floor());
        let at = |level: u32| dvec2(0.1 * f64::from(level % 2), 0.6 + 1.1 * f64::from(level));
        let boxes: Vec<_> = (0..)
            .zip(masses)
            .map(|(level, mass)| table.add(Shape::rect(1.0, 1.0).at(at(level)).mass(mass)))
            .collect();
        assert!(worst_overlap_until(&mut table, 4.0, 0.004) < 0.01);
        for (level, &id) in (0..).zip(&boxes) {
            within(table.at(id).y, 0.5 + f64::from(level), 1e-3);
            near(table.at(id).x, at(level).x);
        }
        assert_eq!(table.world.next_deadline(), None);
        // Each box falls by one place when the lowest goes.
        table.act(boxes[0], Act::Despawn).until(9.0);
        within(table.at(boxes[5]).y, 4.5, 1e-3);
        assert_eq!(table.world.next_deadline(), None);
    }
}

#[test]
fn a_pushed_train_of_boxes_accelerates_as_newton_says() {
    let mut table = on(floor());
    // 60 N on 2 + 3 + 5 kg, against 0.2 * 2 + 0.3 * 3 + 0.5 * 5 kg of friction.
    let car = |x: f64, mass: f64, friction: f64| {
        Shape::rect(1.0, 1.0).at(dvec2(x, 0.5)).mass(mass).material(rough(friction))
    };
    table.add(car(0.0, 2.0, 0.2).acceleration(30.0 * DVec2::X));
    table.add(car(1.0, 3.0, 0.3));
    let front = table.add(car(2.0, 5.0, 0.5));
    let acceleration = (60.0 - 3.8 * 9.81) / 10.0;
    for seconds in [0.507, 2.0] {
        within(table.until(seconds).at(front).x, 2.0 + 0.5 * acceleration * seconds * seconds, 1e-5);
    }
}

#[test]
fn a_box_rides_on_another_until_friction_lets_it_slip() {
    for (force, slips) in [(20.0, false), (80.0, true)] {
        let mut table = on(floor().material(rough(0.1)));
        let lower = table.add(
            Shape::rect(40.0, 1.0)
                .at(dvec2(0.0, 0.5))
                .mass(8.0)
                .material(rough(0.9))
                .acceleration(force / 8.0 * DVec2::X),
        );
        let upper = table.add(Shape::rect(1.0, 1.0).at(dvec2(0.0, 1.5)).mass(2.0).material(rough(0.4)));
        let net = force - 0.1 * 10.0 * 9.81;
        let of_upper = if slips { 0.4 * 9.81 } else { net / 10.0 };
        within(table.until(2.0).at(upper).x, 2.0 * of_upper, 1e-4);
        within(table.at(lower).x, 2.0 * (net - 2.0 * of_upper) / 8.0, 1e-4);
    }
}

#[test]
fn two_discs_on_a_slope_hold_or_slide_by_their_mean_friction() {
    // The upper disc is the smoother, so it leans on the lower one. Their weights give the mean.
    for (degrees, upper_mass) in [(15.0_f64, 1.0), (20.0, 1.0), (15.0, 1e6), (5.0, 1e6)] {
        let down = DVec2::from_angle(-degrees.to_radians());
        let mut table = on(Wall::segment(-down, 99.0 * down));
        table.add(Disc::new(0.1 * down.perp(), 0.1).mass(upper_mass).material(rough(0.1)));
        let lower = table.add(Disc::new(0.1 * down.perp() + 0.2 * down, 0.1).mass(1.0).material(rough(0.5)));
        let mean = (0.1 * upper_mass + 0.5) / (upper_mass + 1.0);
        let pull = (9.81 * (-down.y - mean * down.x)).max(0.0);
        within(table.until(2.0).at(lower).dot(down), 0.2 + 2.0 * pull, 1e-3);
        assert_eq!(table.space().is_at_rest(), pull == 0.0);
    }
}

#[test]
fn a_pyramid_of_three_discs_stands_only_with_enough_friction() {
    // With no spin, the top disc drives the others apart if tan(30° - φ) > 3 tan φ, where tan φ is the friction.
    for (friction, stands) in [(0.125, false), (0.15, true)] {
        let mut table = on(floor());
        let places = [dvec2(-0.1, 0.1), dvec2(0.1, 0.1), dvec2(0.0, 0.1 + 0.03_f64.sqrt())];
        let [_, _, top] = places.map(|at| table.add(Disc::new(at, 0.1).material(rough(friction))));
        within(table.until(9.0).at(top).y, if stands { places[2].y } else { 0.1 }, 1e-3);
        assert_eq!(table.world.next_deadline(), None);
    }
}

#[test]
fn a_bullet_hits_a_sampled_island_at_its_exact_time() {
    for cars in [2, 60] {
        let mut table = Table::new(Space::new());
        let car = |number: u32| Shape::rect(1.0, 1.0).at(dvec2(-f64::from(number), 0.0)).material(rough(0.0));
        let front = table.add(car(0));
        for number in 1..cars - 1 {
            table.add(car(number));
        }
        table.add(car(cars - 1).acceleration(2.0 * f64::from(cars) * DVec2::X));
        let bullet = table.add(Disc::new(dvec2(1.0, 100.6), 0.1).mass(1e-6).velocity(-97.0 * DVec2::Y));
        table.until(1.1);
        let (time, contact) = table.thing(bullet).contacts[0];
        within(time.as_secs_f64(), 100.0 / 97.0, 2e-9);
        assert!(contact.other == front && table.space().island_samples() > 50);
        // The cars of a large island may overlap a little.
        within(table.at(front).x, 1.1 * 1.1, if cars == 2 { 1e-6 } else { 0.1 });
    }
}

#[test]
fn the_island_rate_sets_the_work_and_can_be_changed() {
    let mut table = Table::new(Space::new().island_rate(200.0));
    table.add(Disc::new(DVec2::ZERO, 0.5).acceleration(DVec2::X));
    let pushed = table.add(Disc::new(DVec2::X, 0.5));
    within(table.until(1.0).space().island_samples() as f64, 200.0, 2.0);
    table.world.door().broadcast(table.world.now(), IslandRate::hz(20.0));
    within(table.until(2.0).space().island_samples() as f64, 220.0, 3.0);
    near(table.at(pushed).x, 2.0);

    table.world.door().broadcast(table.world.now(), IslandRate::hz(0.0));
    let error = table.world.advance_to(Time::from_secs(3)).unwrap_err().to_string();
    assert!(error.contains("island rate is 0"), "{error}");
}

#[test]
fn a_slide_is_the_same_on_tiles_and_far_from_the_origin_and_is_one_contact() {
    for origin in [DVec2::ZERO, dvec2(7e8, 0.0), DVec2::splat(7e8)] {
        let corner = |tile: i32| origin + dvec2(0.1 * f64::from(tile), 0.0);
        let blocks = (-9..300).map(|tile| Wall::rect(corner(tile), corner(tile + 1) - 0.1 * DVec2::Y));
        let grounds = [
            vec![Wall::segment(corner(-9), corner(300))],
            vec![Wall::chain((-9..300).map(corner))],
            blocks.collect(),
        ];
        for walls in grounds {
            for shape in [Shape::disc(0.3), Shape::rect(0.6, 0.6), Shape::capsule(DVec2::X, 0.3)] {
                let mut table =
                    Table::new(walls.iter().cloned().fold(Space::new().gravity(EARTH), Space::wall));
                let puck = shape
                    .at(origin + 0.3 * DVec2::Y)
                    .velocity(12.0 * DVec2::X)
                    .material(Material::new(0.4, 0.3));
                let puck = table.add(puck);
                within(table.until(9.0).at(puck).x - origin.x, 144.0 / (2.0 * 0.3 * 9.81), 1e-3);
                assert_eq!((table.thing(puck).contacts.len(), table.space().island_samples()), (1, 0));
                assert_eq!(table.world.next_deadline(), None);
            }
        }
    }
}

#[test]
fn a_body_as_wide_as_a_corridor_passes_it_at_any_angle() {
    for degrees in [0.0_f64, 90.0, 31.0] {
        let way = DVec2::from_angle(degrees.to_radians());
        let side = |offset: f64| Wall::chain([1.0, 2.0, 3.0].map(|along| way * along + way.perp() * offset));
        let mut shapes = vec![Shape::disc(0.15), Shape::capsule(way, 0.15)];
        shapes.extend((degrees != 31.0).then_some(Shape::rect(0.3, 0.3)));
        for shape in shapes {
            let mut table = Table::new(Space::new().wall(side(0.15)).wall(side(-0.15)));
            let body = table.add(shape.at(DVec2::ZERO).velocity(way));
            near_point(table.until(5.0).at(body), 5.0 * way);
            assert_eq!(table.space().contacts(), 0);
        }
    }
}

#[test]
fn a_body_whose_centre_is_on_the_floor_is_put_on_top() {
    for wall_comes_later in [false, true] {
        for shape in [Shape::disc(0.25), Shape::rect(1.0, 0.5)] {
            let reversed = Wall::segment(dvec2(9.0, 0.0), dvec2(-9.0, 0.0));
            let mut table =
                if wall_comes_later { Table::new(Space::new().gravity(EARTH)) } else { on(floor()) };
            let body = table.add(shape.at(DVec2::ZERO));
            if wall_comes_later {
                table.add(reversed);
            }
            near_point(table.until(2.0).at(body), 0.25 * DVec2::Y);
        }
    }
}

#[test]
fn a_handler_lets_its_body_through_what_stays() {
    for answer in [Answer::KeepVelocity, Answer::PassThrough] {
        let mut table =
            Table::new(Space::new().wall(upright(1.0)).wall(upright(2.0).material(rough(1.0).lodges(1.0))));
        let target = table.add(Disc::new(dvec2(4.0, 0.0), 0.5).mass(100.0));
        let shot = table.add(Thing {
            answer: Some(answer),
            ..Disc::new(DVec2::ZERO, 0.1).velocity(5.0 * DVec2::X).into()
        });
        near_point(table.until(2.0).at(shot), 10.0 * DVec2::X);
        assert_eq!(table.thing(shot).contacts.len(), 3);
        assert_eq!(table.velocity(target) == DVec2::ZERO, matches!(answer, Answer::PassThrough));
        // Once they have come apart, they collide again.
        table.act(shot, Act::SetVelocity(-5.0 * DVec2::X)).until(5.0);
        assert_eq!(table.thing(shot).contacts.len(), 6);

        table.act(shot, Act::PassLate);
        let error = table.world.advance_to(Time::from_secs(6)).unwrap_err().to_string();
        assert!(error.contains("contact that is over"), "{error}");
    }
}

#[test]
fn steering_into_a_contact_from_its_handler_never_loops() {
    for space in [Space::new(), Space::new().gravity(EARTH), Space::new().exact(1000)] {
        let mut table = Table::new(space.wall(Wall::rect(DVec2::ZERO, dvec2(1.0, 0.41))));
        for number in 0..4 {
            let disc = Disc::new(dvec2(0.15 + 0.22 * f64::from(number), 0.2), 0.1).velocity(dvec2(1.0, 0.3));
            table.add(Thing { answer: Some(Answer::Charge), ..disc.into() });
        }
        assert!(worst_overlap_until(&mut table, 2.0, 0.01) < 0.01);
        assert!(table.space().contacts() > 8 && table.work() < 200_000, "{}", table.work());
    }
}

#[test]
fn only_a_body_that_is_really_crushed_is_pinned_and_none_goes_through_the_floor() {
    for (depth, bodies, is_crushed) in [(0.799, 1, false), (2.0, 1, true), (2.0, 3, true), (2.0, 40, true)] {
        let mut table = on(floor());
        let press = table.add(Wall::segment(dvec2(-9.0, 1.0), dvec2(9.0, 1.0)));
        let place = |number: u32| dvec2(0.3 * f64::from(number / 2), 0.15 + 0.3 * f64::from(number % 2));
        let victims: Vec<_> =
            (0..bodies).map(|number| table.add(Shape::rect(0.3, 0.2).at(place(number)))).collect();
        table.act(press, Act::MoveWall(dvec2(0.0, -depth), Duration::from_secs(2))).until(30.0);
        for &victim in &victims {
            assert_eq!(!table.thing(victim).pins.is_empty(), is_crushed);
            assert!(table.at(victim).y > 0.099, "{}", table.at(victim));
        }
        assert!(table.space().is_at_rest());
    }
}
