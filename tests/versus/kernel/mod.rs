//! Messages and timers, against a bare heap and other simulators.

mod heap;
mod simulators;

use std::time::Duration;

use desk_core::{Exponential, Random, World};
use desk_tests::workloads::messages::{LOOKAHEAD, MEAN_WAIT, cancelling_phold, mixed_phold, phold, queue};

use crate::duel::{Contender, Measure, PER_EVENT, Side};
use crate::{Pair, Result};

const fn pair(workload: &'static str, peer: &'static str, sides: fn() -> Result<[Side; 2]>) -> Pair {
    Pair { workload, peer, unit: PER_EVENT, sides }
}

pub const PAIRS: &[Pair] = &[
    pair("phold-1e3", "binary-heap", || duel(phold(1000, 1)?, heap::Phold::<1>::new(1000), 200)),
    pair("phold-1e5", "binary-heap", || duel(phold(100_000, 1)?, heap::Phold::<1>::new(100_000), 5)),
    pair("phold-1e5", "simcore", || duel(phold(100_000, 1)?, simulators::simcore(100_000), 5)),
    pair("phold-1e5", "nexosim", || duel(phold(100_000, 1)?, simulators::nexosim(100_000)?, 5)),
    pair("phold-1e6", "binary-heap", || duel(phold(1_000_000, 1)?, heap::Phold::<1>::new(1_000_000), 2)),
    pair("phold-mixed", "binary-heap", || duel(mixed_phold(100_000)?, heap::Phold::<8>::new(100_000), 5)),
    pair("phold-cancel", "binary-heap", || {
        duel(cancelling_phold(100_000)?, heap::Cancelling::new(100_000), 5)
    }),
    pair("mm1", "binary-heap", || duel(queue()?, heap::Queue::new(), 200_000)),
    pair("tiny-rounds", "one-thread", || duel(phold(1000, cores())?, phold(1000, 1)?, 200)),
];

fn cores() -> usize {
    desk_core::Pool::default().threads()
}

trait Simulator {
    /// Runs until the clock reads `seconds`, and gives the number of events handled since the start.
    fn run_until(&mut self, seconds: u64) -> Result<u64>;
}

impl Simulator for World {
    fn run_until(&mut self, seconds: u64) -> Result<u64> {
        self.advance_to(desk_core::Time::from_secs(seconds))?;
        Ok(self.stats().events)
    }
}

/// A simulator that takes turns of so many simulated seconds.
struct Turns<S> {
    simulator: S,
    turn: u64,
    seconds: u64,
    events: u64,
    /// The events that set it going.
    uncounted: u64,
}

impl<S: Simulator> Contender for Turns<S> {
    fn turn(&mut self) -> Result<f64> {
        self.seconds += self.turn;
        let before = std::mem::replace(&mut self.events, self.simulator.run_until(self.seconds)?);
        Ok((self.events - before) as f64)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "events", value: (self.events - self.uncounted) as f64, tolerance: 0.01 }])
    }
}

fn duel(desk: World, peer: impl Simulator + 'static, turn: u64) -> Result<[Side; 2]> {
    let (seconds, events) = (0, desk.stats().events);
    let desk = Turns { simulator: desk, turn, seconds, events, uncounted: events };
    Ok([Box::new(desk), Box::new(Turns { simulator: peer, turn, seconds, events: 0, uncounted: 0 })])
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
