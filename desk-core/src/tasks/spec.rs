//! What the runtime knows about one task.

use std::borrow::Cow;
use std::time::Duration;

use super::Event;
use crate::platform::Instant;

/// Which ready task goes first, among those with the same priority and deadline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// The task with the longest chain of work behind it goes first. Where the genetic scheduler finds a
    /// shorter schedule from the measured costs, each thread follows one of its lists instead.
    #[default]
    Planned,
    /// The task that became ready last goes first.
    Lifo,
    /// The task that became ready first goes first.
    Fifo,
}

#[derive(Default)]
pub(crate) struct Spec {
    pub name: Cow<'static, str>,
    pub successors: Vec<u32>,
    pub predecessors: u32,
    pub priority: i32,
    /// Higher for a task with a longer chain of work behind it.
    pub urgency: u32,
    pub deadline: Option<Duration>,
    /// How long after the start of a run the task may start.
    pub delay: Option<Duration>,
    pub events: Vec<Event>,
    pub resources: Vec<usize>,
    /// Whether only the calling thread may run the task.
    pub is_pinned: bool,
    /// Whether the task shares its work with idle threads by itself, as a kind that is split does.
    pub is_divisible: bool,
    /// In nanoseconds: a hint at first, and then a running average.
    pub cost: Option<u64>,
    pub gpu_cost: Option<u64>,
    /// The nanoseconds that the task's result takes to move to or from the GPU.
    pub transfer: u64,
    pub has_gpu_form: bool,
    /// Whether the GPU form is the one to use in this run.
    pub is_on_gpu: bool,
}

impl Spec {
    /// Whether the task waits for a time or an event.
    #[inline]
    pub fn waits(&self) -> bool {
        self.delay.is_some() || !self.events.is_empty()
    }

    /// Whether one thread may run the task at any point after its predecessors.
    pub fn is_plain(&self) -> bool {
        !self.waits() && !self.has_gpu_form && self.priority == 0 && self.deadline.is_none()
    }

    /// Whether the task's time has come and its events are set, in a run that started at `began`.
    pub fn is_due(&self, began: Instant) -> bool {
        self.delay.is_none_or(|delay| began.elapsed() >= delay) && self.events.iter().all(Event::is_set)
    }

    /// Whether each of the task's forms has a cost.
    pub fn is_measured(&self) -> bool {
        self.cost.is_some() && (self.gpu_cost.is_some() || !self.has_gpu_form)
    }
}
