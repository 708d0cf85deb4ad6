//! Everything inside the world that has yet to happen.
//!
//! Messages carry their payload through one wheel. Timers and cohorts keep their state with their
//! objects, and put only a small alarm in another.

use prefetch_index::prefetch_index;

use crate::base::{Fault, Id, Time};
use crate::object::Store;
use crate::storage::queue::Wheel;
use crate::storage::{
    Alarm, Event, KindTables, LifeEvent, RoundOutput, RoundState, SPARE_ROOM, Tag, TimerRecord, Wake,
};
use crate::world::executor::Round;

/// With fewer entries than this, their targets are in cache already.
const WORTH_FETCHING: usize = 4096;
/// Stale alarms that are too few to be worth sweeping.
const STALE_ALLOWANCE: usize = 1024;

pub(crate) struct Agenda {
    pub messages: Wheel<Event>,
    pub alarms: Wheel<Alarm>,
    /// Messages for the next microstep.
    pub immediate: Vec<Event>,
    /// These join the next round, which is at `births_due` at the latest.
    pub births: Vec<LifeEvent>,
    pub births_due: Time,
    /// Alarms queued since the last look for stale ones.
    unswept: usize,
    /// Some alarms are of a future that was rolled back, so their counts may be another object's now.
    has_strays: bool,
}

impl Agenda {
    pub fn new(start: Time) -> Self {
        let (messages, alarms) = (Wheel::new(start.as_nanos()), Wheel::new(start.as_nanos()));
        Self {
            messages,
            alarms,
            immediate: Vec::new(),
            births: Vec::new(),
            births_due: Time::NEVER,
            unswept: 0,
            has_strays: false,
        }
    }

    /// Goes back to `start` with no messages, and with the alarms or with none.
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

    /// Queues a lane's messages and alarms.
    #[inline]
    pub fn take_from(&mut self, output: &mut RoundOutput, round_state: &RoundState) -> Result<(), Fault> {
        if output.sends.len() > 256 {
            self.take_many(output, round_state.now);
        }
        // Backwards is as good as any order, since rounds are sorted.
        while let Some(event) = output.sends.pop() {
            if event.time == round_state.now { self.immediate.push(event) } else { self.messages.push(event) }
        }
        while let Some(alarm) = output.alarms.pop() {
            self.set_alarm(alarm);
        }
        if self.excess(output, round_state) {
            Err(Fault::too_many_events(round_state.settings.max_pending))
        } else {
            Ok(())
        }
    }

    /// Keeps their order, because a crowd's messages to one object are then sorted already.
    #[inline(never)]
    fn take_many(&mut self, output: &mut RoundOutput, now: Time) {
        for event in output.sends.drain(..) {
            if event.time == now { self.immediate.push(event) } else { self.messages.push(event) }
        }
    }

    #[inline]
    pub fn excess(&self, output: &RoundOutput, round_state: &RoundState) -> bool {
        self.pending(output) + output.sends.len() + output.effects.len() > round_state.settings.max_pending
    }

    /// Messages and timers that are waiting.
    #[inline]
    pub fn pending(&self, output: &RoundOutput) -> usize {
        self.messages.len() + self.immediate.len() + output.event_counts.timers as usize
    }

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
            let (message, alarm) = (self.messages.earliest(), self.alarms.earliest());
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
    #[inline]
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
        self.fetch_targets(stores, tables);
        while let Some(event) = self.messages.pop(time.as_nanos()) {
            round.events.push(event);
        }
        if self.alarms.earliest() == time.as_nanos() {
            self.ring(time, round, stores, tables);
        }
    }

    #[inline]
    pub fn fetch_targets(&mut self, stores: &[Box<dyn Store>], tables: &[KindTables]) {
        if self.messages.len() > WORTH_FETCHING {
            self.messages.upcoming().for_each(|event| fetch(event.target, stores, tables));
        }
    }

    fn ring(&mut self, time: Time, round: &mut Round, stores: &[Box<dyn Store>], tables: &mut [KindTables]) {
        if self.alarms.len() > WORTH_FETCHING {
            for alarm in self.alarms.upcoming() {
                if let Wake::Timer { owner, .. } = alarm.wake {
                    fetch(owner, stores, tables);
                }
            }
        }
        while let Some(alarm) = self.alarms.pop(time.as_nanos()) {
            match alarm.wake {
                Wake::Timer { owner, .. } if self.has_strays && !stores[owner.kind()].contains(owner) => {}
                Wake::Timer { owner, count } => {
                    let record = tables[owner.kind()].timer_mut(owner, count);
                    let Some(record) = record.filter(|record| record.queued == time) else { continue };
                    record.queued = Time::NEVER;
                    if record.is_paused() {
                        continue;
                    }
                    if record.due == time {
                        record.queued = TimerRecord::FIRING;
                        let tag = Tag::new(count, 0);
                        round.events.push(Event { time, target: owner, sender: owner, tag, payload: None });
                    } else if let Some(later) = record.run_until(owner, record.due) {
                        self.alarms.push(later);
                    }
                }
                Wake::Cohort { kind, index } => {
                    let cohorts = &mut tables[usize::from(kind)].cohorts;
                    if cohorts.keeps(index, time) {
                        let (firing, next) = cohorts.fire(index, time);
                        round.cohorts.push((kind.into(), firing));
                        self.set_alarm(next);
                    }
                }
            }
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
        if self.unswept >= 64 {
            self.sweep(output, tables);
        }
    }

    pub fn is_mostly_stale(&self, output: &RoundOutput, tables: &[KindTables]) -> bool {
        let live = output.event_counts.timers as usize
            + tables.iter().map(|tables| tables.cohorts.len()).sum::<usize>();
        self.alarms.len() > 3 * live + STALE_ALLOWANCE
    }

    /// Looks at four alarms for each that was set, while most are stale.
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

/// Starts to bring from memory all that an event for `id` will need.
#[inline]
fn fetch(id: Id, stores: &[Box<dyn Store>], tables: &[KindTables]) {
    let (tables, slot) = (&tables[id.kind()], id.slot() as usize);
    stores[id.kind()].prefetch(slot);
    prefetch_index(&tables.counters, slot);
    if slot < tables.timers.len() {
        prefetch_index(&tables.timers, slot);
        prefetch_index(&tables.timers, slot + 1);
    }
}
