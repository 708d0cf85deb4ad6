//! A task graph with costs.
//!
//! Invariant: it has no cycle, and all its costs together fit in 62 bits.

/// One end of an edge. Its cost is paid only if the two tasks run on different processors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub task: usize,
    pub cost: u64,
}

/// Why some tasks and edges are not a [`Dag`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DagError {
    /// Each of these tasks waits for the one before it, and the first for the last.
    #[error("the tasks {0:?} wait for each other in a cycle")]
    Cycle(Vec<usize>),
    /// An edge names this task, and there are not so many.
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
    /// By task, or empty if none has a GPU form: its cost there, and that of a transfer of its result.
    gpu: Vec<(Option<u64>, u64)>,
    before: Vec<Vec<Edge>>,
    after: Vec<Vec<Edge>>,
    /// Each task after its predecessors.
    order: Vec<usize>,
}

impl Dag {
    /// An edge `(from, to, cost)` has `to` start after `from` ends, and `cost` later still if they run
    /// on different processors.
    pub fn new(
        costs: Vec<u64>,
        edges: impl IntoIterator<Item = (usize, usize, u64)>,
    ) -> Result<Self, DagError> {
        let (mut before, mut after) = (vec![Vec::new(); costs.len()], vec![Vec::new(); costs.len()]);
        let mut total: u128 = costs.iter().copied().map(u128::from).sum();
        for (from, to, cost) in edges {
            before.get_mut(to).ok_or(DagError::NoSuchTask(to))?.push(Edge { task: from, cost });
            after.get_mut(from).ok_or(DagError::NoSuchTask(from))?.push(Edge { task: to, cost });
            total += u128::from(cost);
        }
        let mut waiting: Vec<_> = before.iter().map(Vec::len).collect();
        let (mut order, mut next): (Vec<_>, _) =
            ((0..costs.len()).filter(|&task| waiting[task] == 0).collect(), 0);
        while let Some(&task) = order.get(next) {
            for edge in &after[task] {
                waiting[edge.task] -= 1;
                order.extend((waiting[edge.task] == 0).then_some(edge.task));
            }
            next += 1;
        }
        if let Some(stuck) = waiting.iter().position(|&count| count > 0) {
            return Err(DagError::Cycle(cycle(stuck, &before, &waiting)));
        }
        if total > 1 << 62 {
            Err(DagError::Overflow)
        } else {
            Ok(Self { costs, gpu: Vec::new(), before, after, order })
        }
    }

    /// Adds a GPU beside the processors. `form` gives what a task costs there, if it can run there, and what
    /// its result costs on an edge between the GPU and a processor, in either direction.
    pub fn with_gpu(mut self, form: impl FnMut(usize) -> (Option<u64>, u64)) -> Result<Self, DagError> {
        self.gpu = (0..self.tasks()).map(form).collect();
        let tasks = self.gpu.iter().flat_map(|&(cost, _)| cost).chain(self.costs.iter().copied());
        let edges = self.edges().flat_map(|(from, _, cost)| [cost, self.transfer(from)]);
        if tasks.chain(edges).map(u128::from).sum::<u128>() > 1 << 62 {
            return Err(DagError::Overflow);
        }
        if self.gpu.iter().all(|(cost, _)| cost.is_none()) {
            self.gpu.clear();
        }
        Ok(self)
    }

    pub(super) fn has_gpu(&self) -> bool {
        !self.gpu.is_empty()
    }

    /// The cost of a task on the GPU, if it can run there.
    pub fn gpu_cost(&self, task: usize) -> Option<u64> {
        self.gpu.get(task)?.0
    }

    pub(super) fn transfer(&self, task: usize) -> u64 {
        self.gpu.get(task).map_or(0, |form| form.1)
    }

    fn least_cost(&self, task: usize) -> u64 {
        self.gpu_cost(task).map_or(self.costs[task], |cost| cost.min(self.costs[task]))
    }

    /// How many tasks it has.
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

    /// With every edge turned round.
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

    /// For each task, the longest path from its start to the graph's end.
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
        let share = work.div_ceil(processors.max(1).saturating_add(self.has_gpu().into()) as u64);
        self.levels(false).into_iter().fold(share, u64::max)
    }
}

/// A task that is stuck has a predecessor that is, so walking back from one comes round.
fn cycle(mut task: usize, before: &[Vec<Edge>], waiting: &[usize]) -> Vec<usize> {
    let (mut walk, mut seen) = (Vec::new(), vec![None; before.len()]);
    while seen[task].is_none() {
        seen[task] = Some(walk.len());
        walk.push(task);
        task =
            before[task].iter().map(|edge| edge.task).find(|&earlier| waiting[earlier] > 0).unwrap_or(task);
    }
    let mut cycle = walk.split_off(seen[task].unwrap_or(0));
    cycle[1..].reverse();
    cycle
}
