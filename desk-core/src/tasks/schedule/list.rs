//! List scheduling: each processor that falls free takes the ready task with the highest level.
//!
//! This is what the runtime does when it has no plan. Edges cost nothing here, and there is no GPU.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Dag;

pub(crate) struct ListSchedule {
    /// The tasks in the order in which they start.
    pub order: Vec<usize>,
    pub makespan: u64,
}

impl ListSchedule {
    pub fn new(dag: &Dag, processors: usize) -> Self {
        let levels = dag.levels(false);
        let rank = |task: usize| (levels[task], dag.after(task).len(), Reverse(task));
        let mut waiting = dag.predecessor_counts();
        let mut ready: BinaryHeap<_> =
            (0..dag.tasks()).filter(|&task| waiting[task] == 0).map(rank).collect();
        // The end and the number of each running task, earliest first.
        let mut running = BinaryHeap::new();
        let mut now = 0;
        let mut schedule = Self { order: Vec::new(), makespan: 0 };
        while schedule.order.len() < dag.tasks() {
            if running.len() < processors
                && let Some((_, _, Reverse(task))) = ready.pop()
            {
                let end = now + dag.cost(task);
                running.push(Reverse((end, task)));
                schedule.order.push(task);
                schedule.makespan = schedule.makespan.max(end);
            } else if let Some(&Reverse((end, _))) = running.peek() {
                now = end;
            }
            while let Some(&Reverse((end, task))) = running.peek()
                && end <= now
            {
                running.pop();
                for edge in dag.after(task) {
                    waiting[edge.task] -= 1;
                    if waiting[edge.task] == 0 {
                        ready.push(rank(edge.task));
                    }
                }
            }
        }
        schedule
    }
}
