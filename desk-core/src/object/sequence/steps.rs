//! The builder that lists a sequence's steps. Loops become jumps in one flat list.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::Duration;

use super::program::{Program, listen};
use crate::object::{Context, Kind, Object};
use crate::storage::Message;

type Query<T, V> = Box<dyn Fn(&T, &Context<T>) -> V + Send + Sync>;
type Action<T> = Box<dyn Fn(&mut T, &mut Context<T>) + Send + Sync>;
/// Gets an `Option<M>` from which to take the message, or `None` after a timeout.
type Answer<T> = Box<dyn Fn(&mut T, Option<&mut dyn Any>, &mut Context<T>) + Send + Sync>;
/// Makes the kind offer one type of message to its sequences.
type Listen<T> = fn(&mut Kind<T>, &'static str, Arc<[Program<T>]>);

pub(super) enum Step<T> {
    Run(Action<T>),
    Wait(Query<T, Duration>),
    WaitFor {
        message: TypeId,
        timeout: Duration,
        answer: Answer<T>,
    },
    /// Sets the number of turns of the `repeat` that follows.
    SetTurns(u32),
    /// Uses up one turn, or skips the loop's body if no turn is left.
    TakeTurn {
        skip: usize,
    },
    /// Skips the loop's body if the condition is false.
    While {
        condition: Query<T, bool>,
        skip: usize,
    },
    /// Goes back this many steps, to the head of the loop.
    JumpBack(usize),
}

impl<T> Step<T> {
    /// A number for the step's variant. Saves hold hashes of these numbers, so they never change.
    pub fn shape(&self) -> u64 {
        match self {
            Self::Run(_) => 1,
            Self::Wait(_) => 2,
            Self::WaitFor { .. } => 3,
            Self::SetTurns(_) => 4,
            Self::TakeTurn { .. } => 5,
            Self::While { .. } => 6,
            Self::JumpBack(length) => 7 + *length as u64,
        }
    }
}

/// A type of message that some step waits for.
pub(super) struct Awaited<T> {
    pub message: TypeId,
    pub name: &'static str,
    pub listen: Listen<T>,
}

/// The steps of a [`Sequence`](crate::Sequence), top to bottom. Waits are measured on the object's own
/// [clock](Context::set_pace). A wait that would end after the end of the clock never ends.
#[must_use]
pub struct Steps<T> {
    pub(super) steps: Vec<Step<T>>,
    pub(super) awaited: Vec<Awaited<T>>,
}

impl<T: Object> Steps<T> {
    pub(super) fn new() -> Self {
        Self { steps: Vec::new(), awaited: Vec::new() }
    }

    fn then(mut self, step: Step<T>) -> Self {
        self.steps.push(step);
        self
    }

    /// Calls `act`, which can do all that a handler can.
    pub fn run(self, act: impl Fn(&mut T, &mut Context<T>) + Send + Sync + 'static) -> Self {
        self.then(Step::Run(Box::new(act)))
    }

    /// Waits for a fixed time.
    pub fn wait(self, delay: Duration) -> Self {
        self.wait_with(move |_, _| delay)
    }

    /// Waits for the time that `delay` returns when this step is reached.
    pub fn wait_with(self, delay: impl Fn(&T, &Context<T>) -> Duration + Send + Sync + 'static) -> Self {
        self.then(Step::Wait(Box::new(delay)))
    }

    /// Waits for a message of type `M` and gives it to `answer`, or gives it `None` after `timeout`.
    ///
    /// A message that arrives at any other time goes to the kind's own handler for `M`. If the kind has no
    /// such handler, the message is unhandled, and saves know its type by `name`.
    pub fn wait_for<M: Message>(
        mut self,
        name: &'static str,
        timeout: Duration,
        answer: impl Fn(&mut T, Option<M>, &mut Context<T>) + Send + Sync + 'static,
    ) -> Self {
        let message = TypeId::of::<M>();
        self.awaited.push(Awaited { message, name, listen: listen::<T, M> });
        let answer: Answer<T> = Box::new(move |object, offered, cx| {
            let taken = offered.and_then(|offered| offered.downcast_mut::<Option<M>>()?.take());
            answer(object, taken, cx);
        });
        self.then(Step::WaitFor { message, timeout, answer })
    }

    /// As [`wait_for`](Self::wait_for), with no timeout.
    pub fn receive<M: Message>(
        self,
        name: &'static str,
        answer: impl Fn(&mut T, M, &mut Context<T>) + Send + Sync + 'static,
    ) -> Self {
        self.wait_for(name, Duration::MAX, move |object, message, cx| {
            if let Some(message) = message {
                answer(object, message, cx);
            }
        })
    }

    /// Repeats the steps of `body` this many times.
    pub fn repeat(self, times: u32, body: impl FnOnce(Self) -> Self) -> Self {
        self.then(Step::SetTurns(times)).add_loop(|skip| Step::TakeTurn { skip }, body)
    }

    /// Repeats the steps of `body` while `holds` returns `true`. It is asked before each turn.
    pub fn repeat_while(
        self,
        holds: impl Fn(&T, &Context<T>) -> bool + Send + Sync + 'static,
        body: impl FnOnce(Self) -> Self,
    ) -> Self {
        self.add_loop(|skip| Step::While { condition: Box::new(holds), skip }, body)
    }

    fn add_loop(self, head: impl FnOnce(usize) -> Step<T>, body: impl FnOnce(Self) -> Self) -> Self {
        let body = body(Self::new());
        let length = body.steps.len() + 1;
        let mut all = self.then(head(length));
        all.steps.extend(body.steps);
        all.awaited.extend(body.awaited);
        all.then(Step::JumpBack(length))
    }
}

impl<T> std::fmt::Debug for Steps<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Steps").field("count", &self.steps.len()).finish_non_exhaustive()
    }
}
