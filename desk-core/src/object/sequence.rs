//! Things that an object does one after another, with waits between them.
//!
//! Invariant: the steps are code and belong to the kind. An object holds only its place in them, which is
//! plain data, so a sequence saves like anything else.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Context, Kind, Object};
use crate::base::hash;
use crate::storage::{Message, Timer};

/// A sequence that takes this many steps with no wait among them is taken to be endless.
const MOST_STEPS: u32 = 10_000_000;

/// An object's place in one of its kind's [sequences](Kind::sequence).
///
/// ```
/// use std::time::Duration;
///
/// use desk_core::{Context, Kind, Object, Sequence, Time, World};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Clone, Default, Serialize, Deserialize)]
/// struct Gun {
///     volley: Sequence,
/// }
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Hit;
///
/// impl Object for Gun {
///     fn define(kind: &mut Kind<Self>) {
///         kind.sequence("volley", |gun| &mut gun.volley, |steps| {
///             steps
///                 .wait(Duration::from_secs(2))
///                 .repeat(3, |steps| steps.run(|_, cx| cx.emit("bang")).wait(Duration::from_millis(100)))
///                 .wait_for("hit", Duration::from_secs(1), |_, hit: Option<Hit>, cx| cx.emit(hit.is_some()))
///         });
///     }
///
///     fn spawned(&mut self, cx: &mut Context<Self>) {
///         self.volley.start(cx);
///     }
/// }
///
/// let mut world = World::builder().kind::<Gun>().build()?;
/// world.spawn(Gun::default())?;
/// world.advance_to(Time::from_secs(9))?;
/// let times: Vec<_> = world.take_effects().map(|effect| effect.time).collect();
/// assert_eq!(times, [2000, 2100, 2200, 3300].map(Time::from_millis));
/// # Ok::<(), desk_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sequence {
    /// The timer that it waits on, while it runs.
    timer: Option<Timer>,
    /// The step in which it waits, and a hash of the forms of the steps up to there.
    waits_in: Option<(u32, u64)>,
    /// For each `repeat` that it is in, how many turns are left.
    turns: Vec<u32>,
}

impl Sequence {
    /// Starts it from the top in the next microstep, even if it was running.
    pub fn start<T: Object>(&mut self, cx: &mut Context<T>) {
        self.stop(cx);
        if !cx.handles::<Advance>(cx.id()) {
            cx.fail("it starts a sequence, but has none; add `kind.sequence(..)` to `define`");
        }
        self.timer = Some(cx.after(Duration::ZERO, Advance));
    }

    /// Ends it where it is.
    pub fn stop<T: Object>(&mut self, cx: &mut Context<T>) {
        std::mem::take(self).timer.map(|timer| cx.cancel(timer));
    }

    /// Whether it has been started, and has not ended.
    pub fn is_running(&self) -> bool {
        self.timer.is_some()
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Advance;

type Ask<T, V> = Box<dyn Fn(&T, &Context<T>) -> V + Send + Sync>;
type Act<T> = Box<dyn Fn(&mut T, &mut Context<T>) + Send + Sync>;
/// Is given an `Option` of the message to take, or none at the time-out.
type Answer<T> = Box<dyn Fn(&mut T, Option<&mut dyn Any>, &mut Context<T>) + Send + Sync>;
/// Has a kind offer one type of message to its sequences.
type Listen<T> = fn(&mut Kind<T>, &'static str, Arc<[Program<T>]>);

enum Step<T> {
    Run(Act<T>),
    Wait(Ask<T, Duration>),
    WaitFor {
        message: TypeId,
        timeout: Duration,
        answer: Answer<T>,
    },
    Count(u32),
    /// Skips this many steps when the turns are used up, or the condition fails.
    Turn(usize),
    While(Ask<T, bool>, usize),
    Back(usize),
}

/// The steps of a [`Sequence`], top to bottom. Waits are on the object's own [clock](Context::set_pace).
#[must_use]
pub struct Steps<T> {
    steps: Vec<Step<T>>,
    awaited: Vec<(TypeId, &'static str, Listen<T>)>,
}

impl<T: Object> Steps<T> {
    fn new() -> Self {
        Self { steps: Vec::new(), awaited: Vec::new() }
    }

    fn then(mut self, step: Step<T>) -> Self {
        self.steps.push(step);
        self
    }

    /// Does something, as a handler would.
    pub fn run(self, act: impl Fn(&mut T, &mut Context<T>) + Send + Sync + 'static) -> Self {
        self.then(Step::Run(Box::new(act)))
    }

    /// Waits.
    pub fn wait(self, delay: Duration) -> Self {
        self.wait_with(move |_, _| delay)
    }

    /// Waits as long as `delay` says when this step is reached.
    pub fn wait_with(self, delay: impl Fn(&T, &Context<T>) -> Duration + Send + Sync + 'static) -> Self {
        self.then(Step::Wait(Box::new(delay)))
    }

    /// Waits for a message of type `M` and gives it to `answer`, or gives it `None` after `timeout`. One
    /// that comes at another time goes to the kind's own handler, if it has one. If not, `name` is what saves
    /// know the message by.
    pub fn wait_for<M: Message>(
        mut self,
        name: &'static str,
        timeout: Duration,
        answer: impl Fn(&mut T, Option<M>, &mut Context<T>) + Send + Sync + 'static,
    ) -> Self {
        self.awaited.push((TypeId::of::<M>(), name, listen::<T, M>));
        let answer: Answer<T> = Box::new(move |object, message, cx| {
            answer(object, message.and_then(|message| message.downcast_mut::<Option<M>>()?.take()), cx);
        });
        self.then(Step::WaitFor { message: TypeId::of::<M>(), timeout, answer })
    }

    /// Takes some steps this many times.
    pub fn repeat(self, times: u32, body: impl FnOnce(Self) -> Self) -> Self {
        self.then(Step::Count(times)).looped(Step::Turn, body)
    }

    /// Takes some steps for as long as `holds` says so before each turn.
    pub fn repeat_while(
        self,
        holds: impl Fn(&T, &Context<T>) -> bool + Send + Sync + 'static,
        body: impl FnOnce(Self) -> Self,
    ) -> Self {
        self.looped(|skip| Step::While(Box::new(holds), skip), body)
    }

    fn looped(self, head: impl FnOnce(usize) -> Step<T>, body: impl FnOnce(Self) -> Self) -> Self {
        let Self { steps, awaited } = body(Self::new());
        let length = steps.len() + 1;
        let mut all = self.then(head(length));
        all.steps.extend(steps);
        all.awaited.extend(awaited);
        all.then(Step::Back(length))
    }
}

/// One of a kind's sequences.
pub(super) struct Program<T> {
    name: &'static str,
    field: fn(&mut T) -> &mut Sequence,
    steps: Steps<T>,
    /// For each step, a hash of the forms of all up to it. It tells that a save's place is still a place.
    forms: Vec<u64>,
}

impl<T: Object> Kind<T> {
    /// Gives the kind a [`Sequence`], whose place each object keeps in `field`.
    ///
    /// A save goes on in it after a patch that changes waits, counts or what steps do, or adds steps below
    /// its place. If steps have come or gone above that place, going on is an error that names the sequence.
    pub fn sequence(
        &mut self,
        name: &'static str,
        field: fn(&mut T) -> &mut Sequence,
        steps: impl FnOnce(Steps<T>) -> Steps<T>,
    ) -> &mut Self {
        let steps = steps(Steps::new());
        let forms = steps.steps.iter().scan(0, |forms, step| {
            let form = match step {
                Step::Run(_) => 1,
                Step::Wait(_) => 2,
                Step::WaitFor { .. } => 3,
                Step::Count(_) => 4,
                Step::Turn(_) => 5,
                Step::While(..) => 6,
                Step::Back(length) => 7 + *length as u64,
            };
            *forms = hash::fold(*forms, form);
            Some(*forms)
        });
        self.sequences.push(Program { name, field, forms: forms.collect(), steps });
        self
    }

    /// Adds the handlers that its sequences need, once its own are known.
    pub(super) fn wire_sequences(&mut self) {
        if self.sequences.is_empty() {
            return;
        }
        let (programs, mut heard): (Arc<[_]>, _) = (std::mem::take(&mut self.sequences).into(), Vec::new());
        for &(message, name, listen) in programs.iter().flat_map(|program| &program.steps.awaited) {
            if !heard.contains(&message) {
                heard.push(message);
                listen(self, name, Arc::clone(&programs));
            }
        }
        self.on("desk.sequence", move |object, Advance, cx| {
            let rang = Some(Timer { owner: Some(cx.me), count: cx.number });
            match programs.iter().find(|program| (program.field)(object).timer == rang) {
                Some(program) => program.go_on(object, None, cx),
                None => {
                    cx.fail("a running sequence is not in a field that `kind.sequence` names; stop it first")
                }
            }
        });
    }
}

fn listen<T: Object, M: Message>(kind: &mut Kind<T>, name: &'static str, programs: Arc<[Program<T>]>) {
    kind.intercept(name, move |object, message: &mut Option<M>, cx| {
        let awaits = |program: &&Program<T>| {
            matches!(program.waiting_step(object, cx), Some((_, Step::WaitFor { message, .. })) if *message == TypeId::of::<M>())
        };
        if let Some(program) = programs.iter().find(awaits) {
            (program.field)(object).timer.map(|timer| cx.cancel(timer));
            program.go_on(object, Some(message), cx);
        }
    });
}

impl<T: Object> Program<T> {
    fn waiting_step(&self, object: &mut T, cx: &Context<T>) -> Option<(usize, &Step<T>)> {
        let (at, forms) = (self.field)(object).waits_in?;
        if self.forms.get(at as usize) != Some(&forms) {
            cx.fail(format!(
                "the steps of `{}` have changed since it was saved; keep them, and add the new ones as another sequence",
                self.name
            ));
        }
        Some((at as usize, &self.steps.steps[at as usize]))
    }

    /// Ends a wait, and takes steps up to the next.
    fn go_on(&self, object: &mut T, message: Option<&mut dyn Any>, cx: &mut Context<T>) {
        let (timer, mut next) = ((self.field)(object).timer, 0);
        if let Some((at, step)) = self.waiting_step(object, cx) {
            next = at + 1;
            if let Step::WaitFor { answer, .. } = step {
                answer(object, message, cx);
            }
        }
        for _ in 0..MOST_STEPS {
            let place = (self.field)(object);
            // A step may have stopped it, started it anew, or despawned the object.
            if place.timer != timer || cx.is_doomed() {
                return;
            }
            let Some(step) = self.steps.steps.get(next) else { return *place = Sequence::default() };
            match step {
                Step::Run(act) => act(object, cx),
                Step::Wait(delay) => return self.wait(delay(object, cx), next, object, cx),
                Step::WaitFor { timeout, .. } => return self.wait(*timeout, next, object, cx),
                Step::Count(times) => place.turns.push(*times),
                Step::Turn(skip) => match place.turns.pop() {
                    Some(left @ 1..) => place.turns.push(left - 1),
                    _ => next += skip,
                },
                Step::While(holds, skip) => next += if holds(object, cx) { 0 } else { *skip },
                Step::Back(length) => {
                    next -= length;
                    continue;
                }
            }
            next += 1;
        }
        cx.fail(format!("`{}` has taken {MOST_STEPS} steps with no wait; put one in its loop", self.name));
    }

    fn wait(&self, delay: Duration, at: usize, object: &mut T, cx: &mut Context<T>) {
        let place = (self.field)(object);
        (place.timer, place.waits_in) = (Some(cx.after(delay, Advance)), Some((at as u32, self.forms[at])));
    }
}

impl<T> std::fmt::Debug for Steps<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Steps").field("count", &self.steps.len()).finish_non_exhaustive()
    }
}
