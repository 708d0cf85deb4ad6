//! Which tasks of a run may start. It is plain data behind one lock, and knows no threads.
//!
//! Invariant: a task whose predecessors have ended is in exactly one place until it is taken: parked for a
//! time or an event, blocked on a resource that is held, pinned, waiting for the GPU, or ready.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use super::runtime::{Order, Spec, Turn};
use crate::tasks::schedule::Schedule;

const TAKEN: u32 = u32::MAX;
/// Waits for nothing but a thread.
const READY: u32 = u32::MAX - 1;
const HELD_UP: u32 = u32::MAX - 2;

/// Priority, then deadline, then the graph's order, then the task.
type Rank = (i32, Reverse<u32>, u32, u32);

/// What a thread brings to the board.
pub(super) struct Taker<'a> {
    pub is_caller: bool,
    /// What is left of its list in the plan.
    pub list: &'a [usize],
    /// A task that its last one made ready.
    pub successor: Option<u32>,
}

#[derive(Default)]
pub(super) struct Board {
    /// By task: its count of unfinished predecessors, or one of the three marks.
    states: Vec<u32>,
    /// By task: itself and the tasks that it has added, as far as they have not ended.
    open: Vec<u32>,
    is_skipped: Vec<bool>,
    /// It may hold tasks that have since been taken from a list.
    ready: BinaryHeap<Rank>,
    pub ready_count: usize,
    pinned: Vec<u32>,
    parked: Vec<u32>,
    pub for_gpu: Vec<u32>,
    /// By resource: whether it is held, and who is blocked on it.
    resources: Vec<(bool, Vec<u32>)>,
    pub seats: Vec<bool>,
    pub unfinished: usize,
    readied: u32,
}

/// What does not change during a run.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub specs: &'a [Spec],
    pub order: Order,
    pub schedule: Option<&'a Schedule>,
    pub began: Instant,
}

impl Board {
    /// Keeps its memory.
    pub fn reset(&mut self, rules: Rules, resources: usize) {
        let tasks = rules.specs.len();
        self.states.clear();
        self.states.extend(rules.specs.iter().map(|spec| spec.predecessors));
        self.open.clear();
        self.open.resize(tasks, 1);
        self.is_skipped.clear();
        self.is_skipped.resize(tasks, false);
        self.ready.clear();
        self.pinned.clear();
        self.ready.reserve(tasks);
        self.resources.resize_with(resources, Default::default);
        self.seats.clear();
        self.seats.resize(rules.schedule.map_or(0, |schedule| schedule.lists().len()), false);
        (self.unfinished, self.readied, self.ready_count) = (tasks, 0, 0);
        (0..tasks as u32)
            .filter(|&task| rules.specs[task as usize].predecessors == 0)
            .for_each(|task| self.admit(task, rules));
    }

    #[inline]
    fn admit(&mut self, task: u32, rules: Rules) {
        let spec = &rules.specs[task as usize];
        self.states[task as usize] = HELD_UP;
        if spec.waits() && !self.is_skipped[task as usize] && !spec.is_due(rules.began) {
            return self.parked.push(task);
        }
        if spec.is_on_gpu {
            return self.for_gpu.push(task);
        }
        if spec.is_pinned {
            return self.pinned.push(task);
        }
        self.readied += 1;
        let place = match rules.order {
            Order::Planned => spec.urgency,
            Order::Lifo => self.readied,
            Order::Fifo => !self.readied,
        };
        let deadline = spec
            .deadline
            .map_or(u32::MAX, |deadline| deadline.as_micros().min(u128::from(u32::MAX - 1)) as u32);
        self.ready.push((spec.priority, Reverse(deadline), place, task));
        (self.states[task as usize], self.ready_count) = (READY, self.ready_count + 1);
    }

    /// Whether only the calling thread can go on with something.
    pub fn needs_caller(&self) -> bool {
        !self.pinned.is_empty() || !self.parked.is_empty() || self.unfinished == 0
    }

    /// How long after the run's start the next parked task is due.
    pub fn next_time(&self, rules: Rules) -> Option<Duration> {
        self.parked
            .iter()
            .filter_map(|&task| rules.specs[task as usize].delay)
            .filter(|&delay| delay > rules.began.elapsed())
            .min()
    }

    /// Whether the calling thread could take something.
    pub fn has_work(&self) -> bool {
        self.ready_count > 0 || !self.pinned.is_empty()
    }

    /// Whether a parked task has come due.
    pub fn has_due(&self, rules: Rules) -> bool {
        self.parked.iter().any(|&task| rules.specs[task as usize].is_due(rules.began))
    }

    #[inline]
    pub fn take(&mut self, taker: &mut Taker, rules: Rules) -> Option<u32> {
        while let Some(at) =
            self.parked.iter().position(|&task| rules.specs[task as usize].is_due(rules.began))
        {
            let task = self.parked.swap_remove(at);
            self.admit(task, rules);
        }
        loop {
            let task = self.choose(taker, rules)?;
            if self.claim(task, rules) {
                return Some(task);
            }
        }
    }

    /// The most urgent task that waits for the GPU, in the plan's order if there is one.
    pub fn take_for_gpu(&mut self, rules: Rules) -> Option<u32> {
        let rank = |task: u32| {
            let (spec, start) =
                (&rules.specs[task as usize], rules.schedule.map(|plan| plan.place(task as usize).1));
            (Reverse(spec.priority), spec.deadline.unwrap_or(Duration::MAX), start, Reverse(spec.urgency))
        };
        loop {
            let task =
                self.for_gpu.swap_remove((0..self.for_gpu.len()).min_by_key(|&at| rank(self.for_gpu[at]))?);
            if self.claim(task, rules) {
                return Some(task);
            }
        }
    }

    /// Takes the task's resources, or else leaves it blocked on one.
    #[inline]
    fn claim(&mut self, task: u32, rules: Rules) -> bool {
        let wanted = &rules.specs[task as usize].resources;
        let Some(&held) = wanted.iter().find(|&&resource| self.resources[resource].0) else {
            wanted.iter().for_each(|&resource| self.resources[resource].0 = true);
            self.states[task as usize] = TAKEN;
            return true;
        };
        self.states[task as usize] = HELD_UP;
        self.resources[held].1.push(task);
        self.unblock(wanted, rules);
        false
    }

    #[inline]
    pub fn turn(&self, task: u32) -> Turn {
        if self.is_skipped[task as usize] { Turn::Skipped } else { Turn::Own }
    }

    #[inline]
    fn choose(&mut self, taker: &mut Taker, rules: Rules) -> Option<u32> {
        if let Some(task) = self.pinned.pop_if(|_| taker.is_caller) {
            return Some(task);
        }
        while self.states[self.ready.peek()?.3 as usize] != READY {
            self.ready.pop();
        }
        self.ready_count -= 1;
        let &(priority, deadline, urgency, _) = self.ready.peek()?;
        while taker.list.first().is_some_and(|&task| self.states[task] == TAKEN) {
            taker.list = &taker.list[1..];
        }
        // The plan, and then the successor whose data are in this thread's cache, unless something is far more
        // urgent. If neither is ready the estimates were wrong, and the thread steals.
        let is_near = |task: &u32| rules.specs[*task as usize].urgency >= urgency - urgency / 8;
        let own = [taker.list.first().map(|&task| task as u32), taker.successor.take().filter(is_near)]
            .into_iter()
            .flatten();
        let is_fit = |task: &u32| {
            self.states[*task as usize] == READY && rules.specs[*task as usize].priority == priority
        };
        own.filter(|_| rules.order == Order::Planned && deadline.0 == u32::MAX)
            .find(is_fit)
            .or_else(|| self.ready.pop().map(|rank| rank.3))
    }

    /// Lets one task try again for each of these resources that is free.
    fn unblock(&mut self, resources: &[usize], rules: Rules) {
        for &resource in resources {
            if let (false, blocked) = &mut self.resources[resource]
                && let Some(task) = blocked.pop()
            {
                self.admit(task, rules);
            }
        }
    }

    pub fn skip(&mut self, task: u32) {
        self.is_skipped[task as usize] = true;
    }

    pub fn add_child(&mut self, task: u32) {
        self.open[task as usize] += 1;
    }

    /// A task, or one that it added, has ended. Gives a successor that this made ready.
    #[inline]
    pub fn end(&mut self, task: u32, has_failed: bool, rules: Rules) -> Option<u32> {
        let (index, mut successor) = (task as usize, None);
        self.is_skipped[index] |= has_failed;
        self.open[index] -= 1;
        if self.open[index] > 0 {
            return None;
        }
        let spec = &rules.specs[index];
        spec.resources.iter().for_each(|&resource| self.resources[resource].0 = false);
        self.unblock(&spec.resources, rules);
        self.unfinished -= 1;
        for &next in &spec.successors {
            self.is_skipped[next as usize] |= self.is_skipped[index];
            self.states[next as usize] -= 1;
            if self.states[next as usize] == 0 {
                self.admit(next, rules);
                successor = Some(next);
            }
        }
        successor
    }
}
