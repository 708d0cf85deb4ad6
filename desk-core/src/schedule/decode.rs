//! From genes to a schedule. Each task in turn takes the first gap that it fits in, as in HEFT.

use super::Dag;
use super::genome::{ANY, Genome};

/// A task looks at no more gaps of one processor than this, so that a huge graph decodes in linear time.
const MOST_GAPS: usize = 256;

/// Which processor runs each task, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    lists: Vec<Vec<usize>>,
    order: Vec<usize>,
    placed: Vec<(usize, u64)>,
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
}

impl Decoder {
    pub fn new(dag: &Dag, processors: usize) -> Self {
        Self { gaps: vec![Vec::new(); processors], placed: vec![(0, 0); dag.tasks()] }
    }

    pub fn processors(&self) -> usize {
        self.gaps.len()
    }

    /// Of processors that can start a task equally soon, `packs` takes the one left idle the least, and
    /// otherwise the first. Without `inserts`, a task goes after all that its processor has.
    pub fn makespan(&mut self, dag: &Dag, genome: &Genome, packs: bool, inserts: bool) -> u64 {
        for gaps in &mut self.gaps {
            gaps.clear();
            gaps.push((0, u64::MAX));
        }
        let (mut makespan, mut used) = (0, 0);
        for &task in &genome.order {
            // The latest arrival and where it is from; and the latest from anywhere else, or without an edge.
            let (cost, mut latest, mut rest) = (dag.cost(task), (0, ANY), 0);
            for edge in dag.before(task) {
                let (there, start) = self.placed[edge.task];
                let end = start + dag.cost(edge.task);
                let (arrival, other) =
                    ((end + edge.cost, there).max(latest), (end + edge.cost, there).min(latest));
                (latest, rest) = (arrival, rest.max(end).max(if other.1 == arrival.1 { 0 } else { other.0 }));
            }
            let fit = |processor: usize| {
                let (gaps, ready) =
                    (&self.gaps[processor], if processor == latest.1 { rest } else { latest.0 });
                let last = gaps.len() - 1;
                let first = if inserts && gaps[last].0 >= ready + cost {
                    gaps.partition_point(|gap| gap.1 < ready + cost)
                } else {
                    last
                };
                let at =
                    (first..last).take(MOST_GAPS).find(|&at| gaps[at].0 + cost <= gaps[at].1).unwrap_or(last);
                (
                    gaps[at].0.max(ready),
                    if packs { ready.saturating_sub(gaps[at].0) } else { 0 },
                    processor,
                    at,
                )
            };
            let (start, _, processor, at) = match genome.processors[task] {
                ANY => (0..self.processors().min(used + 1)).map(fit).min().unwrap_or_default(),
                chosen => fit(chosen),
            };
            let end = std::mem::replace(&mut self.gaps[processor][at].1, start);
            self.gaps[processor].insert(at + 1, (start + cost, end));
            (self.placed[task], makespan, used) =
                ((processor, start), makespan.max(start + cost), used.max(processor + 1));
        }
        makespan
    }

    /// Makes `genome`, which has just been decoded, say what came of it. Processors are numbered in the
    /// order of their first use, so that two parents mean much the same by one number.
    pub fn learn(&self, dag: &Dag, genome: &mut Genome) {
        genome.order.sort_by_key(|&task| (self.placed[task].1, dag.cost(task) > 0));
        let (mut numbers, mut next) = (vec![ANY; self.processors()], 0..);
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
        let mut lists = vec![Vec::new(); genome.processors.iter().max().map_or(0, |last| last + 1)];
        genome.order.iter().for_each(|&task| lists[genome.processors[task]].push(task));
        let placed = genome
            .processors
            .iter()
            .zip(&self.placed)
            .map(|(processor, placed)| (*processor, placed.1))
            .collect();
        Schedule { lists, order: genome.order.clone(), placed, makespan }
    }
}
