//! The object that runs a process: its handlers wake the code, and rebuild the future first if it is missing.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{self, Poll, Waker};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::log::{Entry, Step};
use super::state::{Awaited, BoxedState, Letter, OpenWait, PendingInterrupt};
use super::turn::{Cursor, Scratch, Turn};
use super::{Proc, Process, scope, visits};
use crate::base::error::short_name;
use crate::base::{Error, Id, Time};
use crate::format;
use crate::object::{Context, Kind, Object};
use crate::stats::Resource;
use crate::stats::sharing::claims::{Answer, Delivery, GiveUp, Outcome};
use crate::stats::sharing::visit::Pass;
use crate::storage::{Gone, Message, Timer};
use crate::world::{World, WorldBuilder};

/// The most messages, and the most interrupts, that may wait for one process to take them.
const MOST_UNREAD: usize = 1 << 20;
/// Code that starts from the top this often without waiting is treated as an endless loop.
const MOST_RESTARTS: usize = 1 << 20;

/// A [`Process`] as an object in a world. Name this type wherever a kind or an object is wanted:
/// `world.all::<Running<Customer>>()`, `cx.spawn_child(Running::new(Customer))`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Running<P> {
    fields: P,
    state: BoxedState,
    #[serde(skip)]
    code: Code,
}

/// Interrupts the process that it is sent to. See [`Proc::interruptible`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interrupt;

/// The message of the timer of the wait with this ticket.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TimeIsUp(pub u64);

type BoxedFuture = Pin<Box<dyn Future<Output = ()> + Send>>;

/// The running code. It is a cache: a copy has none, and dropping it sends nothing.
#[derive(Default)]
struct Code {
    /// The mutex only makes the object `Sync`. It is never locked.
    future: Mutex<Option<BoxedFuture>>,
    scratch: Scratch,
}

impl Code {
    fn future(&mut self) -> &mut Option<BoxedFuture> {
        self.future.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Code {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(future) = self.future().take() {
            scope::discard(future);
        }
    }
}

/// Runs the code from the top until it returns without having called [`Proc::again`].
async fn live<P: Process>(mut fields: P) {
    let p = Proc(PhantomData);
    loop {
        fields.run(p).await;
        if !p.turn(|turn| restart(turn, &fields)) {
            return;
        }
    }
}

/// Makes the present fields the point to start from, if the code has asked to run again.
#[inline]
fn restart<P: Process>(turn: &mut Turn<'_, '_, P>, fields: &P) -> bool {
    if turn.replay.is_some() {
        turn.take_entry();
        turn.fail_changed(format_args!("is now the end of the process"));
    }
    if !std::mem::take(&mut turn.scratch.runs_again) {
        return false;
    }
    turn.restarts += 1;
    if turn.restarts > MOST_RESTARTS {
        turn.cx.fail(format!("it has run again {MOST_RESTARTS} times with no wait; put one in it"));
    }
    turn.fields.clone_from(fields);
    turn.state.began = turn.now;
    turn.state.log.entries.clear();
    turn.state.log.values.clear();
    true
}

#[inline]
fn poll<P: Process>(future: &mut BoxedFuture, turn: &mut Turn<'_, '_, P>) -> Poll<()> {
    turn.is_waiting = false;
    let polled = scope::lend(turn, || future.as_mut().poll(&mut task::Context::from_waker(Waker::noop())));
    if polled.is_pending() && !turn.is_waiting {
        turn.fail_foreign_wait();
    }
    polled
}

/// Makes a future, and brings it to the wait in which the log ends.
#[cold]
fn rebuild<P: Process>(turn: &mut Turn<'_, '_, P>) -> BoxedFuture {
    let mut future: BoxedFuture = Box::pin(live(turn.fields.clone()));
    turn.replay = Some(Cursor::default());
    turn.now = turn.state.began;
    // `restart` fails if the code ends during the replay.
    while poll(&mut future, turn).is_pending() {
        match turn.take_entry() {
            Some(Entry { step: Step::Wake(outcome), check: ticket, answer: time }) => {
                turn.scratch.deliver(ticket, outcome);
                turn.now = Time::from_nanos(time);
            }
            Some(_) => turn.fail_changed(format_args!("is now a wait")),
            None => break,
        }
    }
    turn.replay = None;
    turn.now = turn.cx.now();
    future
}

impl<P: Process> Running<P> {
    /// A process that will start when it is spawned.
    pub fn new(fields: P) -> Self {
        Self { fields, state: BoxedState::new(), code: Code::default() }
    }

    /// The fields as they were when the code last started from the top.
    pub fn fields(&self) -> &P {
        &self.fields
    }

    /// Polls the code. `cause` is the ticket and the outcome that it is woken for, or `None` at its start.
    fn resume(&mut self, cause: Option<(u64, Outcome)>, pass: Option<Pass>, cx: &mut Context<Self>) {
        let cached = self.code.future().take();
        let mut turn = Turn {
            fields: &mut self.fields,
            state: &mut self.state,
            scratch: &mut self.code.scratch,
            now: cx.now(),
            cx,
            pass,
            replay: None,
            is_waiting: false,
            restarts: 0,
            time_left: 0,
        };
        let mut future = match (cached, cause) {
            (Some(future), _) => future,
            (None, Some(_)) => rebuild(&mut turn),
            (None, None) => Box::pin(live(turn.fields.clone())),
        };
        if let Some((ticket, outcome)) = cause {
            turn.log(Entry { step: Step::Wake(outcome), check: ticket, answer: turn.now.as_nanos() });
            turn.scratch.deliver(ticket, outcome);
        }
        let steps_before = turn.state.log.entries.len();
        if poll(&mut future, &mut turn).is_ready() {
            return cx.despawn();
        }
        let has_moved = turn.restarts > 0 || turn.state.log.entries.len() > steps_before;
        if !has_moved && matches!(cause, Some((_, Outcome::Changed))) {
            turn.state.log.entries.pop();
        }
        *self.code.future() = Some(future);
        if cx.may_lose_objects() {
            self.watch_parts(cx);
        }
    }

    /// A part that is despawned tells those in its queue. It cannot tell one whose request is still on its way.
    fn watch_parts(&self, cx: &mut Context<Self>) {
        for wait in &self.state.waits {
            if let Awaited::Queue(part, _) = wait.on {
                cx.watch(part);
            }
        }
    }

    #[inline]
    fn wake(&mut self, ticket: u64, outcome: Outcome, cx: &mut Context<Self>) {
        if !self.state.interrupts.is_empty() {
            self.check_preemptions(cx);
        }
        self.resume(Some((ticket, outcome)), visits::pass(cx), cx);
    }

    fn check_preemptions(&self, cx: &Context<Self>) {
        let is_overlooked =
            |interrupt: &&PendingInterrupt| interrupt.lost.is_some() && interrupt.at < cx.now();
        if let Some(preemption) = self.state.interrupts.iter().find(is_overlooked) {
            cx.fail(format!(
                "it was preempted at {}, but went on as if it still held the units; wait with `p.work` or \
                 `p.interruptible` while holding units of a preemptive resource",
                preemption.at
            ));
        }
    }

    /// Has the waits for messages, interrupts and conditions look again.
    fn nudge(&mut self, cx: &mut Context<Self>) {
        self.wake(0, Outcome::Changed, cx);
    }

    fn on_time_is_up(&mut self, TimeIsUp(ticket): TimeIsUp, cx: &mut Context<Self>) {
        match self.state.remove_wait(ticket) {
            Some(Awaited::Queue(resource, _)) => self.give_up(resource, ticket, cx),
            _ => self.wake(ticket, Outcome::Done, cx),
        }
    }

    /// The patience for a claim has run out.
    fn give_up(&mut self, resource: Id, ticket: u64, cx: &mut Context<Self>) {
        if visits::pass(cx).is_some_and(|mut pass| Resource::cancel_directly(&mut pass, resource, ticket, cx))
        {
            return self.wake(ticket, Outcome::GaveUp, cx);
        }
        // The units may be granted in this very round, so the resource must decide.
        cx.send(resource, GiveUp(ticket));
        self.state.waits.push(OpenWait { ticket, on: Awaited::Queue(resource, Timer::default()) });
    }

    fn on_answer(&mut self, Answer { ticket, outcome }: Answer, cx: &mut Context<Self>) {
        // The wait may have been withdrawn while the answer was on its way.
        let Some(awaited) = self.state.wait_mut(ticket) else { return };
        // The sender may be a process that was visiting the part.
        let part = match *awaited {
            Awaited::Queue(part, patience) => {
                cx.cancel(patience);
                part
            }
            Awaited::Granted(part) => part,
            _ => cx.sender(),
        };
        match outcome {
            Outcome::Done => *awaited = Awaited::Granted(part),
            Outcome::Changed => {}
            Outcome::GaveUp | Outcome::Refused => drop(self.state.remove_wait(ticket)),
            Outcome::Preempted => {
                self.state.remove_wait(ticket);
                return self.on_interrupt(part, Some(ticket), cx);
            }
            Outcome::Gone => return self.on_gone(Gone, cx),
        }
        self.wake(ticket, outcome, cx);
    }

    fn on_delivery(&mut self, Delivery { ticket, item }: Delivery, cx: &mut Context<Self>) {
        if let Some(awaited) = self.state.wait_mut(ticket) {
            *awaited = Awaited::Item(cx.sender(), item);
            self.wake(ticket, Outcome::Done, cx);
        }
    }

    fn on_interrupt(&mut self, by: Id, lost: Option<u64>, cx: &mut Context<Self>) {
        if self.state.interrupts.len() >= MOST_UNREAD {
            cx.fail(format!("it has {MOST_UNREAD} interrupts that it has not noticed; wait with `p.work`"));
        }
        self.state.interrupts.push_back(PendingInterrupt { by, at: cx.now(), lost });
        self.nudge(cx);
    }

    fn on_message<M: Message>(&mut self, message: M, cx: &mut Context<Self>) {
        let type_name = message_name::<M>();
        if self.state.mailbox.len() >= MOST_UNREAD {
            cx.fail(format!(
                "it has {MOST_UNREAD} unread messages; receive each `{type_name}` that it is sent"
            ));
        }
        let mut encoded = ByteBuf::new();
        if let Err(cause) = format::encode(&message, &mut encoded) {
            cx.fail(format!("the message cannot be saved: {cause}"));
        }
        self.state.mailbox.push_back(Letter { type_name: type_name.into(), sender: cx.sender(), encoded });
        if self.state.waits.iter().any(|wait| matches!(&wait.on, Awaited::Message(name) if name == type_name))
        {
            self.nudge(cx);
        }
    }

    fn on_gone(&mut self, _: Gone, cx: &mut Context<Self>) {
        let gone = cx.sender();
        while let Some(wait) =
            self.state.waits.iter().find(|wait| matches!(wait.on, Awaited::End(id) if id == gone))
        {
            let ticket = wait.ticket;
            self.state.remove_wait(ticket);
            self.check_preemptions(cx);
            // It has no pass, because an earlier turn of this loop may have sent something to a part.
            self.resume(Some((ticket, Outcome::Done)), None, cx);
        }
        let is_stranded =
            |on: &Awaited| matches!(*on, Awaited::Condition(id) | Awaited::Queue(id, _) if id == gone);
        if self.state.waits.iter().any(|wait| is_stranded(&wait.on)) {
            cx.fail(format!(
                "it waits on {gone}, which has been despawned, so it would never wake; race the wait against \
                 `p.join` of that object"
            ));
        }
    }
}

/// The name by which mailboxes and saves know a type of message.
pub(super) fn message_name<M>() -> &'static str {
    short_name(type_name::<M>())
}

impl<P: Process> Object for Running<P> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(short_name(type_name::<P>()));
        kind.on("time is up", Self::on_time_is_up);
        kind.on("answer", Self::on_answer);
        kind.on("delivery", Self::on_delivery);
        kind.on("interrupt", |process, Interrupt, cx| process.on_interrupt(cx.sender(), None, cx));
        kind.on("gone", Self::on_gone);
        P::define(kind);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if self.state.tickets > 0 || !self.state.log.entries.is_empty() {
            cx.fail(
                "it is a copy of a process that has already started; spawn `Running::new(fields)` instead",
            );
        }
        let seniority = &mut self.state.seniority;
        seniority.born = cx.now();
        seniority.microstep = cx.microstep();
        seniority.spawner = cx.sender().bits();
        seniority.position += cx.event_number();
        self.state.began = cx.now();
        let pass = if cx.is_birth_of(self) { visits::pass(cx) } else { None };
        self.resume(None, pass, cx);
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        for wait in &self.state.waits {
            wait.on.withdraw(wait.ticket, &mut None, cx);
        }
    }
}

impl<P: fmt::Debug> fmt::Debug for Running<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running")
            .field("fields", &self.fields)
            .field("waits", &self.state.waits)
            .finish_non_exhaustive()
    }
}

impl<P: Process> Kind<Running<P>> {
    /// Lets the process [receive](Proc::receive) messages of type `M`. Saves know the type by its name.
    pub fn receives<M: Message>(&mut self) -> &mut Self {
        self.on(message_name::<M>(), Running::on_message::<M>)
    }
}

impl WorldBuilder {
    /// Registers a process. It is short for `kind::<Running<P>>()`.
    pub fn process<P: Process>(self) -> Self {
        self.kind::<Running<P>>()
    }
}

impl World {
    /// Spawns a process from outside. Its code starts in the next round.
    pub fn start<P: Process>(&mut self, fields: P) -> Result<Id, Error> {
        let mut process = Running::new(fields);
        process.state.seniority.position = self.unborn_count() as u64;
        self.spawn(process)
    }
}

impl<T: Object> Context<'_, T> {
    /// Spawns a process. Its code starts in the next microstep.
    pub fn start<P: Process>(&mut self, fields: P) -> Id {
        self.spawn(Running::new(fields))
    }
}
