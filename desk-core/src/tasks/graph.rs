//! Runs a task graph on a schedule.
//!
//! Invariant: a task is claimed once, by swapping its count of unfinished predecessors from zero. The
//! thread that makes a task ready looks for work again afterwards, so no ready task is left behind.
//!
//! Each thread takes one of the schedule's lists and follows it. When its next task is not ready,
//! the estimates were wrong, and it steals the ready task that was planned to start first.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};

use super::Pool;
use super::gate::{Gate, lend};
use crate::schedule::{Dag, Schedule};

const CLAIMED: usize = usize::MAX;

/// Calls `run` once for each task, after its predecessors. `run` must not panic.
pub(crate) fn run_graph(pool: &Pool, dag: &Dag, schedule: &Schedule, run: impl Fn(usize) + Sync) {
    let waiting: Vec<_> = (0..dag.len()).map(|task| AtomicUsize::new(dag.before(task).len())).collect();
    let seats: Vec<_> = schedule.lists().iter().map(|_| AtomicBool::new(false)).collect();
    let unfinished = AtomicUsize::new(dag.len());
    let (finish, finished) = crossbeam_channel::bounded(1);
    let open = OnceLock::<Arc<Gate>>::new();

    let claim = |task: &&usize| waiting[**task].compare_exchange(0, CLAIMED, Acquire, Relaxed).is_ok();
    let follow = |list: &[usize]| loop {
        let own = list.iter().find(|&&task| waiting[task].load(Relaxed) != CLAIMED).filter(claim);
        let Some(&task) = own.or_else(|| schedule.order().iter().find(claim)) else { return };
        run(task);
        let readied =
            dag.after(task).iter().filter(|edge| waiting[edge.task].fetch_sub(1, AcqRel) == 1).count();
        if let Some(gate) = open.get() {
            pool.invite(gate, readied.saturating_sub(1));
        }
        if unfinished.fetch_sub(1, AcqRel) == 1 {
            let _ = finish.send(());
        }
    };
    let job = || match seats.iter().position(|seat| !seat.swap(true, Relaxed)) {
        Some(seat) => {
            follow(&schedule.lists()[seat]);
            seats[seat].store(false, Relaxed);
        }
        None => follow(&[]),
    };
    lend(&job, |gate| {
        let roots = (0..dag.len()).filter(|&task| dag.before(task).is_empty()).count();
        if roots > 0 {
            pool.invite(open.get_or_init(|| Arc::clone(gate)), roots - 1);
            job();
            pool.help_until(&finished);
        }
    });
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};
    use std::sync::{Barrier, Mutex};

    use super::*;
    use crate::schedule::{Search, random_dag};

    #[test]
    fn each_task_runs_once_after_its_predecessors() {
        for threads in [1, 2, 7] {
            let pool = Pool::new(threads);
            for seed in 0..60 {
                let (dag, log) = (random_dag(seed), Mutex::new(Vec::new()));
                let schedule = Search::new(dag.clone(), threads, seed).best();
                run_graph(&pool, &dag, &schedule, |task| {
                    let mut log = log.lock().unwrap();
                    let in_order = dag.before(task).iter().all(|edge| log.contains(&edge.task));
                    log.extend(in_order.then_some(task));
                });
                let mut log = log.into_inner().unwrap();
                log.sort_unstable();
                assert!(log.into_iter().eq(0..dag.len()), "seed {seed}, {threads} threads");
            }
        }
    }

    #[test]
    fn workers_follow_the_schedules_lists() {
        let dag = Dag::new(vec![1, 2, 3, 4, 5, 6, 7, 8], []);
        let mut search = Search::new(dag.clone(), 2, 1);
        search.run(2000);
        let schedule = search.best();
        assert!(schedule.lists().iter().all(|list| list.len() == 4));
        // In lockstep, neither thread runs out of its own tasks early.
        let (lockstep, ran) = (Barrier::new(2), Mutex::new(HashMap::<_, Vec<_>>::new()));
        run_graph(&Pool::new(2), &dag, &schedule, |task| {
            ran.lock().unwrap().entry(std::thread::current().id()).or_default().push(task);
            lockstep.wait();
        });
        let ran: HashSet<_> = ran.into_inner().unwrap().into_values().collect();
        assert_eq!(ran, schedule.lists().iter().cloned().collect());
    }
}
