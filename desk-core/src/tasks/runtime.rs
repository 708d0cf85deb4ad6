//! Runs a graph's tasks on a pool, whatever they are.
//!
//! No thread here sleeps on a protocol of ours. A worker that finds nothing to take goes back to the
//! pool's channel, and whoever makes a task ready invites one. The calling thread sleeps on the bell, a
//! channel of one place: whoever changes the board so that the caller has something to do rings it
//! afterwards, and a ring that comes before the sleep is still there. The caller looks at the board after
//! every ring, so the run ends even if no worker ever comes.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::board::{Board, Rules, Taker};
use super::gate::{Gate, Lender};
use super::plan::Plan;
use super::{Event, Pool};
use crate::base::lock::lock;
use crate::base::{CostAverage, Fault};
use crate::tasks::schedule::{Dag, Schedule};

/// How a task's cost, in nanoseconds, follows its runs.
const AVERAGE: CostAverage = CostAverage { weight: 0.25, largest_jump: 16.0, slack: 1000.0 };
/// Tasks that average less than this are timed in one run out of [`RUNS_PER_READING`].
const WORTH_TIMING: u64 = 2000;
const RUNS_PER_READING: u64 = 32;
/// What handing one task to another thread costs, in nanoseconds.
const SHARING: u64 = 400;

/// Which ready task goes first, among those of one priority and deadline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Each thread follows a list that the genetic scheduler found from measured costs, and steals the
    /// most critical task when its next is not ready.
    #[default]
    Planned,
    /// The one that became ready last.
    Lifo,
    /// The one that became ready first.
    Fifo,
}

/// Why a graph did not run, or did not run whole.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// Each of these waits for the one before it. Nothing was run.
    #[error("these tasks wait for each other in a cycle: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    /// What depends on this task was skipped, and all else was run.
    #[error("the task `{task}` panicked: {message}")]
    #[non_exhaustive]
    Panicked {
        /// Its name.
        task: String,
        /// What it said.
        message: String,
    },
}

#[derive(Default)]
pub(crate) struct Spec {
    pub name: Cow<'static, str>,
    pub successors: Vec<u32>,
    pub predecessors: u32,
    pub priority: i32,
    /// Higher for a task with more behind it.
    pub urgency: u32,
    pub deadline: Option<Duration>,
    pub delay: Option<Duration>,
    pub events: Vec<Event>,
    pub resources: Vec<usize>,
    pub is_pinned: bool,
    /// In nanoseconds: a hint, and then a moving average.
    pub cost: Option<u64>,
    pub gpu_cost: Option<u64>,
    pub transfer: u64,
    pub has_gpu_form: bool,
    /// In this run.
    pub is_on_gpu: bool,
}

impl Spec {
    #[inline]
    pub fn waits(&self) -> bool {
        self.delay.is_some() || !self.events.is_empty()
    }

    /// Whether any order that keeps to the edges suits it, on one thread.
    fn is_plain(&self) -> bool {
        !self.waits() && !self.has_gpu_form && self.priority == 0 && self.deadline.is_none()
    }

    pub fn is_due(&self, began: Instant) -> bool {
        self.delay.is_none_or(|delay| began.elapsed() >= delay) && self.events.iter().all(Event::is_set)
    }
}

/// One task in the last run that was timed, with the tasks that it added.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub worker: usize,
    pub began: Duration,
    pub ended: Duration,
    pub took: Duration,
    pub has_run: bool,
}

pub(super) struct Bell {
    sender: Sender<()>,
    /// While a run lasts.
    helpers: Mutex<Option<(Pool, Arc<Gate>)>>,
}

impl Bell {
    fn ring(&self) {
        let _ = self.sender.try_send(());
    }

    /// The caller may be busy, so a worker is asked too.
    pub fn ring_all(&self) {
        self.ring();
        lock(&self.helpers).iter().for_each(|(pool, gate)| pool.invite(gate, 1));
    }
}

pub(crate) struct Runtime {
    pub specs: Vec<Spec>,
    pub order: Order,
    /// Nanoseconds of work that are worth waking a worker for.
    pub threshold: u64,
    pub(super) resources: Vec<Cow<'static, str>>,
    pub(super) plan: Plan,
    pub(super) timings: Vec<Timing>,
    pub(super) began: Instant,
    pub(super) bell: Arc<Bell>,
    rung: Receiver<()>,
    lender: Lender,
    /// Its one worker runs the GPU forms, so that none of the pool's waits for the device.
    pub(super) driver: Option<(Pool, Lender)>,
    board: Board,
    runs: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Turn {
    Own,
    /// A predecessor failed or was cancelled, so the task only drops its last result.
    Skipped,
    /// Of the tasks that it has added, the one with this number.
    Child(usize),
}

/// Takes a task's turn, and says whether it ran: one that is cancelled has not.
pub(crate) type Work<'r> = &'r (dyn Fn(&Run, u32, Turn) -> bool + Sync);

pub(crate) struct Run<'r> {
    pub pool: &'r Pool,
    shared: Mutex<Shared>,
    rules: Rules<'r>,
    work: Work<'r>,
    bell: &'r Bell,
    /// `None` if the run stays on the calling thread.
    gate: Option<Arc<Gate>>,
    driver: Option<(&'r Pool, Arc<Gate>)>,
    caller: ThreadId,
    is_timed: bool,
}

struct Shared {
    board: Board,
    timings: Vec<Timing>,
    children: Vec<(u32, usize)>,
    failure: Option<(u32, String)>,
    /// Threads that are taking tasks.
    takers: usize,
    is_caller_asleep: bool,
    is_driven: bool,
}

impl Default for Runtime {
    fn default() -> Self {
        let (sender, rung) = crossbeam_channel::bounded(1);
        let (specs, order, resources, plan, timings, lender, board) = Default::default();
        let bell = Arc::new(Bell { sender, helpers: Mutex::new(None) });
        Self {
            specs,
            order,
            threshold: 100_000,
            resources,
            plan,
            timings,
            began: Instant::now(),
            bell,
            rung,
            lender,
            driver: None,
            board,
            runs: 0,
        }
    }
}

impl Runtime {
    pub fn add(&mut self, name: Cow<'static, str>) -> u32 {
        self.plan.forget();
        self.specs.push(Spec { name, ..Spec::default() });
        self.specs.len() as u32 - 1
    }

    pub fn link(&mut self, from: u32, to: u32) {
        self.plan.forget();
        self.specs[from as usize].successors.push(to);
        self.specs[to as usize].predecessors += 1;
    }

    pub fn searches(&self) -> u64 {
        self.plan.searches
    }

    pub fn run(&mut self, pool: &Pool, work: Work) -> Result<(), GraphError> {
        let total = self.specs.iter().try_fold(0_u64, |total, spec| Some(total.saturating_add(spec.cost?)));
        let least = self.threshold + self.threshold.min(SHARING) * self.specs.len() as u64;
        let is_shared = pool.active() > 1 && total.is_none_or(|total| total >= least);
        let schedule = self
            .plan
            .prepare(&mut self.specs, (is_shared && self.order == Order::Planned).then_some(pool))?;
        self.place(schedule.as_deref());
        let is_cheap = total.is_some_and(|total| total < WORTH_TIMING * self.specs.len() as u64);
        let is_plain = self.specs.iter().all(Spec::is_plain);
        let line = self
            .plan
            .dag
            .as_ref()
            .filter(|_| is_plain && !is_shared && self.order == Order::Planned)
            .map(Dag::order);
        let has_deadline = || !is_plain && self.specs.iter().any(|spec| spec.deadline.is_some());
        let is_timed = !is_cheap
            || self.runs.is_multiple_of(RUNS_PER_READING)
            || pool.keeps_profiles()
            || self.driver.is_some()
            || has_deadline();
        let rules = Rules {
            specs: &self.specs,
            order: self.order,
            schedule: schedule.as_deref(),
            began: Instant::now(),
        };
        self.board.reset(rules, self.resources.len());
        if is_timed {
            self.timings.clear();
            self.timings.resize(self.specs.len(), Timing::default());
            self.began = rules.began;
        }
        let (board, timings) = (std::mem::take(&mut self.board), std::mem::take(&mut self.timings));
        let shared = Mutex::new(Shared {
            board,
            timings,
            children: Vec::new(),
            failure: None,
            takers: 0,
            is_caller_asleep: false,
            is_driven: false,
        });
        let gate = is_shared.then(|| self.lender.gate());
        *lock(&self.bell.helpers) = gate.clone().map(|gate| (pool.clone(), gate));
        let (driver, driving) =
            self.driver.as_mut().map(|(pool, lender)| ((&*pool, lender.gate()), lender)).unzip();
        let run = Run {
            pool,
            shared,
            rules,
            work,
            bell: &self.bell,
            gate,
            driver,
            caller: std::thread::current().id(),
            is_timed,
        };
        let mut share = || self.lender.lend(&|| run.take_tasks(), || run.see_through(&self.rung));
        match driving {
            None if line.is_some() => run.take_in_line(line.unwrap_or_default()),
            Some(lender) => lender.lend(&|| run.drive(), share),
            None => share(),
        }
        *lock(&self.bell.helpers) = None;

        let Shared { board, timings, failure, .. } =
            run.shared.into_inner().expect("tasks' panics are caught");
        (self.board, self.timings, self.runs) = (board, timings, self.runs + 1);
        if is_timed {
            self.learn(pool);
        }
        failure.map_or(Ok(()), |(task, message)| {
            Err(GraphError::Panicked { task: self.specs[task as usize].name.to_string(), message })
        })
    }

    /// Each form is measured once. Then the schedule says which runs, or without one the cheaper does.
    fn place(&mut self, schedule: Option<&Schedule>) {
        if self.driver.as_ref().is_none_or(|(driver, _)| driver.workers() == 0) {
            return;
        }
        for (task, spec) in self.specs.iter_mut().enumerate().filter(|(_, spec)| spec.has_gpu_form) {
            spec.is_on_gpu = match (spec.cost, spec.gpu_cost, schedule) {
                (None, ..) => false,
                (_, None, _) => true,
                (.., Some(schedule)) => schedule.place(task).0 == Schedule::GPU,
                (Some(cost), Some(on_gpu), None) => on_gpu.saturating_add(spec.transfer) < cost,
            };
        }
    }

    fn learn(&mut self, pool: &Pool) {
        for (spec, timing) in self.specs.iter_mut().zip(&self.timings) {
            let took = timing.took.as_nanos() as u64;
            let cost = if spec.is_on_gpu { &mut spec.gpu_cost } else { &mut spec.cost };
            *cost = Some(AVERAGE.update(cost.map(|cost| cost as f64), took as f64) as u64);
        }
        if pool.keeps_profiles() {
            pool.add_profile(self.profile());
        }
    }
}

impl Run<'_> {
    pub fn add_child(&self, task: u32, child: usize) {
        let mut shared = lock(&self.shared);
        shared.board.add_child(task);
        shared.children.push((task, child));
        self.call_for_help(&shared, 1);
    }

    fn call_for_help(&self, shared: &Shared, spare: usize) {
        let caller = usize::from(shared.is_caller_asleep && (spare > 0 || shared.board.needs_caller()));
        if caller > 0 {
            self.bell.ring();
        }
        if let Some((driver, gate)) = &self.driver
            && !shared.is_driven
            && !shared.board.for_gpu.is_empty()
        {
            driver.invite(gate, 1);
        }
        if let Some(gate) = &self.gate {
            let idle =
                self.pool.active().saturating_sub(shared.takers + usize::from(shared.is_caller_asleep));
            self.pool.invite(gate, spare.saturating_sub(caller).min(idle));
        }
    }

    pub fn is_on_gpu(&self, task: u32) -> bool {
        self.rules.specs[task as usize].is_on_gpu
    }

    fn drive(&self) {
        let mut shared = lock(&self.shared);
        shared.is_driven = true;
        while let Some(task) = shared.board.take_for_gpu(self.rules) {
            let turn = shared.board.turn(task);
            let has_failed;
            (shared, has_failed) = self.execute(shared, task, turn);
            shared.board.end(task, has_failed, self.rules);
            self.call_for_help(&shared, shared.board.ready_count);
        }
        shared.is_driven = false;
        self.call_for_help(&shared, shared.board.ready_count);
    }

    fn see_through(&self, rung: &Receiver<()>) {
        loop {
            self.take_tasks();
            let mut shared = lock(&self.shared);
            if shared.board.unfinished == 0 {
                return;
            }
            // This order leaves no moment at which a task could come due unseen.
            let wake = shared.board.next_time(self.rules).and_then(|time| self.rules.began.checked_add(time));
            if shared.board.has_due(self.rules) || shared.board.has_work() || !shared.children.is_empty() {
                continue;
            }
            shared.is_caller_asleep = true;
            drop(shared);
            self.pool.help_until(rung, wake);
            lock(&self.shared).is_caller_asleep = false;
        }
    }

    /// On one thread there is nothing to choose, so the tasks go in a fixed order.
    fn take_in_line(&self, line: &[usize]) {
        let mut shared = lock(&self.shared);
        for &task in line {
            let (mut turn, mut has_failed) = (Some(shared.board.turn(task as u32)), false);
            while let Some(this) = turn {
                let outcome = self.execute(shared, task as u32, this);
                (shared, has_failed) = (outcome.0, has_failed | outcome.1);
                turn = shared.children.pop().map(|(_, child)| Turn::Child(child));
            }
            if has_failed {
                self.rules.specs[task].successors.iter().for_each(|&next| shared.board.skip(next));
            }
        }
    }

    fn take_tasks(&self) {
        let (mut shared, is_caller) = (lock(&self.shared), std::thread::current().id() == self.caller);
        let seat = shared.board.seats.iter().position(|is_taken| !is_taken);
        let list = seat.zip(self.rules.schedule).map_or(&[][..], |(seat, schedule)| &schedule.lists()[seat]);
        let mut taker = Taker { is_caller, list, successor: None };
        seat.inspect(|&seat| shared.board.seats[seat] = true);
        shared.takers += 1;
        loop {
            let (task, turn) = match shared.children.pop() {
                Some((task, child)) => (task, Turn::Child(child)),
                None => match shared.board.take(&mut taker, self.rules) {
                    Some(task) => (task, shared.board.turn(task)),
                    None => break,
                },
            };
            self.call_for_help(&shared, shared.board.ready_count + shared.children.len());
            let has_failed;
            (shared, has_failed) = self.execute(shared, task, turn);
            taker.successor = shared.board.end(task, has_failed, self.rules);
        }
        seat.inspect(|&seat| shared.board.seats[seat] = false);
        shared.takers -= 1;
        self.call_for_help(&shared, 0);
    }

    #[inline]
    fn execute<'s>(
        &'s self,
        shared: MutexGuard<Shared>,
        task: u32,
        turn: Turn,
    ) -> (MutexGuard<'s, Shared>, bool) {
        drop(shared);
        let clock = || if self.is_timed { self.rules.began.elapsed() } else { Duration::ZERO };
        let work = || (self.work)(self, task, turn);
        let (began, outcome, ended) = (clock(), catch_unwind(AssertUnwindSafe(work)), clock());
        let (mut shared, has_run) = (lock(&self.shared), matches!(outcome, Ok(true)));
        if self.is_timed {
            let timing = &mut shared.timings[task as usize];
            if !timing.has_run || began < timing.began {
                (timing.worker, timing.began) = (Pool::worker(), began);
            }
            (timing.ended, timing.took, timing.has_run) =
                (timing.ended.max(ended), timing.took + (ended - began), has_run);
        }
        if let Err(panic) = outcome {
            let message = match Fault::caught(panic) {
                Fault::Panicked { message } => message,
                fault => fault.to_string(),
            };
            shared.failure = shared.failure.take().into_iter().chain([(task, message)]).min();
        }
        (shared, !has_run)
    }
}
