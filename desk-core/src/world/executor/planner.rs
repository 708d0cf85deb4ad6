//! A task graph for each set of kinds that has shared a round. A graph keeps its plan from one round to the
//! next.

use std::collections::HashMap;

use crate::storage::Catalog;
use crate::tasks::{Order, Runtime};

/// A world that has had more shapes of round than this forgets them all and starts again.
const MOST_GRAPHS: usize = 256;

pub(crate) struct Planner {
    pub order: Order,
    /// Whether the executor may cut a kind into chunks.
    pub splits_kinds: bool,
    graphs: HashMap<Vec<usize>, Runtime>,
    searches_of_forgotten: u64,
}

impl Default for Planner {
    fn default() -> Self {
        Self { order: Order::default(), splits_kinds: true, graphs: HashMap::new(), searches_of_forgotten: 0 }
    }
}

impl Planner {
    /// How many times the genetic scheduler has been started.
    pub fn searches(&self) -> u64 {
        self.searches_of_forgotten + self.graphs.values().map(Runtime::searches).sum::<u64>()
    }

    /// The graph of a round. It has a task for each of `kinds`, with its cost in nanoseconds.
    pub fn graph(&mut self, kinds: &[usize], costs: Vec<u64>, catalog: &Catalog) -> &mut Runtime {
        if !self.graphs.contains_key(kinds) {
            if self.graphs.len() >= MOST_GRAPHS {
                self.searches_of_forgotten = self.searches();
                self.graphs.clear();
            }
            self.graphs.insert(kinds.to_vec(), self.new_graph(kinds, catalog));
        }
        let graph = self.graphs.get_mut(kinds).expect("the graph was there or has just been made");
        for (spec, cost) in graph.specs.iter_mut().zip(costs) {
            spec.cost = Some(cost);
        }
        graph
    }

    /// Each kind waits for the earlier kinds that it conflicts with.
    fn new_graph(&self, kinds: &[usize], catalog: &Catalog) -> Runtime {
        let mut graph = Runtime::default();
        graph.order = self.order;
        // The executor has already found the round to be worth threads.
        graph.threshold = 0;
        for &kind in kinds {
            let task = graph.add(catalog.kinds[kind].name.into());
            graph.specs[task as usize].is_divisible = self.splits_kinds && can_split(catalog, kind);
            for earlier in 0..task {
                if conflict(catalog, kinds[earlier as usize], kind) {
                    graph.link(earlier, task);
                }
            }
        }
        graph
    }
}

/// A parallel kind can be cut into chunks unless it reads its own kind.
fn can_split(catalog: &Catalog, kind: usize) -> bool {
    catalog.kinds[kind].access.as_ref().is_some_and(|access| !access.reads[kind])
}

/// Whether the results could show which of two kinds ran first.
fn conflict(catalog: &Catalog, first: usize, second: usize) -> bool {
    let (Some(of_first), Some(of_second)) = (&catalog.kinds[first].access, &catalog.kinds[second].access)
    else {
        return true;
    };
    let spawn_the_same = of_first.spawns.iter().zip(&of_second.spawns).any(|(&one, &other)| one && other);
    of_first.reads[second] || of_second.reads[first] || spawn_the_same
}
