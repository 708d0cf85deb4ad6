//! From genes to a schedule.
//!
//! Invariant: a genome's order holds every task once, after its predecessors. Any choice of
//! processors then decodes to a valid schedule.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;
use priority_queue::PriorityQueue;

use super::Dag;

/// A processor gene that leaves the choice to the decoder: wherever the task can start first.
pub(super) const ANY: usize = usize::MAX;

#[derive(Clone)]
pub(super) struct Genome {
    pub order: Vec<usize>,
    /// By task.
    pub processors: Vec<usize>,
}

impl Genome {
    /// List scheduling: of the ready tasks, the one of highest priority goes next.
    pub fn by_priority(dag: &Dag, mut priority: impl FnMut(usize) -> f64) -> Self {
        let mut waiting: Vec<_> = (0..dag.len()).map(|task| dag.before(task).len()).collect();
        let mut rank = |task| (task, (OrderedFloat(priority(task)), Reverse(task)));
        let mut ready: PriorityQueue<_, _> =
            (0..dag.len()).filter(|&task| waiting[task] == 0).map(&mut rank).collect();
        let mut order = Vec::with_capacity(dag.len());
        while let Some((task, _)) = ready.pop() {
            order.push(task);
            for edge in dag.after(task) {
                waiting[edge.task] -= 1;
                ready.extend((waiting[edge.task] == 0).then(|| rank(edge.task)));
            }
        }
        Self { order, processors: vec![ANY; dag.len()] }
    }
}

/// Works out start times. It keeps its buffers, since a search decodes thousands of genomes.
pub(super) struct Decoder {
    free_at: Vec<u64>,
    /// By task: its processor and its start.
    placed: Vec<(usize, u64)>,
}

impl Decoder {
    pub fn new(dag: &Dag, processors: usize) -> Self {
        Self { free_at: vec![0; processors], placed: vec![(0, 0); dag.len()] }
    }

    pub fn processors(&self) -> usize {
        self.free_at.len()
    }

    pub fn makespan(&mut self, dag: &Dag, genome: &Genome) -> u64 {
        self.free_at.fill(0);
        for &task in &genome.order {
            let start_on = |processor: usize| {
                let arrivals = dag.before(task).iter().map(|edge| {
                    let (there, start) = self.placed[edge.task];
                    start + dag.cost(edge.task) + if there == processor { 0 } else { edge.cost }
                });
                (arrivals.fold(self.free_at[processor], u64::max), processor)
            };
            let (start, processor) = match genome.processors[task] {
                ANY => (0..self.processors()).map(start_on).min().unwrap_or_default(),
                chosen => start_on(chosen),
            };
            self.placed[task] = (processor, start);
            self.free_at[processor] = start + dag.cost(task);
        }
        self.free_at.iter().copied().max().unwrap_or(0)
    }

    pub fn schedule(&mut self, dag: &Dag, genome: &Genome) -> Schedule {
        let makespan = self.makespan(dag, genome);
        let mut lists = vec![Vec::new(); self.processors()];
        genome.order.iter().for_each(|&task| lists[self.placed[task].0].push(task));
        lists.retain(|list| !list.is_empty());
        let mut order = genome.order.clone();
        order.sort_by_key(|&task| self.placed[task].1);
        Schedule { lists, order, makespan }
    }
}

#[derive(Clone)]
pub(crate) struct Schedule {
    lists: Vec<Vec<usize>>,
    order: Vec<usize>,
    makespan: u64,
}

impl Schedule {
    /// The tasks of each processor that has any, in running order.
    pub fn lists(&self) -> &[Vec<usize>] {
        &self.lists
    }

    /// All tasks by planned start.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn makespan(&self) -> u64 {
        self.makespan
    }
}
