//! A task graph with costs.
//!
//! Invariant: every edge leads from a lower index to a higher one, so there is no cycle.

/// One end of an edge. Its cost is paid only if the two tasks run on different processors.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub task: usize,
    pub cost: u64,
}

#[derive(Clone)]
pub(crate) struct Dag {
    costs: Vec<u64>,
    before: Vec<Vec<Edge>>,
    after: Vec<Vec<Edge>>,
}

impl Dag {
    /// Edges are `(from, to, cost)`.
    pub fn new(costs: Vec<u64>, edges: impl IntoIterator<Item = (usize, usize, u64)>) -> Self {
        let mut dag =
            Self { before: vec![Vec::new(); costs.len()], after: vec![Vec::new(); costs.len()], costs };
        for (from, to, cost) in edges {
            assert!(from < to, "tasks are numbered in an order that respects the edges");
            dag.before[to].push(Edge { task: from, cost });
            dag.after[from].push(Edge { task: to, cost });
        }
        dag
    }

    pub fn len(&self) -> usize {
        self.costs.len()
    }

    pub fn cost(&self, task: usize) -> u64 {
        self.costs[task]
    }

    pub fn before(&self, task: usize) -> &[Edge] {
        &self.before[task]
    }

    pub fn after(&self, task: usize) -> &[Edge] {
        &self.after[task]
    }

    /// For each task, the longest path from its start to the graph's end.
    pub fn levels(&self, with_edges: bool) -> Vec<u64> {
        let mut levels = vec![0; self.len()];
        for task in (0..self.len()).rev() {
            let via = |edge: &Edge| levels[edge.task] + if with_edges { edge.cost } else { 0 };
            levels[task] = self.costs[task] + self.after[task].iter().map(via).max().unwrap_or(0);
        }
        levels
    }

    /// No schedule is shorter than the critical path, or than an even share of the work.
    pub fn lower_bound(&self, processors: usize) -> u64 {
        let share = self.costs.iter().sum::<u64>().div_ceil(processors as u64);
        self.levels(false).into_iter().fold(share, u64::max)
    }
}

#[cfg(test)]
pub(crate) fn random_dag(seed: u64) -> Dag {
    let mut random = crate::Random::new(seed);
    let (tasks, density) = (random.draw(0..25), random.draw(0.0..0.4));
    let costs = (0..tasks).map(|_| random.draw(0..100)).collect();
    let pairs = (0..tasks).flat_map(|to| (0..to).map(move |from| (from, to)));
    let edge = |(from, to)| random.draw(crate::Chance(density)).then(|| (from, to, random.draw(0..30)));
    Dag::new(costs, pairs.filter_map(edge))
}
