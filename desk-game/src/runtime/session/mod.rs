//! A running game, with no window and no thread of its own.
//!
//! | File | Job |
//! |---|---|
//! | `turn` | When the next turn is due, and its steps: advance the world, draw or skip a frame, steer |
//! | `advance` | Advancing in slices, so that no turn keeps the player waiting |
//! | `stage` | The world and its wave |
//! | `files` | Loading, saving and recording |
//! | `scenes` | The requests to save, load and restart, and seeking |
//! | `drawing`, `screen` | Recording a frame's picture, and handing it to whatever shows it |
//! | `player`, `hands`, `controls` | From a window's signals to inputs, pauses and changes of speed |
//! | `meter`, `adapter` | Measuring frames, and applying the governor's turns |
//! | `menu`, `inspecting` | The menu's world, and the inspector |
//! | `sound` | Where the sound goes |
//! | `finish` | The end of a run, and its report |
//!
//! Invariant: a session reads the time only from its [`Clock`], so a test can run it on a fake one. The caller
//! does the sleeping between turns.

mod adapter;
mod advance;
mod controls;
mod drawing;
mod files;
mod finish;
mod hands;
#[cfg(all(target_family = "wasm", feature = "window"))]
mod in_browser;
#[cfg_attr(not(all(feature = "window", not(target_family = "wasm"))), path = "no_inspector.rs")]
mod inspecting;
mod menu;
mod meter;
mod player;
mod scenes;
mod screen;
mod sound;
mod stage;
mod turn;

use std::fmt;
use std::time::Duration;

use adapter::Adapter;
use advance::Throughput;
use desk_core::World;
use desk_gpu::Gpu;
use menu::Menu;
use meter::Meter;
use player::Player;
pub(crate) use screen::Feed;
use screen::Outbox;
use stage::Stage;

use crate::app::{Game, Options, View};
use crate::base::{Clock, Result};
use crate::runtime::pacer::{Pacer, refresh_or_default};
use crate::runtime::sound::Soundtrack;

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
    /// What the clock read when the session began.
    started: Duration,
    stage: Stage,
    pacer: Pacer,
    throughput: Throughput,
    meter: Meter,
    adapter: Adapter,
    player: Player,
    menu: Option<Menu>,
    outbox: Outbox,
    /// How many frames have been drawn.
    frames: u64,
    /// How many refreshes have passed, with or without a frame.
    refreshes: u64,
    /// Whether the session has slept on purpose since its last turn, so that no frame was due meanwhile.
    has_idled: bool,
    /// The [activity](Self::activity) at the last frame, if that frame stays right until something happens.
    still_at: Option<u64>,
    /// Whether the player quit before the run's planned end.
    is_cut_short: bool,
    inspecting: inspecting::Inspecting,
}

impl Game {
    /// Builds only the game's world, for a test or a server.
    ///
    /// There are no frames, effect handlers, menu, sound, wave or governor, and nothing turns a
    /// [`Press`](crate::input::Press) into an [action](Self::actions). The options that apply are the seed, the
    /// threads, `strict`, `headless` (for the script), `load`, `replay` and `record`.
    pub fn into_world(self, options: Options) -> Result<World> {
        let mut game = Self { acoustics: None, menu: None, ..self };
        let stage = Stage::new(&mut game, &options, None)?;
        Ok(stage.world)
    }

    /// Builds the whole game, for the caller to drive.
    pub fn start(self, options: Options, clock: Clock) -> Result<Session> {
        Session::new(self, options, clock, None)
    }
}

impl Session {
    pub(crate) fn new(mut game: Game, mut options: Options, clock: Clock, gpu: Option<Gpu>) -> Result<Self> {
        let mut stage = Stage::new(&mut game, &options, gpu)?;
        stage.keep_first_scene(&options);
        options.realtime |= stage.is_online();
        // Peers must all run the same world, and a journal already holds the governor's turns.
        if stage.is_online() || options.replay.is_some() {
            options.adapt = Some(false);
        }

        stage.sound = Soundtrack::new(&mut game, &options, &stage.world, stage.end)?;
        let refresh = refresh_or_default(options.refresh);
        let started = clock.now();
        let adapter = Adapter::new(&mut game, &options, &mut stage, refresh)?;
        let meter = Meter::new(&stage.world);
        let throughput = Throughput::new(options.has_frames());
        let pacer = Pacer::new(refresh, game.catch_up, started, stage.world.now());
        let player = Player::new(&game);
        let menu = Menu::of(&mut game, &stage, &options, started)?;
        let mut session = Self {
            game,
            options,
            clock,
            started,
            stage,
            pacer,
            throughput,
            meter,
            adapter,
            player,
            menu,
            outbox: Outbox::new(),
            frames: 0,
            refreshes: 0,
            has_idled: false,
            still_at: None,
            is_cut_short: false,
            inspecting: Default::default(),
        };
        session.reconcile_hands();
        Ok(session)
    }

    /// The game's world.
    pub fn world(&self) -> &World {
        &self.stage.world
    }

    /// The world of the game's [menu](Game::menu), if it has one.
    pub fn menu(&self) -> Option<&World> {
        self.menu.as_ref().map(Menu::world)
    }

    /// Everything that drawing can see.
    pub fn view(&self) -> View<'_> {
        View {
            world: &self.stage.world,
            listener: self.stage.listener.as_ref(),
            governor: self.adapter.governor(),
            chores: &self.game.chores,
            pointer: self.pointer(),
            frames: self.frames,
            tardiness: self.adapter.recent,
            speed: if self.pacer.is_paused { 0.0 } else { self.pacer.speed },
        }
    }

    /// Whether the run has ended.
    pub fn is_over(&self) -> bool {
        self.stage.world.now() >= self.stage.end
    }

    /// Brings the knobs, the clock and the picture into line with a world that has just been replaced.
    fn adopt_new_world(&mut self) -> Result {
        self.meter = Meter::new(&self.stage.world);
        self.adapter.reapply(&mut self.stage)?;
        self.pacer.anchor(self.clock.now(), self.stage.world.now());
        self.still_at = None;
        Ok(())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Session of {} at {}", self.game.name, self.world().now())
    }
}
