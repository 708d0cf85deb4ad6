//! Independent runs of a model, on all cores.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::outcomes::Run;
use super::{Outcomes, Precision, Sweep};
use crate::base::lock::lock;
use crate::base::{Error, Random};
use crate::tasks::pool::Pool;

/// How many times to run a model, and how.
///
/// A model is a function from a seed to named values. If any run fails, the result is the error of the first
/// one in order.
#[derive(Clone, Debug)]
#[must_use]
pub struct Replications {
    count: u32,
    seed: u64,
    pool: Option<Pool>,
    shows_progress: bool,
}

impl Replications {
    /// This many replications.
    pub fn new(count: u32) -> Self {
        Self { count, seed: 0, pool: None, shows_progress: false }
    }

    /// The seed from which each replication's seed is drawn. A larger count begins with the same seeds.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Runs on these threads, rather than on one for each core. Results do not change.
    pub fn pool(mut self, pool: Pool) -> Self {
        self.pool = Some(pool);
        self
    }

    /// Draws a progress bar on standard error, if that is a terminal.
    pub fn progress(mut self, is_shown: bool) -> Self {
        self.shows_progress = is_shown;
        self
    }

    /// Calls `model` with the seed of each replication, and keeps the named values that it returns.
    pub fn run<N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Send>(
        self,
        model: impl Fn(u64) -> Result<V, E> + Sync,
    ) -> Result<Outcomes, E> {
        self.map(|seed| Ok(Run::new(seed, model(seed)?))).map(Outcomes::new)
    }

    /// As [`run`](Self::run), for a model that returns anything, such as a [`Tally`](crate::stats::Tally) to
    /// merge. The results are in the order of the replications.
    pub fn map<V: Send, E: Send>(self, model: impl Fn(u64) -> Result<V, E> + Sync) -> Result<Vec<V>, E> {
        self.run_jobs(&self.planned_seeds(), |&seed| model(seed))
    }

    /// As [`run`](Self::run), but adds replications until `precision` is reached. The count given to
    /// [`new`](Self::new) is the least that are run.
    pub fn run_until<N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Send + From<Error>>(
        self,
        precision: &Precision,
        model: impl Fn(u64) -> Result<V, E> + Sync,
    ) -> Result<Outcomes, E> {
        self.sweep_until(precision, [()], |(), seed| model(seed)).map(Sweep::into_only)
    }

    /// Runs the replications of every scenario. All scenarios get the same seeds, so their results can be
    /// [compared in pairs](Outcomes::difference).
    pub fn sweep<S: Sync, N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Send>(
        self,
        scenarios: impl IntoIterator<Item = S>,
        model: impl Fn(&S, u64) -> Result<V, E> + Sync,
    ) -> Result<Sweep<S>, E> {
        let run = |scenarios: &[S], jobs: &[Job]| self.run_scenarios(scenarios, jobs, &model);
        self.sweep_by(scenarios.into_iter().collect(), run)
    }

    /// As [`sweep`](Self::sweep), but adds replications to all scenarios until each reaches `precision`.
    pub fn sweep_until<S: Sync, N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Send + From<Error>>(
        mut self,
        precision: &Precision,
        scenarios: impl IntoIterator<Item = S>,
        model: impl Fn(&S, u64) -> Result<V, E> + Sync,
    ) -> Result<Sweep<S>, E> {
        self.pool.get_or_insert_default();
        let run = |scenarios: &[S], jobs: &[Job]| self.run_scenarios(scenarios, jobs, &model);
        self.sweep_until_by(precision, scenarios.into_iter().collect(), run)
    }

    fn seeds(&self) -> impl Iterator<Item = u64> {
        let mut random = Random::new(self.seed);
        std::iter::repeat_with(move || random.bits())
    }

    /// The seed of each replication.
    pub(crate) fn planned_seeds(&self) -> Vec<u64> {
        self.seeds().take(self.count as usize).collect()
    }

    pub(crate) fn chosen_pool(&self) -> Pool {
        self.pool.clone().unwrap_or_default()
    }

    pub(crate) fn progress_bar(&self, total: usize) -> Option<ProgressBar> {
        let is_shown = self.shows_progress && std::io::stderr().is_terminal();
        is_shown.then(|| ProgressBar { done: Mutex::new(0), total })
    }

    /// A sweep whose runs are done by `run`.
    pub(crate) fn sweep_by<S, E>(
        &self,
        scenarios: Vec<S>,
        run: impl Fn(&[S], &[Job]) -> Result<Vec<Run>, E>,
    ) -> Result<Sweep<S>, E> {
        let mut sweep = Sweep::new(scenarios);
        self.extend(&mut sweep, self.count, &run)?;
        Ok(sweep)
    }

    /// As [`Replications::sweep_by`], until each scenario reaches `precision`.
    pub(crate) fn sweep_until_by<S, E: From<Error>>(
        &self,
        precision: &Precision,
        scenarios: Vec<S>,
        run: impl Fn(&[S], &[Job]) -> Result<Vec<Run>, E>,
    ) -> Result<Sweep<S>, E> {
        precision.check()?;
        let mut sweep = Sweep::new(scenarios);
        let mut count = self.count.max(2);
        loop {
            self.extend(&mut sweep, count, &run)?;
            match precision.next_count(count, &sweep.outcomes)? {
                Some(next) => count = next,
                None => return Ok(sweep),
            }
        }
    }

    /// Brings every scenario up to `count` replications.
    fn extend<S, E>(
        &self,
        sweep: &mut Sweep<S>,
        count: u32,
        run: &impl Fn(&[S], &[Job]) -> Result<Vec<Run>, E>,
    ) -> Result<(), E> {
        let mut jobs = Vec::new();
        for (scenario, outcomes) in sweep.outcomes.iter().enumerate() {
            let missing = self.seeds().take(count as usize).skip(outcomes.replications());
            jobs.extend(missing.map(|seed| Job { scenario, seed }));
        }
        for (job, run) in jobs.iter().zip(run(&sweep.scenarios, &jobs)?) {
            sweep.outcomes[job.scenario].push(run);
        }
        Ok(())
    }

    fn run_scenarios<S: Sync, N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Send>(
        &self,
        scenarios: &[S],
        jobs: &[Job],
        model: &(impl Fn(&S, u64) -> Result<V, E> + Sync),
    ) -> Result<Vec<Run>, E> {
        self.run_jobs(jobs, |job| {
            model(&scenarios[job.scenario], job.seed).map(|values| Run::new(job.seed, values))
        })
    }

    fn run_jobs<J: Sync, V: Send, E: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&J) -> Result<V, E> + Sync,
    ) -> Result<Vec<V>, E> {
        let mut results: Vec<Option<Result<V, E>>> = jobs.iter().map(|_| None).collect();
        let first_failure = AtomicUsize::new(usize::MAX);
        let bar = self.progress_bar(jobs.len());
        self.chosen_pool().for_each(results.iter_mut().enumerate(), |(index, result)| {
            if index > first_failure.load(Relaxed) {
                return;
            }
            if result.insert(work(&jobs[index])).is_err() {
                first_failure.fetch_min(index, Relaxed);
            }
            if let Some(bar) = &bar {
                bar.advance();
            }
        });
        // Only jobs after a failure were skipped, and collecting stops at that failure.
        results.into_iter().flatten().collect()
    }
}

/// One run of a sweep.
pub(crate) struct Job {
    /// The scenario's place in the sweep.
    pub scenario: usize,
    pub seed: u64,
}

pub(crate) struct ProgressBar {
    done: Mutex<usize>,
    total: usize,
}

impl ProgressBar {
    pub fn advance(&self) {
        let mut done = lock(&self.done);
        *done += 1;
        let filled = "#".repeat(40 * *done / self.total);
        let _ = write!(std::io::stderr(), "\r[{filled:.<40}] {done} of {}", self.total);
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        let _ = writeln!(std::io::stderr());
    }
}
