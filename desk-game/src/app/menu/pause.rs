//! The description of a pause menu.

use desk_core::{Message, World};
use desk_gpu::draw::Colour;

use super::panel::{self, Panel};
use super::{Request, Tell};
use crate::app::input::{Button, PadButton, Shared};
use crate::app::{Control, Game};
use crate::base::Result;

/// A column of buttons that pauses the game, for [`Game::pause_menu`].
///
/// Escape or a gamepad's Start opens and closes it. So does a button at the window's top left, which appears once
/// the screen has been touched. The player chooses with the mouse or a finger, with the arrows and Enter, or with a
/// gamepad. Each method that takes a label adds a button.
///
/// ```
/// use desk_game::prelude::*;
///
/// let menu = PauseMenu::new("Paused").resume("Go on").restart("Start again").quit("Quit");
/// let game = Game::new("game").pause_menu(menu);
/// ```
#[derive(Clone)]
#[must_use]
pub struct PauseMenu {
    pub(super) title: String,
    pub(super) items: Vec<Item>,
    /// `None` for Escape and any gamepad's Start.
    keys: Option<Vec<Button>>,
    pub(super) ink: Colour,
    pub(super) paper: Colour,
    pub(super) accent: Colour,
    shared: Vec<Shared>,
}

#[derive(Clone)]
pub(super) struct Item {
    pub label: String,
    pub choice: Choice,
}

/// What a button does.
#[derive(Clone)]
pub(super) enum Choice {
    Resume,
    Control(Control),
    Request(Request),
    Tell(Tell),
}

impl PauseMenu {
    /// A menu with this title, and no buttons yet.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            items: Vec::new(),
            keys: None,
            ink: Colour::hex(0xf1f3f5),
            paper: Colour::hex(0x161d2b),
            accent: Colour::hex(0x3b6fd4),
            shared: Vec::new(),
        }
    }

    /// Closes the menu.
    pub fn resume(self, label: impl Into<String>) -> Self {
        self.with(label, Choice::Resume)
    }

    /// Starts the whole game again, as [`Request::Restart`] does.
    pub fn restart(self, label: impl Into<String>) -> Self {
        self.with(label, Choice::Request(Request::Restart))
    }

    /// Writes the game to a slot among the player's [saves](crate::Saves). The menu says whether that worked.
    pub fn save(self, label: impl Into<String>, slot: impl Into<String>) -> Self {
        self.with(label, Choice::Request(Request::SaveSlot(slot.into())))
    }

    /// Loads the game in a slot, or says why it cannot.
    pub fn load(self, label: impl Into<String>, slot: impl Into<String>) -> Self {
        self.with(label, Choice::Request(Request::LoadSlot(slot.into())))
    }

    /// Switches between the full screen and a window.
    pub fn full_screen(self, label: impl Into<String>) -> Self {
        self.with(label, Choice::Control(Control::ToggleFullScreen))
    }

    /// Ends the run.
    pub fn quit(self, label: impl Into<String>) -> Self {
        self.with(label, Choice::Control(Control::Quit))
    }

    /// Closes the menu, and sends `message` to every object of the game that handles it.
    pub fn button<M: Message>(mut self, label: impl Into<String>, message: M) -> Self {
        self.shared.push(Shared::of::<M>());
        self.with(label, Choice::Tell(Tell::new(message)))
    }

    /// Sets the buttons that open and close the menu.
    pub fn opened_by(mut self, buttons: impl IntoIterator<Item = Button>) -> Self {
        self.keys = Some(buttons.into_iter().map(Button::normalised).collect());
        self
    }

    /// Sets the colours of the text, of the panel and of the chosen button.
    pub fn colours(self, ink: Colour, paper: Colour, accent: Colour) -> Self {
        Self { ink, paper, accent, ..self }
    }

    fn with(mut self, label: impl Into<String>, choice: Choice) -> Self {
        self.items.push(Item { label: label.into(), choice });
        self
    }

    pub(super) fn is_opened_by(&self, button: Button) -> bool {
        match &self.keys {
            Some(keys) => keys.contains(&button),
            None => matches!(button, Button::Escape | Button::Pad(_, PadButton::Start)),
        }
    }

    pub(crate) fn shared(&self) -> impl Iterator<Item = Shared> {
        self.shared.iter().copied()
    }

    /// Fails if `game` has no handler for a button's message.
    pub(crate) fn check(&self, game: &World) -> Result {
        for item in &self.items {
            if let Choice::Tell(tell) = &item.choice {
                tell.check(game)?;
            }
        }
        Ok(())
    }

    /// The menu's own world. It does not pause a game that is online, because the peers would stop too.
    pub(crate) fn into_game(self, is_online: bool) -> Game {
        Game::new("pause menu").spawn(Panel::new(self, !is_online)).draw(panel::draw).still_when(|_| true)
    }
}

impl std::fmt::Debug for PauseMenu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let labels: Vec<_> = self.items.iter().map(|item| &item.label).collect();
        f.debug_struct("PauseMenu")
            .field("title", &self.title)
            .field("buttons", &labels)
            .finish_non_exhaustive()
    }
}
