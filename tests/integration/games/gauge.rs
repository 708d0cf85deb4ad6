//! Gauges, against worked answers and against polling.

use desk_game::Random;
use desk_game::prelude::*;

use crate::support::puppet::ms;

#[derive(Clone, Serialize, Deserialize)]
struct Tank {
    level: Gauge<String>,
}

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
        kind.on("change", |tank, change, cx| match change {
            Change::Rate(rate) => tank.level.set_rate(rate, cx),
            Change::Add(amount) => tank.level.add(amount, cx),
            Change::Tween(to, millis, ease) => tank.level.tween(to, ms(millis), ease, cx),
            Change::Pace(pace) => cx.set_pace(cx.id(), pace),
        });
    }
}

/// A half-full tank, which gets each change at its millisecond.
fn tank(changes: &[(u64, Change)]) -> World {
    let level = Gauge::new(50.0)
        .within(0.0, 100.0)
        .falls_to(0.0, "empty".into())
        .falls_to(25.0, "low".into())
        .rises_to(100.0, "full".into());
    let mut world = World::builder().kind::<Tank>().build().unwrap();
    let id = world.spawn(Tank { level }).unwrap();
    for &(millis, change) in changes {
        world.door().send(id, Time::from_millis(millis), change);
    }
    world
}

fn level(world: &World) -> f64 {
    world.single::<Tank>().unwrap().level.value(world)
}

/// Advances the world, and returns the marks that were reached on the way, each after its second.
fn marks_until(world: &mut World, millis: u64) -> Vec<String> {
    world.advance_to(Time::from_millis(millis)).unwrap();
    let mut marks = Vec::new();
    for effect in world.take_effects() {
        marks.push(format!("{} {}", effect.time.as_secs_f64(), effect.get::<String>().unwrap()));
    }
    marks
}

fn marks(changes: &[(u64, Change)]) -> String {
    marks_until(&mut tank(changes), 99_000).join(", ")
}

#[test]
fn a_gauge_tells_each_mark_at_its_moment_and_costs_no_other_event() {
    use Change::{Add, Pace, Rate, Tween};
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
    assert!(marks_until(&mut world, 10_000).is_empty());
    assert_eq!(level(&world), 70.0);
    assert_eq!(world.stats().events, 1);

    let error = tank(&[(0, Rate(f64::NAN))]).advance_by(ms(1)).unwrap_err().to_string();
    assert!(error.contains("Tank#0") && error.contains("NaN"), "{error}");
}

/// The marks that lie on the way from one level to another.
fn marks_between(before: f64, after: f64) -> Vec<&'static str> {
    let marks = [
        ("empty", before > 0.0 && after <= 0.0),
        ("low", before > 25.0 && after <= 25.0),
        ("full", before < 100.0 && after >= 100.0),
    ];
    marks.into_iter().filter(|(_, is_passed)| *is_passed).map(|(mark, _)| mark).collect()
}

#[test]
fn a_gauges_messages_agree_with_polling_it() {
    let mut crossings = 0;
    for seed in 0..100 {
        let mut random = Random::new(seed);
        let ease = [Ease::Linear, Ease::In, Ease::Out, Ease::InOut][seed as usize % 4];
        let mut changes = Vec::new();
        for number in 0..20 {
            let choices = [
                Change::Rate(random.draw(-300.0..300.0)),
                Change::Tween(random.draw(-20.0..120.0), random.draw(0..500), ease),
                Change::Pace(random.draw(0.3..3.0)),
            ];
            changes.push((100 * number, choices[random.draw(0..3)]));
        }

        let mut world = tank(&changes);
        for millis in 0..2200 {
            let before = level(&world);
            let told = marks_until(&mut world, millis);
            let passed = marks_between(before, level(&world));
            assert_eq!(told.len(), passed.len(), "seed {seed} at {millis}: {told:?}");
            for mark in passed {
                assert!(told.iter().any(|line| line.ends_with(mark)), "seed {seed}, {mark} at {millis}");
                crossings += 1;
            }
        }
    }
    assert!(crossings > 300, "{crossings}");
}

#[test]
fn a_mark_whose_message_is_still_to_come_is_armed_again_by_a_jump_back() {
    use Change::{Add, Rate};
    assert_eq!(
        marks(&[(0, Rate(-10.0)), (1000, Add(-90.0)), (1000, Add(50.0))]),
        "1 empty, 1 low, 3.5 low, 6 empty"
    );
    assert_eq!(marks(&[(0, Add(-90.0)), (0, Add(50.0)), (0, Rate(0.0))]), "0 empty, 0 low");
}

/// Drinks its one potion when its health falls to 20.
#[derive(Clone, Serialize, Deserialize)]
struct Knight {
    health: Gauge<String>,
    has_potion: bool,
}

impl Object for Knight {
    fn define(kind: &mut Kind<Self>) {
        kind.on("hit", |knight, damage: f64, cx| knight.health.add(-damage, cx));
        kind.on("mark", |knight, mark: String, cx| {
            if mark == "hurt" && knight.has_potion {
                knight.has_potion = false;
                knight.health.set(50.0, cx);
            }
            cx.emit(mark);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.health.set_rate(-10.0, cx);
    }
}

#[test]
fn a_gauge_that_is_healed_between_two_marks_of_one_hit_tells_the_lower_mark_again() {
    let builder = World::builder().kind::<Knight>();
    let mut world = builder.clone().build().unwrap();
    let health =
        Gauge::new(100.0).within(0.0, 100.0).falls_to(20.0, "hurt".into()).falls_to(0.0, "down".into());
    let knight = world.spawn(Knight { health, has_potion: true }).unwrap();
    world.door().send(knight, Time::from_secs(1), 500.0);
    assert_eq!(marks_until(&mut world, 2000), ["1 hurt", "1 down"]);

    let mut loaded = builder.load(&world.save().unwrap()).unwrap();
    assert_eq!(marks_until(&mut loaded, 99_000), ["4 hurt", "6 down"]);
}

#[test]
fn bursts_of_jumps_tell_each_mark_as_often_as_it_is_passed() {
    for seed in 0..200 {
        let mut random = Random::new(seed);
        let mut changes = Vec::new();
        let mut expected = Vec::new();
        let mut level = 50.0_f64;
        for _ in 0..12 {
            let jump = f64::from(random.draw(-80..80));
            let next_level = (level + jump).clamp(0.0, 100.0);
            changes.push((0, Change::Add(jump)));
            expected.extend(marks_between(level, next_level).iter().map(|mark| format!("0 {mark}")));
            level = next_level;
        }
        let mut told = marks_until(&mut tank(&changes), 1000);
        told.sort();
        expected.sort();
        assert_eq!(told, expected, "seed {seed}");
    }
}
