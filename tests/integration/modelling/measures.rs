//! Tallies, levels, and the measures that handlers record by name.

use desk_core::process::prelude::*;
use desk_core::stats::{Counter, Level, ResetMeasures, Tally};
use desk_core::{Context, Object, Random};

use super::support::{ms, process};

fn tally_of(values: impl IntoIterator<Item = f64>) -> Tally {
    let mut tally = Tally::new();
    for value in values {
        tally.add(value);
    }
    tally
}

fn draws(count: usize, distribution: impl desk_core::Distribution<f64> + Copy) -> Vec<f64> {
    let mut random = Random::new(1);
    (0..count).map(|_| random.draw(distribution)).collect()
}

#[test]
fn a_tally_agrees_with_sorting() {
    let empty = Tally::new();
    assert!(empty.mean().is_nan() && empty.quantile(0.5).is_nan() && empty.deviation().is_nan());
    let mut values: Vec<_> = draws(10_000, LogNormal(0.0, 3.0)).iter().map(|value| value - 0.5).collect();
    let mut tally = tally_of(values.clone());
    values.sort_by(f64::total_cmp);
    let mean = values.iter().sum::<f64>() / 1e4;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 9999.0).sqrt();
    assert!((tally.mean() / mean - 1.0).abs() < 1e-12);
    assert!((tally.deviation() / deviation - 1.0).abs() < 1e-12);
    assert_eq!([tally.min(), tally.max()], [values[0], values[9999]]);
    for rank in [1, 625, 2500, 5000, 8750, 10_000] {
        assert!((tally.quantile(rank as f64 / 1e4) / values[rank - 1] - 1.0).abs() < 0.004, "{rank}");
    }
    assert!(tally.quantile(1.5).is_nan());
    tally.reset();
    assert_eq!(tally, empty);
}

#[test]
fn quantiles_are_exact_for_few_values_and_close_for_narrow_data() {
    let hundred = tally_of((1..=100).map(f64::from));
    for percent in 1..=100 {
        assert_eq!(hundred.quantile(f64::from(percent) / 100.0), f64::from(percent));
    }
    for (mean, deviation) in [(1030.0, 1.0), (-1e9, 1.0), (1.0, 1e-9)] {
        let mut values = draws(50_000, Normal(mean, deviation));
        // One far outlier must not blur the rest.
        values[0] = 0.0;
        let tally = tally_of(values);
        for (share, deviations) in [(0.05, -1.645), (0.95, 1.645)] {
            let found = (tally.quantile(share) - mean) / deviation;
            assert!((found - deviations).abs() < 0.04, "{found} for {mean}");
        }
        assert!(tally.frequencies().len() <= 4096);
    }
}

#[test]
fn merged_tallies_equal_one_tally_of_all_values() {
    let values = draws(20_000, Normal(50.0, 9.0));
    let whole = tally_of(values.clone());
    for cut in [0, 10, 15_000, 20_000] {
        let mut merged = tally_of(values[..cut].to_vec());
        merged.merge(&tally_of(values[cut..].to_vec()));
        assert_eq!(merged.frequencies(), whole.frequencies());
        assert_eq!((merged.count(), merged.min(), merged.max()), (20_000, whole.min(), whole.max()));
        assert!((merged.mean() - whole.mean()).abs() + (merged.deviation() - whole.deviation()).abs() < 1e-9);
    }
}

/// The buckets that the documentation promises, found by dropping two more bits at a time.
fn plain_frequencies(values: &[f64]) -> Vec<(f64, u64)> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let buckets = |dropped_bits: u32| {
        let rounded = |value: &f64| f64::from_bits(value.to_bits() >> dropped_bits << dropped_bits);
        let runs = sorted.chunk_by(|one, other| rounded(one) == rounded(other));
        runs.map(|run| (rounded(&run[0]), run.len() as u64)).collect::<Vec<_>>()
    };
    (0..44).step_by(2).map(buckets).find(|buckets| buckets.len() <= 4096).unwrap_or_else(|| buckets(44))
}

#[test]
fn buckets_are_the_narrowest_that_fit_whenever_a_tally_is_read_or_saved() {
    for (count, deviation) in [(4090, 1.0), (4300, 1.0), (6000, 1e-6), (9000, 3.0), (9000, 1e-3)] {
        let mut values = draws(count, Normal(5.0, deviation));
        values.extend([0.0, 1.0, 1.0, 5.0, 7.0, 8.0]);
        let whole = tally_of(values.clone());
        assert_eq!(whole.frequencies(), plain_frequencies(&values), "{count}, {deviation}");

        let (early, late) = values.split_at(count - 100);
        let saved = serde_json::to_string(&tally_of(early.to_vec())).unwrap();
        let mut loaded: Tally = serde_json::from_str(&saved).unwrap();
        late.iter().for_each(|&value| loaded.add(value));
        assert_eq!(loaded.frequencies(), whole.frequencies(), "{count}, {deviation}");
    }
}

#[test]
fn named_measures_that_are_recorded_in_any_mix_equal_measures_kept_by_hand() {
    const NAMES: [&str; 3] = ["a", "b", "ab"];
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Scribe {
        tallies: [Tally; 3],
        levels: [Level; 3],
    }
    impl Object for Scribe {
        fn define(kind: &mut Kind<Self>) {
            kind.on("write", |scribe, (): (), cx| {
                for _ in 0..cx.random(0..100) {
                    let index = cx.random(0..3usize);
                    // Equal names at different addresses are one name.
                    let name = if cx.random(Chance(0.5)) {
                        NAMES[index]
                    } else {
                        [&"ab"[..1], &"ab"[1..], "ab"][index]
                    };
                    let value = cx.random(0.0..9.0);
                    let level = &mut scribe.levels[index];
                    if cx.random(Chance(0.5)) {
                        scribe.tallies[index].add(value);
                        cx.record(name, value);
                    } else {
                        level.set(cx.now(), level.value() + value);
                        cx.add_to_level(name, value);
                    }
                }
            });
        }

        fn spawned(&mut self, cx: &mut Context<Self>) {
            cx.every(ms(1), ());
        }
    }
    let mut world = World::builder().kind::<Scribe>().build().unwrap();
    world.spawn(Scribe::default()).unwrap();
    world.advance_by(ms(50)).unwrap();
    let scribe = world.single::<Scribe>().unwrap();
    for (index, name) in NAMES.into_iter().enumerate() {
        assert_eq!(world.tally(name), Some(&scribe.tallies[index]));
        assert_eq!(world.level(name), Some(&scribe.levels[index]));
    }
}

#[test]
fn a_level_counts_each_value_for_as_long_as_it_lasted() {
    let at = Time::from_secs;
    let mut level = Level::default();
    level.set(at(1), 900.0);
    level.set(at(1), 4.0);
    level.set(at(4), 1.0);
    assert_eq!(
        [level.mean(at(10)), level.quantile(at(10), 0.7), level.quantile(at(10), 0.71)],
        [1.8, 1.0, 4.0]
    );
    level.reset(at(10));
    level.set(at(11), 3.0);
    assert_eq!(level.mean(at(12)), 2.0);

    let mut counter = Counter::default();
    counter.add(7);
    counter.reset(at(10));
    counter.add(5);
    assert_eq!(counter.rate(at(12)), 2.5);
}

/// Records the number of each second, by name and in a field of its own.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Clock {
    own: Tally,
}

impl Object for Clock {
    fn define(kind: &mut Kind<Self>) {
        kind.on("reset", |clock, ResetMeasures, _| clock.own.reset());
        kind.on("tick", |clock, (), cx| {
            let second = cx.now().as_secs_f64();
            clock.own.add(second);
            cx.record("second", second);
            cx.set_level("last second", second);
            cx.add_to_level("ticks", 1);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(seconds(1.0), ());
    }
}

#[test]
fn a_warm_up_time_or_a_broadcast_resets_every_measure_also_in_forks_and_saves() {
    process!(Sitter { chair: Id }, |p| {
        let _chair = p.acquire(chair).await;
        p.hold(ms(4500)).await;
    });
    let builder = World::builder().kind::<Clock>().kind::<Resource>().process::<Sitter>();
    let warm_up = Time::from_millis(2500);
    for is_broadcast in [false, true] {
        let mut world =
            if is_broadcast { builder.clone() } else { builder.clone().warm_up(warm_up) }.build().unwrap();
        if is_broadcast {
            world.door().broadcast(warm_up, ResetMeasures);
        }
        world.spawn(Clock::default()).unwrap();
        let chair = world.spawn(Resource::new(1)).unwrap();
        world.start(Sitter { chair }).unwrap();
        world.advance_to(Time::from_millis(1500)).unwrap();
        let fork = if is_broadcast { world.fork_with_inputs() } else { world.fork() };
        for mut world in [builder.clone().load(&world.save().unwrap()).unwrap(), fork, world] {
            world.advance_to(Time::from_millis(6500)).unwrap();
            let means = [("second", 4.5), ("last second", 4.0), ("ticks", 4.0)];
            assert_eq!(world.means(), means.map(|(name, mean)| (name.to_owned(), mean)));
            assert_eq!(world.single::<Clock>().unwrap().own.mean(), 4.5);
            assert_eq!(world.single::<Resource>().unwrap().utilisation(world.now()), 0.5);
        }
    }
}

#[test]
fn a_handlers_broadcast_resets_the_named_measures_too() {
    process!(Judge {}, |p| {
        p.hold(ms(2500)).await;
        p.act(|cx| cx.broadcast(ResetMeasures));
    });
    let mut world = World::builder().kind::<Clock>().process::<Judge>().build().unwrap();
    world.spawn(Clock::default()).unwrap();
    world.start(Judge {}).unwrap();
    world.advance_to(Time::from_millis(6500)).unwrap();
    assert_eq!(world.single::<Clock>().unwrap().own.mean(), 4.5);
    assert_eq!(world.tally("second").unwrap().mean(), 4.5);
}

#[test]
fn a_load_refuses_a_warm_up_that_it_would_have_to_ignore() {
    let builder = World::builder().kind::<Clock>();
    let mut world = builder.clone().build().unwrap();
    world.advance_to(Time::from_secs(10)).unwrap();
    let save = world.save().unwrap();
    let error = builder.clone().warm_up(Time::from_secs(50)).load(&save).unwrap_err().to_string();
    assert!(error.contains("its warm-up ends at 0 s, and the builder's at 50 s"), "{error}");
    assert_eq!(builder.load(&save).unwrap().digest(), world.digest());
}
