//! Everything inside the world that has yet to happen.
//!
//! Messages carry their payload through one wheel. Timers and cohorts keep their state with their
//! objects, and put only a small alarm in another.

use super::queue::{Timed, Wheel};
use super::{Alarm, Event, KindTables, LifeEvent, RoundOutput, RoundState, SPARE_ROOM, Wake};
use crate::base::{Fault, Id, Time};

/// With fewer entries than this, their targets are in cache already.
const WORTH_PREFETCHING: usize = 4096;
/// So many stale alarms are too few to be worth sweeping.
const STALE_ALLOWANCE: usize = 1024;
/// A sweep for stale alarms is considered each time so many alarms have been set.
const ALARMS_PER_SWEEP: usize = 64;

pub(crate) struct Agenda {
    pub messages: Wheel<Event>,
    pub alarms: Wheel<Alarm>,
    /// Messages for the next microstep.
    pub immediate: Vec<Event>,
    /// The `spawned` hooks that join the next round. That round is at `births_due` at the latest.
    pub births: Vec<LifeEvent>,
    pub births_due: Time,
    /// Alarms queued since the last look for stale ones.
    pub unswept: usize,
    /// Whether some alarms are from a future that was rolled back. Their send counts may now name the
    /// timers of another object in the same slot.
    pub has_strays: bool,
}

impl Agenda {
    pub fn new(start: Time) -> Self {
        Self {
            messages: Wheel::new(start.as_nanos()),
            alarms: Wheel::new(start.as_nanos()),
            immediate: Vec::new(),
            births: Vec::new(),
            births_due: Time::NEVER,
            unswept: 0,
            has_strays: false,
        }
    }

    /// Goes back to `start`. It drops all messages, and all alarms unless `keeps_alarms` is set.
    pub fn clear(&mut self, start: Time, keeps_alarms: bool) {
        self.messages.clear(start.as_nanos());
        self.immediate.clear();
        self.has_strays = keeps_alarms;
        if !keeps_alarms {
            self.alarms.clear(start.as_nanos());
        }
    }

    /// The messages that are pending, in no order.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.messages.iter().chain(&self.immediate)
    }

    /// Queues the messages and alarms in `output`. Fails if that makes too many pending.
    pub fn take_from(&mut self, output: &mut RoundOutput, round_state: &RoundState) -> Result<(), Fault> {
        self.take_up_to(round_state.settings.max_pending, output, round_state)
    }

    /// As [`Agenda::take_from`], while the round has more handlers to run.
    pub fn take_mid_round(
        &mut self,
        output: &mut RoundOutput,
        round_state: &RoundState,
    ) -> Result<(), Fault> {
        self.take_up_to(round_state.settings.runaway_pending(), output, round_state)
    }

    fn take_up_to(
        &mut self,
        most: usize,
        output: &mut RoundOutput,
        round_state: &RoundState,
    ) -> Result<(), Fault> {
        self.queue_sends(output, round_state.now);
        self.queue_alarms(output);
        if self.is_over(most, output) {
            return Err(Fault::too_many_events(round_state.settings.max_pending));
        }
        Ok(())
    }

    /// Whether more than `limit` messages, timers and effects are waiting.
    #[inline(always)]
    pub fn is_over(&self, limit: usize, output: &RoundOutput) -> bool {
        self.pending(output) + output.sends.len() + output.effects.len() > limit
    }

    /// Queues the messages in `output`. Those for `now` go to the next microstep.
    #[inline(always)]
    pub fn queue_sends(&mut self, output: &mut RoundOutput, now: Time) {
        // The order is kept, because a crowd's messages to one object are then sorted already.
        for event in &mut output.sends {
            if event.time == now { self.immediate.push(event.take()) } else { self.messages.push_from(event) }
        }
        output.sends.clear();
    }

    #[inline(always)]
    pub fn queue_alarms(&mut self, output: &mut RoundOutput) {
        while let Some(alarm) = output.alarms.pop() {
            self.set_alarm(alarm);
        }
    }

    /// Messages and timers that are waiting.
    #[inline]
    pub fn pending(&self, output: &RoundOutput) -> usize {
        self.messages.len() + self.immediate.len() + output.event_counts.timers as usize
    }

    /// Queues an alarm, unless it is past the end of the clock.
    #[inline]
    pub fn set_alarm(&mut self, alarm: Alarm) {
        if alarm.time <= Time::MAX {
            self.alarms.push(alarm);
            self.unswept += 1;
        }
    }

    /// The earliest time at which something may be due, if it is no later than `limit`. `outside` is
    /// the time of the next input.
    #[inline]
    pub fn next_time(&mut self, now: Time, outside: Time, limit: Time) -> Option<Time> {
        let known = if self.immediate.is_empty() { outside.min(self.births_due) } else { now }.as_nanos();
        loop {
            let message = self.messages.earliest();
            let alarm = self.alarms.earliest();
            let time = message.min(alarm).min(known);
            if time > limit.as_nanos() {
                return None;
            } else if message == time && !self.messages.is_exact() {
                self.messages.refine();
            } else if alarm == time && !self.alarms.is_exact() {
                self.alarms.refine();
            } else {
                return Some(Time::from_nanos(time));
            }
        }
    }

    /// Takes the next message or timer's alarm if nothing else is due in its round, and it is before `horizon`.
    /// It may also return `None` because a wheel has to be refined. No birth or input may be before `horizon`.
    #[inline(always)]
    pub fn take_lone_event(&mut self, now: Time, horizon: Time) -> Option<Event> {
        let horizon = horizon.as_nanos();
        let next_alarm = self.alarms.earliest();
        if !self.immediate.is_empty() {
            let is_lone = self.immediate.len() == 1 && next_alarm > now.as_nanos();
            return if is_lone { self.immediate.pop() } else { None };
        }
        if let Some(event) = self.messages.pop_lone(horizon.min(next_alarm), |_| true) {
            return Some(event);
        }
        let is_timer = |alarm: &Alarm| matches!(alarm.wake, Wake::Timer { .. });
        match self.alarms.pop_lone(horizon.min(self.messages.earliest()), is_timer)? {
            Alarm { time, wake: Wake::Timer { owner, count } } => Some(Event::for_timer(time, owner, count)),
            Alarm { wake: Wake::Cohort { .. }, .. } => unreachable!("only a timer's alarm was asked for"),
        }
    }

    /// Whether the world is so large that the objects of coming events should be prefetched.
    #[inline]
    pub fn is_worth_prefetching(&self) -> bool {
        self.messages.len() + self.alarms.len() > WORTH_PREFETCHING
    }

    /// Calls `prefetch` on the targets of the next few events, once for each event.
    #[inline(always)]
    pub fn prefetch_upcoming(&mut self, prefetch: impl Fn(Id)) {
        if self.messages.needs_prefetching() {
            for event in self.messages.upcoming() {
                event.prefetch_payload();
                prefetch(event.target);
            }
        }
        if self.alarms.needs_prefetching() {
            for alarm in self.alarms.upcoming() {
                if let Wake::Timer { owner, .. } = alarm.wake {
                    prefetch(owner);
                }
            }
        }
    }

    /// Upkeep between rounds, in proportion to the time passed and the alarms set.
    #[inline]
    pub fn tidy(&mut self, now: Time, output: &mut RoundOutput, tables: &mut [KindTables]) {
        self.messages.keep_up(now.as_nanos());
        self.alarms.keep_up(now.as_nanos());
        if self.unswept >= ALARMS_PER_SWEEP {
            self.sweep(output, tables);
        }
    }

    pub fn is_mostly_stale(&self, output: &RoundOutput, tables: &[KindTables]) -> bool {
        let cohorts: usize = tables.iter().map(|tables| tables.cohorts.len()).sum();
        let live = output.event_counts.timers as usize + cohorts;
        self.alarms.len() > 3 * live + STALE_ALLOWANCE
    }

    /// While most alarms are stale, checks four alarms for each one that was set, and drops the stale ones.
    #[inline(never)]
    fn sweep(&mut self, output: &mut RoundOutput, tables: &mut [KindTables]) {
        let chunks = std::mem::take(&mut self.unswept) / 4;
        if self.is_mostly_stale(output, tables) {
            self.alarms.sweep(chunks, |alarm| match alarm.wake {
                Wake::Timer { owner, count } => {
                    tables[owner.kind()].timer(owner, count).is_some_and(|record| record.queued == alarm.time)
                }
                Wake::Cohort { kind, index } => tables[usize::from(kind)].cohorts.keeps(index, alarm.time),
            });
        }
        output.alarms.shrink_to(SPARE_ROOM);
    }

    /// The exact time of the next event, looking past stale alarms and changing nothing.
    pub fn next_deadline(&self, now: Time, tables: &[KindTables]) -> Time {
        let due = |alarm: &Alarm| match alarm.wake {
            Wake::Timer { owner, count } => {
                let record = tables[owner.kind()].timer(owner, count)?;
                (record.queued == alarm.time && !record.is_paused()).then_some(record.due.as_nanos())
            }
            Wake::Cohort { kind, index } => {
                tables[usize::from(kind)].cohorts.expects(index, alarm.time).then_some(alarm.time.as_nanos())
            }
        };
        let queued =
            [self.messages.first_due(|event| Some(event.time.as_nanos())), self.alarms.first_due(due)];
        let known = if self.immediate.is_empty() { self.births_due } else { now };
        queued.into_iter().flatten().map(Time::from_nanos).fold(known, Time::min)
    }
}
