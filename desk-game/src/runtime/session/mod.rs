//! A running game, with no window and no thread of its own.

mod adapter;
mod files;
mod hands;
#[cfg(feature = "window")]
mod inspecting;
mod menu;
mod player;
mod screen;
mod stage;

use std::fmt;
use std::time::Duration;

use adapter::Adapter;
use menu::Menu;
use player::Player;
pub(crate) use screen::Feed;
use screen::Outbox;
use stage::Stage;

use crate::app::{Game, Loop, Options, Report, View};
use crate::base::{Clock, Result};
use crate::runtime::Control;
use crate::runtime::pacer::Pacer;
use desk_core::{Rate, Time, World};
use desk_gpu::Gpu;
use desk_gpu::draw::{Canvas, Picture};

/// A [`Game`] that its caller drives: sleep until [`next_turn`](Self::next_turn), take a
/// [`turn`](Self::turn), and show the [picture](Self::take_picture) if there is one.
///
/// ```
/// use std::time::Duration;
///
/// use desk_game::{Clock, Game, Options};
///
/// let clock = Clock::fake(|_, _| Duration::from_millis(1));
/// let mut session = Game::new("empty").start(Options::parse(["--seconds=2"])?, clock.clone())?;
/// while let Some(time) = session.next_turn() {
///     clock.sleep_until(time);
///     session.turn()?;
///     session.take_picture();
/// }
/// assert_eq!(session.finish()?.get("frames"), Some(120));
/// # Ok::<(), desk_game::Error>(())
/// ```
pub struct Session {
    game: Game,
    options: Options,
    clock: Clock,
    started: Duration,
    stage: Stage,
    pacer: Pacer,
    adapter: Adapter,
    player: Player,
    menu: Option<Menu>,
    outbox: Outbox,
    frames: u64,
    refreshes: u64,
    /// The count of rounds at the last frame, if that frame stays right until there is another.
    still_at: Option<u64>,
    /// The player quit.
    is_cut_short: bool,
    #[cfg(feature = "window")]
    inspecting: inspecting::Inspecting,
}

impl Game {
    /// Builds its world alone, for a test or a server: no frames, effects' handlers, menu, wave or governor,
    /// and nothing to turn a [`Press`](crate::input::Press) into an [action](Self::actions).
    /// Of the options, the seed, the threads, `strict`, `headless` (for the script), `load`, `replay` and `record` count.
    pub fn into_world(self, options: Options) -> Result<World> {
        Ok(Stage::new(&mut Self { acoustics: None, menu: None, ..self }, &options, None)?.world)
    }

    /// Builds all of it, for the caller to drive.
    pub fn start(self, options: Options, clock: Clock) -> Result<Session> {
        Session::new(self, options, clock, None)
    }
}

impl Session {
    pub(crate) fn new(mut game: Game, mut options: Options, clock: Clock, gpu: Option<Gpu>) -> Result<Self> {
        let mut stage = Stage::new(&mut game, &options, gpu)?;
        options.realtime |= stage.is_online();
        if stage.is_online() || options.replay.is_some() {
            options.adapt = Some(false);
        }
        let (refresh, started) = (
            options.refresh.and_then(crate::app::options::usable_refresh).unwrap_or(Rate::hz(60)),
            clock.now(),
        );
        let adapter = Adapter::new(&mut game, &options, &mut stage, refresh)?;
        Ok(Self {
            pacer: Pacer::new(refresh, game.catch_up, started, stage.world.now()),
            player: Player::new(game.size, std::mem::take(&mut game.actions)),
            menu: game.menu.take().map(|menu| Menu::new(*menu, &options, started)).transpose()?,
            outbox: Outbox::new(),
            frames: 0,
            refreshes: 0,
            still_at: None,
            is_cut_short: false,
            #[cfg(feature = "window")]
            inspecting: Default::default(),
            game,
            options,
            clock,
            started,
            stage,
            adapter,
        })
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.stage.world
    }

    /// The world of its [menu](Game::menu).
    pub fn menu(&self) -> Option<&World> {
        self.menu.as_ref().map(Menu::world)
    }

    /// All that drawing sees.
    pub fn view(&self) -> View<'_> {
        View {
            world: &self.stage.world,
            listener: self.stage.listener.as_ref(),
            governor: self.adapter.governor(),
            chores: &self.game.chores,
            pointer: self.player.pointer(),
            frames: self.frames,
            tardiness: self.adapter.recent,
            speed: if self.pacer.is_paused { 0.0 } else { self.pacer.speed },
        }
    }

    /// The world and its wave, as `--save` writes them.
    pub fn save(&mut self) -> Result<desk_core::Save> {
        self.stage.save()
    }

    /// Whether the run has ended.
    pub fn is_over(&self) -> bool {
        self.stage.world.now() >= self.stage.end
    }

    /// When on its [`Clock`] it next has work. `None` if it is over, or has none until a
    /// [signal](Self::signal) or an input comes.
    pub fn next_turn(&mut self) -> Option<Duration> {
        if self.is_over() {
            return None;
        }
        if !self.options.has_frames() {
            return Some(self.clock.now());
        }
        let wake = match self.wants_frame() {
            true => Some(self.pacer.next_refresh()),
            false => {
                let game = self.stage.next_deadline().and_then(|time| self.pacer.refresh_for(time));
                let menu = self.menu.as_mut().and_then(Menu::next_deadline);
                game.into_iter().chain(menu.map(|wall| self.pacer.refresh_from(wall))).min()
            }
        };
        self.pacer.expect(wake, self.clock.now());
        wake
    }

    /// Brings the world up to the last refresh, and draws it unless a frame is still waiting. Between
    /// two refreshes it does nothing. A headless run that is not in real time just goes a little further.
    pub fn turn(&mut self) -> Result {
        let (before, began) = (self.stage.world.now(), self.clock.now());
        let target = if self.is_over() {
            return Ok(());
        } else if self.options.has_frames() {
            let Some((time, refreshes)) = self.pacer.turn(began) else { return Ok(()) };
            self.refreshes += refreshes;
            time
        } else if self.adapter.governor().is_some() || !self.game.chores.is_empty() {
            self.pacer.refresh.next_after(before)
        } else {
            self.stage.next_deadline().map_or(Time::MAX, |time| time + Duration::from_secs(1))
        };
        // Even an advance of no length would strike out the future of a world that has been sought back.
        let stands = self.pacer.is_paused && target <= before;
        if !stands && self.options.replay.is_none() {
            let (budget, adapts) = (self.adapter.budget(), self.adapter.governor().is_some());
            self.game
                .chores
                .iter_mut()
                .try_for_each(|chore| chore.tend(&self.stage.world, &self.clock, budget, adapts))?;
        }
        let controls =
            if stands { Vec::new() } else { self.stage.advance_to(target, &mut self.game.on_effects)? };
        if self.stage.world.now() + 2 * Rate::hz(60).period() < target && self.stage.is_online() {
            // The peers are behind, so this clock waits for them.
            self.pacer.anchor(began, self.stage.world.now() + Rate::hz(60).period());
        }
        let mut parts = self.adapter.measure(&mut self.stage, &self.clock, self.clock.now() - began);
        for control in controls {
            self.control(control, self.clock.now(), self.stage.world.now());
        }
        let covered = (self.stage.world.now() - before).div_duration_f64(self.pacer.refresh.period())
            / self.pacer.speed;
        if self.options.has_frames() {
            self.advance_menu(began)?;
        }
        if matches!(self.options.loop_model, Loop::Sync | Loop::DataParallel) {
            self.outbox.join();
        }
        if self.options.has_frames() && self.wants_frame() && self.outbox.has_room() {
            let (drawing, picture) = (self.clock.now(), self.draw());
            let took = self.clock.now() - drawing;
            parts.add("draw", self.clock.charge("draw", picture.shapes() as f64, took));
            self.frames += 1;
            let is_still = self.pacer.is_paused || (self.game.is_still)(&self.view());
            self.still_at = (is_still && self.is_menu_still()).then(|| self.activity());
            self.outbox.put(picture);
            if self.options.loop_model == Loop::Serial {
                self.outbox.join();
            }
            #[cfg(feature = "window")]
            self.grant_wishes()?;
        }
        let is_frame = self.options.has_frames() || self.adapter.governor().is_some();
        if is_frame && covered > 0.0 && !self.player.is_hidden() {
            self.adapter.steer(&mut self.stage, parts, self.clock.now() - began, covered)?;
        }
        Ok(())
    }

    fn wants_frame(&self) -> bool {
        !self.player.is_hidden() && self.still_at != Some(self.activity())
    }

    fn activity(&self) -> u64 {
        self.stage.activity() + self.menu().map_or(0, World::rounds)
    }

    /// Takes the frame that waits to be shown. Until it is taken, no other is drawn.
    pub fn take_picture(&mut self) -> Option<Picture> {
        self.outbox.take()
    }

    /// For another thread to show the frames.
    pub(crate) fn feed(&mut self) -> Feed {
        self.outbox.feed()
    }

    /// Draws the world as it stands, outside the run of frames.
    pub fn draw(&mut self) -> Picture {
        let (mut draws, mut canvas): (_, Canvas) =
            (std::mem::take(&mut self.game.draws), self.player.canvas());
        draws.iter_mut().for_each(|draw| draw(&self.view(), &mut canvas));
        (self.game.draws, self.player.hands.locate) = (draws, Box::new(canvas.locator()));
        self.draw_menu(&mut canvas);
        #[cfg(feature = "window")]
        self.draw_inspector(&mut canvas);
        canvas.finish()
    }

    /// Applies a control at `wall`, when the world's clock reads `time`.
    fn control(&mut self, control: Control, wall: Duration, mut time: Time) {
        match control {
            Control::Pause | Control::Resume => self.pacer.is_paused = control == Control::Pause,
            Control::Step => {
                self.pacer.is_paused = true;
                time = self.stage.world.next_deadline().map_or(time, |next| next.max(time));
            }
            Control::Speed(speed) if speed.is_nan() => {}
            Control::Speed(speed) => self.pacer.speed = speed.clamp(1.0 / 1024.0, 1024.0),
            Control::Quit if self.is_over() => {}
            Control::Quit => (self.stage.end, self.is_cut_short) = (self.stage.world.now(), true),
        }
        self.pacer.anchor(wall, time);
        self.still_at = None;
    }

    /// Ends the run: writes the files that the options ask for, and makes the report.
    pub fn finish(mut self) -> Result<Report> {
        self.stage.settle(self.is_cut_short, &mut self.game.on_effects)?;
        let wall = self.clock.now() - self.started;
        self.stage.end_files(&self.options)?;
        if let Some(path) = self.options.screenshot.clone() {
            let (picture, gpu) = (self.draw(), self.stage.gpu.clone().or_else(|| Gpu::open().ok()));
            picture.render(gpu.as_ref()).or_else(|_| self.draw().render(None))?.save(path)?;
        }
        let (mut report, stats) = (Report::default(), self.world().stats());
        report
            .set("digest", self.world().digest().to_string())
            .set("sim_seconds", (self.world().now() - self.stage.start).as_secs_f64())
            .set("wall_seconds", wall.as_secs_f64())
            .set("events", stats.events)
            .set("samples", stats.samples)
            .set("undeliverable", stats.undeliverable)
            .set("unhandled", stats.unhandled)
            .set("frames", self.frames)
            .set("frames_skipped", self.refreshes - self.frames);
        if self.options.has_frames() {
            report.set("dropped_seconds", self.pacer.dropped.as_secs_f64());
        }
        self.adapter.report(&mut report, self.options.has_frames());
        std::mem::take(&mut self.game.summaries)
            .iter_mut()
            .try_for_each(|summary| summary(&self.view(), &mut report))?;
        Ok(report)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Session of {} at {}", self.game.name, self.world().now())
    }
}
