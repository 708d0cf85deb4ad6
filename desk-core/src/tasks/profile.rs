//! What a graph's tasks did, beside what was planned.

use std::fmt::Write;
use std::time::Duration;

use super::Runtime;
use super::schedule::{Dag, Schedule};
use crate::platform::Instant;

/// One run of a graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// When the run began.
    pub began: Instant,
    /// The tasks, in the order in which they were added.
    pub tasks: Vec<TaskProfile>,
}

/// One task of a [`Profile`]. Times count from the start of the run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskProfile {
    /// The task's name.
    pub name: String,
    /// The positions of the tasks that wait for this task.
    pub successors: Vec<usize>,
    /// The [worker](super::Pool::worker) that ran the task and when the task began, or `None` if it did not run.
    pub ran: Option<(usize, Duration)>,
    /// How long the task and the tasks that it added worked.
    pub took: Duration,
    /// If the run followed a schedule: the task's list, its planned start and its estimated cost. The GPU's
    /// list comes after the threads' lists.
    pub planned: Option<(usize, Duration, Duration)>,
    /// Whether the task ran its GPU form.
    pub is_on_gpu: bool,
    /// Whether the task is on the longest chain of this run.
    pub is_critical: bool,
    /// By how much the task missed its deadline, if it did.
    pub late: Option<Duration>,
}

impl Profile {
    /// The tasks that missed their deadlines.
    pub fn missed(&self) -> impl Iterator<Item = &TaskProfile> {
        self.tasks.iter().filter(|task| task.late.is_some())
    }

    /// The graph in Graphviz's language, with each task's microseconds as its weight and the critical
    /// path in red.
    pub fn to_dot(&self) -> String {
        let mut dot = "digraph tasks {\n".to_owned();
        for (number, task) in self.tasks.iter().enumerate() {
            let name = task.name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            let weight = task.took.as_micros();
            let colour = if task.is_critical { "red" } else { "black" };
            // Writing to a string cannot fail.
            let _ = writeln!(dot, "  {number} [label=\"{name}\", weight={weight}, color={colour}];");
            for successor in &task.successors {
                let _ = writeln!(dot, "  {number} -> {successor};");
            }
        }
        dot + "}\n"
    }
}

impl Runtime {
    pub fn profile(&self) -> Profile {
        let mut tasks: Vec<_> = (0..self.specs.len()).map(|task| self.task_profile(task)).collect();
        for task in critical_path(&tasks) {
            tasks[task].is_critical = true;
        }
        Profile { began: self.began, tasks }
    }

    fn task_profile(&self, task: usize) -> TaskProfile {
        let spec = &self.specs[task];
        let timing = self.timings.get(task).copied().unwrap_or_default();
        let missed_deadline = spec.deadline.filter(|&deadline| timing.ended > deadline);
        TaskProfile {
            name: spec.name.to_string(),
            successors: spec.successors.iter().map(|&successor| successor as usize).collect(),
            ran: timing.has_run.then_some((timing.worker, timing.began)),
            took: timing.took,
            planned: self.plan.followed().map(|(schedule, dag)| planned(task, schedule, dag)),
            is_on_gpu: spec.is_on_gpu,
            is_critical: false,
            late: missed_deadline.map(|deadline| timing.ended - deadline),
        }
    }
}

/// A task's list, start and cost in a schedule.
fn planned(task: usize, schedule: &Schedule, dag: &Dag) -> (usize, Duration, Duration) {
    let (processor, start) = schedule.place(task);
    let is_on_gpu = processor == Schedule::GPU;
    let list = if is_on_gpu { schedule.lists().len() } else { processor };
    let cost = dag.cost_on(task, is_on_gpu);
    (list, Duration::from_nanos(start), Duration::from_nanos(cost))
}

/// The longest chain of tasks, by the times that they took. A graph with a cycle has none.
fn critical_path(tasks: &[TaskProfile]) -> Vec<usize> {
    let costs = tasks.iter().map(|task| task.took.as_nanos() as u64).collect();
    let edges = tasks
        .iter()
        .enumerate()
        .flat_map(|(from, task)| task.successors.iter().map(move |&to| (from, to, 0)));
    Dag::new(costs, edges).map(|dag| dag.critical_path()).unwrap_or_default()
}
