//! Decides whether a round is worth threads, and runs it as a task graph if so.
//!
//! Invariant: two kinds run together only if that cannot change a result, and their outputs are joined in
//! kind order. No thread ever waits for a lock here. The locks only show the compiler what the graph ensures.

use std::sync::{Mutex, RwLock};

use super::Meters;
use super::batch::{Runner, Splitter, blame};
use super::planner::Planner;
use super::round::{Batch, Round};
use crate::base::lock::lock;
use crate::base::{Error, Fault};
use crate::object::{Others, Store, Whereabouts};
use crate::storage::{KindTables, RoundOutput, RoundState};
use crate::tasks::pool::Pool;

pub(crate) struct Executor {
    pub pool: Pool,
    pub meters: Vec<Meters>,
    pub whereabouts: Vec<Whereabouts>,
    pub parallel_rounds: u64,
    /// Nanoseconds of work that are worth waking a worker for.
    pub threshold: u64,
    /// Whether a kind may be cut into chunks.
    pub splits: bool,
    pub planner: Planner,
    spare_outputs: Mutex<Vec<RoundOutput>>,
}

/// One node of a round's graph.
struct Task<'a> {
    /// `None` once it has run.
    batch: Option<Batch<'a>>,
    tables: &'a mut KindTables,
    meters: &'a mut Meters,
    result: BatchResult,
}

/// What one kind's handlers produced in a round.
struct BatchResult {
    kind: usize,
    output: RoundOutput,
    outcome: Result<(), Error>,
}

impl Executor {
    pub fn new(pool: Pool, threshold: u64, kinds: usize) -> Self {
        Self {
            pool,
            meters: vec![Meters::default(); kinds],
            whereabouts: vec![Whereabouts::default(); kinds],
            parallel_rounds: 0,
            threshold,
            splits: true,
            planner: Planner::default(),
            spare_outputs: Mutex::default(),
        }
    }

    pub fn searches(&self) -> u64 {
        self.planner.searches()
    }

    /// Runs a sorted round. `flush` is called whenever `output` holds the next events in order.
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
            for batch in round.batches() {
                let meters = &mut self.meters[batch.kind];
                Runner::alone(batch.kind, stores, tables, round_state, output, &mut flush)
                    .batch(batch, meters)?;
            }
            return Ok(());
        }
        self.parallel_rounds += 1;
        for mut result in self.run_as_graph(round, stores, tables, round_state) {
            output.append(&mut result.output);
            lock(&self.spare_outputs).push(result.output);
            let flushed = flush(output);
            result.outcome?;
            flushed.map_err(|fault| blame(round_state, stores[result.kind].as_ref(), output, fault))?;
        }
        Ok(())
    }

    /// The estimated nanoseconds of a batch.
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
        let mut has_parallel_kind = false;
        let mut parallel_cost = 0;
        let mut longest_unsplit = 0;
        for batch in round.batches() {
            let Some(access) = &round_state.catalog.kinds[batch.kind].access else { continue };
            let cost = self.cost(&batch);
            has_parallel_kind = true;
            parallel_cost += cost;
            if access.reads[batch.kind] || !self.splits {
                longest_unsplit = longest_unsplit.max(cost);
            }
        }
        has_parallel_kind && parallel_cost - longest_unsplit >= self.threshold
    }

    /// Runs each batch as a task, and returns the results in kind order.
    fn run_as_graph(
        &mut self,
        round: &mut Round,
        stores: &mut [Box<dyn Store>],
        tables: &mut [KindTables],
        round_state: &RoundState,
    ) -> Vec<BatchResult> {
        let kinds: Vec<_> = round.batches().map(|batch| batch.kind).collect();
        let costs = round.batches().map(|batch| self.cost(&batch)).collect();
        let graph = self.planner.graph(&kinds, costs, &round_state.catalog);

        let mut batches = round.batches().peekable();
        let mut tasks = Vec::new();
        for (kind, (tables, meters)) in tables.iter_mut().zip(&mut self.meters).enumerate() {
            let Some(batch) = batches.next_if(|batch| batch.kind == kind) else { continue };
            let output = lock(&self.spare_outputs).pop().unwrap_or_default();
            let result = BatchResult { kind, output, outcome: Ok(()) };
            tasks.push(Mutex::new(Task { batch: Some(batch), tables, meters, result }));
        }
        let stores: Vec<_> = stores.iter_mut().map(|store| RwLock::new(store.as_mut())).collect();
        let splitter =
            Splitter { pool: &self.pool, threshold: self.threshold, spare_outputs: &self.spare_outputs };
        let splitter = self.splits.then_some(splitter);
        let outcome = graph.run(&self.pool, &|_, task, _| {
            lock(&tasks[task as usize]).run(&stores, round_state, splitter);
            true
        });
        outcome.expect("edges follow the kinds' order, and handlers' panics are caught");
        tasks.into_iter().map(|task| task.into_inner().expect("handlers' panics are caught").result).collect()
    }
}

impl Task<'_> {
    fn run(
        &mut self,
        stores: &[RwLock<&mut dyn Store>],
        round_state: &RoundState,
        splitter: Option<Splitter>,
    ) {
        const EXCLUSIVE: &str = "the graph orders kinds that share an arena";
        let Some(batch) = self.batch.take() else { return };
        let kind = batch.kind;
        let access = round_state.catalog.kinds[kind].access.as_ref();
        let may_read = |other: usize| other != kind && access.is_none_or(|access| access.reads[other]);
        let may_split = access.is_some_and(|access| !access.reads[kind]);

        let lock_if_read = |other| may_read(other).then(|| stores[other].try_read().expect(EXCLUSIVE));
        let guards: Vec<_> = (0..stores.len()).map(lock_if_read).collect();
        let others: Vec<_> = guards.iter().map(|guard| guard.as_deref().map(|store| &**store)).collect();
        let mut own_store = stores[kind].try_write().expect(EXCLUSIVE);
        let mut runner = Runner {
            kind,
            store: *own_store,
            tables: self.tables,
            round_state,
            others: Others::Lent(&others),
            output: &mut self.result.output,
            splitter: splitter.filter(|_| may_split),
            flush: |_: &mut RoundOutput| Ok(()),
        };
        self.result.outcome = runner.batch(batch, self.meters);
    }
}
