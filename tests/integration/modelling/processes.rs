//! Each kind of wait. `story` also saves and loads every scene after each of its rounds.

use desk_core::process::Interrupt;
use desk_core::process::prelude::*;
use desk_core::stats::Observers;
use desk_core::{Context, Object};

use super::support::{ms, process, say, story};

async fn nap(p: Proc<impl Process>, millis: u64) -> u64 {
    p.hold(ms(millis)).await;
    millis
}

process!(Napper { millis: u64 }, |p| {
    nap(p, millis).await;
    say!(p, "napped {millis}");
});

#[test]
fn a_process_holds_calls_helpers_and_waits_for_others() {
    process!(Parent {}, |p| {
        let quick = p.start(Napper { millis: 100 });
        let slow = p.start(Napper { millis: 900 });
        for millis in [200, 300] {
            say!(p, "slept {}", nap(p, millis).await);
        }
        p.join(quick).await;
        say!(p, "joined at {}", p.now());
        p.join(slow).await;
        p.hold_until(Time::from_secs(2)).await;
        say!(p, "done");
    });
    let builder = World::builder().process::<Parent>().process::<Napper>();
    let mut world = builder.clone().build().unwrap();
    let parent = world.start(Parent {}).unwrap();
    assert_eq!(
        story(&builder, &mut world, 5000),
        "0.1 napped 100, 0.2 slept 200, 0.5 slept 300, 0.5 joined at 0.5 s, 0.9 napped 900, 2 done"
    );
    assert!(!world.exists(parent));
}

#[test]
fn the_first_of_several_waits_withdraws_the_others_and_all_waits_for_each() {
    process!(Chooser {}, |p| {
        say!(p, "{:?}", p.first(nap(p, 300), nap(p, 100)).await);
        say!(p, "{:?}", p.first_of([500, 200, 200].map(|millis| nap(p, millis))).await);
        say!(p, "{:?}", p.all(nap(p, 300), nap(p, 100)).await);
        say!(p, "{:?}", p.all_of([100, 400, 0].map(|millis| nap(p, millis))).await);
        say!(p, "{:?}", p.within(ms(100), nap(p, 101)).await);
        say!(p, "{:?}", p.within(ms(100), nap(p, 100)).await);
        // A wait that is only borrowed goes on while the process does something else.
        let mut deadline = std::pin::pin!(nap(p, 200));
        say!(p, "{:?}", p.first(deadline.as_mut(), nap(p, 100)).await);
        p.hold(ms(700)).await;
        say!(p, "{}", deadline.await);
        p.hold(Duration::MAX).await;
    });
    let builder = World::builder().process::<Chooser>();
    let mut world = builder.clone().build().unwrap();
    world.start(Chooser {}).unwrap();
    assert_eq!(
        story(&builder, &mut world, 9000),
        "0.1 Right(100), 0.3 (1, 200), 0.6 (300, 100), 1 [100, 400, 0], 1.1 None, 1.2 Some(100), \
         1.3 Right(100), 2 200"
    );
    assert_eq!(world.stats().cancelled, 5, "each loser's timer was cancelled");
}

#[test]
fn messages_wait_in_the_mailbox_until_they_are_received() {
    process!(Reader {}, |p| {
        say!(p, "{:?}", p.within(ms(50), p.receive::<u32>()).await);
        p.hold(ms(450)).await;
        say!(p, "{}", p.receive::<char>().await);
        say!(p, "{:?} {:?} {:?}", p.try_receive::<u32>(), p.try_receive::<u32>(), p.try_receive::<u32>());
        let (sender, number) = p.receive_with_sender::<u32>().await;
        say!(p, "{number} from {sender:?}");
        say!(p, "{:?}", p.first(p.receive::<u32>(), p.receive::<char>()).await);
    });
    let builder = World::builder().process::<Reader>();
    let mut world = builder.clone().build().unwrap();
    let reader = world.start(Reader {}).unwrap();
    for (millis, number) in [(100, 1_u32), (200, 2), (800, 3)] {
        world.door().send(reader, Time::from_millis(millis), number);
    }
    for (millis, letter) in [(600, 'a'), (900, 'b')] {
        world.door().send(reader, Time::from_millis(millis), letter);
    }
    assert_eq!(
        story(&builder, &mut world, 1000),
        "0.05 None, 0.6 a, 0.6 Some(1) Some(2) None, 0.8 3 from input#0, 0.9 Right('b')"
    );
}

#[test]
fn an_interrupt_says_how_much_time_was_left_and_is_kept_during_other_waits() {
    process!(Worker {}, |p| {
        let left = |outcome: Result<(), desk_core::process::Interrupted>| outcome.map_err(|cut| cut.left);
        say!(p, "{:?}", left(p.work(ms(1000)).await));
        p.hold(ms(200)).await;
        say!(p, "{:?}", left(p.interruptible(p.hold(ms(50))).await));
        say!(p, "{:?}", left(p.work(ms(50)).await));
        let outer = p.interruptible(async {
            say!(p, "inner {:?}", left(p.work(ms(100)).await));
            p.within(ms(9000), p.hold(ms(500))).await;
        });
        say!(p, "outer {:?}", left(outer.await));
    });
    let builder = World::builder().process::<Worker>();
    let mut world = builder.clone().build().unwrap();
    let worker = world.start(Worker {}).unwrap();
    for millis in [300, 400, 600, 700] {
        world.door().send(worker, Time::from_millis(millis), Interrupt);
    }
    assert_eq!(
        story(&builder, &mut world, 2000),
        "0.3 Err(700ms), 0.5 Err(50ms), 0.55 Ok(()), 0.6 inner Err(50ms), 0.7 outer Err(400ms)"
    );
}

#[test]
fn holds_follow_the_pace_of_the_process() {
    process!(Slow {}, |p| {
        p.act(|cx| cx.set_pace(cx.id(), 0.5));
        say!(p, "{:?}", p.work(ms(1000)).await.unwrap_err().left);
    });
    let builder = World::builder().process::<Slow>();
    let mut world = builder.clone().build().unwrap();
    let slow = world.start(Slow {}).unwrap();
    world.door().send(slow, Time::from_millis(600), Interrupt);
    assert_eq!(story(&builder, &mut world, 2000), "0.6 700ms");
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Thermometer {
    degrees: u32,
    observers: Observers,
}

impl Object for Thermometer {
    fn define(kind: &mut Kind<Self>) {
        kind.observable(|thermometer| &mut thermometer.observers);
        kind.on("warm", |thermometer, (), cx| {
            thermometer.degrees += 1;
            thermometer.observers.notify(cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(ms(100), ());
    }
}

process!(Watcher { thermometer: Id, degrees: u32 }, |p| {
    p.until(thermometer, |it: &Thermometer| it.degrees >= degrees).await;
    say!(p, "{} degrees", p.read(thermometer, |it: &Thermometer| it.degrees));
});

#[test]
fn a_process_waits_for_a_condition_on_a_variable_or_on_any_observable_object() {
    process!(Shopper { is_open: Id }, |p| {
        for wanted in [false, true, false] {
            p.until(is_open, |it: &Variable<bool>| *it.value() == wanted).await;
            say!(p, "open: {wanted}");
        }
    });
    let builder = World::builder()
        .kind::<Thermometer>()
        .kind::<Variable<bool>>()
        .process::<Watcher>()
        .process::<Shopper>();
    let mut world = builder.clone().build().unwrap();
    let thermometer = world.spawn(Thermometer::default()).unwrap();
    let is_open = world.spawn(Variable::new(false)).unwrap();
    world.start(Watcher { thermometer, degrees: 3 }).unwrap();
    world.start(Shopper { is_open }).unwrap();
    for (millis, value) in [(150, false), (250, true), (450, false)] {
        world.door().send(is_open, Time::from_millis(millis), Assign(value));
    }
    assert_eq!(
        story(&builder, &mut world, 500),
        "0 open: false, 0.25 open: true, 0.3 3 degrees, 0.45 open: false"
    );
    assert_eq!(world.get::<Thermometer>(thermometer).unwrap().observers, Observers::default());
}

#[derive(Clone, Serialize, Deserialize)]
struct Metronome {
    beats: u64,
}

impl Process for Metronome {
    async fn run(&mut self, p: Proc<Self>) {
        p.again();
        self.beats += 1;
        p.hold(ms(p.draw(1..=19))).await;
    }
}

#[test]
fn an_endless_process_and_a_long_wait_for_a_condition_keep_flat_memory() {
    let builder =
        World::builder().threads(1).kind::<Thermometer>().process::<Watcher>().process::<Metronome>();
    let mut world = builder.build().unwrap();
    let thermometer = world.spawn(Thermometer::default()).unwrap();
    let watcher = world.start(Watcher { thermometer, degrees: u32::MAX }).unwrap();
    let metronome = world.start(Metronome { beats: 0 }).unwrap();
    let mut logged_steps_at = |seconds| {
        world.advance_to(Time::from_secs(seconds)).unwrap();
        [watcher, metronome].map(|id| world.describe(id).unwrap().matches("check:").count())
    };
    assert_eq!(logged_steps_at(1), [1, 2]);
    assert_eq!(logged_steps_at(200), [1, 2]);
    let beats = world.get::<Running<Metronome>>(metronome).unwrap().fields().beats;
    assert!(beats.abs_diff(20_000) < 400, "{beats}");
}

#[test]
fn a_guard_of_the_users_own_acts_when_its_scope_ends_and_never_when_the_cache_is_dropped() {
    struct Guard<P: Process>(Proc<P>, Time);
    impl<P: Process> Drop for Guard<P> {
        fn drop(&mut self) {
            let Self(p, began) = *self;
            say!(p, "left after {:?}", p.now() - began);
        }
    }
    process!(Visitor {}, |p| {
        let visit = async {
            let _guard = Guard(p, p.now());
            p.hold(ms(900)).await;
        };
        p.within(ms(300), visit).await;
        p.hold(ms(100)).await;
    });
    let builder = World::builder().process::<Visitor>();
    let mut world = builder.clone().build().unwrap();
    world.start(Visitor {}).unwrap();
    assert_eq!(story(&builder, &mut world, 1000), "0.3 left after 300ms");
}
