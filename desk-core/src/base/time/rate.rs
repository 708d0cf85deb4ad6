//! Exact rates.
//!
//! Invariant: tick `k` falls at `phase + floor(k * period)`, computed from `k`, so nothing drifts.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{NANOS_PER_SECOND, Time, nanos};

/// How often something is sampled: an exact fraction, and a phase.
///
/// Ticks are counted from [`Time::ZERO`], not from when an object asks for them, so objects of one
/// rate are sampled together in one tight loop.
///
/// ```
/// use desk_core::{Rate, Time};
///
/// let ntsc = Rate::hz(60000.0 / 1001.0);
/// assert_eq!(ntsc.tick(60_000), Time::from_secs(1001));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    grid: Grid,
    stagger: u32,
}

impl Rate {
    /// `hz` ticks a second, read as the simplest fraction that gives this number: `59.94` is
    /// 2997/50, and `60000.0 / 1001.0` is exactly that.
    ///
    /// Zero, a negative number, NaN and more than 1 GHz make a rate that [is not valid](Self::is_valid).
    pub fn hz(hz: impl Into<f64>) -> Self {
        let (ticks, seconds) = simplest_fraction(hz.into());
        Self::per(ticks, Duration::from_secs(seconds))
    }

    /// One tick each `period`.
    pub fn every(period: Duration) -> Self {
        Self::per(1, period)
    }

    fn per(ticks: u64, span: Duration) -> Self {
        let span = nanos(span);
        let common = gcd(ticks.into(), span.into()).max(1) as u64;
        Self { grid: Grid { span: span / common, ticks: ticks / common, phase: 0 }, stagger: 1 }
    }

    /// Shifts every tick later by `phase`.
    #[must_use]
    pub fn phase(mut self, phase: Duration) -> Self {
        // The pattern of ticks repeats each `span`, so this loses nothing.
        self.grid.phase = nanos(phase).checked_rem(self.grid.span).unwrap_or(0);
        self
    }

    /// Spreads the objects that use this rate over `parts` evenly spaced phases, so that their work
    /// does not all fall in one frame.
    #[must_use]
    pub fn staggered(mut self, parts: u32) -> Self {
        self.stagger = parts.max(1);
        self
    }

    /// Whether the period is between a nanosecond and [`Time::MAX`]. A world reports an error when
    /// an object asks for a rate that is not.
    pub fn is_valid(self) -> bool {
        let Grid { span, ticks, .. } = self.grid;
        ticks > 0 && ticks <= span && span <= Time::MAX.as_nanos()
    }

    /// Ticks a second.
    pub fn as_hz(self) -> f64 {
        self.grid.ticks as f64 * NANOS_PER_SECOND as f64 / self.grid.span as f64
    }

    /// The time between ticks, rounded down to a nanosecond.
    pub fn period(self) -> Duration {
        self.grid.span.checked_div(self.grid.ticks).map_or(Duration::MAX, Duration::from_nanos)
    }

    /// When tick `index` falls. Past [`Time::MAX`] if the rate is not valid.
    pub fn tick(self, index: u64) -> Time {
        if self.is_valid() { self.grid.tick(index.into()) } else { Time::NEVER }
    }

    /// The first tick after `time`. Past [`Time::MAX`] if the rate is not valid.
    pub fn next_after(self, time: Time) -> Time {
        if self.is_valid() { self.grid.next_after(time, 1) } else { Time::NEVER }
    }

    /// The inverse of [`Grid::rate`]. Returns `None` for a rate that no grid gives, as in a damaged save.
    pub(crate) fn as_grid(self) -> Option<Grid> {
        let Grid { span, ticks, phase } = self.grid;
        (self.is_valid() && gcd(span.into(), ticks.into()) == 1 && phase < span).then_some(self.grid)
    }

    /// The ticks of the object in `slot`, with its phase shifted by the stagger.
    pub(crate) fn grid(self, slot: u32) -> Grid {
        let Grid { span, ticks, phase } = self.grid;
        if self.stagger <= 1 {
            return self.grid;
        }
        let share = u128::from(slot % self.stagger) * u128::from(span);
        let shift = (share / (u128::from(ticks) * u128::from(self.stagger))) as u64;
        Grid { span, ticks, phase: (phase + shift) % span }
    }
}

/// `ticks` ticks each `span` nanoseconds, in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Grid {
    span: u64,
    ticks: u64,
    phase: u64,
}

impl Grid {
    pub fn rate(self) -> Rate {
        Rate { grid: self, stagger: 1 }
    }

    /// The same grid with its period and phase multiplied by `over / under`. The period is exact
    /// unless its fraction does not fit, in which case it is rounded to whole nanoseconds.
    pub fn stretched(self, over: u64, under: u64) -> Self {
        let over = u128::from(over);
        let under = u128::from(under);
        let mut span = u128::from(self.span) * over;
        let mut ticks = u128::from(self.ticks) * under;
        let common = gcd(span, ticks);
        span /= common;
        ticks /= common;

        let longest_span = u128::from(Time::MAX.as_nanos());
        if ticks > span || span > longest_span {
            span = (span / ticks).clamp(1, longest_span);
            ticks = 1;
        }
        let phase = (u128::from(self.phase) * over + under / 2) / under % span;
        Self { span: span as u64, ticks: ticks as u64, phase: phase as u64 }
    }

    fn tick(self, index: i128) -> Time {
        let since_phase = index.saturating_mul(self.span.into()).div_euclid(self.ticks.into());
        let time = since_phase.saturating_add(self.phase.into());
        u64::try_from(time).map_or(Time::NEVER, Time::from_nanos)
    }

    /// The first tick after `time`, when only every `stride`-th tick is kept. The phase decides which
    /// ticks are kept, so that staggered objects stay spread over the longer period.
    pub fn next_after(self, time: Time, stride: u32) -> Time {
        let span = i128::from(self.span);
        let ticks = i128::from(self.ticks);
        let stride = i128::from(stride);
        let kept = if stride == 1 { 0 } else { (i128::from(self.phase) + 1) * ticks % span * stride / span };
        // Signed, because a phase may be longer than one period.
        let wanted = i128::from(time.as_nanos()) + 1 - i128::from(self.phase);
        let steps = -(kept * span - wanted * ticks).div_euclid(span * stride);
        self.tick(steps * stride + kept)
    }
}

/// Faster first, then by phase: the order in which samples of one instant run.
impl Ord for Grid {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let period = |a: &Self, b: &Self| u128::from(a.span) * u128::from(b.ticks);
        period(self, other).cmp(&period(other, self)).then(self.phase.cmp(&other.phase))
    }
}

impl PartialOrd for Grid {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

fn gcd(mut a: u128, mut b: u128) -> u128 {
    while b != 0 {
        let remainder = a % b;
        a = b;
        b = remainder;
    }
    a
}

#[derive(Clone, Copy)]
struct Fraction {
    numerator: f64,
    denominator: f64,
}

/// The numerator and denominator of the first convergent of `x`'s continued fraction that equals `x`,
/// or of the last whose denominator, as seconds, fits the clock. Returns `(0, 1)` if `x` is not a rate.
fn simplest_fraction(x: f64) -> (u64, u64) {
    const LARGEST_DENOMINATOR: f64 = 9e9;
    if !(x > 0.0 && x <= 1e9) {
        return (0, 1);
    }
    let mut previous = Fraction { numerator: 0.0, denominator: 1.0 };
    let mut current = Fraction { numerator: 1.0, denominator: 0.0 };
    let mut rest = x;
    loop {
        let whole = rest.floor();
        let next = Fraction {
            numerator: whole * current.numerator + previous.numerator,
            denominator: whole * current.denominator + previous.denominator,
        };
        if next.denominator > LARGEST_DENOMINATOR {
            break;
        }
        previous = current;
        current = next;
        if current.numerator / current.denominator == x || rest == whole {
            break;
        }
        rest = 1.0 / (rest - whole);
    }
    (current.numerator as u64, current.denominator as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_and_quotients_become_the_fractions_they_stand_for() {
        for (top, bottom) in [(60, 1), (2997, 50), (60000, 1001), (1, 3600), (1, 10), (1, 2_592_000)] {
            assert_eq!(simplest_fraction(top as f64 / bottom as f64), (top, bottom));
        }
    }

    #[test]
    fn meaningless_rates_are_not_valid() {
        for hz in [0.0, -1.0, f64::NAN, f64::INFINITY, 2e9, 1e-300] {
            assert!(!Rate::hz(hz).is_valid(), "{hz}");
            assert!(Rate::hz(hz).phase(Duration::from_secs(1)).next_after(Time::ZERO) > Time::MAX);
        }
        assert!(!Rate::every(Duration::ZERO).is_valid());
        assert!(!Rate::every(Duration::MAX).is_valid());
    }

    #[test]
    fn the_next_tick_is_the_one_that_counting_finds() {
        let grid = Grid { span: 37, ticks: 5, phase: 20 };
        for (now, stride, kept) in (0..200).flat_map(|now| [(now, 1, 0), (now, 3, 2)]) {
            let mut ticks = (-9..).map(|k: i64| 20 + ((k * i64::from(stride) + kept) * 37).div_euclid(5));
            let expected = ticks.find(|&tick| tick > now as i64).unwrap();
            assert_eq!(grid.next_after(Time::from_nanos(now), stride).as_nanos(), expected as u64);
        }
    }
}
