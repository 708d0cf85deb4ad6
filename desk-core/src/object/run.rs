//! The loops that call handlers.
//!
//! Invariant: while a handler runs, its object is the only one borrowed mutably. The arena is split
//! around it, so it can read the rest of its own kind with no lock and no `unsafe`.

use std::time::Duration;

use super::arena::{Entry, Slot, Stamp};
use super::kind::Handlers;
use super::{Context, Object, Store};
use crate::base::{Cause, Fault, Id, Time};
use crate::storage::{
    CallKind, Cohorts, Counters, Event, Handling, LifeEvent, Payload, RoundOutput, RoundState, Tag,
    TimerRecord, Timers, Turnstile,
};

/// Calls to make on one kind, in slot order.
pub(crate) enum Work<'a> {
    /// `exceptions` are the slots that were last sampled at another time than `since`.
    Samples {
        slots: &'a [u32],
        since: Time,
        exceptions: &'a [(u32, Time)],
    },
    Births(&'a [LifeEvent]),
    Messages(&'a mut [Event]),
    Farewell(LifeEvent),
}

impl Work<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Samples { slots, .. } => slots.len(),
            Self::Births(births) => births.len(),
            Self::Messages(events) => events.len(),
            Self::Farewell(_) => 1,
        }
    }

    fn slot(&self, index: usize) -> u32 {
        match self {
            Self::Samples { slots, .. } => slots[index],
            Self::Births(births) => births[index].id.slot(),
            Self::Messages(events) => events[index].target.slot(),
            Self::Farewell(doomed) => doomed.id.slot(),
        }
    }

    /// Splits after at least `calls` calls, never between two calls on one object. The second half
    /// comes with its first slot.
    #[inline]
    pub fn split(self, calls: usize) -> (Self, Option<(u32, Self)>) {
        let Some(at) = (calls..self.len()).find(|&at| self.slot(at) != self.slot(at - 1)) else {
            return (self, None);
        };
        let slot = self.slot(at);
        let (head, tail) = match self {
            Self::Samples { slots, since, exceptions } => {
                let (early, late) = exceptions.split_at(exceptions.partition_point(|odd| odd.0 < slot));
                let samples = |slots, exceptions| Self::Samples { slots, since, exceptions };
                (samples(&slots[..at], early), samples(&slots[at..], late))
            }
            Self::Births(births) => (Self::Births(&births[..at]), Self::Births(&births[at..])),
            Self::Messages(events) => {
                let (head, tail) = events.split_at_mut(at);
                (Self::Messages(head), Self::Messages(tail))
            }
            Self::Farewell(_) => unreachable!("one call cannot be split"),
        };
        (head, Some((slot, tail)))
    }
}

/// The other kinds' objects.
#[derive(Clone, Copy)]
pub(crate) enum Others<'a> {
    /// All kinds before and after the running one.
    Around(&'a [Box<dyn Store>], &'a [Box<dyn Store>]),
    /// The kinds that it may read, by index.
    Lent(&'a [Option<&'a dyn Store>]),
}

impl<'a> Others<'a> {
    #[inline]
    pub fn get(self, kind: usize) -> Option<&'a dyn Store> {
        match self {
            Self::Around(before, after) => match kind.checked_sub(before.len() + 1) {
                Some(index) => after.get(index).map(|store| &**store),
                None => before.get(kind).map(|store| &**store),
            },
            Self::Lent(stores) => *stores.get(kind)?,
        }
    }
}

/// Everything that the handlers of one kind can read.
#[derive(Clone, Copy)]
pub(crate) struct WorldView<'a> {
    pub round_state: &'a RoundState,
    pub kind: usize,
    pub others: Others<'a>,
    pub cohorts: &'a Cohorts,
    /// Where this chunk waits before it spawns, when the kind is split.
    pub turn: Option<(&'a Turnstile, usize)>,
}

/// The kernel's columns that a handler changes in place.
pub(crate) struct Columns<'a> {
    pub counters: &'a mut [Counters],
    pub timers: &'a mut [Timers],
}

/// A run of slots that one thread may work on.
pub(crate) trait Part: Send {
    fn run(&mut self, work: Work, view: &WorldView, output: &mut RoundOutput);
}

pub(super) struct Rows<'a, T> {
    pub code: &'a Handlers<T>,
    /// The slot that index 0 stands for.
    pub base: usize,
    pub slots: &'a mut [Slot<T>],
    pub columns: Columns<'a>,
}

pub(super) type Sampler<T> =
    Box<dyn Fn(&mut Rows<T>, &[u32], Duration, &WorldView, &mut RoundOutput) + Send + Sync>;

impl<T: Object> Rows<'_, T> {
    pub fn take_until(&mut self, end: usize) -> Self {
        fn take<'a, E>(from: &mut &'a mut [E], count: usize) -> &'a mut [E] {
            from.split_off_mut(..count.min(from.len())).unwrap_or_default()
        }
        let base = std::mem::replace(&mut self.base, end);
        let Columns { counters, timers } = &mut self.columns;
        let columns = Columns { counters: take(counters, end - base), timers: take(timers, end - base) };
        Self { code: self.code, base, slots: take(&mut self.slots, end - base), columns }
    }

    /// The object in `slot`, and a context for it in which it is its own sender.
    #[inline(always)]
    fn open<'b>(
        &'b mut self,
        slot: u32,
        view: &'b WorldView,
        output: &'b mut RoundOutput,
    ) -> Option<(&'b mut T, Context<'b, T>)> {
        self.open_at(slot as usize - self.base, view, output)
    }

    #[inline(always)]
    fn open_at<'b>(
        &'b mut self,
        index: usize,
        view: &'b WorldView,
        output: &'b mut RoundOutput,
    ) -> Option<(&'b mut T, Context<'b, T>)> {
        let slot = (self.base + index) as u32;
        let (before, rest) = (index < self.slots.len()).then(|| self.slots.split_at_mut(index))?;
        let [Some(Entry { stamp, object }), after @ ..] = rest else { return None };
        let me = Id::new(view.kind, slot, stamp.generation());
        let (counters, timers) = (self.columns.counters.get_mut(index)?, self.columns.timers.get_mut(index));
        let sent = view.round_state.now;
        Some((
            object,
            Context {
                me,
                sender: me,
                number: Cause::SAMPLING,
                sent,
                stamp,
                before,
                after,
                counters,
                timers,
                view,
                output,
            },
        ))
    }

    fn sample(
        &mut self,
        mut slots: &[u32],
        since: Time,
        exceptions: &[(u32, Time)],
        view: &WorldView,
        output: &mut RoundOutput,
    ) {
        output.handling = Handling::Sample;
        for &(odd, its_since) in exceptions {
            let at = slots.iter().take_while(|&&slot| slot < odd).count();
            self.sample_since(&slots[..at], since, view, output);
            self.sample_since(&[odd], its_since, view, output);
            slots = &slots[at + 1..];
        }
        self.sample_since(slots, since, view, output);
    }

    /// Objects with a pace of their own are told their own time, one by one.
    fn sample_since(&mut self, mut slots: &[u32], since: Time, view: &WorldView, output: &mut RoundOutput) {
        let (Some(sampler), Some(&first), Some(&last)) = (&self.code.sampler, slots.first(), slots.last())
        else {
            return;
        };
        let (now, paces) = (view.round_state.now, &view.round_state.relations.paces);
        if !paces.is_empty() {
            let ids = Id::new(view.kind, first, 1)..=Id::new(view.kind, last, Id::LAST_GENERATION);
            // The shorter list is walked, and the other searched.
            let paced = paces.range(ids.clone());
            if paced.clone().nth(slots.len()).is_some() {
                for &slot in slots {
                    let pace = paces.range(Id::new(view.kind, slot, 1)..=*ids.end()).next();
                    let pace = pace.filter(|(id, _)| id.slot() == slot);
                    sampler(
                        self,
                        &[slot],
                        pace.map_or(now - since, |(_, pace)| pace.between(since, now)),
                        view,
                        output,
                    );
                }
                return;
            }
            for (id, pace) in paced {
                if let Ok(at) = slots.binary_search(&id.slot()) {
                    sampler(self, &slots[..at], now - since, view, output);
                    sampler(self, &[id.slot()], pace.between(since, now), view, output);
                    slots = &slots[at + 1..];
                }
            }
        }
        sampler(self, slots, now - since, view, output);
    }

    fn greet(&mut self, births: &[LifeEvent], view: &WorldView, output: &mut RoundOutput) {
        output.handling = Handling::Spawned;
        let rate = view.round_state.catalog.kinds[view.kind].rate;
        for birth in births {
            if let Some((object, mut cx)) = self.open(birth.id.slot(), view, output)
                && cx.me == birth.id
            {
                cx.output.slot = birth.id.slot();
                cx.stamp.clear(Stamp::UNBORN);
                (cx.sender, cx.number) = (birth.by, birth.count);
                let begun = cx.begin(CallKind::Spawned);
                if let Some(rate) = rate {
                    cx.sample_at(rate);
                }
                object.spawned(&mut cx);
                cx.end(begun, object);
            }
        }
    }

    #[inline(always)]
    pub fn deliver(&mut self, event: &mut Event, view: &WorldView, output: &mut RoundOutput) {
        let code = self.code;
        let target = self.open(event.target.slot(), view, output);
        let is_listening = |cx: &Context<T>| cx.me == event.target && !cx.stamp.has(Stamp::DOOMED);
        let Some((object, mut cx)) = target.filter(|(_, cx)| is_listening(cx)) else {
            // A timer counts as cancelled when its owner is removed.
            output.event_counts.undeliverable += u64::from(event.payload.is_some());
            return;
        };
        cx.output.slot = event.target.slot();
        if event.payload.is_none() {
            let Some(message) = fire(&mut event.tag, &mut cx) else { return };
            event.payload = Some(message);
        }
        let (handler, tag) = (event.tag.handler(), event.tag);
        event.tag = tag.with(Tag::HANDLED, true);
        (cx.sender, cx.number, cx.sent) = (event.sender, tag.count(), event.time);
        cx.output.handling = Handling::Message(handler as u16);
        let begun = cx.begin(if tag.has(Tag::TIMER) {
            CallKind::Timer(handler as u16)
        } else {
            CallKind::Message(handler as u16)
        });
        code.handlers[handler](object, &mut event.payload, &mut cx);
        cx.end(begun, object);
    }

    fn see_off(
        &mut self,
        LifeEvent { id, by, count }: LifeEvent,
        view: &WorldView,
        output: &mut RoundOutput,
    ) {
        (output.slot, output.handling) = (id.slot(), Handling::Despawned);
        if let Some((object, mut cx)) = self.open(id.slot(), view, output)
            && !cx.stamp.has(Stamp::UNBORN)
        {
            (cx.sender, cx.number) = (by, count);
            let begun = cx.begin(CallKind::Despawned);
            cx.sender = id;
            object.despawned(&mut cx);
            cx.end(begun, object);
        }
    }
}

impl<T: Object> Part for Rows<'_, T> {
    #[inline]
    fn run(&mut self, work: Work, view: &WorldView, output: &mut RoundOutput) {
        match work {
            Work::Messages(events) => events.iter_mut().for_each(|event| self.deliver(event, view, output)),
            Work::Samples { slots, since, exceptions } => self.sample(slots, since, exceptions, view, output),
            Work::Births(births) => self.greet(births, view, output),
            Work::Farewell(id) => self.see_off(id, view, output),
        }
    }
}

#[inline(always)]
pub(super) fn sample_all<T: Object>(
    handler: &impl Fn(&mut T, Duration, &mut Context<T>),
    rows: &mut Rows<T>,
    slots: &[u32],
    dt: Duration,
    view: &WorldView,
    output: &mut RoundOutput,
) {
    if view.round_state.records_calls {
        return sample_with_notes(handler, rows, slots, dt, view, output);
    }
    // A local copy with columns of one length stays in registers and needs one bounds check.
    let Rows { code, base, slots: objects, columns: Columns { counters, timers } } = rows;
    let columns = Columns { counters: &mut counters[..objects.len()], timers };
    let mut rows = Rows { code, base: *base, slots: objects, columns };
    let mut place = Place { output, slot: 0 };
    let (base, len) = (rows.base, rows.slots.len());
    let mut call = |index: usize| {
        place.slot = (base + index) as u32;
        if let Some((object, mut cx)) = rows.open_at(index, view, place.output) {
            handler(object, dt, &mut cx);
        }
    };
    match *slots {
        // Where no slot is missing, counting is quicker than reading the list.
        [first, .., last] if (last - first) as usize + 1 == slots.len() => {
            let (start, end) = (first as usize - base, last as usize + 1 - base);
            assert!(start < end && end <= len, "a cohort's members are in the arena");
            (start..end).for_each(call);
        }
        _ => slots.iter().for_each(|&slot| call(slot as usize - base)),
    }
}

#[inline(never)]
fn sample_with_notes<T: Object>(
    handler: &dyn Fn(&mut T, Duration, &mut Context<T>),
    rows: &mut Rows<T>,
    slots: &[u32],
    dt: Duration,
    view: &WorldView,
    output: &mut RoundOutput,
) {
    for &slot in slots {
        output.slot = slot;
        if let Some((object, mut cx)) = rows.open(slot, view, output) {
            let begun = cx.begin(CallKind::Sample);
            handler(object, dt, &mut cx);
            cx.end(begun, object);
        }
    }
}

/// Tells the lane whose handler was running only when the loop ends or unwinds.
struct Place<'a> {
    output: &'a mut RoundOutput,
    slot: u32,
}

impl Drop for Place<'_> {
    #[inline]
    fn drop(&mut self) {
        self.output.slot = self.slot;
    }
}

/// Takes the message of the timer that `tag` counts, unless the timer has changed since its alarm
/// rang. A repeating timer is set again first, so that its handler can cancel or move it.
#[inline]
fn fire<T: Object>(tag: &mut Tag, cx: &mut Context<T>) -> Option<Payload> {
    let timers = cx.timers.as_mut()?;
    let record = timers.get_mut(tag.count()).filter(|record| record.queued == TimerRecord::FIRING)?;
    *tag = record.tag.with(Tag::TIMER, true);
    if record.period == 0 {
        cx.output.event_counts.timers -= 1;
        return timers.remove(tag.count()).map(|record| record.payload);
    }
    let period = Duration::from_nanos(record.period);
    let due =
        record.due + cx.view.round_state.relations.pace(cx.me).map_or(period, |pace| pace.stretch(period));
    if due > Time::MAX {
        cx.output.handling = Handling::Message(tag.handler() as u16);
        Fault::TimeOverflow.raise();
    }
    cx.output.alarms.extend(record.run_until(cx.me, due));
    let message = &cx.view.round_state.catalog.kinds[cx.view.kind].messages[tag.handler()];
    Some((message.copy)(&*record.payload))
}
