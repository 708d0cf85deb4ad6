//! Random games against the plain kernel. `DESK_SEEDS=100000` runs more of them.

use std::time::Duration;

use desk_core::testing::check_order;
use desk_core::{Pool, Random, World};
use desk_tests::random_game::{Outcome, Scene, play};

fn seeds() -> std::ops::Range<u64> {
    0..crate::support::needs::seeds(300)
}

fn assert_same(actual: &Outcome, expected: &Outcome, case: &str) {
    for (line, (actual, expected)) in actual.log.iter().zip(&expected.log).enumerate() {
        assert_eq!(actual, expected, "{case}, line {line}");
    }
    assert_eq!((actual.log.len(), actual.counts), (expected.log.len(), expected.counts), "{case}");
}

#[test]
fn every_thread_count_matches_the_plain_kernel() {
    let pools = [1, 2, 7, 32].map(Pool::new);
    let (mut totals, mut parallel_rounds) = ([0; 6], 0);
    for seed in seeds() {
        let scene = Scene::random(seed);
        let (expected, mut digests) = (scene.expected(), Vec::new());
        for pool in &pools {
            let builder = World::builder().pool(pool.clone()).parallel_threshold(Duration::ZERO);
            let (actual, world) = play(&scene, builder, World::advance_to).unwrap();
            assert_same(&actual, &expected, &format!("seed {seed}, {} threads", pool.threads()));
            digests.push(world.digest());
            parallel_rounds += world.stats().parallel_rounds;
        }
        assert!(digests.iter().all(|digest| *digest == digests[0]), "seed {seed}: {digests:?}");
        totals = std::array::from_fn(|index| totals[index] + expected.counts[index]);
    }
    assert!(totals.iter().all(|&total| total > 500) && parallel_rounds > 500, "too tame: {totals:?}");
}

#[test]
fn cutting_a_run_into_calls_and_steps_changes_nothing() {
    for seed in seeds() {
        let (scene, mut random) = (Scene::random(seed), Random::new(seed));
        let (_, whole) = play(&scene, World::builder().threads(1), World::advance_to).unwrap();
        let (cut, mut world) = play(&scene, World::builder().threads(1), |world, end| {
            world.keep_steps(true);
            while let Some(next) = world.next_deadline().filter(|&next| next <= end) {
                if random.draw(0..4) == 0 {
                    world.advance_by(random.draw(Duration::ZERO..=end - world.now()))?;
                } else {
                    let rounds = world.stats().rounds;
                    assert!(world.step()?);
                    assert_eq!((world.now(), world.stats().rounds), (next, rounds + 1), "seed {seed}");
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
