//! What has been learnt about the cost of each knob.
//!
//! The parts that a knob names are measured directly. A knob may also cost where it said nothing, as a larger wave
//! takes longer to draw. That cost is inferred from how each stage changes when the knob is turned.
//!
//! Invariant: lessons are ratios, never times, so they still hold when the whole machine slows down or speeds up.

use super::readings::{OWN, PerStage, Reading, STAGES};
use crate::governor::Knob;

/// A named part that strays from its forecast by less than this logarithm is only noise.
const NOISE: f64 = 0.15;
/// A cost under this share of the budget is too small to learn from.
const TINY: f64 = 0.01;
/// The share of a lesson that is kept each time lessons fade.
const MEMORY: f64 = 0.9995;

#[derive(Clone, Debug)]
struct Lesson {
    /// For each level, the cost that the knob's declared power suggests.
    work: Vec<f64>,
    /// For each level, the logarithm of how much more the named parts cost than `work` suggests.
    surprise: Vec<f64>,
    /// At the present level, this knob's share of the cost in each stage that no knob names.
    shares: PerStage,
    /// Whether a raise has tested `shares`. Until then they are a guess, or come from a cut under a changing load.
    is_tested: bool,
}

impl Lesson {
    fn work_ratio(&self, from: usize, to: usize) -> f64 {
        self.work[to] / self.work[from]
    }

    fn named_ratio(&self, from: usize, to: usize) -> f64 {
        self.work_ratio(from, to) * (self.surprise[to] - self.surprise[from]).exp()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Costs {
    lessons: Vec<Lesson>,
}

impl Costs {
    /// The first guess: knobs cost only the parts that they name, and those that name none share all the rest.
    pub fn new(knobs: &[Knob]) -> Self {
        let unnamed_knobs = knobs.iter().filter(|knob| knob.parts.is_empty()).count();
        let first_guess = |knob: &Knob| {
            let levels = knob.values().len();
            let share = if knob.parts.is_empty() { 1.0 / unnamed_knobs as f64 } else { 0.0 };
            Lesson {
                work: (0..levels).map(|level| knob.work(level)).collect(),
                surprise: vec![0.0; levels],
                shares: [share; 2],
                is_tested: false,
            }
        };
        Self { lessons: knobs.iter().map(first_guess).collect() }
    }

    /// What a knob would cost in each stage at level `to`, given a reading that was taken at level `from`.
    pub fn predict(&self, knob: usize, from: usize, to: usize, reading: &Reading) -> PerStage {
        let lesson = &self.lessons[knob];
        let growth = lesson.work_ratio(from, to);
        let mut costs = STAGES.map(|stage| lesson.shares[stage] * reading.unnamed(stage) * growth);
        costs[OWN] += self.predict_named(knob, from, to, reading);
        costs
    }

    /// Whether a raise has tested what the knob is believed to cost outside the parts that it names.
    pub fn is_tested(&self, knob: usize) -> bool {
        self.lessons[knob].is_tested
    }

    /// What the parts that a knob names would cost at level `to`, given a reading that was taken at level `from`.
    pub fn predict_named(&self, knob: usize, from: usize, to: usize, reading: &Reading) -> f64 {
        reading.named[knob] * self.lessons[knob].named_ratio(from, to)
    }

    /// Weakens every lesson a little, in case a passing load caused it.
    pub fn fade(&mut self) {
        for lesson in &mut self.lessons {
            for value in lesson.surprise.iter_mut().chain(&mut lesson.shares) {
                *value *= MEMORY;
            }
        }
    }

    /// Corrects the curves of the named parts, from readings at lower and at higher levels under the same load.
    pub fn learn_curves(&mut self, low: Sample, high: Sample) {
        for (knob, lesson) in self.lessons.iter_mut().enumerate() {
            let from = low.levels[knob];
            let to = high.levels[knob];
            if to <= from || high.reading.named[knob] < TINY || low.reading.named[knob] <= 0.0 {
                continue;
            }
            let expected = lesson.named_ratio(from, to);
            let measured = high.reading.named[knob] / low.reading.named[knob];
            let error = (measured / expected).ln();
            if error.abs() < NOISE {
                continue;
            }
            // A higher level is never taken to be free, and one wild reading must not bar it for good.
            let error = error.clamp(-0.5 * expected.ln().max(0.0), 2.0);
            for (level, surprise) in lesson.surprise.iter_mut().enumerate().skip(from + 1) {
                *surprise += error * (level.min(to) - from) as f64 / (to - from) as f64;
            }
        }
    }

    /// Corrects the knobs' shares from the effect of a turn, and carries them over to the new levels.
    pub fn learn_shares(&mut self, before: Sample, after: Sample) {
        let knobs = self.lessons.iter().enumerate();
        let growths: Vec<_> =
            knobs.map(|(knob, lesson)| lesson.work_ratio(before.levels[knob], after.levels[knob])).collect();
        // If several knobs went up and frames became late, any one of them may be innocent.
        let raised = growths.iter().filter(|&&growth| growth > 1.0).count();
        let is_fair_test = raised == 1 || !after.reading.is_over_budget();
        for (lesson, &growth) in self.lessons.iter_mut().zip(&growths) {
            lesson.is_tested |= is_fair_test && growth > 1.0;
        }
        for stage in STAGES {
            let old_cost = before.reading.unnamed(stage);
            let new_cost = after.reading.unnamed(stage);
            if old_cost.max(new_cost) < TINY || old_cost.min(new_cost) <= 0.0 {
                continue;
            }
            let mut shares: Vec<_> = self.lessons.iter().map(|lesson| lesson.shares[stage]).collect();
            let change = new_cost / old_cost;
            explain(change, &growths, &mut shares);

            for (share, growth) in shares.iter_mut().zip(&growths) {
                *share *= growth / change;
            }
            let sum = shares.iter().sum::<f64>().max(1.0);
            for (lesson, share) in self.lessons.iter_mut().zip(shares) {
                lesson.shares[stage] = share / sum;
            }
        }
    }
}

/// A reading, with the levels at which it was taken.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub levels: &'a [usize],
    pub reading: &'a Reading,
}

/// Adjusts `shares` so that they explain why a cost changed by the ratio `change` when each knob's work changed by
/// its ratio in `growths`. This is one step of a normalised least-squares filter: the error is shared out by how
/// far each knob moved, and by how much each is already believed to cost.
fn explain(change: f64, growths: &[f64], shares: &mut [f64]) {
    /// Lets a knob that is believed to cost nothing take some of the blame.
    const DOUBT: f64 = 0.1;
    /// Keeps a small turn, whose effect is lost in the noise, from teaching much.
    const DAMPING: f64 = 0.003;

    let mut expected = 1.0;
    let mut total_weight = DAMPING;
    for (share, growth) in shares.iter().zip(growths) {
        expected += share * (growth - 1.0);
        total_weight += (share + DOUBT) * (growth - 1.0).powi(2);
    }
    let error = change - expected;
    for (share, growth) in shares.iter_mut().zip(growths) {
        let correction = error * (*share + DOUBT) * (growth - 1.0) / total_weight;
        *share = (*share + correction).clamp(0.0, 1.0);
    }
}
