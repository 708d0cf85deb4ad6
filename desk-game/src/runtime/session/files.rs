//! Where a run's world comes from, and what is kept of it.

use desk_core::{Journal, Save, Time, World, WorldBuilder};

use super::stage::Stage;
use crate::app::acoustics::{Listener, Memory};
use crate::app::dial::Throttle;
use crate::app::game::OnLoad;
use crate::app::{Game, Options};
use crate::base::{Error, Result};

const START: &str = "desk.start";
const WAVE: &str = "desk.wave";
/// The memory of a history, and the counts of calls for the inspector and for a trace.
const HISTORY: usize = 256 << 20;
const CAUSES: [usize; 2] = [200_000, 400_000];

pub(super) struct Origin {
    pub world: World,
    pub wave: Option<Memory>,
    /// When the game began, and when this run is to end.
    pub start: Time,
    pub end: Time,
}

fn resumed(world: World, save: &Save) -> Result<Origin> {
    let (wave, start) = (save.attachment(WAVE)?, save.attachment(START)?.unwrap_or(Time::ZERO));
    Ok(Origin { wave, start, world, end: Time::MAX })
}

fn loaded(builder: WorldBuilder, save: &Save, hooks: &mut [OnLoad]) -> Result<Origin> {
    let mut world = builder.load(save)?;
    hooks.iter_mut().try_for_each(|hook| hook(&mut world, save))?;
    resumed(world, save)
}

fn first_scene(game: &mut Game, builder: WorldBuilder, options: &Options) -> Result<World> {
    let (mut world, script) = (builder.build()?, game.script.take().filter(|_| options.headless));
    game.setups.drain(..).chain(script).try_for_each(|setup| setup(&mut world))?;
    if !game.dials.is_empty() {
        world.spawn(Throttle)?;
    }
    Ok(world)
}

/// Also gives the first scene, if the game has a menu that could ask for it.
pub(super) fn open(
    game: &mut Game,
    builder: WorldBuilder,
    options: &Options,
) -> Result<(Origin, Option<Save>)> {
    let (mut fresh, mut first) = (None, None);
    if game.menu.is_some() && options.has_frames() {
        let world = fresh.insert(first_scene(game, builder.clone(), options)?);
        first.insert(world.save()?).attach(START, &world.now())?;
    }
    let mut origin = if let Some(path) = &options.replay {
        let journal = Journal::read(path)?;
        if !journal.is_whole() {
            eprintln!("warning: {} was cut off, and is replayed up to its last whole entry", path.display());
        }
        Origin { end: journal.end(), ..resumed(builder.replay(&journal)?, journal.start())? }
    } else if let Some(path) = &options.load {
        loaded(builder, &Save::read(path)?, &mut game.on_loads)?
    } else {
        let world = fresh.map_or_else(|| first_scene(game, builder, options), Ok)?;
        Origin { wave: None, start: world.now(), world, end: Time::MAX }
    };
    let (start, now) = (origin.start, origin.world.now());
    match options.seconds {
        Some(seconds) if start + seconds < now => {
            return Err(Error::other(format!(
                "the world's clock already reads {:?}, which is past --seconds",
                now - start
            )));
        }
        Some(seconds) => origin.end = origin.end.min(start + seconds),
        None if options.headless && options.replay.is_none() => {
            origin.end = origin.end.min(if start + game.lasts > now { start } else { now } + game.lasts);
        }
        None => {}
    }
    Ok((origin, first))
}

impl Stage {
    pub fn save(&mut self) -> Result<Save> {
        // The wave comes first, because it may still put fronts in the door.
        let wave = self.listener.as_mut().map(|listener| listener.remember());
        let mut save = self.world.save()?;
        save.attach(START, &self.start)?;
        wave.iter().try_for_each(|wave| save.attach(WAVE, wave))?;
        self.on_saves.iter_mut().try_for_each(|hook| hook(&self.world, &mut save))?;
        Ok(save)
    }

    pub fn load(&mut self, save: &Save, hooks: &mut [OnLoad], options: &Options) -> Result {
        let Origin { world, wave, start, .. } = loaded(self.builder.clone(), save, hooks)?;
        let listener = |acoustics| Listener::new(acoustics, wave, &world, self.gpu.clone());
        self.listener = self.acoustics.clone().map(listener).transpose()?;
        // The run has as long to go as it had.
        if self.end < Time::MAX {
            self.end = (world.now() + (self.end - self.world.now())).min(Time::MAX);
        }
        self.world.replace(world);
        self.listener.iter_mut().for_each(|listener| listener.use_door(self.world.door()));
        self.start = start;
        self.watch(options, self.is_inspected);
        Ok(())
    }

    pub fn begin_files(&mut self, options: &Options) -> Result {
        if let Some(path) = &options.record {
            let start = self.save()?;
            self.world.record(&start, path)?;
        }
        self.watch(options, false);
        Ok(())
    }

    /// Keeps as much of the past as the options and the inspector need.
    pub fn watch(&mut self, options: &Options, is_inspected: bool) {
        self.is_inspected = is_inspected;
        let is_traced = options.trace.is_some();
        self.world.keep_history(if is_inspected || options.check_determinism { HISTORY } else { 0 });
        self.world.keep_causes(if is_inspected || is_traced { CAUSES[usize::from(is_traced)] } else { 0 });
        self.world.keep_timings(is_traced);
        self.world.pool().keep_profiles(if is_traced { 2000 } else { is_inspected.into() });
    }

    pub fn end_files(&mut self, options: &Options) -> Result {
        self.world.stop_recording()?;
        options.save.iter().try_for_each(|path| Ok::<_, Error>(self.save()?.write(path)?))?;
        options.trace.iter().try_for_each(|path| self.world.write_trace(path))?;
        if options.check_determinism {
            self.world.check_determinism()?;
        }
        Ok(())
    }
}
