//! Runs one kind's share of a round.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::Duration;

use super::meter::{Meter, Meters};
use super::round::Batch;
use crate::base::lock::lock;
use crate::base::{Error, Fault};
use crate::object::{Columns, Others, Store, Work, WorldView};
use crate::platform::Instant;
use crate::storage::{Event, KindTables, RoundOutput, RoundState, Tag, Turnstile};
use crate::tasks::pool::Pool;

/// The output is flushed after this many calls, so that it stays in cache.
const SLICE: usize = 4096;
/// Chunks for each thread: enough to even out their costs.
const CHUNKS_PER_THREAD: usize = 16;

/// What a runner needs to cut costly work into chunks for several threads.
#[derive(Clone, Copy)]
pub(super) struct Splitter<'a> {
    pub pool: &'a Pool,
    /// Nanoseconds of work that are worth waking a worker for.
    pub threshold: u64,
    pub spare_outputs: &'a Mutex<Vec<RoundOutput>>,
}

/// Calls the handlers of one kind, and turns their faults and panics into errors.
pub(crate) struct Runner<'a, F> {
    pub(super) kind: usize,
    pub(super) store: &'a mut dyn Store,
    pub(super) tables: &'a mut KindTables,
    pub(super) round_state: &'a RoundState,
    pub(super) others: Others<'a>,
    pub(super) output: &'a mut RoundOutput,
    pub(super) splitter: Option<Splitter<'a>>,
    /// Called after each slice of calls. It may queue the output's messages and alarms.
    pub(super) flush: F,
}

impl<'a, F: FnMut(&mut RoundOutput) -> Result<(), Fault>> Runner<'a, F> {
    /// A runner for a kind that has the world to itself.
    #[inline]
    pub fn alone(
        kind: usize,
        stores: &'a mut [Box<dyn Store>],
        tables: &'a mut [KindTables],
        round_state: &'a RoundState,
        output: &'a mut RoundOutput,
        flush: F,
    ) -> Self {
        let (before, [store, after @ ..]) = stores.split_at_mut(kind) else {
            unreachable!("kinds are checked")
        };
        let others = Others::Around { before, after };
        Self {
            kind,
            store: &mut **store,
            tables: &mut tables[kind],
            round_state,
            others,
            output,
            splitter: None,
            flush,
        }
    }

    pub fn batch(&mut self, batch: Batch, meters: &mut Meters) -> Result<(), Error> {
        let _span =
            tracing::trace_span!("batch", kind = self.round_state.catalog.kinds[self.kind].name).entered();
        for (_, cohort) in batch.cohorts {
            self.tables.samples += cohort.members.len() as u64;
            let work =
                Work::Samples { slots: &cohort.members, since: cohort.since, exceptions: &cohort.exceptions };
            self.metered(work, &mut meters.samples)?;
        }
        if !batch.births.is_empty() {
            self.metered(Work::Births(batch.births), &mut meters.events)?;
        }
        if batch.events.is_empty() {
            return Ok(());
        }
        let outcome = self.metered(Work::Messages(batch.events), &mut meters.events);
        for event in batch.events {
            self.count(event);
        }
        outcome
    }

    #[inline]
    fn count(&mut self, event: &Event) {
        if event.tag.has(Tag::HANDLED) {
            self.tables.handled[event.tag.handler()] += 1;
        }
    }

    /// Runs `work`, on several threads if it is costly enough, and keeps `meter` up to date.
    fn metered(&mut self, work: Work, meter: &mut Meter) -> Result<(), Error> {
        let calls = work.len();
        let started = meter.wants_reading(calls).then(Instant::now);
        if let Some(splitter) = self.splitter
            && calls > 1
            && meter.estimate(calls) >= splitter.threshold
        {
            let took = self.in_chunks(work, splitter)?;
            meter.record(calls, took);
            return Ok(());
        }
        let mut rest = Some(work);
        while let Some(work) = rest {
            let (slice, tail) = work.split(SLICE);
            self.whole(slice)?;
            rest = tail;
        }
        if let Some(started) = started {
            meter.record(calls, started.elapsed());
        }
        Ok(())
    }

    /// Runs `work` in one piece, on this thread.
    #[inline]
    pub fn whole(&mut self, work: Work) -> Result<(), Error> {
        let KindTables { counters, timers, cohorts, .. } = &mut *self.tables;
        let view = WorldView::new(self.round_state, self.kind, self.others, cohorts);
        let run = || self.store.run(work, Columns { counters, timers }, &view, self.output);
        catch_unwind(AssertUnwindSafe(run)).map_err(|panic| self.fail(Fault::caught(panic)))?;
        self.finish()
    }

    /// Applies and flushes what the handlers have left in the output.
    #[inline]
    pub fn finish(&mut self) -> Result<(), Error> {
        self.tables.settle(self.output, self.round_state.now);
        (self.flush)(self.output).map_err(|fault| blame(self.round_state, self.store, self.output, fault))
    }

    /// Keeps what the failed handler did, so that the stopped world can be inspected.
    #[cold]
    pub fn fail(&mut self, fault: Fault) -> Error {
        let _ = self.finish();
        blame(self.round_state, self.store, self.output, fault)
    }

    /// Runs `work` as chunks on the pool. Returns the time that the chunks took in all.
    fn in_chunks(&mut self, work: Work, splitter: Splitter) -> Result<Duration, Error> {
        let chunks = cut(work, splitter.pool.threads() * CHUNKS_PER_THREAD);
        let later_starts = chunks[1..].iter().map(|chunk| chunk.slot(0) as usize);
        let ends: Vec<_> = later_starts.chain([usize::MAX]).collect();
        let mut results: Vec<_> = chunks.iter().map(|_| ChunkResult::new(splitter.spare_outputs)).collect();
        let turnstile = Turnstile::new(chunks.len());

        let KindTables { counters, timers, cohorts, .. } = &mut *self.tables;
        let view = WorldView::new(self.round_state, self.kind, self.others, cohorts);
        let parts = self.store.split(&ends, Columns { counters, timers });
        let jobs = parts.into_iter().zip(chunks).zip(&mut results).enumerate();
        splitter.pool.for_each(jobs, |(index, ((mut part, chunk), result))| {
            // On this thread's stack, the output shares no cache line with its neighbours.
            let mut output = std::mem::take(&mut result.output);
            let view = WorldView { turn: Some((&turnstile, index)), ..view };
            let started = Instant::now();
            let outcome = catch_unwind(AssertUnwindSafe(|| part.run(chunk, &view, &mut output)));
            *result =
                ChunkResult { output, took: started.elapsed(), fault: outcome.err().map(Fault::caught) };
            turnstile.finish(index);
        });

        let mut total = Duration::ZERO;
        for ChunkResult { mut output, took, fault } in results {
            self.output.append(&mut output);
            lock(splitter.spare_outputs).push(output);
            total += took;
            if let Some(fault) = fault {
                return Err(self.fail(fault));
            }
            self.finish()?;
        }
        Ok(total)
    }
}

/// What one chunk's handlers produced.
struct ChunkResult {
    output: RoundOutput,
    took: Duration,
    fault: Option<Fault>,
}

impl ChunkResult {
    fn new(spare_outputs: &Mutex<Vec<RoundOutput>>) -> Self {
        Self { output: lock(spare_outputs).pop().unwrap_or_default(), took: Duration::ZERO, fault: None }
    }
}

/// Cuts `work` into at most `count` chunks of about the same length.
fn cut(work: Work, count: usize) -> Vec<Work> {
    let size = work.len().div_ceil(count);
    let mut chunks = Vec::new();
    let mut rest = Some(work);
    while let Some(work) = rest {
        let (chunk, tail) = work.split(size);
        chunks.push(chunk);
        rest = tail;
    }
    chunks
}

/// An error that names the handler that ran last in `output`.
#[cold]
pub(super) fn blame(
    round_state: &RoundState,
    store: &dyn Store,
    output: &RoundOutput,
    fault: Fault,
) -> Error {
    match store.id_at(output.slot) {
        Some(id) => round_state.blame(id, output.handling, fault),
        None => Error::new(fault, round_state.now, None),
    }
}
