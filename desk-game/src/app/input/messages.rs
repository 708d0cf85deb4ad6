//! The messages that the player's devices send.

use std::time::Duration;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Button;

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

/// The pointer moved in the world, because the player moved it or because the camera moved. Drawing can ask the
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

/// The pointer moved on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScreenPointerMoved {
    /// Where the pointer is now, in points from the top left.
    pub at: DVec2,
}

impl ScreenPointerMoved {
    /// A message for a script or a test to send.
    pub fn new(at: DVec2) -> Self {
        Self { at }
    }
}

/// The window has another size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScreenResized {
    /// Its width and height in points.
    pub size: DVec2,
}

impl ScreenResized {
    /// A message for a script or a test to send.
    pub fn new(size: DVec2) -> Self {
        Self { size }
    }
}

/// The wheel turned, or a touchpad scrolled. Each whole notch up or down is also a press of
/// [`Button::WheelUp`] or [`Button::WheelDown`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scrolled {
    /// How far, in notches. `y` is positive for the wheel turned up, and `x` for a scroll to the right.
    pub by: DVec2,
    /// Where the pointer was.
    pub at: DVec2,
}

impl Scrolled {
    /// A message for a script or a test to send.
    pub fn new(by: DVec2, at: DVec2) -> Self {
        Self { by, at }
    }
}

/// The player typed a character, in the keyboard's own layout. A key that is held repeats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Typed {
    /// The character. The only control character is [`BACKSPACE`](Self::BACKSPACE).
    pub character: char,
}

impl Typed {
    /// A message for a script or a test to send.
    pub fn new(character: char) -> Self {
        Self { character }
    }

    /// What the Backspace key types.
    pub const BACKSPACE: char = '\u{8}';

    /// Adds the character to `text`, or removes the last one for a backspace.
    pub fn edit(self, text: &mut String) {
        if self.character == Self::BACKSPACE {
            text.pop();
        } else {
            text.push(self.character);
        }
    }
}

/// How far a touch has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TouchPhase {
    /// The finger came down.
    Began,
    /// The finger moved, or the camera moved under it.
    Moved,
    /// The finger was lifted.
    Ended,
    /// The touch was taken away: by the system, by a menu, or by a load or a seek.
    Cancelled,
}

impl TouchPhase {
    pub(crate) fn is_over(self) -> bool {
        matches!(self, Self::Ended | Self::Cancelled)
    }
}

/// A finger touched the screen, moved or left it. The first finger down also moves the pointer and holds
/// [`Button::MouseLeft`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Touched {
    /// A number that the finger keeps while it is down.
    pub finger: u64,
    /// What the finger did.
    pub phase: TouchPhase,
    /// Where it is in the world.
    pub at: DVec2,
    /// Where it is in points from the top left.
    pub on_screen: DVec2,
}

impl Touched {
    /// A message for a script or a test to send.
    pub fn new(finger: u64, phase: TouchPhase, at: DVec2, on_screen: DVec2) -> Self {
        Self { finger, phase, at, on_screen }
    }
}

/// A gamepad was plugged in, or was there when the game began.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plugged {
    /// Its number, from 0.
    pub pad: u8,
}

impl Plugged {
    /// A message for a script or a test to send.
    pub fn new(pad: u8) -> Self {
        Self { pad }
    }
}

/// A gamepad was unplugged. Its buttons have been released.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unplugged {
    /// Its number, which the next pad to be plugged in may take.
    pub pad: u8,
}

impl Unplugged {
    /// A message for a script or a test to send.
    pub fn new(pad: u8) -> Self {
        Self { pad }
    }
}
