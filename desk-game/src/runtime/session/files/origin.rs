//! Where a run's world comes from: its first scene, a save or a journal.

use std::path::Path;

use desk_core::{Journal, Save, Time, World, WorldBuilder};

use super::{START, WAVE};
use crate::app::acoustics::Memory;
use crate::app::dial::Throttle;
use crate::app::game::OnLoad;
use crate::app::{Game, Options};
use crate::base::{Error, Result, printable};

pub(in crate::runtime::session) struct Origin {
    pub world: World,
    pub wave: Option<Memory>,
    /// When the game began, on the world's clock.
    pub start: Time,
    /// When this run is to end.
    pub end: Time,
}

impl Origin {
    fn fresh(world: World) -> Self {
        Self { wave: None, start: world.now(), end: Time::MAX, world }
    }

    fn resumed(world: World, save: &Save) -> Result<Self> {
        let wave = save.attachment(WAVE)?;
        let start = save.attachment(START)?.unwrap_or(Time::ZERO);
        Ok(Self { world, wave, start, end: Time::MAX })
    }

    pub(super) fn loaded(builder: WorldBuilder, save: &Save, hooks: &mut [OnLoad]) -> Result<Self> {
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
        let origin = Self::resumed(builder.replay(&journal)?, journal.start())?;
        Ok(Self { end: journal.end(), ..origin })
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

/// Checks the run's files and makes its world. Also returns the first scene, if the game has a menu that could
/// ask for it.
pub(in crate::runtime::session) fn open(
    game: &mut Game,
    builder: WorldBuilder,
    options: &Options,
) -> Result<(Origin, Option<Save>)> {
    options.check_files()?;

    // The first scene can be built only once, because that uses up the game's setups.
    let mut fresh_world = None;
    let mut first_save = None;
    if game.menu.is_some() && options.has_frames() {
        let mut world = first_scene(game, builder.clone(), options)?;
        let mut save = world.save()?;
        save.attach(START, &world.now())?;
        fresh_world = Some(world);
        first_save = Some(save);
    }

    let mut origin = if let Some(path) = &options.replay {
        // A journal holds every player's inputs, so a replay has no peers.
        #[cfg(feature = "ggrs")]
        drop(game.net.take());
        Origin::replayed(builder, path)?
    } else if let Some(path) = &options.load {
        Origin::loaded(builder, &Save::read(path)?, &mut game.on_loads)?
    } else if let Some(world) = fresh_world {
        Origin::fresh(world)
    } else {
        Origin::fresh(first_scene(game, builder, options)?)
    };
    origin.end = origin.end.min(origin.planned_end(game, options)?);
    Ok((origin, first_save))
}

fn first_scene(game: &mut Game, builder: WorldBuilder, options: &Options) -> Result<World> {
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
