//! The schedule of a graph that is run again and again.
//!
//! A graph starts at once on list scheduling: the task with the most work behind it goes first. That is
//! usually as good as any plan, and it needs no accurate costs. So the genetic search runs only where list
//! scheduling is clearly above the lower bound, and its schedule is followed only if it is clearly shorter.
//!
//! The search runs on an idle worker, in slices so short that a frame never waits for one. When the measured
//! costs drift, the schedule is dropped, and the search starts over once the graph has paid for the last one.

use std::sync::{Arc, Mutex, Weak};

use super::schedule::{Dag, DagError, ListSchedule, Schedule, Search};
use super::spec::Spec;
use super::{GraphError, Pool};
use crate::base::lock::lock;

/// About how many tasks one slice of the search decodes. A larger graph stays on list scheduling.
const SLICE: usize = 1000;
/// A search decodes this many schedules for each task, and at most [`MOST_EVALUATIONS`].
const EVALUATIONS_PER_TASK: u64 = 50;
const MOST_EVALUATIONS: u64 = 2000;
/// About what the search spends on one task of one schedule, in nanoseconds.
const DECODING_COST: u64 = 100;
/// Between two searches, a graph does at least this many times the work of a search.
const WORK_PER_SEARCH: u64 = 50;
/// A gain of less than one part in this many is lost in the noise of the measured costs.
const MARGIN: u64 = 50;
/// What a result costs to reach another core, in nanoseconds.
const HANDOVER: u64 = 5_000;
/// Larger costs count as these, so that no sum can overflow.
const MOST_COST: u64 = 1 << 36;
const MOST_TRANSFER: u64 = 1 << 30;

/// Where a search puts its best schedule. The search holds only a weak reference, and stops if that dies.
type Found = Mutex<Option<Arc<Schedule>>>;

#[derive(Default)]
pub(super) struct Plan {
    /// The graph with the costs that were planned for. It is `None` until the shape has been checked.
    dag: Option<Dag>,
    /// The number of threads that were planned for. It is zero if the next shared run must plan again.
    threads: usize,
    /// A search that is worth running and has not started, with the makespan that it must beat.
    makespan_to_beat: Option<u64>,
    /// The nanoseconds of work that the graph must do before another search may start.
    debt: u64,
    found: Arc<Found>,
    /// The schedule of the last run.
    followed: Option<Arc<Schedule>>,
    searches: u64,
}

impl Plan {
    /// Notes that the graph's shape has changed.
    pub fn forget(&mut self) {
        self.dag = None;
    }

    pub fn searches(&self) -> u64 {
        self.searches
    }

    /// The tasks in an order that one thread can follow, once [`prepare`](Self::prepare) has succeeded.
    pub fn line(&self) -> &[usize] {
        self.dag.as_ref().map_or(&[], Dag::order)
    }

    /// The schedule that the last run followed, and the graph that it was made for.
    pub fn followed(&self) -> Option<(&Schedule, &Dag)> {
        self.followed.as_deref().zip(self.dag.as_ref())
    }

    /// Checks the shape if it is new. If there is a `pool` to plan for, gives the schedule to follow, if any.
    pub fn prepare(
        &mut self,
        specs: &mut [Spec],
        pool: Option<&Pool>,
    ) -> Result<Option<Arc<Schedule>>, GraphError> {
        let threads = pool.map(Pool::active);
        let is_stale = match (&self.dag, threads) {
            (None, _) => true,
            (Some(dag), Some(threads)) => threads != self.threads || has_drifted(dag, specs),
            (Some(_), None) => false,
        };
        if is_stale {
            self.plan_again(specs, threads)?;
        }
        self.followed = None;
        if let Some(pool) = pool {
            self.debt = self.debt.saturating_sub(specs.iter().map(cost).sum());
            if self.debt == 0 {
                self.start_search(pool);
            }
            self.followed = lock(&self.found).clone();
        }
        Ok(self.followed.clone())
    }

    /// Goes back to list scheduling on the present costs, and decides whether a search could do better.
    fn plan_again(&mut self, specs: &mut [Spec], threads: Option<usize>) -> Result<(), GraphError> {
        let dag = dag_of(specs, cost)?;
        set_urgencies(specs, &dag);
        self.found = Arc::default();
        self.makespan_to_beat = None;
        self.threads = 0;
        if let Some(threads) = threads
            && specs.iter().all(Spec::is_measured)
        {
            self.threads = threads;
            self.makespan_to_beat = makespan_to_beat(specs, &dag, threads)?;
        }
        self.dag = Some(dag);
        Ok(())
    }

    /// Starts the search that is waiting, if there is one.
    fn start_search(&mut self, pool: &Pool) {
        let (Some(makespan_to_beat), Some(dag)) = (self.makespan_to_beat.take(), &self.dag) else { return };
        let tasks = dag.tasks() as u64;
        let evaluations = MOST_EVALUATIONS.min(EVALUATIONS_PER_TASK * tasks);
        self.searches += 1;
        self.debt = WORK_PER_SEARCH * evaluations * tasks * DECODING_COST;
        let mut search = BackgroundSearch {
            dag: dag.clone(),
            threads: self.threads,
            seed: self.searches,
            evaluations,
            makespan_to_beat,
            search: None,
            found: Arc::downgrade(&self.found),
        };
        pool.in_background(move || search.run_slice());
    }
}

struct BackgroundSearch {
    dag: Dag,
    threads: usize,
    seed: u64,
    evaluations: u64,
    makespan_to_beat: u64,
    /// The first slice makes it, so that the graph's own thread does not pay for that.
    search: Option<Search>,
    found: Weak<Found>,
}

impl BackgroundSearch {
    /// Says whether there is more to do.
    fn run_slice(&mut self) -> bool {
        let Some(found) = self.found.upgrade() else { return false };
        let search =
            self.search.get_or_insert_with(|| Search::new(self.dag.clone(), self.threads, self.seed));
        let can_improve = search.run((SLICE / self.dag.tasks()).clamp(3, 32) as u64);
        let best = search.best();
        if best.makespan() < self.makespan_to_beat {
            self.makespan_to_beat = best.makespan();
            *lock(&found) = Some(Arc::new(best.clone()));
        }
        can_improve && search.evaluations() < self.evaluations
    }
}

fn cost(spec: &Spec) -> u64 {
    spec.cost.unwrap_or(1).min(MOST_COST)
}

fn gpu_cost(spec: &Spec) -> Option<u64> {
    spec.gpu_cost.filter(|_| spec.has_gpu_form).map(|cost| cost.min(MOST_COST))
}

fn dag_of(specs: &[Spec], cost: impl Fn(&Spec) -> u64) -> Result<Dag, GraphError> {
    let edges = specs
        .iter()
        .enumerate()
        .flat_map(|(from, spec)| spec.successors.iter().map(move |&to| (from, to as usize, HANDOVER)));
    let gpu_form = |task: usize| (gpu_cost(&specs[task]), specs[task].transfer.min(MOST_TRANSFER));
    let dag = Dag::new(specs.iter().map(cost).collect(), edges).and_then(|dag| dag.with_gpu(gpu_form));
    dag.map_err(|error| {
        // The edges name real tasks and the costs are capped, so only a cycle can be wrong.
        let cycle = if let DagError::Cycle(tasks) = error { tasks } else { Vec::new() };
        GraphError::Cycle(cycle.into_iter().map(|task| specs[task].name.to_string()).collect())
    })
}

/// Whether the costs have moved, in all, by more than a third since they were planned for.
fn has_drifted(dag: &Dag, specs: &[Spec]) -> bool {
    let mut drift = 0;
    let mut total = 0;
    for (task, spec) in specs.iter().enumerate() {
        drift += cost(spec).abs_diff(dag.cost(task));
        drift += gpu_cost(spec).unwrap_or(0).abs_diff(dag.gpu_cost(task).unwrap_or(0));
        total += cost(spec);
    }
    3 * drift > total
}

/// A task's urgency is its level, scaled down to 32 bits.
fn set_urgencies(specs: &mut [Spec], dag: &Dag) {
    let levels = dag.levels(false);
    let highest = levels.iter().copied().max().unwrap_or(0);
    let shift = 32_u32.saturating_sub(highest.leading_zeros());
    for (spec, level) in specs.iter_mut().zip(levels) {
        spec.urgency = (level >> shift) as u32;
    }
}

/// The makespan under which a schedule is worth following, or `None` if no schedule could be.
fn makespan_to_beat(specs: &[Spec], dag: &Dag, threads: usize) -> Result<Option<u64>, GraphError> {
    if specs.len() > SLICE {
        return Ok(None);
    }
    if dag.has_gpu() {
        // List scheduling does not weigh the GPU against the processors, so any schedule is a gain.
        return Ok(Some(u64::MAX));
    }
    // Divisible tasks fill whatever gaps the others leave. So only the others can end late, and no
    // schedule can end before all the work has been shared out evenly.
    let rigid = dag_of(specs, |spec| if spec.is_divisible { 0 } else { cost(spec) })?;
    let even_share = specs.iter().map(cost).sum::<u64>() / threads as u64;
    let lower_bound = rigid.lower_bound(threads).max(even_share);
    let listed = ListSchedule::new(&rigid, threads).makespan;
    let to_beat = listed - listed / MARGIN;
    Ok((lower_bound < to_beat).then_some(to_beat))
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};
    use std::sync::Barrier;

    use super::*;
    use crate::tasks::Runtime;

    const MILLI: u64 = 1_000_000;

    fn runtime(millis: &[u64]) -> Runtime {
        let mut runtime = Runtime::default();
        for _ in millis {
            runtime.add("task".into());
        }
        set_costs(&mut runtime, millis);
        runtime
    }

    fn set_costs(runtime: &mut Runtime, millis: &[u64]) {
        for (spec, millis) in runtime.specs.iter_mut().zip(millis) {
            spec.cost = Some(MILLI * millis);
        }
    }

    fn prepare(runtime: &mut Runtime, pool: &Pool) -> Option<Arc<Schedule>> {
        runtime.plan.prepare(&mut runtime.specs, Some(pool)).unwrap()
    }

    /// The schedule to follow once any search has ended. A search holds a weak reference until then.
    fn settled(runtime: &mut Runtime, pool: &Pool) -> Option<Arc<Schedule>> {
        prepare(runtime, pool);
        while Arc::weak_count(&runtime.plan.found) > 0 {
            std::thread::yield_now();
        }
        prepare(runtime, pool)
    }

    #[test]
    fn a_run_never_waits_for_the_search_which_starts_over_when_costs_drift() {
        let pool = Pool::new(2);
        let mut runtime = runtime(&[3, 3, 2, 2, 2]);
        let (release, held) = crossbeam_channel::bounded::<()>(0);
        pool.in_background(move || held.recv().is_ok());
        assert_eq!(prepare(&mut runtime, &pool), None);
        drop(release);
        assert_eq!(settled(&mut runtime, &pool).unwrap().makespan(), 6 * MILLI);

        set_costs(&mut runtime, &[4, 3, 2, 2, 2]);
        assert_eq!(settled(&mut runtime, &pool).unwrap().makespan(), 6 * MILLI);
        assert_eq!(runtime.searches(), 1);

        set_costs(&mut runtime, &[20, 20, 20, 30, 30]);
        assert_eq!(settled(&mut runtime, &pool).unwrap().makespan(), 60 * MILLI);
        assert_eq!(runtime.searches(), 2);
    }

    #[test]
    fn there_is_no_search_where_list_scheduling_meets_the_lower_bound() {
        let pool = Pool::new(2);
        let mut chain = runtime(&[3, 3, 2, 2, 2]);
        for task in 1..5 {
            chain.link(task - 1, task);
        }
        let mut filled_in = runtime(&[3, 3, 2, 2, 2, 2]);
        filled_in.specs[5].is_divisible = true;
        let mut all_divisible = runtime(&[3, 3, 2, 2, 2]);
        for spec in &mut all_divisible.specs {
            spec.is_divisible = true;
        }
        let simple = [runtime(&[5]), runtime(&[5, 1]), runtime(&[9, 2, 2, 2]), runtime(&[2; 16])];
        for mut runtime in simple.into_iter().chain([chain, filled_in, all_divisible]) {
            assert_eq!(settled(&mut runtime, &pool), None);
            assert_eq!(runtime.searches(), 0);
        }
    }

    #[test]
    fn a_schedule_that_gains_nothing_is_not_followed() {
        // The bound is 3 ms, but no schedule is shorter than the list schedule's 4 ms.
        let mut runtime = runtime(&[2, 2, 2]);
        assert_eq!(settled(&mut runtime, &Pool::new(2)), None);
        assert_eq!(runtime.searches(), 1);
    }

    #[test]
    fn costs_that_never_settle_do_not_start_a_search_in_every_run() {
        let pool = Pool::new(2);
        let mut runtime = runtime(&[0; 5]);
        for run in 0..1000 {
            // These runs take 120 and 240 µs in turn, and a search about 125 µs.
            for (spec, micros) in runtime.specs.iter_mut().zip([30, 30, 20, 20, 20]) {
                spec.cost = Some(1000 * micros * (1 + run % 2));
            }
            prepare(&mut runtime, &pool);
        }
        assert!((2..=30).contains(&runtime.searches()), "{}", runtime.searches());
    }

    #[test]
    fn workers_follow_the_schedules_lists() {
        let pool = Pool::new(2);
        let mut runtime = runtime(&[21, 22, 23, 24, 25, 26, 27, 36]);
        let schedule = settled(&mut runtime, &pool).unwrap();
        assert!(schedule.lists().iter().all(|list| list.len() == 4));
        // In lockstep, neither thread runs out of its own tasks early.
        let lockstep = Barrier::new(2);
        let ran = Mutex::new(HashMap::<_, Vec<_>>::new());
        let outcome = runtime.run(&pool, &|_, task, _| {
            lock(&ran).entry(Pool::worker()).or_default().push(task as usize);
            lockstep.wait();
            true
        });
        assert_eq!(outcome, Ok(()));
        let ran: HashSet<_> = ran.into_inner().unwrap().into_values().collect();
        assert_eq!(ran, schedule.lists().iter().cloned().collect());
    }
}
