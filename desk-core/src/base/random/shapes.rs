//! The distributions of simulation. Each is drawn with `libm`, so its draws are the same in every build.

use std::time::Duration;

use super::{Distribution, Random, ziggurat};
use crate::base::math::{exp, ln, pow};

fn is_positive(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

/// The bell curve with this mean and standard deviation.
#[derive(Clone, Copy, Debug)]
pub struct Normal(pub f64, pub f64);

impl Distribution<f64> for Normal {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        (self.0.is_finite() && self.1.is_finite() && self.1 >= 0.0).then(|| self.0 + self.1 * normal(random))
    }
}

/// Marsaglia's polar method.
fn normal(random: &mut Random) -> f64 {
    loop {
        let [x, y] = [(); 2].map(|()| 2.0 * random.unit() - 1.0);
        let square = x * x + y * y;
        if square > 0.0 && square < 1.0 {
            return x * (-2.0 * ln(square) / square).sqrt();
        }
    }
}

/// A positive number whose logarithm has this mean and standard deviation.
#[derive(Clone, Copy, Debug)]
pub struct LogNormal(pub f64, pub f64);

impl Distribution<f64> for LogNormal {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        Normal(self.0, self.1).draw(random).map(exp)
    }
}

/// With this shape and scale. A whole shape makes it Erlang's: the sum of that many exponential waits.
#[derive(Clone, Copy, Debug)]
pub struct Gamma(pub f64, pub f64);

impl Distribution<f64> for Gamma {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        (is_positive(self.0) && is_positive(self.1)).then(|| self.1 * exp(ln_gamma(self.0, random)))
    }
}

/// The logarithm of a draw, which a small shape would round to zero. It is Marsaglia and Tsang's method.
fn ln_gamma(shape: f64, random: &mut Random) -> f64 {
    if shape < 1.0 {
        return ln_gamma(shape + 1.0, random) - ziggurat::exponential(random) / shape;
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

/// A share from 0 to 1, with these two shapes. Its mean is the first over their sum.
#[derive(Clone, Copy, Debug)]
pub struct Beta(pub f64, pub f64);

impl Distribution<f64> for Beta {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        (is_positive(self.0) && is_positive(self.1))
            .then(|| 1.0 / (1.0 + exp(ln_gamma(self.1, random) - ln_gamma(self.0, random))))
            .filter(|share| !share.is_nan())
    }
}

/// A time to failure, with this shape and scale.
#[derive(Clone, Copy, Debug)]
pub struct Weibull(pub f64, pub f64);

impl Distribution<f64> for Weibull {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        (is_positive(self.0) && is_positive(self.1))
            .then(|| self.1 * pow(ziggurat::exponential(random), 1.0 / self.0))
    }
}

/// From the least, the likeliest and the greatest value.
#[derive(Clone, Copy, Debug)]
pub struct Triangular(pub f64, pub f64, pub f64);

impl Distribution<f64> for Triangular {
    fn draw(&self, random: &mut Random) -> Option<f64> {
        let (Self(low, mode, high), share) = (*self, random.unit());
        let width = high - low;
        (low <= mode && mode <= high && width.is_finite()).then(|| match share * width < mode - low {
            true => low + (share * width).sqrt() * (mode - low).sqrt(),
            false => high - ((1.0 - share) * width).sqrt() * (high - mode).sqrt(),
        })
    }
}

/// How many things happen, each by chance, when this many are expected: up to 1e15.
#[derive(Clone, Copy, Debug)]
pub struct Poisson(pub f64);

impl Distribution<u64> for Poisson {
    /// Counts arrivals of unit rate, leaping over most of them with one gamma draw.
    fn draw(&self, random: &mut Random) -> Option<u64> {
        let (mut left, mut count) = (Some(self.0).filter(|mean| (0.0..=1e15).contains(mean))?, 0);
        while left > 16.0 {
            let leap = (0.875 * left) as u64;
            let took = exp(ln_gamma(leap as f64, random));
            if took > left {
                return Some(count + Binomial(leap - 1, left / took).draw(random)?);
            }
            (left, count) = (left - took, count + leap);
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

/// How many of this many tries succeed, each with this probability.
#[derive(Clone, Copy, Debug)]
pub struct Binomial(pub u64, pub f64);

impl Distribution<u64> for Binomial {
    /// Halves the tries by drawing the middle one of their uniform numbers.
    fn draw(&self, random: &mut Random) -> Option<u64> {
        let (mut tries, mut chance, mut count) =
            (self.0, Some(self.1).filter(|it| (0.0..=1.0).contains(it))?, 0);
        while tries > 16 {
            let half = tries.div_ceil(2);
            let middle = Beta(half as f64, (tries - half + 1) as f64).draw(random)?;
            if middle < chance {
                (tries, chance, count) = (tries - half, (chance - middle) / (1.0 - middle), count + half);
            } else {
                (tries, chance) = (half - 1, chance / middle);
            }
        }
        Some(count + (0..tries).filter(|_| random.unit() < chance).count() as u64)
    }
}

/// The position of one of these weights, each as likely as it is heavy.
#[derive(Clone, Copy, Debug)]
pub struct Weighted<'a>(pub &'a [f64]);

impl Distribution<usize> for Weighted<'_> {
    fn draw(&self, random: &mut Random) -> Option<usize> {
        let total: f64 = self.0.iter().sum();
        if !is_positive(total) || self.0.iter().any(|&weight| weight < 0.0) {
            return None;
        }
        let (mark, mut sum) = ((random.unit() * total).min(total.next_down()), 0.0);
        self.0.iter().position(|weight| {
            sum += weight;
            mark < sum
        })
    }
}

/// A duration, from a distribution of seconds. A draw below zero counts as zero.
#[derive(Clone, Copy, Debug)]
pub struct Seconds<D>(pub D);

impl<D: Distribution<f64>> Distribution<Duration> for Seconds<D> {
    fn draw(&self, random: &mut Random) -> Option<Duration> {
        self.0.draw(random).map(|seconds| Duration::from_nanos((seconds * 1e9).round() as u64))
    }
}
