//! Random games that use every feature of the kernel, written once for it and for its plain twin.
//!
//! An actor folds all that it hears and sees into its choices, so one event out of order changes the
//! rest of the log.

pub(crate) mod mind;
mod real;

use desk_core::Random;

use crate::reference;
pub use real::{play, with_actors};

pub(crate) const KINDS: usize = 4;

/// A random game and the inputs that it gets. Times are nanoseconds.
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) start: u64,
    /// Delays are small multiples of this, which makes ties common.
    pub(crate) unit: u64,
    pub(crate) acts: Vec<Act>,
}

/// Something done to a world from outside.
#[derive(Clone, Debug)]
pub(crate) enum Act {
    Spawn {
        kind: usize,
        seed: u64,
    },
    /// `target` counts the objects spawned from outside; `None` is a broadcast.
    Input {
        source: u16,
        target: Option<usize>,
        stamp: u64,
        word: u64,
    },
    AdvanceTo(u64),
}

/// All that can be seen of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// A line for each call of a handler.
    pub log: Vec<String>,
    /// Events, samples, cancelled, undeliverable, unhandled and objects.
    pub counts: [u64; 6],
}

impl Scene {
    /// The scene for `seed`.
    pub fn random(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let unit: u64 = [3, 1_000, 70_000, 5_000_000, 9_000_000_000][random.draw(0..5)];
        let start: u64 = [0, 1, 400 * 86_400_000_000_000][random.draw(0..3)];
        let (mut acts, mut now, mut spawned) = (Vec::new(), start, 0);
        for _ in 0..random.draw(1..6) {
            for _ in 0..random.draw(1..9) {
                acts.push(Act::Spawn { kind: random.draw(0..KINDS), seed: random.bits() });
                spawned += 1;
            }
            for _ in 0..random.draw(0..8) {
                let target = Some(random.draw(0..spawned)).filter(|_| random.draw(0..5) > 0);
                let stamp = (now / unit + random.draw(0..9)).saturating_sub(3) * unit;
                acts.push(Act::Input { source: random.draw(0..3), target, stamp, word: random.bits() });
            }
            now = now.max((now / unit + random.draw(0..12)) * unit);
            acts.push(Act::AdvanceTo(now));
        }
        Self { start, unit, acts }
    }

    /// What the plain kernel makes of it.
    pub fn expected(&self) -> Outcome {
        reference::play(self)
    }
}
