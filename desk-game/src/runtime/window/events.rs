//! Turns winit's events into signals.

use std::sync::Arc;
use std::time::Duration;

use desk_core::Rate;
use desk_core::platform::Instant;
use winit::event::WindowEvent;
use winit::event_loop::ControlFlow;
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::{Window, WindowId};

use super::Signals;
use super::input::Devices;
use crate::runtime::Signal;

/// Wayland says which monitor a window is on only once the window is shown, and winit has no event for that.
const MONITOR_POLL: Duration = Duration::from_millis(200);

/// Watches one window on the main thread.
pub(super) struct Watcher {
    window: Arc<Window>,
    signals: Signals,
    devices: Devices,
    /// The monitor's rate as last sent.
    millihertz: Option<u32>,
    /// When to look at the monitor again, where no event tells of a change.
    next_poll: Option<Instant>,
    is_occluded: bool,
}

impl Watcher {
    pub fn new(window: Arc<Window>, signals: Signals) -> Self {
        let is_wayland =
            window.window_handle().is_ok_and(|handle| matches!(handle.as_raw(), RawWindowHandle::Wayland(_)));
        let next_poll = is_wayland.then(Instant::now);
        let mut watcher = Self {
            window,
            signals,
            devices: Devices::default(),
            millihertz: None,
            next_poll,
            is_occluded: false,
        };
        watcher.send_size();
        watcher.send_refresh();
        watcher
    }

    pub fn window_id(&self) -> WindowId {
        self.window.id()
    }

    pub fn take(&mut self, event: &WindowEvent) {
        for signal in self.devices.translate(event) {
            self.signals.send(signal);
        }
        match *event {
            WindowEvent::Focused(has_focus) => {
                self.is_occluded &= !has_focus;
                self.send_visibility();
                if !has_focus {
                    self.signals.send(Signal::FocusLost);
                }
            }
            WindowEvent::Occluded(is_occluded) => {
                self.is_occluded = is_occluded;
                self.send_visibility();
            }
            WindowEvent::Resized(_) | WindowEvent::Moved(_) | WindowEvent::ScaleFactorChanged { .. } => {
                self.send_size();
                self.send_refresh();
                // This is all that Windows says of a window that is restored without the focus.
                self.send_visibility();
            }
            WindowEvent::RedrawRequested => self.send_visibility(),
            WindowEvent::CloseRequested => {
                self.signals.quit();
                // The run may still have to finish a costly instant and write its files.
                self.hide();
            }
            WindowEvent::Destroyed => self.signals.quit(),
            _ => {}
        }
    }

    pub fn hide(&self) {
        self.window.set_visible(false);
    }

    /// Looks for what no event tells of, and says when to look again.
    pub fn poll(&mut self) -> ControlFlow {
        if self.next_poll.is_some_and(|time| time <= Instant::now()) {
            self.send_refresh();
            self.next_poll = Some(Instant::now() + MONITOR_POLL);
        }
        self.next_poll.map_or(ControlFlow::Wait, ControlFlow::WaitUntil)
    }

    /// Also has a still picture drawn again, as every signal does.
    fn send_visibility(&self) {
        let is_minimised = self.window.is_minimized() == Some(true);
        self.signals.send(Signal::Visible(!is_minimised && !self.is_occluded));
    }

    fn send_size(&self) {
        let size = self.window.inner_size();
        self.signals.send(Signal::Resized(size.width, size.height, self.window.scale_factor()));
    }

    /// A window that is on no monitor, as a hidden one may be, keeps its rate.
    fn send_refresh(&mut self) {
        let monitor = self.window.current_monitor();
        let Some(millihertz) = monitor.and_then(|monitor| monitor.refresh_rate_millihertz()) else { return };
        if self.millihertz.replace(millihertz) != Some(millihertz) {
            self.signals.send(Signal::Refresh(refresh_rate(millihertz, cfg!(windows))));
        }
    }
}

/// Windows gives rates in whole hertz, rounded down. So it says 59 for television's 60000/1001, and likewise for
/// the other multiples of 24 and 30.
fn refresh_rate(millihertz: u32, is_rounded_down: bool) -> Rate {
    let round_rate = millihertz / 1000 + 1;
    let is_television = round_rate.is_multiple_of(24) || round_rate.is_multiple_of(30);
    if is_rounded_down && is_television {
        Rate::hz(f64::from(round_rate) * 1000.0 / 1001.0)
    } else {
        Rate::hz(f64::from(millihertz) / 1000.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_that_windows_has_rounded_down_is_restored() {
        let hertz =
            |millihertz, is_rounded_down| format!("{:.3}", refresh_rate(millihertz, is_rounded_down).as_hz());
        let restored = [23, 59, 60, 75, 119, 143, 144, 165].map(|whole| hertz(1000 * whole, true));
        assert_eq!(
            restored,
            ["23.976", "59.940", "60.000", "75.000", "119.880", "143.856", "144.000", "165.000"]
        );
        assert_eq!(hertz(59_950, false), "59.950");
    }
}
