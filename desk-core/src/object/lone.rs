//! The loop for events that are alone in their rounds, as most events of most simulations are.
//!
//! Such an event needs no sorting and no batch. The loop is compiled for each kind, and goes on for as long as the
//! next lone event is for that kind, so what the handlers borrow from the world is set up only once.
//!
//! In all but tiny worlds, the handlers' messages are held back in the output and queued many at a time. The cache
//! misses of queueing them then overlap, and no handler waits for those of the handler before it. The loop never
//! runs past the earliest message that is held back.

use super::run::Rows;
use super::{Object, Part, Whereabouts, WorldView};
use crate::base::Time;
use crate::storage::{Agenda, Event, Ring, RoundOutput, Tag};

/// With fewer messages pending, a new message is too often the next one for holding it back to pay.
const FEWEST_TO_HOLD_BACK: usize = 64;

/// The world's clock while lone events run, and how far they may go.
pub(crate) struct LoneClock {
    pub now: Time,
    pub microstep: u32,
    /// The earliest time at which no round has run.
    pub open: Time,
    /// Only events before this time may run.
    pub horizon: Time,
    /// The earliest time of any message that is held back.
    pub earliest_held: Time,
    /// How many more rounds may run. It is more than zero while an event is held.
    pub rounds_left: u64,
}

impl LoneClock {
    #[inline(always)]
    fn begin_round(&mut self, time: Time) {
        if time >= self.open {
            self.now = time;
            self.microstep = 0;
            self.open = Time::from_nanos(time.as_nanos() + 1);
        } else {
            self.microstep += 1;
        }
        self.rounds_left -= 1;
    }
}

/// What the loop borrows from the world, besides a view and the output.
pub(crate) struct LoneRun<'a> {
    /// The event to handle first, which has been taken from the agenda. The loop puts each later one here too.
    pub event: &'a mut Event,
    pub clock: &'a mut LoneClock,
    pub agenda: &'a mut Agenda,
    /// The kind's count of events, by handler.
    pub handled: &'a mut [u64],
    /// Indexed by kind.
    pub whereabouts: &'a mut [Whereabouts],
}

/// Why the loop ended.
#[derive(PartialEq, Eq)]
pub(crate) enum LoneEnd {
    /// The event that it holds is for another kind, and has not been handled.
    OtherKind,
    /// No event is held. The output may have messages to queue and changes to apply, and too many events may be pending.
    Finished,
}

impl<T: Object> Rows<'_, T> {
    #[inline(always)]
    pub fn run_lone_events(
        &mut self,
        run: LoneRun,
        view: &mut WorldView,
        output: &mut RoundOutput,
    ) -> LoneEnd {
        let LoneRun { event, clock, agenda, handled, whereabouts } = run;
        let kind = view.kind;
        let max_pending = view.round_state.settings.max_pending;
        let prefetches = agenda.is_worth_prefetching();
        let holds_back = agenda.messages.len() >= FEWEST_TO_HOLD_BACK;
        if prefetches {
            whereabouts[kind] = Whereabouts::of(self);
        }
        loop {
            if prefetches {
                agenda.prefetch_upcoming(|id| whereabouts[id.kind()].prefetch(id.slot()));
            }
            if event.payload.is_some() || self.timer_fires(event, agenda, view, output) {
                clock.begin_round(event.time);
                view.now = clock.now;
                view.microstep = clock.microstep;
                let held = output.sends.len();
                self.deliver(event, view, output);
                if event.tag.has(Tag::HANDLED) {
                    handled[event.tag.handler()] += 1;
                }
                if holds_back {
                    for sent in &output.sends[held..] {
                        clock.earliest_held = clock.earliest_held.min(sent.time);
                    }
                }
                if !holds_back || clock.earliest_held == clock.now {
                    agenda.queue_sends(output, clock.now);
                    clock.earliest_held = Time::NEVER;
                }
                agenda.queue_alarms(output);
                let needs_the_world =
                    output.has_changes() || output.needs_settling() || agenda.is_over(max_pending, output);
                if needs_the_world || clock.rounds_left == 0 {
                    return LoneEnd::Finished;
                }
            }
            match agenda.take_lone_event(clock.now, clock.horizon.min(clock.earliest_held)) {
                Some(next) => *event = next,
                None => return LoneEnd::Finished,
            }
            if event.target.kind() != kind {
                return LoneEnd::OtherKind;
            }
        }
    }

    /// Answers a timer's alarm. If the timer ends with it, as most do, `alarm` gets the timer's message.
    #[inline(always)]
    fn timer_fires(
        &mut self,
        alarm: &mut Event,
        agenda: &mut Agenda,
        view: &WorldView,
        output: &mut RoundOutput,
    ) -> bool {
        // No other handler runs in this round, so nothing can cancel the timer before it is delivered.
        let owner = alarm.target;
        if self.id_at(view.kind, owner.slot()) == Some(owner)
            && let Some(timers) = self.columns.timers.get_mut(owner.slot() as usize - self.base)
            && let Some(record) = timers.remove_if(alarm.tag.count(), |record| record.ends_at(alarm.time))
        {
            output.event_counts.timers -= 1;
            alarm.tag = record.tag.with(Tag::TIMER, true);
            alarm.payload = Some(record.payload);
            return true;
        }
        match self.ring(alarm, view, output) {
            Ring::Stale => false,
            Ring::Fires => true,
            Ring::Postponed(later) => {
                agenda.set_alarm(later);
                false
            }
        }
    }
}
