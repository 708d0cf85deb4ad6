//! Decides whether a round is worth threads, and runs it as a task graph if so.
//!
//! Invariant: two kinds run together only if neither can tell, and their lanes are joined in kind
//! order. The locks here are never waited for; they let the compiler see what the graph ensures.

use std::sync::{Mutex, RwLock};

use super::Meters;
use super::batch::{Runner, Splitter, blame};
use super::planner::Planner;
use super::round::{Batch, Round};
use crate::base::lock::lock;
use crate::base::{Error, Fault};
use crate::object::{Others, Store};
use crate::storage::{KindTables, RoundOutput, RoundState};
use crate::tasks::pool::Pool;

pub(crate) struct Executor {
    pub pool: Pool,
    pub meters: Vec<Meters>,
    pub parallel_rounds: u64,
    /// Nanoseconds of work that are worth waking a worker for.
    pub threshold: u64,
    /// Whether a kind may be cut into chunks.
    pub splits: bool,
    pub planner: Planner,
    spare_lanes: Mutex<Vec<RoundOutput>>,
}

/// One node of a round's graph.
struct Task<'a> {
    batch: Option<Batch<'a>>,
    tables: &'a mut KindTables,
    meters: &'a mut Meters,
    output: RoundOutput,
    outcome: Result<(), Error>,
}

impl Executor {
    pub fn new(pool: Pool, threshold: u64, kinds: usize) -> Self {
        let (planner, spare_lanes) = Default::default();
        Self {
            pool,
            meters: vec![Meters::default(); kinds],
            parallel_rounds: 0,
            threshold,
            splits: true,
            planner,
            spare_lanes,
        }
    }

    pub fn searches(&self) -> u64 {
        self.planner.searches()
    }

    /// Runs a sorted round. `flush` is given `lane` whenever that holds the next events in order.
    pub fn run(
        &mut self,
        round: &mut Round,
        stores: &mut [Box<dyn Store>],
        tables: &mut [KindTables],
        round_state: &RoundState,
        output: &mut RoundOutput,
        mut flush: impl FnMut(&mut RoundOutput) -> Result<(), Fault>,
    ) -> Result<(), Error> {
        if !self.is_worth_threads(round, round_state) {
            return round.batches().try_for_each(|batch| {
                let meters = &mut self.meters[batch.kind];
                Runner::alone(batch.kind, stores, tables, round_state, output, &mut flush)
                    .batch(batch, meters)
            });
        }
        self.parallel_rounds += 1;
        for (kind, mut its_lane, outcome) in self.run_as_graph(round, stores, tables, round_state) {
            output.append(&mut its_lane);
            lock(&self.spare_lanes).push(its_lane);
            outcome.and(flush(output).map_err(|fault| blame(round_state, &*stores[kind], output, fault)))?;
        }
        Ok(())
    }

    fn cost(&self, batch: &Batch) -> u64 {
        let Meters { samples, events } = &self.meters[batch.kind];
        samples.estimate(batch.samples()) + events.estimate(batch.births.len() + batch.events.len())
    }

    /// Counts the work that other threads could take: all of a kind that can be split, and of the
    /// other parallel kinds all but the costliest.
    fn is_worth_threads(&self, round: &mut Round, round_state: &RoundState) -> bool {
        if self.pool.active() == 1 {
            return false;
        }
        let (mut shareable, mut longest, mut any) = (0, 0, false);
        for batch in round.batches() {
            if let Some(access) = &round_state.catalog.kinds[batch.kind].access {
                let cost = self.cost(&batch);
                (shareable, any) = (shareable + cost, true);
                longest = longest.max(if access.reads[batch.kind] || !self.splits { cost } else { 0 });
            }
        }
        any && shareable - longest >= self.threshold
    }

    fn run_as_graph(
        &mut self,
        round: &mut Round,
        stores: &mut [Box<dyn Store>],
        tables: &mut [KindTables],
        round_state: &RoundState,
    ) -> Vec<(usize, RoundOutput, Result<(), Error>)> {
        let (kinds, costs): (Vec<_>, Vec<_>) = round.batches().map(|b| (b.kind, self.cost(&b))).unzip();
        let graph = self.planner.graph(&kinds, costs, &round_state.catalog);
        let columns = tables.iter_mut().zip(&mut self.meters).enumerate();
        let columns = columns.filter(|(kind, _)| kinds.binary_search(kind).is_ok());
        let task = |(batch, (_, (tables, meters)))| {
            let output = lock(&self.spare_lanes).pop().unwrap_or_default();
            Mutex::new(Task { batch: Some(batch), tables, meters, output, outcome: Ok(()) })
        };
        let tasks: Vec<_> = round.batches().zip(columns).map(task).collect();
        let stores: Vec<_> = stores.iter_mut().map(RwLock::new).collect();
        let splitter =
            Splitter { pool: &self.pool, threshold: self.threshold, spare_lanes: &self.spare_lanes };
        let splitter = self.splits.then_some(splitter);
        let outcome = graph.run(&self.pool, &|_, task, _| {
            lock(&tasks[task as usize]).run(&stores, round_state, splitter);
            true
        });
        outcome.expect("edges follow the kinds' order, and handlers' panics are caught");
        let result = |(&kind, task): (&usize, Mutex<Task>)| {
            let task = task.into_inner().expect("handlers' panics are caught");
            (kind, task.output, task.outcome)
        };
        kinds.iter().zip(tasks).map(result).collect()
    }
}

impl Task<'_> {
    fn run(
        &mut self,
        stores: &[RwLock<&mut Box<dyn Store>>],
        round_state: &RoundState,
        splitter: Option<Splitter>,
    ) {
        const EXCLUSIVE: &str = "the graph orders kinds that share an arena";
        let Some(batch) = self.batch.take() else { return };
        let (kind, access) = (batch.kind, round_state.catalog.kinds[batch.kind].access.as_ref());
        let readable = |other: usize| other != kind && access.is_none_or(|access| access.reads[other]);
        let borrow = |other| readable(other).then(|| stores[other].try_read().expect(EXCLUSIVE));
        let guards: Vec<_> = (0..stores.len()).map(borrow).collect();
        let others: Vec<_> = guards.iter().map(|guard| guard.as_ref().map(|store| &****store)).collect();
        let mut store = stores[kind].try_write().expect(EXCLUSIVE);
        let mut runner = Runner {
            kind,
            store: &mut ***store,
            tables: self.tables,
            round_state,
            others: Others::Lent(&others),
            output: &mut self.output,
            splitter: access.filter(|access| !access.reads[kind]).and(splitter),
            flush: |_: &mut RoundOutput| Ok(()),
        };
        self.outcome = runner.batch(batch, self.meters);
    }
}
