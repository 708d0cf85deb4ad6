//! The world and the wave beside it, advanced together.

use std::time::Duration;

use desk_core::{Effect, Pool, Save, Time, World, WorldBuilder};
use desk_gpu::Gpu;

use super::files::{self, Origin};
use crate::app::acoustics::{Acoustics, Listener};
use crate::app::dial::Throttle;
use crate::app::game::{OnEffect, OnSave};
use crate::app::input::{Press, Release, offer};
use crate::app::{Game, Loop, Options};
use crate::base::{Error, Result};
use crate::runtime::Control;
use crate::runtime::sound::Soundtrack;

/// The world never runs further than this past an event before the event's effects are handed out. A handler's
/// `Quit` ends the run exactly this much later, so the last state does not depend on the frames.
pub(super) const SLICE: Duration = Duration::from_millis(50);
/// Online, the world may be several frames past an effect before the peers confirm it, so `Quit` takes longer.
const ONLINE_QUIT_DELAY: Duration = Duration::from_millis(300);

pub(super) struct Stage {
    pub world: World,
    /// Makes the worlds that are loaded later.
    pub builder: WorldBuilder,
    #[cfg(feature = "ggrs")]
    net: Option<crate::bridges::net::Netplay>,
    /// The wave, if the game has one.
    pub listener: Option<Listener>,
    /// Makes the waves that are loaded later.
    pub acoustics: Option<Acoustics>,
    pub sound: Soundtrack,
    /// The first scene, for a menu to start over with.
    pub first: Option<Save>,
    pub on_saves: Vec<OnSave>,
    pub is_inspected: bool,
    is_replay: bool,
    pub gpu: Option<Gpu>,
    /// When the game began, on the world's clock.
    pub start: Time,
    /// When this run ends.
    pub end: Time,
}

/// The game's own settings, with those that come from the options.
fn world_builder(game: &Game, options: &Options) -> WorldBuilder {
    let threads = match options.loop_model {
        Loop::Serial | Loop::Async => Some(1),
        _ => options.threads,
    };
    let pool = threads.map_or_else(Pool::default, Pool::new);
    let mut builder = game.world.clone().kind::<Throttle>().seed(options.seed).pool(pool);
    builder = game.sounds.add_kinds(builder);
    if options.loop_model == Loop::Sync {
        builder = builder.split_kinds(false);
    }
    if options.strict {
        builder = builder.strict(true);
    }
    builder
}

impl Stage {
    pub fn new(game: &mut Game, options: &Options, mut gpu: Option<Gpu>) -> Result<Self> {
        let builder = world_builder(game, options);
        let (origin, first) = files::open(game, builder.clone(), options)?;
        let Origin { world, wave, start, end } = origin;

        let acoustics = game.acoustics.take();
        if gpu.is_none() && acoustics.as_ref().is_some_and(|acoustics| acoustics.wants_gpu(options.headless))
        {
            gpu = Gpu::open().ok();
        }
        let listener = match acoustics.clone() {
            Some(acoustics) => Some(Listener::new(acoustics, wave, &world, gpu.clone())?),
            None => None,
        };

        let mut stage = Self {
            world,
            builder,
            listener,
            acoustics,
            sound: Soundtrack::default(),
            first,
            on_saves: std::mem::take(&mut game.on_saves),
            is_inspected: false,
            is_replay: options.replay.is_some(),
            gpu,
            start,
            end,
            #[cfg(feature = "ggrs")]
            net: game.net.take(),
        };
        if stage.is_online() {
            stage.check_playable_online(game)?;
        }
        stage.begin_files(options)?;
        Ok(stage)
    }

    fn check_playable_online(&self, game: &Game) -> Result {
        if self.listener.is_some() {
            return Err(Error::other(
                "a game that is online cannot have a wave, whose readings differ between machines",
            ));
        }
        if !game.actions.is_empty() {
            return Err(Error::other(
                "a game that is online cannot have actions; handle `Press` and `Release`",
            ));
        }
        Ok(())
    }

    pub fn is_online(&self) -> bool {
        #[cfg(feature = "ggrs")]
        return self.net.is_some();
        #[cfg(not(feature = "ggrs"))]
        false
    }

    /// Sends a press into the world, by way of the peers if there are any.
    pub fn press(&mut self, stamp: Time, press: Press) {
        #[cfg(feature = "ggrs")]
        if let Some(net) = &mut self.net {
            return net.send(stamp, crate::bridges::net::Buttons::Press(press));
        }
        offer(&self.world, stamp, press);
    }

    /// Sends a release into the world, by way of the peers if there are any.
    pub fn release(&mut self, stamp: Time, release: Release) {
        #[cfg(feature = "ggrs")]
        if let Some(net) = &mut self.net {
            return net.send(stamp, crate::bridges::net::Buttons::Release(release));
        }
        offer(&self.world, stamp, release);
    }

    /// When the world or the wave next has work, or the run ends.
    pub fn next_deadline(&mut self) -> Option<Time> {
        if self.is_online() {
            return Some(self.world.now());
        }
        let wave_deadline = self.listener.as_ref().map(Listener::horizon);
        let deadlines = [self.world.next_deadline(), wave_deadline, Some(self.end)];
        deadlines.into_iter().flatten().min().filter(|&time| time < Time::MAX)
    }

    /// A count that grows whenever something happens.
    pub fn activity(&self) -> u64 {
        self.world.rounds() + self.listener.as_ref().map_or(0, |listener| listener.wave.steps())
    }

    /// Advances to `target`, or to the end of the run. Returns the controls that handlers emitted on the way.
    pub fn advance_to(&mut self, target: Time, on_effects: &mut [OnEffect]) -> Result<Vec<Control>> {
        #[cfg(feature = "ggrs")]
        if let Some(net) = &mut self.net {
            let effects = net.advance_to(&mut self.world, target, self.end)?;
            return self.hand_out(effects, on_effects);
        }
        let mut controls = Vec::new();
        loop {
            controls.extend(self.advance_slice(target, SLICE, on_effects)?);
            if self.has_reached(target) {
                return Ok(controls);
            }
        }
    }

    /// Whether the world has got to `target`, or to the end of the run.
    pub fn has_reached(&self, target: Time) -> bool {
        self.world.now() >= target.min(self.end)
    }

    /// Advances towards `target`, by no more than `length` past the next work, and hands out the effects. `length`
    /// is at most [`SLICE`]. Returns the controls that handlers emitted.
    pub fn advance_slice(
        &mut self,
        target: Time,
        length: Duration,
        on_effects: &mut [OnEffect],
    ) -> Result<Vec<Control>> {
        let mut slice_end = target.min(self.end);
        if slice_end > self.world.now() + length {
            slice_end = slice_end.min(self.idle_until() + length);
        }
        if let Some(listener) = &mut self.listener {
            slice_end = slice_end.min(listener.horizon());
            listener.listen_until(slice_end);
        }
        self.world.advance_to(slice_end.max(self.world.now()))?;
        let effects = self.world.take_effects().collect();
        let controls = self.hand_out(effects, on_effects)?;
        if let Some(listener) = &mut self.listener {
            listener.follow(&self.world);
        }
        Ok(controls)
    }

    /// The time up to which there is no work, so that advancing costs nothing. A wave always has work.
    pub fn idle_until(&mut self) -> Time {
        if self.listener.is_some() {
            return self.world.now();
        }
        self.world.next_deadline().unwrap_or(Time::MAX).max(self.world.now())
    }

    /// Gives each effect to the game's handlers and to the wave. Returns the controls among them, except for
    /// `Quit`, which moves the end of the run.
    fn hand_out(&mut self, effects: Vec<Effect>, on_effects: &mut [OnEffect]) -> Result<Vec<Control>> {
        let mut controls = Vec::new();
        for effect in effects {
            for handler in on_effects.iter_mut() {
                handler(&effect);
            }
            if let Some(listener) = &mut self.listener {
                listener.apply(&effect)?;
            }
            self.sound.hear(&effect)?;
            match effect.get::<Control>() {
                // A journal knows when its run ended.
                Some(Control::Quit) if self.is_replay => {}
                Some(Control::Quit) => {
                    let delay = if self.is_online() { ONLINE_QUIT_DELAY } else { SLICE };
                    self.end = self.end.min(effect.time + delay);
                }
                Some(&control) => controls.push(control),
                None => {}
            }
        }
        Ok(controls)
    }

    /// Finishes the last instant, and waits for the wave and the peers.
    pub fn settle(&mut self, is_cut_short: bool, on_effects: &mut [OnEffect]) -> Result {
        #[cfg(feature = "ggrs")]
        if let Some(mut net) = self.net.take() {
            let finished = if is_cut_short { Ok(Vec::new()) } else { net.finish(&mut self.world, self.end) };
            let last_effects = net.leave(&mut self.world)?;
            self.hand_out(finished?, on_effects)?;
            self.hand_out(last_effects, on_effects)?;
            return Ok(());
        }
        if !is_cut_short {
            self.advance_to(self.world.now(), on_effects)?;
        }
        if let Some(listener) = &mut self.listener {
            listener.listen_until(Time::MAX);
        }
        Ok(())
    }
}
