//! What the player does: as messages, and as state that handlers [read](ReadInput).
//!
//! Each message goes to every object that has a handler for it. It is stamped with the moment at which it
//! happened, not with a frame. Positions are in the units of the last frame's [camera](crate::draw::Canvas::look).
//!
//! Invariant: what is held is state of the world, and only these messages change it. So it is saved, replayed
//! and rolled back with everything else.

mod actions;
mod button;
mod grips;
mod ledger;
mod messages;
mod outlet;
mod read;
mod state;
mod translate;

pub use actions::{Bindings, Pressed, Released, Tilted};
pub use button::{Button, PadButton, Stick};
use desk_core::{Message, Object, World};
use glam::UVec2;
pub(crate) use grips::Grips;
pub(crate) use ledger::{Ledger, Memory};
pub use messages::{
    Plugged, PointerMoved, Press, Release, ScreenPointerMoved, ScreenResized, Scrolled, TouchPhase, Touched,
    Typed, Unplugged,
};
pub(crate) use outlet::{Outlet, Shared};
pub use read::{PlayerInput, ReadInput};
pub use state::{Devices, Held, InputChanged};
pub(crate) use translate::{Actions, Translate};

use crate::app::Game;
use crate::base::{Error, Result};

impl Game {
    /// Turns buttons into [actions](Self::actions), and lets handlers [read](ReadInput) what is held, where the
    /// pointer is, and which fingers and gamepads there are. Call it once: one type holds all the game's actions.
    pub fn input<A: Message + PartialEq>(mut self, bindings: Bindings<A>) -> Self {
        self.shared.extend(Shared::of_state::<A>());
        let game = self.actions(bindings);
        game.with_state::<Devices>().with_state::<Held<Button>>().with_state::<Held<A>>()
    }

    /// How far a stick or a trigger must move before it counts, as a share of its whole travel, from 0 to 0.9. The
    /// default is 0.15.
    pub fn dead_zone(mut self, share: f64) -> Self {
        self.dead_zone = share;
        self
    }

    /// Adds an object that follows the inputs. It runs first, so that other handlers of an input see its result.
    fn with_state<T: Object + Default>(self) -> Self {
        let game = self.world(|world| world.first::<T>().keep::<T>());
        // A save from before the game read its input has no such object.
        game.setup(spawn_if_missing::<T>).on_load(|world, _| spawn_if_missing::<T>(world))
    }

    /// Checks the settings, and tells a new world's devices the size of the window.
    pub(crate) fn prepare_input(&mut self) -> Result {
        if !(0.0..=0.9).contains(&self.dead_zone) {
            let share = self.dead_zone;
            return Err(Error::other(format!("the dead zone is {share}; give a share from 0 to 0.9")));
        }
        let size = UVec2::from(self.size).as_dvec2();
        let add_devices = move |world: &mut World| {
            if world.handles::<state::StillHeld<Button>>() {
                world.spawn(Devices::with_screen(size))?;
            }
            Ok(())
        };
        self.setups.insert(0, Box::new(add_devices));
        Ok(())
    }
}

fn spawn_if_missing<T: Object + Default>(world: &mut World) -> Result {
    if world.population::<T>() == 0 {
        world.spawn(T::default())?;
    }
    Ok(())
}
