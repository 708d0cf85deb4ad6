//! Waits for the units of a resource, the items of a store and the contents of a container.

use std::any::{Any, type_name};
use std::fmt;
use std::pin::Pin;
use std::task::{self, Poll, ready};
use std::time::Duration;

use super::log::Step;
use super::running::TimeIsUp;
use super::state::{Awaited, OpenWait};
use super::turn::{Turn, check_of};
use super::waits::Wait;
use super::{Proc, Process, Running};
use crate::base::error::short_name;
use crate::base::{Id, Time};
use crate::object::Context;
use crate::stats::sharing::Admission;
use crate::stats::sharing::claims::{Claim, Confirm, Outcome};
use crate::stats::sharing::visit::Pass;
use crate::stats::{Acquire, Container, Put, Resource, Take};
use crate::storage::{Message, Timer};

/// A bit in the logged answer of a request: it was served in a visit, so no wake follows. The rest is its ticket.
const AT_ONCE: u64 = 1 << 63;

/// A request to a [`Resource`](crate::stats::Resource). Awaiting it gives [`HeldUnits`].
#[must_use = "nothing is requested until it is awaited"]
pub struct Acquiring<P: Process> {
    p: Proc<P>,
    resource: Id,
    request: Acquire,
    /// The wait and the time at which it began, once the request has been sent.
    sent: Option<(Wait<P>, Time)>,
}

/// Units of a resource. They are released when this is dropped, so bind it to a name such as `_desk`: a
/// plain `_` drops it at once.
#[must_use = "the units are released as soon as this is dropped; keep them with `let _units = ..`, not `let _ = ..`"]
pub struct HeldUnits<P: Process> {
    wait: Wait<P>,
    waited: Duration,
}

/// Why a process did not get the units that it asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NotServed {
    /// Its patience ran out.
    GaveUp,
    /// The queue was at its [limit](crate::stats::Resource::queue_limit).
    QueueFull,
}

impl<P: Process> Acquiring<P> {
    /// See [`Acquire::priority`].
    pub fn priority(self, priority: i32) -> Self {
        Self { request: self.request.priority(priority), ..self }
    }

    /// See [`Acquire::units`].
    pub fn units(self, units: u32) -> Self {
        Self { request: self.request.units(units), ..self }
    }

    /// See [`Acquire::without_preempting`].
    pub fn without_preempting(self) -> Self {
        Self { request: self.request.without_preempting(), ..self }
    }

    /// Gives up after waiting this long on the process's own clock, or at once if the queue is full.
    pub async fn within(self, patience: Duration) -> Result<HeldUnits<P>, NotServed> {
        Self { request: self.request.patience(patience), ..self }.unless_full().await
    }

    /// Gives up at once if the queue is full. Without this or [`within`](Self::within), that is an error.
    pub async fn unless_full(mut self) -> Result<HeldUnits<P>, NotServed> {
        std::future::poll_fn(|context| self.poll_answer(context)).await
    }

    #[inline]
    fn poll_answer(&mut self, context: &mut task::Context) -> Poll<Result<HeldUnits<P>, NotServed>> {
        let p = self.p;
        let Some((wait, _)) = &mut self.sent else {
            let check = self.request.check() ^ self.resource.bits();
            let request = |turn: &mut Turn<P>| request_units(turn, self.resource, self.request);
            let (answer, now) = p.turn(|turn| {
                let answer = turn.step(Step::Acquire, check, request);
                turn.is_waiting = answer & AT_ONCE == 0;
                (answer, turn.now)
            });
            let wait = Wait { p, ticket: answer & !AT_ONCE };
            if answer & AT_ONCE != 0 {
                return Poll::Ready(Ok(HeldUnits { wait, waited: Duration::ZERO }));
            }
            self.sent = Some((wait, now));
            return Poll::Pending;
        };
        let outcome = ready!(Pin::new(wait).poll(context));
        let (wait, since) = self.sent.take().expect("the request was sent above");
        if outcome == Outcome::Done {
            return Poll::Ready(Ok(HeldUnits { wait, waited: p.now() - since }));
        }
        wait.close();
        Poll::Ready(Err(if outcome == Outcome::Refused { NotServed::QueueFull } else { NotServed::GaveUp }))
    }
}

impl<P: Process> Future for Acquiring<P> {
    type Output = HeldUnits<P>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context) -> Poll<HeldUnits<P>> {
        let answer = ready!(self.poll_answer(context));
        Poll::Ready(answer.unwrap_or_else(|_| {
            self.p.fail("the resource's queue is full; acquire it with `.unless_full()` or `.within(..)`")
        }))
    }
}

impl<P: Process> HeldUnits<P> {
    /// How long the request was in the queue.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Keeps the units until the process ends, however often it runs [again](Proc::again).
    pub fn keep(self) {
        self.wait.close();
    }
}

impl<P: Process> fmt::Debug for Acquiring<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Acquiring").field("request", &self.request).finish_non_exhaustive()
    }
}

impl<P: Process> fmt::Debug for HeldUnits<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HeldUnits").field("waited", &self.waited).finish_non_exhaustive()
    }
}

impl<P: Process> Proc<P> {
    /// Asks a [`Resource`] for one unit. Processes that ask in the same round with
    /// the same priority are served in the order of their creation.
    pub fn acquire(self, resource: Id) -> Acquiring<P> {
        Acquiring { p: self, resource, request: Acquire::new(), sent: None }
    }

    /// Puts an item into a [`Store`](crate::stats::Store), as soon as there is room. If the wait is withdrawn,
    /// the item is not stored.
    pub async fn put<T: Message>(self, store: Id, item: T) {
        self.put_with(store, Put::item(item)).await;
    }

    /// Takes the first item out of a [`Store`](crate::stats::Store), as soon as there is one.
    pub async fn take<T: Message>(self, store: Id) -> T {
        self.take_with(store, Take::any()).await
    }

    /// Adds to a [`Container`], as soon as there is room for the whole amount.
    pub async fn fill(self, container: Id, amount: f64) {
        self.check_is_container("fills", container);
        self.put_with(container, Put::amount(amount)).await;
    }

    /// Takes from a [`Container`], as soon as it holds the whole amount.
    pub async fn drain(self, container: Id, amount: f64) {
        self.drain_with(container, Take::amount(amount)).await;
    }

    /// As [`put`](Self::put) or [`fill`](Self::fill), with a priority.
    pub async fn put_with<T: Message>(self, part: Id, put: Put<T>) {
        let at_once = |pass: &mut Pass, put: &Put<T>, cx: &mut Context<Running<P>>| {
            (put as &dyn Any).downcast_ref().is_some_and(|put| Container::put_directly(pass, part, put, cx))
        };
        if let Some(mut wait) =
            self.claim(Step::Put, part, put, "a store or a container of that type", at_once)
        {
            (&mut wait).await;
            self.confirm(part, wait);
        }
    }

    /// A store of numbers would take an amount for an item.
    #[inline]
    fn check_is_container(self, verb: &str, id: Id) {
        self.turn(|turn| {
            if !turn.cx.is::<Container>(id) {
                let id = turn.cx.name_of(id);
                turn.cx.fail(format!("it {verb} {id}, which is not a `Container`; check the id"));
            }
        });
    }

    /// As [`drain`](Self::drain), with a priority.
    pub async fn drain_with(self, container: Id, take: Take<f64>) {
        self.check_is_container("drains", container);
        let at_once = |pass: &mut Pass, take: &Take<f64>, cx: &mut Context<Running<P>>| {
            Container::take_directly(pass, container, take, cx)
        };
        if let Some(mut wait) = self.claim(Step::Take, container, take, "a `Container`", at_once) {
            (&mut wait).await;
            self.confirm(container, wait);
        }
    }

    /// As [`take`](Self::take), with a filter or a priority.
    pub async fn take_with<T: Message, F: Message>(self, store: Id, take: Take<F>) -> T {
        self.turn(|turn| {
            if !turn.cx.handles::<Put<T>>(store) || turn.cx.is::<Container>(store) {
                let store = turn.cx.name_of(store);
                let item = short_name(type_name::<T>());
                turn.cx
                    .fail(format!("it takes from {store}, which is not a store of `{item}`; check the id"));
            }
        });
        let mut wait = self.begin(Step::Take, check_of(&(store, &take)), |turn, ticket| {
            send_claim(turn, Step::Take, store, ticket, take, "a store with that type of filter");
            Awaited::Queue(store, Timer::default())
        });
        (&mut wait).await;
        let start = self.turn(|turn| turn.state.log.values.len());
        self.confirm(store, wait);
        self.turn(|turn| turn.read_value(start))
    }

    /// Begins a transfer. There is no wait if `at_once` has completed it.
    #[inline]
    fn claim<R: Message>(
        self,
        step: Step,
        part: Id,
        request: R,
        expected: &str,
        at_once: impl FnOnce(&mut Pass, &R, &mut Context<Running<P>>) -> bool,
    ) -> Option<Wait<P>> {
        let check = check_of(&(part, &request));
        let begin = |turn: &mut Turn<P>| {
            if turn.pass.as_mut().is_some_and(|pass| at_once(pass, &request, turn.cx)) {
                return AT_ONCE;
            }
            let ticket = turn.state.next_ticket();
            send_claim(turn, step, part, ticket, request, expected);
            turn.state.waits.push(OpenWait { ticket, on: Awaited::Queue(part, Timer::default()) });
            ticket
        };
        let answer = self.turn(|turn| turn.step(step, check, begin));
        (answer != AT_ONCE).then(|| Wait { p: self, ticket: answer })
    }

    /// Completes the transfer that `part` has offered. An item that comes with it is added to the log.
    fn confirm(self, part: Id, wait: Wait<P>) {
        let ticket = wait.ticket;
        wait.close();
        self.turn(|turn| {
            turn.step(Step::Confirm, ticket, |turn| {
                if let Some(Awaited::Item(_, encoded)) = turn.state.remove_wait(ticket) {
                    turn.state.log.values.extend_from_slice(&encoded);
                }
                turn.pass = None;
                turn.cx.send(part, Confirm(ticket));
                0
            })
        });
    }
}

/// Opens the wait for a resource's units, and returns the answer to log.
fn request_units<P: Process>(turn: &mut Turn<'_, '_, P>, resource: Id, mut request: Acquire) -> u64 {
    let ticket = turn.state.next_ticket();
    let patience = request.take_patience();
    let visit = |pass| Resource::claim_directly(pass, resource, ticket, request, turn.cx);
    match turn.pass.as_mut().and_then(visit) {
        Some(Admission::Granted) => {
            turn.state.waits.push(OpenWait { ticket, on: Awaited::Granted(resource) });
            return ticket | AT_ONCE;
        }
        Some(Admission::Queued) => {}
        None => send_claim(turn, Step::Acquire, resource, ticket, request, "a `Resource`"),
    }
    let timer = patience.map_or_else(Timer::default, |patience| turn.cx.after(patience, TimeIsUp(ticket)));
    turn.state.waits.push(OpenWait { ticket, on: Awaited::Queue(resource, timer) });
    ticket
}

/// Sends a request to a part, which should be what `expected` says.
#[inline(never)]
fn send_claim<P: Process, R: Message>(
    turn: &mut Turn<'_, '_, P>,
    step: Step,
    part: Id,
    ticket: u64,
    request: R,
    expected: &str,
) {
    if !turn.cx.handles::<Claim<R>>(part) {
        let part = turn.cx.name_of(part);
        let request = short_name(type_name::<R>());
        turn.cx.fail(format!(
            "it calls {step} on {part}, which is not {expected}; check the id and `{request}`"
        ));
    }
    // The part may be gone, or only too new to be read. Watching it tells the two apart.
    if !turn.cx.exists(part) {
        turn.cx.watch(part);
    }
    turn.pass = None;
    turn.cx.send(part, Claim { ticket, seniority: turn.state.seniority, request });
}
