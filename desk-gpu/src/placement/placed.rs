//! A user's job that moves between the processors.

use std::time::{Duration, Instant};

use super::{Backend, Placement};

/// The other processor is tried again after this many times what the last try cost.
const RUNS_PER_TRY: u32 = 200;

/// Work with a form for the CPU and one for a GPU. The GPU form brings its own device, so it is tied to no
/// version of wgpu.
pub trait Portable {
    /// What each run is given.
    type Input: ?Sized;
    /// What it gives.
    type Output;
    /// Why a form failed.
    type Error;

    /// The size of a run, in any unit that its cost follows.
    fn size(&self, input: &Self::Input) -> f64;

    /// Runs once, transfers included.
    fn run(&mut self, on: Backend, input: &Self::Input) -> Result<Self::Output, Self::Error>;

    /// Carries whatever it keeps between runs over to this processor.
    fn move_to(&mut self, _: Backend) -> Result<(), Self::Error> {
        Ok(())
    }

    /// The clock that times it. A test can give a fake one.
    fn now(&self) -> Instant {
        Instant::now()
    }
}

/// Runs a [`Portable`] job wherever it is measured to finish sooner.
///
/// It starts on the CPU. The other processor gets two runs at each new size, and again now and then in case
/// its load has changed; those tries take about 0.5% of the time. If the GPU form fails, the run is repeated
/// on the CPU, where the job then stays.
#[derive(Debug)]
pub struct Placed<J: Portable> {
    job: J,
    costs: Placement,
    /// Where its state is, and where it goes back to after a try.
    state_on: Backend,
    home: Backend,
    /// Runs that are left of a try.
    trying: u32,
    /// What is to be spent at home before the next try.
    credit: Duration,
    failure: Option<J::Error>,
}

impl<J: Portable> Placed<J> {
    /// Takes over a job whose state is on the CPU.
    pub fn new(job: J) -> Self {
        let (state_on, home, costs, credit) =
            (Backend::Cpu, Backend::Cpu, Placement::default(), Duration::ZERO);
        Self { job, costs, state_on, home, trying: 0, credit, failure: None }
    }

    /// The job.
    pub fn job(&self) -> &J {
        &self.job
    }

    /// Where it runs between tries.
    pub fn backend(&self) -> Backend {
        self.home
    }

    /// Why it gave up the GPU, if it did.
    pub fn failure(&self) -> Option<&J::Error> {
        self.failure.as_ref()
    }

    /// Runs it once.
    pub fn run(&mut self, input: &J::Input) -> Result<J::Output, J::Error> {
        let size = self.job.size(input);
        let on = self.choose(size);
        match self.run_on(on, size, input) {
            Err(failure) if on == Backend::Gpu => {
                (self.failure, self.home, self.trying) = (Some(failure), Backend::Cpu, 0);
                self.run_on(Backend::Cpu, size, input)
            }
            outcome => outcome,
        }
    }

    fn choose(&mut self, size: f64) -> Backend {
        if self.failure.is_none() && self.trying == 0 && self.costs.knows(self.home, size) {
            self.home = self.costs.choose(self.home, size);
            if self.credit.is_zero() || !self.costs.knows(self.home.other(), size) {
                self.trying = 2;
            }
        }
        if self.trying > 0 { self.home.other() } else { self.home }
    }

    fn run_on(&mut self, on: Backend, size: f64, input: &J::Input) -> Result<J::Output, J::Error> {
        let before = self.job.now();
        if self.state_on != on {
            self.job.move_to(on)?;
            self.state_on = on;
        }
        let (moved, output, ended) = (self.job.now(), self.job.run(on, input)?, self.job.now());
        if self.trying > 0 {
            // The first run warms up, and the second replaces what was known. The move is paid both ways.
            self.costs.forget(on, size);
            self.credit += RUNS_PER_TRY * (ended - before + (moved - before));
            self.trying -= 1;
        } else {
            self.credit = self.credit.saturating_sub(ended - moved);
        }
        self.costs.record(on, size, ended - moved);
        Ok(output)
    }
}
