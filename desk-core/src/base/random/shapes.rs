//! The distributions of simulation. Each is drawn with `libm`, so its draws are the same in every build.

use std::fmt::Debug;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Distribution, Random, long_duration, ziggurat};
use crate::base::math::{exp, ln, pow};

fn is_positive(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

/// The normal distribution with this mean and standard deviation.
#[derive(Clone, Copy, Debug)]
pub struct Normal(pub f64, pub f64);

impl Distribution<f64> for Normal {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let Self(mean, deviation) = *self;
        let is_valid = mean.is_finite() && deviation.is_finite() && deviation >= 0.0;
        is_valid.then(|| mean + deviation * normal(random))
    }
}

/// A standard normal draw, by Marsaglia's polar method.
fn normal(random: &mut Random) -> f64 {
    loop {
        let x = 2.0 * random.unit() - 1.0;
        let y = 2.0 * random.unit() - 1.0;
        let square = x * x + y * y;
        if square > 0.0 && square < 1.0 {
            return x * (-2.0 * ln(square) / square).sqrt();
        }
    }
}

/// The log-normal distribution: a positive number whose logarithm has this mean and standard deviation.
#[derive(Clone, Copy, Debug)]
pub struct LogNormal(pub f64, pub f64);

impl LogNormal {
    /// The log-normal distribution whose values, not their logarithms, have this mean and standard deviation.
    pub fn with_mean(mean: f64, deviation: f64) -> Self {
        let variation = deviation / mean;
        let log_variance = ln(1.0 + variation * variation);
        // A negative deviation stays negative, so that a draw refuses it.
        Self(ln(mean) - log_variance / 2.0, log_variance.sqrt().copysign(deviation))
    }
}

impl Distribution<f64> for LogNormal {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let Self(log_mean, log_deviation) = *self;
        Normal(log_mean, log_deviation).draw(random).map(exp)
    }
}

/// The gamma distribution with this shape and scale. With a whole number as its shape it is the Erlang
/// distribution: the sum of that many exponential times.
#[derive(Clone, Copy, Debug)]
pub struct Gamma(pub f64, pub f64);

impl Distribution<f64> for Gamma {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let Self(shape, scale) = *self;
        (is_positive(shape) && is_positive(scale)).then(|| scale * exp(log_of_gamma_draw(shape, random)))
    }
}

/// The logarithm of a gamma draw, by Marsaglia and Tsang's method. With a small shape, the draw itself would
/// round to zero.
fn log_of_gamma_draw(shape: f64, random: &mut Random) -> f64 {
    if shape < 1.0 {
        return log_of_gamma_draw(shape + 1.0, random) - ziggurat::exponential(random) / shape;
    }
    let mode = shape - 1.0 / 3.0;
    loop {
        let x = normal(random);
        let root = 1.0 + x / (3.0 * mode.sqrt());
        let cube = root * root * root;
        if root > 0.0 && -ziggurat::exponential(random) < x * x / 2.0 + mode * (1.0 - cube + ln(cube)) {
            return ln(mode) + ln(cube);
        }
    }
}

/// The beta distribution with these two shapes: a number from 0 to 1. Its mean is the first shape divided by
/// the sum of both.
#[derive(Clone, Copy, Debug)]
pub struct Beta(pub f64, pub f64);

impl Distribution<f64> for Beta {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let Self(alpha, beta) = *self;
        if !is_positive(alpha) || !is_positive(beta) {
            return None;
        }
        let log_ratio = log_of_gamma_draw(beta, random) - log_of_gamma_draw(alpha, random);
        let share = 1.0 / (1.0 + exp(log_ratio));
        (!share.is_nan()).then_some(share)
    }
}

/// The Weibull distribution with this shape and scale. It often models the time to a failure.
#[derive(Clone, Copy, Debug)]
pub struct Weibull(pub f64, pub f64);

impl Distribution<f64> for Weibull {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let Self(shape, scale) = *self;
        let is_valid = is_positive(shape) && is_positive(scale);
        is_valid.then(|| scale * pow(ziggurat::exponential(random), 1.0 / shape))
    }
}

/// The triangular distribution with this minimum, mode and maximum.
#[derive(Clone, Copy, Debug)]
pub struct Triangular(pub f64, pub f64, pub f64);

impl Distribution<f64> for Triangular {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let Self(low, mode, high) = *self;
        let share = random.unit();
        let width = high - low;
        let is_valid = low <= mode && mode <= high && width.is_finite();
        if !is_valid {
            return None;
        }
        if share * width < mode - low {
            Some(low + (share * width).sqrt() * (mode - low).sqrt())
        } else {
            Some(high - ((1.0 - share) * width).sqrt() * (high - mode).sqrt())
        }
    }
}

/// The Poisson distribution with this mean, which may be up to 1e15: a count of independent events.
#[derive(Clone, Copy, Debug)]
pub struct Poisson(pub f64);

impl Distribution<u64> for Poisson {
    /// Counts arrivals of unit rate, leaping over most of them with one gamma draw.
    fn draw(&self, random: &mut Random) -> Option<u64> {
        let Self(mean) = *self;
        if !(0.0..=1e15).contains(&mean) {
            return None;
        }
        let mut left = mean;
        let mut count = 0;
        while left > 16.0 {
            let leap = (0.875 * left) as u64;
            let took = exp(log_of_gamma_draw(leap as f64, random));
            if took > left {
                return Some(count + Binomial(leap - 1, left / took).draw(random)?);
            }
            left -= took;
            count += leap;
        }
        loop {
            left -= ziggurat::exponential(random);
            if left <= 0.0 {
                return Some(count);
            }
            count += 1;
        }
    }
}

/// The binomial distribution: how many of this many trials succeed, each with this probability.
#[derive(Clone, Copy, Debug)]
pub struct Binomial(pub u64, pub f64);

impl Distribution<u64> for Binomial {
    /// Halves the tries by drawing the middle one of their uniform numbers.
    fn draw(&self, random: &mut Random) -> Option<u64> {
        let Self(mut tries, mut chance) = *self;
        if !(0.0..=1.0).contains(&chance) {
            return None;
        }
        let mut count = 0;
        while tries > 16 {
            let half = tries.div_ceil(2);
            let middle = Beta(half as f64, (tries - half + 1) as f64).draw(random)?;
            if middle < chance {
                count += half;
                tries -= half;
                chance = (chance - middle) / (1.0 - middle);
            } else {
                tries = half - 1;
                chance /= middle;
            }
        }
        Some(count + (0..tries).filter(|_| random.unit() < chance).count() as u64)
    }
}

/// An index into these weights, drawn with a probability in proportion to its weight.
#[derive(Clone, Copy, Debug)]
pub struct Weighted<'a>(pub &'a [f64]);

impl Distribution<usize> for Weighted<'_> {
    fn draw(&self, random: &mut Random) -> Option<usize> {
        let Self(weights) = *self;
        let total: f64 = weights.iter().sum();
        if !is_positive(total) || weights.iter().any(|&weight| weight < 0.0) {
            return None;
        }
        let mark = (random.unit() * total).min(total.next_down());
        let mut sum = 0.0;
        weights.iter().position(|weight| {
            sum += weight;
            mark < sum
        })
    }
}

/// One of these observed values, each with the same probability.
#[derive(Clone, Copy, Debug)]
pub struct Empirical<'a, T>(pub &'a [T]);

impl<T: Clone + Debug> Distribution<T> for Empirical<'_, T> {
    fn draw(&self, random: &mut Random) -> Option<T> {
        let Self(values) = *self;
        let index = (0..values.len()).draw(random)?;
        Some(values[index].clone())
    }
}

/// A continuous distribution through observed values. Each gap between two neighbouring values is equally
/// likely, and the draw is uniform within the gap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interpolated {
    sorted: Vec<f64>,
}

impl Interpolated {
    /// From values in any order. To draw from it, there must be at least two, and all must be finite.
    pub fn new(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        Self { sorted }
    }
}

impl Distribution<f64> for &Interpolated {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let [least, .., greatest] = self.sorted[..] else { return None };
        // Sorting puts infinities and NaNs at the ends.
        if !least.is_finite() || !greatest.is_finite() {
            return None;
        }
        let upper = (1..self.sorted.len()).draw(random)?;
        (self.sorted[upper - 1]..=self.sorted[upper]).draw(random)
    }
}

/// This many seconds, to the nearest nanosecond. A number below zero counts as zero, and one that is too
/// large for a `Duration` gives `Duration::MAX`.
///
/// # Panics
/// If `count` is NaN.
#[inline]
pub fn seconds(count: f64) -> Duration {
    assert!(!count.is_nan(), "a duration cannot be NaN");
    let nanos = count * 1e9;
    if nanos < 1e18 {
        return Duration::from_nanos(round_to_whole(nanos.max(0.0)) as u64);
    }
    if nanos < u64::MAX as f64 { Duration::from_nanos(nanos as u64) } else { long_duration(count) }
}

/// As `f64::round`, for a number from 0 to 1e18. On most targets that is a slower call into a library.
#[inline]
pub(crate) fn round_to_whole(number: f64) -> i64 {
    let below = number as i64;
    below + i64::from(number - below as f64 >= 0.5)
}

/// This many minutes. See [`seconds`].
#[inline]
pub fn minutes(count: f64) -> Duration {
    seconds(60.0 * count)
}

/// This many hours. See [`seconds`].
#[inline]
pub fn hours(count: f64) -> Duration {
    seconds(3600.0 * count)
}

/// A duration, from a distribution of seconds. A draw below zero counts as zero.
#[derive(Clone, Copy, Debug)]
pub struct Seconds<D>(pub D);

impl<D: Distribution<f64>> Distribution<Duration> for Seconds<D> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<Duration> {
        self.0.draw(random).filter(|count| !count.is_nan()).map(seconds)
    }
}

/// A duration, from a distribution of minutes. A draw below zero counts as zero.
#[derive(Clone, Copy, Debug)]
pub struct Minutes<D>(pub D);

impl<D: Distribution<f64>> Distribution<Duration> for Minutes<D> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<Duration> {
        self.0.draw(random).filter(|count| !count.is_nan()).map(minutes)
    }
}

/// A duration, from a distribution of hours. A draw below zero counts as zero.
#[derive(Clone, Copy, Debug)]
pub struct Hours<D>(pub D);

impl<D: Distribution<f64>> Distribution<Duration> for Hours<D> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<Duration> {
        self.0.draw(random).filter(|count| !count.is_nan()).map(hours)
    }
}
