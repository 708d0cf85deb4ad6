//! A user's job that moves between the processors.

use std::time::Duration;

use desk_core::platform::Instant;

use super::{Backend, Placement};

/// The other processor is tried again after this many times what the last trial cost.
const TRIAL_SPACING: u32 = 200;
const RUNS_PER_TRIAL: u32 = 2;

/// Work with a form for the CPU and one for a GPU. The GPU form brings its own device, so the job is not tied to a
/// version of wgpu.
pub trait Portable {
    /// What each run is given.
    type Input: ?Sized;
    /// What each run returns.
    type Output;
    /// Why a form failed.
    type Error;

    /// The size of a run, in any unit that its cost follows.
    fn size(&self, input: &Self::Input) -> f64;

    /// Runs once, transfers included.
    fn run(&mut self, on: Backend, input: &Self::Input) -> Result<Self::Output, Self::Error>;

    /// Moves whatever the job keeps between runs to this processor.
    fn move_to(&mut self, _: Backend) -> Result<(), Self::Error> {
        Ok(())
    }

    /// The clock that times the job. A test can give a fake clock.
    fn now(&self) -> Instant {
        Instant::now()
    }
}

/// Runs a [`Portable`] job wherever it is measured to finish sooner.
///
/// The job starts on the CPU. The other processor gets two runs at each new size, and again now and then in case
/// its load has changed; those trials take about 0.5% of the time. If the GPU form fails, the run is repeated
/// on the CPU, where the job then stays.
#[derive(Debug)]
pub struct Placed<J: Portable> {
    job: J,
    costs: Placement,
    /// The processor that holds the job's state.
    state_on: Backend,
    /// The processor that the job runs on between trials.
    home: Backend,
    /// The runs that are left of the current trial.
    trial_runs_left: u32,
    /// The time to be spent at home before the next trial.
    until_trial: Duration,
    failure: Option<J::Error>,
}

impl<J: Portable> Placed<J> {
    /// Takes over a job whose state is on the CPU.
    pub fn new(job: J) -> Self {
        Self {
            job,
            costs: Placement::default(),
            state_on: Backend::Cpu,
            home: Backend::Cpu,
            trial_runs_left: 0,
            until_trial: Duration::ZERO,
            failure: None,
        }
    }

    /// The job.
    pub fn job(&self) -> &J {
        &self.job
    }

    /// Where the job runs between trials.
    pub fn backend(&self) -> Backend {
        self.home
    }

    /// Why the job left the GPU for good, if it did.
    pub fn failure(&self) -> Option<&J::Error> {
        self.failure.as_ref()
    }

    /// Runs the job once.
    pub fn run(&mut self, input: &J::Input) -> Result<J::Output, J::Error> {
        let size = self.job.size(input);
        let backend = self.choose(size);
        match self.run_on(backend, size, input) {
            Err(failure) if backend == Backend::Gpu => {
                self.failure = Some(failure);
                self.home = Backend::Cpu;
                self.trial_runs_left = 0;
                self.run_on(Backend::Cpu, size, input)
            }
            outcome => outcome,
        }
    }

    fn choose(&mut self, size: f64) -> Backend {
        let may_move = self.failure.is_none() && self.trial_runs_left == 0;
        if may_move && self.costs.knows(self.home, size) {
            self.home = self.costs.choose(self.home, size);
            if self.until_trial.is_zero() || !self.costs.knows(self.home.other(), size) {
                self.trial_runs_left = RUNS_PER_TRIAL;
            }
        }
        if self.trial_runs_left > 0 { self.home.other() } else { self.home }
    }

    fn run_on(&mut self, backend: Backend, size: f64, input: &J::Input) -> Result<J::Output, J::Error> {
        let started = self.job.now();
        if self.state_on != backend {
            self.job.move_to(backend)?;
            self.state_on = backend;
        }
        let moved = self.job.now();
        let output = self.job.run(backend, input)?;
        let run_time = self.job.now() - moved;
        let move_time = moved - started;

        if self.trial_runs_left > 0 {
            // The first run warms up, and the second replaces what was known. The move is paid both ways.
            self.costs.forget(backend, size);
            self.until_trial += TRIAL_SPACING * (run_time + 2 * move_time);
            self.trial_runs_left -= 1;
        } else {
            self.until_trial = self.until_trial.saturating_sub(run_time);
        }
        self.costs.record(backend, size, run_time);
        Ok(output)
    }
}
