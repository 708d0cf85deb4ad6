//! What other levels would cost, and the best levels that fit.
//!
//! "Best" means the largest sum, over the knobs, of importance times the logarithm of work. Turning down whichever
//! knob costs most for its importance leads there, and leaves cheap knobs alone.

use super::costs::Costs;
use super::readings::{PerStage, Reading, STAGES};
use crate::governor::Knob;

/// The share of the budget to plan for. With 10% noise, one frame in 400 is then late.
pub(super) const GOAL: f64 = 0.78;
/// The share to plan for when turning down, which has to go by fewer frames.
pub(super) const SAFE: f64 = 0.76;
/// A forecast is trusted for a knob's next level, and for up to this many times its present work.
const LONGEST_LEAP: f64 = 4.0;
/// A knob is coarse where one level changes its work by more than this factor.
const COARSE: f64 = 1.3;
/// A stage that is slow at any setting lets the knobs use this share of the time that it leaves.
const SHARE_OF_REMAINDER: f64 = 0.3;

/// Predictions from one reading at the knobs' present levels. All costs are shares of the budget.
pub(super) struct Forecast<'a> {
    pub knobs: &'a [Knob],
    pub costs: &'a Costs,
    pub reading: &'a Reading,
}

impl Forecast<'_> {
    fn cost(&self, knob: usize, level: usize) -> PerStage {
        self.costs.predict(knob, self.knobs[knob].level(), level, self.reading)
    }

    /// What each stage would cost at `levels`.
    pub fn stages(&self, levels: &[usize]) -> PerStage {
        let mut stages = self.reading.stages;
        for (knob, &level) in levels.iter().enumerate() {
            let present = self.cost(knob, self.knobs[knob].level());
            let planned = self.cost(knob, level);
            for stage in STAGES {
                stages[stage] += planned[stage] - present[stage];
            }
        }
        stages
    }

    /// What the slower stage would cost at `levels`.
    pub fn total(&self, levels: &[usize]) -> f64 {
        self.stages(levels).into_iter().fold(0.0, f64::max)
    }

    /// How far each stage may go past the usual goal, because even the lowest levels would not bring it there.
    /// Without this, a screen that always takes 85% of the budget would cost the game all of its quality.
    pub fn allowance(&self, lowest: &[usize]) -> PerStage {
        self.stages(lowest).map(|least| {
            let least = least.min(1.0);
            (least + SHARE_OF_REMAINDER * (1.0 - least) - SAFE).max(0.0)
        })
    }

    pub fn quality(&self, levels: &[usize]) -> f64 {
        let weights: f64 = self.knobs.iter().map(Knob::weight).sum();
        let each = self.knobs.iter().zip(levels).map(|(knob, &level)| knob.weight() * knob.work(level).ln());
        each.sum::<f64>() / weights
    }

    /// The highest levels that the forecast is trusted for, up to `ceiling`.
    pub fn reach(&self, ceiling: &[usize]) -> Vec<usize> {
        let reach = |(knob, &ceiling): (&Knob, &usize)| {
            let present = knob.level();
            let trusted_work = LONGEST_LEAP * knob.work(present);
            let is_trusted = |&level: &usize| level == present + 1 || knob.work(level) <= trusted_work;
            (present + 1..=ceiling).take_while(is_trusted).last().unwrap_or(present)
        };
        self.knobs.iter().zip(ceiling).map(reach).collect()
    }

    /// The best levels between `floor` and the `present` ones at which each stage is within its `room`.
    pub fn cut(&self, present: &[usize], floor: &[usize], room: PerStage) -> Vec<usize> {
        let any_knob = self.shed(present, floor, room);

        // One step of a coarse knob may give up far more than a slight overload calls for.
        let mut fine_floor = floor.to_vec();
        for (index, knob) in self.knobs.iter().enumerate() {
            let level = present[index];
            if level > 0 && knob.work(level) > COARSE * knob.work(level - 1) {
                fine_floor[index] = level;
            }
        }
        let fine_knobs = self.shed(present, &fine_floor, room);
        let stages = self.stages(&fine_knobs);
        let fits = STAGES.into_iter().all(|stage| stages[stage] <= room[stage]);
        if fits && self.quality(&fine_knobs) > self.quality(&any_knob) { fine_knobs } else { any_knob }
    }

    /// Turns down from `ceiling` towards `floor` until each stage is within its `room`. Then gives back what
    /// still fits, because the last step of a coarse knob may free more than was needed.
    pub fn shed(&self, ceiling: &[usize], floor: &[usize], room: PerStage) -> Vec<usize> {
        let mut levels = ceiling.to_vec();
        loop {
            let stages = self.stages(&levels);
            let Some(stage) = STAGES.into_iter().find(|&stage| stages[stage] > room[stage]) else { break };
            let price = |knob: usize| self.cost(knob, levels[knob])[stage] / self.knobs[knob].weight();
            let helpful = (0..levels.len()).filter(|&knob| levels[knob] > floor[knob] && price(knob) > 0.0);
            let Some(costliest) = helpful.max_by(|&a, &b| price(a).total_cmp(&price(b))) else { break };
            levels[costliest] -= 1;
        }
        self.fill(levels, ceiling, room)
    }

    /// Turns up from `levels` towards `ceiling`, cheapest knob first, while each stage stays within its `room`.
    pub fn fill(&self, mut levels: Vec<usize>, ceiling: &[usize], room: PerStage) -> Vec<usize> {
        loop {
            let stages = self.stages(&levels);
            let next_level_fits = |knob: usize| {
                let present = self.cost(knob, levels[knob]);
                let next = self.cost(knob, levels[knob] + 1);
                let spare = |stage: usize| (room[stage] - stages[stage]).max(0.0);
                STAGES.into_iter().all(|stage| next[stage] - present[stage] <= spare(stage))
            };
            let price =
                |knob: usize| self.cost(knob, levels[knob]).iter().sum::<f64>() / self.knobs[knob].weight();
            let movable =
                (0..levels.len()).filter(|&knob| levels[knob] < ceiling[knob] && next_level_fits(knob));
            let Some(cheapest) = movable.min_by(|&a, &b| price(a).total_cmp(&price(b))) else {
                return levels;
            };
            levels[cheapest] += 1;
        }
    }
}
