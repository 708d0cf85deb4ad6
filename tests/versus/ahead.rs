//! Look-ahead. DESK declares its look-ahead and has two threads. The peer `one-thread` is the same program on
//! one thread with no declaration, and must reach the same digest. The other peers have one thread too.

use std::time::Duration;

use desk_all_examples::network::model::{self, Layout};
use desk_core::World;
use desk_tests::workloads::messages::{LOOKAHEAD, MEAN_WAIT, phold, phold_ahead};

use crate::duel::{Contender, Figure, Measure, Side, digest_measures};
use crate::kernel::{Turns, calendar, duel, heap, pair, seconds};
use crate::{Pair, Result};

const MILLION: usize = 1_000_000;

pub const PAIRS: &[Pair] = &[
    pair("network", "one-thread", || network(false)),
    pair("network-skewed", "one-thread", || network(true)),
    pair("ahead-1e3", "one-thread", || against_one_thread(1000, seconds(200))),
    pair("ahead-1e5", "one-thread", || against_one_thread(100_000, seconds(5))),
    pair("ahead-1e6", "one-thread", || against_one_thread(MILLION, seconds(1))),
    pair("ahead-1e6", "calendar-queue", || {
        duel(phold_ahead(MILLION, 2)?, calendar::Phold::<false>::new(MILLION), seconds(1))
    }),
    pair("ahead-1e6", "calendar-prefetch", || {
        duel(phold_ahead(MILLION, 2)?, calendar::Phold::<true>::new(MILLION), seconds(1))
    }),
    pair("ahead-1e7", "binary-heap", ten_million),
];

fn network(is_skewed: bool) -> Result<[Side; 2]> {
    let layout = Layout { routers: 10_000, is_skewed };
    let ahead = model::build(World::builder().threads(2), layout, true)?;
    let plain = model::build(World::builder().threads(1), layout, false)?;
    // The two turns of warming up are about as long as a packet lives, so they fill the queues.
    twins(ahead, plain, Duration::from_millis(200))
}

fn against_one_thread(objects: usize, turn: Duration) -> Result<[Side; 2]> {
    twins(phold_ahead(objects, 2)?, phold(objects, 1)?, turn)
}

fn twins(ahead: World, plain: World, turn: Duration) -> Result<[Side; 2]> {
    let twin = |world| Turns::new(world, turn).map(|turns| Box::new(Twin { turns }));
    Ok([twin(ahead)?, twin(plain)?])
}

/// A world that must reach the same digest as the other side.
struct Twin {
    turns: Turns<World>,
}

impl Contender for Twin {
    fn turn(&mut self) -> Result<f64> {
        self.turns.turn()
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        digest_measures(&self.turns.simulator)
    }
}

fn ten_million() -> Result<[Side; 2]> {
    const OBJECTS: usize = 10 * MILLION;
    // A turn is a million events, which take the heap some seconds.
    let desk = Huge { turns: Turns::new(phold_ahead(OBJECTS, 2)?, LOOKAHEAD)? };
    let peer = Turns::new(heap::Phold::<1>::new(OBJECTS), LOOKAHEAD)?;
    Ok([Box::new(desk), Box::new(peer)])
}

/// A PHOLD world that also reports its pace and its memory.
struct Huge {
    turns: Turns<World>,
}

impl Contender for Huge {
    fn turn(&mut self) -> Result<f64> {
        self.turns.turn()
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        self.turns.work()
    }

    /// The memory is all that the process has resident, with the objects' own 64 bytes.
    fn figures(&mut self, nanos_per_event: f64) -> Result<Vec<Figure>> {
        let objects = self.turns.simulator.stats().objects as f64;
        let events_per_simulated_second = objects / (LOOKAHEAD + MEAN_WAIT).as_secs_f64();
        let pace = 1e9 / (nanos_per_event * events_per_simulated_second);
        let bytes = memory_stats::memory_stats().ok_or("the memory cannot be read")?.physical_mem as f64;
        Ok(vec![
            Figure { name: "simulated_seconds_per_second", value: pace },
            Figure { name: "resident_megabytes", value: bytes / 1e6 },
            Figure { name: "bytes_per_object", value: bytes / objects },
        ])
    }
}
