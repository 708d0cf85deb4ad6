//! Plays a game in frames with random input, and checks that its journal leads to the same state and sound.

use std::fs;
use std::path::Path;

use desk_game::input::Stick;
use desk_game::prelude::*;
use desk_game::{Clock, Error, Journal, Random, Result, Signal};

use super::{Tally, agree, threads};

/// A run, and the files that it leaves.
pub struct Run<'a> {
    /// Seeds the game, the machine and the input.
    pub seed: u64,
    /// How long it lasts.
    pub seconds: u64,
    /// Whether to run the determinism check, which costs several times all else.
    pub is_checked: bool,
    /// Where its journal goes.
    pub journal: &'a Path,
    /// Where its sound goes, if anywhere.
    pub audio: Option<&'a Path>,
}

fn signal(random: &mut Random) -> Signal {
    let button = [Button::Space, Button::Key('a'), Button::Key('d')][random.draw(0..3)];
    let point = dvec2(random.draw(-1.0..1.0), random.draw(-1.0..1.0));
    match random.draw(0..8) {
        0 => Signal::Stick(0, Stick::Left, point),
        1 => Signal::Pointer(300.0 * (point + 1.0)),
        2..5 => Signal::Press(button),
        _ => Signal::Release(button),
    }
}

impl Run<'_> {
    /// Plays on a modelled machine of random speed, with input at odd times. Gives the digest.
    pub fn record(&self, game: Game) -> Result<(String, Tally)> {
        let Self { seed, seconds, .. } = *self;
        let mut random = Random::new(seed);
        let flags = format!(
            "--headless --realtime --adapt on --seconds {seconds} --seed {seed} --threads {} --refresh {}",
            threads(&mut random),
            ["60", "144", "60000/1001"][random.draw(0..3)],
        );
        let mut options = Options::parse(flags.split(' '))?;
        options.record = Some(self.journal.into());
        options.sound.audio = self.audio.map(Into::into);
        options.check_determinism = self.is_checked;
        let cost = random.draw(20e-6..400e-6);
        let clock = Clock::fake(move |part, units| {
            let is_costly = ["critter", "walker"].contains(&part);
            Duration::from_secs_f64(if is_costly { cost * units } else { 0.0 })
        });
        let mut session = game.catch_up(Duration::from_secs(9)).start(options, clock.clone())?;
        while let Some(time) = session.next_turn() {
            if random.draw(Chance(0.2)) {
                let wall = random.draw(clock.now().min(time)..=time);
                session.signal(wall, signal(&mut random));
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
            windows: stats.windows.count,
        };
        Ok((session.finish()?.get("digest").unwrap_or_default(), tally))
    }

    fn replaying(&self, random: &mut Random) -> Options {
        let mut options = Options::default();
        options.headless = true;
        options.replay = Some(self.journal.into());
        options.threads = Some(threads(random));
        options
    }

    /// Replays the journal in random stretches, which must end with `digest`, and then seeks back to one of them.
    pub(super) fn replay_and_seek(&self, game: Game, digest: &str, random: &mut Random) -> Result {
        let mut world = game.into_world(self.replaying(random))?;
        world.keep_history(1 << 24);
        let end = Journal::read(self.journal)?.end();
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

    /// A replay with no frames must write the very sound that the run wrote, if it wrote any.
    pub(super) fn replay_the_sound(&self, game: Game, random: &mut Random) -> Result {
        let Some(recorded) = self.audio else { return Ok(()) };
        let replayed = recorded.with_file_name("replayed.wav");
        let mut options = self.replaying(random);
        options.sound.audio = Some(replayed.clone());
        game.play(options)?;
        let read = |path: &Path| fs::read(path).map_err(Error::other);
        agree(read(recorded)?, read(&replayed)?, "the replay's sound")
    }
}
