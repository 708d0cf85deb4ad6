//! Messages and timers on one thread, against bare loops and other simulators.

pub mod calendar;
pub mod heap;
mod simulators;

use std::time::Duration;

use desk_core::{Exponential, Pool, Random, Time, World};
use desk_tests::workloads::messages::{
    LOOKAHEAD, MEAN_WAIT, cancelling_phold, mixed_phold, phold, tied_phold, wide_phold,
};
use desk_tests::workloads::queues::{queue, queue_on_timers};

use crate::duel::{Contender, Measure, PER_EVENT, Side};
use crate::{Pair, Result};

pub const fn pair(workload: &'static str, peer: &'static str, sides: fn() -> Result<[Side; 2]>) -> Pair {
    Pair { workload, peer, unit: PER_EVENT, sides }
}

pub const fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

const SMALL: usize = 1000;
const MEDIUM: usize = 100_000;
const LARGE: usize = 1_000_000;

pub const PAIRS: &[Pair] = &[
    pair("mm1", "binary-heap", || duel(queue()?, heap::Queue::new(), seconds(200_000))),
    pair("mm1-timers", "binary-heap", || duel(queue_on_timers()?, heap::Queue::new(), seconds(200_000))),
    pair("phold-1e3", "binary-heap", || duel(phold(SMALL, 1)?, heap::Phold::<1>::new(SMALL), seconds(200))),
    pair("phold-1e5", "calendar-queue", || {
        duel(phold(MEDIUM, 1)?, calendar::Phold::<false>::new(MEDIUM), seconds(5))
    }),
    pair("phold-1e5", "calendar-prefetch", || {
        duel(phold(MEDIUM, 1)?, calendar::Phold::<true>::new(MEDIUM), seconds(5))
    }),
    pair("phold-1e5", "binary-heap", || duel(phold(MEDIUM, 1)?, heap::Phold::<1>::new(MEDIUM), seconds(5))),
    pair("phold-1e5", "simcore", || duel(phold(MEDIUM, 1)?, simulators::simcore(MEDIUM as u32), seconds(3))),
    pair("phold-1e5", "nexosim", || duel(phold(MEDIUM, 1)?, simulators::nexosim(MEDIUM as u64)?, seconds(2))),
    pair("phold-1e6", "binary-heap", || duel(phold(LARGE, 1)?, heap::Phold::<1>::new(LARGE), seconds(1))),
    pair("phold-wide", "narrow", || duel(wide_phold(MEDIUM)?, phold(MEDIUM, 1)?, seconds(5))),
    pair("phold-ties", "no-ties", || duel(tied_phold(MEDIUM)?, phold(MEDIUM, 1)?, seconds(5))),
    pair("phold-mixed", "binary-heap", || {
        duel(mixed_phold(MEDIUM)?, heap::Phold::<8>::new(MEDIUM), seconds(5))
    }),
    pair("phold-cancel", "binary-heap", || {
        duel(cancelling_phold(MEDIUM)?, heap::Cancelling::new(MEDIUM), seconds(5))
    }),
    pair("tiny-rounds", "one-thread", || {
        duel(phold(SMALL, Pool::default().threads())?, phold(SMALL, 1)?, seconds(200))
    }),
];

pub trait Simulator {
    /// Runs until the clock reads `end`, and gives the number of events handled since the start.
    fn run_until(&mut self, end: Time) -> Result<u64>;
}

impl Simulator for World {
    fn run_until(&mut self, end: Time) -> Result<u64> {
        self.advance_to(end)?;
        Ok(self.stats().events)
    }
}

/// A simulator that advances by the same simulated time in each turn.
pub struct Turns<S> {
    pub simulator: S,
    turn: Duration,
    now: Time,
    events: u64,
    /// The events at time zero that set the workload going.
    uncounted: u64,
}

impl<S: Simulator> Turns<S> {
    pub fn new(mut simulator: S, turn: Duration) -> Result<Self> {
        let events = simulator.run_until(Time::ZERO)?;
        Ok(Self { simulator, turn, now: Time::ZERO, events, uncounted: events })
    }
}

impl<S: Simulator> Contender for Turns<S> {
    fn turn(&mut self) -> Result<f64> {
        let before = self.events;
        self.now = self.now + self.turn;
        self.events = self.simulator.run_until(self.now)?;
        Ok((self.events - before) as f64)
    }

    /// The two sides draw different random numbers, so their counts agree only roughly.
    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "events", value: (self.events - self.uncounted) as f64, tolerance: 0.01 }])
    }
}

pub fn duel(desk: World, peer: impl Simulator + 'static, turn: Duration) -> Result<[Side; 2]> {
    Ok([Box::new(Turns::new(desk, turn)?), Box::new(Turns::new(peer, turn)?)])
}

/// The peers draw as DESK does, which is quicker than taking a logarithm.
#[inline]
fn exponential(mean: Duration, random: &mut Random) -> u64 {
    random.draw(Exponential(mean.as_nanos() as f64)) as u64
}

/// A PHOLD delay in nanoseconds.
#[inline]
fn delay(random: &mut Random) -> u64 {
    LOOKAHEAD.as_nanos() as u64 + exponential(MEAN_WAIT, random)
}
