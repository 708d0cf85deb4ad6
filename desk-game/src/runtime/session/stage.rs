//! The world and the wave beside it.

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

/// The world never runs further than this past an event before its effects are looked at. A handler's
/// `Quit` ends the run exactly this much later, so the last state does not depend on the frames.
const SLICE: Duration = Duration::from_millis(50);

pub(super) struct Stage {
    pub world: World,
    pub builder: WorldBuilder,
    #[cfg(feature = "ggrs")]
    net: Option<crate::bridges::net::Netplay>,
    pub listener: Option<Listener>,
    pub acoustics: Option<Acoustics>,
    /// The first scene, for a menu to start over with.
    pub first: Option<Save>,
    pub on_saves: Vec<OnSave>,
    pub is_inspected: bool,
    pub gpu: Option<Gpu>,
    pub start: Time,
    pub end: Time,
}

impl Stage {
    pub fn new(game: &mut Game, options: &Options, mut gpu: Option<Gpu>) -> Result<Self> {
        let is_alone = matches!(options.loop_model, Loop::Serial | Loop::Async);
        let pool = if is_alone { Some(1) } else { options.threads }.map_or_else(Pool::default, Pool::new);
        let builder = game.world.clone().kind::<Throttle>().seed(options.seed).pool(pool);
        let builder = if options.loop_model == Loop::Sync { builder.split_kinds(false) } else { builder };
        let builder = if options.strict { builder.strict(true) } else { builder };
        let (Origin { world, wave, start, end }, first) = files::open(game, builder.clone(), options)?;
        let acoustics = game.acoustics.take();
        if gpu.is_none() && acoustics.as_ref().is_some_and(|acoustics| acoustics.wave.may_use_gpu()) {
            gpu = Gpu::open().ok();
        }
        let listener = acoustics
            .clone()
            .map(|acoustics| Listener::new(acoustics, wave, &world, gpu.clone()))
            .transpose()?;
        let mut stage = Self {
            world,
            builder,
            listener,
            acoustics,
            first,
            on_saves: std::mem::take(&mut game.on_saves),
            is_inspected: false,
            gpu,
            start,
            end,
            #[cfg(feature = "ggrs")]
            net: game.net.take(),
        };
        if stage.is_online() && stage.listener.is_some() {
            return Err(Error::other(
                "a game that is online cannot have a wave, whose readings differ between machines",
            ));
        }
        if stage.is_online() && !game.actions.is_empty() {
            return Err(Error::other(
                "a game that is online cannot have actions; handle `Press` and `Release`",
            ));
        }
        stage.begin_files(options).map(|()| stage)
    }

    pub fn is_online(&self) -> bool {
        #[cfg(feature = "ggrs")]
        return self.net.is_some();
        #[cfg(not(feature = "ggrs"))]
        false
    }

    /// Puts a press in, by way of the peers if there are any.
    pub fn press(&mut self, stamp: Time, press: Press) {
        #[cfg(feature = "ggrs")]
        if let Some(net) = &mut self.net {
            return net.send(stamp, crate::bridges::net::Buttons::Press(press));
        }
        offer(&self.world, stamp, press);
    }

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
        let times =
            [self.world.next_deadline(), self.listener.as_ref().map(Listener::horizon), Some(self.end)];
        times.into_iter().flatten().min().filter(|&time| time < Time::MAX)
    }

    /// A count that grows whenever something happens.
    pub fn activity(&self) -> u64 {
        self.world.rounds() + self.listener.as_ref().map_or(0, |listener| listener.wave.steps())
    }

    /// Gives the controls that handlers emitted on the way.
    pub fn advance_to(&mut self, target: Time, on_effects: &mut [OnEffect]) -> Result<Vec<Control>> {
        #[cfg(feature = "ggrs")]
        if let Some(net) = &mut self.net {
            let effects = net.advance_to(&mut self.world, target, self.end)?;
            return self.hand_out(effects, on_effects);
        }
        let mut controls = Vec::new();
        loop {
            let (now, mut time) = (self.world.now(), target.min(self.end));
            if let Some(listener) = &mut self.listener {
                time = time.min(listener.horizon()).min(now + SLICE);
                listener.listen_until(time);
            } else if time > now + SLICE {
                time = self.world.next_deadline().map_or(time, |next| time.min(next + SLICE));
            }
            self.world.advance_to(time.max(now))?;
            let effects = self.world.take_effects().collect();
            controls.extend(self.hand_out(effects, on_effects)?);
            self.listener.iter_mut().for_each(|listener| listener.follow(&self.world));
            if time >= target.min(self.end) {
                return Ok(controls);
            }
        }
    }

    fn hand_out(&mut self, effects: Vec<Effect>, on_effects: &mut [OnEffect]) -> Result<Vec<Control>> {
        let mut controls = Vec::new();
        for effect in effects {
            on_effects.iter_mut().for_each(|handler| handler(&effect));
            self.listener.iter_mut().try_for_each(|listener| listener.apply(&effect))?;
            match effect.get() {
                // Online, the world may be several frames past an effect before that is confirmed.
                Some(Control::Quit) => {
                    self.end = self.end.min(effect.time + SLICE * if self.is_online() { 6 } else { 1 })
                }
                control => controls.extend(control),
            }
        }
        Ok(controls)
    }

    /// Finishes the last instant, and waits for the wave and the peers.
    pub fn settle(&mut self, is_cut_short: bool, on_effects: &mut [OnEffect]) -> Result {
        #[cfg(feature = "ggrs")]
        if let Some(mut net) = self.net.take() {
            let effects = if is_cut_short { Vec::new() } else { net.finish(&mut self.world, self.end)? };
            return self.hand_out(effects, on_effects).map(drop);
        }
        if !is_cut_short {
            self.advance_to(self.world.now(), on_effects)?;
        }
        self.listener.iter_mut().for_each(|listener| listener.listen_until(Time::MAX));
        Ok(())
    }
}
