//! A task graph with costs.
//!
//! Invariant: the graph has no cycle, and all its costs together fit in 62 bits.

use std::sync::Arc;

/// The most that all costs may add up to.
const MOST_COST: u128 = 1 << 62;

/// The far end of an edge. Its cost is paid only if the two tasks run on different processors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub task: usize,
    pub cost: u64,
}

/// What a task has to do with the GPU.
#[derive(Clone, Copy, Debug)]
struct GpuForm {
    /// The task's cost on the GPU, if it can run there.
    cost: Option<u64>,
    /// The cost of moving the task's result to or from the GPU.
    transfer: u64,
}

/// Why some tasks and edges are not a [`Dag`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DagError {
    /// Each of these tasks waits for the one before it, and the first for the last.
    #[error("the tasks {0:?} wait for each other in a cycle")]
    Cycle(Vec<usize>),
    /// An edge names this task, and the graph has no task with that number.
    #[error("an edge names task {0}, which does not exist")]
    NoSuchTask(usize),
    /// The costs are too large.
    #[error("the costs add up to more than 2^62")]
    Overflow,
}

/// Tasks, numbered from 0, with their costs and the edges between them.
#[derive(Clone, Debug)]
pub struct Dag {
    costs: Vec<u64>,
    /// By task. It is empty if no task can run on the GPU.
    gpu: Vec<GpuForm>,
    /// By task: the edges from its predecessors. Clones and the reversed graph share these lists.
    before: Arc<[Vec<Edge>]>,
    /// By task: the edges to its successors.
    after: Arc<[Vec<Edge>]>,
    /// A topological order: each task comes after its predecessors.
    order: Vec<usize>,
}

impl Dag {
    /// An edge `(from, to, cost)` means that `to` starts after `from` ends. If the two run on different
    /// processors, `to` waits for `cost` more.
    pub fn new(
        costs: Vec<u64>,
        edges: impl IntoIterator<Item = (usize, usize, u64)>,
    ) -> Result<Self, DagError> {
        let mut before = vec![Vec::new(); costs.len()];
        let mut after = vec![Vec::new(); costs.len()];
        let mut total: u128 = costs.iter().copied().map(u128::from).sum();
        for (from, to, cost) in edges {
            before.get_mut(to).ok_or(DagError::NoSuchTask(to))?.push(Edge { task: from, cost });
            after.get_mut(from).ok_or(DagError::NoSuchTask(from))?.push(Edge { task: to, cost });
            total += u128::from(cost);
        }
        let order = topological_order(&before, &after)?;
        if total > MOST_COST {
            return Err(DagError::Overflow);
        }
        Ok(Self { costs, gpu: Vec::new(), before: before.into(), after: after.into(), order })
    }

    /// Adds a GPU beside the processors. For each task, `form` gives two things: the task's cost on the GPU,
    /// if it can run there, and the cost of moving its result between the GPU and a processor.
    pub fn with_gpu(mut self, form: impl FnMut(usize) -> (Option<u64>, u64)) -> Result<Self, DagError> {
        self.gpu = (0..self.tasks()).map(form).map(|(cost, transfer)| GpuForm { cost, transfer }).collect();
        let task_costs = self.gpu.iter().filter_map(|form| form.cost).chain(self.costs.iter().copied());
        let edge_costs = self.edges().flat_map(|(from, _, cost)| [cost, self.transfer(from)]);
        if task_costs.chain(edge_costs).map(u128::from).sum::<u128>() > MOST_COST {
            return Err(DagError::Overflow);
        }
        if self.gpu.iter().all(|form| form.cost.is_none()) {
            self.gpu.clear();
        }
        Ok(self)
    }

    pub(crate) fn has_gpu(&self) -> bool {
        !self.gpu.is_empty()
    }

    /// The cost of a task on the GPU, if it can run there.
    pub fn gpu_cost(&self, task: usize) -> Option<u64> {
        self.gpu.get(task)?.cost
    }

    pub(super) fn transfer(&self, task: usize) -> u64 {
        self.gpu.get(task).map_or(0, |form| form.transfer)
    }

    /// The cost of a task on the GPU or on a processor.
    #[inline]
    pub(crate) fn cost_on(&self, task: usize, is_gpu: bool) -> u64 {
        match self.gpu_cost(task) {
            Some(cost) if is_gpu => cost,
            _ => self.costs[task],
        }
    }

    fn least_cost(&self, task: usize) -> u64 {
        self.gpu_cost(task).map_or(self.costs[task], |cost| cost.min(self.costs[task]))
    }

    /// How many tasks the graph has.
    pub fn tasks(&self) -> usize {
        self.costs.len()
    }

    /// The cost of a task.
    ///
    /// # Panics
    /// If there is no such task.
    pub fn cost(&self, task: usize) -> u64 {
        self.costs[task]
    }

    /// Every edge, as `(from, to, cost)`.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, u64)> {
        self.after
            .iter()
            .enumerate()
            .flat_map(|(from, edges)| edges.iter().map(move |edge| (from, edge.task, edge.cost)))
    }

    pub(crate) fn order(&self) -> &[usize] {
        &self.order
    }

    pub(crate) fn before(&self, task: usize) -> &[Edge] {
        &self.before[task]
    }

    pub(crate) fn after(&self, task: usize) -> &[Edge] {
        &self.after[task]
    }

    /// The same graph with every edge turned round.
    pub(super) fn reversed(&self) -> Self {
        let order = self.order.iter().rev().copied().collect();
        Self {
            costs: self.costs.clone(),
            gpu: self.gpu.clone(),
            before: self.after.clone(),
            after: self.before.clone(),
            order,
        }
    }

    /// For each task, its *level*: the length of the longest path from its start to the end of the graph.
    pub(crate) fn levels(&self, with_edges: bool) -> Vec<u64> {
        let mut levels = vec![0; self.tasks()];
        for &task in self.order.iter().rev() {
            let via = |edge: &Edge| levels[edge.task] + if with_edges { edge.cost } else { 0 };
            levels[task] = self.least_cost(task) + self.after[task].iter().map(via).max().unwrap_or(0);
        }
        levels
    }

    /// The longest chain of tasks, not counting the costs of edges.
    pub fn critical_path(&self) -> Vec<usize> {
        let levels = self.levels(false);
        let first = self.order.iter().rev().copied().max_by_key(|&task| levels[task]);
        std::iter::successors(first, |&task| {
            self.after[task].iter().map(|edge| edge.task).max_by_key(|&next| levels[next])
        })
        .collect()
    }

    /// No schedule is shorter than the critical path, or than an even share of the work.
    pub fn lower_bound(&self, processors: usize) -> u64 {
        let work: u64 = (0..self.tasks()).map(|task| self.least_cost(task)).sum();
        let lanes = processors.max(1).saturating_add(self.has_gpu().into());
        let even_share = work.div_ceil(lanes as u64);
        let longest_path = self.levels(false).into_iter().max().unwrap_or(0);
        even_share.max(longest_path)
    }

    /// For each task, how many predecessors it has.
    pub(super) fn predecessor_counts(&self) -> Vec<usize> {
        self.before.iter().map(Vec::len).collect()
    }
}

/// Kahn's algorithm.
fn topological_order(before: &[Vec<Edge>], after: &[Vec<Edge>]) -> Result<Vec<usize>, DagError> {
    let mut waiting: Vec<_> = before.iter().map(Vec::len).collect();
    let mut order: Vec<_> = (0..before.len()).filter(|&task| waiting[task] == 0).collect();
    let mut next = 0;
    while let Some(&task) = order.get(next) {
        for edge in &after[task] {
            waiting[edge.task] -= 1;
            if waiting[edge.task] == 0 {
                order.push(edge.task);
            }
        }
        next += 1;
    }
    match waiting.iter().position(|&count| count > 0) {
        Some(stuck) => Err(DagError::Cycle(find_cycle(stuck, before, &waiting))),
        None => Ok(order),
    }
}

/// Every task that is stuck has a predecessor that is stuck too. So a walk back from one must reach some
/// task a second time.
fn find_cycle(stuck: usize, before: &[Vec<Edge>], waiting: &[usize]) -> Vec<usize> {
    let mut walk = Vec::new();
    let mut place_in_walk = vec![None; before.len()];
    let mut task = stuck;
    let start = loop {
        if let Some(place) = place_in_walk[task] {
            break place;
        }
        place_in_walk[task] = Some(walk.len());
        walk.push(task);
        let mut predecessors = before[task].iter().map(|edge| edge.task);
        task = predecessors.find(|&earlier| waiting[earlier] > 0).expect("a stuck task waits for another");
    };
    let mut cycle = walk.split_off(start);
    // The walk went against the edges.
    cycle[1..].reverse();
    cycle
}
