//! Where a run's world comes from: its first scene, a save or a journal.

use std::collections::VecDeque;
use std::path::Path;

use desk_core::{Journal, Save, Time, World, WorldBuilder};

use super::{HELD, START, WAVE};
use crate::app::acoustics::Memory;
use crate::app::dial::Throttle;
use crate::app::game::OnLoad;
use crate::app::{Game, Options};
use crate::base::{Error, Result, printable};
use crate::runtime::session::hands::Remembered;

pub(in crate::runtime::session) struct Origin {
    pub world: World,
    pub wave: Option<Memory>,
    pub held: Option<Remembered>,
    /// When the game began, on the world's clock.
    pub start: Time,
    /// When this run is to end.
    pub end: Time,
    /// The rest of a journal, and when its next world begins.
    pub sequels: VecDeque<Journal>,
    pub sequel_at: Option<Time>,
}

impl Origin {
    pub fn fresh(world: World) -> Self {
        let start = world.now();
        Self {
            world,
            wave: None,
            held: None,
            start,
            end: Time::MAX,
            sequels: VecDeque::new(),
            sequel_at: None,
        }
    }

    fn resumed(world: World, save: &Save) -> Result<Self> {
        let wave = save.attachment(WAVE)?;
        let start = save.attachment(START)?.unwrap_or(Time::ZERO);
        Ok(Self { wave, held: save.attachment(HELD)?, start, ..Self::fresh(world) })
    }

    pub fn loaded(builder: WorldBuilder, save: &Save, hooks: &mut [OnLoad]) -> Result<Self> {
        let mut world = builder.load(save)?;
        for hook in hooks {
            hook(&mut world, save)?;
        }
        Self::resumed(world, save)
    }

    fn replayed(builder: WorldBuilder, path: &Path) -> Result<Self> {
        let journal = Journal::read(path)?;
        if !journal.is_whole() {
            let name = printable(&path.to_string_lossy());
            eprintln!("warning: {name} was cut off, and is replayed up to its last whole entry");
        }
        let origin = Self::of_journal(builder, &journal)?;
        if journal.sequels().is_empty() {
            return Ok(Self { end: journal.end(), ..origin });
        }
        Ok(Self { sequels: journal.sequels().to_vec().into(), sequel_at: Some(journal.end()), ..origin })
    }

    /// The first world of a journal.
    pub fn of_journal(builder: WorldBuilder, journal: &Journal) -> Result<Self> {
        Self::resumed(builder.replay(journal)?, journal.start())
    }

    /// When `--seconds` or the game's own length ends the run.
    fn planned_end(&self, game: &Game, options: &Options) -> Result<Time> {
        let now = self.world.now();
        if let Some(seconds) = options.seconds {
            if self.start + seconds < now {
                let played = now - self.start;
                return Err(Error::other(format!(
                    "the world's clock already reads {played:?}, which is past --seconds"
                )));
            }
            return Ok(self.start + seconds);
        }
        if !options.headless || options.replay.is_some() {
            return Ok(Time::MAX);
        }
        // A game that is loaded at or after its usual end runs for that long again.
        let usual_end = self.start + game.lasts;
        Ok(if usual_end > now { usual_end } else { now + game.lasts })
    }
}

/// Checks the run's files and makes its world.
pub(in crate::runtime::session) fn open(
    game: &mut Game,
    builder: WorldBuilder,
    options: &Options,
) -> Result<Origin> {
    options.check_files()?;
    let mut origin = if let Some(path) = &options.replay {
        // A journal holds every player's inputs, so a replay has no peers.
        #[cfg(feature = "ggrs")]
        drop(game.net.take());
        Origin::replayed(builder, path)?
    } else if let Some(path) = &options.load {
        Origin::loaded(builder, &Save::read(path)?, &mut game.on_loads)?
    } else {
        Origin::fresh(first_scene(game, builder, options)?)
    };
    origin.end = origin.end.min(origin.planned_end(game, options)?);
    Ok(origin)
}

/// Builds the first scene. That uses up the game's setups, so it can be done only once.
pub(in crate::runtime::session) fn first_scene(
    game: &mut Game,
    builder: WorldBuilder,
    options: &Options,
) -> Result<World> {
    let mut world = builder.build()?;
    let script = game.script.take().filter(|_| options.headless);
    for setup in game.setups.drain(..).chain(script) {
        setup(&mut world)?;
    }
    if !game.dials.is_empty() {
        world.spawn(Throttle)?;
    }
    Ok(world)
}
