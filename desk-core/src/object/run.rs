//! Calls the handlers for messages and timers, and the `spawned` and `despawned` hooks.
//!
//! Invariant: while a handler runs, its object is the only one that is borrowed mutably. The arena is split
//! around that object, so the handler can read the rest of its kind with no lock and no `unsafe`.

use std::time::Duration;

use prefetch_index::prefetch_index;

use super::arena::{Entry, Slot, Stamp};
use super::kind::Handlers;
use super::{Columns, Context, Object, Work, WorldView};
use crate::base::time::due_after;
use crate::base::{Cause, Id};
use crate::storage::prefetch::prefetch_item;
use crate::storage::{CallKind, Event, Handling, LifeEvent, Payload, Ring, RoundOutput, Tag, TimerRecord};

/// [`Rows`] of any kind, which one thread may work on.
pub(crate) trait Part: Send {
    fn run(&mut self, work: Work, view: &WorldView, output: &mut RoundOutput);

    /// As [`Part::run`] for one message or timer.
    fn deliver(&mut self, event: &mut Event, view: &WorldView, output: &mut RoundOutput);

    /// Answers the alarm for the timer that `event` names.
    fn ring(&mut self, event: &Event, view: &WorldView, output: &mut RoundOutput) -> Ring;

    /// The id of the object of `kind` in `slot`.
    fn id_at(&self, kind: usize, slot: u32) -> Option<Id>;

    /// The handler for `event`. A timer's event does not name its handler, so the timer is looked up.
    fn handler_of(&mut self, event: &Event, view: &WorldView, output: &mut RoundOutput) -> u16;

    /// How many timers the object in `slot` has.
    fn timer_count(&mut self, slot: u32, view: &WorldView, output: &mut RoundOutput) -> usize;

    /// Prefetches everything that a call on the object in `slot` needs.
    fn prefetch(&self, slot: u32);

    /// Takes `base` to be the slot of its first object from now on.
    fn rebase(&mut self, base: usize);
}

/// A range of slots of one kind: the objects, and the kernel's columns beside them.
pub(super) struct Rows<'a, T> {
    pub code: &'a Handlers<T>,
    /// The slot that index 0 stands for.
    pub base: usize,
    pub slots: &'a mut [Slot<T>],
    pub columns: Columns<'a>,
}

/// Splits the first `count` items off a column, or all of them if the column is shorter.
fn take_front<'a, E>(column: &mut &'a mut [E], count: usize) -> &'a mut [E] {
    column.split_off_mut(..count.min(column.len())).unwrap_or_default()
}

impl<T: Object> Rows<'_, T> {
    /// Splits off the slots before `end`.
    pub fn take_until(&mut self, end: usize) -> Self {
        let base = std::mem::replace(&mut self.base, end);
        let count = end - base;
        let slots = take_front(&mut self.slots, count);
        let counters = take_front(&mut self.columns.counters, count);
        let timers = take_front(&mut self.columns.timers, count);
        Self { code: self.code, base, slots, columns: Columns { counters, timers } }
    }

    /// The object in `slot`, and a context in which the object is its own sender.
    #[inline(always)]
    pub fn open<'b>(
        &'b mut self,
        slot: u32,
        view: &'b WorldView,
        output: &'b mut RoundOutput,
    ) -> Option<(&'b mut T, Context<'b, T>)> {
        self.open_at(slot as usize - self.base, view, output)
    }

    /// As [`Rows::open`], by index into these rows.
    #[inline(always)]
    pub fn open_at<'b>(
        &'b mut self,
        index: usize,
        view: &'b WorldView,
        output: &'b mut RoundOutput,
    ) -> Option<(&'b mut T, Context<'b, T>)> {
        let (before, rest) = self.slots.split_at_mut_checked(index)?;
        let [Some(Entry { stamp, object }), after @ ..] = rest else { return None };
        let me = Id::new(view.kind, (self.base + index) as u32, stamp.generation());
        let context = Context {
            me,
            sender: me,
            number: Cause::SAMPLING,
            sent: view.now,
            stamp,
            before,
            after,
            counters: self.columns.counters.get_mut(index)?,
            timers: self.columns.timers.get_mut(index),
            view,
            output,
        };
        Some((object, context))
    }

    fn call_spawned(&mut self, births: &[LifeEvent], view: &WorldView, output: &mut RoundOutput) {
        output.handling = Handling::Spawned;
        let rate = view.round_state.catalog.kinds[view.kind].rate;
        for birth in births {
            let Some((object, mut cx)) = self.open(birth.id.slot(), view, output) else { continue };
            if cx.me != birth.id {
                continue;
            }
            cx.output.slot = birth.id.slot();
            cx.stamp.clear(Stamp::UNBORN);
            cx.sender = birth.by;
            cx.number = birth.count;
            let start = cx.begin(CallKind::Spawned);
            if let Some(rate) = rate {
                cx.sample_at(rate);
            }
            cx.await_warm_up();
            object.spawned(&mut cx);
            cx.end(start, object);
        }
    }

    /// Hands a message or a due timer to its handler, and marks the event's tag as handled.
    #[inline(always)]
    pub fn deliver(&mut self, event: &mut Event, view: &WorldView, output: &mut RoundOutput) {
        let code = self.code;
        let target = self.open(event.target.slot(), view, output);
        let is_listening = |cx: &Context<T>| cx.me == event.target && !cx.stamp.has(Stamp::DOOMED);
        let Some((object, mut cx)) = target.filter(|(_, cx)| is_listening(cx)) else {
            // A timer is not undeliverable. It counts as cancelled when its owner is removed.
            output.event_counts.undeliverable += u64::from(event.payload.is_some());
            return;
        };
        cx.output.slot = event.target.slot();
        if event.payload.is_none() {
            let Some(message) = fire_timer(&mut event.tag, &mut cx) else { return };
            event.payload = Some(message);
        }
        let tag = event.tag;
        event.tag = tag.with(Tag::HANDLED, true);
        cx.sender = event.sender;
        cx.number = tag.count();
        cx.sent = event.time;

        let handler = tag.handler() as u16;
        cx.output.handling = Handling::Message(handler);
        let call = if tag.has(Tag::TIMER) { CallKind::Timer(handler) } else { CallKind::Message(handler) };
        let start = cx.begin(call);
        code.handlers[usize::from(handler)](object, &mut event.payload, &mut cx);
        cx.end(start, object);
    }

    pub fn call_despawned(&mut self, despawn: LifeEvent, view: &WorldView, output: &mut RoundOutput) {
        output.slot = despawn.id.slot();
        output.handling = Handling::Despawned;
        let Some((object, mut cx)) = self.open(despawn.id.slot(), view, output) else { return };
        if cx.stamp.has(Stamp::UNBORN) {
            return;
        }
        // The call's record names whoever asked for the despawn. The hook sees the object itself as sender.
        cx.sender = despawn.by;
        cx.number = despawn.count;
        let start = cx.begin(CallKind::Despawned);
        cx.sender = despawn.id;
        object.despawned(&mut cx);
        cx.end(start, object);
    }
}

impl<T: Object> Part for Rows<'_, T> {
    #[inline]
    fn run(&mut self, work: Work, view: &WorldView, output: &mut RoundOutput) {
        match work {
            Work::Messages(events) => {
                for event in events {
                    self.deliver(event, view, output);
                }
            }
            Work::Samples { slots, since, exceptions } => self.sample(slots, since, exceptions, view, output),
            Work::Births(births) => self.call_spawned(births, view, output),
            Work::Despawn(despawn) => self.call_despawned(despawn, view, output),
        }
    }

    fn deliver(&mut self, event: &mut Event, view: &WorldView, output: &mut RoundOutput) {
        Rows::deliver(self, event, view, output);
    }

    #[inline]
    fn ring(&mut self, event: &Event, view: &WorldView, output: &mut RoundOutput) -> Ring {
        let owner = event.target;
        let Some((_, mut cx)) = self.open(owner.slot(), view, output) else { return Ring::Stale };
        if cx.me != owner {
            return Ring::Stale;
        }
        let record = cx.existing_timers_mut().and_then(|timers| timers.get_mut(event.tag.count()));
        record.map_or(Ring::Stale, |record| record.ring(owner, event.time))
    }

    fn id_at(&self, kind: usize, slot: u32) -> Option<Id> {
        let entry = self.slots.get(slot as usize - self.base)?.as_ref()?;
        Some(Id::new(kind, slot, entry.stamp.generation()))
    }

    fn handler_of(&mut self, event: &Event, view: &WorldView, output: &mut RoundOutput) -> u16 {
        let mut tag = event.tag;
        if event.payload.is_none()
            && let Some((_, mut cx)) = self.open(event.target.slot(), view, output)
            && let Some(record) = cx.existing_timers_mut().and_then(|timers| timers.get(tag.count()))
        {
            tag = record.tag;
        }
        tag.handler() as u16
    }

    fn rebase(&mut self, base: usize) {
        self.base = base;
    }

    fn timer_count(&mut self, slot: u32, view: &WorldView, output: &mut RoundOutput) -> usize {
        let Some((_, mut cx)) = self.open(slot, view, output) else { return 0 };
        cx.existing_timers_mut().map_or(0, |timers| timers.iter().count())
    }

    #[inline]
    fn prefetch(&self, slot: u32) {
        let index = slot as usize - self.base;
        prefetch_item(self.slots, index);
        prefetch_index(&*self.columns.counters, index);
        if index < self.columns.timers.len() {
            prefetch_item(self.columns.timers, index);
        }
    }
}

/// Takes the message of the timer that `tag` names, unless the timer has changed since its alarm came up.
/// A repeating timer is set again first, so that its handler can cancel or move it.
#[inline(always)]
fn fire_timer<T: Object>(tag: &mut Tag, cx: &mut Context<T>) -> Option<Payload> {
    let me = cx.me;
    let view = cx.view;
    let timers = cx.existing_timers_mut()?;
    let record = timers.get_mut(tag.count()).filter(|record| record.queued == TimerRecord::FIRING)?;
    *tag = record.tag.with(Tag::TIMER, true);
    if record.period == 0 {
        let message = timers.remove(tag.count()).map(|record| record.payload);
        cx.output.event_counts.timers -= 1;
        return message;
    }
    let period = Duration::from_nanos(record.period);
    let alarm = record.run_until(me, due_after(record.due, period, view.round_state.relations.pace(me)));
    let copy = view.round_state.catalog.kinds[view.kind].messages[tag.handler()].copy;
    let message = copy(&*record.payload);
    cx.output.alarms.extend(alarm);
    Some(message)
}
