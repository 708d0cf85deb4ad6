//! What `stats` and `process` need of a context beyond its public methods.

use super::Context;
use crate::base::Id;
use crate::base::measures::{Observation, ResetMeasures};
use crate::object::Object;
use crate::storage::Handling;

impl<T: Object> Context<'_, T> {
    #[inline]
    pub(crate) fn observe(&mut self, observation: Observation) {
        self.output.observations.push(observation);
    }

    /// An object as errors name it: `customer#3`.
    pub(crate) fn name_of(&self, id: Id) -> String {
        self.view.round_state.catalog.describe(id)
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

    /// Whether anything else happens in this round. Only for kinds with no look-ahead.
    #[inline]
    pub(crate) fn is_round_shared(&self) -> bool {
        self.view.round_state.is_shared
    }

    /// Whether this is the only call of its round, and no other call can be running.
    #[inline]
    pub(crate) fn is_alone(&self) -> bool {
        !self.is_round_shared() && self.view.round_state.catalog.kinds[self.view.kind].lookahead.is_none()
    }

    /// Whether some object might be despawned at the end of this round, going by what has happened so far.
    #[inline]
    pub(crate) fn may_lose_objects(&self) -> bool {
        self.is_round_shared() || !self.output.changes.is_empty()
    }

    /// Whether the kernel is calling the `spawned` hook of this very object. Anyone can call that hook.
    #[inline]
    pub(crate) fn is_birth_of(&self, object: &T) -> bool {
        let own_slot = self.before.as_ptr_range().end.addr()..self.after.as_ptr().addr();
        matches!(self.output.handling, Handling::Spawned)
            && own_slot.contains(&std::ptr::from_ref(object).addr())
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
