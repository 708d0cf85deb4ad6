//! The second world of a session, which follows the wall clock whatever the game does.

use std::time::Duration;

use desk_core::{Save, Time, World};
use desk_gpu::draw::{Camera, Canvas};
use glam::DVec2;

use super::Session;
use super::hands::Hands;
use crate::app::input::{PointerMoved, offer};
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
    /// The wall's time and its own, when it began.
    origin: (Duration, Time),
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
        game.setups.drain(..).try_for_each(|setup| setup(&mut world))?;
        let (hands, origin) = (Hands::new(std::mem::take(&mut game.actions)), (wall, world.now()));
        world.advance_by(Duration::ZERO)?;
        Ok(Self { game, world, hands, origin, has_input: false })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    fn time_at(&self, wall: Duration) -> Time {
        self.origin.1 + wall.saturating_sub(self.origin.0)
    }

    /// On the wall clock.
    pub fn next_deadline(&mut self) -> Option<Duration> {
        self.world.next_deadline().map(|time| self.origin.0 + (time - self.origin.1))
    }

    pub fn take(&mut self, wall: Duration, signal: Signal, pixel: Option<DVec2>) {
        let (stamp, world, at) =
            (self.time_at(wall), &self.world, pixel.map(&self.hands.locate).unwrap_or_default());
        let lifted = match signal {
            Signal::Press(button) => {
                return self
                    .hands
                    .press(button, at, stamp, world)
                    .into_iter()
                    .for_each(|it| offer(world, stamp, it));
            }
            Signal::Pointer(_) => return offer(world, stamp, PointerMoved { at }),
            Signal::Release(button) => Some(button),
            Signal::FocusLost => None,
            _ => return,
        };
        self.hands.release(lifted, at, stamp, world).into_iter().for_each(|it| offer(world, stamp, it));
    }

    /// The game's view, with this world in it.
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
        draws.iter_mut().for_each(|draw| draw(&menu.view(self.view(), self.player.pixel), canvas));
        (menu.game.draws, menu.hands.locate) = (draws, Box::new(canvas.locator()));
        self.menu = Some(menu);
    }

    pub(super) fn is_menu_still(&self) -> bool {
        self.menu.iter().all(|menu| (menu.game.is_still)(&menu.view(self.view(), self.player.pixel)))
    }

    /// Brings the menu up to `wall`, and does what it asks.
    pub(super) fn advance_menu(&mut self, wall: Duration) -> Result {
        let Some(menu) = &mut self.menu else { return Ok(()) };
        menu.world.advance_to(menu.time_at(wall).max(menu.world.now()))?;
        let (effects, door) = (menu.world.take_effects().collect::<Vec<_>>(), menu.world.door());
        effects.iter().for_each(|effect| menu.game.on_effects.iter_mut().for_each(|handler| handler(effect)));
        for effect in effects {
            if let Some(&control) = effect.get::<Control>() {
                let time = self.pacer.stamp(wall).max(self.stage.world.now());
                self.control(control, wall, time);
            }
            let Some(request) = effect.get::<Request>().cloned() else { continue };
            let done = match &request {
                Request::TakeInput(takes) => {
                    self.menu.iter_mut().for_each(|menu| menu.has_input = *takes);
                    takes.then(|| self.let_go(None, wall));
                    continue;
                }
                Request::Save(path) => self.stage.save().and_then(|save| Ok(save.write(path)?)),
                Request::Load(path) => {
                    Save::read(path).map_err(Error::from).and_then(|save| self.load(&save))
                }
                Request::Restart => {
                    self.stage.first.clone().map_or(Ok(()), |save| self.replace(&save, false))
                }
            };
            let error = done.err().map(|error| error.to_string());
            door.send(effect.emitter, effect.time, Outcome { request, error });
        }
        Ok(())
    }

    /// Replaces the world and its wave. After an error they are as they were.
    pub fn load(&mut self, save: &Save) -> Result {
        self.replace(save, true)
    }

    fn replace(&mut self, save: &Save, is_load: bool) -> Result {
        if self.options.record.is_some() || self.options.replay.is_some() || self.stage.is_online() {
            return Err(Error::other("a game cannot be replaced while it is recorded, replayed or online"));
        }
        self.stage.load(save, if is_load { &mut self.game.on_loads } else { &mut [] }, &self.options)?;
        self.adapter.reapply(&mut self.stage)?;
        self.pacer.anchor(self.clock.now(), self.stage.world.now());
        self.still_at = None;
        Ok(())
    }
}
