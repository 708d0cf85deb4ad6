//! The menu: a second world, which follows the wall clock whatever the game does.

use std::time::Duration;

use desk_core::{Effect, Save, Time, World};
use desk_gpu::draw::{Camera, Canvas};
use glam::DVec2;

use super::Session;
use super::hands::Hands;
use crate::app::input::{Button, PointerMoved, offer};
use crate::app::menu::{Outcome, Request};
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
    pub has_input: bool,
}

impl Menu {
    pub fn new(mut game: Game, options: &Options, wall: Duration) -> Result<Self> {
        if game.menu.is_some()
            || game.acoustics.is_some()
            || !game.dials.is_empty()
            || !game.chores.is_empty()
        {
            return Err(Error::other(
                "a menu cannot have a wave, dials, chores or a menu; give them to the game",
            ));
        }
        let mut world = game.world.clone().seed(options.seed).threads(1).build()?;
        for setup in game.setups.drain(..) {
            setup(&mut world)?;
        }
        let hands = Hands::new(std::mem::take(&mut game.actions));
        let world_start = world.now();
        world.advance_by(Duration::ZERO)?;
        Ok(Self { game, world, hands, wall_start: wall, world_start, has_input: false })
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

    /// Turns a signal into the menu's inputs. `pixel` is where the pointer is.
    pub fn take(&mut self, wall: Duration, signal: Signal, pixel: Option<DVec2>) {
        let stamp = self.time_at(wall);
        let at = pixel.map(&self.hands.locate).unwrap_or_default();
        match signal {
            Signal::Press(button) => {
                if let Some(press) = self.hands.press(button, at, stamp, &self.world) {
                    offer(&self.world, stamp, press);
                }
            }
            Signal::Release(button) => self.release(Some(button), at, stamp),
            Signal::FocusLost => self.release(None, at, stamp),
            Signal::Pointer(_) => offer(&self.world, stamp, PointerMoved { at }),
            _ => {}
        }
    }

    fn release(&mut self, which: Option<Button>, at: DVec2, stamp: Time) {
        for release in self.hands.release(which, at, stamp, &self.world) {
            offer(&self.world, stamp, release);
        }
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
            draw(&menu.view(self.view(), self.player.pixel), canvas);
        }
        menu.game.draws = draws;
        menu.hands.locate = Box::new(canvas.locator());
        self.menu = Some(menu);
    }

    /// Whether the menu's picture stays as it is until something happens. True if there is no menu.
    pub(super) fn is_menu_still(&self) -> bool {
        let Some(menu) = &self.menu else { return true };
        (menu.game.is_still)(&menu.view(self.view(), self.player.pixel))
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
            if let Some(request) = effect.get::<Request>()
                && let Some(outcome) = self.serve(request, wall)
            {
                door.send(effect.emitter, effect.time, outcome);
            }
        }
        Ok(())
    }

    /// Carries out a request. Returns the answer, if this kind of request gets one.
    fn serve(&mut self, request: &Request, wall: Duration) -> Option<Outcome> {
        let result = match request {
            Request::TakeInput(takes_input) => {
                self.give_input_to_menu(*takes_input, wall);
                return None;
            }
            Request::Save(path) => self.save().and_then(|save| Ok(save.write(path)?)),
            Request::Load(path) => Save::read(path).map_err(Error::from).and_then(|save| self.load(&save)),
            Request::Restart => self.restart(),
        };
        Some(Outcome { request: request.clone(), error: result.err().map(|error| error.to_string()) })
    }

    fn give_input_to_menu(&mut self, takes_input: bool, wall: Duration) {
        if let Some(menu) = &mut self.menu {
            menu.has_input = takes_input;
        }
        if takes_input {
            self.release_in_game(None, wall);
        }
    }
}
