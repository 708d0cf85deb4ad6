//! Logs how objects change the number of pending events, and stops a range that would fill the memory.

use super::Sweep;
use crate::base::lock::lock;
use crate::storage::Handling;
use crate::world::window::growth::Growth;
use crate::world::window::log::{Call, Place};

/// A range reports to the window's ledger each time it has added so many events.
const INCREASE_PER_REPORT: usize = 4096;

impl Sweep<'_> {
    /// Logs the running object's share of the running stage, which ended with `call`.
    pub(super) fn record_growth(&mut self, call: Call, handling: Option<Handling>, change: i64) {
        let place = Place { call, ..self.place() };
        self.log.growth.push(Growth { place, handling, change });
        self.log.total_increase += change.max(0) as usize;
        self.object_growth += change;
        if self.object_growth.max(0) as usize > self.view.round_state.settings.max_pending {
            self.horizon = self.horizon.min(place.moment.next());
        }
    }

    /// Call it only between objects: the ledger must see all of an object's growth or none.
    #[inline(always)]
    pub(super) fn report_growth(&mut self) {
        self.object_growth = 0;
        let increase = self.log.total_increase - self.reported_increase;
        if increase >= INCREASE_PER_REPORT {
            let mut ledger = lock(&self.shared.ledger);
            ledger.add(&mut self.log.growth, increase, &self.view.round_state.settings);
            self.horizon = self.horizon.min(ledger.horizon);
            self.reported_increase = self.log.total_increase;
        }
    }
}
