//! Random games against the plain kernel. `DESK_SEEDS=100000` runs more of them.

use std::time::Duration;

use desk_core::testing::check_order;
use desk_core::{
    Chance, Effect, Error, Ids, Kind, Object, Pool, Random, Time, Timer, WindowCut, World, WorldBuilder,
};
use desk_tests::random_game::{Outcome, Scene, play};
use serde::{Deserialize, Serialize};

fn seeds() -> std::ops::Range<u64> {
    0..crate::support::needs::seeds(300)
}

/// A builder that uses threads and windows wherever it may.
fn eager(pool: &Pool) -> WorldBuilder {
    World::builder().pool(pool.clone()).parallel_threshold(Duration::ZERO)
}

fn assert_same(actual: &Outcome, expected: &Outcome, case: &str) {
    for (line, (actual, expected)) in actual.log.iter().zip(&expected.log).enumerate() {
        assert_eq!(actual, expected, "{case}, line {line}");
    }
    assert_eq!(actual.log.len(), expected.log.len(), "{case}");
    assert_eq!(actual.counts, expected.counts, "{case}");
}

#[test]
fn every_thread_count_matches_the_plain_kernel() {
    let pools = [1, 2, 7, 32].map(Pool::new);
    let mut parallel_rounds = 0;
    let mut counts = Vec::new();
    for seed in seeds() {
        let scene = Scene::random(seed);
        let expected = scene.expected();
        let mut digests = Vec::new();
        for pool in &pools {
            let (actual, world) = play(&scene, eager(pool), World::advance_to).unwrap();
            assert_same(&actual, &expected, &format!("seed {seed}, {} threads", pool.threads()));
            digests.push(world.digest());
            parallel_rounds += world.stats().parallel_rounds;
        }
        assert!(digests.iter().all(|digest| *digest == digests[0]), "seed {seed}: {digests:?}");
        counts.push(expected.counts);
    }
    assert!(parallel_rounds > 500);
    assert!(counts.iter().map(|counts| counts.samples).sum::<u64>() > 500);
    assert!(counts.iter().map(|counts| counts.cancelled).sum::<u64>() > 500);
    assert!(counts.iter().map(|counts| counts.undeliverable).sum::<u64>() > 500);
    assert!(counts.iter().map(|counts| counts.unhandled).sum::<u64>() > 500);
}

/// `step` runs one round at a time, and never a window.
fn advance_by_steps(world: &mut World, end: Time) -> Result<(), Error> {
    while world.next_deadline().is_some_and(|next| next <= end) {
        world.step()?;
    }
    world.advance_to(end)
}

/// Plays a scene, and returns with its outcome a save from the end of each advance.
fn play_and_save(
    scene: &Scene,
    builder: WorldBuilder,
    advance: fn(&mut World, Time) -> Result<(), Error>,
) -> (Outcome, World, Vec<Vec<u8>>) {
    let mut saves = Vec::new();
    let (outcome, world) = play(scene, builder, |world, end| {
        advance(world, end)?;
        saves.push(world.save()?.to_bytes()?);
        Ok(())
    })
    .unwrap();
    (outcome, world, saves)
}

#[test]
fn windows_match_the_plain_kernel_and_leave_the_same_saves_as_single_rounds() {
    let pools = [1, 2, 7, 32].map(Pool::new);
    let mut all_calls = 0;
    let mut calls_in_windows = 0;
    let mut cuts = Vec::new();
    for seed in seeds() {
        let scene = Scene::with_lookahead(seed);
        let expected = scene.expected();
        let (_, stepped, expected_saves) = play_and_save(&scene, eager(&pools[0]), advance_by_steps);
        assert_eq!(stepped.stats().windows.calls, 0);

        let pool = &pools[seed as usize % pools.len()];
        let case = format!("seed {seed}, {} threads", pool.threads());
        let (actual, world, saves) = play_and_save(&scene, eager(pool), World::advance_to);
        assert_same(&actual, &expected, &case);
        assert_eq!(world.digest(), stepped.digest(), "{case}");
        assert!(saves == expected_saves, "{case}: the saves differ");

        let stats = world.stats();
        all_calls += stats.events + stats.samples;
        calls_in_windows += stats.windows.calls;
        cuts.extend(stats.windows.cuts.iter().map(|&(cut, _)| cut));
    }
    assert!(4 * calls_in_windows > all_calls, "only {calls_in_windows} of {all_calls} calls were in windows");
    for cut in [
        WindowCut::Lookahead("relay"),
        WindowCut::NoLookahead("deaf"),
        WindowCut::Read("scout"),
        WindowCut::Linked("spy"),
        WindowCut::Input,
        WindowCut::EndOfCall,
    ] {
        assert!(cuts.contains(&cut), "no window was cut by {cut}");
    }
    assert!(!cuts.contains(&WindowCut::Linked("relay")), "a relay never despawns");
}

/// Passes on a message after a random delay, often none, and keeps a timeout that is often moved or cancelled.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Busy<const KIND: usize> {
    timeout: Timer,
}

/// It is too large to be stored in its event.
#[derive(Clone, Serialize, Deserialize)]
struct Baton {
    crowds: [Ids; 2],
    trail: u64,
}

impl<const KIND: usize> Object for Busy<KIND> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["left", "right"][KIND]);
        kind.on("timeout", |_, (), cx| cx.emit(0_u64));
        kind.on("baton", |busy, Baton { crowds, trail }, cx| {
            cx.emit(trail);
            let delay = Duration::from_micros(cx.random(0..4_u64).pow(4) * cx.random(0..1000));
            let target = cx.random(crowds[cx.random(0..2)]);
            cx.send_after(
                target,
                delay,
                Baton { crowds, trail: trail.wrapping_mul(31) ^ cx.random(0..1000) },
            );
            if cx.random(Chance(0.3)) {
                cx.cancel(busy.timeout);
            } else if !cx.rearm(busy.timeout, delay / 2) {
                busy.timeout = cx.after(delay, ());
            }
        });
    }
}

/// The random games are too small for the event loop to hold messages back. A step never holds one back.
#[test]
fn a_large_world_of_lone_events_runs_as_it_does_step_by_step() {
    let run = |advance: fn(&mut World, Time) -> Result<(), Error>| {
        let mut world = World::builder().threads(1).kind::<Busy<0>>().kind::<Busy<1>>().build().unwrap();
        let left = world.spawn_all(vec![Busy::<0>::default(); 100]).unwrap();
        let right = world.spawn_all(vec![Busy::<1>::default(); 50]).unwrap();
        world.door().broadcast(Time::ZERO, Baton { crowds: [left, right], trail: 0 });
        advance(&mut world, Time::from_secs(1)).unwrap();
        let describe = |effect: Effect| format!("{effect:?}: {:?}", effect.get::<u64>());
        let effects: Vec<_> = world.take_effects().map(describe).collect();
        (effects, world.rounds(), world.digest())
    };
    let (effects, rounds, digest) = run(World::advance_to);
    assert!(rounds > 10_000);
    assert!(run(advance_by_steps) == (effects, rounds, digest));
}

#[test]
fn cutting_a_run_into_calls_and_steps_changes_nothing() {
    for seed in seeds() {
        let scene = Scene::random(seed);
        let mut random = Random::new(seed);
        let (_, whole) = play(&scene, World::builder().threads(1), World::advance_to).unwrap();
        let (cut, mut world) = play(&scene, World::builder().threads(1), |world, end| {
            world.keep_steps(true);
            while let Some(next) = world.next_deadline().filter(|&next| next <= end) {
                if random.draw(0..4) == 0 {
                    world.advance_by(random.draw(Duration::ZERO..=end - world.now()))?;
                } else {
                    let rounds = world.rounds();
                    assert!(world.step()?);
                    assert_eq!(world.now(), next, "seed {seed}");
                    assert_eq!(world.rounds(), rounds + 1, "seed {seed}");
                }
            }
            world.advance_to(end)
        })
        .unwrap();
        assert_same(&cut, &scene.expected(), &format!("seed {seed}"));
        assert_eq!(world.digest(), whole.digest(), "seed {seed}");
        check_order(&world.take_steps()).unwrap();
    }
}
