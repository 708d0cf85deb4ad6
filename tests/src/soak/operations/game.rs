//! The game that the operations are tried on. Its rules are written once, for DESK and for the plain kernel.
//!
//! A cell folds all that it hears into its memory, and its memory decides what it does. So one event that is
//! lost, repeated or out of order changes the rest of the run.

use std::time::Duration;

use desk_core::{Context, Error, Id, Kind, Object, Random, World, WorldBuilder};
use serde::{Deserialize, Serialize};

/// Delays are small multiples of this many nanoseconds, which makes ties common.
pub const UNIT: u64 = 4;
/// A talker answers at once, so its instants have several rounds. A relay has a look-ahead.
pub const TALKER: usize = 0;
pub const RELAY: usize = 1;

/// What a cell does about a word. `N` is how the kernel names an object.
pub enum Deed<N> {
    Send { target: N, delay: u64, word: u64 },
    SetTimer { delay: u64, word: u64 },
    Spawn { kind: usize, mind: Mind<N> },
    Despawn,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mind<N> {
    pub memory: u64,
    /// Deeds left, so that every run ends.
    energy: u32,
    friend: Option<N>,
}

impl<N: Copy> Mind<N> {
    pub fn new(seed: u64, friend: Option<N>) -> Self {
        Self { memory: seed, energy: 24, friend }
    }

    /// `sender` is `None` for an input.
    pub fn hear(&mut self, kind: usize, me: N, sender: Option<N>, now: u64, word: u64) -> Vec<Deed<N>> {
        let mut random = Random::new(self.memory.rotate_left(9) ^ word ^ now << 32);
        self.memory = random.bits();
        let deeds = random.draw(1..3).min(self.energy);
        self.energy -= deeds;
        (0..deeds).map(|_| self.choose(kind, me, sender, &mut random)).collect()
    }

    fn choose(&self, kind: usize, me: N, sender: Option<N>, random: &mut Random) -> Deed<N> {
        let word = random.bits();
        let delay = UNIT * [0, 0, 1, 2, 5][random.draw(0..5)];
        match random.draw(0..24) {
            0 => Deed::Despawn,
            1 | 2 if kind == TALKER => {
                let mind = Self { memory: word, energy: self.energy / 3, friend: Some(me) };
                Deed::Spawn { kind: random.draw(0..2), mind }
            }
            1..12 => Deed::SetTimer { delay, word },
            choice => {
                let target = if choice % 2 == 0 { self.friend } else { sender }.unwrap_or(me);
                Deed::Send { target, delay: if kind == RELAY { delay + UNIT } else { delay }, word }
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Cell<const KIND: usize> {
    mind: Mind<Id>,
    /// Folds in the cell's random stream, which the plain kernel does not have. Digests compare it.
    luck: u64,
}

impl<const KIND: usize> Cell<KIND> {
    fn hear(&mut self, word: u64, cx: &mut Context<Self>) {
        self.luck ^= cx.random(0..u64::MAX);
        let sender = Some(cx.sender()).filter(|sender| sender.source().is_none());
        for deed in self.mind.hear(KIND, cx.id(), sender, cx.now().as_nanos(), word) {
            match deed {
                Deed::Send { target, delay, word } => {
                    cx.send_after(target, Duration::from_nanos(delay), word)
                }
                Deed::SetTimer { delay, word } => _ = cx.after(Duration::from_nanos(delay), word),
                Deed::Spawn { kind: TALKER, mind } => _ = cx.spawn(Cell::<TALKER> { mind, luck: 0 }),
                Deed::Spawn { mind, .. } => _ = cx.spawn(Cell::<RELAY> { mind, luck: 0 }),
                Deed::Despawn => cx.despawn(),
            }
        }
        cx.emit(self.mind.memory);
    }
}

impl<const KIND: usize> Object for Cell<KIND> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["talker", "relay"][KIND]).on("word", Self::hear).parallel();
        if KIND == TALKER {
            kind.spawns::<Cell<TALKER>>().spawns::<Cell<RELAY>>();
        } else {
            kind.lookahead(Duration::from_nanos(UNIT));
        }
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.hear(0, cx);
    }
}

pub fn builder(threads: usize) -> WorldBuilder {
    let builder = World::builder().threads(threads).parallel_threshold(Duration::ZERO);
    builder.kind::<Cell<TALKER>>().kind::<Cell<RELAY>>()
}

pub fn spawn(world: &mut World, kind: usize, mind: Mind<Id>) -> Result<Id, Error> {
    match kind {
        TALKER => world.spawn(Cell::<TALKER> { mind, luck: 0 }),
        _ => world.spawn(Cell::<RELAY> { mind, luck: 0 }),
    }
}

/// Every cell and its memory, in id order.
pub fn memories(world: &World) -> Vec<(Id, u64)> {
    let talkers = world.all::<Cell<TALKER>>().map(|(id, cell)| (id, cell.mind.memory));
    talkers.chain(world.all::<Cell<RELAY>>().map(|(id, cell)| (id, cell.mind.memory))).collect()
}
