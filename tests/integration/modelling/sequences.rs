//! Sequences and gauges.

use desk_game::prelude::*;

use crate::support::puppet::ms;

/// `PATCH` 1 has other waits and a step more at the end, and 2 has a step more at the top.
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
    orders
        .iter()
        .for_each(|(millis, order)| world.door().send(id, Time::from_millis(*millis), order.clone()));
    replies.iter().for_each(|&millis| world.door().send(id, Time::from_millis(millis), 'r'));
    world
}

fn lines(world: &mut World, millis: u64) -> Vec<String> {
    world.advance_to(Time::from_millis(millis)).unwrap();
    let line = |it: desk_game::Effect| format!("{} {}", it.time.as_secs_f64(), it.get::<String>().unwrap());
    world.take_effects().map(line).collect()
}

#[test]
fn a_sequence_runs_top_to_bottom_and_takes_a_reply_or_times_out() {
    let volley = |orders: &[_], replies: &[_]| lines(&mut turret(orders, replies), 60_000).join(", ");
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
        assert!(lines(&mut world, 1).is_empty() && world.next_deadline().is_none());
    }
    let error = turret(&[(0, Order::Spin(u32::MAX))], &[]).advance_by(ms(1)).unwrap_err().to_string();
    assert!(error.contains("turret#0") && error.contains("`spin`") && error.contains("no wait"), "{error}");
}

#[test]
fn a_sequence_goes_on_from_a_save_and_after_a_patch_that_keeps_its_place() {
    let begin = || turret(&[(0, Order::Start)], &[2400]);
    let whole = lines(&mut begin(), 9000);
    for cut in (0..2900).step_by(50) {
        let mut first = begin();
        let before = lines(&mut first, cut);
        let mut second = World::builder().kind::<Turret<0>>().load(&first.save().unwrap()).unwrap();
        assert_eq!([before, lines(&mut second, 9000)].concat(), whole, "cut at {cut}");
    }
    let mut old = begin();
    lines(&mut old, 2050);
    let save = old.save().unwrap();
    let mut patched = World::builder().kind::<Turret<1>>().load(&save).unwrap();
    assert_eq!(lines(&mut patched, 9000), ["2.1 fire", "2.201 fire", "2.4 Some('r')", "2.4 new"]);
    let error = World::builder().kind::<Turret<2>>().load(&save).unwrap().advance_by(ms(99)).unwrap_err();
    assert!(error.to_string().contains("the steps of `volley` have changed"), "{error}");
}

#[derive(Clone, Serialize, Deserialize)]
struct Tank(Gauge<String>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Change {
    Rate(f64),
    Add(f64),
    Tween(f64, u64, Ease),
    Pace(f64),
}

impl Object for Tank {
    fn define(kind: &mut Kind<Self>) {
        kind.on("mark", |_, mark: String, cx| cx.emit(mark));
        kind.on("change", |Tank(gauge), change, cx| match change {
            Change::Rate(rate) => gauge.set_rate(rate, cx),
            Change::Add(amount) => gauge.add(amount, cx),
            Change::Tween(to, millis, ease) => gauge.tween(to, ms(millis), ease, cx),
            Change::Pace(pace) => cx.set_pace(cx.id(), pace),
        });
    }
}

fn tank(changes: &[(u64, Change)]) -> World {
    let mut world = World::builder().kind::<Tank>().build().unwrap();
    let gauge =
        Gauge::new(50.0).within(0.0, 100.0).falls_to(0.0, "empty".into()).falls_to(25.0, "low".into());
    let id = world.spawn(Tank(gauge.rises_to(100.0, "full".into()))).unwrap();
    changes.iter().for_each(|&(millis, change)| world.door().send(id, Time::from_millis(millis), change));
    world
}

fn level(world: &World) -> f64 {
    world.all::<Tank>().next().unwrap().1.0.value(world)
}

#[test]
fn a_gauge_tells_each_mark_at_its_moment_and_costs_no_other_event() {
    use Change::{Add, Pace, Rate, Tween};
    let marks = |changes: &[_]| lines(&mut tank(changes), 99_000).join(", ");
    assert_eq!(marks(&[(0, Rate(-10.0))]), "2.5 low, 5 empty");
    assert_eq!(marks(&[(0, Rate(-10.0)), (1000, Pace(0.5))]), "4 low, 9 empty");
    assert_eq!(marks(&[(0, Rate(10.0)), (9000, Add(-80.0))]), "5 full, 9 low, 17 full");
    assert_eq!(marks(&[(0, Add(-90.0)), (0, Add(-1.0)), (1, Add(-1.0))]), "0 empty, 0 low");
    assert_eq!(marks(&[(0, Rate(-10.0)), (2000, Rate(0.0))]), "");
    assert_eq!(marks(&[(0, Tween(-50.0, 2000, Ease::In))]), "1 low, 1.414213563 empty");
    assert_eq!(
        marks(&[(0, Tween(0.0, 2000, Ease::InOut)), (1500, Tween(100.0, 0, Ease::Out))]),
        "1 low, 1.5 full"
    );

    let mut world = tank(&[(0, Rate(2.0))]);
    assert!(lines(&mut world, 10_000).is_empty());
    assert_eq!((level(&world), world.stats().events), (70.0, 1));
    let error = tank(&[(0, Rate(f64::NAN))]).advance_by(ms(1)).unwrap_err().to_string();
    assert!(error.contains("Tank#0") && error.contains("NaN"), "{error}");
}

#[test]
fn a_gauges_messages_agree_with_polling_it() {
    let mut crossings = 0;
    for seed in 0..100 {
        let mut random = desk_game::Random::new(seed);
        let ease = [Ease::Linear, Ease::In, Ease::Out, Ease::InOut][seed as usize % 4];
        let change = |number: u64| {
            let all = [
                Change::Rate(random.draw(-300.0..300.0)),
                Change::Tween(random.draw(-20.0..120.0), random.draw(0..500), ease),
                Change::Pace(random.draw(0.3..3.0)),
            ];
            (100 * number, all[random.draw(0..3)])
        };
        let mut world = tank(&(0..20).map(change).collect::<Vec<_>>());
        for millis in 0..2200 {
            let (before, told, after) = (level(&world), lines(&mut world, millis), level(&world));
            let passed = [("empty", before > 0.0 && after <= 0.0), ("low", before > 25.0 && after <= 25.0)];
            for (mark, is_passed) in passed.into_iter().chain([("full", before < 100.0 && after >= 100.0)]) {
                assert_eq!(
                    told.iter().any(|line| line.ends_with(mark)),
                    is_passed,
                    "seed {seed}, {mark} at {millis}"
                );
                crossings += u32::from(is_passed);
            }
        }
    }
    assert!(crossings > 300, "{crossings}");
}
