//! Schedules for rounds, cached by the kinds that take part.
//!
//! A new shape starts on a list schedule at once. The genetic search improves it on an idle worker,
//! in slices so short that a frame never waits for one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::Pool;
use crate::schedule::{Dag, Schedule, Search};
use crate::state::{Catalog, lock};

const MOST_PLANS: usize = 256;
const EVALUATIONS_PER_SLICE: usize = 32;
const SLICES: usize = 64;
/// What a result costs to reach another core, in nanoseconds.
const HANDOVER: u64 = 5_000;

pub(super) struct Plan {
    pub dag: Dag,
    schedule: Arc<Mutex<Arc<Schedule>>>,
}

impl Plan {
    pub fn schedule(&self) -> Arc<Schedule> {
        Arc::clone(&lock(&self.schedule))
    }

    /// Whether the costs that it was made for are within a third of these.
    fn fits(&self, costs: &[u64]) -> bool {
        let drift: u64 =
            costs.iter().enumerate().map(|(task, cost)| cost.abs_diff(self.dag.cost(task))).sum();
        3 * drift <= costs.iter().sum()
    }
}

#[derive(Default)]
pub(super) struct Planner {
    plans: HashMap<Vec<usize>, Plan>,
    pub searches: u64,
}

impl Planner {
    pub fn plan(&mut self, kinds: &[usize], costs: Vec<u64>, catalog: &Catalog, pool: &Pool) -> &Plan {
        if !self.plans.get(kinds).is_some_and(|plan| plan.fits(&costs)) {
            if self.plans.len() >= MOST_PLANS {
                self.plans.clear();
            }
            let pairs = (0..kinds.len()).flat_map(|to| (0..to).map(move |from| (from, to, HANDOVER)));
            let dag =
                Dag::new(costs, pairs.filter(|&(from, to, _)| conflict(catalog, kinds[from], kinds[to])));
            self.searches += 1;
            self.plans.insert(kinds.to_vec(), search(dag, self.searches, pool));
        }
        &self.plans[kinds]
    }
}

/// Whether the order of two kinds can be told from the results.
fn conflict(catalog: &Catalog, a: usize, b: usize) -> bool {
    let (Some(of_a), Some(of_b)) = (&catalog.kinds[a].access, &catalog.kinds[b].access) else { return true };
    of_a.reads[b] || of_b.reads[a] || of_a.spawns.iter().zip(&of_b.spawns).any(|(a, b)| *a && *b)
}

fn search(dag: Dag, seed: u64, pool: &Pool) -> Plan {
    let mut search = Search::new(dag.clone(), pool.threads(), seed);
    let schedule = Arc::new(Mutex::new(Arc::new(search.best())));
    let (published, mut slices) = (Arc::downgrade(&schedule), 0);
    pool.in_background(move || {
        let Some(published) = published.upgrade() else { return false };
        let more = search.run(EVALUATIONS_PER_SLICE);
        let (best, mut published) = (search.best(), lock(&published));
        if best.makespan() < published.makespan() {
            *published = Arc::new(best);
        }
        slices += 1;
        more && slices < SLICES
    });
    Plan { dag, schedule }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_starts_on_a_list_schedule_and_takes_up_the_genetic_one() {
        let pool = Pool::new(2);
        let (release, held) = crossbeam_channel::bounded::<()>(0);
        pool.in_background(move || held.recv().is_ok());
        let plan = search(Dag::new(vec![3, 3, 2, 2, 2], []), 1, &pool);
        assert_eq!(plan.schedule().makespan(), 7);
        drop(release);
        // The search holds a weak reference until it ends.
        while Arc::weak_count(&plan.schedule) > 0 {
            std::thread::yield_now();
        }
        assert_eq!(plan.schedule().makespan(), 6);
    }
}
