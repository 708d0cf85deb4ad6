//! A process that is alone in its round changes a part itself. In a busy round it sends messages. Both ways must
//! tell the same story.

use desk_core::process::prelude::*;
use desk_core::stats::{Acquire, Free, Granted, SetCapacity};
use desk_core::{Object, WorldBuilder};

use super::support::{failure, ms, process, say, story};

/// No two of these times are the same, so a process is mostly alone.
fn pause(p: Proc<impl Process>, most: u64) -> Duration {
    p.draw(ms(1)..ms(most))
}

process!(Wanderer { desks: Id, tank: Id }, |p| {
    p.hold(pause(p, 200)).await;
    if p.draw(Chance(0.6)) {
        let request = p.acquire(desks).units(p.draw(1..=2)).priority(p.draw(0..3));
        let patience = if p.draw(Chance(0.1)) { Duration::ZERO } else { pause(p, 80) };
        match request.within(patience).await {
            Ok(held) => {
                say!(p, "served after {:?}", held.waited());
                let outcome = p.work(pause(p, 150)).await;
                say!(p, "{outcome:?}");
            }
            Err(why) => say!(p, "{why:?}"),
        }
    } else {
        let amount = p.draw(0.0..6.0);
        let moved = match p.draw(Chance(0.5)) {
            true => p.within(pause(p, 90), p.fill(tank, amount)).await,
            false => p.within(pause(p, 90), p.drain(tank, amount)).await,
        };
        say!(p, "moved {amount}: {moved:?}");
    }
    p.again();
});

process!(Lookout { desks: Id }, |p| {
    p.until(desks, |desks: &Resource| desks.waiting().value() >= 2.0).await;
    say!(p, "a queue");
    p.hold(pause(p, 500)).await;
    p.again();
});

/// Has an event in each of so many microsteps, so that no one else is alone in them.
#[derive(Clone, Serialize, Deserialize)]
struct Chatter;

impl Object for Chatter {
    fn define(kind: &mut Kind<Self>) {
        kind.on("chat", |_, microsteps: u32, cx| {
            if microsteps > 1 {
                cx.send(cx.id(), microsteps - 1);
            }
        });
    }
}

fn builder() -> WorldBuilder {
    let parts = World::builder().process::<Lookout>().kind::<Resource>().kind::<Container>();
    parts.process::<Wanderer>().kind::<Chatter>().threads(1)
}

fn town(builder: WorldBuilder) -> World {
    let mut world = builder.build().unwrap();
    let desks = world.spawn(Resource::new(3).preemptive().queue_limit(2)).unwrap();
    let tank = world.spawn(Container::new(12.0, 6.0)).unwrap();
    for _ in 0..8 {
        world.start(Wanderer { desks, tank }).unwrap();
    }
    world.start(Lookout { desks }).unwrap();
    world
}

/// What each wanderer has said, and when.
fn diary(world: &mut World) -> Vec<(Time, Id, String)> {
    let entry =
        |effect: desk_core::Effect| (effect.time, effect.emitter, effect.get::<String>().unwrap().clone());
    let mut entries: Vec<_> = world.take_effects().map(entry).collect();
    // In one instant a queue may grow and shrink again, and the lookout sees that only if there are messages.
    entries.retain(|(_, _, line)| line != "a queue");
    entries.sort_by_key(|&(time, emitter, _)| (time, emitter));
    entries
}

fn measures(world: &World) -> Vec<f64> {
    let now = world.now();
    let desks = world.single::<Resource>().unwrap();
    let tank = world.single::<Container>().unwrap();
    let counts = [
        desks.waits().count(),
        desks.gave_up().count(),
        desks.refusals(),
        desks.preemptions(),
        tank.take_waits().count(),
        tank.put_waits().count(),
        tank.gave_up().count(),
    ];
    let levels = [desks.busy(), desks.waiting(), tank.level(), tank.waiting_to_take(), tank.waiting_to_put()];
    let waits = [desks.waits(), tank.take_waits(), tank.put_waits()];
    let counts = counts.map(|count| count as f64);
    [&counts[..], &levels.map(|level| level.mean(now)), &waits.map(|waits| waits.mean())].concat()
}

/// The claims that came to this kind as messages.
fn claims(world: &World, kind: &str) -> u64 {
    let stats = world.stats();
    let events = &stats.kind(kind).unwrap().events;
    events.iter().filter(|(name, _)| name.starts_with("claim")).map(|(_, count)| count).sum()
}

#[test]
fn visits_and_messages_give_the_same_times_outcomes_and_measures() {
    let end = Time::from_secs(20);
    for seed in 0..4 {
        let mut quiet = town(builder().seed(seed));
        let mut noisy = town(builder().seed(seed));
        let chatter = noisy.spawn(Chatter).unwrap();
        while let Some(time) = quiet.next_deadline().filter(|&time| time <= end) {
            quiet.advance_to(time).unwrap();
            noisy.door().send(chatter, time, 16u32);
        }
        quiet.advance_to(end).unwrap();
        noisy.advance_to(end).unwrap();

        assert_eq!(diary(&mut quiet), diary(&mut noisy), "seed {seed}");
        for (index, (visited, sent)) in measures(&quiet).into_iter().zip(measures(&noisy)).enumerate() {
            assert!(sent > 0.0 && (visited / sent - 1.0).abs() < 1e-9, "seed {seed}, measure {index}");
        }
        assert!(5 * claims(&quiet, "resource") < claims(&noisy, "resource"), "seed {seed}");
        assert!(claims(&quiet, "container") + 50 < claims(&noisy, "container"), "seed {seed}");
    }
}

#[test]
fn visits_are_the_same_after_a_save_in_every_round_on_threads_and_after_seeking() {
    let mut plain = town(builder());
    assert!(story(&builder(), &mut plain, 1500).contains("a queue"));

    let mut threaded = town(builder().threads(3).parallel_threshold(Duration::ZERO));
    threaded.keep_history(1 << 24);
    threaded.keep_causes(10_000);
    threaded.advance_to(Time::from_secs(3)).unwrap();
    threaded.check_determinism().unwrap();
    threaded.seek(Time::from_millis(1500)).unwrap();
    assert_eq!(threaded.digest(), plain.digest());
}

#[test]
fn a_visit_is_seen_at_once_and_never_overtakes_a_message() {
    process!(Tidy { desk: Id, tank: Id }, |p| {
        p.hold(ms(1)).await;
        p.drain(tank, 4.0).await;
        say!(p, "{}", p.read(tank, Container::amount));
        p.send(desk, SetCapacity(0));
        say!(p, "{:?}", p.acquire(desk).within(ms(1)).await.err());
    });
    let builder = World::builder().kind::<Resource>().kind::<Container>().process::<Tidy>();
    let mut world = builder.clone().build().unwrap();
    let desk = world.spawn(Resource::new(1)).unwrap();
    let tank = world.spawn(Container::new(10.0, 10.0)).unwrap();
    world.start(Tidy { desk, tank }).unwrap();
    assert_eq!(story(&builder, &mut world, 10), "0.001 6, 0.002 Some(GaveUp)");
}

#[test]
fn a_handler_that_queues_behind_a_process_is_answered_by_the_resource() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Caller;
    impl Object for Caller {
        fn define(kind: &mut Kind<Self>) {
            kind.on("ask", |_, desk: Id, cx| cx.send(desk, Acquire::new()));
            kind.on("granted", |_, _: Granted, cx| {
                say!(cx, "from the desk: {}", cx.is::<Resource>(cx.sender()));
                cx.reply(Free);
            });
        }
    }
    process!(Sitter { desk: Id }, |p| {
        p.hold(ms(1)).await;
        let _desk = p.acquire(desk).await;
        p.hold(ms(4)).await;
    });
    let builder = World::builder().kind::<Resource>().kind::<Caller>().process::<Sitter>();
    let mut world = builder.clone().build().unwrap();
    let desk = world.spawn(Resource::new(1)).unwrap();
    let caller = world.spawn(Caller).unwrap();
    world.start(Sitter { desk }).unwrap();
    world.door().send(caller, Time::from_millis(2), desk);
    world.advance_to(Time::from_millis(3)).unwrap();
    assert_eq!(story(&builder, &mut world, 10), "0.005 from the desk: true");
}

#[test]
fn a_request_in_the_round_in_which_its_part_is_despawned_never_waits_silently() {
    process!(Wrecker { part: Id, microsteps: u32 }, |p| {
        p.hold(ms(1)).await;
        for _ in 0..microsteps {
            p.hold(Duration::ZERO).await;
        }
        p.act(|cx| cx.despawn_other(part));
    });
    process!(Asker { part: Id, request: u32, wrecks: bool, is_careful: bool }, |p| {
        p.hold(ms(1)).await;
        let ask = async {
            match request {
                0 => drop(p.all(p.acquire(part), p.acquire(part)).await),
                1 => drop(p.all(p.acquire(part), p.acquire(part).within(ms(5))).await),
                2 => drop(p.take::<u32>(part).await),
                3 => p.put(part, 1u32).await,
                4 => p.drain(part, 9.0).await,
                5 => p.fill(part, 9.0).await,
                _ => p.until(part, |tank: &Container| tank.amount() > 9.0).await,
            }
        };
        let wreck = async {
            if wrecks {
                p.act(|cx| cx.despawn_other(part));
            }
            if is_careful {
                p.join(part).await;
                say!(p, "it is gone");
            } else {
                p.hold(Duration::MAX).await;
            }
        };
        p.first(ask, wreck).await;
    });
    let parts = World::builder().kind::<Resource>().kind::<Store<u32>>().kind::<Container>();
    let builder = parts.process::<Wrecker>().process::<Asker>().threads(1);
    for request in 0..7 {
        // The asker itself despawns the part, an input does, or another process does in one of four microsteps.
        for culprit in 0..6 {
            for is_careful in [false, true] {
                let mut world = builder.clone().build().unwrap();
                let part = match request {
                    0 | 1 => world.spawn(Resource::new(1)),
                    2 => world.spawn(Store::<u32>::new()),
                    3 => world.spawn(Store::<u32>::bounded(1).with([0])),
                    _ => world.spawn(Container::new(10.0, 5.0)),
                };
                let part = part.unwrap();
                world.start(Asker { part, request, wrecks: culprit == 0, is_careful }).unwrap();
                match culprit {
                    0 => {}
                    1 => world.door().despawn(part, Time::from_millis(1)),
                    _ => drop(world.start(Wrecker { part, microsteps: culprit - 2 }).unwrap()),
                }
                if is_careful {
                    assert_eq!(story(&builder, &mut world, 10), "0.001 it is gone", "{request}, {culprit}");
                } else {
                    let error = failure(&mut world);
                    assert!(error.contains("has been despawned"), "{request}, {culprit}: {error}");
                }
            }
        }
    }
}
