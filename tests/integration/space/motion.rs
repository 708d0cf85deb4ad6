//! The space against answers that are known.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex};

use desk_examples::{billiards, flags, grenade};
use desk_game::prelude::*;
use desk_game::{Options, Report};

use crate::runtime::frames::Rig;
use crate::support::things::{Act, EARTH, Table, Thing};

#[track_caller]
fn near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

fn floor() -> Wall {
    Wall::segment(dvec2(-50.0, 0.0), dvec2(50.0, 0.0))
}

fn upright(x: f64) -> Wall {
    Wall::segment(dvec2(x, -9.0), dvec2(x, 9.0))
}

fn play(scene: &str, common: &str) -> Report {
    let mut options = Options::parse(common.split_whitespace().chain(["--headless"])).unwrap();
    billiards::game(flags(scene), &mut options).unwrap().play(options).unwrap()
}

fn number(report: &Report, name: &str) -> f64 {
    report.get(name).unwrap_or_else(|| panic!("no {name} in {report}"))
}

#[test]
fn a_body_moves_by_equal_steps_in_every_frame() {
    for (refresh, step) in [("144", 0.069444), ("60000/1001", 0.166833)] {
        let places = Arc::new(Mutex::new(Vec::new()));
        let (log, disc) = (Arc::clone(&places), Disc::new(DVec2::ZERO, 0.1).velocity(10.0 * DVec2::X));
        let game = Game::new("test").spawn(Space::new()).spawn(Thing::from(disc));
        let game = game
            .draw(move |view, _| log.lock().unwrap().extend(Space::of(view).bodies().map(|body| body.at.x)));
        Rig::costing(game, &format!("--refresh {refresh}"), |_, _| Duration::from_millis(2))
            .run_until(Duration::from_secs(2));
        let places = places.lock().unwrap();
        assert!(places.len() > 100);
        places.windows(2).for_each(|pair| near(pair[1] - pair[0], step));
    }
}

#[test]
fn bullets_meet_once_at_any_speed_and_empty_ground_is_cheap() {
    for (scene, time) in [("", 0.0333), ("--speed 1e8 --radius 1e-6 --gap 1e8", 0.5)] {
        let report = play(&format!("bullets --pairs 3 {scene}"), "");
        assert!(number(&report, "hits") == 3.0 && number(&report, "events") < 600.0, "{report}");
        near(number(&report, "first_hit_s"), time);
    }
}

#[test]
fn a_dropped_ball_bounces_on_time_and_then_costs_nothing() {
    let report = play("drop --height 1 --restitution 0.5", "");
    let bounces: Vec<f64> = report.get("bounces_s").unwrap();
    (0..4).for_each(|bounce| near(bounces[bounce], 0.451_523_641 * (3.0 - 0.5_f64.powi(bounce as i32 - 1))));
    assert!(number(&report, "rest_s") <= 1.354_571);
    assert_eq!(number(&play("drop", "--seconds 1000000"), "events"), number(&report, "events"));
}

#[test]
fn a_sliding_disc_stops_where_and_when_friction_says_even_across_joints() {
    for ground in [floor(), Wall::chain((-3..9).map(|joint| dvec2(0.31 * f64::from(joint), 0.0)))] {
        let mut table = Table::new(Space::new().gravity(EARTH).wall(ground));
        let disc = table
            .add(Disc::new(dvec2(0.0, 0.1), 0.1).velocity(3.0 * DVec2::X).material(Material::new(0.5, 0.3)));
        near(table.until(9.0).at(disc).distance(dvec2(1.529_052, 0.1)), 0.0);
        near(table.thing(disc).rested[0].as_secs_f64(), 1.019_368);
        assert_eq!(table.0.next_deadline(), None);
    }
}

#[test]
fn a_slope_of_16_degrees_holds_and_one_of_17_lets_a_disc_slide_off_its_end() {
    for degrees in [16.0_f64, 17.0] {
        let down = DVec2::from_angle(-degrees.to_radians());
        let mut table = Table::new(Space::new().gravity(EARTH).wall(Wall::segment(-down, down)));
        let disc = table.add(Disc::new(0.1 * down.perp(), 0.1).material(Material::new(0.5, 0.3)));
        let pull = (9.81 * (-down.y - 0.3 * down.x)).max(0.0);
        near(table.until(2.0).at(disc).dot(down), 0.5 * pull * 4.0);
        assert_eq!(table.until(20.0).at(disc).y < -100.0, degrees == 17.0);
    }
}

#[test]
fn two_bodies_and_a_wall_count_the_digits_of_pi() {
    for digits in 1..=7 {
        assert_eq!(
            number(&play(&format!("pi --digits {digits}"), ""), "collisions"),
            (PI * 10_f64.powi(digits - 1)).floor()
        );
    }
}

#[test]
fn a_gas_collides_at_enskogs_rate_and_keeps_its_energy() {
    let [early, late] = ["--seconds 3", "--seconds 11"].map(|seconds| play("gas --discs 10000", seconds));
    let (density, warmth, side) = (0.2 * 4.0 / PI, 12.5, (10_000.0 * PI / 0.8).sqrt());
    // The walls' share follows from the pressure.
    let crowding = (1.0 - 7.0 * 0.2 / 16.0) / 0.64;
    let on_walls = 4.0 * side * density * (1.0 + 0.4 * crowding) * (warmth / (2.0 * PI)).sqrt();
    let rate =
        2.0 * ((number(&late, "collisions") - number(&early, "collisions")) / 8.0 - on_walls) / 10_000.0;
    let theory = 2.0 * density * crowding * (PI * warmth).sqrt();
    assert!((rate / theory - 1.0).abs() < 0.01, "{rate} against {theory}");
    assert!((number(&late, "energy_end") / number(&late, "energy_start") - 1.0).abs() < 1e-9);
    assert_eq!((number(&late, "escaped"), number(&late, "worst_overlap") < 1e-6), (0.0, true));
}

#[test]
fn the_response_depends_on_both_sides_and_both_are_told() {
    let bullet = Disc::new(DVec2::ZERO, 0.01).velocity(300.0 * DVec2::X).material(Material::new(0.8, 0.0));
    for (material, leaves_at) in
        [(Material::new(0.5, 0.0), -150.0), (Material::new(0.0, 1.0).lodges(20.0), 0.0)]
    {
        let mut table = Table::new(Space::new().gravity(EARTH));
        let (wall, bullet) = (table.add(upright(3.01).material(material)), table.add(bullet));
        near(table.until(0.5).velocity(bullet).x, leaves_at);
        let ([(time, ours)], [(same, theirs)]) =
            (&table.thing(bullet).contacts[..], &table.thing(wall).contacts[..])
        else {
            panic!()
        };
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
        is_unstoppable: true,
        ..Disc::new(dvec2(-49.0, 0.0), 0.1).velocity(50.0 * DVec2::X).into()
    });
    assert!(table.until(0.9).0.exists(wall) && table.velocity(stone).x < 0.0);
    near(table.until(2.0).at(missile).x, 51.0);
    assert!(!table.0.exists(wall) && table.thing(missile).contacts.len() == 1);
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
fn a_zone_tells_of_each_crossing_at_its_exact_time_and_of_a_body_that_goes() {
    let mut table = Table::new(Space::new());
    let zone = table.add(Zone::new(dvec2(10.0, 0.0), 2.0).mask(1));
    let fast = table.add(Disc::new(DVec2::ZERO, 0.5).velocity(1000.0 * DVec2::X));
    let still = table.add(Disc::new(dvec2(10.0, 2.0), 0.5));
    table.add(Disc::new(dvec2(10.0, -2.0), 0.5).layers(2, 0));
    let crossings = table.until(1.0).act(still, Act::Despawn).until(2.0).thing(zone).crossings.clone();
    let rounded: Vec<_> =
        crossings.iter().map(|(time, id, came)| (time.as_nanos() / 10, *id, *came)).collect();
    assert_eq!(
        rounded,
        [(0, still, true), (750_000, fast, true), (1_250_000, fast, false), (100_000_000, still, false)]
    );
    assert_eq!(table.thing(fast).crossings, crossings[1..3]);
}

#[test]
fn overlapping_wedged_and_crushed_bodies_never_hang_the_game() {
    let mut table = Table::new(Space::new().gravity(EARTH).wall(floor()));
    let heap: Vec<_> = (0..20).map(|_| table.add(Disc::new(dvec2(20.0, 1.0), 0.3))).collect();
    let (press, victim) = (
        table.add(Wall::segment(dvec2(-9.0, 1.0), dvec2(9.0, 1.0))),
        table.add(Disc::new(dvec2(0.0, 0.1), 0.1)),
    );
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
    struct Dart(Body);
    impl Object for Dart {
        fn define(kind: &mut Kind<Self>) {
            kind.rate(Rate::hz(4096)).on_sample(|Dart(body), _, cx| {
                body.set_acceleration(-body.velocity(cx), cx);
                body.sample_within(0.05, cx);
            });
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            self.0.enter(cx);
        }
    }
    let mut world = World::builder().kind::<Space>().kind::<Dart>().build().unwrap();
    world.spawn(Space::new()).unwrap();
    let dart = world.spawn(Dart(Body::new(Disc::new(DVec2::ZERO, 0.01).velocity(100.0 * DVec2::X)))).unwrap();
    for (millis, hz) in [(100, 2048.0), (3000, 128.0), (9000, 4.0)] {
        world.advance_to(Time::from_millis(millis)).unwrap();
        let exact = 100.0 * (1.0 - (-world.now().as_secs_f64()).exp());
        assert!((world.get::<Dart>(dart).unwrap().0.position(&world).x - exact).abs() < 0.25);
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
    ] {
        let mut table = Table::new(Space::new());
        table.add(thing);
        let error = table.0.advance_to(Time::from_secs(1)).unwrap_err().to_string();
        assert!(error.starts_with("thing#0") && error.contains(words), "{error}");
    }
}

#[test]
fn every_fuse_lasts_1_76_s_on_day_30_at_any_thread_count() {
    let reports = ["--threads=1", "--threads=7"].map(|threads| {
        let mut options = Options::parse(["--headless", threads]).unwrap();
        grenade::game(flags("--grenades 200 --start-days 30"), &mut options).unwrap().play(options).unwrap()
    });
    assert_eq!(reports[0].get("fuses_ns"), Some(vec![1_760_000_000_u64; 200]));
    assert_eq!(
        (reports[0].get::<String>("digest"), number(&reports[0], "sim_seconds")),
        (reports[1].get("digest"), 4.0)
    );
}

#[test]
fn a_watcher_is_told_once_when_its_target_goes_or_has_gone() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Watcher(Vec<(Id, Time)>);
    impl Object for Watcher {
        fn define(kind: &mut Kind<Self>) {
            kind.on("watch", |_, target: Id, cx| cx.watch(target)).on("go", |_, (): (), cx| cx.despawn());
            kind.on("gone", |watcher, desk_game::Gone, cx| watcher.0.push((cx.sender(), cx.now())));
        }
    }
    let mut world = World::builder().kind::<Watcher>().build().unwrap();
    let ([watcher, target], door) =
        ([(); 2].map(|()| world.spawn(Watcher(Vec::new())).unwrap()), world.door());
    [1, 2, 4].into_iter().for_each(|seconds| door.send(watcher, Time::from_secs(seconds), target));
    door.send(target, Time::from_secs(3), ());
    world.advance_to(Time::from_secs(9)).unwrap();
    assert_eq!(
        world.get::<Watcher>(watcher).unwrap().0,
        [3, 4].map(|seconds| (target, Time::from_secs(seconds)))
    );
}

/// The ball, or else the jaw.
#[derive(Clone, Serialize, Deserialize)]
struct Vice(Option<Body>);

impl Object for Vice {
    fn define(kind: &mut Kind<Self>) {
        kind.on("pinned", |_, pinned: desk_game::space::Pinned, cx| cx.emit(pinned.lost));
        kind.on("stop", |_, (), cx| Wall::stop(cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let Some(body) = &mut self.0 else {
            Wall::segment(dvec2(3.0, 0.0), dvec2(3.0, 9.0)).enter(cx);
            Wall::move_to(dvec2(-4.0, 0.0), Duration::from_secs(4), cx);
            cx.after(Duration::from_millis(3500), ());
            return;
        };
        body.enter(cx);
    }
}

#[test]
fn a_crushed_body_is_told_what_it_lost_and_a_wall_stops_where_it_is() {
    let ball = Body::new(Disc::new(DVec2::ONE, 0.15).velocity(dvec2(0.0, 0.1)).material(Material::ELASTIC));
    let game = Game::new("")
        .spawn(Space::new().wall(Wall::rect(DVec2::ZERO, DVec2::splat(9.0))))
        .spawn(Vice(Some(ball)));
    let mut world = game.into_world(Options::default()).unwrap();
    let id = world.spawn(Vice(None)).unwrap();
    world.advance_to(Time::from_secs(9)).unwrap();
    let lost = *world.take_effects().next().unwrap().get::<DVec2>().unwrap();
    assert!((lost.y - 0.1).abs() < 1e-9 && lost.x.abs() > 1.0, "{lost}");
    let wall = Space::of(&world).wall(id).unwrap();
    assert_eq!((wall.offset, wall.velocity), (dvec2(-3.5, 0.0), DVec2::ZERO));
}
