//! Seeded random games that mix every feature. However one is run, it must come to the same state.
//!
//! [`soak`] plays a game against the plain kernel, and an [`arena`] that is recorded, replayed and sought.
//! [`operations`] checks the ways of going back and forth against a model.

pub mod arena;
pub mod operations;

use std::ops::AddAssign;
use std::path::Path;

use desk_game::prelude::*;
use desk_game::{Clock, Error, Journal, Random, Result, Save, Signal};

use crate::random_game::{Scene, play, with_actors};

/// Larger arenas skip the determinism check, which costs several times all else.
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
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.contacts += other.contacts;
        self.turns += other.turns;
    }
}

fn agree<T: PartialEq>(one: T, other: T, what: &str) -> Result {
    if one == other { Ok(()) } else { Err(Error::other(format!("{what} came to another state"))) }
}

fn threads(random: &mut Random) -> usize {
    [1, 1, 2, 3, 7][random.draw(0..5)]
}

/// Plays the games of `seed`, with an arena of up to `critters` that lasts `seconds`.
pub fn soak(seed: u64, critters: u32, seconds: u64) -> Result<Tally> {
    let mut random = Random::new(seed);
    let kernel_calls = against_the_plain_kernel(seed, &mut random)?;

    let folder = tempfile::tempdir().map_err(Error::other)?;
    let journal = folder.path().join("journal");
    let critters = random.draw(8..=critters);
    let game = || arena::game(critters, [9, 30, 100][(seed % 3) as usize], seed.is_multiple_of(2));
    let (digest, tally) = record(game(), seed, seconds, critters <= MOST_CHECKED, &journal)?;
    replay_and_seek(game(), &journal, &digest, &mut random)?;
    Ok(Tally { calls: tally.calls + kernel_calls, ..tally })
}

/// Replays `journal` in random stretches, which must end with `digest`, and then seeks back to one of them.
fn replay_and_seek(game: Game, journal: &Path, digest: &str, random: &mut Random) -> Result {
    let mut options = Options::default();
    options.replay = Some(journal.into());
    options.threads = Some(threads(random));
    let mut world = game.into_world(options)?;
    world.keep_history(1 << 24);
    let end = Journal::read(journal)?.end();
    let longest_stretch = (end - world.now()) / 3;
    let mut passed = Vec::new();
    while world.now() < end {
        let stretch = random.draw(Duration::from_nanos(1)..longest_stretch);
        world.advance_to((world.now() + stretch).min(end))?;
        passed.push((world.now(), world.digest()));
    }
    agree(&*world.digest().to_string(), digest, "the replay")?;
    let (time, digest) = passed[random.draw(0..passed.len())];
    world.seek(time)?;
    agree(world.digest(), digest, "a seek")
}

/// Plays an arena in frames on a modelled machine of random speed, with presses at odd times.
/// Gives its digest.
fn record(game: Game, seed: u64, seconds: u64, is_checked: bool, journal: &Path) -> Result<(String, Tally)> {
    let mut random = Random::new(seed);
    let flags = format!(
        "--headless --realtime --adapt on --seconds {seconds} --seed {seed} --threads {} --refresh {}",
        threads(&mut random),
        ["60", "144", "60000/1001"][random.draw(0..3)],
    );
    let mut options = Options::parse(flags.split(' '))?;
    options.record = Some(journal.into());
    options.check_determinism = is_checked;
    let cost = random.draw(20e-6..400e-6);
    let clock = Clock::fake(move |part, units| {
        Duration::from_secs_f64(if part == "critter" { cost * units } else { 0.0 })
    });
    let mut session = game.catch_up(Duration::from_secs(9)).start(options, clock.clone())?;
    while let Some(time) = session.next_turn() {
        if random.draw(Chance(0.05)) {
            let wall = random.draw(clock.now().min(time)..=time);
            session.signal(wall, Signal::Press(Button::Space));
            session.signal(wall, Signal::Release(Button::Space));
        }
        clock.sleep_until(time);
        session.turn()?;
        session.take_picture();
    }
    let view = session.view();
    let stats = session.world().stats();
    let tally = Tally {
        calls: stats.events + stats.samples,
        contacts: view.all::<Space>().map(|(_, space)| space.contacts()).sum(),
        turns: view.governor().map_or(0, |governor| governor.turns().count() as u64),
    };
    Ok((session.finish()?.get("digest").unwrap_or_default(), tally))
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
