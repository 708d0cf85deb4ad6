//! What a window tells a running game.

use std::time::Duration;

use desk_core::Rate;
use glam::DVec2;

use crate::app::input::{Button, Stick, TouchPhase};
use crate::runtime::Control;

/// Something that happened outside a [`Session`](crate::Session).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Signal {
    /// A button went down.
    Press(Button),
    /// A button came up.
    Release(Button),
    /// The pointer moved to this pixel.
    Pointer(DVec2),
    /// The window lost the focus, so every button counts as released.
    FocusLost,
    /// The window has this width and height in pixels, and this many pixels to a point.
    Resized(u32, u32, f64),
    /// The window can or cannot be seen.
    Visible(bool),
    /// The picture has to be drawn again.
    Exposed,
    /// The monitor has this refresh rate. A rate that makes no sense counts as 60 Hz.
    Refresh(Rate),
    /// A frame took this long to draw on the screen.
    Shown(Duration),
    /// The player asked to pause, step, change the speed or quit.
    Control(Control),
    /// The wheel turned by this many notches: `x` to the right, and `y` up.
    Scroll(DVec2),
    /// A character was typed.
    Typed(char),
    /// The finger with this number touched this pixel, moved to it or left it.
    Touch(u64, TouchPhase, DVec2),
    /// A stick of the gamepad with this number is here, before any dead zone: from -1 to 1, with `y` up.
    Stick(u8, Stick, DVec2),
    /// A trigger is pulled this far, from 0 to 1, before any dead zone.
    Tilt(Button, f64),
    /// The gamepad with this number was plugged in.
    Plugged(u8),
    /// The gamepad with this number was unplugged.
    Unplugged(u8),
}
