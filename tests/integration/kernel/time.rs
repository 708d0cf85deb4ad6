//! Timers, rates and random streams keep exact time.

use std::time::Duration;

use desk_core::{Context, Exponential, Kind, Object, Rate, Time, World, math};
use serde::{Deserialize, Serialize};

use crate::support::puppet::{A, B, Stage, deed, ms, named};

fn effect_times(stage: &mut Stage, until: Time) -> Vec<Time> {
    stage.world.advance_to(until).unwrap();
    stage.world.take_effects().map(|effect| effect.time).collect()
}

#[test]
fn firing_480_of_a_125_ms_timer_is_at_60_s() {
    let mut stage = Stage::new();
    stage.at(1000, stage.a[0], |_: &mut A, cx| _ = cx.every(ms(125), 'x'));
    let times = effect_times(&mut stage, Time::from_secs(61));
    assert_eq!(times.len(), 480);
    assert_eq!(times[479] - Time::from_secs(1), Duration::from_secs(60));
}

#[test]
fn the_ntsc_rate_does_not_drift_in_a_year() {
    let rate = Rate::hz(60000.0 / 1001.0);
    let year = 365 * 86_400;
    let exact = |k: u64| (u128::from(k) * 1001 * 1_000_000_000 / 60_000) as u64;
    let mut stage = Stage::with(World::builder().start(Time::from_secs(year)));
    stage.at(0, stage.a[0], move |_: &mut A, cx| cx.sample_at(rate));
    let times = effect_times(&mut stage, Time::from_secs(year + 10));
    let first = year * 60_000 / 1001 + 1;
    assert!(times.len() >= 599 && times.iter().zip(first..).all(|(time, k)| time.as_nanos() == exact(k)));
    assert!((0..first).step_by(999_983).all(|k| rate.tick(k).as_nanos() == exact(k)));
}

#[test]
fn a_240_hz_sender_reaches_a_5_hz_listener_once_each_and_in_order() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Radio {
        heard: Vec<u64>,
    }
    impl Object for Radio {
        fn define(kind: &mut Kind<Self>) {
            kind.on("tune", |_, hz: u32, cx| cx.sample_at(Rate::hz(hz)));
            kind.on("tick", |radio, time: u64, _| radio.heard.push(time));
            kind.on_sample(|_, dt, cx| {
                if dt < ms(5) {
                    for (other, _) in cx.all::<Self>() {
                        cx.send(other, cx.now().as_nanos());
                    }
                }
            });
        }
    }
    let mut world = World::builder().kind::<Radio>().build().unwrap();
    let [fast, slow] = [(); 2].map(|()| world.spawn(Radio { heard: Vec::new() }).unwrap());
    world.door().send(fast, Time::ZERO, 240u32);
    world.door().send(slow, Time::ZERO, 5u32);
    world.advance_to(Time::from_secs(10)).unwrap();
    let expected: Vec<u64> = (1..=2400).map(|k| k * 1_000_000_000 / 240).collect();
    assert_eq!(world.get::<Radio>(slow).unwrap().heard, expected);
    assert_eq!(world.stats().samples, 2450);
}

#[test]
fn a_newcomer_to_a_slot_gets_nothing_meant_for_the_last_occupant() {
    let mut stage = Stage::new();
    let old = stage.b[1];
    stage.at(1, old, |_: &mut B, cx| {
        cx.after(ms(4), 't');
        cx.despawn();
    });
    stage.at(1, stage.a[0], move |_: &mut A, cx| cx.send_after(old, ms(4), 'x'));
    stage.at(2, stage.a[0], |_: &mut A, cx| assert_eq!(cx.spawn::<B>(named("new")).to_string(), "#1.2"));
    assert_eq!(stage.lines(9), ["1/0 b1 despawned", "2/1 new spawned"]);
    assert_eq!(stage.world.stats().undeliverable, 1);
}

#[test]
fn a_timer_pauses_resumes_and_tells_what_is_left() {
    let mut stage = Stage::new();
    let a = stage.a[0];
    stage.at(1, a, |me: &mut A, cx| me.timer = cx.after(ms(10), 'x'));
    stage.at(5, a, |me: &mut A, cx| assert!(cx.pause(me.timer) && !cx.pause(me.timer)));
    stage.at(50, a, |me: &mut A, cx| assert!(cx.remaining(me.timer) == Some(ms(6)) && cx.resume(me.timer)));
    stage.at(60, a, |me: &mut A, cx| assert!(cx.remaining(me.timer).is_none() && !cx.rearm(me.timer, ms(1))));
    assert_eq!(stage.lines(99), ["56/0 a0 x"]);
}

#[test]
fn a_staggered_rate_spreads_its_objects_over_the_period() {
    let mut stage = Stage::new();
    for id in stage.a {
        stage.at(1, id, |_: &mut A, cx| cx.sample_at(Rate::every(ms(10)).staggered(2)));
    }
    let lines = ["5/0 a1 sample 4ms", "10/0 a0 sample 9ms", "15/0 a1 sample 10ms", "20/0 a0 sample 10ms"];
    assert_eq!(stage.lines(20), lines);
}

#[test]
fn an_idle_world_has_no_deadline_and_runs_no_round() {
    let mut stage = Stage::new();
    stage.at(1, stage.a[0], |me: &mut A, cx| {
        cx.sample_at(Rate::hz(1000));
        me.timer = cx.every(ms(7), 'x');
        let stop = deed(|me: &mut A, cx| {
            cx.stop_sampling();
            cx.cancel(me.timer);
        });
        cx.after(ms(3), stop);
    });
    stage.lines(4);
    let rounds = stage.world.stats().rounds;
    assert_eq!(stage.world.next_deadline(), None);
    assert_eq!(stage.world.step(), Ok(false));
    stage.world.advance_to(Time::MAX).unwrap();
    assert_eq!(stage.world.stats().rounds, rounds);
}

#[test]
fn another_thread_wakes_a_world_that_waits_with_no_limit() {
    let mut stage = Stage::new();
    assert!(!stage.world.wait_for_input(Duration::ZERO));
    let door = stage.world.door();
    let a = stage.a[0];
    std::thread::spawn(move || door.send(a, Time::from_millis(3), 'x'));
    assert!(stage.world.wait_for_input(Duration::MAX));
    assert_eq!(stage.lines(3), ["3/0 a0 x"]);
}

/// Its x and y. The fields have no names, because a digest below is pinned to this form.
#[derive(Clone, Serialize, Deserialize)]
struct Wanderer(f64, f64);

impl Object for Wanderer {
    fn define(kind: &mut Kind<Self>) {
        kind.named("wanderer").on("step", |Self(x, y), (), cx| {
            let heading = math::atan2(*y, *x) + cx.random(-2.0..2.0);
            *x += math::cos(heading);
            *y += math::sin(heading);
            cx.after(cx.random(Exponential(ms(20))), ());
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(ms(0), ());
    }
}

fn wander(builder: desk_core::WorldBuilder) -> World {
    let mut world = builder.kind::<Wanderer>().build().unwrap();
    for _ in 0..20 {
        world.spawn(Wanderer(1.0, 0.0)).unwrap();
    }
    world.advance_to(Time::from_secs(5)).unwrap();
    world
}

/// `.ci/release` runs this in a release build too.
#[test]
fn one_seed_gives_one_digest_in_every_build() {
    assert_eq!(wander(World::builder().seed(7)).digest().to_string(), "89eadc8b4db70de9");
    assert_ne!(wander(World::builder().seed(8)).digest(), wander(World::builder().seed(7)).digest());
}

#[test]
fn another_kind_disturbs_no_random_stream() {
    let places =
        |world: World| world.all::<Wanderer>().map(|(_, &Wanderer(x, y))| [x, y]).collect::<Vec<_>>();
    assert_eq!(places(wander(World::builder().kind::<A>())), places(wander(World::builder())));
}
