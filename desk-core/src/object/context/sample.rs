//! Choosing when to be sampled.

use super::Context;
use crate::base::time::Grid;
use crate::base::{Fault, Rate};
use crate::object::Object;
use crate::storage::Change;

impl<T: Object> Context<'_, T> {
    /// Samples this object at `rate`, from the rate's next tick on.
    pub fn sample_at(&mut self, rate: Rate) {
        if !rate.is_valid() {
            self.raise(Fault::BadRate);
        }
        if !self.view.round_state.catalog.kinds[self.view.kind].has_sampler {
            self.raise(Fault::NoSampleHandler);
        }
        let grid = rate.grid(self.me.slot());
        self.set_grid(Some(self.own_pace().map_or(grid, |pace| pace.in_world(grid))));
    }

    /// Makes this object idle: it costs no time until a message reaches it.
    pub fn stop_sampling(&mut self) {
        self.set_grid(None);
    }

    /// The rate that this object has asked for, if any.
    pub fn rate(&self) -> Option<Rate> {
        self.grid().map(|grid| self.own_pace().map_or(grid, |pace| pace.as_own(grid)).rate())
    }

    /// From the end of this round, samples each object of the kind with this name at only every
    /// `stride`-th tick of its rate. A stride of 1 samples every tick again. This is how the governor sheds load.
    pub fn set_stride(&mut self, kind: &str, stride: u32) {
        self.check_instant_change("change a stride");
        if stride == 0 {
            self.raise(Fault::BadRate);
        }
        let found = self
            .view
            .round_state
            .catalog
            .kinds
            .iter()
            .position(|known| known.name == kind || known.aliases.contains(&kind));
        let kind =
            found.unwrap_or_else(|| self.raise(Fault::UnregisteredKind { type_name: kind.to_owned() }));
        self.change(Change::SetStride { kind, stride });
    }

    /// This object's ticks, counting a change that it has made in this round.
    fn grid(&self) -> Option<Grid> {
        match self.output.rates.last() {
            Some(&(slot, grid)) if slot == self.me.slot() => grid,
            _ => self.view.cohorts.of(self.me.slot()).map(|(grid, _)| grid),
        }
    }

    fn set_grid(&mut self, grid: Option<Grid>) {
        if grid != self.grid() {
            self.check_room(self.output.rates.len());
            self.record_rate_choice();
            self.output.rates.push((self.me.slot(), grid));
        }
    }
}
