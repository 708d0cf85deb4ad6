//! The window's full screen, cursor, icon and input method.

use desk_gpu::draw::{Colour, Image};
use winit::window::{CursorIcon, Fullscreen, Icon, Window, WindowAttributes};

use crate::app::shipping::WindowSettings;
use crate::app::{Control, Cursor};

/// Adds the game's settings to those of a window that is about to open.
pub(super) fn attributes(settings: &WindowSettings, attributes: WindowAttributes) -> WindowAttributes {
    let icon = settings.icon.as_ref().and_then(icon);
    attributes.with_fullscreen(full_screen(settings.is_full_screen)).with_window_icon(icon)
}

/// Applies one of the session's controls for the window. On macOS, any thread but the main one would wait here.
pub(super) fn apply(window: &Window, control: Control) {
    match control {
        Control::FullScreen(is_on) => window.set_fullscreen(full_screen(is_on)),
        // The player may have left the full screen by the system's own means, so the window is asked.
        Control::ToggleFullScreen => window.set_fullscreen(full_screen(window.fullscreen().is_none())),
        Control::Cursor(cursor) => {
            window.set_cursor(cursor_icon(cursor));
            window.set_cursor_visible(cursor != Cursor::Hidden);
        }
        Control::TextEntry(is_on) => window.set_ime_allowed(is_on),
        _ => {}
    }
}

/// The monitor keeps its resolution.
fn full_screen(is_on: bool) -> Option<Fullscreen> {
    is_on.then_some(Fullscreen::Borderless(None))
}

fn cursor_icon(cursor: Cursor) -> CursorIcon {
    match cursor {
        Cursor::Arrow | Cursor::Hidden => CursorIcon::Default,
        Cursor::Hand => CursorIcon::Pointer,
        Cursor::Crosshair => CursorIcon::Crosshair,
        Cursor::Text => CursorIcon::Text,
    }
}

fn icon(image: &Image) -> Option<Icon> {
    Icon::from_rgba(image.pixels().flat_map(straight_rgba).collect(), image.width(), image.height()).ok()
}

/// A window system wants channels that are not multiplied by the opacity.
fn straight_rgba(colour: Colour) -> [u8; 4] {
    let [red, green, blue, alpha] = colour.to_premultiplied();
    let straight = |channel: u8| (u32::from(channel) * 255 / u32::from(alpha.max(1))).min(255) as u8;
    [straight(red), straight(green), straight(blue), alpha]
}
