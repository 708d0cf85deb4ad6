//! Random streams and distributions whose draws are the same in every build.
//!
//! Invariant: an object's stream depends only on the world's seed, the name of the object's kind, and the
//! object's slot and generation. Draws by other objects, and new kinds, cannot disturb it.

pub(crate) mod shapes;
mod stream;
mod ziggurat;

use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use serde::{Deserialize, Serialize};
pub use stream::Stream;

use crate::base::hash::{GAMMA, fold, mix};
use crate::base::{Id, Ids, time};

/// A random number generator for use outside a world, for example to lay out a level from a seed.
/// Handlers draw from their object's own stream with [`Context::random`](crate::Context::random).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Random {
    pub(crate) state: u64,
    /// Makes two streams give different numbers even if they reach the same state.
    pub(crate) key: u64,
}

impl Random {
    /// The stream for `seed`.
    pub fn new(seed: u64) -> Self {
        Self { state: fold(0, seed), key: seed }
    }

    /// The next 64 bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(GAMMA);
        mix(mix(self.state) ^ self.key)
    }

    /// One draw.
    ///
    /// # Panics
    /// If the parameters of `distribution` are invalid, for example if it is an empty range.
    #[inline]
    pub fn draw<T>(&mut self, distribution: impl Distribution<T>) -> T {
        distribution.draw(self).unwrap_or_else(|| panic!("cannot draw from {distribution:?}"))
    }

    /// Uniform in `0.0..1.0`.
    #[inline]
    fn unit(&mut self) -> f64 {
        unit(self.bits())
    }

    /// Uniform in `0..=most`, by Lemire's multiply-and-reject.
    #[inline]
    fn up_to(&mut self, most: u64) -> u64 {
        let Some(count) = most.checked_add(1) else { return self.bits() };
        loop {
            let product = u128::from(self.bits()) * u128::from(count);
            let low_half = product as u64;
            // The first test nearly always passes, which saves the division.
            if low_half >= count || low_half >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }
}

/// The high bits, as a number in `0.0..1.0`.
#[inline]
fn unit(bits: u64) -> f64 {
    (bits >> 11) as i64 as f64 / (1u64 << 53) as f64
}

/// Something to draw a `T` from: a range of numbers or durations, [`Chance`], [`Exponential`], or
/// one of your own.
pub trait Distribution<T>: Debug {
    /// One draw, or `None` if the parameters are invalid.
    fn draw(&self, random: &mut Random) -> Option<T>;
}

/// A type whose ranges are distributions.
pub trait Uniform: Copy + PartialOrd + Debug {
    /// A draw from `low` to `high`, which are in order, with or without `high` itself.
    fn between(low: Self, high: Self, inclusive: bool, random: &mut Random) -> Option<Self>;
}

impl<T: Uniform> Distribution<T> for Range<T> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<T> {
        if self.is_empty() { None } else { T::between(self.start, self.end, false, random) }
    }
}

impl<T: Uniform> Distribution<T> for RangeInclusive<T> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<T> {
        if self.is_empty() { None } else { T::between(*self.start(), *self.end(), true, random) }
    }
}

macro_rules! uniform_integers {
    ($($int:ty),*) => {$(
        impl Uniform for $int {
            #[inline]
            fn between(low: Self, high: Self, inclusive: bool, random: &mut Random) -> Option<Self> {
                let most = high.abs_diff(low) as u64 - u64::from(!inclusive);
                Some(low.wrapping_add(random.up_to(most) as Self))
            }
        }
    )*};
}
uniform_integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! uniform_floats {
    ($($float:ty),*) => {$(
        impl Uniform for $float {
            #[inline]
            fn between(low: Self, high: Self, inclusive: bool, random: &mut Random) -> Option<Self> {
                let width = high - low;
                let value = low + width * random.unit() as Self;
                // Rounding can reach the end of the range.
                let top = if inclusive { high } else { high.next_down() };
                width.is_finite().then_some(value.min(top))
            }
        }
    )*};
}
uniform_floats!(f32, f64);

impl Uniform for Duration {
    #[inline]
    fn between(low: Self, high: Self, inclusive: bool, random: &mut Random) -> Option<Self> {
        let width = high - low;
        let Ok(nanos) = u64::try_from(width.as_nanos()) else {
            return Some(low + long_duration(width.as_secs_f64() * random.unit()).min(width));
        };
        Some(low + Self::from_nanos(random.up_to(nanos - u64::from(!inclusive))))
    }
}

/// Draws one of the ids, each with the same probability.
impl Distribution<Id> for Ids {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<Id> {
        self.get((0..self.len()).draw(random)?)
    }
}

/// `true` with this probability, which lies in `0.0..=1.0`.
#[derive(Clone, Copy, Debug)]
pub struct Chance(pub f64);

impl Distribution<bool> for Chance {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<bool> {
        (0.0..=1.0).contains(&self.0).then(|| random.unit() < self.0)
    }
}

/// The exponential distribution with this mean, which is an `f64` or a `Duration`. It models the time until
/// an event that is equally likely at any moment.
#[derive(Clone, Copy, Debug)]
pub struct Exponential<T>(pub T);

impl Distribution<f64> for Exponential<f64> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<f64> {
        (self.0 >= 0.0 && self.0.is_finite()).then(|| self.0 * ziggurat::exponential(random))
    }
}

impl Distribution<Duration> for Exponential<Duration> {
    #[inline(always)]
    fn draw(&self, random: &mut Random) -> Option<Duration> {
        let Self(mean) = *self;
        let factor = ziggurat::exponential(random);
        let mean_nanos = time::nanos(mean);
        let nanos = mean_nanos as f64 * factor;
        // A signed conversion is quicker, and lets a send turn the duration back into nanoseconds for free.
        if mean_nanos < u64::MAX && nanos < i64::MAX as f64 {
            return Some(Duration::from_nanos(nanos as i64 as u64 & i64::MAX as u64));
        }
        if mean_nanos == u64::MAX || nanos >= u64::MAX as f64 {
            return Some(long_duration(mean.as_secs_f64() * factor));
        }
        Some(Duration::from_nanos(nanos as u64))
    }
}

/// A duration that may have more nanoseconds than a `u64` holds. It saturates.
#[cold]
fn long_duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}
