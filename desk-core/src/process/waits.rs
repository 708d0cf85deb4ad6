//! Waits for time, for a message, for another object's end and for a condition.

use std::any::type_name;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{self, Poll};
use std::time::Duration;

use super::log::Step;
use super::running::{TimeIsUp, message_name};
use super::state::Awaited;
use super::steps::logged_id;
use super::turn::{Turn, check_of_name};
use super::{Proc, Process, scope};
use crate::base::error::short_name;
use crate::base::time::nanos;
use crate::base::{Id, Time};
use crate::object::Object;
use crate::stats::sharing::claims::{Outcome, Subscribe};
use crate::storage::Message;

/// An open wait. Awaiting it gives its outcome, and dropping it withdraws it.
pub(super) struct Wait<P: Process> {
    pub p: Proc<P>,
    pub ticket: u64,
}

impl<P: Process> Wait<P> {
    /// Ends a wait that has nothing left to withdraw.
    pub fn close(self) {
        std::mem::forget(self);
    }
}

impl<P: Process> Future for Wait<P> {
    type Output = Outcome;

    #[inline]
    fn poll(self: Pin<&mut Self>, _: &mut task::Context) -> Poll<Outcome> {
        self.p.poll(|turn| turn.scratch.take_outcome(self.ticket))
    }
}

impl<P: Process> Drop for Wait<P> {
    fn drop(&mut self) {
        // After a failure the world has stopped. With no turn, it is only the cached future that goes.
        if !std::thread::panicking() {
            scope::with(|turn: &mut Turn<P>| withdraw(turn, self.ticket));
        }
    }
}

fn withdraw<P: Process>(turn: &mut Turn<'_, '_, P>, ticket: u64) {
    turn.scratch.take_outcome(ticket);
    let time_left = turn.step(Step::Release, ticket, |turn| {
        let Some(awaited) = turn.state.remove_wait(ticket) else {
            // Units that are released in the instant of their preemption need no interrupt.
            turn.state.interrupts.retain(|interrupt| interrupt.lost != Some(ticket));
            return 0;
        };
        let time_left = match awaited {
            Awaited::Hold(timer) => turn.cx.remaining(timer).map_or(0, nanos),
            _ => 0,
        };
        awaited.withdraw(ticket, &mut turn.pass, turn.cx);
        time_left
    });
    turn.time_left = turn.time_left.max(time_left);
}

impl<P: Process> Proc<P> {
    #[inline]
    pub(super) fn begin(
        self,
        step: Step,
        check: u64,
        begin: impl FnOnce(&mut Turn<P>, u64) -> Awaited,
    ) -> Wait<P> {
        Wait { p: self, ticket: self.turn(|turn| turn.begin_wait(step, check, begin)) }
    }

    /// Ready if `find` gives something. Otherwise it notes that the code is in one of its own waits.
    #[inline]
    pub(super) fn poll<V>(self, find: impl FnOnce(&mut Turn<P>) -> Option<V>) -> Poll<V> {
        self.turn(|turn| {
            let found = find(turn);
            turn.is_waiting = found.is_none();
            found.map_or(Poll::Pending, Poll::Ready)
        })
    }

    /// Waits for this long on the process's own clock. An interrupt does not end it: see [`work`](Self::work).
    pub async fn hold(self, time: Duration) {
        let mut wait = self.begin_hold(time);
        (&mut wait).await;
        wait.close();
    }

    #[inline]
    pub(super) fn begin_hold(self, time: Duration) -> Wait<P> {
        self.begin(Step::Hold, nanos(time), |turn, ticket| {
            Awaited::Hold(turn.cx.after(time, TimeIsUp(ticket)))
        })
    }

    /// Waits until the world's clock reads `time`, which is now or later.
    pub async fn hold_until(self, time: Time) {
        let mut wait = self.begin(Step::Hold, !time.as_nanos(), |turn, ticket| {
            Awaited::Hold(turn.cx.at(time, TimeIsUp(ticket)))
        });
        (&mut wait).await;
        wait.close();
    }

    pub(super) async fn timeout(self, limit: Duration) {
        let mut wait = self.begin(Step::Timeout, nanos(limit), |turn, ticket| {
            Awaited::Timeout(turn.cx.after(limit, TimeIsUp(ticket)))
        });
        (&mut wait).await;
        wait.close();
    }

    /// Waits until another process has ended, or any object has been despawned.
    pub async fn join(self, id: Id) {
        let mut wait = self.begin(Step::Join, id.bits(), |turn, _| {
            if id == turn.cx.id() {
                turn.cx.fail("it waits for its own end, so it would never wake; join another process");
            }
            turn.cx.watch(id);
            Awaited::End(id)
        });
        (&mut wait).await;
        wait.close();
    }

    /// Waits for the next message of type `M`, which [`Process::define`] must list.
    ///
    /// A message that comes while the process is doing something else is kept until it is received.
    pub async fn receive<M: Message>(self) -> M {
        let (_, message) = self.receive_with_sender().await;
        message
    }

    /// As [`receive`](Self::receive), and also returns who sent the message.
    pub async fn receive_with_sender<M: Message>(self) -> (Id, M) {
        if let Some(received) = self.turn(take_letter) {
            return received;
        }
        let name = message_name::<M>();
        let _wait = self.begin(Step::Receive, check_of_name(name), |_, _| Awaited::Message(name.into()));
        poll_fn(|_| self.poll(take_letter)).await
    }

    /// The next message of type `M`, if one has already come.
    pub fn try_receive<M: Message>(self) -> Option<M> {
        self.turn(take_letter).map(|(_, message)| message)
    }

    /// Waits until `condition` is true of the object `id`: `p.until(tank, |tank: &Container| tank.amount() < 5.0)`.
    ///
    /// The object may be a resource, a store, a container, a variable, or of any kind that is
    /// [observable](crate::Kind::observable). The condition is tested at once, and in the microstep after each
    /// change. A change that is undone before then is not seen.
    pub async fn until<U: Object>(self, id: Id, condition: impl Fn(&U) -> bool) {
        let is_met = move |turn: &mut Turn<P>, check: u64| {
            turn.look(Step::ConditionMet, check, |turn| {
                require_observable::<P, U>(turn, id);
                turn.cx.get(id).is_some_and(&condition).then_some(0)
            })
        };
        if self.turn(|turn| is_met(turn, id.bits())).is_some() {
            return;
        }
        let wait = self.begin(Step::Until, id.bits(), |turn, ticket| {
            turn.cx.watch(id);
            turn.cx.send(id, Subscribe(ticket));
            Awaited::Condition(id)
        });
        let ticket = wait.ticket;
        poll_fn(move |_| self.poll(|turn| is_met(turn, !ticket))).await;
    }
}

fn require_observable<P: Process, U: Object>(turn: &Turn<'_, '_, P>, id: Id) {
    let name = || short_name(type_name::<U>());
    if !turn.cx.is::<U>(id) {
        let id = turn.cx.name_of(id);
        turn.cx.fail(format!("it waits for a condition on {id}, which is not a `{}`; check the id", name()));
    }
    if !turn.cx.handles::<Subscribe>(id) {
        turn.cx
            .fail(format!("it waits for a condition on a `{}`; add `kind.observable(..)` to that", name()));
    }
}

/// Takes the oldest message of type `M` out of the mailbox.
fn take_letter<P: Process, M: Message>(turn: &mut Turn<'_, '_, P>) -> Option<(Id, M)> {
    let name = message_name::<M>();
    if !turn.cx.handles::<M>(turn.cx.id()) {
        turn.cx.fail(format!("it waits for a `{name}`; add `kind.receives::<{name}>()` to its `define`"));
    }
    let start = turn.state.log.values.len();
    let sender = turn.look(Step::GotMessage, check_of_name(name), |turn| {
        let index = turn.state.mailbox.iter().position(|letter| letter.type_name == name)?;
        let letter = turn.state.mailbox.remove(index)?;
        turn.state.log.values.extend_from_slice(&letter.encoded);
        Some(letter.sender.bits())
    })?;
    Some((logged_id(turn, sender), turn.read_value(start)))
}
