//! Slowing one object down, or speeding it up.

use std::time::Duration;

use super::Context;
use crate::base::time::{Pace, due_after};
use crate::base::{Group, Id, Time};
use crate::object::Object;
use crate::storage::Change;

impl<'a, T: Object> Context<'a, T> {
    /// From the end of this round, runs the clock of object `id` at `pace` times the world's: from 0.001
    /// to 1000. Its timers, its samples and their time steps all follow that clock, so its
    /// handlers need no change. Messages travel in the world's time.
    ///
    /// Objects that [watch](Self::watch) it are sent a [`Paced`](crate::Paced), if they handle that message.
    pub fn set_pace(&mut self, id: Id, pace: f64) {
        self.check_instant_change("change a pace");
        let parts = Pace::parts_of(pace)
            .unwrap_or_else(|| self.fail(format!("the pace is {pace}; give it a number from 0.001 to 1000")));
        self.change(Change::SetPace { id, parts });
    }

    /// Sets the [pace](Self::set_pace) of each of a group's present [members](Self::members).
    pub fn set_group_pace(&mut self, group: Group, pace: f64) {
        for member in self.members(group) {
            self.set_pace(member, pace);
        }
    }

    /// The pace of object `id` when this round began.
    #[inline]
    pub fn pace(&self, id: Id) -> f64 {
        self.view.round_state.relations.pace(id).map_or(1.0, Pace::factor)
    }

    /// What the clock of object `id` reads. It is [`now`](Self::now) until its pace is changed.
    #[inline]
    pub fn clock(&self, id: Id) -> Time {
        self.view.round_state.relations.pace(id).map_or(self.now(), |pace| pace.clock(self.now()))
    }

    #[inline]
    pub(super) fn own_pace(&self) -> Option<&'a Pace> {
        self.view.round_state.relations.pace(self.me)
    }

    /// When `delay` will have passed on this object's clock.
    #[inline]
    pub(super) fn due_after(&self, delay: Duration) -> Time {
        due_after(self.now(), delay, self.own_pace())
    }
}
