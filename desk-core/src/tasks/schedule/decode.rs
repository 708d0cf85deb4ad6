//! From genes to a schedule. Each task in turn takes the first gap that it fits in, as in HEFT.

use super::Dag;
use super::genome::{ANY, Genome};

/// A task looks at no more gaps of one processor than this, so that a huge graph decodes in linear time.
const MOST_GAPS: usize = 256;

/// Which processor runs each task, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    lists: Vec<Vec<usize>>,
    gpu_list: Vec<usize>,
    order: Vec<usize>,
    placed: Vec<(usize, u64)>,
    makespan: u64,
}

impl Schedule {
    /// The processor that [`place`](Self::place) gives for a task on the GPU.
    pub const GPU: usize = usize::MAX;

    /// The tasks of the [GPU](Dag::with_gpu), in running order.
    pub fn gpu_list(&self) -> &[usize] {
        &self.gpu_list
    }

    /// The tasks of each processor that has any, in running order.
    pub fn lists(&self) -> &[Vec<usize>] {
        &self.lists
    }

    /// All tasks by planned start.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The processor of a task, and when it starts.
    ///
    /// # Panics
    /// If there is no such task.
    pub fn place(&self, task: usize) -> (usize, u64) {
        self.placed[task]
    }

    /// When the last task ends.
    pub fn makespan(&self) -> u64 {
        self.makespan
    }
}

/// It keeps its buffers, since a search decodes thousands of genomes.
#[derive(Debug)]
pub(super) struct Decoder {
    /// By processor: when it is idle, in order. The last gap has no end. One of no length stays, for a
    /// task of no cost.
    gaps: Vec<Vec<(u64, u64)>>,
    /// By task: its processor and its start.
    pub placed: Vec<(usize, u64)>,
    pub ends: Vec<u64>,
    /// The count of processors, which is also the number of the GPU if there is one.
    gpu: usize,
}

impl Decoder {
    pub fn new(dag: &Dag, processors: usize) -> Self {
        let gaps = vec![Vec::new(); processors + usize::from(dag.has_gpu())];
        Self { gaps, placed: vec![(0, 0); dag.tasks()], ends: vec![0; dag.tasks()], gpu: processors }
    }

    pub fn processors(&self) -> usize {
        self.gaps.len()
    }

    /// Of processors that can finish a task equally soon, `packs` takes the one left idle the least, and
    /// otherwise the first. Without `inserts`, a task goes after all that its processor has.
    pub fn makespan(&mut self, dag: &Dag, genome: &Genome, packs: bool, inserts: bool) -> u64 {
        for gaps in &mut self.gaps {
            gaps.clear();
            gaps.push((0, u64::MAX));
        }
        let (mut makespan, mut used) = (0, 0);
        for &task in &genome.order {
            // The latest arrival and where it is from; and the latest from anywhere else, or without an edge.
            let (mut latest, mut rest) = ((0, ANY), 0);
            // The latest transfer from a processor, and from the GPU.
            let mut transfers = [0; 2];
            for edge in dag.before(task) {
                let (there, end) = (self.placed[edge.task].0, self.ends[edge.task]);
                if dag.has_gpu() {
                    let transfer = &mut transfers[usize::from(there == self.gpu)];
                    *transfer = (*transfer).max(end + edge.cost + dag.transfer(edge.task));
                }
                let (arrival, other) =
                    ((end + edge.cost, there).max(latest), (end + edge.cost, there).min(latest));
                (latest, rest) = (arrival, rest.max(end).max(if other.1 == arrival.1 { 0 } else { other.0 }));
            }
            let fit = |processor: usize| {
                let (gaps, is_gpu) = (&self.gaps[processor], processor == self.gpu);
                let cost = dag.gpu_cost(task).filter(|_| is_gpu).unwrap_or(dag.cost(task));
                let ready =
                    if processor == latest.1 { rest } else { latest.0 }.max(transfers[usize::from(!is_gpu)]);
                let last = gaps.len() - 1;
                let first = if inserts && gaps[last].0 >= ready + cost {
                    gaps.partition_point(|gap| gap.1 < ready + cost)
                } else {
                    last
                };
                let at =
                    (first..last).take(MOST_GAPS).find(|&at| gaps[at].0 + cost <= gaps[at].1).unwrap_or(last);
                (
                    gaps[at].0.max(ready) + cost,
                    if packs { ready.saturating_sub(gaps[at].0) } else { 0 },
                    processor,
                    at,
                    cost,
                )
            };
            let gpu = dag.gpu_cost(task).map(|_| self.gpu);
            let (finish, _, processor, at, cost) = match genome.processors[task] {
                chosen if chosen < self.gpu || Some(chosen) == gpu => fit(chosen),
                _ => (0..self.gpu.min(used + 1)).chain(gpu).map(fit).min().unwrap_or_default(),
            };
            let start = finish - cost;
            let end = std::mem::replace(&mut self.gaps[processor][at].1, start);
            self.gaps[processor].insert(at + 1, (start + cost, end));
            (self.placed[task], self.ends[task], makespan) =
                ((processor, start), finish, makespan.max(finish));
            used = if processor == self.gpu { used } else { used.max(processor + 1) };
        }
        makespan
    }

    /// Makes `genome`, which has just been decoded, say what came of it. Processors are numbered in the
    /// order of their first use, so that two parents mean much the same by one number.
    pub fn learn(&self, genome: &mut Genome) {
        genome.order.sort_by_key(|&task| (self.placed[task].1, self.ends[task] > self.placed[task].1));
        let (mut numbers, mut next) = (vec![ANY; self.gpu + 1], 0..);
        numbers[self.gpu] = self.gpu;
        for &task in &genome.order {
            let number = &mut numbers[self.placed[task].0];
            if *number == ANY {
                *number = next.next().unwrap_or_default();
            }
            genome.processors[task] = *number;
        }
    }

    /// For a genome that has just been decoded and has learnt.
    pub fn schedule(&self, genome: &Genome, makespan: u64) -> Schedule {
        let number = |task: usize| Some(genome.processors[task]).filter(|&processor| processor != self.gpu);
        let count = genome.order.iter().filter_map(|&task| number(task)).max().map_or(0, |last| last + 1);
        let (mut lists, mut gpu_list) = (vec![Vec::new(); count], Vec::new());
        for &task in &genome.order {
            number(task).map_or(&mut gpu_list, |processor| &mut lists[processor]).push(task);
        }
        let place = |task| (number(task).unwrap_or(Schedule::GPU), self.placed[task].1);
        let placed = (0..self.placed.len()).map(place).collect();
        Schedule { lists, gpu_list, order: genome.order.clone(), placed, makespan }
    }
}
