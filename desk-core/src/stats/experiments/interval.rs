//! Confidence intervals for a mean, by Student's t distribution.

use std::f64::consts::FRAC_PI_2;
use std::fmt;

use crate::base::math::{cos, sin, tan};
use crate::base::measures::Tally;

/// An estimate of a mean, and how far the true mean may lie from it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// The mean of the values.
    pub mean: f64,
    /// Half the interval's width.
    pub half_width: f64,
    /// How many values were used.
    pub count: u64,
    /// How many values were left out because they were NaN, as the mean of no observations is.
    pub left_out: u64,
}

impl Interval {
    /// The interval for independent `values`, at a `confidence` such as 0.95. NaNs are left out.
    ///
    /// Returns `None` if fewer than two values remain, or if the confidence is not between 0 and 1.
    pub fn of(values: impl IntoIterator<Item = f64>, confidence: f64) -> Option<Self> {
        let mut tally = Tally::new();
        let mut left_out = 0;
        for value in values {
            if value.is_nan() {
                left_out += 1;
            } else {
                tally.add(value);
            }
        }
        let count = tally.count();
        if count < 2 || !is_confidence(confidence) {
            return None;
        }
        let half_width = critical_t(count - 1, confidence) * tally.deviation() / (count as f64).sqrt();
        Some(Self { mean: tally.mean(), half_width, count, left_out })
    }

    /// Whether `value` lies within the interval.
    pub fn contains(&self, value: f64) -> bool {
        (value - self.mean).abs() <= self.half_width
    }
}

/// `1.25 ± 0.03`, or `1.25 ± 0.03 (1 of 4 left out)`. A precision applies to both numbers.
impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mean.fmt(f)?;
        f.write_str(" ± ")?;
        self.half_width.fmt(f)?;
        if self.left_out > 0 {
            write!(f, " ({} of {} left out)", self.left_out, self.left_out + self.count)?;
        }
        Ok(())
    }
}

pub(super) fn is_confidence(confidence: f64) -> bool {
    confidence > 0.0 && confidence < 1.0
}

/// The t for which `confidence` of the distribution lies between -t and t. It is found by bisecting the
/// angle `atan(t / √freedom)`, whose range is finite.
fn critical_t(freedom: u64, confidence: f64) -> f64 {
    let mut low = 0.0;
    let mut high = FRAC_PI_2;
    for _ in 0..52 {
        let angle = f64::midpoint(low, high);
        if share_within(freedom, angle) < confidence {
            low = angle;
        } else {
            high = angle;
        }
    }
    (freedom as f64).sqrt() * tan(low)
}

/// The share of the distribution between -t and t, for the t of this angle. For a whole number of degrees of
/// freedom it is a finite series in the angle's cosine.
fn share_within(freedom: u64, angle: f64) -> f64 {
    let cosine = cos(angle);
    let is_odd = freedom % 2 == 1;
    let mut term = if is_odd { cosine } else { 1.0 };
    let mut sum = 0.0;
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd { (angle + sin(angle) * sum) / FRAC_PI_2 } else { sin(angle) * sum }
}
