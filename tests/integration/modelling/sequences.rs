//! Sequences: their steps, their timeouts, and saves across patches.

use desk_core::process::prelude::*;
use desk_core::{Context, Object, Sequence};

use super::support::{lines_until, ms};

/// `PATCH` 1 has other waits and one more step at the end. `PATCH` 2 has one more step at the top.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Turret<const PATCH: u8> {
    volley: Sequence,
    spin: Sequence,
    turns: u32,
}

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    Start,
    Stop,
    Spin(u32),
    Slow,
}

impl<const PATCH: u8> Object for Turret<PATCH> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("turret").sequence(
            "volley",
            |turret| &mut turret.volley,
            |steps| {
                let steps = if PATCH == 2 { steps.run(|_, _| {}) } else { steps }
                    .wait(ms(2000))
                    .repeat(3, |steps| {
                        steps.run(|_, cx| cx.emit("fire".to_owned())).wait(ms(100 + u64::from(PATCH)))
                    })
                    .wait_for("reply", ms(500), |_, reply: Option<char>, cx| cx.emit(format!("{reply:?}")));
                if PATCH == 1 { steps.run(|_, cx| cx.emit("new".to_owned())) } else { steps }
            },
        );
        kind.sequence(
            "spin",
            |turret| &mut turret.spin,
            |steps| {
                steps
                    .repeat_while(
                        |turret, _| turret.turns > 0,
                        |steps| {
                            steps.repeat(0, |steps| steps.run(|_, _| unreachable!())).repeat(2, |steps| {
                                steps.run(|turret, cx| match turret.turns {
                                    u32::MAX => {}
                                    7 => turret.spin.stop(cx),
                                    8 => cx.despawn(),
                                    _ => turret.turns -= 1,
                                })
                            })
                        },
                    )
                    .run(|_, cx| cx.emit("spun".to_owned()))
            },
        );
        kind.on("stray", |_, reply: char, cx| cx.emit(format!("stray {reply}")));
        kind.on("order", |turret, order, cx| match order {
            Order::Start => turret.volley.start(cx),
            Order::Stop => turret.volley.stop(cx),
            Order::Slow => cx.set_pace(cx.id(), 0.5),
            Order::Spin(turns) => {
                turret.turns = turns;
                turret.spin.start(cx);
            }
        });
    }
}

fn turret(orders: &[(u64, Order)], replies: &[u64]) -> World {
    let mut world = World::builder().kind::<Turret<0>>().build().unwrap();
    let id = world.spawn(Turret::<0>::default()).unwrap();
    for (millis, order) in orders {
        world.door().send(id, Time::from_millis(*millis), order.clone());
    }
    for &millis in replies {
        world.door().send(id, Time::from_millis(millis), 'r');
    }
    world
}

#[test]
fn a_sequence_runs_top_to_bottom_and_takes_a_reply_or_times_out() {
    let volley = |orders: &[_], replies: &[_]| lines_until(&mut turret(orders, replies), 60_000).join(", ");
    let start = (0, Order::Start);
    assert_eq!(volley(std::slice::from_ref(&start), &[]), "2 fire, 2.1 fire, 2.2 fire, 2.8 None");
    let answered = "2 fire, 2.05 stray r, 2.1 fire, 2.2 fire, 2.4 Some('r'), 2.5 stray r";
    assert_eq!(volley(std::slice::from_ref(&start), &[2050, 2400, 2500]), answered);
    assert_eq!(volley(&[start.clone(), (2150, Order::Stop)], &[]), "2 fire, 2.1 fire");
    assert_eq!(
        volley(&[start.clone(), (2050, Order::Start)], &[]),
        "2 fire, 4.05 fire, 4.15 fire, 4.25 fire, 4.85 None"
    );
    let beside = [start, (1000, Order::Slow), (1500, Order::Spin(4))];
    assert_eq!(volley(&beside, &[]), "1.5 spun, 3 fire, 3.2 fire, 3.4 fire, 4.6 None");
}

#[test]
fn a_step_can_end_its_sequence_and_a_loop_with_no_wait_is_an_error() {
    for turns in [7, 8] {
        let mut world = turret(&[(0, Order::Spin(turns))], &[]);
        assert!(lines_until(&mut world, 1).is_empty() && world.next_deadline().is_none());
    }
    let error = turret(&[(0, Order::Spin(u32::MAX))], &[]).advance_by(ms(1)).unwrap_err().to_string();
    assert!(error.contains("turret#0") && error.contains("`spin`") && error.contains("no wait"), "{error}");
}

#[test]
fn a_sequence_goes_on_from_a_save_and_after_a_patch_that_keeps_its_place() {
    let begin = || turret(&[(0, Order::Start)], &[2400]);
    let whole = lines_until(&mut begin(), 9000);
    for cut in (0..2900).step_by(50) {
        let mut first = begin();
        let before = lines_until(&mut first, cut);
        let mut second = World::builder().kind::<Turret<0>>().load(&first.save().unwrap()).unwrap();
        assert_eq!([before, lines_until(&mut second, 9000)].concat(), whole, "cut at {cut}");
    }
    let mut old = begin();
    lines_until(&mut old, 2050);
    let save = old.save().unwrap();
    let mut patched = World::builder().kind::<Turret<1>>().load(&save).unwrap();
    assert_eq!(lines_until(&mut patched, 9000), ["2.1 fire", "2.201 fire", "2.4 Some('r')", "2.4 new"]);
    let error = World::builder().kind::<Turret<2>>().load(&save).unwrap().advance_by(ms(99)).unwrap_err();
    assert!(error.to_string().contains("the steps of `volley` have changed"), "{error}");
}

/// Waits for a letter with no limit, and then for longer than the clock lasts.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Hermit {
    life: Sequence,
}

impl Object for Hermit {
    fn define(kind: &mut Kind<Self>) {
        kind.sequence(
            "life",
            |hermit| &mut hermit.life,
            |steps| {
                steps
                    .receive("letter", |_, letter: char, cx| cx.emit(format!("read {letter}")))
                    .wait_for("letter", hours(1e7), |_, letter: Option<char>, cx| {
                        cx.emit(format!("{letter:?}"))
                    })
                    .wait_with(|_, cx| cx.random(Seconds(1e12..1e30)))
                    .run(|_, cx| cx.emit("woke".to_owned()))
            },
        );
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.life.start(cx);
    }
}

#[test]
fn a_wait_with_no_limit_or_longer_than_the_clock_never_ends_by_itself() {
    let builder = World::builder().kind::<Hermit>();
    let mut world = builder.clone().build().unwrap();
    let hermit = world.spawn(Hermit::default()).unwrap();
    for (second, letter) in [(1000, 'a'), (2000, 'b'), (3000, 'c')] {
        world.door().send(hermit, Time::from_secs(second), letter);
    }
    world.advance_to(Time::from_secs(1)).unwrap();
    let mut world = builder.load(&world.save().unwrap()).unwrap();
    assert_eq!(lines_until(&mut world, 9_000_000_000_000), ["1000 read a", "2000 Some('b')"]);
    assert!(world.get::<Hermit>(hermit).unwrap().life.is_running());
    assert_eq!(world.stats().unhandled, 1, "nothing was waiting for the third letter");
}
