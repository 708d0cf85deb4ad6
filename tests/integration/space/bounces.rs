//! Free flight, bounces and slides, against answers that are known.

use desk_game::prelude::*;
use desk_game::space::{Area, Character, Shape};

use super::oracle::{floor, near, near_point, on, upright};
use crate::support::things::{Act, Answer, EARTH, Table, Thing};

#[test]
fn a_sliding_disc_stops_where_and_when_friction_says_even_across_joints() {
    for ground in [floor(), Wall::chain((-3..9).map(|joint| dvec2(0.31 * f64::from(joint), 0.0)))] {
        let mut table = on(ground);
        let disc = table
            .add(Disc::new(dvec2(0.0, 0.1), 0.1).velocity(3.0 * DVec2::X).material(Material::new(0.5, 0.3)));
        near(table.until(9.0).at(disc).distance(dvec2(1.529_052, 0.1)), 0.0);
        near(table.thing(disc).rested[0].as_secs_f64(), 1.019_368);
        assert_eq!(table.world.next_deadline(), None);
    }
}

#[test]
fn a_slope_of_16_degrees_holds_and_one_of_17_lets_a_disc_slide_off_its_end() {
    for degrees in [16.0_f64, 17.0] {
        let down = DVec2::from_angle(-degrees.to_radians());
        let mut table = on(Wall::segment(-down, down));
        let disc = table.add(Disc::new(0.1 * down.perp(), 0.1).material(Material::new(0.5, 0.3)));
        let pull = (9.81 * (-down.y - 0.3 * down.x)).max(0.0);
        near(table.until(2.0).at(disc).dot(down), 0.5 * pull * 4.0);
        assert_eq!(table.until(20.0).at(disc).y < -100.0, degrees == 17.0);
    }
}

#[test]
fn the_response_depends_on_both_sides_and_both_are_told() {
    let bullet = Disc::new(DVec2::ZERO, 0.01).velocity(300.0 * DVec2::X).material(Material::new(0.8, 0.0));
    for (material, leaves_at) in
        [(Material::new(0.5, 0.0), -150.0), (Material::new(0.0, 1.0).lodges(20.0), 0.0)]
    {
        let mut table = Table::new(Space::new().gravity(EARTH));
        let wall = table.add(upright(3.01).material(material));
        let bullet = table.add(bullet);
        near(table.until(0.5).velocity(bullet).x, leaves_at);
        let [(time, ours)] = table.thing(bullet).contacts[..] else { panic!("the bullet has one contact") };
        let [(same, theirs)] = table.thing(wall).contacts[..] else { panic!("the wall has one contact") };
        assert!(time == same && time.as_nanos().abs_diff(10_000_000) <= 1);
        assert_eq!(
            (ours.other, theirs.other, ours.normal, theirs.other_after),
            (wall, bullet, -theirs.normal, ours.after)
        );
        near(ours.point.x + ours.speed() + ours.normal.x, 302.01);
        // What has lodged falls only when its wall goes.
        assert_eq!(table.at(bullet).y > -0.01, leaves_at == 0.0);
        assert!(table.act(wall, Act::Despawn).until(1.5).at(bullet).y < -4.0);
    }
}

#[test]
fn a_missile_overrules_the_contact_and_goes_through_the_wall_that_a_stone_leaves_alone() {
    let mut table = Table::new(Space::new());
    let wall = table.add(Thing { breaks_at: Some(20.0), ..upright(1.0).into() });
    let stone = table.add(Disc::new(DVec2::Y, 0.1).velocity(5.0 * DVec2::X));
    let missile = table.add(Thing {
        answer: Some(Answer::KeepVelocity),
        ..Disc::new(dvec2(-49.0, 0.0), 0.1).velocity(50.0 * DVec2::X).into()
    });
    assert!(table.until(0.9).world.exists(wall) && table.velocity(stone).x < 0.0);
    near(table.until(2.0).at(missile).x, 51.0);
    assert!(!table.world.exists(wall) && table.thing(missile).contacts.len() == 1);
}

#[test]
fn a_soft_ball_squashes_before_it_leaves_and_a_corner_turns_a_disc_right_back() {
    let mut table = Table::new(Space::new().wall(Wall::rect(DVec2::splat(-9.0), DVec2::ONE)));
    let soft = Material::ELASTIC.squashes(Duration::from_millis(30));
    let ball = table.add(Disc::new(dvec2(0.0, -5.0), 0.5).velocity(DVec2::X).material(soft));
    let hard = table.add(Disc::new(DVec2::ZERO, 0.5).velocity(DVec2::ONE).material(Material::ELASTIC));
    near(table.until(0.529).at(ball).x, 0.5);
    near(table.until(1.53).at(ball).x, -0.5);
    let contacts = &table.thing(hard).contacts;
    assert_eq!((table.velocity(hard), contacts.len(), contacts[0].0), (-DVec2::ONE, 2, contacts[1].0));
}

#[test]
fn a_lift_carries_a_disc_and_a_paddle_strikes_one() {
    let mut table = Table::new(Space::new().gravity(EARTH));
    table.add(
        floor().patrol([(dvec2(0.0, 2.0), Duration::from_secs(4)), (DVec2::ZERO, Duration::from_secs(4))]),
    );
    let rider = table.add(Disc::new(dvec2(0.0, 0.2), 0.1));
    let paddle = table.add(Wall::segment(dvec2(0.0, 20.0), dvec2(0.0, 22.0)));
    let ball = table.add(Disc::new(dvec2(1.0, 21.0), 0.1).weightless().material(Material::ELASTIC));
    table.act(paddle, Act::MoveWall(dvec2(2.0, 0.0), Duration::from_secs(1)));
    for (seconds, height) in [(3.0, 1.6), (7.0, 0.6), (803.0, 1.6)] {
        near(table.until(seconds).at(rider).y, height);
    }
    near(table.velocity(ball).x, 4.0);
}

#[test]
fn layers_say_what_meets_what() {
    for (mask, contacts) in [(0b10, 1), (0b01, 0)] {
        let mut table = Table::new(Space::new().wall(upright(1.0).layers(0b10, 0b01)));
        let disc = table.add(Disc::new(DVec2::ZERO, 0.1).velocity(DVec2::X).layers(0b01, mask));
        assert_eq!(table.until(2.0).thing(disc).contacts.len(), contacts);
    }
}

#[test]
fn overlapping_wedged_and_crushed_bodies_never_hang_the_game() {
    let mut table = on(floor());
    let heap: Vec<_> = (0..20).map(|_| table.add(Disc::new(dvec2(20.0, 1.0), 0.3))).collect();
    let press = table.add(Wall::segment(dvec2(-9.0, 1.0), dvec2(9.0, 1.0)));
    let victim = table.add(Disc::new(dvec2(0.0, 0.1), 0.1));
    table.act(press, Act::MoveWall(dvec2(0.0, -2.0), Duration::from_secs(2))).until(30.0);
    assert!(table.space().pins() > 0 && table.space().is_at_rest());
    assert!(
        heap.iter().all(|&disc| table.at(disc).y > 0.29) && table.at(victim).y > 0.099,
        "nothing is pushed through the floor"
    );

    let mut table = Table::new(Space::new().exact(1000).wall(upright(-0.5)).wall(upright(0.5)));
    table.add(Disc::new(DVec2::ZERO, 0.5).velocity(DVec2::X).material(Material::ELASTIC));
    assert_eq!((table.until(9.0).space().pins(), table.space().contacts()), (1, 1001));
}

#[test]
fn a_sampled_body_follows_its_drag_and_its_rate_follows_its_speed() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Dart {
        body: Body,
    }
    impl Object for Dart {
        fn define(kind: &mut Kind<Self>) {
            kind.rate(Rate::hz(4096)).on_sample(|Dart { body }, _, cx| {
                body.set_acceleration(-body.velocity(cx), cx);
                body.sample_within(0.05, cx);
            });
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            self.body.enter(cx);
        }
    }
    let mut world = World::builder().kind::<Space>().kind::<Dart>().build().unwrap();
    world.spawn(Space::new()).unwrap();
    let dart = world
        .spawn(Dart { body: Body::new(Disc::new(DVec2::ZERO, 0.01).velocity(100.0 * DVec2::X)) })
        .unwrap();
    for (millis, hz) in [(100, 2048.0), (3000, 128.0), (9000, 4.0)] {
        world.advance_to(Time::from_millis(millis)).unwrap();
        let exact = 100.0 * (1.0 - (-world.now().as_secs_f64()).exp());
        assert!((world.get::<Dart>(dart).unwrap().body.position(&world).x - exact).abs() < 0.25);
        assert_eq!(world.rate(dart), Some(Rate::hz(hz)));
    }
}

#[test]
fn bad_bodies_and_walls_are_refused_with_their_owner_and_cause() {
    let disc = Disc::new(DVec2::ZERO, 1.0);
    for (thing, words) in [
        (Thing::from(Disc::new(DVec2::NAN, 1.0)), "position is [NaN, NaN]"),
        (Disc::new(DVec2::ZERO, -1.0).into(), "radius is -1"),
        (disc.mass(-2.0).into(), "mass is -2"),
        (disc.velocity(DVec2::INFINITY).into(), "velocity"),
        (disc.material(Material::new(1.5, 0.0)).into(), "restitution is 1.5"),
        (Wall::segment(DVec2::ONE, DVec2::ONE).into(), "has no length"),
        (Wall::polygon([]).into(), "has no length"),
        (floor().patrol([(DVec2::X, Duration::ZERO)]).into(), "in no time"),
        (Zone::new(DVec2::ZERO, f64::NAN).into(), "radius is NaN"),
        (Shape::rect(1.0, 0.0).at(DVec2::ZERO).into(), "height is 0"),
        (Shape::capsule(DVec2::NAN, 1.0).at(DVec2::ZERO).into(), "capsule's axis"),
        (floor().one_way(DVec2::ZERO).into(), "give it a direction"),
        (Area::polygon([DVec2::X, DVec2::Y]).into(), "three corners"),
        (Area::polygon([DVec2::X, DVec2::Y, DVec2::Y, DVec2::ZERO]).into(), "twice in a row"),
        (Body::new(disc).character(Character::new().slope_limit_degrees(90.0)).into(), "slope limit is 90"),
    ] {
        let mut table = Table::new(Space::new());
        table.add(thing);
        let error = table.world.advance_to(Time::from_secs(1)).unwrap_err().to_string();
        assert!(error.starts_with("thing#0") && error.contains(words), "{error}");
    }
}

#[test]
fn a_watcher_is_told_once_when_its_target_goes_or_has_gone() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Watcher {
        told: Vec<(Id, Time)>,
    }
    impl Object for Watcher {
        fn define(kind: &mut Kind<Self>) {
            kind.on("watch", |_, target: Id, cx| cx.watch(target)).on("go", |_, (): (), cx| cx.despawn());
            kind.on("gone", |watcher, desk_game::Gone, cx| watcher.told.push((cx.sender(), cx.now())));
        }
    }
    let mut world = World::builder().kind::<Watcher>().build().unwrap();
    let watcher = world.spawn(Watcher::default()).unwrap();
    let target = world.spawn(Watcher::default()).unwrap();
    for seconds in [1, 2, 4] {
        world.door().send(watcher, Time::from_secs(seconds), target);
    }
    world.door().send(target, Time::from_secs(3), ());
    world.advance_to(Time::from_secs(9)).unwrap();
    assert_eq!(
        world.get::<Watcher>(watcher).unwrap().told,
        [3, 4].map(|seconds| (target, Time::from_secs(seconds)))
    );
}

#[test]
fn a_squeezed_ball_is_told_what_it_lost_and_a_wall_stops_where_it_is() {
    let mut table = Table::new(Space::new().wall(Wall::rect(DVec2::ZERO, DVec2::splat(9.0))));
    let ball = table.add(Disc::new(DVec2::ONE, 0.15).velocity(dvec2(0.0, 0.1)).material(Material::ELASTIC));
    let jaw = table.add(Wall::segment(dvec2(3.0, 0.0), dvec2(3.0, 9.0)));
    table.act(jaw, Act::MoveWall(dvec2(-4.0, 0.0), Duration::from_secs(4)));
    table.until(3.5).act(jaw, Act::StopWall).until(9.0);
    let lost = table.thing(ball).pins[0];
    assert!((lost.y - 0.1).abs() < 1e-9 && lost.x.abs() > 1.0, "{lost}");
    let wall = Space::of(&table.world).wall(jaw).unwrap();
    near_point(wall.offset, dvec2(-3.5, 0.0));
    assert_eq!(wall.velocity, DVec2::ZERO);
}

#[test]
fn a_new_body_that_replaces_a_moving_one_reads_back_as_itself() {
    let mut table = Table::new(Space::new());
    let id = table.add(Disc::new(DVec2::ONE, 0.1).velocity(DVec2::X));
    table.until(1.0).act(id, Act::Replace(Disc::new(DVec2::ZERO, 0.1))).until(2.0);
    assert_eq!((table.at(id), table.velocity(id)), (DVec2::ZERO, DVec2::ZERO));
}
