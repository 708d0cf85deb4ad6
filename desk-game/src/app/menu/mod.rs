//! A ready-made pause menu, and what a handler or a [menu](crate::Game::menu) may ask of the runner.

mod panel;
mod pause;

use std::any::type_name;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use desk_core::{Message, World};
pub use pause::PauseMenu;
use serde::{Deserialize, Serialize};

use crate::app::input::Outlet;
use crate::base::{Error, Result};

/// An effect that a handler of the game or of its menu can [emit](crate::Context::emit) for the runner to carry out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// Whether only the menu gets the player's input. Taking the input releases every button in the game.
    TakeInput(bool),
    /// Writes the game to a file.
    Save(PathBuf),
    /// Replaces the game with one from a file.
    Load(PathBuf),
    /// Replaces the game with its first scene, and sets its clock back.
    Restart,
    /// Writes the game to the slot with this name, among the player's [saves](crate::Saves).
    SaveSlot(String),
    /// Replaces the game with the one in the slot with this name.
    LoadSlot(String),
}

impl Request {
    pub(crate) fn replaces_world(&self) -> bool {
        matches!(self, Self::Load(_) | Self::LoadSlot(_) | Self::Restart)
    }
}

/// The result of a save, a load or a restart, sent to the object that asked for it. After a failure the game
/// is unchanged. A world that has been replaced hears nothing more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// What was asked.
    pub request: Request,
    /// Why it failed, if it did.
    pub error: Option<String>,
}

/// An effect by which a menu sends a message to every object of the game that handles it. The message is an input,
/// so it is recorded. It lands once the game's clock runs.
#[derive(Clone)]
pub struct Tell {
    send: Arc<dyn Fn(&mut Outlet) + Send + Sync>,
    is_handled: fn(&World) -> bool,
    name: &'static str,
}

impl Tell {
    /// The effect that sends `message`.
    pub fn new<M: Message>(message: M) -> Self {
        Self {
            send: Arc::new(move |outlet| outlet.send(message.clone())),
            is_handled: World::handles::<M>,
            name: type_name::<M>(),
        }
    }

    fn check(&self, world: &World) -> Result {
        if (self.is_handled)(world) {
            return Ok(());
        }
        Err(Error::other(format!("the menu sends `{}`, which no kind of the game handles", self.name)))
    }

    pub(crate) fn send(&self, outlet: &mut Outlet) -> Result {
        self.check(outlet.world)?;
        (self.send)(outlet);
        Ok(())
    }
}

impl fmt::Debug for Tell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tell").finish_non_exhaustive()
    }
}
