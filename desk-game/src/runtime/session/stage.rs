//! The world and the wave beside it, advanced together.

use std::collections::VecDeque;
use std::time::Duration;

use desk_core::{Effect, Journal, Pool, Time, World, WorldBuilder};
use desk_gpu::Gpu;

use super::files::{self, Origin};
use super::hands::{Hands, Surface};
use crate::app::acoustics::{Acoustics, Listener};
use crate::app::dial::Throttle;
use crate::app::game::{OnEffect, OnSave};
use crate::app::input::Outlet;
use crate::app::menu::Request;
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
    /// The first scene, to start over with, or why it cannot be built.
    pub first: Option<Result<World, String>>,
    pub hands: Hands,
    /// Whether the world stands at a time that it has sought, and has not gone on from there.
    pub is_sought: bool,
    /// The effects that hold [`Request`]s, until the session serves them.
    pub requests: VecDeque<Effect>,
    /// The effects of the instants after a request to replace the world. They happened only if that request fails.
    pub held_back: Vec<Effect>,
    /// The rest of the journal that is being replayed, and when its next world begins.
    pub sequels: VecDeque<Journal>,
    pub sequel_at: Option<Time>,
    pub sound: Soundtrack,
    pub on_saves: Vec<OnSave>,
    pub is_inspected: bool,
    pub is_replay: bool,
    pub gpu: Option<Gpu>,
    /// When the game began, on the world's clock.
    pub start: Time,
    /// When this world took the stage, on its own clock.
    pub entered: Time,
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
    let mut builder = game.world.clone().keep::<Throttle>().seed(options.seed).pool(pool);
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
        game.prepare_input()?;
        let builder = world_builder(game, options);
        let Origin { world, wave, held, start, end, sequels, sequel_at } =
            files::open(game, builder.clone(), options)?;
        let mut hands = Hands::new(std::mem::take(&mut game.actions), Surface::new(game.size));
        hands.recall(held);

        let acoustics = game.acoustics.take();
        if gpu.is_none()
            && let Some(acoustics) = &acoustics
            && acoustics.wants_gpu(options.headless)
        {
            gpu = if acoustics.needs_gpu() { Some(Gpu::open()?) } else { Gpu::open().ok() };
        }
        let listener = match acoustics.clone() {
            Some(acoustics) => Some(Listener::new(acoustics, wave, &world, gpu.clone())?),
            None => None,
        };

        let mut stage = Self {
            entered: world.now(),
            world,
            builder,
            listener,
            acoustics,
            first: None,
            hands,
            is_sought: false,
            requests: VecDeque::new(),
            held_back: Vec::new(),
            sequels,
            sequel_at,
            sound: Soundtrack::default(),
            on_saves: std::mem::take(&mut game.on_saves),
            is_inspected: false,
            is_replay: options.replay.is_some(),
            gpu,
            start,
            end,
            #[cfg(feature = "ggrs")]
            net: game.net.take().map(|net| net.sharing(&game.shared)),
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
        if !game.chores.is_empty() {
            return Err(Error::other(
                "a game that is online cannot have chores, whose results come at other times on each machine",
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

    /// Keeps a copy of the first scene, because building it uses up the game's setups. A run that began from a
    /// file builds it when it is first asked for.
    pub fn keep_first_scene(&mut self, options: &Options) {
        if options.load.is_none() && options.replay.is_none() && !self.is_online() {
            self.first = Some(Ok(self.world.fork_with_inputs()));
        }
    }

    /// The player's hands, and the way into the world for the inputs that they make at `time`.
    pub fn hands(&mut self, time: Time) -> (&mut Hands, Outlet<'_>) {
        let outlet = Outlet {
            world: &self.world,
            stamp: self.hands.stamp(time),
            #[cfg(feature = "ggrs")]
            peers: self.net.as_mut(),
        };
        (&mut self.hands, outlet)
    }

    /// The journal that is being replayed leads this world up to `time`. Then comes a sequel, or the run's end.
    pub fn play_until(&mut self, time: Time) {
        self.sequel_at = (!self.sequels.is_empty()).then_some(time);
        if self.sequel_at.is_none() {
            self.end = self.end.min(time);
        }
    }

    /// Whether a replay has come to the point at which the world was replaced.
    pub fn is_at_sequel(&self) -> bool {
        self.sequel_at.is_some_and(|time| self.world.now() >= time)
    }

    /// When the world or the wave next has work, or the run ends.
    pub fn next_deadline(&mut self) -> Option<Time> {
        if self.is_online() {
            return Some(self.world.now());
        }
        let wave_deadline = self.listener.as_ref().map(Listener::horizon);
        let deadlines = [self.world.next_deadline(), wave_deadline, self.sequel_at, Some(self.end)];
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

    /// Whether the world has got to `target`, or to the end of the run, or to something that the session must do.
    pub fn has_reached(&self, target: Time) -> bool {
        self.world.now() >= target.min(self.end) || self.is_at_sequel() || !self.requests.is_empty()
    }

    /// Advances towards `target`, by no more than `length` past the next work, and hands out the effects. `length`
    /// is at most [`SLICE`]. Returns the controls that handlers emitted.
    pub fn advance_slice(
        &mut self,
        target: Time,
        length: Duration,
        on_effects: &mut [OnEffect],
    ) -> Result<Vec<Control>> {
        let mut slice_end = target.min(self.end).min(self.sequel_at.unwrap_or(Time::MAX));
        if slice_end > self.world.now() + length {
            slice_end = slice_end.min(self.idle_until() + length);
        }
        if let Some(listener) = &mut self.listener {
            slice_end = slice_end.min(listener.reach());
            listener.listen_until(slice_end);
        }
        self.world.advance_to(slice_end.max(self.world.now()))?;
        let effects = self.world.take_effects().collect();
        let controls = self.hand_out(effects, on_effects)?;
        self.let_wave_follow();
        Ok(controls)
    }

    /// The wave must not pass an effect that is held back, because it could then apply that effect only late.
    fn let_wave_follow(&mut self) {
        if let Some(listener) = self.listener.as_mut().filter(|_| self.held_back.is_empty()) {
            listener.follow(&self.world);
        }
    }

    /// When a handler asked for the world to be replaced, if such a request is waiting.
    fn replacement_asked_at(&self) -> Option<Time> {
        let replaces = |effect: &&Effect| effect.get::<Request>().is_some_and(Request::replaces_world);
        self.requests.iter().find(replaces).map(|effect| effect.time)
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
        let mut last_instant = self.replacement_asked_at();
        for effect in effects {
            if last_instant.is_some_and(|time| time < effect.time) {
                self.held_back.push(effect);
                continue;
            }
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
            if let Some(request) = effect.get::<Request>() {
                if request.replaces_world() {
                    last_instant = Some(effect.time);
                }
                self.requests.push_back(effect);
            }
        }
        Ok(controls)
    }

    /// Hands out the effects that came after the requests that have now been served.
    pub fn hand_out_held_back(&mut self, on_effects: &mut [OnEffect]) -> Result<Vec<Control>> {
        if self.held_back.is_empty() {
            return Ok(Vec::new());
        }
        let effects = std::mem::take(&mut self.held_back);
        let controls = self.hand_out(effects, on_effects)?;
        self.let_wave_follow();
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
