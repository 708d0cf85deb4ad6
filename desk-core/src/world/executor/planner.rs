//! A task graph for each set of kinds that has shared a round.

use std::collections::HashMap;

use crate::storage::Catalog;
use crate::tasks::{Order, Runtime};

const MOST_GRAPHS: usize = 256;

#[derive(Default)]
pub(crate) struct Planner {
    pub order: Order,
    graphs: HashMap<Vec<usize>, Runtime>,
    /// By graphs that have been dropped.
    searches: u64,
}

impl Planner {
    pub fn searches(&self) -> u64 {
        self.searches + self.graphs.values().map(Runtime::searches).sum::<u64>()
    }

    pub fn graph(&mut self, kinds: &[usize], costs: Vec<u64>, catalog: &Catalog) -> &mut Runtime {
        if self.graphs.len() >= MOST_GRAPHS && !self.graphs.contains_key(kinds) {
            self.searches = self.searches();
            self.graphs.clear();
        }
        let graph = self.graphs.entry(kinds.to_vec()).or_insert_with(|| {
            let mut graph = Runtime::default();
            // The executor has already found the round to be worth threads.
            (graph.order, graph.threshold) = (self.order, 0);
            for &kind in kinds {
                let task = graph.add(catalog.kinds[kind].name.into());
                (0..task)
                    .filter(|&earlier| conflict(catalog, kinds[earlier as usize], kind))
                    .for_each(|earlier| graph.link(earlier, task));
            }
            graph
        });
        graph.specs.iter_mut().zip(costs).for_each(|(spec, cost)| spec.cost = Some(cost));
        graph
    }
}

/// Whether the order of two kinds can be told from the results.
fn conflict(catalog: &Catalog, a: usize, b: usize) -> bool {
    let (Some(of_a), Some(of_b)) = (&catalog.kinds[a].access, &catalog.kinds[b].access) else { return true };
    of_a.reads[b] || of_b.reads[a] || of_a.spawns.iter().zip(&of_b.spawns).any(|(a, b)| *a && *b)
}
