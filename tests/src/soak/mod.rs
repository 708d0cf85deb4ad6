//! Seeded random games that mix every feature. However one is run, it must come to the same state.

pub mod arena;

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

fn agree<T: PartialEq>(one: T, other: T, what: &str) -> Result {
    if one == other { Ok(()) } else { Err(Error::other(format!("{what} came to another state"))) }
}

fn threads(random: &mut Random) -> usize {
    [1, 1, 2, 3, 7][random.draw(0..5)]
}

/// Plays the games of `seed`, with an arena of up to `critters` that lasts `seconds`.
pub fn soak(seed: u64, critters: u32, seconds: u64) -> Result<Tally> {
    let (mut random, folder) = (Random::new(seed), tempfile::tempdir().map_err(Error::other)?);
    let kernel = against_the_plain_kernel(seed, &mut random)?;
    let (critters, path) = (random.draw(8..=critters), folder.path().join("journal"));
    let game = || arena::game(critters, [9, 30, 100][(seed % 3) as usize], seed.is_multiple_of(2));
    let (digest, tally) = record(game(), seed, seconds, critters <= MOST_CHECKED, &path)?;

    let replay = |random: &mut Random| {
        let mut options = Options::default();
        (options.replay, options.threads) = (Some(path.clone()), Some(threads(random)));
        game().into_world(options)
    };
    let (mut world, end, mut passed) = (replay(&mut random)?, Journal::read(&path)?.end(), Vec::new());
    world.keep_history(1 << 24);
    while world.now() < end {
        world.advance_to(
            (world.now() + random.draw(Duration::from_nanos(1)..Duration::from_secs(seconds) / 3)).min(end),
        )?;
        passed.push((world.now(), world.digest()));
    }
    agree(world.digest().to_string(), digest, "the replay")?;
    let (time, digest) = passed[random.draw(0..passed.len())];
    world.seek(time)?;
    agree(world.digest(), digest, "a seek")?;
    Ok(Tally { calls: tally.calls + kernel, ..tally })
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
    (options.record, options.check_determinism) = (Some(journal.into()), is_checked);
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
    let (view, stats) = (session.view(), session.world().stats());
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
    Ok(outcome.counts.events + outcome.counts.samples)
}
