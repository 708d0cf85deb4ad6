//! Runs a window's ranges, as the tasks of a graph if the window is shared among threads.
//!
//! Invariant: a kind that has events in a window is never read in it, because the window's bounds end it
//! before that. So such a kind's slots are split among its ranges, and all other kinds are shared for reading.

use std::sync::{Arc, Mutex};

use super::growth::Ledger;
use super::log::Moment;
use super::ranges::Range;
use super::sweep::{Shared, Workspace, sweep};
use crate::base::Time;
use crate::base::lock::lock;
use crate::object::{Columns, Others, Part, Store, WorldView};
use crate::storage::queue::Chunk;
use crate::storage::{Catalog, Cohorts, Event, KindTables};
use crate::tasks::pool::Pool;
use crate::tasks::{Order, Runtime};
use crate::world::World;

#[derive(Default)]
pub(super) struct Scheduler {
    /// One task for each range, and the kind of each.
    graph: Runtime,
    kinds: Vec<usize>,
    /// The searches of graphs that have been replaced.
    earlier_searches: u64,
    /// One for each of the pool's threads, made when it is first used.
    workspaces: Vec<Mutex<Option<Box<Workspace>>>>,
}

impl Scheduler {
    pub fn searches(&self) -> u64 {
        self.earlier_searches + self.graph.searches()
    }

    /// Gives the chunks that `hands` threads have emptied to the same threads, in whose caches they are, to fill again.
    pub fn hand_out_chunks(&mut self, chunks: &mut Vec<Chunk<Event>>, hands: usize) {
        if self.workspaces.len() < hands {
            self.workspaces.resize_with(hands, Mutex::default);
        }
        for (number, workspace) in self.workspaces[..hands].iter().enumerate().rev() {
            let kept = chunks.len() * number / (number + 1);
            lock(workspace).get_or_insert_default().messages.add_spares(chunks.drain(kept..));
        }
    }

    /// Gives the graph a task for each range, with its measured cost. The graph keeps its plan for as long as
    /// the ranges keep their kinds.
    fn update_graph(&mut self, ranges: &[Range], catalog: &Catalog, order: Order, threads: usize) {
        if !ranges.iter().map(|range| &range.kind).eq(&self.kinds) {
            self.earlier_searches = self.searches();
            self.kinds = ranges.iter().map(|range| range.kind).collect();
            self.graph = Runtime::default();
            self.graph.order = order;
            // The window has already been found to be worth threads.
            self.graph.threshold = 0;
            for &kind in &self.kinds {
                self.graph.add(catalog.kinds[kind].name.into());
            }
        }
        for (spec, range) in self.graph.specs.iter_mut().zip(ranges) {
            spec.cost = Some(range.cost as u64);
        }
        self.graph.keep_neighbours_together(threads);
    }
}

/// A range with the slots that it may change.
struct Task<'a> {
    range: &'a mut Range,
    part: Box<dyn Part + 'a>,
    cohorts: &'a Cohorts,
}

/// The world's objects, divided for one window.
struct Division<'a> {
    /// Indexed by range. The ranges of a kind with no events have no task.
    tasks: Vec<Option<Mutex<Task<'a>>>>,
    /// Indexed by kind. The kinds with events are left out.
    readable: Vec<Option<&'a dyn Store>>,
}

fn divide<'a>(
    mut ranges: &'a mut [Range],
    stores: &'a mut [Box<dyn Store>],
    tables: &'a mut [KindTables],
) -> Division<'a> {
    let mut tasks = Vec::with_capacity(ranges.len());
    let mut readable = Vec::with_capacity(stores.len());
    for (kind, (store, tables)) in stores.iter_mut().zip(tables).enumerate() {
        let count = ranges.partition_point(|range| range.kind == kind);
        let own_ranges = ranges.split_off_mut(..count).unwrap_or_default();
        if !own_ranges.iter().any(Range::has_events) {
            tasks.extend(own_ranges.iter().map(|_| None));
            readable.push(Some(&**store));
            continue;
        }
        readable.push(None);
        let KindTables { counters, timers, cohorts, .. } = tables;
        let ends: Vec<_> = own_ranges.iter().map(|range| range.end).collect();
        let parts = store.split(&ends, Columns { counters, timers });
        for (range, part) in own_ranges.iter_mut().zip(parts) {
            tasks.push(Some(Mutex::new(Task { range, part, cohorts })));
        }
    }
    Division { tasks, readable }
}

impl World {
    /// Runs every range to `end`, and then queues what the ranges have sent and counts their rounds.
    pub(super) fn run_ranges(&mut self, end: Time, threads: usize) -> Ledger {
        let Self { round_state, stores, tables, agenda, executor, windows, rounds, shard, .. } = self;
        let scheduler = &mut windows.scheduler;
        let ranges = &mut windows.ranges.all;
        for range in ranges.iter_mut() {
            range.log.reset(round_state.catalog.kinds[range.kind].messages.len());
        }
        scheduler.workspaces.resize_with(executor.pool.threads(), Mutex::default);
        if threads > 1 {
            scheduler.update_graph(ranges, &round_state.catalog, executor.planner.order, threads);
        }

        let shared = Shared {
            end,
            message_cursor: agenda.messages.cursor(),
            alarm_cursor: agenda.alarms.cursor(),
            message_chunks: agenda.messages.lend_spare_chunks(),
            alarm_chunks: agenda.alarms.lend_spare_chunks(),
            ledger: Mutex::new(Ledger::new(Moment::first_at(end))),
            placement: shard.as_ref().map(|shard| Arc::clone(&shard.state.placement)),
        };
        let Division { tasks, readable } = divide(ranges, stores, tables);
        let workspaces = &scheduler.workspaces;
        let run_task = |index: usize| {
            let Some(task) = &tasks[index] else { return };
            let Task { range, part, cohorts } = &mut *lock(task);
            if range.has_events() {
                let view = WorldView::new(round_state, range.kind, Others::Lent(&readable), cohorts);
                with_workspace(workspaces, |workspace| sweep(range, part.as_mut(), view, &shared, workspace));
            }
        };
        if threads > 1 {
            let outcome = scheduler.graph.run(&executor.pool, &|_, task, _| {
                run_task(task as usize);
                true
            });
            outcome.expect("ranges do not wait for each other, and handlers' panics are caught");
        } else {
            (0..tasks.len()).for_each(run_task);
        }

        agenda.messages.return_spare_chunks(shared.message_chunks);
        agenda.alarms.return_spare_chunks(shared.alarm_chunks);
        let absorb = || {
            for workspace in &scheduler.workspaces {
                if let Some(workspace) = lock(workspace).as_mut() {
                    agenda.messages.absorb(&mut workspace.messages);
                    agenda.alarms.absorb(&mut workspace.alarms);
                }
            }
        };
        drop(tasks);
        // Other ranks may have run the same rounds, so a shard counts them later, together with those ranks.
        let counted = if shard.is_some() { &mut [] } else { &mut ranges[..] };
        let count_rounds = || *rounds += windows.round_counter.count(counted);
        run_both(&executor.pool, threads, absorb, count_rounds);
        shared.ledger.into_inner().expect("no handler runs while the ledger is locked")
    }
}

/// Runs two jobs, side by side if there are `threads` for that.
fn run_both(pool: &Pool, threads: usize, mut first: impl FnMut() + Send, mut second: impl FnMut() + Send) {
    if threads > 1 {
        let jobs: [&mut (dyn FnMut() + Send); 2] = [&mut first, &mut second];
        pool.for_each(jobs, |job| job());
    } else {
        first();
        second();
    }
}

/// Lends `work` the calling thread's workspace, whose buffers are likely to be in that thread's cache.
fn with_workspace(workspaces: &[Mutex<Option<Box<Workspace>>>], work: impl FnOnce(&mut Workspace)) {
    // Threads that share a pool can have the same number, so the workspace may be in use. Another is then free,
    // or soon will be.
    let own = Pool::worker() % workspaces.len();
    let free =
        workspaces[own..].iter().chain(&workspaces[..own]).find_map(|workspace| workspace.try_lock().ok());
    let mut workspace = free.unwrap_or_else(|| lock(&workspaces[own]));
    work(workspace.get_or_insert_default());
}
