//! Waits that are made of other waits: the first or all of several, timeouts and interrupts.
//!
//! Invariant: parts are polled in the order in which they were given, so a replay takes the same steps.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{self, Poll};
use std::time::Duration;

use super::log::Step;
use super::steps::logged_id;
use super::turn::Turn;
use super::{Proc, Process};
use crate::base::Id;

/// A timeout of zero lasts this many microsteps, which is enough for a store or a container to answer.
const MICROSTEPS_TO_ANSWER: usize = 4;

/// Which of two waits ended [first](Proc::first), and what it gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum First<A, B> {
    /// The wait that was given first.
    Left(A),
    /// The wait that was given second.
    Right(B),
}

/// A wait was cut short by an interrupt or a preemption.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interrupted {
    /// Who sent the interrupt. For a preemption it is the resource.
    pub by: Id,
    /// How much time the interrupted `hold` had left. It is zero for other waits.
    pub left: Duration,
    /// Whether a resource has taken units from this process.
    pub is_preemption: bool,
}

impl<P: Process> Proc<P> {
    /// Polls one part of a combined wait, and makes sure that it does not wait for something foreign.
    fn poll_part<F: Future>(self, part: Pin<&mut F>, context: &mut task::Context) -> Poll<F::Output> {
        self.turn(|turn| turn.is_waiting = false);
        let polled = part.poll(context);
        self.turn(|turn| {
            if polled.is_pending() && !turn.is_waiting {
                turn.fail_foreign_wait();
            }
            turn.is_waiting = polled.is_pending();
        });
        polled
    }

    /// Waits for whichever of two waits ends first, and withdraws the other. A wait may be a whole `async`
    /// block or helper function, which is then dropped wherever it has got to.
    pub async fn first<A: Future, B: Future>(self, left: A, right: B) -> First<A::Output, B::Output> {
        let mut left = pin!(left);
        let mut right = pin!(right);
        poll_fn(|context| {
            if let Poll::Ready(value) = self.poll_part(left.as_mut(), context) {
                return Poll::Ready(First::Left(value));
            }
            self.poll_part(right.as_mut(), context).map(First::Right)
        })
        .await
    }

    /// Waits for whichever of these waits ends first, and withdraws the others. Returns its index and value.
    pub async fn first_of<F: Future>(self, waits: impl IntoIterator<Item = F>) -> (usize, F::Output) {
        let mut waits: Vec<Pin<Box<F>>> = waits.into_iter().map(Box::pin).collect();
        if waits.is_empty() {
            self.fail("it waits for the first of no waits, so it would never wake; give it at least one");
        }
        poll_fn(|context| {
            for (index, wait) in waits.iter_mut().enumerate() {
                if let Poll::Ready(value) = self.poll_part(wait.as_mut(), context) {
                    return Poll::Ready((index, value));
                }
            }
            Poll::Pending
        })
        .await
    }

    /// Runs two waits side by side, until both have ended.
    pub async fn all<A: Future, B: Future>(self, left: A, right: B) -> (A::Output, B::Output) {
        let mut left = pin!(left);
        let mut right = pin!(right);
        match self.first(left.as_mut(), right.as_mut()).await {
            // The right one has not begun if the left one was ready at once, and begins now.
            First::Left(value) => (value, right.await),
            First::Right(value) => (left.await, value),
        }
    }

    /// Runs these waits side by side, until all have ended. Returns their values in the order given.
    pub async fn all_of<F: Future>(self, waits: impl IntoIterator<Item = F>) -> Vec<F::Output> {
        let mut waits: Vec<Pin<Box<F>>> = waits.into_iter().map(Box::pin).collect();
        let mut values: Vec<Option<F::Output>> = waits.iter().map(|_| None).collect();
        poll_fn(|context| {
            for (wait, value) in waits.iter_mut().zip(&mut values) {
                if value.is_none()
                    && let Poll::Ready(ended) = self.poll_part(wait.as_mut(), context)
                {
                    *value = Some(ended);
                }
            }
            self.poll(|_| values.iter().all(Option::is_some).then_some(()))
        })
        .await;
        values.into_iter().flatten().collect()
    }

    /// Gives the value of `wait`, or withdraws it and gives `None` if it takes longer than `limit`.
    pub async fn within<F: Future>(self, limit: Duration, wait: F) -> Option<F::Output> {
        let timeout = async move {
            let repeats = if limit.is_zero() { MICROSTEPS_TO_ANSWER } else { 1 };
            for _ in 0..repeats {
                self.timeout(limit).await;
            }
        };
        match self.first(wait, timeout).await {
            First::Left(value) => Some(value),
            First::Right(()) => None,
        }
    }

    /// Gives the value of `wait`, or withdraws it if the process is interrupted or preempted first.
    ///
    /// An interrupt that comes during any other wait is kept, and ends the next interruptible one at once,
    /// unless that wait ends at once by itself. Where these calls are nested, the innermost gets the interrupt.
    pub async fn interruptible<F: Future>(self, wait: F) -> Result<F::Output, Interrupted> {
        match self.first(wait, self.interrupted()).await {
            First::Left(value) => Ok(value),
            First::Right(interrupted) => Err(self.with_time_left(interrupted)),
        }
    }

    /// An [interruptible](Self::interruptible) [`hold`](Self::hold).
    pub async fn work(self, time: Duration) -> Result<(), Interrupted> {
        // This takes the same steps as `interruptible(hold(time))`, with fewer polls.
        let wait = self.begin_hold(time);
        let end = |turn: &mut Turn<P>| match turn.scratch.take_outcome(wait.ticket) {
            Some(_) => Some(Ok(())),
            None => take_interrupt(turn).map(Err),
        };
        match poll_fn(|_| self.poll(end)).await {
            Ok(()) => {
                wait.close();
                Ok(())
            }
            Err(interrupted) => {
                drop(wait);
                Err(self.with_time_left(interrupted))
            }
        }
    }

    /// Adds what the holds had left that were withdrawn since the interrupt was noticed.
    fn with_time_left(self, interrupted: Interrupted) -> Interrupted {
        let left = match self.turn(|turn| turn.time_left) {
            u64::MAX => Duration::MAX,
            nanos => Duration::from_nanos(nanos),
        };
        Interrupted { left, ..interrupted }
    }

    /// Waits for the next interrupt or preemption.
    pub async fn interrupted(self) -> Interrupted {
        poll_fn(|_| self.poll(take_interrupt)).await
    }

    /// The next interrupt or preemption, if one has already come.
    pub fn try_interrupted(self) -> Option<Interrupted> {
        self.turn(take_interrupt)
    }
}

fn take_interrupt<P: Process>(turn: &mut Turn<'_, '_, P>) -> Option<Interrupted> {
    if turn.replay.is_none() && turn.state.interrupts.is_empty() {
        return None;
    }
    for (step, is_preemption) in [(Step::GotPreempted, true), (Step::GotInterrupt, false)] {
        let sender = turn.look(step, 0, |turn| {
            let interrupts = &mut turn.state.interrupts;
            let index = interrupts.iter().position(|interrupt| interrupt.lost.is_some() == is_preemption)?;
            interrupts.remove(index).map(|interrupt| interrupt.by.bits())
        });
        if let Some(sender) = sender {
            turn.time_left = 0;
            return Some(Interrupted { by: logged_id(turn, sender), left: Duration::ZERO, is_preemption });
        }
    }
    None
}
