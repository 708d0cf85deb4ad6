//! What a [menu](crate::Game::menu) may ask of the game under it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// An effect that only a menu's handlers can [emit](crate::Context::emit), besides a
/// [`Control`](crate::Control).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// Whether only the menu gets the player's input. Taking the input releases every button in the game.
    TakeInput(bool),
    /// Writes the game to a file.
    Save(PathBuf),
    /// Replaces the game with one from a file.
    Load(PathBuf),
    /// Replaces the game with its first scene.
    Restart,
}

/// The result of a save, a load or a restart, sent to the object that asked for it. After a failure the game
/// is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// What was asked.
    pub request: Request,
    /// Why it failed, if it did.
    pub error: Option<String>,
}
