//! What a handler can do: [`Context`], with one file for each family of its methods.

mod call_records;
mod life;
mod lookahead;
mod modelling;
mod pace;
mod read;
mod sample;
mod scene;
mod send;
mod timers;

use std::fmt::Display;

use super::arena::{Slot, Stamp};
use super::{Object, WorldView};
use crate::base::{Distribution, Fault, Id, Random, Time};
use crate::storage::{Counters, RoundOutput, Timers};

/// A handler's view of the world, and its means of acting on it.
///
/// A handler changes only its own object. Everything else it does by sending.
///
/// A mistake, such as a time in the past, ends the handler there and stops the world with an
/// [`Error`](crate::Error), so no method here returns a `Result`.
pub struct Context<'a, T> {
    pub(super) me: Id,
    pub(super) sender: Id,
    /// The sender's send count for this event.
    pub(super) number: u64,
    /// What [`Context::stamp`] returns.
    pub(super) sent: Time,
    pub(super) stamp: &'a mut Stamp,
    /// The slots of this object's arena before and after its own.
    pub(super) before: &'a [Slot<T>],
    pub(super) after: &'a [Slot<T>],
    pub(super) counters: &'a mut Counters,
    /// `None` if the timer column does not reach this slot yet.
    pub(super) timers: Option<&'a mut Timers>,
    pub(super) view: &'a WorldView<'a>,
    pub(super) output: &'a mut RoundOutput,
}

impl<T: Object> Context<'_, T> {
    /// This object's id.
    #[inline]
    pub fn id(&self) -> Id {
        self.me
    }

    /// The time of the event being handled.
    #[inline]
    pub fn now(&self) -> Time {
        self.view.now
    }

    /// The stamp of the input being handled, which is before [`now`](Self::now) if it came late. For
    /// any other event it is `now`.
    #[inline]
    pub fn stamp(&self) -> Time {
        self.sent
    }

    /// Who sent the message: the spawner in `spawned`, and this object for a timer or a sample.
    #[inline]
    pub fn sender(&self) -> Id {
        self.sender
    }

    /// A draw from this object's own random stream: `cx.random(0..6)`, `cx.random(Chance(0.1))`.
    #[inline(always)]
    pub fn random<V>(&self, distribution: impl Distribution<V>) -> V {
        let mut stream = Random { state: self.counters.random.get(), key: self.me.generation().into() };
        let drawn = distribution.draw(&mut stream);
        self.counters.random.set(stream.state);
        let Some(drawn) = drawn else { self.raise(bad_distribution(distribution)) };
        drawn
    }

    /// The world's threads, for a [map](crate::Pool::map) or a [reduction](crate::Pool::reduce) within this
    /// handler. Both give the same result at any thread count.
    pub fn pool(&self) -> &crate::tasks::pool::Pool {
        &self.view.round_state.pool
    }

    /// Ends this handler and stops the world with an error that names this object and the time. Let
    /// `message` say the cause and the fix.
    pub fn fail(&self, message: impl Display) -> ! {
        self.raise(Fault::Game { message: message.to_string() })
    }

    /// Ends the handler with a mistake. Where a panic aborts, as in a browser, nothing can name the culprit later.
    #[inline(always)]
    pub(super) fn raise(&self, fault: Fault) -> ! {
        if cfg!(panic = "abort") {
            panic!("{}", self.view.round_state.blame_at(self.now(), self.me, self.output.handling, fault));
        }
        fault.raise()
    }

    /// Returns this object's send count, and increases it.
    #[inline]
    fn count(&mut self) -> u64 {
        let count = self.counters.sends;
        self.counters.sends += 1;
        count
    }

    /// Stops a handler that would fill memory before the round could end.
    #[inline]
    fn check_room(&self, waiting: usize) {
        let settings = &self.view.round_state.settings;
        if waiting >= settings.max_pending && waiting >= settings.runaway_pending() {
            self.raise(Fault::too_many_events(settings.max_pending));
        }
    }

    #[inline]
    fn check_not_past(&self, time: Time) {
        if time < self.now() {
            self.raise(Fault::InThePast { requested: time });
        }
    }
}

#[cold]
fn bad_distribution(distribution: impl std::fmt::Debug) -> Fault {
    Fault::BadDistribution { distribution: format!("{distribution:?}") }
}

impl<T> std::fmt::Debug for Context<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").field("id", &self.me).field("now", &self.view.now).finish_non_exhaustive()
    }
}
