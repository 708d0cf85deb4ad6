//! Measures, distributions, resources and replications, against theory.

use desk_examples::{flags, queueing};
use desk_game::prelude::*;
use desk_game::stats::*;
use desk_game::{Distribution, Pool, Random};

use crate::support::puppet::ms;

#[test]
fn a_tally_agrees_with_sorting() {
    let (mut random, mut tally) = (Random::new(1), Tally::new());
    assert!(tally.mean().is_nan() && tally.quantile(0.5).is_nan() && tally.deviation().is_nan());
    let mut values: Vec<_> = (0..10_000).map(|_| random.draw(LogNormal(0.0, 3.0)) - 0.5).collect();
    values.iter().for_each(|&value| tally.add(value));
    values.sort_by(f64::total_cmp);
    let mean = values.iter().sum::<f64>() / 1e4;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 9999.0).sqrt();
    assert!((tally.mean() / mean - 1.0).abs() < 1e-12 && (tally.deviation() / deviation - 1.0).abs() < 1e-12);
    assert_eq!([tally.min(), tally.max()], [values[0], values[9999]]);
    for rank in [1, 625, 2500, 5000, 8750, 10_000] {
        assert!((tally.quantile(rank as f64 / 1e4) / values[rank - 1] - 1.0).abs() < 0.004, "{rank}");
    }
    assert!(tally.quantile(1.5).is_nan());
    tally.reset();
    (1..=512).for_each(|value| tally.add(value.into()));
    assert_eq!([tally.quantile(0.0), tally.quantile(511.0 / 512.0), tally.mean()], [1.0, 511.0, 256.5]);
}

#[test]
fn a_level_counts_each_value_for_as_long_as_it_lasted() {
    let (at, mut level, mut counter) = (Time::from_secs, Level::default(), Counter::default());
    level.set(at(1), 900.0);
    level.set(at(1), 4.0);
    level.set(at(4), 1.0);
    assert_eq!(
        [level.mean(at(10)), level.quantile(at(10), 0.7), level.quantile(at(10), 0.71)],
        [1.8, 1.0, 4.0]
    );
    counter.add(7);
    level.reset(at(10));
    counter.reset(at(10));
    level.set(at(11), 3.0);
    counter.add(5);
    assert_eq!([level.mean(at(12)), counter.rate(at(12))], [2.0, 2.5]);
}

#[test]
fn intervals_use_the_published_values_of_t() {
    for (count, confidence, t) in
        [(2, 0.95, 12.7062), (3, 0.95, 4.3027), (6, 0.99, 4.0321), (11, 0.9, 1.8125), (121, 0.95, 1.9799)]
    {
        let values = || (0..count).map(f64::from);
        let error = ((f64::from(count) + 1.0) / 12.0).sqrt();
        let found = Interval::of(values(), confidence).unwrap().half_width / error;
        assert!((found - t).abs() < 1e-4, "{count}: {found}");
    }
    assert_eq!([Interval::of([1.0], 0.95), Interval::of([1.0, 2.0], 95.0)], [None; 2]);
}

/// Checks the mean, the variance, and the share at or below one value. Gives the first draw.
fn check<V>(
    distribution: impl Distribution<V> + Copy,
    number: fn(V) -> f64,
    [mean, variance, value, share]: [f64; 4],
) -> f64 {
    const DRAWS: f64 = 100_000.0;
    let (mut random, mut tally) = (Random::new(3), Tally::new());
    let draws: Vec<_> = (0..DRAWS as u32).map(|_| number(random.draw(distribution))).collect();
    draws.iter().for_each(|&draw| tally.add(draw));
    let below = draws.iter().filter(|&&draw| draw <= value).count() as f64 / DRAWS;
    assert!(
        (tally.mean() - mean).abs() < 4.0 * (variance / DRAWS).sqrt(),
        "{distribution:?}: {}",
        tally.mean()
    );
    assert!(
        (tally.deviation().powi(2) / variance - 1.0).abs() < 0.05,
        "{distribution:?}: {}",
        tally.deviation()
    );
    assert!(
        (below - share).abs() < 4.0 * (share * (1.0 - share) / DRAWS).sqrt(),
        "{distribution:?}: {below}"
    );
    draws[0]
}

#[test]
fn distributions_match_theory_and_draw_the_same_in_every_build() {
    let (real, whole) = (|value: f64| value, |count: u64| count as f64);
    let first = [
        check(Normal(3.0, 2.0), real, [3.0, 4.0, -1.0, 0.02275]),
        check(LogNormal(0.0, 0.5), real, [1.13315, 0.36470, 2.0, 0.91717]),
        check(Gamma(3.0, 2.0), real, [6.0, 12.0, 2.0, 0.08030]),
        check(Gamma(0.5, 2.0), real, [1.0, 2.0, 1.0, 0.68269]),
        check(Beta(2.0, 3.0), real, [0.4, 0.04, 0.5, 0.6875]),
        check(Weibull(2.0, 3.0), real, [2.65868, 1.93142, 3.0, 0.63212]),
        check(Triangular(1.0, 2.0, 5.0), real, [8.0 / 3.0, 13.0 / 18.0, 2.0, 0.25]),
        check(Poisson(3.0), whole, [3.0, 3.0, 1.0, 0.19915]),
        check(Poisson(20.0), whole, [20.0, 20.0, 15.0, 0.15651]),
        check(Poisson(1e9), whole, [1e9, 1e9, 1e9, 0.5]),
        check(Binomial(100, 0.3), whole, [30.0, 21.0, 25.0, 0.16313]),
        check(Weighted(&[1.0, 0.0, 3.0]), |index| index as f64, [1.5, 0.75, 1.0, 0.25]),
        check(Seconds(Exponential(2.0)), |time| time.as_secs_f64(), [2.0, 4.0, 2.0, 0.63212]),
    ];
    assert_eq!(
        first.iter().fold(0_u64, |all, draw| all.rotate_left(5) ^ draw.to_bits()),
        9_105_304_366_569_935_177
    );

    let random = &mut Random::new(0);
    assert_eq!(
        [Normal(0.0, -1.0).draw(random), Gamma(0.0, 1.0).draw(random), Beta(1.0, f64::NAN).draw(random)],
        [None; 3]
    );
    assert_eq!([Weibull(-1.0, 1.0).draw(random), Triangular(0.0, 2.0, 1.0).draw(random)], [None; 2]);
    assert_eq!([Poisson(f64::INFINITY).draw(random), Binomial(5, 1.1).draw(random)], [None; 2]);
    assert_eq!([Weighted(&[]).draw(random), Weighted(&[2.0, -1.0]).draw(random)], [None; 2]);
    assert_eq!(
        [Binomial(1 << 40, 1.0).draw(random), Binomial(1 << 40, 0.0).draw(random)],
        [Some(1 << 40), Some(0)]
    );
}

/// Asks at its time, and holds for 100 ms.
#[derive(Clone, Serialize, Deserialize)]
struct Patient(char, u64, Acquire);

impl Object for Patient {
    fn define(kind: &mut Kind<Self>) {
        kind.on("granted", |patient, granted: Granted, cx| {
            cx.emit(format!("{} after {:?}", patient.0, granted.waited));
            cx.reply_after(ms(100), Free);
        });
        kind.on("gave up", |patient, GaveUp, cx| cx.emit(format!("{} left", patient.0)));
        kind.on("die", |_, (), cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.send_after(cx.only::<Resource>().unwrap(), ms(self.1), self.2);
    }
}

#[test]
fn a_resource_serves_by_priority_and_then_by_arrival_and_lets_the_impatient_and_the_dead_go() {
    let builder = World::builder().kind::<Resource>().kind::<Patient>();
    let mut world = builder.clone().build().unwrap();
    let (beds, plain) = (world.spawn(Resource::new(2)).unwrap(), Acquire::new());
    let asks =
        [plain, plain, plain, plain.patience(ms(50)), plain.priority(1), plain.patience(ms(500)), plain];
    let patients = world
        .spawn_all(('a'..).zip(0..).zip(asks).map(|((name, turn), ask)| Patient(name, 10 * turn, ask)))
        .unwrap();
    world.door().send(patients.get(6).unwrap(), Time::from_millis(70), ());
    world.keep_history(1 << 20);
    world.advance_to(Time::from_secs(1)).unwrap();
    let lines: Vec<_> = world.take_effects().map(|effect| effect.get::<String>().unwrap().clone()).collect();
    assert_eq!(
        lines,
        ["a after 0ns", "b after 0ns", "d left", "e after 60ms", "c after 90ms", "f after 150ms"]
    );
    let resource = world.get::<Resource>(beds).unwrap();
    assert_eq!((resource.utilisation(world.now()), resource.gave_up().count()), (0.25, 1));
    assert!(
        (resource.waits().mean() - 0.06).abs() < 1e-12
            && (resource.waiting().mean(world.now()) - 0.36).abs() < 1e-12
    );
    world.check_determinism().unwrap();

    // A holder that goes gives its unit back, and what it had already sent does no harm.
    let mut world = builder.clone().build().unwrap();
    let beds = world.spawn(Resource::new(1)).unwrap();
    let patients =
        world.spawn_all([Patient('a', 0, plain), Patient('b', 10, plain), Patient('c', 200, plain)]).unwrap();
    [0, 2].into_iter().for_each(|at| world.door().send(patients.get(at).unwrap(), Time::from_millis(30), ()));
    world.advance_to(Time::from_secs(1)).unwrap();
    assert_eq!(world.take_effects().nth(1).unwrap().get::<String>().unwrap(), "b after 20ms");
    assert_eq!(world.get::<Resource>(beds).unwrap().busy().value(), 0.0);
    world.door().send(beds, world.now(), Free);
    assert!(world.advance_by(ms(1)).unwrap_err().to_string().contains("holds none"));
}

#[test]
fn replications_are_the_same_on_any_threads_and_write_names_as_text() {
    let run = |count, threads| {
        let model = |seed| Ok::<_, u64>([("plain", (seed % 7) as f64), ("=a,\"b\"", 0.5)]);
        Replications::new(count).seed(4).pool(Pool::new(threads)).run(model).unwrap()
    };
    assert_eq!(run(50, 1), run(50, 7));
    assert!(run(50, 2).values("plain").take(2).eq(run(2, 2).values("plain")));
    let file = tempfile::NamedTempFile::new().unwrap();
    run(2, 1).write_csv(file.path()).unwrap();
    let text = std::fs::read_to_string(file.path()).unwrap();
    assert!(
        text.starts_with("replication,seed,plain,\"'=a,\"\"b\"\"\"\n1,") && text.ends_with(",0.5\n"),
        "{text}"
    );
    let fail = |threads| {
        let model = |seed: u64| if seed.is_multiple_of(5) { Err(seed) } else { Ok([("x", 0.0)]) };
        Replications::new(500).pool(Pool::new(threads)).run(model).unwrap_err()
    };
    assert_eq!(fail(1), fail(7));
}

#[test]
fn queues_match_erlang_c_and_pollaczek_khinchine_within_their_own_intervals() {
    // One interval in twenty should miss, so many are counted.
    let mut misses = 0;
    for (own, wait, load) in [
        ("--servers 1 --arrival 0.5 --service 1", 1.0, 0.5),
        ("--servers 2 --arrival 1.5 --service 1", 9.0 / 7.0, 0.75),
        ("--servers 3 --arrival 20 --service 10", 2.0 / 45.0, 2.0 / 3.0),
        ("--servers 10 --arrival 8 --service 1", 0.204590, 0.8),
        ("--servers 1 --arrival 0.8 --service 1 --deterministic", 2.0, 0.8),
    ] {
        let means = (0..16).map(|seed| {
            let report =
                queueing::run(flags(&format!("{own} --customers 10000 --replications 10 --seed {seed}")))
                    .unwrap();
            let [mean, half, theory, used] =
                ["mean_wait", "ci95", "theory", "utilisation"].map(|it| report.get::<f64>(it).unwrap());
            assert!((theory - wait).abs() < 1e-6 && (used - load).abs() < 0.01, "{own}: {report}");
            misses += u32::from((mean - wait).abs() > half);
            mean
        });
        let all = Interval::of(means, 0.99).unwrap();
        assert!(all.contains(wait) && all.half_width < 0.08 * wait, "{own}: {all:?}");
    }
    assert!((1..=10).contains(&misses), "{misses} of 80 intervals miss");
    for (own, cause) in
        [("--arrival 2", "unstable"), ("--arrival 1.9999999", "warm up"), ("--arrival 1e-6", "clock")]
    {
        let error = queueing::run(flags(own)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
