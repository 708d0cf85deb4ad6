//! The names of keys, of the mouse's buttons and of the gamepads' buttons.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A key, or a button of the mouse or of a gamepad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named after its key")]
pub enum Button {
    /// The key that types this lower-case letter, digit or sign on a US keyboard, whatever the layout.
    /// [`Bindings`](super::Bindings) also take what that key types with Shift, such as `W` or `+`.
    Key(char),
    /// F1 to F24.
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
    /// A button of the gamepad with this number. A pad gets the lowest free number when it is plugged in.
    Pad(u8, PadButton),
}

impl Button {
    /// The button as a window reports it. A key is one button with or without Shift.
    pub(crate) fn normalised(self) -> Self {
        match self {
            Self::Key(' ') => Self::Space,
            Self::Key('\n' | '\r') => Self::Enter,
            Self::Key('\t') => Self::Tab,
            Self::Key(key) => Self::Key(without_shift(key)),
            other => other,
        }
    }
}

/// What the key of `character` types on a US keyboard without Shift.
fn without_shift(character: char) -> char {
    const SHIFTED: &str = r#"~!@#$%^&*()_+{}|:"<>?"#;
    const PLAIN: &[u8] = br"`1234567890-=[]\;',./";
    SHIFTED.find(character).map_or(character.to_ascii_lowercase(), |place| PLAIN[place].into())
}

/// The button's name as a menu would show it: `N`, `F5`, `Space`, and `Pad 1 Start` for pad number 0.
impl fmt::Display for Button {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.to_uppercase().fmt(f),
            Self::Function(number) => write!(f, "F{number}"),
            Self::Numpad(key) => write!(f, "Numpad {key}"),
            Self::Pad(pad, button) => write!(f, "Pad {} {button:?}", u16::from(*pad) + 1),
            other => fmt::Debug::fmt(other, f),
        }
    }
}

/// A button of a gamepad, or one direction of a stick. The four buttons on the right are named by their places:
/// `South` is A on an Xbox pad, and the cross on a PlayStation pad.
///
/// The triggers and the sticks' directions have a [strength](super::ReadInput::strength) from 0 to 1. Each goes
/// down at a strength of 0.5, and comes up below 0.4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named after its button")]
pub enum PadButton {
    South,
    East,
    West,
    North,
    /// Left on the directional pad.
    Left,
    Right,
    Up,
    Down,
    LeftShoulder,
    RightShoulder,
    LeftTrigger,
    RightTrigger,
    Select,
    Start,
    /// The button with the maker's mark.
    Mode,
    /// The left stick, pressed in.
    LeftStickClick,
    RightStickClick,
    LeftStickLeft,
    LeftStickRight,
    LeftStickUp,
    LeftStickDown,
    RightStickLeft,
    RightStickRight,
    RightStickUp,
    RightStickDown,
}

/// One of a gamepad's two sticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named after its side")]
pub enum Stick {
    Left,
    Right,
}

impl Stick {
    /// The stick's directions: left, right, down and up.
    pub(crate) fn directions(self) -> [PadButton; 4] {
        use PadButton::*;
        match self {
            Self::Left => [LeftStickLeft, LeftStickRight, LeftStickDown, LeftStickUp],
            Self::Right => [RightStickLeft, RightStickRight, RightStickDown, RightStickUp],
        }
    }
}
