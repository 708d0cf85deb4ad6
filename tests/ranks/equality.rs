//! A sharded world against the plain kernel, and against the same world in one process.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use desk_all_examples::network::model::{self, Layout, Totals};
use desk_core::process::{Proc, Process, Running};
use desk_core::ranks::Ranks;
use desk_core::{Id, Ids, Kind, Object, Rate, Time, World, WorldBuilder};
use desk_tests::random_game::{self, Scene};
use serde::{Deserialize, Serialize};

use crate::colony::{self, ANTS, Ant, LINK, Quirk, Sight};
use crate::launch::on_ranks;

/// A builder for one rank that uses its threads wherever it may.
pub fn sharded(ranks: &Ranks, threads: usize) -> WorldBuilder {
    World::builder().ranks(ranks).threads(threads).parallel_threshold(Duration::ZERO)
}

pub fn plain() -> WorldBuilder {
    World::builder().threads(1)
}

/// A placement in which neighbours are seldom on one rank.
pub fn scattered(number: usize, ranks: usize) -> usize {
    (number * number / 3 + number) % ranks
}

#[test]
fn random_games_on_1_2_3_and_5_ranks_match_the_plain_kernel() {
    on_ranks(&[1, 2, 3, 5], |ranks, _| {
        let mut crossed = 0;
        let mut windows = 0;
        for seed in 0..30 {
            let scene = Scene::shardable(100 * ranks.count() as u64 + seed);
            // The ranks need not have the same number of threads.
            let builder = sharded(ranks, 1 + (seed as usize + ranks.rank()) % 3);
            let (outcome, world) = random_game::play_shardable(&scene, builder, World::advance_to).unwrap();
            assert_eq!(outcome, scene.expected(), "seed {seed}, {ranks:?}");

            let (_, whole) = random_game::play(&scene, plain(), World::advance_to).unwrap();
            assert_eq!(world.digest(), whole.digest(), "seed {seed}, {ranks:?}");
            let stats = world.stats();
            crossed += stats.ranks.iter().map(|rank| rank.messages_sent).sum::<u64>();
            windows += stats.windows.count;
        }
        assert!(
            windows > 50 && (crossed > 100 || ranks.count() == 1),
            "{windows} windows, {crossed} crossed"
        );
    });
}

#[test]
fn stepping_a_random_game_on_ranks_matches_the_plain_kernel() {
    on_ranks(&[3], |ranks, _| {
        let step_some_of_the_way = |world: &mut World, time| {
            for _ in 0..10 {
                if world.next_deadline().is_some_and(|next| next <= time) {
                    let rounds = world.rounds();
                    assert!(world.step()? && world.rounds() == rounds + 1);
                }
            }
            world.advance_to(time)
        };
        for seed in 0..10 {
            let scene = Scene::shardable(seed);
            let (outcome, _) =
                random_game::play_shardable(&scene, sharded(ranks, 1), step_some_of_the_way).unwrap();
            assert_eq!(outcome, scene.expected(), "seed {seed}");
        }
    });
}

#[test]
fn digest_measures_and_effects_are_those_of_one_process_with_any_placement() {
    on_ranks(&[1, 2, 3, 5], |ranks, _| {
        let builders = [
            sharded(ranks, 1),
            sharded(ranks, 2).place::<Ant>(scattered),
            sharded(ranks, 1).place::<Ant>(|_, ranks| ranks - 1),
        ];
        for (seed, builder) in (0..).zip(builders) {
            let mut whole = colony::build(plain().seed(seed), Quirk::None).unwrap();
            let mut world = colony::build(builder.seed(seed), Quirk::None).unwrap();
            assert_eq!(world.digest(), whole.digest(), "before any `spawned` hook");
            let mut effects = String::new();
            for millis in [0, 45, 80, 130, 200] {
                colony::live_until(&mut whole, millis).unwrap();
                colony::live_until(&mut world, millis).unwrap();
                let expected = Sight::of(&mut whole);
                assert_eq!(Sight::of(&mut world), expected, "seed {seed}, {millis} ms, {ranks:?}");
                effects.extend(expected.effects);
            }
            for sign in ["opens", "recedes", "misses", "sees a pace", "is despawned", "rests", ".2 at"] {
                assert!(effects.contains(sign), "the colony never shows `{sign}`");
            }
            assert_eq!(world.tally("tiredness"), whole.tally("tiredness"));
        }
    });
}

#[test]
fn a_snapshot_a_fork_and_a_new_seed_work_as_in_one_process() {
    on_ranks(&[3], |ranks, _| {
        let sights = |builder: WorldBuilder| {
            let mut world = colony::build(builder, Quirk::None).unwrap();
            colony::live_until(&mut world, 100).unwrap();
            let snapshot = world.snapshot();
            let mut fork = world.fork();
            colony::live_until(&mut world, 150).unwrap();
            world.restore(&snapshot).unwrap();
            let restored = Sight::of(&mut world);
            fork.reseed(9).unwrap();
            colony::live_until(&mut fork, 140).unwrap();
            colony::live_until(&mut world, 140).unwrap();
            [restored, Sight::of(&mut fork), Sight::of(&mut world)]
        };
        let expected = sights(plain());
        assert_ne!(expected[1].digest, expected[2].digest);
        assert_eq!(sights(sharded(ranks, 1).place::<Ant>(scattered)), expected);
    });
}

#[test]
fn each_rank_builds_and_holds_only_its_share() {
    on_ranks(&[3], |ranks, _| {
        let held_by = |builder: WorldBuilder| {
            let built = AtomicUsize::new(0);
            let mut world = colony::kinds(builder).build().unwrap();
            let make = |number| {
                built.fetch_add(1, Relaxed);
                Ant::new(number, Quirk::None)
            };
            let ants = world.spawn_each(ANTS, make).unwrap();
            let held: Vec<_> = world.all::<Ant>().map(|(_, ant)| ant.number).collect();
            assert_eq!(built.into_inner(), held.len());
            assert!(world.all::<Ant>().all(|(id, ant)| ants.get(ant.number) == Some(id)));
            for (number, id) in ants.iter().enumerate() {
                assert!(world.exists(id));
                assert_eq!(
                    world.get::<Ant>(id).map(|ant| ant.number),
                    held.contains(&number).then_some(number)
                );
            }
            assert_eq!(world.population::<Ant>(), ANTS);
            held
        };
        let first = ranks.rank() * ANTS / 3;
        assert!(held_by(sharded(ranks, 1)).into_iter().eq(first..first + ANTS / 3));
        let chosen = (0..ANTS).filter(|&number| scattered(number, 3) == ranks.rank());
        assert!(held_by(sharded(ranks, 1).place::<Ant>(scattered)).into_iter().eq(chosen));
    });
}

#[test]
fn the_network_is_that_of_one_process_with_no_look_ahead() {
    on_ranks(&[2, 5], |ranks, _| {
        let layout = Layout { routers: 700, is_skewed: true };
        let mut whole = model::build(plain(), layout, false).unwrap();
        let mut world = model::build(sharded(ranks, 2), layout, true).unwrap();
        whole.advance_to(Time::from_millis(150)).unwrap();
        world.advance_to(Time::from_millis(150)).unwrap();
        assert_eq!(Sight::of(&mut world), Sight::of(&mut whole));
        let delivered: u64 = ranks.gather(&Totals::of(&world).delivered).unwrap().into_iter().sum();
        assert!(delivered > 100 && delivered == Totals::of(&whole).delivered);
    });
}

/// Waits for a parcel, works on it, and sends it on.
#[derive(Clone, Serialize, Deserialize)]
struct Courier;

impl Process for Courier {
    fn define(kind: &mut Kind<Running<Self>>) {
        kind.lookahead(LINK).receives::<Ids>();
    }

    async fn run(&mut self, p: Proc<Self>) {
        for _ in 0..4 {
            let couriers = p.receive::<Ids>().await;
            p.hold(p.draw(Duration::ZERO..LINK)).await;
            p.emit("delivers".to_owned());
            p.act(|cx| cx.send_after(cx.random(couriers), LINK, couriers));
        }
    }
}

#[test]
fn processes_with_a_look_ahead_run_and_reload_as_in_one_process() {
    on_ranks(&[3], |ranks, folder| {
        let sight = |builder: WorldBuilder, path: std::path::PathBuf| {
            let builder = builder.process::<Courier>().effect::<String>();
            let mut world = builder.clone().build().unwrap();
            let couriers = world.spawn_each(50, |_| Running::new(Courier)).unwrap();
            world.door().broadcast(Time::from_millis(1), couriers);
            world.advance_to(Time::from_millis(25)).unwrap();
            world.checkpoint(&path).unwrap();
            let mut world = builder.load_checkpoint(&path).unwrap();
            world.advance_to(Time::from_millis(70)).unwrap();
            assert!((1..50).contains(&world.stats().objects));
            Sight::of(&mut world)
        };
        let expected = sight(plain(), folder.join(format!("whole-{}", ranks.rank())));
        assert_eq!(sight(sharded(ranks, 2), folder.join("sharded")), expected);
    });
}

/// Passes each tick's token to the next relay of a ring.
#[derive(Clone, Serialize, Deserialize)]
struct Relay {
    next: Option<Id>,
}

impl Object for Relay {
    fn define(kind: &mut Kind<Self>) {
        kind.lookahead(LINK).rate(Rate::hz(100));
        kind.on("next", |relay, next: Id, _| relay.next = Some(next));
        kind.on("token", |_, _: u8, _| {});
        kind.on_sample(|relay, _, cx| {
            let delay = cx.random(LINK..2 * LINK);
            cx.send_after(relay.next.unwrap(), delay, 0_u8);
        });
    }
}

#[test]
fn the_report_counts_the_messages_that_cross_and_shows_a_bad_placement() {
    const RELAYS: usize = 4200;
    const TICKS: u64 = 20;
    on_ranks(&[2], |ranks, _| {
        let run = |builder: WorldBuilder| {
            let mut world = builder.kind::<Relay>().build().unwrap();
            let relays = world.spawn_all(vec![Relay { next: None }; RELAYS]).unwrap();
            for (number, relay) in relays.iter().enumerate() {
                world.door().send(relay, Time::ZERO, relays.get((number + 1) % RELAYS).unwrap());
            }
            world.advance_to(Time::from_millis(10 * TICKS)).unwrap();
            (Sight::of(&mut world), world.stats())
        };
        let (expected, whole) = run(plain());
        assert!(whole.ranks.is_empty());

        let (sight, by_ranges) = run(sharded(ranks, 2));
        assert_eq!(sight, expected);
        for rank in &by_ranges.ranks {
            assert_eq!(
                (rank.objects, rank.messages_sent, rank.messages_received),
                (RELAYS / 2, TICKS, TICKS)
            );
            assert!(rank.bytes_sent > 0 && !rank.working.is_zero() && !rank.waiting.is_zero());
        }
        assert_eq!(by_ranges.ranks.iter().map(|rank| rank.calls).sum::<u64>(), whole.events + whole.samples);
        assert!(by_ranges.windows.calls > by_ranges.samples / 2, "many samples at once still run in windows");

        let (sight, in_turn) = run(sharded(ranks, 1).place::<Relay>(|number, ranks| number % ranks));
        assert_eq!(sight, expected);
        assert_eq!(in_turn.ranks[1].messages_sent, TICKS * RELAYS as u64 / 2);
    });
}
