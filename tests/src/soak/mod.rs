//! Seeded random games that mix every feature. However one is run, it must come to the same state.
//!
//! [`soak`] plays a game against the plain kernel, in one process and on ranks. Then it records, replays and seeks
//! an [`arena`] and a [`fair`].
//! [`operations`] checks the ways of going back and forth against a model.

pub mod arena;
pub mod fair;
pub mod operations;
mod played;

use std::ops::AddAssign;

use desk_game::prelude::*;
use desk_game::ranks::Ranks;
use desk_game::{Error, Random, Result, Save};

use crate::random_game::{Scene, play, play_shardable, with_actors};
pub use played::Run;

/// Larger games skip the determinism check and the sound, which cost several times all else.
const MOST_CHECKED: u32 = 100;

/// What a seed came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Events and samples, each counted once however often it was rerun.
    pub calls: u64,
    /// Contacts in the space.
    pub contacts: u64,
    /// Turns of the governor's knobs.
    pub turns: u64,
    /// Windows of look-ahead.
    pub windows: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.contacts += other.contacts;
        self.turns += other.turns;
        self.windows += other.windows;
    }
}

fn agree<T: PartialEq>(one: T, other: T, what: &str) -> Result {
    if one == other { Ok(()) } else { Err(Error::other(format!("{what} came to another state"))) }
}

fn threads(random: &mut Random) -> usize {
    [1, 1, 2, 3, 7][random.draw(0..5)]
}

/// Plays the games of `seed`. Its arena has up to `critters`, and it and the fair each last `seconds`.
pub fn soak(seed: u64, critters: u32, seconds: u64) -> Result<Tally> {
    let mut random = Random::new(seed);
    let mut tally = Tally::default();
    tally.calls += against_the_plain_kernel(seed, &mut random)?;
    tally.calls += on_ranks(seed, &mut random)?;

    let folder = tempfile::tempdir().map_err(Error::other)?;
    let journal = folder.path().join("journal");
    let critters = random.draw(8..=critters);
    let is_checked = critters <= MOST_CHECKED;
    let run = Run { seed, seconds, is_checked, journal: &journal, audio: None };
    let arena = || arena::game(critters, [9, 30, 100][(seed % 3) as usize], seed.is_multiple_of(2));
    tally += play_in_every_way(&run, arena, &mut random)?;

    let audio = folder.path().join("recorded.wav");
    let is_heard = cfg!(feature = "sound") && is_checked;
    let run = Run { audio: is_heard.then_some(&audio), ..run };
    tally += play_in_every_way(&run, || fair::game(critters / 4), &mut random)?;
    Ok(tally)
}

fn play_in_every_way(run: &Run, game: impl Fn() -> Game, random: &mut Random) -> Result<Tally> {
    let (digest, tally) = run.record(game())?;
    run.replay_and_seek(game(), &digest, random)?;
    run.replay_the_sound(game(), random)?;
    Ok(tally)
}

/// A random game that is sharded over a few ranks must log what the plain kernel does.
fn on_ranks(seed: u64, random: &mut Random) -> Result<u64> {
    let scene = Scene::shardable(seed);
    let expected = scene.expected();
    let outcomes = Ranks::simulate(random.draw(2..6), |ranks| {
        let builder = World::builder().ranks(ranks).threads(1);
        play_shardable(&scene, builder, World::advance_to).map(|(outcome, _)| outcome)
    });
    for outcome in outcomes {
        agree(&outcome?, &expected, "a sharded game")?;
    }
    Ok(expected.counts.events + expected.counts.samples)
}

/// A random game on random threads must log what the plain kernel does, and end alike with reloads and rollbacks.
fn against_the_plain_kernel(seed: u64, random: &mut Random) -> Result<u64> {
    let scene = Scene::random(seed);
    let builder = World::builder().threads(threads(random)).parallel_threshold(Duration::ZERO);
    let (outcome, whole) = play(&scene, builder.clone(), World::advance_to)?;
    agree(&outcome, &scene.expected(), "the plain kernel")?;
    let (_, cut) = play(&scene, builder.clone(), |world, end| {
        world.advance_to(world.now() + (end - world.now()) / random.draw(1..9))?;
        *world = with_actors(builder.clone()).load(&Save::from_bytes(&world.save()?.to_bytes()?)?)?;
        let snapshot = world.snapshot();
        world.restore(&snapshot)?;
        world.advance_to(end)
    })?;
    agree(cut.digest(), whole.digest(), "a run with reloads")?;
    let stats = whole.stats();
    Ok(stats.events + stats.samples)
}
