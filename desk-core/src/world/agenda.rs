//! Everything inside the world that has yet to happen.
//!
//! Messages carry their payload through one wheel. Timers and cohorts keep their state with their
//! objects, and put only a small alarm in another.

use prefetch_index::prefetch_index;

use crate::base::{Fault, Id, Time};
use crate::object::Store;
use crate::storage::queue::Wheel;
use crate::storage::{Alarm, Event, KindTables, LifeEvent, Ring, RoundOutput, RoundState, SPARE_ROOM, Wake};
use crate::world::executor::Round;

/// With fewer entries than this, their targets are in cache already.
const WORTH_PREFETCHING: usize = 4096;
/// A larger round is a sweep through its objects, which the processor prefetches by itself.
const LARGEST_PREFETCHED_ROUND: usize = 1024;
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
    pub(super) unswept: usize,
    /// Whether some alarms are from a future that was rolled back. Their send counts may now name the
    /// timers of another object in the same slot.
    has_strays: bool,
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
    #[inline(always)]
    pub fn take_from(&mut self, output: &mut RoundOutput, round_state: &RoundState) -> Result<(), Fault> {
        if output.sends.len() > 1 {
            self.take_many_sends(output, round_state.now);
        } else if let Some(event) = output.sends.pop() {
            self.queue(event, round_state.now);
        }
        while let Some(alarm) = output.alarms.pop() {
            self.set_alarm(alarm);
        }
        let limit = round_state.settings.max_pending;
        if self.pending(output) + output.effects.len() > limit {
            return Err(Fault::too_many_events(limit));
        }
        Ok(())
    }

    /// Keeps the order of the sends, because a crowd's messages to one object are then sorted already.
    #[inline(never)]
    fn take_many_sends(&mut self, output: &mut RoundOutput, now: Time) {
        for event in output.sends.drain(..) {
            self.queue(event, now);
        }
    }

    #[inline(always)]
    fn queue(&mut self, event: Event, now: Time) {
        if event.time == now { self.immediate.push(event) } else { self.messages.push(event) }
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
    #[inline(always)]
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

    /// Moves the messages, timers and samples that are due at `time` into `round`.
    #[inline(always)]
    pub fn gather(
        &mut self,
        time: Time,
        round: &mut Round,
        stores: &[Box<dyn Store>],
        tables: &mut [KindTables],
    ) {
        if !self.immediate.is_empty() {
            std::mem::swap(&mut self.immediate, &mut round.events);
        }
        if self.messages.len() > WORTH_PREFETCHING {
            for event in self.messages.upcoming() {
                prefetch_event(event, stores, tables);
            }
        }
        while let Some(event) = self.messages.pop(time.as_nanos()) {
            round.events.push(event);
        }
        if self.alarms.earliest() == time.as_nanos() {
            self.gather_alarms(time, round, stores, tables);
        }
    }

    /// Prefetches the targets of a round of several events, which are too many to have been seen coming.
    pub fn prefetch_round(&self, round: &Round, stores: &[Box<dyn Store>], tables: &[KindTables]) {
        let is_large_world = self.messages.len() + self.alarms.len() > WORTH_PREFETCHING;
        if is_large_world && round.events.len() <= LARGEST_PREFETCHED_ROUND {
            for event in &round.events {
                prefetch_event(event, stores, tables);
            }
        }
    }

    #[inline]
    fn gather_alarms(
        &mut self,
        time: Time,
        round: &mut Round,
        stores: &[Box<dyn Store>],
        tables: &mut [KindTables],
    ) {
        if self.alarms.len() > WORTH_PREFETCHING {
            for alarm in self.alarms.upcoming() {
                if let Wake::Timer { owner, .. } = alarm.wake {
                    prefetch_object(owner, stores, tables);
                }
            }
        }
        while let Some(alarm) = self.alarms.pop(time.as_nanos()) {
            match alarm.wake {
                Wake::Timer { owner, .. } if self.has_strays && !stores[owner.kind()].contains(owner) => {}
                Wake::Timer { owner, count } => {
                    let Some(record) = tables[owner.kind()].timer_mut(owner, count) else { continue };
                    match record.ring(owner, time) {
                        Ring::Stale => {}
                        Ring::Fires => round.events.push(Event::for_timer(time, owner, count)),
                        Ring::Postponed(later) => self.set_alarm(later),
                    }
                }
                Wake::Cohort { kind, index } => self.gather_cohort(time, kind.into(), index, round, tables),
            }
        }
    }

    #[inline(never)]
    fn gather_cohort(
        &mut self,
        time: Time,
        kind: usize,
        index: u32,
        round: &mut Round,
        tables: &mut [KindTables],
    ) {
        let cohorts = &mut tables[kind].cohorts;
        if cohorts.keeps(index, time) {
            let (due, next_alarm) = cohorts.fire(index, time);
            round.cohorts.push((kind, due));
            self.set_alarm(next_alarm);
        }
    }

    /// Adds the waiting births to a round that has other work, or is at their due time.
    #[inline]
    pub fn gather_births(&mut self, time: Time, round: &mut Round) {
        if self.births_due != Time::NEVER && (time == self.births_due || !round.is_empty()) {
            std::mem::swap(&mut self.births, &mut round.births);
            self.births_due = Time::NEVER;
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

#[inline]
fn prefetch_event(event: &Event, stores: &[Box<dyn Store>], tables: &[KindTables]) {
    event.prefetch_payload();
    prefetch_object(event.target, stores, tables);
}

/// Prefetches everything that a call on `id` needs.
#[inline]
fn prefetch_object(id: Id, stores: &[Box<dyn Store>], tables: &[KindTables]) {
    let tables = &tables[id.kind()];
    let slot = id.slot() as usize;
    stores[id.kind()].prefetch(slot);
    prefetch_index(&tables.counters, slot);
    if slot < tables.timers.len() {
        prefetch_index(&tables.timers, slot);
        prefetch_index(&tables.timers, slot + 1);
    }
}
