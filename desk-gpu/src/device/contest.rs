//! Choosing between the two forms of a shader, by timing the real work. Both give the same results, so
//! the trial wastes nothing.

use std::collections::BTreeMap;

use super::Shader;

/// Timed runs of each form. The first is slow on most drivers, so the best counts.
const TRIALS: u32 = 3;

/// A kind of work, and the logarithm of its count of cells.
type Class = (&'static str, u32);

#[derive(Debug, Default)]
pub(crate) struct Contest {
    pub fixed: Option<Shader>,
    /// By form: how often it was timed, and its best cost.
    scores: BTreeMap<Class, [(u32, f64); 2]>,
}

impl Contest {
    /// The form to run now, and whether its cost is still wanted.
    pub fn pick(&self, work: &'static str, cells: usize) -> (Shader, bool) {
        let [plain, tiled] = self.scores.get(&(work, cells.ilog2())).copied().unwrap_or_default();
        let is_open = plain.0.min(tiled.0) < TRIALS;
        let is_tiled = if is_open { tiled.0 < plain.0 } else { tiled.1 < plain.1 };
        let best = if is_tiled { Shader::Tiled } else { Shader::Plain };
        self.fixed.map_or((best, is_open), |fixed| (fixed, false))
    }

    pub fn record(&mut self, work: &'static str, cells: usize, shader: Shader, cost: f64) {
        let scores = self.scores.entry((work, cells.ilog2())).or_insert([(0, f64::INFINITY); 2]);
        if scores[0].0.min(scores[1].0) < TRIALS {
            let (runs, best) = scores[shader as usize];
            scores[shader as usize] = (runs + 1, best.min(cost / cells as f64));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_settles_on_the_form_that_was_faster_there() {
        let mut contest = Contest::default();
        for (cells, costs, winner) in
            [(1 << 10, [1.0, 2.0], Shader::Plain), (1 << 20, [9.0, 8.0], Shader::Tiled)]
        {
            for run in 0..2 * TRIALS {
                let (shader, is_timed) = contest.pick("wave", cells);
                assert!(is_timed);
                contest.record("wave", cells, shader, if run < 2 { 100.0 } else { costs[shader as usize] });
            }
            assert_eq!(contest.pick("wave", cells), (winner, false));
        }
    }
}
