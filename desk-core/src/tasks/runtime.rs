//! A graph's shape, costs and plan, which last from run to run. It does not know what the tasks do.
//!
//! Before each run the runtime decides whether to use other threads, which tasks use the GPU, and whether to
//! time the tasks. Afterwards it learns their costs.

use std::borrow::Cow;
use std::sync::Arc;

use super::bell::Bell;
use super::board::{Board, Rules};
use super::gate::Lender;
use super::plan::Plan;
use super::run::{Crew, Progress, Run, Timing, Work};
use super::schedule::Schedule;
use super::spec::Spec;
use super::{GraphError, Order, Pool};
use crate::base::CostAverage;
use crate::platform::Instant;

/// How a task's cost, in nanoseconds, follows its runs.
const AVERAGE: CostAverage = CostAverage { weight: 0.25, largest_jump: 16.0, slack: 1000.0 };
/// Tasks that average fewer nanoseconds than this are timed in one run out of [`RUNS_PER_READING`].
const WORTH_TIMING: u64 = 2000;
const RUNS_PER_READING: u64 = 32;
/// What handing one task to another thread costs, in nanoseconds.
const SHARING_COST: u64 = 400;
const DEFAULT_THRESHOLD: u64 = 100_000;

pub(crate) struct Runtime {
    pub specs: Vec<Spec>,
    pub order: Order,
    /// Nanoseconds of work that are worth waking a worker for.
    pub threshold: u64,
    /// For each thread, the tasks that it takes first while there is no schedule.
    home_lists: Vec<Vec<usize>>,
    /// The names of the resources, by number.
    pub(super) resources: Vec<Cow<'static, str>>,
    pub(super) plan: Plan,
    /// By task, for the last run that was timed.
    pub(super) timings: Vec<Timing>,
    /// When that run began.
    pub(super) began: Instant,
    pub(super) bell: Arc<Bell>,
    /// Present if any task has a GPU form.
    pub(super) gpu_driver: Option<GpuDriver>,
    lender: Lender,
    /// Kept between runs for its memory.
    board: Board,
    runs: u64,
}

/// A thread of its own for the GPU forms, so that none of the pool's threads waits for the device.
pub(super) struct GpuDriver {
    pool: Pool,
    lender: Lender,
}

impl Default for GpuDriver {
    fn default() -> Self {
        // A pool counts its caller, so this one has one worker.
        Self { pool: Pool::new(2), lender: Lender::default() }
    }
}

impl Default for Runtime {
    fn default() -> Self {
        Self {
            specs: Vec::new(),
            order: Order::default(),
            threshold: DEFAULT_THRESHOLD,
            home_lists: Vec::new(),
            resources: Vec::new(),
            plan: Plan::default(),
            timings: Vec::new(),
            began: Instant::now(),
            bell: Arc::default(),
            gpu_driver: None,
            lender: Lender::default(),
            board: Board::default(),
            runs: 0,
        }
    }
}

/// How one run goes.
#[derive(Clone, Copy)]
struct Mode {
    /// Whether workers are invited.
    is_shared: bool,
    /// Whether the tasks simply run one after another, in a fixed order.
    is_in_line: bool,
    is_timed: bool,
}

impl Runtime {
    /// Adds a task, and gives its number.
    pub fn add(&mut self, name: Cow<'static, str>) -> u32 {
        self.plan.forget();
        self.specs.push(Spec { name, ..Spec::default() });
        self.specs.len() as u32 - 1
    }

    /// Makes task `to` wait for task `from`.
    pub fn link(&mut self, from: u32, to: u32) {
        self.plan.forget();
        self.specs[from as usize].successors.push(to);
        self.specs[to as usize].predecessors += 1;
    }

    /// Gives each of `threads` threads an equal run of consecutive tasks to take first. A task then stays on one
    /// thread from run to run, with its data in that thread's cache. It suits tasks of about equal cost.
    pub fn keep_neighbours_together(&mut self, threads: usize) {
        let tasks = self.specs.len();
        self.home_lists.resize_with(threads, Vec::new);
        for (thread, list) in self.home_lists.iter_mut().enumerate() {
            list.clear();
            list.extend(tasks * thread / threads..tasks * (thread + 1) / threads);
        }
    }

    /// How many times the genetic scheduler has been started for this graph.
    pub fn searches(&self) -> u64 {
        self.plan.searches()
    }

    /// Calls `work` for every task, and returns when all have ended.
    pub fn run(&mut self, pool: &Pool, work: Work) -> Result<(), GraphError> {
        let mode = self.choose_mode(pool);
        let wants_schedule = mode.is_shared && self.order == Order::Planned;
        let schedule = self.plan.prepare(&mut self.specs, wants_schedule.then_some(pool))?;
        self.choose_forms(schedule.as_deref());

        let progress = self.run_tasks(pool, work, schedule.as_deref(), mode);
        self.board = progress.board;
        self.timings = progress.timings;
        self.runs += 1;
        if mode.is_timed {
            self.learn_costs();
            if pool.keeps_profiles() {
                pool.add_profile(self.profile());
            }
        }

        let Some((task, message)) = progress.first_panic else { return Ok(()) };
        Err(GraphError::Panicked { task: self.specs[task as usize].name.to_string(), message })
    }

    fn choose_mode(&self, pool: &Pool) -> Mode {
        let tasks = self.specs.len() as u64;
        // This is `None` until every task has a cost.
        let total = self.specs.iter().try_fold(0_u64, |total, spec| Some(total.saturating_add(spec.cost?)));
        let worth_sharing = self.threshold + self.threshold.min(SHARING_COST) * tasks;
        let is_shared = pool.active() > 1 && total.is_none_or(|total| total >= worth_sharing);

        let is_plain = self.specs.iter().all(Spec::is_plain);
        let is_in_line = is_plain && !is_shared && self.order == Order::Planned;

        let is_cheap = total.is_some_and(|total| total < WORTH_TIMING * tasks);
        let has_deadline = !is_plain && self.specs.iter().any(|spec| spec.deadline.is_some());
        let is_timed = !is_cheap
            || self.runs.is_multiple_of(RUNS_PER_READING)
            || pool.keeps_profiles()
            || self.gpu_driver.is_some()
            || has_deadline;
        Mode { is_shared, is_in_line, is_timed }
    }

    /// Decides which tasks run on the GPU. Each form is measured once. After that the schedule decides, or
    /// if there is none, the cheaper form runs.
    fn choose_forms(&mut self, schedule: Option<&Schedule>) {
        if self.gpu_driver.as_ref().is_none_or(|driver| driver.pool.workers() == 0) {
            return;
        }
        for (task, spec) in self.specs.iter_mut().enumerate().filter(|(_, spec)| spec.has_gpu_form) {
            spec.is_on_gpu = match (spec.cost, spec.gpu_cost, schedule) {
                (None, _, _) => false,
                (_, None, _) => true,
                (_, _, Some(schedule)) => schedule.processor(task) == Schedule::GPU,
                (Some(cost), Some(gpu_cost), None) => gpu_cost.saturating_add(spec.transfer) < cost,
            };
        }
    }

    fn run_tasks(&mut self, pool: &Pool, work: Work, schedule: Option<&Schedule>, mode: Mode) -> Progress {
        let lists = schedule.map_or(&self.home_lists[..], Schedule::lists);
        let rules = Rules { specs: &self.specs, order: self.order, schedule, lists, began: Instant::now() };
        self.board.reset(rules, self.resources.len());
        if mode.is_timed {
            self.timings.clear();
            self.timings.resize(self.specs.len(), Timing::default());
            self.began = rules.began;
        }
        let progress = Progress::new(std::mem::take(&mut self.board), std::mem::take(&mut self.timings));

        let gate = mode.is_shared.then(|| self.lender.gate());
        self.bell.set_helpers(gate.clone().map(|gate| (pool.clone(), gate)));
        let (gpu_driver, gpu_lender) = match &mut self.gpu_driver {
            Some(GpuDriver { pool, lender }) => (Some((&*pool, lender.gate())), Some(lender)),
            None => (None, None),
        };
        let crew = Crew { pool, gate, gpu_driver, bell: &self.bell };
        let run = Run::new(crew, rules, work, progress, mode.is_timed);

        let mut share = || self.lender.lend(&|| run.take_tasks(), || run.see_through());
        if let Some(gpu_lender) = gpu_lender {
            gpu_lender.lend(&|| run.drive_gpu(), share);
        } else if mode.is_in_line {
            run.take_in_line(self.plan.line());
        } else {
            share();
        }
        self.bell.set_helpers(None);
        run.finish()
    }

    fn learn_costs(&mut self) {
        for (spec, timing) in self.specs.iter_mut().zip(&self.timings) {
            // A task that was cancelled or skipped says nothing about its cost.
            if !timing.has_run {
                continue;
            }
            let cost = if spec.is_on_gpu { &mut spec.gpu_cost } else { &mut spec.cost };
            let average = cost.map(|cost| cost as f64);
            *cost = Some(AVERAGE.update(average, timing.took.as_nanos() as f64) as u64);
        }
    }
}
