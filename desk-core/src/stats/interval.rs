//! Confidence intervals, by Student's t.

use std::f64::consts::FRAC_PI_2;
use std::fmt;

use super::Tally;
use crate::base::math::{cos, sin, tan};

/// A mean, and how far the true one may lie from it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// The mean of the values.
    pub mean: f64,
    /// Half the interval's width.
    pub half_width: f64,
}

impl Interval {
    /// From independent values, at a `confidence` such as 0.95. `None` with fewer than two, or if the
    /// confidence is not between 0 and 1.
    pub fn of(values: impl IntoIterator<Item = f64>, confidence: f64) -> Option<Self> {
        let mut tally = Tally::new();
        values.into_iter().for_each(|value| tally.add(value));
        (tally.count() > 1 && confidence > 0.0 && confidence < 1.0).then(|| Self {
            mean: tally.mean(),
            half_width: critical(tally.count() - 1, confidence) * tally.deviation()
                / (tally.count() as f64).sqrt(),
        })
    }

    /// Whether `value` lies within it.
    pub fn contains(&self, value: f64) -> bool {
        (value - self.mean).abs() <= self.half_width
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mean.fmt(f).and_then(|()| f.write_str(" ± ")).and_then(|()| self.half_width.fmt(f))
    }
}

/// The t within which `confidence` of the distribution lies, by bisecting its angle `atan(t / √freedom)`.
fn critical(freedom: u64, confidence: f64) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..52 {
        let angle = f64::midpoint(low, high);
        *if within(freedom, angle) < confidence { &mut low } else { &mut high } = angle;
    }
    (freedom as f64).sqrt() * tan(low)
}

/// For a whole number of degrees of freedom that share is a finite series in the angle's cosine.
fn within(freedom: u64, angle: f64) -> f64 {
    let (cosine, is_odd) = (cos(angle), freedom % 2 == 1);
    let (mut term, mut sum) = (if is_odd { cosine } else { 1.0 }, 0.0);
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cosine * cosine * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd { (angle + sin(angle) * sum) / FRAC_PI_2 } else { sin(angle) * sum }
}
