//! A setting that the governor may turn.

/// The ratio between the neighbouring values of a range.
const RANGE_STEP: f64 = 1.04;

/// A setting that trades quality for time. A higher value is better and costs more.
#[derive(Clone, Debug)]
pub struct Knob {
    name: &'static str,
    /// Rising and positive.
    values: Vec<f64>,
    /// The position of the present value.
    level: usize,
    importance: f64,
    /// The cost is first guessed to grow as this power of the value.
    power: f64,
    /// The parts of a frame whose cost follows this knob.
    pub(super) parts: Vec<&'static str>,
}

impl Knob {
    /// A knob with these values, which starts at the highest.
    ///
    /// # Panics
    /// If there are no values, or if one is not a positive number.
    pub fn new(name: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.into_iter().collect();
        let are_sound = !values.is_empty() && values.iter().all(|&value| is_positive(value));
        assert!(are_sound, "knob `{name}` needs positive values, and has {values:?}");
        values.sort_by(f64::total_cmp);
        values.dedup();
        Self { name, level: values.len() - 1, values, importance: 1.0, power: 1.0, parts: Vec::new() }
    }

    /// A knob for a count, with whole numbers from `least` to `most` in steps of about 4%.
    ///
    /// # Panics
    /// If `least` or `most` is not a positive number.
    pub fn range(name: &'static str, least: f64, most: f64) -> Self {
        let next = |value: &f64| Some((value * RANGE_STEP).round().max(value + 1.0));
        let values = std::iter::successors(Some(least), next);
        let values = values.take_while(|&value| is_positive(value) && value < most);
        Self::new(name, values.chain([least, most]))
    }

    /// How much the player would miss this knob's quality. The default is 1. Under load, knobs share the time
    /// in proportion to their importance.
    ///
    /// # Panics
    /// If it is not a positive number.
    #[must_use]
    pub fn importance(mut self, importance: f64) -> Self {
        assert!(is_positive(importance), "knob `{}` needs a positive importance", self.name);
        self.importance = importance;
        self
    }

    /// Says that the cost grows as this power of the value: 2 for the side of a square. The default
    /// is 1. It is only a first guess, which measurements correct.
    ///
    /// # Panics
    /// If it is not a positive number.
    #[must_use]
    pub fn power(mut self, power: f64) -> Self {
        assert!(is_positive(power), "knob `{}` needs a positive power", self.name);
        self.power = power;
        self
    }

    /// Names a [part](super::Load::part) of the frame whose cost follows this knob. In a game, each
    /// kind is a part. The cost of a knob that names none is learnt by turning it.
    #[must_use]
    pub fn scales(mut self, part: &'static str) -> Self {
        self.parts.push(part);
        self
    }

    /// Starts at the value nearest to this one.
    #[must_use]
    pub fn starting_at(mut self, value: f64) -> Self {
        self.level = self.nearest(value);
        self
    }

    /// The knob's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The present value.
    pub fn value(&self) -> f64 {
        self.values[self.level]
    }

    /// All the values, from the lowest up.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The position of [`value`](Self::value) in [`values`](Self::values).
    pub fn level(&self) -> usize {
        self.level
    }

    /// Turns the knob to `level`, or to its highest level if `level` is past that.
    pub fn set_level(&mut self, level: usize) {
        self.level = level.min(self.values.len() - 1);
    }

    /// The level whose value is nearest to `value`, by ratio.
    pub(super) fn nearest(&self, value: f64) -> usize {
        let distance = |level: &usize| (self.values[*level] / value).ln().abs();
        (0..self.values.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }

    /// The guessed cost of `level`. Only ratios between levels mean anything.
    pub(super) fn work(&self, level: usize) -> f64 {
        self.values[level].powf(self.power)
    }

    pub(super) fn weight(&self) -> f64 {
        self.importance
    }
}

fn is_positive(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}
