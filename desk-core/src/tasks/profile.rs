//! What a graph's tasks did, beside what was planned.

use std::fmt::Write;
use std::time::{Duration, Instant};

use super::runtime::Runtime;
use crate::tasks::schedule::Schedule;

/// One run of a graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// When it began.
    pub began: Instant,
    /// Its tasks, in the order in which they were added.
    pub tasks: Vec<TaskProfile>,
}

/// One task of a [`Profile`]. Times count from the start of the run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskProfile {
    /// Its name.
    pub name: String,
    /// The positions of the tasks that wait for it.
    pub successors: Vec<usize>,
    /// The [worker](super::Pool::worker) that ran it and when it began, or `None` if it did not run.
    pub ran: Option<(usize, Duration)>,
    /// How long it and the tasks that it added worked.
    pub took: Duration,
    /// The list that the schedule put it on, its start there and its estimated cost, if there was one. The
    /// GPU's list comes after the threads'.
    pub planned: Option<(usize, Duration, Duration)>,
    /// Whether it ran its GPU form.
    pub is_on_gpu: bool,
    /// Whether it is on the longest chain of this run.
    pub is_critical: bool,
    /// By how much it missed its deadline, if it did.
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
            let (name, colour) = (
                task.name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"),
                if task.is_critical { "red" } else { "black" },
            );
            let _ = writeln!(
                dot,
                "  {number} [label=\"{name}\", weight={}, color={colour}];",
                task.took.as_micros()
            );
            task.successors.iter().for_each(|next| _ = writeln!(dot, "  {number} -> {next};"));
        }
        dot + "}\n"
    }
}

impl Runtime {
    pub fn profile(&self) -> Profile {
        let task = |(number, spec): (usize, &super::runtime::Spec)| {
            let (timing, nanos) =
                (self.timings.get(number).copied().unwrap_or_default(), Duration::from_nanos);
            let plan = self.plan.used.as_ref().zip(self.plan.dag.as_ref());
            TaskProfile {
                name: spec.name.to_string(),
                successors: spec.successors.iter().map(|&next| next as usize).collect(),
                ran: timing.has_run.then_some((timing.worker, timing.began)),
                took: timing.took,
                planned: plan.map(|(schedule, dag)| {
                    let (list, start) = schedule.place(number);
                    let cost =
                        dag.gpu_cost(number).filter(|_| list == Schedule::GPU).unwrap_or(dag.cost(number));
                    (list.min(schedule.lists().len()), nanos(start), nanos(cost))
                }),
                is_on_gpu: spec.is_on_gpu,
                is_critical: false,
                late: spec
                    .deadline
                    .filter(|&deadline| timing.ended > deadline)
                    .map(|deadline| timing.ended - deadline),
            }
        };
        let mut tasks: Vec<_> = self.specs.iter().enumerate().map(task).collect();
        let edges = tasks
            .iter()
            .enumerate()
            .flat_map(|(from, task)| task.successors.iter().map(move |&to| (from, to, 0)));
        let dag = crate::tasks::schedule::Dag::new(
            tasks.iter().map(|task| task.took.as_nanos() as u64).collect(),
            edges,
        );
        dag.iter()
            .flat_map(crate::tasks::schedule::Dag::critical_path)
            .for_each(|task| tasks[task].is_critical = true);
        Profile { began: self.began, tasks }
    }
}
