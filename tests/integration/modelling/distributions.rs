//! Distributions and random streams, against theory.

use desk_core::process::prelude::*;
use desk_core::stats::{
    Beta, Binomial, Empirical, Gamma, Interpolated, Poisson, Tally, Triangular, Weibull, Weighted,
};
use desk_core::{Distribution, Random};

use super::support::process;

/// Checks the mean, the variance, and the share at or below one value. Returns the first draw.
fn check<V>(
    distribution: impl Distribution<V>,
    number: fn(V) -> f64,
    [mean, variance, value, share]: [f64; 4],
) -> f64 {
    const DRAWS: f64 = 100_000.0;
    let mut random = Random::new(3);
    let draws: Vec<_> = (0..DRAWS as u32).map(|_| number(distribution.draw(&mut random).unwrap())).collect();
    let mut tally = Tally::new();
    for &draw in &draws {
        tally.add(draw);
    }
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
    let real = |value: f64| value;
    let whole = |count: u64| count as f64;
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

#[test]
fn empirical_distributions_and_a_log_normal_from_its_mean_match_theory() {
    let real = |value: f64| value;
    check(LogNormal::with_mean(10.0, 3.0), real, [10.0, 9.0, 10.0, 0.55835]);
    check(Empirical(&[1.0, 2.0, 2.0, 7.0]), real, [3.0, 5.5, 2.0, 0.75]);
    check(&Interpolated::new([4.0, 0.0, 1.0]), real, [1.5, 17.0 / 12.0, 2.5, 0.75]);
    check(Minutes(0.0..2.0), |time: Duration| time.as_secs_f64(), [60.0, 1200.0, 30.0, 0.25]);
    check(Hours(0.0..2.0), |time: Duration| time.as_secs_f64() / 60.0, [60.0, 1200.0, 30.0, 0.25]);

    let random = &mut Random::new(0);
    for invalid in
        [LogNormal::with_mean(0.0, 1.0), LogNormal::with_mean(-1.0, 1.0), LogNormal::with_mean(1.0, -1.0)]
    {
        assert_eq!(invalid.draw(random), None);
    }
    assert_eq!(Empirical::<u8>(&[]).draw(random), None);
    for values in [vec![1.0], vec![1.0, f64::NAN, 2.0]] {
        assert_eq!((&Interpolated::new(values)).draw(random), None);
    }
}

#[test]
fn durations_longer_than_the_clock_are_drawn_true_and_never_pass() {
    let years = |time: Duration| time.as_secs_f64() / hours(8760.0).as_secs_f64();
    let millennium = hours(8.76e6);
    check(Exponential(millennium), years, [1e3, 1e6, 1e3, 0.63212]);
    check(Seconds(Exponential(millennium.as_secs_f64())), years, [1e3, 1e6, 1e3, 0.63212]);
    check(Duration::ZERO..millennium, years, [500.0, 1e6 / 12.0, 900.0, 0.9]);

    process!(Disk {}, |p| {
        p.hold(p.draw(Exponential(hours(1e6)))).await;
    });
    let mut world = World::builder().process::<Disk>().build().unwrap();
    for _ in 0..1000 {
        world.start(Disk {}).unwrap();
    }
    world.advance_to(Time::MAX).unwrap();
    // The clock lasts 2.562 mean lives, which 77 disks in 1,000 outlive.
    assert!(world.population::<Running<Disk>>().abs_diff(77) < 30);
}

#[test]
fn arrivals_follow_a_rate_that_varies_with_time() {
    let rates = [0.0, 30.0, 0.5, 6.0];
    let timetable = Timetable::new(rates.map(|rate| (hours(2.0), rate)));
    let mut random = Random::new(5);
    let mut counts = [0.0; 4];
    let mut now = Time::ZERO;
    loop {
        now = now + random.draw(timetable.next_arrival(hours(1.0), now));
        let period = (now.as_secs_f64() / 7200.0) as usize;
        if period >= 4000 {
            break;
        }
        counts[period % 4] += 1.0;
    }
    for (count, rate) in counts.into_iter().zip(rates) {
        let expected = 2000.0 * rate;
        assert!((count - expected).abs() <= 4.0 * expected.sqrt(), "{count} at a rate of {rate}");
    }

    // A rare event skips whole cycles, and one that has ended never comes.
    let rare = Timetable::new([(seconds(1.0), 0.0), (seconds(1.0), 1e-6)]);
    let gap = rare.next_arrival(seconds(1.0), Time::ZERO);
    check(gap, |time| time.as_secs_f64(), [2e6, 4e12, 2e6, 0.63212]);
    let ended = Timetable::new([(seconds(1.0), 5.0), (Duration::MAX, 0.0)]);
    assert_eq!(random.draw(ended.next_arrival(seconds(1.0), Time::from_secs(2))), Duration::MAX);
    for invalid in [vec![], vec![(seconds(1.0), -1.0)], vec![(seconds(1.0), f64::NAN)]] {
        assert_eq!(Timetable::new(invalid).next_arrival(seconds(1.0), Time::ZERO).draw(&mut random), None);
    }
}

#[test]
fn seconds_are_rounded_to_the_nearest_nanosecond() {
    let mut random = desk_core::Random::new(1);
    let halves = (0..1000).map(|nanos| (f64::from(nanos) + 0.5) / 1e9);
    let all_sizes = (0..10_000).map(|_| desk_core::math::exp(random.draw(-25.0..23.0)));
    for count in halves.chain(all_sizes).chain([0.0, -1.0, f64::NEG_INFINITY]) {
        let nanos = (count * 1e9).round() as u64;
        assert_eq!(desk_core::stats::seconds(count), std::time::Duration::from_nanos(nanos), "{count}");
    }
}
