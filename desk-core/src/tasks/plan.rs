//! The schedule of a graph that is run again and again.
//!
//! A new shape starts at once on list scheduling: the task with the most behind it goes first. The genetic
//! search improves on that on an idle worker, in slices so short that a frame never waits for one, and
//! starts over when the measured costs drift.

use std::sync::{Arc, Mutex};

use super::Pool;
use super::runtime::{GraphError, Spec};
use crate::base::lock::lock;
use crate::tasks::schedule::{Dag, DagError, Schedule, Search};

/// Tasks that one slice of the search decodes. A larger graph stays on list scheduling.
const SLICE: usize = 1000;
const EVALUATIONS: u64 = 2000;
/// What a result costs to reach another core, in nanoseconds.
const HANDOVER: u64 = 5_000;

#[derive(Default)]
pub(super) struct Plan {
    /// With the costs that it was planned for. `None` until the shape has been checked.
    pub dag: Option<Dag>,
    /// The threads that the search was for, or zero.
    threads: usize,
    found: Arc<Mutex<Option<Arc<Schedule>>>>,
    /// That of the last run.
    pub used: Option<Arc<Schedule>>,
    pub searches: u64,
}

impl Plan {
    pub fn forget(&mut self) {
        self.dag = None;
    }

    /// Checks the shape if it is new. Gives the best schedule so far for `pool`, if one is wanted.
    pub fn prepare(
        &mut self,
        specs: &mut [Spec],
        pool: Option<&Pool>,
    ) -> Result<Option<Arc<Schedule>>, GraphError> {
        let cost = |spec: &Spec| spec.cost.unwrap_or(1).min(1 << 36);
        let gpu_cost =
            |spec: &Spec| spec.gpu_cost.map(|cost| cost.min(1 << 36)).filter(|_| spec.has_gpu_form);
        let has_drifted = |dag: &Dag, pool: &Pool| {
            let drift = |(task, spec): (usize, &Spec)| {
                let on_gpu = gpu_cost(spec).unwrap_or(0).abs_diff(dag.gpu_cost(task).unwrap_or(0));
                cost(spec).abs_diff(dag.cost(task)) + on_gpu
            };
            let drift: u64 = specs.iter().enumerate().map(drift).sum();
            3 * drift > specs.iter().map(cost).sum() || self.threads != pool.active()
        };
        if self.dag.as_ref().is_none_or(|dag| pool.is_some_and(|pool| has_drifted(dag, pool))) {
            let edges = specs.iter().enumerate().flat_map(|(from, spec)| {
                spec.successors.iter().map(move |&to| (from, to as usize, HANDOVER))
            });
            let dag = Dag::new(specs.iter().map(cost).collect(), edges);
            let form = |task: usize| (gpu_cost(&specs[task]), specs[task].transfer.min(1 << 30));
            let dag = dag.and_then(|dag| dag.with_gpu(form)).map_err(|error| {
                let tasks = if let DagError::Cycle(tasks) = error { tasks } else { Vec::new() };
                GraphError::Cycle(tasks.into_iter().map(|task| specs[task].name.to_string()).collect())
            })?;
            let levels = dag.levels(false);
            let shift = levels.iter().max().map_or(0, |most| 32_u32.saturating_sub(most.leading_zeros()));
            specs.iter_mut().zip(levels).for_each(|(spec, level)| spec.urgency = (level >> shift) as u32);
            (self.found, self.threads) = (Arc::default(), pool.map_or(0, Pool::active));
            let is_measured =
                |spec: &Spec| spec.cost.is_some() && (spec.gpu_cost.is_some() || !spec.has_gpu_form);
            match pool.filter(|_| specs.len() <= SLICE) {
                Some(pool) if specs.iter().all(is_measured) => self.search(dag.clone(), pool),
                // The next run plans again.
                Some(_) => self.threads = 0,
                None => {}
            }
            self.dag = Some(dag);
        }
        self.used = pool.and_then(|_| lock(&self.found).clone());
        Ok(self.used.clone())
    }

    fn search(&mut self, dag: Dag, pool: &Pool) {
        self.searches += 1;
        let (published, threads, seed, slice) =
            (Arc::downgrade(&self.found), self.threads, self.searches, SLICE / dag.tasks().max(1));
        let (mut dag, mut search) = (Some(dag), None);
        pool.in_background(move || {
            let Some(published) = published.upgrade() else { return false };
            search = search.take().or_else(|| dag.take().map(|dag| Search::new(dag, threads, seed)));
            let Some(search) = &mut search else { return false };
            let (more, mut published) = (search.run(slice.clamp(3, 32) as u64), lock(&published));
            if published.as_ref().is_none_or(|old| search.best().makespan() < old.makespan()) {
                *published = Some(Arc::new(search.best().clone()));
            }
            more && search.evaluations() < EVALUATIONS
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};
    use std::sync::Barrier;

    use super::*;
    use crate::tasks::Runtime;

    fn runtime(costs: &[u64]) -> Runtime {
        let mut runtime = Runtime::default();
        for cost in costs {
            let task = runtime.add("task".into());
            runtime.specs[task as usize].cost = Some(1_000_000 * cost);
        }
        runtime
    }

    /// The search holds a weak reference until it ends.
    fn settled(runtime: &mut Runtime, pool: &Pool) -> Arc<Schedule> {
        runtime.plan.prepare(&mut runtime.specs, Some(pool)).unwrap();
        while Arc::weak_count(&runtime.plan.found) > 0 {
            std::thread::yield_now();
        }
        runtime.plan.prepare(&mut runtime.specs, Some(pool)).unwrap().unwrap()
    }

    #[test]
    fn a_run_never_waits_for_the_search_which_starts_over_when_costs_drift() {
        let (pool, mut runtime) = (Pool::new(2), runtime(&[3, 3, 2, 2, 2]));
        let (release, held) = crossbeam_channel::bounded::<()>(0);
        pool.in_background(move || held.recv().is_ok());
        assert_eq!(runtime.plan.prepare(&mut runtime.specs, Some(&pool)), Ok(None));
        drop(release);
        assert_eq!(settled(&mut runtime, &pool).makespan(), 6_000_000);
        runtime.specs[0].cost = Some(4_000_000);
        assert_eq!((settled(&mut runtime, &pool).makespan(), runtime.searches()), (6_000_000, 1));
        runtime.specs[0].cost = Some(30_000_000);
        assert_eq!((settled(&mut runtime, &pool).makespan(), runtime.searches()), (30_000_000, 2));
    }

    #[test]
    fn workers_follow_the_schedules_lists() {
        let (pool, mut runtime) = (Pool::new(2), runtime(&[21, 22, 23, 24, 25, 26, 27, 36]));
        let schedule = settled(&mut runtime, &pool);
        assert!(schedule.lists().iter().all(|list| list.len() == 4));
        // In lockstep, neither thread runs out of its own tasks early.
        let (lockstep, ran) = (Barrier::new(2), Mutex::new(HashMap::<_, Vec<_>>::new()));
        let outcome = runtime.run(&pool, &|_, task, _| {
            lock(&ran).entry(Pool::worker()).or_default().push(task as usize);
            lockstep.wait();
            true
        });
        let ran: HashSet<_> = ran.into_inner().unwrap().into_values().collect();
        assert_eq!((outcome, ran), (Ok(()), schedule.lists().iter().cloned().collect()));
    }
}
