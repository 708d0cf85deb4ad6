//! One run of a graph: what each thread does until all tasks have ended.
//!
//! No thread sleeps on a protocol of this module's own. A worker that finds no task goes back to the pool's
//! channel, and whoever makes a task ready invites a worker. The calling thread sleeps on the
//! [bell](super::bell) and takes tasks itself, so the run ends even if no worker ever comes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::Duration;

use super::Pool;
use super::bell::Bell;
use super::board::{Board, Rules, Taker};
use super::gate::Gate;
use crate::base::Fault;
use crate::base::lock::lock;

/// What a task is called for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Turn {
    /// Its own work.
    Own,
    /// A predecessor failed or was cancelled, so the task only drops its last result.
    Skipped,
    /// The work of a child: a task that it added during the run. Children are numbered within the run.
    Child(usize),
}

/// Takes a task's turn, and says whether the task ran. A cancelled task has not.
pub(crate) type Work<'r> = &'r (dyn Fn(&Run, u32, Turn) -> bool + Sync);

/// The threads that a run can call on.
pub(super) struct Crew<'r> {
    pub pool: &'r Pool,
    /// Lets the pool's workers in. It is `None` if the run stays on the calling thread.
    pub gate: Option<Arc<Gate>>,
    pub gpu_driver: Option<(&'r Pool, Arc<Gate>)>,
    pub bell: &'r Bell,
}

pub(crate) struct Run<'r> {
    crew: Crew<'r>,
    rules: Rules<'r>,
    work: Work<'r>,
    progress: Mutex<Progress>,
    caller: ThreadId,
    is_timed: bool,
}

/// All that changes during a run. One lock guards it.
pub(super) struct Progress {
    pub board: Board,
    pub timings: Vec<Timing>,
    /// The lowest-numbered task that panicked, and its message. So the error does not depend on timing.
    pub first_panic: Option<(u32, String)>,
    /// Children that have not started, each after the number of its parent.
    children: Vec<(u32, usize)>,
    /// How many threads are taking tasks.
    takers: usize,
    is_caller_asleep: bool,
    is_gpu_driven: bool,
}

impl Progress {
    pub fn new(board: Board, timings: Vec<Timing>) -> Self {
        Self {
            board,
            timings,
            first_panic: None,
            children: Vec::new(),
            takers: 0,
            is_caller_asleep: false,
            is_gpu_driven: false,
        }
    }

    fn note_panic(&mut self, task: u32, panic: Box<dyn std::any::Any + Send>) {
        let message = match Fault::caught(panic) {
            Fault::Panicked { message } => message,
            fault => fault.to_string(),
        };
        let panic = (task, message);
        if self.first_panic.as_ref().is_none_or(|first| panic < *first) {
            self.first_panic = Some(panic);
        }
    }
}

/// When a task and its children worked, counted from the start of the run.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub worker: usize,
    pub began: Duration,
    pub ended: Duration,
    /// The sum over the task and its children, which may have overlapped.
    pub took: Duration,
    pub has_run: bool,
}

impl Timing {
    fn add_turn(&mut self, began: Duration, ended: Duration, has_run: bool) {
        if !self.has_run || began < self.began {
            self.worker = Pool::worker();
            self.began = began;
        }
        self.ended = self.ended.max(ended);
        self.took += ended - began;
        self.has_run = has_run;
    }
}

impl<'r> Run<'r> {
    pub(super) fn new(
        crew: Crew<'r>,
        rules: Rules<'r>,
        work: Work<'r>,
        progress: Progress,
        is_timed: bool,
    ) -> Self {
        let caller = std::thread::current().id();
        Self { crew, rules, work, progress: Mutex::new(progress), caller, is_timed }
    }

    pub(super) fn finish(self) -> Progress {
        self.progress.into_inner().expect("tasks' panics are caught")
    }

    pub(super) fn pool(&self) -> &'r Pool {
        self.crew.pool
    }

    pub(super) fn is_on_gpu(&self, task: u32) -> bool {
        self.rules.spec(task).is_on_gpu
    }

    pub(super) fn add_child(&self, parent: u32, child: usize) {
        let mut progress = lock(&self.progress);
        progress.board.add_child(parent);
        progress.children.push((parent, child));
        self.call_for_help(&progress, 1);
    }

    /// Wakes threads for `spare` tasks that nobody has taken: the caller first, and then workers.
    fn call_for_help(&self, progress: &Progress, spare: usize) {
        let wakes_caller = progress.is_caller_asleep && (spare > 0 || progress.board.needs_caller());
        if wakes_caller {
            self.crew.bell.ring();
        }
        if let Some((driver, gate)) = &self.crew.gpu_driver
            && !progress.is_gpu_driven
            && progress.board.has_gpu_work()
        {
            driver.invite(gate, 1);
        }
        if let Some(gate) = &self.crew.gate {
            let present = progress.takers + usize::from(progress.is_caller_asleep);
            let idle = self.crew.pool.active().saturating_sub(present);
            let wanted = spare.saturating_sub(usize::from(wakes_caller));
            self.crew.pool.invite(gate, wanted.min(idle));
        }
    }

    /// The GPU thread's part: runs GPU forms until none is ready.
    pub(super) fn drive_gpu(&self) {
        let mut progress = lock(&self.progress);
        progress.is_gpu_driven = true;
        while let Some(task) = progress.board.take_for_gpu(self.rules) {
            let turn = progress.board.turn(task);
            let has_run;
            (progress, has_run) = self.execute(progress, task, turn);
            progress.board.end(task, has_run, self.rules);
            self.call_for_help(&progress, progress.board.ready_count());
        }
        progress.is_gpu_driven = false;
        self.call_for_help(&progress, progress.board.ready_count());
    }

    /// The calling thread's part: takes tasks, and sleeps when it has none, until all have ended.
    pub(super) fn see_through(&self) {
        loop {
            self.take_tasks();
            let mut progress = lock(&self.progress);
            if progress.board.is_finished() {
                return;
            }
            // The alarm is worked out before the look for due tasks, so no task can come due unseen between.
            let next_time = progress.board.next_time(self.rules);
            let alarm = next_time.and_then(|time| self.rules.began.checked_add(time));
            let has_work = progress.board.has_due(self.rules)
                || progress.board.has_work_for_caller()
                || !progress.children.is_empty();
            if has_work {
                continue;
            }
            progress.is_caller_asleep = true;
            drop(progress);
            self.crew.pool.help_until(self.crew.bell.rings(), alarm);
            lock(&self.progress).is_caller_asleep = false;
        }
    }

    /// Runs the tasks in the given order, on this thread alone. Each task's children follow it at once.
    pub(super) fn take_in_line(&self, line: &[usize]) {
        let mut progress = lock(&self.progress);
        for &task in line {
            let task = task as u32;
            let mut next_turn = Some(progress.board.turn(task));
            let mut has_failed = false;
            while let Some(turn) = next_turn {
                let has_run;
                (progress, has_run) = self.execute(progress, task, turn);
                has_failed |= !has_run;
                next_turn = progress.children.pop().map(|(_, child)| Turn::Child(child));
            }
            if has_failed {
                for &successor in &self.rules.spec(task).successors {
                    progress.board.skip(successor);
                }
            }
        }
    }

    /// Any thread's part: runs tasks until none is ready.
    pub(super) fn take_tasks(&self) {
        let is_caller = std::thread::current().id() == self.caller;
        let mut progress = lock(&self.progress);
        let mut taker = progress.board.arrive(is_caller, Pool::worker(), self.rules);
        progress.takers += 1;
        while let Some((task, turn)) = self.next_turn(&mut progress, &mut taker) {
            self.call_for_help(&progress, progress.board.ready_count() + progress.children.len());
            let has_run;
            (progress, has_run) = self.execute(progress, task, turn);
            taker.successor = progress.board.end(task, has_run, self.rules);
        }
        progress.board.leave(&taker);
        progress.takers -= 1;
        self.call_for_help(&progress, 0);
    }

    #[inline]
    fn next_turn(&self, progress: &mut Progress, taker: &mut Taker) -> Option<(u32, Turn)> {
        if let Some((parent, child)) = progress.children.pop() {
            return Some((parent, Turn::Child(child)));
        }
        let task = progress.board.take(taker, self.rules)?;
        Some((task, progress.board.turn(task)))
    }

    /// Takes one turn with the lock released. Gives the lock back, and whether the task ran to its end.
    #[inline]
    fn execute<'s>(
        &'s self,
        progress: MutexGuard<Progress>,
        task: u32,
        turn: Turn,
    ) -> (MutexGuard<'s, Progress>, bool) {
        drop(progress);
        let clock = || if self.is_timed { self.rules.began.elapsed() } else { Duration::ZERO };
        let began = clock();
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.work)(self, task, turn)));
        let ended = clock();

        let mut progress = lock(&self.progress);
        let has_run = matches!(outcome, Ok(true));
        if self.is_timed {
            progress.timings[task as usize].add_turn(began, ended, has_run);
        }
        if let Err(panic) = outcome {
            progress.note_panic(task, panic);
        }
        (progress, has_run)
    }
}
