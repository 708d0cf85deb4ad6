//! Objects with clocks of their own.

use desk_game::prelude::*;

use crate::support::puppet::{A, Stage, ms};
use crate::support::things::{Act, EARTH, Table, Thing};

#[test]
fn timers_follow_their_owners_pace_and_others_go_on() {
    let mut stage = Stage::new();
    let [slow, other] = stage.a;
    for id in stage.a {
        stage.at::<0>(1, id, |puppet, cx| {
            puppet.timer = cx.after(ms(100), 'o');
            cx.every(ms(70), 'e');
        });
    }
    stage.at::<0>(41, other, move |_, cx| cx.set_pace(slow, 0.25));
    stage.at::<0>(81, slow, move |puppet, cx| {
        cx.emit(format!("{:?} {} {}", cx.remaining(puppet.timer), cx.clock(slow), cx.pace(slow)));
    });
    stage.at::<0>(301, slow, move |_, cx| cx.set_pace(slow, 1.0));
    let expected =
        ["71/0 a1 e", "81/0 Some(50ms) 0.051 s 0.25", "101/0 a1 o", "141/0 a1 e", "161/0 a0 e", "211/0 a1 e"];
    assert_eq!(stage.lines(220), expected);
    assert_eq!(stage.lines(410), ["281/0 a0 o", "281/0 a1 e", "336/0 a0 e", "351/0 a1 e", "406/0 a0 e"]);
    assert_eq!(stage.world.clock(slow), Time::from_millis(410 - 195));
}

#[test]
fn a_paused_timer_keeps_its_own_time() {
    let mut stage = Stage::new();
    let id = stage.a[0];
    stage.at::<0>(1, id, |puppet, cx| puppet.timer = cx.after(ms(100), 'o'));
    stage.at::<0>(21, id, move |_, cx| cx.set_pace(id, 0.5));
    stage.at::<0>(41, id, |puppet, cx| assert!(cx.pause(puppet.timer)));
    stage.at::<0>(50, id, move |_, cx| cx.set_pace(id, 2.0));
    stage.at::<0>(500, id, |puppet, cx| assert!(cx.resume(puppet.timer)));
    assert_eq!(stage.lines(999), ["535/0 a0 o"]);
}

#[test]
fn a_slowed_group_is_sampled_less_often_and_told_its_own_time() {
    const CHILLED: Group = Group::named("chilled");
    let mut stage = Stage::new();
    for id in stage.a {
        stage.at::<0>(1, id, |_, cx| cx.sample_at(Rate::hz(10)));
    }
    stage.at::<0>(1, stage.a[1], |_, cx| cx.join(CHILLED));
    stage.at::<1>(140, stage.b[0], |_, cx| cx.set_group_pace(CHILLED, 0.5));
    stage.at::<1>(450, stage.b[0], |_, cx| cx.set_group_pace(CHILLED, 1.0));
    let lines = stage.lines(600);
    let of = |name: &str| lines.iter().filter(|line| line.contains(name)).cloned().collect::<Vec<_>>();
    let slowed =
        ["100/0 a1 sample 99ms", "200/0 a1 sample 70ms", "400/0 a1 sample 100ms", "500/0 a1 sample 75ms"];
    assert_eq!(of("a1")[..4], slowed);
    assert_eq!(of("a0").len(), 6);
    assert_eq!(of("a0")[3], "400/0 a0 sample 100ms");
    assert_eq!(stage.world.rate(stage.a[1]), Some(Rate::hz(10)));
}

#[test]
fn a_pace_that_means_nothing_is_an_error() {
    for pace in [0.0, -1.0, f64::NAN, 1e9] {
        let mut stage = Stage::new();
        stage.at(1, stage.a[0], move |_: &mut A, cx| cx.set_pace(cx.id(), pace));
        let error = stage.world.advance_to(Time::from_secs(1)).unwrap_err().to_string();
        assert!(error.contains("a#0") && error.contains("from 0.001 to 1000"), "{error}");
    }
}

/// Changes its own pace at random, and adds up the time steps of its samples.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Restless {
    sampled_time: Duration,
    due: Time,
    rang: u32,
}

impl Object for Restless {
    fn define(kind: &mut Kind<Self>) {
        kind.parallel().rate(Rate::hz(60).staggered(3)).on_sample(|restless, dt, cx| {
            restless.sampled_time += dt;
            assert_eq!(Time::ZERO + restless.sampled_time, cx.clock(cx.id()));
            if cx.random(Chance(0.1)) {
                cx.set_pace(cx.id(), if cx.random(Chance(0.3)) { 1.0 } else { cx.random(0.1..4.0) });
            }
        });
        kind.on("ring", |restless, (), cx| {
            let clock = cx.clock(cx.id());
            let delay = cx.random(ms(1)..ms(900));
            assert!(
                clock >= restless.due && clock - restless.due < Duration::from_nanos(200),
                "{clock} for {}",
                restless.due
            );
            restless.due = clock + delay;
            restless.rang += 1;
            cx.after(delay, ());
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::ZERO, ());
    }
}

#[test]
fn under_random_paces_no_time_is_lost_no_timer_is_early_and_saves_and_threads_change_nothing() {
    let mut world = World::builder().kind::<Restless>().build().unwrap();
    world.spawn_all(vec![Restless::default(); 60]).unwrap();
    world.keep_history(1 << 24);
    world.advance_to(Time::from_secs(5)).unwrap();
    assert!(
        world.all::<Restless>().all(|(id, restless)| restless.rang > 2 && world.clock(id) != world.now())
    );
    world.check_determinism().unwrap();
}

/// What a bouncing disc did, in terms that its pace should not change.
struct Flight {
    velocity_after_push: DVec2,
    /// The point of each contact, and the velocity after it.
    bounces: Vec<[DVec2; 2]>,
    /// When it came to rest, on its own clock.
    rest_time: f64,
    rest_place: DVec2,
}

fn fly(pace: f64) -> Flight {
    const PACE_CHANGE: f64 = 0.2;
    let floor = Wall::segment(dvec2(-9.0, 0.0), dvec2(99.0, 0.0));
    let mut table = Table::new(Space::new().gravity(EARTH).wall(floor));
    let disc = Disc::new(dvec2(0.0, 1.1), 0.1).velocity(dvec2(6.0, 0.0)).acceleration(dvec2(0.5, 0.0));
    let id = table.add(disc.material(Material::new(0.5, 0.3)));
    table.until(PACE_CHANGE).act(id, Act::Pace(pace));
    table.until(PACE_CHANGE + 0.1 / pace).act(id, Act::Push(dvec2(1.0, 1.0)));
    let velocity_after_push = table.until(PACE_CHANGE + 0.2 / pace).velocity(id);
    let Thing { contacts, rested, .. } = table.until(60.0).thing(id).clone();
    Flight {
        velocity_after_push,
        bounces: contacts.iter().map(|(_, contact)| [contact.point, contact.after]).collect(),
        rest_time: PACE_CHANGE + (rested[0].as_secs_f64() - PACE_CHANGE) * pace,
        rest_place: table.at(id),
    }
}

#[test]
fn a_slowed_body_keeps_to_its_path_and_its_bounces() {
    let usual = fly(1.0);
    let slowed = fly(0.25);
    assert!(usual.rest_place.x > 5.0 && usual.bounces.len() > 3);
    assert!(usual.velocity_after_push.distance(slowed.velocity_after_push) < 1e-6);
    assert!(usual.rest_place.distance(slowed.rest_place) < 1e-5);
    assert!((usual.rest_time - slowed.rest_time).abs() < 1e-5);
    assert_eq!(usual.bounces.len(), slowed.bounces.len());
    for (ours, theirs) in usual.bounces.as_flattened().iter().zip(slowed.bounces.as_flattened()) {
        assert!(ours.distance(*theirs) < 1e-5);
    }
}
