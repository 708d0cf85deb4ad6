//! Runs one kind's share of a round.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::meter::{Meter, Meters};
use super::round::Batch;
use crate::base::lock::lock;
use crate::base::{Error, Fault};
use crate::object::{Columns, Others, Store, Work, WorldView};
use crate::storage::{Event, KindTables, RoundOutput, RoundState, Tag, Turnstile};
use crate::tasks::pool::Pool;

/// Calls between two emptyings of the lane, so that it stays in cache.
const SLICE: usize = 4096;
/// Chunks for each thread: enough to even out their costs.
const CHUNKS_PER_THREAD: usize = 16;

/// Leave to cut costly work into chunks.
#[derive(Clone, Copy)]
pub(super) struct Splitter<'a> {
    pub pool: &'a Pool,
    /// Nanoseconds of work that are worth waking a worker for.
    pub threshold: u64,
    pub spare_lanes: &'a Mutex<Vec<RoundOutput>>,
}

pub(crate) struct Runner<'a, F> {
    pub(super) kind: usize,
    pub(super) store: &'a mut dyn Store,
    pub(super) tables: &'a mut KindTables,
    pub(super) round_state: &'a RoundState,
    pub(super) others: Others<'a>,
    pub(super) output: &'a mut RoundOutput,
    pub(super) splitter: Option<Splitter<'a>>,
    /// May empty the lane.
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
        let others = Others::Around(before, after);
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
        for (_, firing) in batch.firings {
            let (slots, since, exceptions) = (&firing.members[..], firing.since, &firing.exceptions[..]);
            self.tables.samples += slots.len() as u64;
            self.metered(Work::Samples { slots, since, exceptions }, &mut meters.samples)?;
        }
        if !batch.births.is_empty() {
            self.metered(Work::Births(batch.births), &mut meters.events)?;
        }
        if batch.events.is_empty() {
            return Ok(());
        }
        let outcome = self.metered(Work::Messages(batch.events), &mut meters.events);
        batch.events.iter().for_each(|event| self.count(event));
        outcome
    }

    /// A round of one event, which is most rounds of most simulations.
    #[inline(always)]
    pub fn event(&mut self, event: &mut Event, meter: &mut Meter) -> Result<(), Error> {
        let started = meter.wants_reading(1).then(Instant::now);
        let KindTables { counters, timers, cohorts, .. } = &mut *self.tables;
        let view = WorldView {
            round_state: self.round_state,
            kind: self.kind,
            others: self.others,
            cohorts,
            turn: None,
        };
        let run = || self.store.deliver(event, Columns { counters, timers }, &view, self.output);
        let outcome = catch_unwind(AssertUnwindSafe(run));
        if let Some(started) = started {
            meter.record(1, started.elapsed());
        }
        self.count(event);
        match outcome {
            Ok(()) => self.finish(),
            Err(panic) => Err(self.fail(Fault::caught(panic))),
        }
    }

    #[inline]
    fn count(&mut self, event: &Event) {
        if event.tag.has(Tag::HANDLED) {
            self.tables.handled[event.tag.handler()] += 1;
        }
    }

    fn metered(&mut self, work: Work, meter: &mut Meter) -> Result<(), Error> {
        let calls = work.len();
        let started = meter.wants_reading(calls).then(Instant::now);
        if let Some(splitter) = self.splitter.filter(|s| calls > 1 && meter.estimate(calls) >= s.threshold) {
            meter.record(calls, self.in_chunks(work, splitter)?);
            return Ok(());
        }
        let mut rest = Some(work);
        while let Some(work) = rest {
            let (slice, tail) = work.split(SLICE);
            self.whole(slice)?;
            rest = tail.map(|(_, tail)| tail);
        }
        if let Some(started) = started {
            meter.record(calls, started.elapsed());
        }
        Ok(())
    }

    #[inline]
    pub fn whole(&mut self, work: Work) -> Result<(), Error> {
        let KindTables { counters, timers, cohorts, .. } = &mut *self.tables;
        let view = WorldView {
            round_state: self.round_state,
            kind: self.kind,
            others: self.others,
            cohorts,
            turn: None,
        };
        let run = || self.store.run(work, Columns { counters, timers }, &view, self.output);
        catch_unwind(AssertUnwindSafe(run)).map_err(|panic| self.fail(Fault::caught(panic)))?;
        self.finish()
    }

    #[inline(always)]
    fn finish(&mut self) -> Result<(), Error> {
        self.tables.settle(self.output, self.round_state.now);
        (self.flush)(self.output).map_err(|fault| blame(self.round_state, self.store, self.output, fault))
    }

    /// Keeps what the failed handler did, so that the stopped world can be inspected.
    #[cold]
    fn fail(&mut self, fault: Fault) -> Error {
        let _ = self.finish();
        blame(self.round_state, self.store, self.output, fault)
    }

    /// Returns the time that the chunks took in all.
    fn in_chunks(&mut self, work: Work, splitter: Splitter) -> Result<Duration, Error> {
        let size = work.len().div_ceil(splitter.pool.threads() * CHUNKS_PER_THREAD);
        let (mut chunks, mut ends, mut rest) = (Vec::new(), Vec::new(), Some(work));
        while let Some(work) = rest {
            let (chunk, tail) = work.split(size);
            chunks.push(chunk);
            ends.push(tail.as_ref().map_or(usize::MAX, |(slot, _)| *slot as usize));
            rest = tail.map(|(_, tail)| tail);
        }
        let fresh = |_| (lock(splitter.spare_lanes).pop().unwrap_or_default(), Ok(Duration::ZERO));
        let mut results: Vec<(RoundOutput, Result<Duration, Fault>)> = (0..chunks.len()).map(fresh).collect();
        let turnstile = Turnstile::new(chunks.len());
        let KindTables { counters, timers, cohorts, .. } = &mut *self.tables;
        let view = WorldView {
            round_state: self.round_state,
            kind: self.kind,
            others: self.others,
            cohorts,
            turn: None,
        };
        let parts = self.store.split(&ends, Columns { counters, timers });
        let jobs = parts.into_iter().zip(chunks).zip(&mut results).enumerate();
        splitter.pool.for_each(jobs, |(index, ((mut part, chunk), (output, result)))| {
            // On this thread's stack, the lane shares no cache line with its neighbours.
            let (mut own, started) = (std::mem::take(output), Instant::now());
            let run = || part.run(chunk, &WorldView { turn: Some((&turnstile, index)), ..view }, &mut own);
            *result = catch_unwind(AssertUnwindSafe(run)).map(|()| started.elapsed()).map_err(Fault::caught);
            *output = own;
            turnstile.finish(index);
        });
        let mut total = Duration::ZERO;
        for (mut output, result) in results {
            self.output.append(&mut output);
            lock(splitter.spare_lanes).push(output);
            total += result.as_ref().copied().unwrap_or_default();
            result.map_err(|fault| self.fail(fault))?;
            self.finish()?;
        }
        Ok(total)
    }
}

/// Lays `fault` on the handler that ran last in `lane`.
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
