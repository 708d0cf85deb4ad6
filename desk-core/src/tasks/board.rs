//! Which tasks of a run may start. The board is plain data behind one lock, and knows nothing of threads.
//!
//! Invariant: a task whose predecessors have ended is in exactly one place until it is taken. It is parked
//! for a time or an event, blocked on a resource that is held, pinned, waiting for the GPU, or ready.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::run::Turn;
use super::schedule::Schedule;
use super::spec::{Order, Spec};
use crate::platform::Instant;

const NO_DEADLINE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The task waits for a predecessor, a time, an event, a resource or a particular thread.
    Waiting,
    /// Any thread may take the task.
    Ready,
    Taken,
}

/// One task's state in a run.
#[derive(Clone, Copy)]
struct Entry {
    state: State,
    unfinished_predecessors: u32,
    /// How many of the task and its children have not ended.
    open_turns: u32,
    is_skipped: bool,
}

/// The greatest rank goes first. The fields are compared from the top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    priority: i32,
    deadline_micros: Reverse<u32>,
    /// The task's place in the graph's [`Order`].
    place: u32,
    task: u32,
}

#[derive(Default)]
struct Resource {
    is_held: bool,
    blocked: Vec<u32>,
}

/// A thread that is taking tasks.
pub(super) struct Taker<'a> {
    is_caller: bool,
    /// Which of the run's lists the thread follows.
    list_number: Option<usize>,
    /// What is left of that list.
    list: &'a [usize],
    /// A task that the thread's last task made ready.
    pub successor: Option<u32>,
}

/// What does not change during a run.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub specs: &'a [Spec],
    pub order: Order,
    pub schedule: Option<&'a Schedule>,
    /// For each thread, the tasks that it prefers, in order. They are the schedule's if there is one.
    pub lists: &'a [Vec<usize>],
    pub began: Instant,
}

impl<'a> Rules<'a> {
    #[inline]
    pub fn spec(&self, task: u32) -> &'a Spec {
        &self.specs[task as usize]
    }
}

#[derive(Default)]
pub(super) struct Board {
    entries: Vec<Entry>,
    /// It may still hold tasks that have since been taken from a list.
    ready: BinaryHeap<Rank>,
    ready_count: usize,
    pinned: Vec<u32>,
    parked: Vec<u32>,
    for_gpu: Vec<u32>,
    resources: Vec<Resource>,
    /// For each of the run's lists, whether a thread is following it.
    is_list_followed: Vec<bool>,
    unfinished: usize,
    /// How many tasks have become ready in this run.
    readied: u32,
}

impl Board {
    /// Gets ready for a run, without allocating again.
    pub fn reset(&mut self, rules: Rules, resources: usize) {
        let tasks = rules.specs.len();
        self.entries.clear();
        self.entries.extend(rules.specs.iter().map(|spec| Entry {
            state: State::Waiting,
            unfinished_predecessors: spec.predecessors,
            open_turns: 1,
            is_skipped: false,
        }));
        self.ready.clear();
        self.ready.reserve(tasks);
        self.ready_count = 0;
        self.pinned.clear();
        self.resources.resize_with(resources, Resource::default);
        self.is_list_followed.clear();
        self.is_list_followed.resize(rules.lists.len(), false);
        self.unfinished = tasks;
        self.readied = 0;
        for (task, spec) in (0..).zip(rules.specs) {
            if spec.predecessors == 0 {
                self.admit(task, rules);
            }
        }
    }

    #[inline]
    fn entry(&mut self, task: u32) -> &mut Entry {
        &mut self.entries[task as usize]
    }

    #[inline]
    fn state(&self, task: u32) -> State {
        self.entries[task as usize].state
    }

    /// Puts a task whose predecessors have ended in its place.
    #[inline]
    fn admit(&mut self, task: u32, rules: Rules) {
        let spec = rules.spec(task);
        if spec.waits() && !self.entry(task).is_skipped && !spec.is_due(rules.began) {
            self.parked.push(task);
        } else if spec.is_on_gpu {
            self.for_gpu.push(task);
        } else if spec.is_pinned {
            self.pinned.push(task);
        } else {
            self.make_ready(task, rules);
        }
    }

    #[inline]
    fn make_ready(&mut self, task: u32, rules: Rules) {
        let spec = rules.spec(task);
        self.readied += 1;
        let place = match rules.order {
            Order::Planned => spec.urgency,
            Order::Lifo => self.readied,
            Order::Fifo => u32::MAX - self.readied,
        };
        let deadline = match spec.deadline {
            Some(deadline) => deadline.as_micros().min(u128::from(NO_DEADLINE - 1)) as u32,
            None => NO_DEADLINE,
        };
        self.ready.push(Rank { priority: spec.priority, deadline_micros: Reverse(deadline), place, task });
        self.ready_count += 1;
        self.entry(task).state = State::Ready;
    }

    /// How many tasks any thread could take.
    pub fn ready_count(&self) -> usize {
        self.ready_count
    }

    pub fn is_finished(&self) -> bool {
        self.unfinished == 0
    }

    pub fn has_gpu_work(&self) -> bool {
        !self.for_gpu.is_empty()
    }

    /// Whether there is something that only the calling thread can do.
    pub fn needs_caller(&self) -> bool {
        !self.pinned.is_empty() || !self.parked.is_empty() || self.is_finished()
    }

    pub fn has_work_for_caller(&self) -> bool {
        self.ready_count > 0 || !self.pinned.is_empty()
    }

    /// How long after the start of the run the next parked task is due.
    pub fn next_time(&self, rules: Rules) -> Option<Duration> {
        let delays = self.parked.iter().filter_map(|&task| rules.spec(task).delay);
        delays.filter(|&delay| delay > rules.began.elapsed()).min()
    }

    /// Whether a parked task has come due.
    pub fn has_due(&self, rules: Rules) -> bool {
        self.first_due(rules).is_some()
    }

    #[inline]
    fn first_due(&self, rules: Rules) -> Option<usize> {
        self.parked.iter().position(|&task| rules.spec(task).is_due(rules.began))
    }

    /// Gives a thread the list with its own number, or else the first list that no thread is following.
    pub fn arrive<'a>(&mut self, is_caller: bool, worker: usize, rules: Rules<'a>) -> Taker<'a> {
        let is_free = |number: &usize| self.is_list_followed.get(*number) == Some(&false);
        let list_number = [worker].into_iter().chain(0..rules.lists.len()).find(is_free);
        let mut taker = Taker { is_caller, list_number, list: &[], successor: None };
        if let Some(number) = list_number {
            self.is_list_followed[number] = true;
            taker.list = &rules.lists[number];
        }
        taker
    }

    pub fn leave(&mut self, taker: &Taker) {
        if let Some(number) = taker.list_number {
            self.is_list_followed[number] = false;
        }
    }

    /// Takes the next task for this thread, if one can start.
    #[inline]
    pub fn take(&mut self, taker: &mut Taker, rules: Rules) -> Option<u32> {
        while let Some(at) = self.first_due(rules) {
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

    /// Takes the most urgent task that waits for the GPU, in the schedule's order if there is a schedule.
    pub fn take_for_gpu(&mut self, rules: Rules) -> Option<u32> {
        let rank = |task: u32| {
            let spec = rules.spec(task);
            let deadline = spec.deadline.unwrap_or(Duration::MAX);
            let planned_start = rules.schedule.map(|schedule| schedule.start(task as usize));
            (Reverse(spec.priority), deadline, planned_start, Reverse(spec.urgency))
        };
        loop {
            let first = (0..self.for_gpu.len()).min_by_key(|&at| rank(self.for_gpu[at]))?;
            let task = self.for_gpu.swap_remove(first);
            if self.claim(task, rules) {
                return Some(task);
            }
        }
    }

    #[inline]
    fn choose(&mut self, taker: &mut Taker, rules: Rules) -> Option<u32> {
        if taker.is_caller && !self.pinned.is_empty() {
            return self.pinned.pop();
        }
        let best = self.best_ready()?;
        self.ready_count -= 1;
        if let Some(task) = self.preferred(taker, best, rules) {
            return Some(task);
        }
        self.ready.pop();
        Some(best.task)
    }

    /// The rank of the first ready task, after dropping the entries of tasks that are no longer ready.
    #[inline]
    fn best_ready(&mut self) -> Option<Rank> {
        loop {
            let best = *self.ready.peek()?;
            if self.state(best.task) == State::Ready {
                return Some(best);
            }
            self.ready.pop();
        }
    }

    /// A task that suits this thread better than `best` does. The next task of its list comes first. Then
    /// comes the successor of its last task, whose data are in its cache, unless `best` is far more urgent.
    /// Priorities and deadlines overrule both.
    #[inline]
    fn preferred(&self, taker: &mut Taker, best: Rank, rules: Rules) -> Option<u32> {
        let successor = taker.successor.take();
        if rules.order != Order::Planned || best.deadline_micros != Reverse(NO_DEADLINE) {
            return None;
        }
        while let [first, rest @ ..] = taker.list
            && self.state(*first as u32) == State::Taken
        {
            taker.list = rest;
        }
        let can_go =
            |task: &u32| self.state(*task) == State::Ready && rules.spec(*task).priority == best.priority;
        let is_urgent_enough = |task: &u32| rules.spec(*task).urgency >= best.place - best.place / 8;
        let listed = taker.list.first().map(|&task| task as u32);
        listed.filter(can_go).or_else(|| successor.filter(is_urgent_enough).filter(can_go))
    }

    /// Takes the task's resources. If one is held, leaves the task blocked on that one and gives `false`.
    #[inline]
    fn claim(&mut self, task: u32, rules: Rules) -> bool {
        let wanted = &rules.spec(task).resources;
        if let Some(&held) = wanted.iter().find(|&&resource| self.resources[resource].is_held) {
            self.entry(task).state = State::Waiting;
            self.resources[held].blocked.push(task);
            self.unblock(wanted, rules);
            return false;
        }
        for &resource in wanted {
            self.resources[resource].is_held = true;
        }
        self.entry(task).state = State::Taken;
        true
    }

    /// For each of these resources that is free, lets one blocked task try again.
    fn unblock(&mut self, resources: &[usize], rules: Rules) {
        for &number in resources {
            let resource = &mut self.resources[number];
            if !resource.is_held
                && let Some(task) = resource.blocked.pop()
            {
                self.admit(task, rules);
            }
        }
    }

    #[inline]
    pub fn turn(&self, task: u32) -> Turn {
        if self.entries[task as usize].is_skipped { Turn::Skipped } else { Turn::Own }
    }

    pub fn skip(&mut self, task: u32) {
        self.entry(task).is_skipped = true;
    }

    pub fn add_child(&mut self, parent: u32) {
        self.entry(parent).open_turns += 1;
    }

    /// Notes that a task, or one of its children, has ended. Gives a successor that this made ready.
    #[inline]
    pub fn end(&mut self, task: u32, has_run: bool, rules: Rules) -> Option<u32> {
        let entry = self.entry(task);
        entry.is_skipped |= !has_run;
        entry.open_turns -= 1;
        if entry.open_turns > 0 {
            return None;
        }
        let is_skipped = entry.is_skipped;
        self.unfinished -= 1;

        let spec = rules.spec(task);
        for &resource in &spec.resources {
            self.resources[resource].is_held = false;
        }
        self.unblock(&spec.resources, rules);

        let mut made_ready = None;
        for &successor in &spec.successors {
            let entry = self.entry(successor);
            entry.is_skipped |= is_skipped;
            entry.unfinished_predecessors -= 1;
            if entry.unfinished_predecessors == 0 {
                self.admit(successor, rules);
                made_ready = Some(successor);
            }
        }
        made_ready
    }
}
