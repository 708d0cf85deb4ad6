//! Sequences: steps that an object takes one after another, with waits between them.
//!
//! `steps.rs` builds the list of steps, and `program.rs` runs it.
//!
//! Invariant: the steps are code and belong to the kind. An object holds only its position in the steps,
//! which is plain data, so a sequence is saved like any other field.

mod program;
mod steps;

use std::time::Duration;

pub(super) use program::Program;
use serde::{Deserialize, Serialize};
pub use steps::Steps;

use super::{Context, Object};
use crate::storage::{Message, Timer};

/// An object's position in one of its kind's [sequences](crate::Kind::sequence).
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
    /// The timer that the sequence waits on, while it runs.
    timer: Option<Timer>,
    /// The index of the step in which it waits, and the [shape](Program::shapes) of the steps up to there.
    waits_in: Option<(u32, u64)>,
    /// For each `repeat` that it is in, how many turns are left.
    turns: Vec<u32>,
}

impl Sequence {
    /// Starts the sequence from its first step in the next microstep, even if it was running.
    pub fn start<T: Object>(&mut self, cx: &mut Context<T>) {
        self.stop(cx);
        if !cx.handles::<Advance>(cx.id()) {
            cx.fail("it starts a sequence, but has none; add `kind.sequence(..)` to `define`");
        }
        self.timer = Some(cx.after(Duration::ZERO, Advance));
    }

    /// Ends the sequence at the step that it has reached.
    pub fn stop<T: Object>(&mut self, cx: &mut Context<T>) {
        if let Some(timer) = self.timer {
            cx.cancel(timer);
        }
        *self = Self::default();
    }

    /// Whether the sequence has been started, and has not ended.
    pub fn is_running(&self) -> bool {
        self.timer.is_some()
    }
}

/// The message of a sequence's timer.
#[derive(Clone, Serialize, Deserialize)]
struct Advance;

/// Takes a message back to its sender, because no sequence was waiting for it any more.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unclaimed<M>(pub M);

/// Stands in for the kind's own handler for a message that only its sequences wait for. A sender that has
/// given something away with the message, as a resource has, gets it back.
pub(super) fn stray<T: Object, M: Message>(_: &mut T, message: M, cx: &mut Context<T>) {
    cx.count_unhandled(cx.id(), std::any::type_name::<M>());
    if cx.handles::<Unclaimed<M>>(cx.sender()) {
        cx.reply(Unclaimed(message));
    }
}
