//! The same work on many items, in batches that are sized from what the first few cost.

use std::time::Duration;

use super::Pool;
use crate::platform::Instant;

/// Items are done inline until this much time has shown their cost.
const TRIAL: Duration = Duration::from_micros(10);
/// Less work than this is not worth waking a worker for.
const WORTH_SHARING: Duration = Duration::from_micros(150);
/// How long one batch should take.
const BATCH: Duration = Duration::from_micros(40);
/// A reduction's items are cut into this many runs, whatever the threads.
const RUNS: usize = 1024;

impl Pool {
    /// Applies `work` to each item, and gives the results in order.
    pub fn map<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
        self.tabulate(items.len(), |index| work(&items[index]))
    }

    /// Applies `work` to each pair of items, up to the end of the shorter slice.
    pub fn zip<A: Sync, B: Sync, U: Send>(
        &self,
        a: &[A],
        b: &[B],
        work: impl Fn(&A, &B) -> U + Sync,
    ) -> Vec<U> {
        self.tabulate(a.len().min(b.len()), |index| work(&a[index], &b[index]))
    }

    /// Applies `work` to each item and combines the results, or gives `None` if there are no items. The
    /// grouping depends only on the number of items, so a sum of floats has the same bits at any thread count.
    pub fn reduce<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> U + Sync,
        combine: impl Fn(U, U) -> U + Sync,
    ) -> Option<U> {
        let runs: Vec<_> = items.chunks(items.len().div_ceil(RUNS).max(1)).collect();
        let partial = self.map(&runs, |run| run.iter().map(&work).reduce(&combine));
        partial.into_iter().flatten().reduce(&combine)
    }

    /// Gives `work(0)`, `work(1)` and so on, below `len`.
    fn tabulate<U: Send>(&self, len: usize, work: impl Fn(usize) -> U + Sync) -> Vec<U> {
        let mut results = Vec::with_capacity(len);
        if self.active() == 1 {
            results.extend((0..len).map(work));
            return results;
        }

        // The trial doubles its step, so that cheap items do not pay for many readings of the clock.
        let started = Instant::now();
        while results.len() < len && (results.is_empty() || started.elapsed() < TRIAL) {
            let end = len.min(2 * results.len() + 1);
            results.extend((results.len()..end).map(&work));
        }
        let done = results.len();
        let seconds_each = started.elapsed().as_secs_f64() / done.max(1) as f64;
        if seconds_each * ((len - done) as f64) < WORTH_SHARING.as_secs_f64() {
            results.extend((done..len).map(work));
            return results;
        }

        let size = ((BATCH.as_secs_f64() / seconds_each) as usize).max(1);
        let firsts = (done..len).step_by(size);
        let mut batches: Vec<Vec<U>> = firsts.clone().map(|_| Vec::new()).collect();
        self.for_each(batches.iter_mut().zip(firsts), |(batch, first)| {
            *batch = (first..len.min(first + size)).map(&work).collect();
        });
        for batch in batches {
            results.extend(batch);
        }
        results
    }
}
