//! The event loop of a shard.
//!
//! Each rank proposes when its next event is, and how far a window may go for its objects. The earliest of each
//! is the plan. If the plan leaves time for a window, the ranks run one. Otherwise they run one round together.
//!
//! Invariant: an error that only one rank meets is held until the next plan, so no rank leaves the others
//! waiting.

use std::ops::Range;
use std::time::Duration;

use super::errors::mistake;
use super::setup::compare_seeds;
use super::team::{Topic, dissenter};
use crate::base::{Error, Time};
use crate::world::World;

impl World {
    /// Runs the rounds up to and at `limit`, or with `once` only the first of them.
    pub(in crate::world) fn run_with_ranks(&mut self, limit: Time, once: bool) -> Result<(), Error> {
        self.compare_calls(if once { Topic::Step } else { Topic::Advance }, limit)?;
        let opening = self.open_accounts();
        let outcome = self.follow_plans(limit, once);
        outcome.and(self.close_accounts(&opening))
    }

    /// Fails unless all ranks make this call on the same world, and for the same `time`.
    pub(crate) fn compare_calls(&self, topic: Topic, time: Time) -> Result<(), Error> {
        let Some(shard) = &self.shard else { return Ok(()) };
        let words = [self.seed(), shard.state.script, time.as_nanos()];
        let ((), calls) = shard.team.agree_and_tell(topic, self.check_keeps_no_past(), words)?;
        compare_seeds(calls.iter().map(|&[seed, ..]| seed).collect())?;
        if let Some(rank) = dissenter(calls.iter().map(|&[_, script, _]| script)) {
            let what = "were given different objects, or place them differently";
            return Err(mistake(format!("ranks 0 and {rank} {what}; make the same spawns on every rank")));
        }
        if let Some(rank) = dissenter(calls.iter().map(|&[.., time]| time)) {
            let [first, other] = [0, rank].map(|rank| Time::from_nanos(calls[rank][2]));
            let fix = "give every rank the same time";
            return Err(mistake(format!("rank 0 goes to {first} and rank {rank} to {other}; {fix}")));
        }
        Ok(())
    }

    fn check_keeps_no_past(&self) -> Result<(), Error> {
        if !self.round_state.records_calls && !self.history.is_recording() {
            return Ok(());
        }
        let fix = "load a checkpoint in one process to look into it";
        Err(mistake(format!("a sharded world cannot keep its history, causes, steps or timings; {fix}")))
    }

    fn follow_plans(&mut self, limit: Time, once: bool) -> Result<(), Error> {
        let rounds_before = self.rounds;
        let mut outcome = Ok(());
        let mut window_end = None;
        loop {
            let next = if outcome.is_ok() { self.next_start(window_end, limit) } else { None };
            let plan = self.agree_on_plan(outcome, next, limit, once)?;
            window_end = (!plan.is_empty()).then_some(plan.end);
            if plan.start > limit || (once && self.rounds > rounds_before) {
                return Ok(());
            }
            outcome = if plan.is_empty() {
                self.run_round_with_ranks(plan.start)
            } else {
                self.run_shared_window(plan)
            };
        }
    }

    /// A time before which this rank has nothing due, unless that is after `limit`. `window_end` is the end of the
    /// window that has just run.
    fn next_start(&mut self, window_end: Option<Time>, limit: Time) -> Option<Time> {
        // Finding the exact time of the next event would make a busy agenda sort a part of the window in vain.
        let straight_on = window_end.filter(|&end| self.is_busy_at(end, limit));
        straight_on.or_else(|| self.agenda.next_time(self.now(), self.inbox.next, limit))
    }

    /// The times of the next window. If they are empty, a round comes first. `outcome` is that of the last plan.
    fn agree_on_plan(
        &mut self,
        outcome: Result<(), Error>,
        next: Option<Time>,
        limit: Time,
        once: bool,
    ) -> Result<Range<Time>, Error> {
        let (end, cut) = match next {
            None => (limit + Duration::from_nanos(1), None),
            Some(next) if once || next < self.open || self.agenda.births_due != Time::NEVER => (next, None),
            Some(next) => {
                let (end, cut) = self.propose_window(next, limit);
                (end, Some(cut))
            }
        };
        let wants_count = self.shard().accounts.has_many_rounds();
        let words = [next.unwrap_or(Time::NEVER).as_nanos(), end.as_nanos(), wants_count.into()];
        let ((), proposals) =
            self.shard_mut().talk(|team| team.agree_and_tell(Topic::Advance, outcome, words))?;

        if proposals.iter().any(|&[.., wants_count]| wants_count != 0) {
            self.shard_mut().count_rounds()?;
        }
        let earliest = |index: usize| {
            let times = proposals.iter().map(|proposal| Time::from_nanos(proposal[index]));
            times.fold(Time::NEVER, Time::min)
        };
        let plan = earliest(0)..earliest(1);
        if let Some(cut) = cut.filter(|_| end == plan.end) {
            self.count_cut(cut, !plan.is_empty());
        }
        Ok(plan)
    }
}
