//! Runs the steps of a kind's sequences, and gives the kind the handlers that they need.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::Duration;

use super::steps::Step;
use super::{Advance, Sequence, Steps};
use crate::base::hash;
use crate::object::{Context, Kind, Object};
use crate::storage::{Message, Timer};

/// A sequence that takes this many steps without a wait is treated as an endless loop.
const MOST_STEPS: u32 = 10_000_000;

/// One of a kind's sequences.
pub(in crate::object) struct Program<T> {
    name: &'static str,
    field: fn(&mut T) -> &mut Sequence,
    steps: Steps<T>,
    /// For each step, a hash of the shapes of all steps up to it. It shows whether a saved position is
    /// still valid.
    shapes: Vec<u64>,
}

impl<T: Object> Kind<T> {
    /// Gives the kind a [`Sequence`]. Each object keeps its position in `field`.
    ///
    /// A saved sequence continues after a patch that changes waits, counts or what steps do, or that adds
    /// steps below the saved position. If steps were added or removed above that position, continuing is an
    /// error that names the sequence.
    pub fn sequence(
        &mut self,
        name: &'static str,
        field: fn(&mut T) -> &mut Sequence,
        steps: impl FnOnce(Steps<T>) -> Steps<T>,
    ) -> &mut Self {
        let steps = steps(Steps::new());
        let mut shapes = Vec::new();
        let mut shape = 0;
        for step in &steps.steps {
            shape = hash::fold(shape, step.shape());
            shapes.push(shape);
        }
        self.sequences.push(Program { name, field, steps, shapes });
        self
    }

    /// Adds the handlers that the sequences need, once the kind's own handlers are known.
    pub(in crate::object) fn wire_sequences(&mut self) {
        if self.sequences.is_empty() {
            return;
        }
        let programs: Arc<[Program<T>]> = std::mem::take(&mut self.sequences).into();
        let mut wired = Vec::new();
        for awaited in programs.iter().flat_map(|program| &program.steps.awaited) {
            if !wired.contains(&awaited.message) {
                wired.push(awaited.message);
                (awaited.listen)(self, awaited.name, Arc::clone(&programs));
            }
        }
        self.on("desk.sequence", move |object, Advance, cx| {
            let fired = Some(Timer { owner: Some(cx.me), count: cx.number });
            let Some(program) = programs.iter().find(|program| program.position(object).timer == fired)
            else {
                cx.fail("a running sequence is not in a field that `kind.sequence` names; stop it first")
            };
            program.resume(object, None, cx);
        });
    }
}

/// Offers each message of type `M` to the first sequence that waits for one.
pub(super) fn listen<T: Object, M: Message>(
    kind: &mut Kind<T>,
    name: &'static str,
    programs: Arc<[Program<T>]>,
) {
    kind.intercept(name, move |object, message: &mut Option<M>, cx| {
        let Some(program) = programs.iter().find(|program| program.waits_for::<M>(object, cx)) else {
            return;
        };
        if let Some(timeout) = program.position(object).timer {
            cx.cancel(timeout);
        }
        program.resume(object, Some(message), cx);
    });
}

impl<T: Object> Program<T> {
    fn position<'a>(&self, object: &'a mut T) -> &'a mut Sequence {
        (self.field)(object)
    }

    fn step(&self, index: usize) -> Option<&Step<T>> {
        self.steps.steps.get(index)
    }

    /// The index of the step in which the object waits.
    fn waiting_at(&self, object: &mut T, cx: &Context<T>) -> Option<usize> {
        let (index, shape) = self.position(object).waits_in?;
        if self.shapes.get(index as usize) != Some(&shape) {
            cx.fail(format!(
                "the steps of `{}` have changed since it was saved; keep them, and add the new ones as \
                 another sequence",
                self.name
            ));
        }
        Some(index as usize)
    }

    fn waits_for<M: Message>(&self, object: &mut T, cx: &Context<T>) -> bool {
        let step = self.waiting_at(object, cx).and_then(|index| self.step(index));
        matches!(step, Some(Step::WaitFor { message, .. }) if *message == TypeId::of::<M>())
    }

    /// Ends the current wait, and takes the steps up to the next wait.
    fn resume(&self, object: &mut T, message: Option<&mut dyn Any>, cx: &mut Context<T>) {
        let timer = self.position(object).timer;
        let mut index = 0;
        if let Some(waiting) = self.waiting_at(object, cx) {
            index = waiting + 1;
            if let Some(Step::WaitFor { answer, .. }) = self.step(waiting) {
                answer(object, message, cx);
            }
        }
        for _ in 0..MOST_STEPS {
            // A step may have stopped the sequence, restarted it, or despawned the object.
            if self.position(object).timer != timer || cx.is_doomed() {
                return;
            }
            match self.take_step(index, object, cx) {
                Some(next) => index = next,
                None => return,
            }
        }
        cx.fail(format!("`{}` has taken {MOST_STEPS} steps with no wait; put one in its loop", self.name));
    }

    /// Returns the index of the next step, or `None` if the sequence now waits or has ended.
    fn take_step(&self, index: usize, object: &mut T, cx: &mut Context<T>) -> Option<usize> {
        let Some(step) = self.step(index) else {
            *self.position(object) = Sequence::default();
            return None;
        };
        match step {
            Step::Run(act) => act(object, cx),
            Step::Wait(delay) => {
                self.wait(delay(object, cx), index, object, cx);
                return None;
            }
            Step::WaitFor { timeout, .. } => {
                self.wait(*timeout, index, object, cx);
                return None;
            }
            Step::SetTurns(times) => self.position(object).turns.push(*times),
            Step::TakeTurn { skip } => {
                let turns = &mut self.position(object).turns;
                match turns.pop() {
                    Some(left @ 1..) => turns.push(left - 1),
                    _ => return Some(index + skip + 1),
                }
            }
            Step::While { condition, skip } => {
                if !condition(object, cx) {
                    return Some(index + skip + 1);
                }
            }
            Step::JumpBack(length) => return Some(index - length),
        }
        Some(index + 1)
    }

    fn wait(&self, delay: Duration, index: usize, object: &mut T, cx: &mut Context<T>) {
        let position = self.position(object);
        position.timer = Some(cx.after(delay, Advance));
        position.waits_in = Some((index as u32, self.shapes[index]));
    }
}
