//! The methods with which handlers record named measures and draw from named streams, and with which the
//! owner of a world reads the measures.

use std::time::Duration;

use crate::base::measures::{Level, Observation, Reading, Tally};
use crate::base::random::Stream;
use crate::base::{Distribution, Fault};
use crate::object::{Context, Object};
use crate::world::World;

/// A value that can be recorded. A `Duration` counts in seconds. A `bool` counts as 0 or 1, so its mean is
/// the share that were `true`.
pub trait Measurable {
    /// The number to record.
    fn to_number(self) -> f64;
}

impl Measurable for Duration {
    #[inline]
    fn to_number(self) -> f64 {
        self.as_secs_f64()
    }
}

impl Measurable for bool {
    #[inline]
    fn to_number(self) -> f64 {
        self.into()
    }
}

macro_rules! measurable_numbers {
    ($($number:ty),*) => {$(
        impl Measurable for $number {
            #[inline]
            fn to_number(self) -> f64 {
                self as f64
            }
        }
    )*};
}
measurable_numbers!(f32, f64, i32, i64, u32, u64, usize);

impl<T: Object> Context<'_, T> {
    /// Adds an observation to the world's [tally](World::tally) with this name.
    #[inline]
    pub fn record(&mut self, name: &'static str, value: impl Measurable) {
        self.add_reading(name, value.to_number(), Reading::Value);
    }

    /// Sets the world's [level](World::level) with this name. It is measured from the first such call.
    pub fn set_level(&mut self, name: &'static str, value: impl Measurable) {
        self.add_reading(name, value.to_number(), Reading::Level);
    }

    /// Raises or lowers the world's [level](World::level) with this name. It is zero when the world starts.
    pub fn add_to_level(&mut self, name: &'static str, change: impl Measurable) {
        self.add_reading(name, change.to_number(), Reading::LevelChange);
    }

    #[inline]
    fn add_reading(&mut self, name: &'static str, number: f64, reading: impl FnOnce(f64) -> Reading) {
        if !number.is_finite() {
            self.fail(format!("it records {number} as `{name}`; record only finite numbers"));
        }
        self.observe(Observation { time: self.now(), name, reading: reading(number) });
    }

    /// A draw from a named [`Stream`], in place of this object's own.
    pub fn draw_from<V>(&self, stream: &mut Stream, distribution: impl Distribution<V>) -> V {
        let mut generator = stream.generator(self.seed());
        let start = generator.state;
        let drawn = distribution.draw(&mut generator);
        stream.advance(start, generator.state);
        drawn.unwrap_or_else(|| Fault::BadDistribution { distribution: format!("{distribution:?}") }.raise())
    }
}

impl World {
    /// The observations that handlers have [recorded](Context::record) under this name.
    pub fn tally(&self, name: &str) -> Option<&Tally> {
        self.round_state.measures.tallies.get(name)
    }

    /// The level that handlers have [set](Context::set_level) or [changed](Context::add_to_level) under this
    /// name.
    pub fn level(&self, name: &str) -> Option<&Level> {
        self.round_state.measures.levels.get(name)
    }

    /// The mean of every named measure, in the form that [`Replications`](super::Replications) takes. A level
    /// that shares its name with a tally is listed as `name (level)`.
    pub fn means(&self) -> Vec<(String, f64)> {
        let measures = &self.round_state.measures;
        let mut means: Vec<_> =
            measures.tallies.iter().map(|(name, tally)| (name.clone(), tally.mean())).collect();
        for (name, level) in &measures.levels {
            let is_shared = measures.tallies.contains_key(name);
            let name = if is_shared { format!("{name} (level)") } else { name.clone() };
            means.push((name, level.mean(self.now())));
        }
        means
    }
}
