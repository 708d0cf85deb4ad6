//! Turns a window's signals into the game's inputs and controls.

use std::time::Duration;

use desk_core::{Rate, Time};
use desk_gpu::draw::Canvas;
use glam::DVec2;

use super::Session;
use super::hands::Hands;
use crate::app::input::{Button, PointerMoved, Translate, offer};
use crate::runtime::Signal;
use crate::runtime::pacer::refresh_or_default;

/// The state of the player's window, pointer and buttons.
pub(super) struct Player {
    /// The window's width and height in pixels.
    size: [u32; 2],
    /// Pixels to a point.
    density: f64,
    is_visible: bool,
    /// The pixel under the pointer, once the pointer has moved.
    pub pixel: Option<DVec2>,
    pub hands: Hands,
}

impl Player {
    pub fn new(size: [u32; 2], actions: Vec<Box<dyn Translate>>) -> Self {
        Self { size, density: 1.0, is_visible: true, pixel: None, hands: Hands::new(actions) }
    }

    pub fn is_hidden(&self) -> bool {
        !self.is_visible || self.size.contains(&0)
    }

    /// An empty canvas that fills the window.
    pub fn canvas(&self) -> Canvas {
        let [width, height] = self.size;
        Canvas::dense(width, height, self.density)
    }

    /// The pointer's place in the game's world.
    pub fn pointer(&self) -> Option<DVec2> {
        self.pixel.map(&self.hands.locate)
    }
}

impl Session {
    /// Takes in something that happened when the session's [`Clock`](crate::Clock) read `wall`.
    pub fn signal(&mut self, wall: Duration, signal: Signal) {
        if let Signal::Shown(took) = signal {
            self.meter.add_showing(took);
            return;
        }
        let stamp = self.stamp(wall);
        self.still_at = None;

        // The inspector sees each signal first, then the menu, and then the game.
        #[cfg(feature = "window")]
        if self.offer_inspector(signal, self.player.density) {
            return;
        }
        if let Signal::Pointer(pixel) = signal {
            self.player.pixel = Some(pixel);
        }
        if let Some(menu) = &mut self.menu {
            menu.take(wall, signal, self.player.pixel);
        }
        self.signal_game(signal, wall, stamp);
    }

    fn signal_game(&mut self, signal: Signal, wall: Duration, stamp: Time) {
        let control_time = stamp.max(self.stage.world.now());
        match signal {
            Signal::Press(button) => match self.control_for(button) {
                Some(control) => self.control(control, wall, control_time),
                None => self.press_in_game(button, stamp),
            },
            Signal::Release(button) => self.release_in_game(Some(button), wall),
            Signal::FocusLost => self.release_in_game(None, wall),
            Signal::Pointer(_) => self.move_pointer_in_game(stamp),
            Signal::Resized(width, height, density) => {
                self.player.size = [width, height];
                self.player.density = density;
            }
            Signal::Visible(is_visible) => self.player.is_visible = is_visible,
            Signal::Refresh(rate) => self.follow_monitor(rate, wall),
            Signal::Control(control) => self.control(control, wall, control_time),
            Signal::Exposed | Signal::Shown(_) => {}
        }
    }

    fn menu_has_input(&self) -> bool {
        self.menu.as_ref().is_some_and(|menu| menu.has_input)
    }

    fn press_in_game(&mut self, button: Button, stamp: Time) {
        if self.menu_has_input() {
            return;
        }
        let at = self.player.pointer().unwrap_or_default();
        if let Some(press) = self.player.hands.press(button, at, stamp, &self.stage.world) {
            self.stage.press(stamp, press);
        }
    }

    /// Releases one button in the game, or every button if `which` is `None`.
    pub(super) fn release_in_game(&mut self, which: Option<Button>, wall: Duration) {
        let stamp = self.stamp(wall);
        let at = self.player.pointer().unwrap_or_default();
        for release in self.player.hands.release(which, at, stamp, &self.stage.world) {
            self.stage.release(stamp, release);
        }
    }

    fn move_pointer_in_game(&mut self, stamp: Time) {
        // Only buttons are sent to peers, so an online game never sees the pointer move.
        if self.menu_has_input() || self.stage.is_online() {
            return;
        }
        let at = self.player.pointer().unwrap_or_default();
        offer(&self.stage.world, stamp, PointerMoved { at });
    }

    /// Makes frames at the monitor's rate, unless `--refresh` has set another.
    fn follow_monitor(&mut self, monitor_rate: Rate, wall: Duration) {
        let rate = refresh_or_default(self.options.refresh.or(Some(monitor_rate)));
        if rate != self.pacer.refresh {
            self.pacer.set_refresh(rate, wall);
            self.adapter.set_refresh(rate);
        }
    }
}
