//! Random games that use every feature of the kernel, written once for both DESK and the plain kernel.
//!
//! An actor mixes everything that it receives and reads into its later choices, so one event out of order changes the
//! rest of the log.

pub(crate) mod kinds;
pub(crate) mod mind;
mod real;

use desk_core::Random;

use crate::reference;
use kinds::{KINDS, LOOKAHEAD_UNIT, ORDINARY_KINDS, SHARDABLE_KINDS};
pub use real::{play, play_shardable, with_actors, with_shardable_actors};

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
    /// `friends` are indices into the objects that were spawned from outside.
    Spawn {
        kind: usize,
        seed: u64,
        friends: Vec<usize>,
    },
    /// `target` is an index into the objects that were spawned from outside. `None` is a broadcast.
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
    /// The totals at the end.
    pub counts: Counts,
}

/// The totals of a run, with the meanings that they have in [`desk_core::Stats`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "`Stats` documents the fields")]
pub struct Counts {
    pub events: u64,
    pub samples: u64,
    pub cancelled: u64,
    pub undeliverable: u64,
    pub unhandled: u64,
    pub objects: usize,
    pub rounds: u64,
}

impl Scene {
    /// The scene for `seed`. Every third scene is [`with_lookahead`](Self::with_lookahead).
    pub fn random(seed: u64) -> Self {
        if seed % 3 == 2 {
            return Self::with_lookahead(seed);
        }
        let mut random = Random::new(seed);
        let unit = [3, 1_000, 70_000, 5_000_000, 9_000_000_000][random.draw(0..5)];
        let kinds: Vec<_> = (0..ORDINARY_KINDS).collect();
        Self::of_kinds(&kinds, unit, &mut random)
    }

    /// A scene in which most objects have a look-ahead, so that many rounds can run in windows.
    pub fn with_lookahead(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let unit = LOOKAHEAD_UNIT / [1, 2, 7][random.draw(0..3)];
        let mut kinds = vec![random.draw(ORDINARY_KINDS..KINDS); 12];
        for _ in 0..random.draw(0..3) {
            kinds.extend([random.draw(ORDINARY_KINDS..KINDS); 4]);
            kinds.push(random.draw(0..KINDS));
        }
        Self::of_kinds(&kinds, unit, &mut random)
    }

    /// A scene whose objects all have a look-ahead and read no others, so that it can be sharded.
    pub fn shardable(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let unit = LOOKAHEAD_UNIT / [1, 2, 7][random.draw(0..3)];
        let kinds = [(); 3].map(|()| SHARDABLE_KINDS[random.draw(0..SHARDABLE_KINDS.len())]);
        Self::of_kinds(&kinds, unit, &mut random)
    }

    /// The kinds of its first objects are drawn from `kinds`.
    fn of_kinds(kinds: &[usize], unit: u64, random: &mut Random) -> Self {
        let start = [0, 1, 400 * 86_400_000_000_000][random.draw(0..3)];
        let mut acts = Vec::new();
        let mut now: u64 = start;
        let mut spawned = 0;
        for _ in 0..random.draw(1..6) {
            for _ in 0..random.draw(1..9) {
                let friends = (0..spawned.min(2)).map(|_| random.draw(0..spawned)).collect();
                acts.push(Act::Spawn {
                    kind: kinds[random.draw(0..kinds.len())],
                    seed: random.bits(),
                    friends,
                });
                spawned += 1;
            }
            for _ in 0..random.draw(0..8) {
                let is_broadcast = random.draw(0..5) == 0;
                let target = (!is_broadcast).then(|| random.draw(0..spawned));
                // Some stamps are in the past, so those inputs land late.
                let stamp = (now / unit + random.draw(0..9)).saturating_sub(3) * unit;
                acts.push(Act::Input { source: random.draw(0..3), target, stamp, word: random.bits() });
            }
            let longest_advance = if kinds[0] < ORDINARY_KINDS { 12 } else { 30 };
            now = now.max((now / unit + random.draw(0..longest_advance)) * unit);
            acts.push(Act::AdvanceTo(now));
        }
        Self { start, unit, acts }
    }

    /// The outcome on the plain kernel.
    pub fn expected(&self) -> Outcome {
        reference::play(self)
    }
}
