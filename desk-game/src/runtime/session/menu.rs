//! The menu: a second world, which follows the wall clock whatever the game does.

use std::time::Duration;

use desk_core::{Effect, Time, World};
use desk_gpu::draw::{Camera, Canvas};
use glam::DVec2;

use super::Session;
use super::hands::{Hands, Surface};
use super::stage::Stage;
use crate::app::input::{Button, Devices, Outlet};
use crate::app::menu::{Request, Tell};
use crate::app::{Game, Options, View};
use crate::base::{Error, Result};
use crate::runtime::{Control, Signal};

/// The menu draws above the game, and below the inspector.
const LAYER: i32 = 1 << 20;

pub(super) struct Menu {
    game: Game,
    world: World,
    hands: Hands,
    /// What the wall clock read when the menu began.
    wall_start: Duration,
    /// What the menu's own clock read then.
    world_start: Time,
    /// Whether the menu keeps presses and the pointer from the game.
    has_input: bool,
    last_press: Option<Button>,
}

impl Menu {
    /// Takes the menu out of `game`, if it has one.
    pub fn of(game: &mut Game, stage: &Stage, options: &Options, wall: Duration) -> Result<Option<Self>> {
        if let Some(menu) = &game.pause_menu {
            menu.check(&stage.world)?;
        }
        let ready_made = game.pause_menu.take().map(|menu| menu.into_game(stage.is_online()));
        let Some(mut menu) = game.menu.take().map(|menu| *menu).or(ready_made) else { return Ok(None) };
        menu.size = game.size;
        Self::new(menu, options, wall).map(Some)
    }

    fn new(mut game: Game, options: &Options, wall: Duration) -> Result<Self> {
        if game.menu.is_some()
            || game.pause_menu.is_some()
            || game.acoustics.is_some()
            || !game.dials.is_empty()
            || !game.chores.is_empty()
        {
            return Err(Error::other(
                "a menu cannot have a wave, dials, chores or a menu; give them to the game",
            ));
        }
        game.prepare_input()?;
        let mut world = game.world.clone().seed(options.seed).threads(1).build()?;
        for setup in game.setups.drain(..) {
            setup(&mut world)?;
        }
        let hands = Hands::new(std::mem::take(&mut game.actions), Surface::new(game.size));
        let world_start = world.now();
        world.advance_by(Duration::ZERO)?;
        Ok(Self { game, world, hands, wall_start: wall, world_start, has_input: false, last_press: None })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    fn time_at(&self, wall: Duration) -> Time {
        self.world_start + wall.saturating_sub(self.wall_start)
    }

    /// When the menu's next event is due, on the wall clock.
    pub fn next_deadline(&mut self) -> Option<Duration> {
        let deadline = self.world.next_deadline()?;
        Some(self.wall_start + (deadline - self.world_start))
    }

    /// Turns a signal into the menu's inputs.
    pub fn take(&mut self, wall: Duration, signal: Signal, surface: Surface) {
        if let Signal::Press(button) = signal {
            self.last_press = Some(button);
        }
        let stamp = self.hands.stamp(self.time_at(wall));
        self.hands.take(signal, surface, &mut Outlet::new(&self.world, stamp));
    }

    /// The signals that bring a game up to date with the player's hands, except for the press that closed the menu.
    fn signals_of_hands(&self) -> Vec<Signal> {
        let buttons = self.hands.buttons();
        let tilts = buttons.tilts().iter().map(|&(button, strength)| Signal::Tilt(button, strength));
        let held = buttons.held().filter(|&&button| Some(button) != self.last_press);
        tilts.chain(held.copied().map(Signal::Press)).collect()
    }

    /// Advances the menu to `wall`. Returns its effects, which its own effect handlers have already seen.
    fn advance(&mut self, wall: Duration) -> Result<Vec<Effect>> {
        self.world.advance_to(self.time_at(wall).max(self.world.now()))?;
        let effects: Vec<_> = self.world.take_effects().collect();
        for effect in &effects {
            for handler in &mut self.game.on_effects {
                handler(effect);
            }
        }
        Ok(effects)
    }

    /// The game's view, with the menu's world in place of the game's.
    fn view<'a>(&'a self, game: View<'a>, pixel: Option<DVec2>) -> View<'a> {
        View { world: &self.world, listener: None, pointer: pixel.map(&self.hands.locate), ..game }
    }
}

impl Session {
    pub(super) fn draw_menu(&mut self, canvas: &mut Canvas) {
        let Some(mut menu) = self.menu.take() else { return };
        canvas.layer(LAYER);
        canvas.clip(None);
        canvas.look(Camera::showing(DVec2::ZERO, canvas.size()));
        let mut draws = std::mem::take(&mut menu.game.draws);
        for draw in &mut draws {
            draw(&menu.view(self.view(), self.player.surface.pixel), canvas);
        }
        menu.game.draws = draws;
        menu.hands.locate = Box::new(canvas.locator());
        self.menu = Some(menu);
    }

    /// Whether the menu's picture stays as it is until something happens. True if there is no menu.
    pub(super) fn is_menu_still(&self) -> bool {
        let Some(menu) = &self.menu else { return true };
        (menu.game.is_still)(&menu.view(self.view(), self.player.surface.pixel))
    }

    /// Advances the menu to `wall`, and does what it asks.
    pub(super) fn advance_menu(&mut self, wall: Duration) -> Result {
        let Some(menu) = &mut self.menu else { return Ok(()) };
        let effects = menu.advance(wall)?;
        self.stage.sound.hear_menu(&effects, wall, menu.world.now())?;
        let door = menu.world.door();
        for effect in effects {
            if let Some(&control) = effect.get::<Control>() {
                let time = self.stamp(wall).max(self.stage.world.now());
                self.control(control, wall, time);
            }
            if let Some(tell) = effect.get::<Tell>() {
                self.end_seek();
                let stamp = self.stamp(wall);
                let (_, mut outlet) = self.stage.hands(stamp);
                tell.send(&mut outlet)?;
            }
            if let Some(request) = effect.get::<Request>()
                && let Some(outcome) = self.serve(request, self.stage.world.now(), wall)
            {
                door.send(effect.emitter, effect.time, outcome);
            }
        }
        Ok(())
    }

    pub(super) fn menu_has_input(&self) -> bool {
        self.menu.as_ref().is_some_and(|menu| menu.has_input)
    }

    pub(super) fn give_input_to_menu(&mut self, takes_input: bool, wall: Duration) {
        let mut signals = if takes_input { vec![Signal::FocusLost] } else { Vec::new() };
        if let Some(menu) = &mut self.menu {
            let had_input = std::mem::replace(&mut menu.has_input, takes_input);
            // In a game that reads what is held, a key that is down as the menu closes counts at once.
            if had_input && !takes_input && self.stage.world.population::<Devices>() > 0 {
                signals = menu.signals_of_hands();
            }
        }
        let stamp = self.stamp(wall);
        for signal in signals {
            self.signal_game(signal, stamp);
        }
    }
}
