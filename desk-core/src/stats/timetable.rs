//! Values that follow the clock, such as the staff on each shift or the arrival rate in each hour.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::random::shapes::seconds;
use crate::base::time::nanos;
use crate::base::{Distribution, Exponential, Random, Time};

/// A cycle of periods, each with a length and a value. The first period starts at time zero, and the cycle
/// repeats for ever. To keep the last value instead, give the last period the length `Duration::MAX`.
///
/// ```
/// use desk_core::Time;
/// use desk_core::stats::{Timetable, hours};
///
/// let nurses = Timetable::new([(hours(8.0), 2), (hours(16.0), 5)]);
/// assert_eq!(nurses.at(Time::ZERO + hours(30.0)), Some(&2));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timetable<T> {
    periods: Vec<Period<T>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Period<T> {
    /// In nanoseconds from the start of the cycle.
    end: u64,
    value: T,
}

impl<T> Timetable<T> {
    /// From the length and the value of each period, in order.
    pub fn new(periods: impl IntoIterator<Item = (Duration, T)>) -> Self {
        let mut timetable = Self { periods: Vec::new() };
        for (length, value) in periods {
            let start = timetable.cycle();
            let end = start.saturating_add(nanos(length));
            if end > start {
                timetable.periods.push(Period { end, value });
            }
        }
        timetable
    }

    /// The value at `time`, or `None` if the timetable has no period with a length.
    pub fn at(&self, time: Time) -> Option<&T> {
        self.period_at(time).map(|(value, _)| value)
    }

    /// The value at `time`, and how long that period has left.
    pub(super) fn period_at(&self, time: Time) -> Option<(&T, Duration)> {
        let offset = time.as_nanos().checked_rem(self.cycle())?;
        let period = &self.periods[self.periods.partition_point(|period| period.end <= offset)];
        Some((&period.value, Duration::from_nanos(period.end - offset)))
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.periods.iter().map(|period| &period.value)
    }

    fn cycle(&self) -> u64 {
        self.periods.last().map_or(0, |period| period.end)
    }
}

impl Timetable<f64> {
    /// The time from `now` to the next random arrival, when the values are arrivals per `unit` of time.
    ///
    /// Arrivals form a Poisson process whose rate changes with the timetable. A gap that spans several
    /// periods takes account of the rate in each.
    pub fn next_arrival(&self, unit: Duration, now: Time) -> impl Distribution<Duration> {
        NextArrival { rates: self, unit, now }
    }
}

#[derive(Debug)]
struct NextArrival<'a> {
    rates: &'a Timetable<f64>,
    unit: Duration,
    now: Time,
}

impl NextArrival<'_> {
    fn expected(&self, rate: f64, length: Duration) -> f64 {
        rate * length.div_duration_f64(self.unit)
    }

    /// The number of arrivals to expect in one cycle, or `None` if the rates are invalid.
    fn expected_in_cycle(&self) -> Option<f64> {
        let mut start = 0;
        let mut total = 0.0;
        for &Period { end, value: rate } in &self.rates.periods {
            if rate < 0.0 {
                return None;
            }
            total += self.expected(rate, Duration::from_nanos(end - start));
            start = end;
        }
        (start > 0 && total.is_finite()).then_some(total)
    }
}

impl Distribution<Duration> for NextArrival<'_> {
    /// Draws how many arrivals are expected before the next one, and finds how long that many take.
    fn draw(&self, random: &mut Random) -> Option<Duration> {
        let per_cycle = self.expected_in_cycle()?;
        let mut left: f64 = Exponential(1.0).draw(random)?;
        if per_cycle == 0.0 {
            return Some(Duration::MAX);
        }
        let whole_cycles = (left / per_cycle) as u64;
        left %= per_cycle;
        let mut time = self.now + Duration::from_nanos(whole_cycles.saturating_mul(self.rates.cycle()));
        while time <= Time::MAX {
            let (&rate, length) = self.rates.period_at(time)?;
            let expected = self.expected(rate, length);
            if left < expected {
                return Some((time - self.now) + seconds(left / rate * self.unit.as_secs_f64()));
            }
            left -= expected;
            time = time + length;
        }
        Some(Duration::MAX)
    }
}
