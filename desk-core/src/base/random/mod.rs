//! Random streams and distributions whose draws are the same in every build.
//!
//! Invariant: a stream depends only on the seed, its object's kind name and its object's slot and
//! generation, so no other object's draws, and no new kind, can disturb it.

pub(crate) mod shapes;
mod ziggurat;

use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::hash::{GAMMA, fold, mix};
use crate::base::{Id, Ids, time};

/// A stream of random bits. Handlers draw from their object's own through
/// [`Context::random`](crate::Context::random); make one of these to lay out a level from a seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Random {
    pub(crate) state: u64,
    /// Keeps two streams apart even where their states meet.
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
    /// If `distribution` has nothing to give, as an empty range has not.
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
            let wide = u128::from(self.bits()) * u128::from(count);
            if wide as u64 >= count || wide as u64 >= count.wrapping_neg() % count {
                return (wide >> 64) as u64;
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
    /// One draw, or `None` if the parameters mean nothing.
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
        let most = time::nanos(high - low) - u64::from(!inclusive);
        Some(low + Self::from_nanos(random.up_to(most)))
    }
}

/// Each of them is as likely as the others.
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

/// The wait for something that may happen at any moment, with this mean: an `f64` or a `Duration`.
#[derive(Clone, Copy, Debug)]
pub struct Exponential<T>(pub T);

impl Distribution<f64> for Exponential<f64> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<f64> {
        (self.0 >= 0.0 && self.0.is_finite()).then(|| self.0 * ziggurat::exponential(random))
    }
}

impl Distribution<Duration> for Exponential<Duration> {
    #[inline]
    fn draw(&self, random: &mut Random) -> Option<Duration> {
        let nanos = time::nanos(self.0) as f64 * ziggurat::exponential(random);
        Some(Duration::from_nanos(nanos as u64))
    }
}
