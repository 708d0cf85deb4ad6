//! Chooses a wave's back end by measurement.
//!
//! Invariant: the wave moves only after both back ends have been measured at the size in use.
//!
//! The back end that runs the wave is timed by the wave's own batches. The other one is timed in *trials*, on
//! a silent grid and by a worker. *Rough* trials come first, on grids that start small and double their
//! sides up to half of those in use. The trials end if a rough one already costs too much: the real grid has
//! four times the cells, and the tiled shader cannot save more than that. So a slow device, such as a software
//! adapter, is never given a large grid, and never has to compile the tiled shader.

use std::sync::Arc;
use std::time::Duration;

use desk_core::platform::CAN_WAIT;

use super::engine::Pending;
use super::grid::Grid;
use super::processors::{Trial, USUAL_STEPS};
use crate::base::Error;
use crate::base::waiting::{Worker, block_on};
use crate::placement::{Backend, Placement};

/// The smallest trial has no side longer than this.
const SMALLEST_SIDE: u32 = 64;
/// The wave's own batches are added up until they have this many substeps, and then count as one reading.
const STEPS_PER_READING: usize = 3 * USUAL_STEPS;
/// The cost that is recorded for a size that a back end cannot take.
const IMPOSSIBLE: Duration = Duration::from_secs(3600);

/// Gives the time of a usual batch.
pub(super) type Measure = Arc<dyn Fn(Trial) -> Pending<'static, Duration> + Send + Sync>;

pub(super) struct Chooser {
    costs: Placement,
    rough_costs: Placement,
    measure: Measure,
    reading: Option<Reading>,
    running: Option<RunningTrial>,
}

/// The batches that have run since the last reading.
struct Reading {
    backend: Backend,
    grid: Grid,
    steps: usize,
    took: Duration,
}

struct RunningTrial {
    trial: Trial,
    worker: Worker<Result<Duration, Error>>,
}

fn size(grid: Grid) -> f64 {
    grid.len() as f64
}

/// The grids of the rough trials that lead up to `grid`, smallest first. There is at least one.
fn rough_grids(grid: Grid) -> Vec<Grid> {
    let mut grids = Vec::new();
    let mut domain = grid.domain;
    while grids.is_empty() || domain.width().max(domain.height()) > SMALLEST_SIDE {
        domain = domain.resized(domain.width().div_ceil(2), domain.height().div_ceil(2));
        grids.push(Grid { domain });
    }
    grids.reverse();
    grids
}

impl Chooser {
    /// Where threads can wait, this runs the GPU's smallest trial at once, so that its shader is compiled before
    /// the first frame. It then fails if the GPU cannot run a wave.
    pub fn new(grid: Grid, measure: Measure) -> Result<Self, Error> {
        let mut rough_costs = Placement::default();
        if CAN_WAIT {
            let trial = Trial { backend: Backend::Gpu, grid: rough_grids(grid)[0], is_rough: true };
            rough_costs.record(Backend::Gpu, size(trial.grid), block_on(measure(trial))?);
        }
        Ok(Self { costs: Placement::default(), rough_costs, measure, reading: None, running: None })
    }

    /// Takes in one of the wave's own batches.
    pub fn record(&mut self, backend: Backend, grid: Grid, steps: usize, took: Duration) {
        let is_same_work =
            |reading: &&mut Reading| reading.backend == backend && reading.grid.len() == grid.len();
        let Some(reading) = self.reading.as_mut().filter(is_same_work) else {
            // The first batch after a change runs on cold memory, and does not count.
            self.reading = Some(Reading { backend, grid, steps: 0, took: Duration::ZERO });
            return;
        };
        reading.steps += steps;
        reading.took += took;
        if reading.steps >= STEPS_PER_READING {
            let usual = reading.took * USUAL_STEPS as u32 / reading.steps as u32;
            self.costs.record(backend, size(grid), usual);
            reading.steps = 0;
            reading.took = Duration::ZERO;
        }
    }

    /// Notes that the GPU cannot take a grid, so that it is not tried again.
    pub fn rule_out_gpu(&mut self, grid: Grid) {
        self.costs.forget(Backend::Gpu, size(grid));
        self.costs.record(Backend::Gpu, size(grid), IMPOSSIBLE);
    }

    /// Where a wave that is now on `current` should run. This may start a trial, but never waits for one.
    pub fn best(&mut self, current: Backend, grid: Grid) -> Backend {
        self.collect_trial();
        let other = current.other();
        let Some(here) = self.costs.measured(current, size(grid)) else { return current };
        if let Some(there) = self.costs.measured(other, size(grid)) {
            return if Placement::is_worth_moving(here, there) { other } else { current };
        }
        if self.running.is_none()
            && let Some(trial) = self.next_trial(other, grid, here)
        {
            let worker = Worker::start((self.measure)(trial));
            self.running = worker.ok().map(|worker| RunningTrial { trial, worker });
        }
        current
    }

    /// The next trial on the way to `grid`, unless one has shown that `backend` cannot beat `cost_to_beat`.
    fn next_trial(&self, backend: Backend, grid: Grid, cost_to_beat: f64) -> Option<Trial> {
        for smaller in rough_grids(grid) {
            match self.rough_costs.measured(backend, size(smaller)) {
                None => return Some(Trial { backend, grid: smaller, is_rough: true }),
                Some(cost) if Placement::is_worth_moving(cost_to_beat, cost) => {}
                Some(_) => return None,
            }
        }
        Some(Trial { backend, grid, is_rough: false })
    }

    fn collect_trial(&mut self) {
        if let Some(RunningTrial { trial, worker }) = &mut self.running
            && let Some(outcome) = worker.poll()
        {
            let costs = if trial.is_rough { &mut self.rough_costs } else { &mut self.costs };
            costs.record(trial.backend, size(trial.grid), outcome.unwrap_or(IMPOSSIBLE));
            self.running = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::wave::Region;

    /// A wave on a modelled machine. Costs are in milliseconds for a usual batch, by the domain's side.
    struct Model {
        chooser: Chooser,
        backend: Backend,
        cost: fn(Backend, u32) -> Option<f64>,
        trials: Arc<Mutex<Vec<u32>>>,
    }

    fn square(side: u32) -> Grid {
        Grid { domain: Region::square(side) }
    }

    fn cpu_cost(side: u32) -> f64 {
        f64::from(side).powi(2) * 1.5e-6
    }

    impl Model {
        fn new(cost: fn(Backend, u32) -> Option<f64>) -> Self {
            let trials = Arc::new(Mutex::new(Vec::new()));
            let log = Arc::clone(&trials);
            let measure = move |Trial { backend, grid, .. }| -> Pending<'static, Duration> {
                log.lock().unwrap().push(grid.domain.width());
                let millis = cost(backend, grid.domain.width()).ok_or(Error::no_gpu("too large"));
                Box::pin(async { Ok(Duration::from_secs_f64(millis? / 1e3)) })
            };
            let chooser = Chooser::new(square(4096), Arc::new(measure)).unwrap();
            Self { chooser, backend: Backend::Cpu, cost, trials }
        }

        /// Runs 100 frames, and gives the back end that they end on.
        fn run(&mut self, side: u32) -> Backend {
            let mut moves = 0;
            for _ in 0..100 {
                let took = Duration::from_secs_f64((self.cost)(self.backend, side).unwrap() / 1e3);
                self.chooser.record(self.backend, square(side), USUAL_STEPS, took);
                let best = self.chooser.best(self.backend, square(side));
                moves += u32::from(best != self.backend);
                self.backend = best;
                while self.chooser.running.is_some() {
                    std::thread::yield_now();
                    self.chooser.collect_trial();
                }
            }
            assert!(moves <= 1, "the wave moved {moves} times at a side of {side}");
            self.backend
        }

        fn tried_sides(&self) -> Vec<u32> {
            self.trials.lock().unwrap().clone()
        }
    }

    #[test]
    fn a_gpu_that_looks_slow_on_small_grids_is_measured_at_the_size_in_use_and_chosen() {
        // A line through its costs at 64 and 384 cells would give 110 ms at 4096, against the CPU's 25.
        let mut model = Model::new(|backend, side| match backend {
            Backend::Cpu => Some(cpu_cost(side)),
            Backend::Gpu => Some(if side < 256 { 1.0 } else { 2.0 + cpu_cost(side) / 10.0 }),
        });
        assert_eq!(model.run(4096), Backend::Gpu);
        assert_eq!(model.tried_sides(), [64, 128, 256, 512, 1024, 2048, 4096]);
        assert_eq!(model.run(256), Backend::Cpu);
        assert_eq!(model.run(4096), Backend::Gpu);
    }

    #[test]
    fn a_slow_gpu_is_never_given_a_large_grid() {
        let mut model = Model::new(|backend, side| match backend {
            Backend::Cpu => Some(cpu_cost(side)),
            Backend::Gpu => Some(200.0 * cpu_cost(side)),
        });
        assert_eq!(model.run(4096), Backend::Cpu);
        assert_eq!(model.tried_sides(), [64, 128, 256]);
    }

    #[test]
    fn a_size_that_the_gpu_refuses_is_tried_once() {
        let mut model = Model::new(|backend, side| match backend {
            Backend::Cpu => Some(cpu_cost(side)),
            Backend::Gpu => (side <= 512).then_some(0.01),
        });
        assert_eq!(model.run(4096), Backend::Cpu);
        assert_eq!(model.tried_sides(), [64, 128, 256, 512, 1024]);
        assert_eq!(model.run(512), Backend::Gpu);
    }
}
