//! Turns winit's events into signals.

use std::sync::Arc;

use desk_core::Rate;
use winit::event::WindowEvent;
use winit::window::Window;

use super::Signals;
use super::input::Devices;
use crate::runtime::Signal;

/// Watches one window on the main thread.
pub(super) struct Watcher {
    window: Arc<Window>,
    signals: Signals,
    devices: Devices,
}

impl Watcher {
    pub fn new(window: Arc<Window>, signals: Signals) -> Self {
        let watcher = Self { window, signals, devices: Devices::default() };
        watcher.send_size_and_refresh();
        watcher
    }

    pub fn take(&mut self, event: &WindowEvent) {
        for signal in self.devices.translate(event) {
            self.signals.send(signal);
        }
        match *event {
            WindowEvent::Focused(has_focus) => {
                let is_minimised = self.window.is_minimized() == Some(true);
                self.signals.send(Signal::Visible(!is_minimised));
                self.signals.send(if has_focus { Signal::Exposed } else { Signal::FocusLost });
            }
            WindowEvent::Occluded(is_hidden) => self.signals.send(Signal::Visible(!is_hidden)),
            WindowEvent::Resized(_) | WindowEvent::Moved(_) | WindowEvent::ScaleFactorChanged { .. } => {
                self.send_size_and_refresh();
            }
            WindowEvent::RedrawRequested => self.signals.send(Signal::Exposed),
            WindowEvent::CloseRequested => {
                self.signals.quit();
                // The run may still have to finish a costly instant and write its files.
                self.window.set_visible(false);
            }
            WindowEvent::Destroyed => self.signals.quit(),
            _ => {}
        }
    }

    fn send_size_and_refresh(&self) {
        let size = self.window.inner_size();
        self.signals.send(Signal::Resized(size.width, size.height, self.window.scale_factor()));
        let millihertz = self.window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        let hertz = f64::from(millihertz.unwrap_or(0)) / 1000.0;
        self.signals.send(Signal::Refresh(Rate::hz(hertz)));
    }
}
