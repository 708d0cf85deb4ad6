//! A game's mistake names the object, the time, the cause and the fix.

use std::time::Duration;

use desk_core::{Chance, Context, Fault, Kind, Object, Rate, Time, World};
use serde::{Deserialize, Serialize};

use crate::support::puppet::{A, Stage, ms, named};

#[derive(Clone, Serialize, Deserialize)]
struct Echo;

impl Object for Echo {
    fn define(kind: &mut Kind<Self>) {
        kind.on("call", |_, other: desk_core::Id, cx| cx.send(other, cx.id()));
    }
}

#[test]
fn each_mistake_in_a_handler_is_named_with_its_fix() {
    type Mistake = fn(&mut Context<A>);
    let mistakes: [(Mistake, &str); 14] = [
        (|cx| cx.send_at(cx.id(), Time::from_millis(2), 'x'), "0.002 s has passed; ask for a later time"),
        (|cx| _ = cx.at(Time::ZERO, 'x'), "0 s has passed"),
        (|cx| cx.send_after(cx.id(), Duration::MAX, 'x'), "past the end of the clock"),
        (|cx| _ = cx.every(Duration::ZERO, 'x'), "period is zero; use at least a nanosecond"),
        (|cx| cx.sample_at(Rate::hz(f64::NAN)), "zero, negative, NaN or above 1 GHz; use a real one"),
        (|cx| cx.sample_at(Rate::hz(0)), "zero, negative, NaN"),
        (|cx| _ = cx.spawn(Echo), "register it with `.kind::<Echo>()`"),
        (|cx| _ = cx.random(3..3), "cannot draw from `3..3`"),
        (|cx| _ = cx.random(Chance(f64::NAN)), "cannot draw from `Chance(NaN)`"),
        (|cx| cx.set_parent(cx.id(), Some(cx.id())), "choose a parent outside its subtree"),
        (|cx| cx.fail("the lid is open; shut it"), "the lid is open; shut it"),
        (|_| panic!("on purpose"), "the handler panicked: on purpose"),
        (|cx| (0..u64::MAX).for_each(|_| cx.send(cx.id(), 'x')), "more than 1000 pending events"),
        (|cx| (0..u64::MAX).for_each(|_| _ = cx.spawn::<A>(named(""))), "more than 1000 objects of one kind"),
    ];
    for (mistake, cause) in mistakes {
        let mut stage = Stage::with(World::builder().max_pending(1000).max_objects(1000));
        stage.at(7, stage.a[1], move |_: &mut A, cx| mistake(cx));
        let error = stage.world.advance_by(ms(9)).unwrap_err();
        let text = error.to_string();
        assert!(text.starts_with("a#1 at 0.007 s, handling `do`: ") && text.contains(cause), "{text}");
        assert_eq!(error.object(), Some(stage.a[1]));
        assert_eq!(error.time(), Time::from_millis(7));
        assert_eq!(stage.world.advance_by(ms(1)), Err(error), "a stopped world stays stopped");
    }
}

#[test]
fn an_endless_exchange_names_both_sides_and_leaves_a_world_to_inspect() {
    let mut world = World::builder().kind::<Echo>().build().unwrap();
    let [one, other] = [Echo, Echo].map(|echo| world.spawn(echo).unwrap());
    world.door().send(one, Time::from_secs(1), other);
    let text = world.advance_to(Time::from_secs(2)).unwrap_err().to_string();
    assert!(
        text.starts_with("Echo#0 at 1 s") && text.contains("with Echo#1 after 100000 microsteps"),
        "{text}"
    );
    assert_eq!(world.all::<Echo>().count(), 2);
    assert_eq!(world.stats().events, 100_000);
}

#[test]
fn a_callers_mistake_leaves_the_world_running() {
    let mut stage = Stage::new();
    stage.lines(5);
    assert!(matches!(stage.world.advance_to(Time::ZERO).unwrap_err().fault(), Fault::InThePast { .. }));
    assert_eq!(*stage.world.advance_by(Duration::MAX).unwrap_err().fault(), Fault::TimeOverflow);
    assert!(matches!(stage.world.spawn(Echo).unwrap_err().fault(), Fault::UnregisteredKind { .. }));
    stage.world.door().send(stage.a[0], Time::from_nanos(u64::MAX), 'x');
    stage.world.door().send(stage.a[0], Time::from_millis(6), 'y');
    assert_eq!(*stage.world.advance_by(ms(1)).unwrap_err().fault(), Fault::TimeOverflow);
    assert_eq!(stage.lines(9), ["6/0 a0 y"]);
}

#[derive(Clone, Serialize, Deserialize)]
enum Worker {
    Fine,
    Panics,
    Peeks,
    Breeds,
}

impl Object for Worker {
    fn define(kind: &mut Kind<Self>) {
        kind.parallel().rate(Rate::hz(1)).on_sample(|worker, _, cx| match worker {
            Self::Fine => {}
            Self::Panics => panic!("on purpose"),
            Self::Peeks => _ = cx.all::<Echo>().count(),
            Self::Breeds => _ = cx.spawn(Echo),
        });
    }
}

#[test]
fn the_first_failure_in_the_order_is_reported_at_every_thread_count() {
    let cases = [
        (Worker::Panics, "on purpose"),
        (Worker::Peeks, "reads::<Echo>"),
        (Worker::Breeds, "spawns::<Echo>"),
    ];
    for (faulty, cause) in cases {
        for threads in [1, 2, 7] {
            let builder = World::builder().threads(threads).parallel_threshold(Duration::ZERO);
            let mut world = builder.kind::<Worker>().kind::<Echo>().build().unwrap();
            for slot in 0..500 {
                world.spawn(if slot % 200 == 123 { faulty.clone() } else { Worker::Fine }).unwrap();
            }
            let text = world.advance_to(Time::from_secs(5)).unwrap_err().to_string();
            assert!(
                text.starts_with("Worker#123 at 1 s, handling `sample`") && text.contains(cause),
                "{text}"
            );
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Flawed<const FLAW: u8>;

impl<const FLAW: u8> Object for Flawed<FLAW> {
    fn define(kind: &mut Kind<Self>) {
        match FLAW {
            0 => kind.on("x", |_, _: u8, _| {}).on("y", |_, _: u8, _| {}),
            1 => kind.on("x", |_, _: u8, _| {}).on("x", |_, _: i8, _| {}),
            2 => kind.rate(Rate::hz(60)),
            3 => kind.parallel().reads::<Echo>(),
            _ => kind.named("a"),
        };
    }
}

#[test]
fn a_flawed_definition_is_refused_when_the_world_is_built() {
    fn refusal<const FLAW: u8>() -> String {
        World::builder().kind::<A>().kind::<Flawed<FLAW>>().build().unwrap_err().to_string()
    }
    assert!(refusal::<0>().contains("handles one type as both `x` and `y`"));
    assert!(refusal::<1>().contains("two handlers named `x`"));
    assert!(refusal::<2>().contains("no sample handler"));
    assert!(refusal::<3>().contains("`Echo` is not a kind of this world"));
    assert!(refusal::<4>().contains("is the name of two types"));
}
