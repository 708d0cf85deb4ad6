//! The bounded door, despawning from outside, and the inputs that wait when a world is copied.

use std::time::Duration;

use desk_core::stats::ResetMeasures;
use desk_core::{Context, DoorError, Gone, Id, Kind, Object, Time, World, WorldBuilder};
use serde::{Deserialize, Serialize};

use super::Tape;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Clerk {
    heard: Vec<u32>,
    watches: Option<Id>,
}

impl Object for Clerk {
    fn define(kind: &mut Kind<Self>) {
        kind.on("number", |clerk, number: u32, _| {
            clerk.heard.push(number);
        });
        kind.on("gone", |_, Gone, cx| cx.emit("gone"));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if let Some(other) = self.watches {
            cx.watch(other);
        }
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.emit("despawned");
    }
}

fn builder() -> WorldBuilder {
    World::builder().threads(1).strict(true).kind::<Clerk>()
}

fn office() -> (World, Id) {
    let mut world = builder().build().unwrap();
    let clerk = world.spawn(Clerk::default()).unwrap();
    (world, clerk)
}

#[test]
fn a_bounded_door_is_full_until_its_inputs_land_and_not_just_until_they_are_collected() {
    let (mut world, clerk) = office();
    let door = world.door().bounded(2);
    let later = Time::from_secs(5);
    assert_eq!(door.try_send(clerk, later, 1_u32), Ok(()));
    assert_eq!(door.source(1).try_broadcast(later, 2_u32), Ok(()));
    world.advance_to(Time::from_secs(1)).unwrap();
    assert_eq!(door.try_send(clerk, later, 3_u32), Err(DoorError::Full));
    world.door().send(clerk, later, 4_u32);
    world.advance_to(later).unwrap();
    assert_eq!(world.get::<Clerk>(clerk).unwrap().heard, [1, 4, 2]);
    assert_eq!(door.try_send(clerk, later, 5_u32), Ok(()));
}

#[test]
fn a_blocked_sender_loses_nothing_and_never_runs_ahead_by_more_than_the_capacity() {
    let (mut world, clerk) = office();
    let door = world.door().bounded(8);
    let sender =
        std::thread::spawn(move || (0..2000_u32).try_for_each(|number| door.send(clerk, Time::ZERO, number)));
    let heard = |world: &World| world.get::<Clerk>(clerk).unwrap().heard.len();
    while heard(&world) < 2000 {
        let before = heard(&world);
        assert!(world.wait_for_input(Duration::from_secs(60)));
        world.advance_by(Duration::from_nanos(1)).unwrap();
        assert!(heard(&world) - before <= 8);
    }
    assert_eq!(sender.join().unwrap(), Ok(()));
    assert!(world.get::<Clerk>(clerk).unwrap().heard.iter().copied().eq(0..2000));
}

#[test]
fn dropping_a_world_wakes_the_senders_that_wait_for_it() {
    let (world, clerk) = office();
    let door = world.door().bounded(1);
    door.send(clerk, Time::ZERO, 0_u32).unwrap();
    let senders =
        [door.clone(), door].map(|door| std::thread::spawn(move || door.send(clerk, Time::ZERO, 1_u32)));
    drop(world);
    for sender in senders {
        assert_eq!(sender.join().unwrap(), Err(DoorError::Closed));
    }
}

#[test]
fn a_despawn_from_outside_runs_the_hook_tells_watchers_and_is_saved_while_it_waits() {
    let (mut world, clerk) = office();
    world.spawn(Clerk { watches: Some(clerk), ..Clerk::default() }).unwrap();
    world.advance_to(Time::from_secs(1)).unwrap();
    world.despawn(clerk);
    world.despawn(clerk);
    assert!(world.exists(clerk));
    let loaded = builder().load(&world.save().unwrap()).unwrap();
    for mut world in [world, loaded] {
        world.advance_to(Time::from_secs(2)).unwrap();
        let effects: Vec<_> =
            world.take_effects().map(|effect| (*effect.get::<&str>().unwrap(), effect.time)).collect();
        let lands = Time::from_secs(1) + Duration::from_nanos(1);
        assert_eq!(effects, [("despawned", lands), ("gone", lands)]);
        assert!(!world.exists(clerk));
    }
}

#[test]
fn a_waiting_reset_reaches_a_save_a_journal_and_a_fork_with_inputs_but_not_a_plain_fork() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Ticker;

    impl Object for Ticker {
        fn define(kind: &mut Kind<Self>) {
            kind.on("tick", |_, (): (), cx| cx.record("ticks", 1.0));
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            cx.every(Duration::from_secs(1), ());
        }
    }

    let builder = || World::builder().threads(1).strict(true).kind::<Ticker>();
    let ticks_at_10_s = |world: &mut World| {
        world.advance_to(Time::from_secs(10)).unwrap();
        world.tally("ticks").unwrap().count()
    };
    let mut world = builder().build().unwrap();
    let tape = Tape::start(&mut world);
    world.spawn(Ticker).unwrap();
    world.door().broadcast(Time::from_millis(6500), ResetMeasures);
    world.advance_to(Time::from_secs(3)).unwrap();
    assert_eq!(ticks_at_10_s(&mut world.fork()), 10);
    assert_eq!(ticks_at_10_s(&mut world.fork_with_inputs()), 4);
    assert_eq!(ticks_at_10_s(&mut builder().load(&world.save().unwrap()).unwrap()), 4);
    assert_eq!(ticks_at_10_s(&mut world), 4);
    assert_eq!(ticks_at_10_s(&mut builder().replay(&tape.stop(&mut world)).unwrap()), 4);
}
