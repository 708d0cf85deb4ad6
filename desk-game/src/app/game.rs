//! The description of a game.

use std::fmt;
use std::time::Duration;

use desk_core::process::Process;
use desk_core::{Effect, Message, Object, Save, World, WorldBuilder};
use desk_gpu::draw::{Canvas, Picture};

use crate::app::acoustics::Acoustics;
use crate::app::input::{Actions, Bindings, Shared, Translate};
use crate::app::menu::PauseMenu;
use crate::app::shipping::{Saves, WindowSettings};
use crate::app::sound::Bank;
use crate::app::{Dial, Report, View};
use crate::base::Result;
use crate::parts::jobs::Chore;

type Setup = Box<dyn FnOnce(&mut World) -> Result + Send>;
type Draw = Box<dyn FnMut(&View, &mut Canvas) + Send>;
pub(crate) type OnEffect = Box<dyn FnMut(&Effect) + Send>;
pub(crate) type OnSave = Box<dyn FnMut(&World, &mut Save) -> Result + Send>;
pub(crate) type OnLoad = Box<dyn FnMut(&mut World, &Save) -> Result + Send>;
pub(crate) type Show = Box<dyn FnMut(Picture) + Send>;
type Summary = Box<dyn FnMut(&View, &mut Report) -> Result + Send>;

/// The description of a game: its kinds of object, its first scene, and how to draw it.
#[must_use]
pub struct Game {
    pub(crate) name: String,
    pub(crate) size: [u32; 2],
    pub(crate) world: WorldBuilder,
    pub(crate) setups: Vec<Setup>,
    pub(crate) script: Option<Setup>,
    pub(crate) draws: Vec<Draw>,
    pub(crate) is_still: Box<dyn Fn(&View) -> bool + Send>,
    pub(crate) on_effects: Vec<OnEffect>,
    pub(crate) on_saves: Vec<OnSave>,
    pub(crate) on_loads: Vec<OnLoad>,
    pub(crate) summaries: Vec<Summary>,
    pub(crate) actions: Vec<Box<dyn Translate>>,
    pub(crate) dead_zone: f64,
    pub(crate) menu: Option<Box<Self>>,
    pub(crate) pause_menu: Option<PauseMenu>,
    pub(crate) window: WindowSettings,
    pub(crate) has_debug_keys: bool,
    pub(crate) saves: Option<Saves>,
    pub(crate) show: Option<Show>,
    pub(crate) dials: Vec<Dial>,
    pub(crate) chores: Vec<Chore>,
    pub(crate) acoustics: Option<Acoustics>,
    pub(crate) sounds: Bank,
    #[cfg(feature = "ggrs")]
    pub(crate) net: Option<crate::bridges::net::Netplay>,
    /// The messages that the player can send to peers, besides presses and releases.
    pub(crate) shared: Vec<Shared>,
    pub(crate) lasts: Duration,
    pub(crate) catch_up: Duration,
    pub(crate) budget: Option<Duration>,
}

impl Game {
    /// An empty game, with this title on its window.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            size: [1280, 720],
            world: World::builder(),
            setups: Vec::new(),
            script: None,
            draws: Vec::new(),
            is_still: Box::new(|_| false),
            on_effects: Vec::new(),
            on_saves: Vec::new(),
            on_loads: Vec::new(),
            summaries: Vec::new(),
            actions: Vec::new(),
            dead_zone: 0.15,
            menu: None,
            pause_menu: None,
            window: WindowSettings::default(),
            has_debug_keys: true,
            saves: None,
            show: None,
            dials: Vec::new(),
            chores: Vec::new(),
            acoustics: None,
            sounds: Bank::default(),
            #[cfg(feature = "ggrs")]
            net: None,
            shared: Shared::of_devices(),
            lasts: Duration::from_secs(10),
            catch_up: Duration::from_millis(250),
            budget: None,
        }
    }

    /// Registers a kind. In each round, kinds run in the order in which they were first registered.
    pub fn kind<T: Object>(self) -> Self {
        self.world(WorldBuilder::kind::<T>)
    }

    /// Registers a process that is started later.
    pub fn process<P: Process>(self) -> Self {
        self.world(WorldBuilder::process::<P>)
    }

    /// Registers a kind whose objects, with their descendants, outlast each [change of scene](crate::Context::go_to).
    pub fn keep<T: Object>(self) -> Self {
        self.world(WorldBuilder::keep::<T>)
    }

    /// Puts an object in the first scene, and registers its kind.
    pub fn spawn<T: Object>(self, object: T) -> Self {
        self.kind::<T>().setup(|world| {
            world.spawn(object)?;
            Ok(())
        })
    }

    /// Puts many objects of one kind in the first scene, and registers the kind.
    pub fn spawn_all<T: Object>(self, objects: impl IntoIterator<Item = T>) -> Self {
        let objects: Vec<_> = objects.into_iter().collect();
        self.kind::<T>().setup(|world| {
            world.spawn_all(objects)?;
            Ok(())
        })
    }

    /// Adds to the first scene. Calls of this and [`spawn`](Self::spawn) take effect in order.
    pub fn setup(mut self, setup: impl FnOnce(&mut World) -> Result + Send + 'static) -> Self {
        self.setups.push(Box::new(setup));
        self
    }

    /// Sets the object that plays in the player's place when there is no window, and registers its kind. The
    /// script [broadcasts](crate::Context::broadcast) the messages that the player's devices would. It is part of
    /// the first scene, so a save of a headless run holds it, and it is [kept](Self::keep) from scene to scene.
    pub fn script<T: Object>(mut self, script: T) -> Self {
        self.script = Some(Box::new(|world| {
            world.spawn(script)?;
            Ok(())
        }));
        self.keep::<T>()
    }

    /// Changes the world's other settings, such as its start or its limits. The seed and the threads
    /// come from the [`Options`](crate::Options).
    pub fn world(mut self, change: impl FnOnce(WorldBuilder) -> WorldBuilder) -> Self {
        self.world = change(self.world);
        self
    }

    /// Draws a frame, once for each refresh of the screen. Later calls draw on top.
    pub fn draw(mut self, draw: impl FnMut(&View, &mut Canvas) + Send + 'static) -> Self {
        self.draws.push(Box::new(draw));
        self
    }

    /// Says when the picture will stay as it is until something happens. The game then sleeps.
    pub fn still_when(mut self, is_still: impl Fn(&View) -> bool + Send + 'static) -> Self {
        self.is_still = Box::new(is_still);
        self
    }

    /// Calls `handler` with each `E` that an object [emits](crate::Context::emit), for example to write a log.
    pub fn on_effect<E: 'static>(mut self, mut handler: impl FnMut(&E, &Effect) + Send + 'static) -> Self {
        self.on_effects.push(Box::new(move |effect| {
            if let Some(value) = effect.get::<E>() {
                handler(value, effect);
            }
        }));
        self
    }

    /// Calls `hook` with each save before it is written, to [attach](Save::attach) state from outside the world.
    pub fn on_save(mut self, hook: impl FnMut(&World, &mut Save) -> Result + Send + 'static) -> Self {
        self.on_saves.push(Box::new(hook));
        self
    }

    /// Calls `hook` with each world that has been loaded, before it is played. The hook can read an attachment,
    /// or make up for the time that the player was away. It is not called for a replay or a restart.
    pub fn on_load(mut self, hook: impl FnMut(&mut World, &Save) -> Result + Send + 'static) -> Self {
        self.on_loads.push(Box::new(hook));
        self
    }

    /// Sends [`Pressed<A>`](crate::input::Pressed) and [`Released<A>`](crate::input::Released) for the buttons
    /// that are bound, besides the presses themselves. [`input`](Self::input) does this too, and also lets
    /// handlers read what is held.
    pub fn actions<A: Message + PartialEq>(mut self, bindings: Bindings<A>) -> Self {
        self.actions.push(Box::new(Actions::new(bindings)));
        self.shared.extend(Shared::of_actions::<A>());
        self
    }

    /// Runs a second world on the wall clock, which goes on while this one is paused or slowed.
    ///
    /// The menu gets the player's input too, and is drawn on top, in points unless it sets a camera. The
    /// [`Control`](crate::Control)s and [`Request`](crate::menu::Request)s that it emits act on this game. It is
    /// not saved or recorded.
    pub fn menu(mut self, menu: Self) -> Self {
        self.menu = Some(Box::new(menu));
        self.pause_menu = None;
        self
    }

    /// Gives the game a ready-made [menu](Self::menu): a column of buttons that Escape opens.
    pub fn pause_menu(mut self, menu: PauseMenu) -> Self {
        self.shared.extend(menu.shared());
        self.pause_menu = Some(menu);
        self.menu = None;
        self
    }

    /// Calls `show` with each frame under `--headless --realtime`, in place of a screen: to stream the frames,
    /// or to time them. It runs on a thread of its own, unless the [loop model](crate::Loop) is serial.
    pub fn show(mut self, show: impl FnMut(Picture) + Send + 'static) -> Self {
        self.show = Some(Box::new(show));
        self
    }

    /// Adds to the report at the end of a run.
    pub fn report(mut self, report: impl FnMut(&View, &mut Report) -> Result + Send + 'static) -> Self {
        self.summaries.push(Box::new(report));
        self
    }

    /// Adds a setting that the governor may turn down to hold the frame rate.
    pub fn dial(mut self, dial: Dial) -> Self {
        self.dials.push(dial);
        self
    }

    /// Adds work that is done over and over, on a thread of its own.
    pub fn chore(mut self, chore: Chore) -> Self {
        self.chores.push(chore);
        self
    }

    /// Runs a wave beside the world.
    pub fn acoustics(mut self, acoustics: Acoustics) -> Self {
        self.acoustics = Some(acoustics);
        self
    }

    /// Plays with peers. Each player's input reaches every world, from the source with that player's
    /// number. Such a game has no wave, does not adapt, and always follows the wall clock.
    #[cfg(feature = "ggrs")]
    pub fn online(mut self, net: crate::bridges::net::Netplay) -> Self {
        self.net = Some(net);
        self
    }

    /// The size of the window in points, and of a headless screenshot. The default is 1280 x 720.
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.size = [width, height];
        self
    }

    /// How long a headless run lasts without `--seconds`, unless a handler
    /// [quits](crate::Control::Quit) first. The default is 10 s.
    pub fn lasts(mut self, duration: Duration) -> Self {
        self.lasts = duration;
        self
    }

    /// The most wall time that the world makes up for in one frame, after a stall or a sleep. The rest
    /// is dropped, so the game slows down and skips no event. The default is 250 ms.
    pub fn catch_up(mut self, most: Duration) -> Self {
        self.catch_up = most.min(Duration::from_secs(1 << 32));
        self
    }

    /// How long a frame's work may take. The default is one refresh.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.budget = Some(budget);
        self
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game").field("name", &self.name).finish_non_exhaustive()
    }
}
