//! Chooses between the two forms of a shader by timing the real work. Both forms give the same results, so
//! the timed runs waste nothing.

use std::collections::BTreeMap;

use super::Shader;

/// Timed runs of each form. The first run is slow on most drivers, so the best run counts.
const TRIALS: u32 = 3;

#[derive(Debug, Default)]
pub(crate) struct Contest {
    /// The form that the user asked for.
    pub fixed: Option<Shader>,
    scores: BTreeMap<Class, Scores>,
}

/// Runs that compete with each other: one kind of work, at sizes within a factor of two.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    work: &'static str,
    log_cells: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Scores {
    plain: Score,
    tiled: Score,
}

#[derive(Clone, Copy, Debug, Default)]
struct Score {
    runs: u32,
    best_cost_per_cell: f64,
}

/// The form to run now.
#[derive(Debug, PartialEq)]
pub(crate) struct Pick {
    pub shader: Shader,
    /// Whether the contest still needs the cost of this run.
    pub is_timed: bool,
}

impl Scores {
    fn is_open(self) -> bool {
        self.plain.runs < TRIALS || self.tiled.runs < TRIALS
    }
}

impl Contest {
    pub fn pick(&self, work: &'static str, cells: usize) -> Pick {
        if let Some(shader) = self.fixed {
            return Pick { shader, is_timed: false };
        }
        let scores = self.scores.get(&Class { work, log_cells: cells.ilog2() }).copied().unwrap_or_default();
        let is_tiled = if scores.is_open() {
            scores.tiled.runs < scores.plain.runs
        } else {
            scores.tiled.best_cost_per_cell < scores.plain.best_cost_per_cell
        };
        Pick { shader: if is_tiled { Shader::Tiled } else { Shader::Plain }, is_timed: scores.is_open() }
    }

    pub fn record(&mut self, work: &'static str, cells: usize, shader: Shader, cost: f64) {
        let scores = self.scores.entry(Class { work, log_cells: cells.ilog2() }).or_default();
        if !scores.is_open() {
            return;
        }
        let score = match shader {
            Shader::Plain => &mut scores.plain,
            Shader::Tiled => &mut scores.tiled,
        };
        let cost_per_cell = cost / cells as f64;
        if score.runs == 0 || cost_per_cell < score.best_cost_per_cell {
            score.best_cost_per_cell = cost_per_cell;
        }
        score.runs += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_settles_on_the_form_that_was_faster_there() {
        let mut contest = Contest::default();
        for (cells, winner) in [(1 << 10, Shader::Plain), (1 << 20, Shader::Tiled)] {
            for run in 0..2 * TRIALS {
                let Pick { shader, is_timed } = contest.pick("wave", cells);
                assert!(is_timed);
                let warm_cost = if shader == winner { 8.0 } else { 9.0 };
                contest.record("wave", cells, shader, if run < 2 { 100.0 } else { warm_cost });
            }
            assert_eq!(contest.pick("wave", cells), Pick { shader: winner, is_timed: false });
        }
    }
}
