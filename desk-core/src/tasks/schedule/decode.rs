//! Turns a genome into a schedule. Each task in turn takes the first gap that it fits in, as in HEFT.

use super::Dag;
use super::genome::{ANY, Genome};

/// A task looks at no more gaps of one processor than this, so that a huge graph decodes in linear time.
const MOST_GAPS: usize = 256;

/// Where and when a task runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub processor: usize,
    pub start: u64,
    pub end: u64,
}

/// Which processor runs each task, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    lists: Vec<Vec<usize>>,
    gpu_list: Vec<usize>,
    order: Vec<usize>,
    /// By task.
    places: Vec<Place>,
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
        (self.processor(task), self.start(task))
    }

    pub(crate) fn processor(&self, task: usize) -> usize {
        self.places[task].processor
    }

    pub(crate) fn start(&self, task: usize) -> u64 {
        self.places[task].start
    }

    /// When the last task ends.
    pub fn makespan(&self) -> u64 {
        self.makespan
    }
}

/// How the decoder chooses among the places that a genome leaves open.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Of the processors that can finish a task equally soon, take the one that is left idle the least,
    /// rather than the first.
    pub packs: bool,
    /// Let a task fill an earlier gap, rather than always follow its processor's last task.
    pub inserts: bool,
}

impl Style {
    /// What the search uses for all but its first individuals.
    pub const TIGHT: Self = Self { packs: true, inserts: true };
}

/// A stretch of time in which a processor is idle.
#[derive(Clone, Copy, Debug)]
struct Gap {
    start: u64,
    end: u64,
}

/// When the results of a task's predecessors can reach it.
struct Arrivals {
    /// When the last result arrives, if it has to cross an edge, and the processor that it comes from.
    latest: u64,
    latest_from: usize,
    /// When all results have arrived on the processor `latest_from`.
    at_latest_from: u64,
    /// When the last result from a processor has been moved to the GPU.
    to_gpu: u64,
    /// When the last result from the GPU has been moved to a processor.
    from_gpu: u64,
}

impl Arrivals {
    #[inline]
    fn ready_on(&self, processor: usize, is_gpu: bool) -> u64 {
        let over_edges = if processor == self.latest_from { self.at_latest_from } else { self.latest };
        over_edges.max(if is_gpu { self.to_gpu } else { self.from_gpu })
    }
}

/// A place that a task could take. The least is the best, and the fields are compared from the top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    end: u64,
    idle_before: u64,
    processor: usize,
    gap: usize,
    start: u64,
}

/// The decoder keeps its buffers, because a search decodes thousands of genomes.
#[derive(Debug)]
pub(super) struct Decoder {
    /// By processor, in order of time. The last gap has no end. A gap of no length is kept, because a task
    /// of no cost fits in it.
    gaps: Vec<Vec<Gap>>,
    /// By task, for the genome that was decoded last.
    pub places: Vec<Place>,
    /// The number of the GPU, if there is one. It equals the count of ordinary processors.
    gpu: usize,
}

impl Decoder {
    pub fn new(dag: &Dag, processors: usize) -> Self {
        let gaps = vec![Vec::new(); processors + usize::from(dag.has_gpu())];
        Self { gaps, places: vec![Place::default(); dag.tasks()], gpu: processors }
    }

    /// How many processors there are, with the GPU.
    pub fn processors(&self) -> usize {
        self.gaps.len()
    }

    /// Places every task, and gives the makespan.
    pub fn decode(&mut self, dag: &Dag, genome: &Genome, style: Style) -> u64 {
        for gaps in &mut self.gaps {
            gaps.clear();
            gaps.push(Gap { start: 0, end: u64::MAX });
        }
        let mut makespan = 0;
        let mut processors_used = 0;
        for &task in &genome.order {
            let arrivals = self.arrivals(dag, task);
            let fit_on = |processor| self.fit(dag, task, processor, &arrivals, style);
            let gpu = dag.gpu_cost(task).map(|_| self.gpu);
            let gene = genome.processors[task];
            let fit = if gene < self.gpu || Some(gene) == gpu {
                fit_on(gene)
            } else {
                // Unused processors are all alike, so it is enough to try one of them.
                let candidates = (0..self.gpu.min(processors_used + 1)).chain(gpu);
                candidates.map(fit_on).min().expect("there is at least one processor")
            };
            self.occupy(task, fit);
            makespan = makespan.max(fit.end);
            if fit.processor != self.gpu {
                processors_used = processors_used.max(fit.processor + 1);
            }
        }
        makespan
    }

    #[inline]
    fn arrivals(&self, dag: &Dag, task: usize) -> Arrivals {
        let mut arrivals =
            Arrivals { latest: 0, latest_from: ANY, at_latest_from: 0, to_gpu: 0, from_gpu: 0 };
        for edge in dag.before(task) {
            let Place { processor, end, .. } = self.places[edge.task];
            let arrival = end + edge.cost;
            if dag.has_gpu() {
                let moved = if processor == self.gpu { &mut arrivals.from_gpu } else { &mut arrivals.to_gpu };
                *moved = (*moved).max(arrival + dag.transfer(edge.task));
            }
            // The earlier of this arrival and the latest so far still counts on the later one's processor,
            // unless both come from that processor.
            if processor != arrivals.latest_from {
                arrivals.at_latest_from = arrivals.at_latest_from.max(arrival.min(arrivals.latest));
            }
            arrivals.at_latest_from = arrivals.at_latest_from.max(end);
            if (arrival, processor) > (arrivals.latest, arrivals.latest_from) {
                arrivals.latest = arrival;
                arrivals.latest_from = processor;
            }
        }
        arrivals
    }

    /// The earliest place for a task on one processor.
    #[inline]
    fn fit(&self, dag: &Dag, task: usize, processor: usize, arrivals: &Arrivals, style: Style) -> Fit {
        let gaps = &self.gaps[processor];
        let is_gpu = processor == self.gpu;
        let cost = dag.cost_on(task, is_gpu);
        let ready = arrivals.ready_on(processor, is_gpu);

        let last = gaps.len() - 1;
        let mut gap = last;
        if style.inserts && gaps[last].start >= ready + cost {
            let first = gaps.partition_point(|gap| gap.end < ready + cost);
            let is_long_enough = |&at: &usize| gaps[at].start + cost <= gaps[at].end;
            gap = (first..last).take(MOST_GAPS).find(is_long_enough).unwrap_or(last);
        }
        let start = gaps[gap].start.max(ready);
        let idle_before = if style.packs { start - gaps[gap].start } else { 0 };
        Fit { end: start + cost, idle_before, processor, gap, start }
    }

    /// Splits the gap around the task.
    #[inline]
    fn occupy(&mut self, task: usize, fit: Fit) {
        let gaps = &mut self.gaps[fit.processor];
        let rest = Gap { start: fit.end, end: gaps[fit.gap].end };
        gaps[fit.gap].end = fit.start;
        gaps.insert(fit.gap + 1, rest);
        self.places[task] = Place { processor: fit.processor, start: fit.start, end: fit.end };
    }

    /// Writes the result of the last decoding back into its genome. Processors are numbered in the order of
    /// their first use, so that one number means much the same in two parents.
    pub fn write_back(&self, genome: &mut Genome) {
        genome.order.sort_by_key(|&task| {
            let Place { start, end, .. } = self.places[task];
            // A task of no cost goes before another that starts at the same time.
            (start, end > start)
        });
        let mut numbers = vec![ANY; self.gpu + 1];
        numbers[self.gpu] = self.gpu;
        let mut next_number = 0;
        for &task in &genome.order {
            let number = &mut numbers[self.places[task].processor];
            if *number == ANY {
                *number = next_number;
                next_number += 1;
            }
            genome.processors[task] = *number;
        }
    }

    /// The schedule of a genome that has just been decoded and [written back](Self::write_back).
    pub fn schedule(&self, genome: &Genome, makespan: u64) -> Schedule {
        let mut lists: Vec<Vec<usize>> = Vec::new();
        let mut gpu_list = Vec::new();
        let mut places = self.places.clone();
        for &task in &genome.order {
            let processor = genome.processors[task];
            if processor == self.gpu {
                places[task].processor = Schedule::GPU;
                gpu_list.push(task);
            } else {
                places[task].processor = processor;
                lists.resize(lists.len().max(processor + 1), Vec::new());
                lists[processor].push(task);
            }
        }
        Schedule { lists, gpu_list, order: genome.order.clone(), places, makespan }
    }
}
