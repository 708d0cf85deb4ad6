//! Runs one range through a window: object by object in slot order, and each object round by round.
//!
//! An object's rounds are the same as in the event loop, because only the object itself can add to them: with
//! its timers, its samples and its messages to itself.

mod growth;
mod output;
mod sampling;

use std::collections::BinaryHeap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use super::deal::{self, is_sample};
use super::growth::Ledger;
use super::keys::{Key, KeySorter};
use super::log::{Call, FinalSampling, Moment, Place, Placed, PlainCall, RangeLog, Stage};
use super::ranges::Range;
use crate::base::lock::lock;
use crate::base::time::Grid;
use crate::base::{Fault, Id, Time};
use crate::object::{Part, Work, WorldView};
use crate::platform::Instant;
use crate::storage::queue::{Earliest, Outbox, SpareChunks, Timed};
use crate::storage::{Alarm, Event, Handling, LifeEvent, Ring, RoundOutput, Tag};
use crate::world::shard::Placement;

/// Objects are prefetched at least so many events ahead.
const EVENTS_AHEAD: usize = 6;
/// They are prefetched so many at a time, so that the look-ups of their pages overlap.
const PREFETCHED_AT_ONCE: usize = 16;
/// Messages are filed so many at a time, so that their cache misses overlap and do not hold up the handlers.
const SENDS_PER_BATCH: usize = 128;

/// What all ranges of a window share.
pub(super) struct Shared {
    pub end: Time,
    pub message_cursor: u64,
    pub alarm_cursor: u64,
    pub message_chunks: SpareChunks<Event>,
    pub alarm_chunks: SpareChunks<Alarm>,
    pub ledger: Mutex<Ledger>,
    /// Which rank holds each object, if the world is sharded.
    pub placement: Option<Arc<Placement>>,
}

/// One thread's outboxes, and the buffers that it reuses from range to range.
#[derive(Default)]
pub(super) struct Workspace {
    pub messages: Outbox<Event>,
    pub alarms: Outbox<Alarm>,
    output: RoundOutput,
    sorter: KeySorter,
    /// The running object's messages and alarms that are still due in this window.
    queue: BinaryHeap<Earliest<Event>>,
    /// The running object's events of the running round.
    round: Vec<Event>,
}

pub(super) fn sweep(
    range: &mut Range,
    part: &mut dyn Part,
    view: WorldView,
    shared: &Shared,
    workspace: &mut Workspace,
) {
    let started = Instant::now();
    workspace.messages.prepare(shared.message_cursor);
    workspace.alarms.prepare(shared.alarm_cursor);
    let mut sorter = std::mem::take(&mut workspace.sorter);
    let keys = sorter.sort(&range.events);

    // On this thread's stack, the log shares no cache line with the log of another range.
    let mut log = std::mem::take(&mut range.log);
    let mut sweep = Sweep::new(part, view, shared, workspace, &mut log);
    sweep.run(keys, &mut range.events);

    log.first_timers.append(&mut workspace.output.first_timers);
    log.event_counts.absorb(&mut workspace.output.event_counts);
    log.finish();
    workspace.sorter = sorter;
    range.events.iter_mut().for_each(deal::clear);
    log.took = started.elapsed();
    range.log = log;
}

/// How the running object is sampled.
#[derive(Clone, Copy)]
struct Sampling {
    grid: Grid,
    last: Time,
    next: Time,
}

struct Sweep<'a> {
    part: &'a mut dyn Part,
    view: WorldView<'a>,
    shared: &'a Shared,
    workspace: &'a mut Workspace,
    log: &'a mut RangeLog,
    /// No round from this moment on is run. It is the window's end until the window is known to fail.
    horizon: Moment,
    /// How much of the log's total increase is in the window's ledger.
    reported_increase: usize,
    /// How many messages for later windows are held back in the output, and how many may be.
    held_sends: usize,
    most_held_sends: usize,

    // The rest is about the running object.
    slot: u32,
    stage: Stage,
    call: Call,
    sampling: Option<Sampling>,
    /// Whether the object has been sampled or has changed its rate in this window. Until then `sampling` is not
    /// kept, since the cohorts still have the truth.
    tracks_sampling: bool,
    /// A despawn that the object has asked for in this round, and the call that asked first.
    despawn: Option<(LifeEvent, Call)>,
    is_removed: bool,
    /// How many more events are pending because of the object.
    object_growth: i64,
}

impl<'a> Sweep<'a> {
    fn new(
        part: &'a mut dyn Part,
        view: WorldView<'a>,
        shared: &'a Shared,
        workspace: &'a mut Workspace,
        log: &'a mut RangeLog,
    ) -> Self {
        Self {
            part,
            view,
            shared,
            workspace,
            log,
            horizon: lock(&shared.ledger).horizon,
            reported_increase: 0,
            held_sends: 0,
            // A handler is stopped if it finds far more messages in its output than may be pending.
            most_held_sends: SENDS_PER_BATCH.min(view.round_state.settings.max_pending / 4),
            slot: 0,
            stage: Stage::Handlers,
            call: Call::Message,
            sampling: None,
            tracks_sampling: false,
            despawn: None,
            is_removed: false,
            object_growth: 0,
        }
    }

    fn run(&mut self, keys: &[Key], lists: &mut [Vec<Event>]) {
        let mut done = 0;
        let mut prefetched = 0;
        for object_keys in keys.chunk_by(|a, b| a.slot() == b.slot()) {
            done += object_keys.len();
            if done + EVENTS_AHEAD > prefetched {
                let from = keys.len().min(prefetched.max(done - object_keys.len()));
                prefetched = from + PREFETCHED_AT_ONCE;
                self.prefetch(&keys[from..keys.len().min(prefetched)], lists);
            }
            self.slot = object_keys[0].slot();
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.run_object(object_keys, lists))) {
                let object =
                    self.part.id_at(self.view.kind, self.slot).expect("only a call on an object can fail");
                self.fail(object, Fault::caught(panic));
            }
            self.finish_object();
        }
        self.route_sends();
    }

    fn prefetch(&self, keys: &[Key], lists: &mut [Vec<Event>]) {
        for key in keys {
            self.part.prefetch(key.slot());
        }
        for key in keys {
            key.event(lists).prefetch_payload();
        }
    }

    /// Runs all rounds of one object. `keys` names the events that it had when the window began.
    #[inline(always)]
    fn run_object(&mut self, keys: &[Key], lists: &mut [Vec<Event>]) {
        let mut last_round = None;
        if let [key] = keys
            && let event = key.event(lists)
            && !is_sample(event)
        {
            // Most objects have one event, which can be handled where it lies.
            let moment = Moment::first_at(event.time);
            if moment < self.horizon && self.is_due(event) {
                self.run_round(moment, false, std::slice::from_mut(event));
                last_round = Some(moment);
            }
        } else {
            for key in keys {
                self.enqueue(key.event(lists));
            }
        }
        if !self.workspace.queue.is_empty() || self.sampling.is_some() {
            self.run_queued_rounds(last_round);
        }
    }

    fn enqueue(&mut self, event: &mut Event) {
        if is_sample(event) {
            self.tracks_sampling = true;
            let ticks = self.view.cohorts.of(self.slot);
            self.sampling = ticks.map(|(grid, last)| Sampling { grid, last, next: event.time });
        } else {
            self.workspace.queue.push(Earliest(event.take()));
        }
    }

    #[inline(never)]
    fn run_queued_rounds(&mut self, mut last_round: Option<Moment>) {
        let mut round = std::mem::take(&mut self.workspace.round);
        loop {
            let next_event = self.workspace.queue.peek().map_or(Time::NEVER, |Earliest(event)| event.time);
            let next_sample = self.sampling.map_or(Time::NEVER, |sampling| sampling.next);
            let time = next_event.min(next_sample);
            let moment =
                last_round.filter(|last| last.time == time).map_or(Moment::first_at(time), Moment::next);
            if moment >= self.horizon {
                break;
            }
            round.clear();
            while self.workspace.queue.peek().is_some_and(|Earliest(event)| event.time == time) {
                let event = self.workspace.queue.pop().map(|Earliest(event)| event);
                round.extend(event.filter(|event| self.is_due(event)));
            }
            let has_sample = next_sample == time;
            if round.is_empty() && !has_sample {
                continue;
            }
            round.sort_unstable_by_key(Event::key);
            self.run_round(moment, has_sample, &mut round);
            last_round = Some(moment);
        }
        self.workspace.round = round;
    }

    /// Whether an event makes a round. A message does, and an alarm does if its timer is due.
    #[inline(always)]
    fn is_due(&mut self, event: &Event) -> bool {
        if event.payload.is_some() {
            return true;
        }
        if self.is_removed {
            return false;
        }
        match self.part.ring(event, &self.view, &mut self.workspace.output) {
            Ring::Stale => false,
            Ring::Fires => true,
            Ring::Postponed(alarm) => {
                self.route_alarm(alarm);
                false
            }
        }
    }

    /// Runs the object's share of one round: its sample, its sorted events and its `despawned` hook.
    #[inline(always)]
    fn run_round(&mut self, moment: Moment, has_sample: bool, events: &mut [Event]) {
        self.view.now = moment.time;
        self.view.microstep = moment.microstep;
        if moment.microstep >= self.view.round_state.settings.max_microsteps {
            return self.fail_as_endless(&events[0]);
        }
        self.log.add_round(moment);
        let timers_before = self.workspace.output.event_counts.timers;
        let mut growth = 0;
        let mut last_call = None;
        if let Some(sampling) = self.sampling.as_ref().filter(|_| has_sample) {
            last_call = Some((Call::Sample(sampling.grid), Handling::Sample));
            growth += self.sample();
        }
        let mut last_handler = None;
        for event in events {
            growth -= i64::from(event.payload.is_some());
            last_handler = self.deliver(event).or(last_handler);
            growth += self.collect_output();
        }
        growth += self.workspace.output.event_counts.timers - timers_before;
        match last_handler {
            Some(handler) if growth == 0 && moment.microstep == 0 => {
                self.log.plain_calls.push(PlainCall { time: moment.time, slot: self.slot, handler });
            }
            Some(handler) => self.record_growth(Call::Message, Some(Handling::Message(handler)), growth),
            None => {
                let (call, handling) = last_call.unzip();
                self.record_growth(call.unwrap_or(Call::Message), handling, growth);
            }
        }
        if self.despawn.is_some() {
            self.remove_object();
        }
    }

    /// Returns the handler that was called, if any.
    #[inline(always)]
    fn deliver(&mut self, event: &mut Event) -> Option<u16> {
        if self.is_removed {
            self.workspace.output.event_counts.undeliverable += 1;
            return None;
        }
        self.part.deliver(event, &self.view, &mut self.workspace.output);
        if !event.tag.has(Tag::HANDLED) {
            return None;
        }
        self.log.handled[event.tag.handler()] += 1;
        Some(event.tag.handler() as u16)
    }

    /// Runs the `despawned` hook. The world removes the object after the window.
    #[cold]
    fn remove_object(&mut self) {
        let Some((despawn, call)) = self.despawn else { return };
        self.stage = Stage::Hooks;
        self.call = call;
        let timers_before = self.workspace.output.event_counts.timers;
        self.part.run(Work::Despawn(despawn), &self.view, &mut self.workspace.output);
        let growth = self.collect_output() + self.workspace.output.event_counts.timers - timers_before;
        self.record_growth(call, Some(Handling::Despawned), growth);
        self.log.despawns.push(Placed { place: self.place(), value: despawn.id });

        self.stage = Stage::Removal;
        let timers = self.part.timer_count(self.slot, &self.view, &mut self.workspace.output);
        self.record_growth(call, None, -(timers as i64));

        self.stage = Stage::Handlers;
        self.call = Call::Message;
        self.despawn = None;
        self.sampling = None;
        self.workspace.output.rates.clear();
        self.is_removed = true;
    }

    fn place(&self) -> Place {
        let moment = Moment { time: self.view.now, microstep: self.view.microstep };
        Place { moment, stage: self.stage, kind: self.view.kind as u16, call: self.call, slot: self.slot }
    }

    #[cold]
    fn fail_as_endless(&mut self, first: &Event) {
        let round_state = self.view.round_state;
        let handler = self.part.handler_of(first, &self.view, &mut self.workspace.output);
        self.stage = Stage::Start;
        self.workspace.output.handling = Handling::Message(handler);
        let other = round_state.catalog.describe(first.sender);
        self.fail(first.target, Fault::EndlessInstant { other, limit: round_state.settings.max_microsteps });
    }

    /// Logs the failure of the running call. Other objects still run up to its round, since one of them may
    /// fail earlier.
    #[cold]
    fn fail(&mut self, object: Id, fault: Fault) {
        let error =
            self.view.round_state.blame_at(self.view.now, object, self.workspace.output.handling, fault);
        self.log.add_failure(self.place(), error);
        self.horizon = self.horizon.min(self.place().moment.next());
        self.collect_output();
        self.stage = Stage::Handlers;
        self.call = Call::Message;
        self.despawn = None;
    }

    #[inline(always)]
    fn finish_object(&mut self) {
        self.is_removed = false;
        self.report_growth();
        // Only a failure leaves events in the queue.
        if !self.workspace.queue.is_empty() {
            self.workspace.queue.clear();
        }
        if self.tracks_sampling {
            self.tracks_sampling = false;
            self.workspace.output.rates.clear();
            let ticks = self.sampling.take().map(|sampling| (sampling.grid, sampling.last));
            self.log.samplings.push(FinalSampling { slot: self.slot, ticks });
        }
    }
}
