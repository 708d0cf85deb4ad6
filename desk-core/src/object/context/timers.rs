//! Timers: messages to oneself that can be cancelled, moved and paused.

use std::any::{TypeId, type_name};
use std::time::Duration;

use super::Context;
use crate::base::time::nanos;
use crate::base::{Fault, Time};
use crate::object::Object;
use crate::storage::{Alarm, Message, RoundOutput, Tag, Timer, TimerRecord, Timers, Wake};

impl<T: Object> Context<'_, T> {
    /// Sets a timer that hands `message` to this object after `delay`. Timers end with their object.
    ///
    /// A timer that would be due past the [end of the clock](Time::MAX) never fires, so `Duration::MAX`
    /// means "no limit". It can still be cancelled or moved.
    #[inline]
    pub fn after<M: Message>(&mut self, delay: Duration, message: M) -> Timer {
        self.set_timer(self.due_after(delay), 0, message)
    }

    /// Sets a timer that fires at the world's `time`, which is now or later, unless its owner's pace changes.
    #[inline]
    pub fn at<M: Message>(&mut self, time: Time, message: M) -> Timer {
        self.check_not_past(time);
        self.set_timer(time.min(Time::FOREVER), 0, message)
    }

    /// Sets a timer that fires each `period`, starting one period from now.
    pub fn every<M: Message>(&mut self, period: Duration, message: M) -> Timer {
        if period.is_zero() {
            self.raise(Fault::ZeroPeriod);
        }
        self.set_timer(self.due_after(period), nanos(period), message)
    }

    /// Ends a timer at once, even if it is due later in this very round. Returns `false` if it had
    /// already ended.
    #[inline]
    pub fn cancel(&mut self, timer: Timer) -> bool {
        if !self.owns(timer) || self.own_timers().remove(timer.count).is_none() {
            return false;
        }
        // If the timer was set just now, its alarm need not be queued at all.
        let wake = Wake::Timer { owner: self.me, count: timer.count };
        self.output.alarms.pop_if(|alarm| alarm.wake == wake);
        self.output.event_counts.timers -= 1;
        self.output.event_counts.cancelled += 1;
        true
    }

    /// Makes a running or paused timer fire `delay` from now instead. A repeating one keeps its
    /// period from then on. Returns `false`, and does nothing, if it has ended.
    #[inline]
    pub fn rearm(&mut self, timer: Timer, delay: Duration) -> bool {
        let me = self.me;
        let due = self.due_after(delay);
        let Some(record) = self.record_mut(timer) else { return false };
        if let Some(alarm) = record.run_until(me, due) {
            self.check_room(self.output.alarms.len());
            self.output.alarms.push(alarm);
        }
        true
    }

    /// Stops a timer's countdown. Returns `false` if it is already paused or has ended.
    pub fn pause(&mut self, timer: Timer) -> bool {
        let Some(left) = self.remaining(timer) else { return false };
        let Some(record) = self.record_mut(timer).filter(|record| !record.is_paused()) else { return false };
        record.tag = record.tag.with(Tag::PAUSED, true);
        record.due = (Time::ZERO + left).min(Time::FOREVER);
        if record.queued == TimerRecord::FIRING {
            record.queued = Time::NEVER;
        }
        true
    }

    /// Lets a paused timer count on from where it stopped. Returns `false` if it is not paused.
    pub fn resume(&mut self, timer: Timer) -> bool {
        let Some(record) = self.timer_record(timer).filter(|record| record.is_paused()) else { return false };
        let left = record.remaining(self.now(), self.own_pace());
        self.rearm(timer, left)
    }

    /// How long a running or paused timer has left, or `None` if it has ended. A wait of more than about
    /// 584 years from time zero is not counted down, and gives `Duration::MAX`.
    pub fn remaining(&self, timer: Timer) -> Option<Duration> {
        self.timer_record(timer).map(|record| record.remaining(self.now(), self.own_pace()))
    }

    #[inline]
    fn set_timer<M: Message>(&mut self, due: Time, period: u64, message: M) -> Timer {
        let catalog = &self.view.round_state.catalog;
        let Some(handler) = catalog.handler(self.me, TypeId::of::<M>()) else {
            self.raise(catalog.unhandled(self.me, type_name::<M>()))
        };
        let count = self.count();
        let tag = Tag::new(count, handler);
        self.check_room(self.output.alarms.len());
        self.output.alarms.push(Alarm { time: due, wake: Wake::Timer { owner: self.me, count } });
        self.output.event_counts.timers += 1;
        let RoundOutput { first_timers, spare_boxes, .. } = self.output;
        let timers = timers_in(&mut self.timers, first_timers, self.me.slot());
        timers.insert_with(|| TimerRecord {
            tag,
            due,
            queued: due,
            period,
            payload: spare_boxes.pack(message),
        });
        Timer { owner: Some(self.me), count }
    }

    /// Whether the handle names a timer at all. Using another object's timer is a mistake.
    #[inline]
    fn owns(&self, timer: Timer) -> bool {
        match timer.owner {
            Some(owner) if owner != self.me => {
                self.raise(Fault::ForeignTimer { owner: self.view.round_state.catalog.describe(owner) })
            }
            owner => owner.is_some(),
        }
    }

    #[inline]
    fn record_mut(&mut self, timer: Timer) -> Option<&mut TimerRecord> {
        if self.owns(timer) { self.own_timers().get_mut(timer.count) } else { None }
    }

    fn timer_record(&self, timer: Timer) -> Option<&TimerRecord> {
        if self.owns(timer) { self.existing_timers()?.get(timer.count) } else { None }
    }

    /// As [`Context::own_timers`], without making a place for an object that has never had a timer.
    pub(super) fn existing_timers(&self) -> Option<&Timers> {
        if let Some(timers) = &self.timers {
            return Some(timers);
        }
        let (slot, timers) = self.output.first_timers.last()?;
        (*slot == self.me.slot()).then_some(timers)
    }

    #[inline]
    pub(in crate::object) fn existing_timers_mut(&mut self) -> Option<&mut Timers> {
        if let Some(timers) = &mut self.timers {
            return Some(timers);
        }
        let (slot, timers) = self.output.first_timers.last_mut()?;
        (*slot == self.me.slot()).then_some(timers)
    }

    #[inline]
    fn own_timers(&mut self) -> &mut Timers {
        timers_in(&mut self.timers, &mut self.output.first_timers, self.me.slot())
    }
}

/// The timers of the running object. The timer column cannot grow while it is borrowed, so a slot past its end
/// keeps its timers in the output's `first_timers`. One object's calls are consecutive, so its entry there is the last.
#[inline]
fn timers_in<'a>(
    column: &'a mut Option<&mut Timers>,
    first_timers: &'a mut Vec<(u32, Timers)>,
    slot: u32,
) -> &'a mut Timers {
    if let Some(timers) = column {
        return timers;
    }
    if first_timers.last().is_none_or(|(last_slot, _)| *last_slot != slot) {
        first_timers.push((slot, Timers::default()));
    }
    let (_, timers) = first_timers.last_mut().expect("the entry was found or added above");
    timers
}
