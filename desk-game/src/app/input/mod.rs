//! What the player does, as messages.
//!
//! Each message goes to every object that has a handler for it. It is stamped with the moment at which it
//! happened, not with a frame. Positions are in the units of the last frame's [camera](crate::draw::Canvas::look).

mod actions;

use std::fmt;
use std::time::Duration;

pub(crate) use actions::{Actions, Translate};
pub use actions::{Bindings, Pressed, Released};
use desk_core::{Message, Time, World};
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// Broadcasts an input of the player's if any kind handles it, so that `--strict` accepts a game that does not.
pub(crate) fn offer<M: Message>(world: &World, stamp: Time, message: M) {
    if world.handles::<M>() {
        world.door().broadcast(stamp, message);
    }
}

/// A key or a mouse button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named after its key")]
pub enum Button {
    /// The key that types this lower-case letter, digit or sign on a US keyboard, whatever the layout.
    /// [`Bindings`] also take an upper-case letter.
    Key(char),
    /// F1 and so on.
    Function(u8),
    Space,
    Enter,
    Escape,
    Tab,
    Backspace,
    Delete,
    Shift,
    Control,
    Alt,
    Left,
    Right,
    Up,
    Down,
    MouseLeft,
    MouseRight,
    MouseMiddle,
    /// One notch of the wheel upwards. It is released at once.
    WheelUp,
    /// One notch of the wheel downwards. It is released at once.
    WheelDown,
    Home,
    End,
    PageUp,
    PageDown,
    Insert,
    /// The key of the numeric pad that types this digit, or one of `+ - * / .`.
    Numpad(char),
}

impl Button {
    /// The button as a window reports it. Keys have no case, so `Key('W')` stands for `Key('w')`.
    pub(crate) fn normalised(self) -> Self {
        match self {
            Self::Key(key) => Self::Key(key.to_ascii_lowercase()),
            other => other,
        }
    }
}

/// The button's name as a menu would show it: `N`, `F5`, `Space`.
impl fmt::Display for Button {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.to_uppercase().fmt(f),
            Self::Function(number) => write!(f, "F{number}"),
            Self::Numpad(key) => write!(f, "Numpad {key}"),
            other => fmt::Debug::fmt(other, f),
        }
    }
}

/// A button went down. A key that is held does not repeat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Press {
    /// Which button.
    pub button: Button,
    /// Where the pointer was.
    pub at: DVec2,
}

impl Press {
    /// A press, for a script or a test to send.
    pub fn new(button: Button, at: DVec2) -> Self {
        Self { button, at }
    }
}

/// A button came up, or the window lost the focus while it was down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Release {
    /// Which button.
    pub button: Button,
    /// Where the pointer was.
    pub at: DVec2,
    /// How long it was down, on the world's clock.
    pub held: Duration,
}

impl Release {
    /// A release, for a script or a test to send.
    pub fn new(button: Button, at: DVec2, held: Duration) -> Self {
        Self { button, at, held }
    }
}

/// The pointer moved. It is sent only if some kind handles it; drawing can ask the
/// [view](crate::View::pointer) instead.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PointerMoved {
    /// Where the pointer is now.
    pub at: DVec2,
}

impl PointerMoved {
    /// A move, for a script or a test to send.
    pub fn new(at: DVec2) -> Self {
        Self { at }
    }
}
