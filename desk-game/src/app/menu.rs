//! What a [menu](crate::Game::menu) may ask of the game under it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// An effect that only a menu's handlers can [emit](crate::Context::emit), besides a
/// [`Control`](crate::Control).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// Whether the menu alone gets the player's input. Taking it releases all that the game has held.
    TakeInput(bool),
    /// Writes the game to a file.
    Save(PathBuf),
    /// Replaces the game with one from a file.
    Load(PathBuf),
    /// Replaces it with its first scene.
    Restart,
}

/// How a save, a load or a restart went. It comes to the object that asked. After a failure the game is as it
/// was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// What was asked.
    pub request: Request,
    /// Why it failed, if it did.
    pub error: Option<String>,
}
