//! What `stats` and `process` need of a context beyond its public methods.

use super::Context;
use crate::base::measures::{Observation, ResetMeasures};
use crate::object::Object;

impl<T: Object> Context<'_, T> {
    #[inline]
    pub(crate) fn observe(&mut self, observation: Observation) {
        self.output.observations.push(observation);
    }

    #[inline]
    pub(crate) fn seed(&self) -> u64 {
        self.view.round_state.settings.seed
    }

    /// The sender's send count for the event being handled.
    #[inline]
    pub(crate) fn event_number(&self) -> u64 {
        self.number
    }

    #[inline]
    pub(crate) fn microstep(&self) -> u32 {
        self.view.microstep
    }

    /// Whether this round has more than one message or timer. Only for kinds with no look-ahead.
    #[inline]
    pub(crate) fn is_round_shared(&self) -> bool {
        self.view.round_state.is_shared
    }

    /// Has a new object told when the warm-up ends, if it has measures to reset.
    #[inline]
    pub(in crate::object) fn await_warm_up(&mut self) {
        let warm_up = self.view.round_state.measures.warm_up;
        if self.now() < warm_up && self.handles::<ResetMeasures>(self.me) {
            self.send_at(self.me, warm_up, ResetMeasures);
        }
    }
}
