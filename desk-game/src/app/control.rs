//! What a handler, a menu or the player can ask of the runner and its window.

use serde::{Deserialize, Serialize};

use crate::app::Cursor;

/// A change to how a game runs. A handler can [emit](crate::Context::emit) one, and so do the keys F5 to F8.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Control {
    /// Stops the world's clock.
    Pause,
    /// Starts the world's clock again.
    Resume,
    /// Pauses, and goes on to the next instant at which something happens.
    Step,
    /// Runs the world at this multiple of the wall clock, from 1/1024 to 1024.
    Speed(f64),
    /// Ends the run.
    Quit,
    /// Fills the screen, or goes back to a window.
    FullScreen(bool),
    /// Fills the screen if the game is in a window, and goes back to the window otherwise.
    ToggleFullScreen,
    /// Changes how the pointer looks over the window.
    Cursor(Cursor),
    /// Whether the system's input method may compose text, as for Chinese or Japanese. It takes keys from the game,
    /// so turn it on only while the player fills in a field.
    TextEntry(bool),
}
