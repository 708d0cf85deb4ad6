//! What a game needs before it is given to players: its window's looks, its keys, and a place for saves.

mod saves;
mod store;

use desk_gpu::draw::Image;
pub use saves::Saves;
use serde::{Deserialize, Serialize};

use crate::app::Game;
use crate::base::Result;

/// How the pointer looks over the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cursor {
    /// The system's usual pointer.
    #[default]
    Arrow,
    /// A pointing hand.
    Hand,
    /// A cross, for aiming.
    Crosshair,
    /// The mark for text.
    Text,
    /// Nothing. The game can draw its own at the [pointer](crate::View::pointer).
    Hidden,
}

/// How the window opens.
#[derive(Clone, Default)]
pub(crate) struct WindowSettings {
    pub is_full_screen: bool,
    pub cursor: Cursor,
    pub icon: Option<Image>,
}

impl Game {
    /// Whether the game fills the screen from its start. [`Control::FullScreen`](crate::Control::FullScreen)
    /// changes that later.
    pub fn full_screen(mut self, is_full_screen: bool) -> Self {
        self.window.is_full_screen = is_full_screen;
        self
    }

    /// How the pointer looks at the start. [`Control::Cursor`](crate::Control::Cursor) changes that later.
    pub fn cursor(mut self, cursor: Cursor) -> Self {
        self.window.cursor = cursor;
        self
    }

    /// The window's icon, on Windows and X11. Other systems take the icon from the installed program.
    pub fn icon(mut self, icon: Image) -> Self {
        self.window.icon = Some(icon);
        self
    }

    /// Whether F1 opens the inspector, and F5 to F8 pause, step and change the speed. They do by default. With
    /// `false` they reach the game like any other key.
    pub fn debug_keys(mut self, are_on: bool) -> Self {
        self.has_debug_keys = are_on;
        self
    }

    /// Where the player's slots are. The default is [`Saves::of`] the game's name.
    pub fn saves(mut self, saves: Saves) -> Self {
        self.saves = Some(saves);
        self
    }

    pub(crate) fn player_saves(&self) -> Result<Saves> {
        self.saves.clone().map_or_else(|| Saves::of(&self.name), Ok)
    }
}
