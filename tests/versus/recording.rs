//! What journals, causes and snapshots cost.

use std::hint::black_box;

use desk_game::Snapshot;
use desk_game::prelude::*;
use desk_tests::workloads::messages::phold;

use crate::duel::{Contender, Measure, PER_EVENT, Side, Unit};
use crate::{Pair, Result};

const PER_ROLLBACK: Unit = Unit { name: "µs/rollback", per_second: 1e6 };
const FRAME: Duration = Duration::from_nanos(16_666_667);
const FRAMES_IN_A_TURN: u64 = 600;

const SOLDIERS: u64 = 10_000;
/// A rollback game keeps this many snapshots, so each new one goes into memory that has left the cache.
const RING: usize = 8;
const ROLLBACKS_IN_A_TURN: usize = 12 * RING;

pub const PAIRS: &[Pair] = &[
    Pair { workload: "journal", peer: "off", unit: PER_EVENT, sides: || against_off(record) },
    Pair { workload: "causes", peer: "off", unit: PER_EVENT, sides: || against_off(keep_causes) },
    Pair { workload: "rollback", peer: "clone", unit: PER_ROLLBACK, sides: rollback },
];

fn record(world: &mut World) -> Result<()> {
    let start = world.save()?;
    Ok(world.record_to(&start, tempfile::tempfile()?)?)
}

fn keep_causes(world: &mut World) -> Result<()> {
    world.keep_causes(200_000);
    Ok(())
}

fn against_off(turn_on: fn(&mut World) -> Result<()>) -> Result<[Side; 2]> {
    let mut on = phold(100_000, 1)?;
    turn_on(&mut on)?;
    let off = phold(100_000, 1)?;
    Ok([Box::new(Played { world: on }), Box::new(Played { world: off })])
}

/// PHOLD with an input in each frame.
struct Played {
    world: World,
}

impl Contender for Played {
    /// A journal takes a digest once in 40 turns.
    fn is_uneven(&self) -> bool {
        true
    }

    fn turn(&mut self) -> Result<f64> {
        let world = &mut self.world;
        let before = world.stats().events;
        let target = world.ids("Node").next().ok_or("there is no node")?;
        for frame in 0..FRAMES_IN_A_TURN {
            world.door().send(target, world.now(), frame);
            world.advance_by(FRAME)?;
        }
        Ok((world.stats().events - before) as f64)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "events", value: self.world.stats().events as f64, tolerance: 0.0 }])
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Soldier {
    words: [u64; 8],
}

/// Soldier number `n` has a timer for `n + 1` ms.
fn delay_of(number: u64) -> Duration {
    Duration::from_millis(1 + number)
}

impl Object for Soldier {
    fn define(kind: &mut Kind<Self>) {
        kind.on("ring", |soldier, word: u64, _| soldier.words[1] += word);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let number = self.words[0];
        cx.after(delay_of(number), number);
    }
}

fn rollback() -> Result<[Side; 2]> {
    let soldiers: Vec<_> = (0..SOLDIERS).map(|number| Soldier { words: [number; 8] }).collect();
    let mut world = World::builder().threads(1).kind::<Soldier>().build()?;
    world.spawn_all(soldiers.clone())?;
    world.advance_to(Time::ZERO)?;
    let ring = (0..RING).map(|_| world.snapshot()).collect();

    let timer =
        |number| PlainTimer { due: Time::ZERO + delay_of(number), owner: number as usize, word: number };
    let state = PlainState { soldiers, timers: (0..SOLDIERS).rev().map(timer).collect() };
    Ok([Box::new(Rolled { world, ring }), Box::new(Cloned { ring: vec![state.clone(); RING], state })])
}

fn sum_of<'a>(soldiers: impl Iterator<Item = &'a Soldier>) -> Vec<Measure> {
    let value = soldiers.map(|soldier| soldier.words[1]).sum::<u64>() as f64;
    vec![Measure { name: "words after a frame", value, tolerance: 0.0 }]
}

/// Takes a snapshot into the ring, runs a frame, and goes back.
struct Rolled {
    world: World,
    ring: Vec<Snapshot>,
}

impl Contender for Rolled {
    fn turn(&mut self) -> Result<f64> {
        for rollback in 0..ROLLBACKS_IN_A_TURN {
            self.ring[rollback % RING] = self.world.snapshot();
            self.world.advance_by(FRAME)?;
            self.world.restore(&self.ring[rollback % RING])?;
        }
        Ok(ROLLBACKS_IN_A_TURN as f64)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        self.world.advance_by(FRAME)?;
        Ok(sum_of(self.world.all::<Soldier>().map(|(_, soldier)| soldier)))
    }
}

#[derive(Clone)]
struct PlainTimer {
    due: Time,
    owner: usize,
    word: u64,
}

#[derive(Clone)]
struct PlainState {
    soldiers: Vec<Soldier>,
    /// The earliest is last.
    timers: Vec<PlainTimer>,
}

impl PlainState {
    /// Copies into the memory that it has.
    fn copy_from(&mut self, other: &Self) {
        self.soldiers.clone_from(&other.soldiers);
        self.timers.clone_from(&other.timers);
    }

    fn run_frame(&mut self) {
        while let Some(timer) = self.timers.pop_if(|timer| timer.due <= Time::ZERO + FRAME) {
            self.soldiers[timer.owner].words[1] += timer.word;
        }
    }
}

/// The same with two plain vectors.
struct Cloned {
    state: PlainState,
    ring: Vec<PlainState>,
}

impl Contender for Cloned {
    fn turn(&mut self) -> Result<f64> {
        for rollback in 0..ROLLBACKS_IN_A_TURN {
            let snapshot = &mut self.ring[rollback % RING];
            snapshot.copy_from(&self.state);
            black_box(&mut self.state).run_frame();
            self.state.copy_from(black_box(snapshot));
        }
        Ok(ROLLBACKS_IN_A_TURN as f64)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        self.state.run_frame();
        Ok(sum_of(self.state.soldiers.iter()))
    }
}
