//! The same work on many items, in batches that are sized from what the first few cost.

use std::time::{Duration, Instant};

use super::Pool;

/// Items are done inline until this much time has shown their cost.
const TRIAL: Duration = Duration::from_micros(10);
/// Less work than this is not worth waking a worker for.
const WORTH_SHARING: Duration = Duration::from_micros(150);
const BATCH: Duration = Duration::from_micros(40);
/// A reduction's items are cut into this many runs, whatever the threads.
const RUNS: usize = 1024;

impl Pool {
    /// `work` of each item, in order.
    pub fn map<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
        self.tabulate(items.len(), |index| work(&items[index]))
    }

    /// `work` of each pair of items, as far as the shorter goes.
    pub fn zip<A: Sync, B: Sync, U: Send>(
        &self,
        a: &[A],
        b: &[B],
        work: impl Fn(&A, &B) -> U + Sync,
    ) -> Vec<U> {
        self.tabulate(a.len().min(b.len()), |index| work(&a[index], &b[index]))
    }

    /// Combines `work` of all items, or gives `None` if there are none. They are grouped by their count
    /// alone, so a sum of floats has the same bits at any thread count.
    pub fn reduce<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> U + Sync,
        combine: impl Fn(U, U) -> U + Sync,
    ) -> Option<U> {
        let runs: Vec<_> = items.chunks(items.len().div_ceil(RUNS).max(1)).collect();
        self.map(&runs, |run| run.iter().map(&work).reduce(&combine)).into_iter().flatten().reduce(&combine)
    }

    fn tabulate<U: Send>(&self, len: usize, work: impl Fn(usize) -> U + Sync) -> Vec<U> {
        let (mut results, started) = (Vec::with_capacity(len), Instant::now());
        while self.active() > 1 && results.len() < len && (results.is_empty() || started.elapsed() < TRIAL) {
            results.extend((results.len()..len.min(2 * results.len() + 1)).map(&work));
        }
        let (done, each) = (results.len(), started.elapsed().as_secs_f64() / results.len() as f64);
        if done == 0 || each * ((len - done) as f64) < WORTH_SHARING.as_secs_f64() {
            results.extend((done..len).map(work));
            return results;
        }
        let size = ((BATCH.as_secs_f64() / each) as usize).max(1);
        let mut batches: Vec<Vec<U>> = (done..len).step_by(size).map(|_| Vec::new()).collect();
        self.for_each(batches.iter_mut().zip((done..len).step_by(size)), |(batch, first)| {
            *batch = (first..len.min(first + size)).map(&work).collect()
        });
        batches.into_iter().for_each(|batch| results.extend(batch));
        results
    }
}
