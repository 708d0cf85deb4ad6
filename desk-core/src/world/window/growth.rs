//! Finds where a window's rounds, run one by one, would have passed `max_pending`.
//!
//! Objects log how they change the number of pending messages, timers and effects. Inside a window, only an object
//! itself can use up what it has made. So the growth of any set of objects, up to some moment, is no more than all
//! that is pending at that moment. A window that grows too much can therefore be cut short while it runs, without
//! losing the round that fails first.

use super::log::{Moment, Place, Stage};
use crate::storage::{Handling, Settings};

/// How one object changed the number of pending events, in one stage of one round.
#[derive(Clone, Copy)]
pub(super) struct Growth {
    /// The place of the object's last call in that stage.
    pub place: Place,
    /// What that call handled. It is `None` if there was no call, as for a message that was undeliverable.
    pub handling: Option<Handling>,
    pub change: i64,
}

/// The first check at which too many events are pending.
pub(super) struct Excess {
    /// The place of the last growth before the check.
    pub place: Place,
    pub pending: i64,
}

/// The growth of objects that have run to the end of the window, or to its horizon.
pub(super) struct Ledger {
    entries: Vec<Growth>,
    /// The sum of the positive changes that were added since the horizon was last looked for.
    unchecked_increase: usize,
    /// No round from this moment on needs to run.
    pub horizon: Moment,
}

impl Ledger {
    pub fn new(horizon: Moment) -> Self {
        Self { entries: Vec::new(), unchecked_increase: 0, horizon }
    }

    /// Takes in `entries`, whose positive changes sum to `increase`. Brings the horizon closer if they show that the
    /// window must fail.
    pub fn add(&mut self, entries: &mut Vec<Growth>, increase: usize, settings: &Settings) {
        self.entries.append(entries);
        self.unchecked_increase += increase;
        if self.unchecked_increase <= settings.max_pending {
            return;
        }
        self.unchecked_increase = 0;
        let Some(Excess { place, pending }) = self.first_excess(0, settings.max_pending) else { return };
        let is_runaway = pending as usize > settings.runaway_pending();
        self.horizon = self.horizon.min(if is_runaway { place.moment } else { place.moment.next() });
        self.entries.retain(|growth| growth.place.moment <= place.moment);
    }

    /// Takes in what a range has not [added](Ledger::add) while it ran.
    pub fn complete(&mut self, entries: &[Growth]) {
        self.entries.extend(entries);
    }

    /// Makes the event loop's checks: one after all handlers of a round, and one after each `despawned` hook.
    pub fn first_excess(&mut self, pending_before: usize, limit: usize) -> Option<Excess> {
        self.entries.sort_unstable_by_key(|growth| growth.place);
        let is_checked_together = |first: &Growth, second: &Growth| {
            let Place { moment, stage, .. } = first.place;
            stage != Stage::Hooks && second.place.stage == stage && second.place.moment == moment
        };
        let mut pending = pending_before as i64;
        self.entries.chunk_by(is_checked_together).find_map(|together| {
            pending += together.iter().map(|growth| growth.change).sum::<i64>();
            let place = together.last()?.place;
            (pending > 0 && pending as usize > limit).then_some(Excess { place, pending })
        })
    }

    pub fn entries(&self) -> &[Growth] {
        &self.entries
    }
}
