//! Bare loops over the standard library's heap: what a hand-written simulation would do.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;

use desk_core::Random;
use desk_tests::workloads::messages::{ARRIVAL, PATIENCE, SERVICE, touch};

use super::{Simulator, delay, exponential};
use crate::Result;

/// Time, sequence number, target and payload.
type Entry = Reverse<(u64, u64, u32, u64)>;

struct Agenda {
    heap: BinaryHeap<Entry>,
    sequence: u64,
    random: Random,
    handled: u64,
}

impl Agenda {
    /// With one message for each of `objects`.
    fn new(objects: usize) -> Self {
        let mut agenda = Self { heap: BinaryHeap::new(), sequence: 0, random: Random::new(1), handled: 0 };
        for target in 0..objects {
            let time = delay(&mut agenda.random);
            agenda.push(time, target, 0);
        }
        agenda
    }

    #[inline]
    fn push(&mut self, time: u64, target: usize, payload: u64) {
        self.sequence += 1;
        self.heap.push(Reverse((time, self.sequence, target as u32, payload)));
    }

    #[inline]
    fn pop(&mut self, seconds: u64) -> Option<(u64, u64, usize, u64)> {
        self.heap.peek().filter(|next| next.0.0 <= seconds * 1_000_000_000)?;
        self.heap
            .pop()
            .map(|Reverse((time, sequence, target, payload))| (time, sequence, target as usize, payload))
    }

    #[inline]
    fn pass_on(&mut self, now: u64, objects: usize) {
        let (target, time) = (self.random.draw(0..objects), now + delay(&mut self.random));
        self.push(time, target, now);
    }
}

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
    fn run_until(&mut self, seconds: u64) -> Result<u64> {
        while let Some((now, _, target, word)) = self.agenda.pop(seconds) {
            // The types of message all do the same, which a `match` would fold into one arm.
            touch(&mut self.states[target], word + word / 4 % TYPES);
            self.agenda.pass_on(now, self.states.len());
            self.agenda.handled += 1;
        }
        black_box(&self.states);
        Ok(self.agenda.handled)
    }
}

/// Cancelled time-outs stay in the heap and are skipped when they come up.
pub struct Cancelling {
    agenda: Agenda,
    /// With the sequence number of the live time-out.
    states: Vec<([u64; 8], u64)>,
}

impl Cancelling {
    const TIMED_OUT: u64 = u64::MAX;

    pub fn new(objects: usize) -> Self {
        Self { agenda: Agenda::new(objects), states: vec![([0; 8], 0); objects] }
    }
}

impl Simulator for Cancelling {
    fn run_until(&mut self, seconds: u64) -> Result<u64> {
        while let Some((now, sequence, target, word)) = self.agenda.pop(seconds) {
            let (state, timeout) = &mut self.states[target];
            if word == Self::TIMED_OUT && sequence != *timeout {
                continue;
            }
            touch(state, word);
            self.agenda.handled += 1;
            if word != Self::TIMED_OUT {
                self.agenda.push(now + PATIENCE.as_nanos() as u64, target, Self::TIMED_OUT);
                *timeout = self.agenda.sequence;
                self.agenda.pass_on(now, self.states.len());
            }
        }
        black_box(&self.states);
        Ok(self.agenda.handled)
    }
}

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
    fn run_until(&mut self, seconds: u64) -> Result<u64> {
        let Self { agenda, present } = self;
        while let Some((now, _, _, what)) = agenda.pop(seconds) {
            agenda.handled += 1;
            let starts_service = if what == Self::ARRIVE {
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
