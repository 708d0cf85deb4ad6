//! How and when one task of a graph runs.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use super::spec::Spec;
use super::{Event, Node, Runtime};
use crate::base::time::nanos;

/// The settings of one task, from [`Graph::set`](super::Graph::set). Times count from the start of each run.
pub struct Settings<'g> {
    runtime: &'g mut Runtime,
    task: u32,
}

impl<'g> Settings<'g> {
    pub(super) fn new<T>(runtime: &'g mut Runtime, node: &Node<T>) -> Self {
        let task = node.number_in(runtime);
        Self { runtime, task }
    }
}

impl Settings<'_> {
    fn spec(&mut self) -> &mut Spec {
        &mut self.runtime.specs[self.task as usize]
    }

    /// The task starts after `first` has ended.
    ///
    /// # Panics
    /// If `first` belongs to another graph.
    pub fn after<T>(&mut self, first: &Node<T>) -> &mut Self {
        let first = first.number_in(self.runtime);
        self.runtime.link(first, self.task);
        self
    }

    /// The task never runs beside another task of this graph that uses the resource with this name.
    pub fn uses(&mut self, resource: impl Into<Cow<'static, str>>) -> &mut Self {
        let name = resource.into();
        let names = &mut self.runtime.resources;
        let number = names.iter().position(|known| *known == name).unwrap_or_else(|| {
            names.push(name);
            names.len() - 1
        });
        self.spec().resources.push(number);
        self
    }

    /// The task starts no earlier than `time`, and holds no thread meanwhile.
    pub fn not_before(&mut self, time: Duration) -> &mut Self {
        self.spec().delay = Some(time);
        self
    }

    /// The task starts only once `event` is set, and holds no thread meanwhile.
    pub fn waits_for(&mut self, event: &Event) -> &mut Self {
        event.add_bell(&self.runtime.bell);
        self.spec().events.push(event.clone());
        self
    }

    /// Of the tasks that are ready, one of higher priority goes first. The default is 0.
    pub fn priority(&mut self, priority: i32) -> &mut Self {
        self.spec().priority = priority;
        self
    }

    /// The task should have ended by `time`. Within a priority the earliest deadline goes first, and the
    /// [profile](super::Profile::missed) lists the deadlines that were missed.
    pub fn deadline(&mut self, time: Duration) -> &mut Self {
        self.spec().deadline = Some(time);
        self
    }

    /// What the task is likely to cost. The hint is used until the cost has been measured.
    pub fn cost(&mut self, hint: Duration) -> &mut Self {
        self.spec().cost = Some(nanos(hint));
        self
    }

    /// The task can also run on the GPU, which the scheduler treats as one more processor.
    /// [`Task::is_on_gpu`](super::Task::is_on_gpu) tells the task which form to run.
    ///
    /// GPU forms run one at a time on a thread of their own, so they may wait for the device while the pool
    /// goes on. `hint` is the likely cost on the GPU. Without a hint, an early run measures that cost.
    pub fn gpu_form(&mut self, hint: Option<Duration>) -> &mut Self {
        self.runtime.gpu_driver.get_or_insert_default();
        self.runtime.plan.forget();
        self.spec().has_gpu_form = true;
        self.spec().gpu_cost = hint.map(nanos);
        self
    }

    /// What the task's result costs to move to the GPU or back. The cost is paid for each task on the other
    /// side that waits for this one.
    pub fn transfer(&mut self, cost: Duration) -> &mut Self {
        self.runtime.plan.forget();
        self.spec().transfer = nanos(cost);
        self
    }

    /// The task runs on the thread that calls [`Graph::run`](super::Graph::run), such as the main thread.
    /// A GPU form of it, if that is chosen, runs on the thread that drives the GPU.
    pub fn pinned(&mut self) -> &mut Self {
        self.spec().is_pinned = true;
        self
    }
}

impl fmt::Debug for Settings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").finish_non_exhaustive()
    }
}
