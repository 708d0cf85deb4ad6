//! Samples the running object apart from its cohort, and follows its changes of rate.

use super::{Sampling, Sweep};
use crate::base::Time;
use crate::base::time::Grid;
use crate::object::Work;
use crate::world::window::log::Call;

impl Sweep<'_> {
    /// Returns the growth.
    pub(super) fn sample(&mut self) -> i64 {
        let Some(Sampling { grid, last, .. }) = self.sampling else { return 0 };
        self.sample_from_now(grid, self.view.now);
        self.log.samples += 1;
        self.call = Call::Sample(grid);
        let work = Work::Samples { slots: &[self.slot], since: last, exceptions: &[] };
        self.part.run(work, &self.view, &mut self.workspace.output);
        let growth = self.collect_output();
        self.call = Call::Message;
        growth
    }

    pub(super) fn sample_from_now(&mut self, grid: Grid, last: Time) {
        let next = grid.next_after(self.view.now, self.view.cohorts.stride());
        self.sampling = Some(Sampling { grid, last, next });
    }

    /// Does for `sampling` what the cohorts do for an object that changes its rate.
    pub(super) fn follow_rate_changes(&mut self) {
        if !self.tracks_sampling {
            self.tracks_sampling = true;
            if let Some((grid, last)) = self.view.cohorts.of(self.slot) {
                self.sample_from_now(grid, last);
            }
        }
        let mut rates = std::mem::take(&mut self.workspace.output.rates);
        for &(_, grid) in &rates {
            let last = self.sampling.map_or(self.view.now, |sampling| sampling.last);
            match grid {
                Some(grid) => self.sample_from_now(grid, last),
                None => self.sampling = None,
            }
        }
        // The last choice stays in the output, where the object's context looks for its present rate. Following
        // that choice again after the next call changes nothing.
        rates.drain(..rates.len() - 1);
        self.workspace.output.rates = rates;
    }
}
