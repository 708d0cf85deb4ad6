//! Pausing, stepping, changing speed and quitting, and the controls that are for the window.

use std::time::Duration;

use desk_core::Time;

use super::Session;
use crate::app::input::Button;
use crate::runtime::Control;

/// The world's clock runs at most this many times faster, or slower, than the wall clock.
const SPEED_LIMIT: f64 = 1024.0;
/// If nobody takes the window's controls, only this many of the last are kept.
const MOST_WINDOW_CONTROLS: usize = 64;

impl Session {
    /// Hands over the [`Control`]s for the window that have come since the last call: the full screen, the cursor
    /// and the input method. A loop that has its own window applies them after each turn.
    pub fn take_window_controls(&mut self) -> Vec<Control> {
        std::mem::take(&mut self.player.window_controls)
    }

    /// The control that a key stands for: F5 pauses or resumes, F6 steps, F7 slows down and F8 speeds up.
    pub(super) fn control_for(&self, button: Button) -> Option<Control> {
        match button {
            Button::Function(5) if self.pacer.is_paused => Some(Control::Resume),
            Button::Function(5) => Some(Control::Pause),
            Button::Function(6) => Some(Control::Step),
            Button::Function(7) => Some(Control::Speed(self.pacer.speed / 2.0)),
            Button::Function(8) => Some(Control::Speed(self.pacer.speed * 2.0)),
            _ => None,
        }
    }

    /// Applies a control at `wall`, when the world's clock reads `time`.
    pub(super) fn control(&mut self, control: Control, wall: Duration, mut time: Time) {
        if matches!(control, Control::Resume | Control::Step) {
            self.end_seek();
        }
        match control {
            Control::FullScreen(_)
            | Control::ToggleFullScreen
            | Control::Cursor(_)
            | Control::TextEntry(_) => {
                let waiting = &mut self.player.window_controls;
                waiting.push(control);
                waiting.drain(..waiting.len().saturating_sub(MOST_WINDOW_CONTROLS));
                return;
            }
            Control::Pause => self.pacer.is_paused = true,
            Control::Resume => self.pacer.is_paused = false,
            Control::Step => {
                self.pacer.is_paused = true;
                if let Some(next_event) = self.stage.world.next_deadline() {
                    time = time.max(next_event);
                }
            }
            Control::Speed(speed) if speed.is_nan() => {}
            Control::Speed(speed) => self.pacer.speed = speed.clamp(1.0 / SPEED_LIMIT, SPEED_LIMIT),
            Control::Quit if self.is_over() => {}
            Control::Quit => {
                self.stage.end = self.stage.world.now();
                self.is_cut_short = true;
            }
        }
        self.pacer.anchor(wall, time);
        self.still_at = None;
        self.send_sound();
    }
}
