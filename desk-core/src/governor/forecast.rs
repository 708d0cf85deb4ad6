//! What other levels would cost, and the best that fit.
//!
//! "Best" is the largest sum of importance times the logarithm of work. Turning down whatever costs
//! most for its importance leads there, and leaves cheap knobs alone.

use super::Knob;

/// A forecast is trusted for the next level, for this many times the measured cost...
const REACH: f64 = 4.0;
/// ...and for any cost under this share.
const CHEAP: f64 = 0.05;

/// All costs are shares of the budget.
pub(super) struct Forecast<'a> {
    pub knobs: &'a [Knob],
    /// For each knob, the cost of each level.
    pub costs: Vec<Vec<f64>>,
    /// What no knob changes.
    pub fixed: f64,
}

impl Forecast<'_> {
    pub fn total(&self, levels: &[usize]) -> f64 {
        self.fixed + self.costs.iter().zip(levels).map(|(costs, &level)| costs[level]).sum::<f64>()
    }

    pub fn quality(&self, levels: &[usize]) -> f64 {
        let weights: f64 = self.knobs.iter().map(Knob::weight).sum();
        let each = self.knobs.iter().zip(levels).map(|(knob, &level)| knob.weight() * knob.work(level).ln());
        each.sum::<f64>() / weights
    }

    /// The highest levels that the forecast is trusted for.
    pub fn reach(&self) -> Vec<usize> {
        let reach = |(knob, costs): (&Knob, &Vec<f64>)| {
            let trusted = CHEAP.max(REACH * costs[knob.level()]);
            let is_near = |&level: &usize| level == knob.level() + 1 || costs[level] <= trusted;
            (knob.level()..costs.len()).take_while(is_near).last().unwrap_or(0)
        };
        self.knobs.iter().zip(&self.costs).map(reach).collect()
    }

    /// Turns down from `ceiling` until the total is within `room`, then gives back what still fits.
    pub fn shed(&self, ceiling: &[usize], room: f64) -> Vec<usize> {
        let mut levels = ceiling.to_vec();
        while self.total(&levels) > room {
            let movable = (0..levels.len()).filter(|&knob| levels[knob] > 0);
            let Some(worst) =
                movable.max_by(|&a, &b| self.price(a, &levels).total_cmp(&self.price(b, &levels)))
            else {
                break;
            };
            levels[worst] -= 1;
        }
        self.fill(levels, ceiling, room)
    }

    /// Turns up from `levels` towards `ceiling`, cheapest first, while the total is within `room`.
    pub fn fill(&self, mut levels: Vec<usize>, ceiling: &[usize], room: f64) -> Vec<usize> {
        loop {
            let spare = room - self.total(&levels);
            let fits = |&knob: &usize| {
                let (costs, level) = (&self.costs[knob], levels[knob]);
                level < ceiling[knob] && costs[level + 1] - costs[level] <= spare
            };
            let movable = (0..levels.len()).filter(fits);
            let Some(best) =
                movable.min_by(|&a, &b| self.price(a, &levels).total_cmp(&self.price(b, &levels)))
            else {
                return levels;
            };
            levels[best] += 1;
        }
    }

    fn price(&self, knob: usize, levels: &[usize]) -> f64 {
        self.costs[knob][levels[knob]] / self.knobs[knob].weight()
    }
}
