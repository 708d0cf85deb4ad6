//! Bare loops over the standard library's heap: what a hand-written simulation would do.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;

use desk_core::{Random, Time};
use desk_tests::workloads::messages::{PATIENCE, touch};
use desk_tests::workloads::queues::{ARRIVAL, SERVICE};

use super::{Simulator, delay, exponential};
use crate::Result;

/// Events are ordered by time, and then by when they were made.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    time: u64,
    sequence: u64,
    target: u32,
    word: u64,
}

struct Agenda {
    heap: BinaryHeap<Reverse<Event>>,
    sequence: u64,
    random: Random,
    handled: u64,
}

impl Agenda {
    /// An agenda with one message for each of `objects`.
    fn new(objects: usize) -> Self {
        let mut agenda = Self { heap: BinaryHeap::new(), sequence: 0, random: Random::new(1), handled: 0 };
        for target in 0..objects {
            let time = delay(&mut agenda.random);
            agenda.push(time, target as u32, 0);
        }
        agenda
    }

    #[inline]
    fn push(&mut self, time: u64, target: u32, word: u64) {
        self.sequence += 1;
        self.heap.push(Reverse(Event { time, sequence: self.sequence, target, word }));
    }

    /// The next event, if it is due by `end`.
    #[inline]
    fn pop(&mut self, end: Time) -> Option<Event> {
        let Reverse(next) = self.heap.peek()?;
        if next.time > end.as_nanos() {
            return None;
        }
        self.heap.pop().map(|Reverse(event)| event)
    }

    #[inline]
    fn send_on(&mut self, now: u64, objects: usize) {
        let target = self.random.draw(0..objects);
        let time = now + delay(&mut self.random);
        self.push(time, target as u32, now);
    }
}

/// PHOLD with `TYPES` types of message.
pub struct Phold<const TYPES: u64> {
    agenda: Agenda,
    states: Vec<[u64; 8]>,
}

impl<const TYPES: u64> Phold<TYPES> {
    pub fn new(objects: usize) -> Self {
        Self { agenda: Agenda::new(objects), states: vec![[0; 8]; objects] }
    }
}

impl<const TYPES: u64> Simulator for Phold<TYPES> {
    fn run_until(&mut self, end: Time) -> Result<u64> {
        while let Some(Event { time, target, word, .. }) = self.agenda.pop(end) {
            // The types of message all do the same, which a `match` would fold into one arm.
            touch(&mut self.states[target as usize], word + word / 4 % TYPES);
            self.agenda.send_on(time, self.states.len());
            self.agenda.handled += 1;
        }
        black_box(&self.states);
        Ok(self.agenda.handled)
    }
}

#[derive(Clone, Default)]
struct Watcher {
    state: [u64; 8],
    /// When the timeout is due. It is `None` if the watcher has no timeout in the heap.
    deadline: Option<u64>,
}

/// PHOLD with timeouts. A watcher has one timeout in the heap at most. A ping only moves the deadline, and a
/// timeout that comes up too early is pushed again.
pub struct Cancelling {
    agenda: Agenda,
    watchers: Vec<Watcher>,
}

impl Cancelling {
    const TIMED_OUT: u64 = u64::MAX;

    pub fn new(objects: usize) -> Self {
        Self { agenda: Agenda::new(objects), watchers: vec![Watcher::default(); objects] }
    }

    #[inline]
    fn ping(&mut self, Event { time, target, word, .. }: Event) {
        let watcher = &mut self.watchers[target as usize];
        touch(&mut watcher.state, word);
        let deadline = time + PATIENCE.as_nanos() as u64;
        if watcher.deadline.is_none() {
            self.agenda.push(deadline, target, Self::TIMED_OUT);
        }
        watcher.deadline = Some(deadline);
        self.agenda.send_on(time, self.watchers.len());
        self.agenda.handled += 1;
    }

    #[inline]
    fn time_out(&mut self, Event { time, target, .. }: Event) {
        let watcher = &mut self.watchers[target as usize];
        match watcher.deadline {
            Some(deadline) if deadline > time => self.agenda.push(deadline, target, Self::TIMED_OUT),
            _ => {
                touch(&mut watcher.state, 0);
                watcher.deadline = None;
                self.agenda.handled += 1;
            }
        }
    }
}

impl Simulator for Cancelling {
    fn run_until(&mut self, end: Time) -> Result<u64> {
        while let Some(event) = self.agenda.pop(end) {
            if event.word == Self::TIMED_OUT {
                self.time_out(event);
            } else {
                self.ping(event);
            }
        }
        black_box(&self.watchers);
        Ok(self.agenda.handled)
    }
}

/// An M/M/1 queue.
pub struct Queue {
    agenda: Agenda,
    present: u64,
}

impl Queue {
    const ARRIVE: u64 = 0;
    const LEAVE: u64 = 1;

    pub fn new() -> Self {
        Self { agenda: Agenda::new(1), present: 0 }
    }
}

impl Simulator for Queue {
    fn run_until(&mut self, end: Time) -> Result<u64> {
        let Self { agenda, present } = self;
        while let Some(Event { time: now, word, .. }) = agenda.pop(end) {
            agenda.handled += 1;
            let starts_service = if word == Self::ARRIVE {
                let time = now + exponential(ARRIVAL, &mut agenda.random);
                agenda.push(time, 0, Self::ARRIVE);
                *present += 1;
                *present == 1
            } else {
                *present -= 1;
                *present > 0
            };
            if starts_service {
                let time = now + exponential(SERVICE, &mut agenda.random);
                agenda.push(time, 0, Self::LEAVE);
            }
        }
        Ok(agenda.handled)
    }
}
