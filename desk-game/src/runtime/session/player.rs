//! From what a window sees to messages and controls.

use std::time::Duration;

use desk_core::{Rate, Time};
use desk_gpu::draw::Canvas;
use glam::DVec2;

use super::Session;
use super::hands::Hands;
use crate::app::input::{Button, PointerMoved, Translate, offer};
use crate::app::options::usable_refresh;
use crate::runtime::{Control, Signal};

pub(super) struct Player {
    size: [u32; 2],
    density: f64,
    is_visible: bool,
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

    pub fn canvas(&self) -> Canvas {
        Canvas::dense(self.size[0], self.size[1], self.density)
    }

    pub fn pointer(&self) -> Option<DVec2> {
        self.pixel.map(&self.hands.locate)
    }
}

impl Session {
    /// Takes in something that happened when the session's [`Clock`](crate::Clock) read `wall`.
    pub fn signal(&mut self, wall: Duration, signal: Signal) {
        if let Signal::Shown(took) = signal {
            self.adapter.presenting = took;
            return;
        }
        let now = self.stage.world.now();
        let stamp = self.stamp(wall);
        self.still_at = None;
        #[cfg(feature = "window")]
        if self.offer_inspector(signal, self.player.density) {
            return;
        }
        if let Signal::Pointer(pixel) = signal {
            self.player.pixel = Some(pixel);
        }
        self.menu.iter_mut().for_each(|menu| menu.take(wall, signal, self.player.pixel));
        let at = self.player.pointer().unwrap_or_default();
        match signal {
            Signal::Press(Button::Function(key @ 5..=8)) => {
                let pause = if self.pacer.is_paused { Control::Resume } else { Control::Pause };
                let [slower, faster] = [0.5, 2.0].map(|factor| Control::Speed(factor * self.pacer.speed));
                self.control(
                    [pause, Control::Step, slower, faster][usize::from(key - 5)],
                    wall,
                    stamp.max(now),
                );
            }
            Signal::Press(_) | Signal::Pointer(_)
                if self.menu.as_ref().is_some_and(|menu| menu.has_input) => {}
            Signal::Press(button) => self
                .player
                .hands
                .press(button, at, stamp, &self.stage.world)
                .into_iter()
                .for_each(|it| self.stage.press(stamp, it)),
            Signal::Release(button) => self.let_go(Some(button), wall),
            Signal::FocusLost => self.let_go(None, wall),
            Signal::Pointer(_) => {
                if !self.stage.is_online() {
                    offer(&self.stage.world, stamp, PointerMoved { at });
                }
            }
            Signal::Resized(width, height, density) => {
                (self.player.size, self.player.density) = ([width, height], density)
            }
            Signal::Visible(is_visible) => self.player.is_visible = is_visible,
            Signal::Refresh(rate) => {
                let rate =
                    self.options.refresh.or(Some(rate)).and_then(usable_refresh).unwrap_or(Rate::hz(60));
                if rate != self.pacer.refresh {
                    self.pacer.set_refresh(rate, wall);
                    self.adapter.set_refresh(rate);
                }
            }
            Signal::Control(control) => self.control(control, wall, stamp.max(now)),
            Signal::Exposed | Signal::Shown(_) => {}
        }
    }

    fn stamp(&mut self, wall: Duration) -> Time {
        if self.options.has_frames() { self.pacer.stamp(wall) } else { self.stage.world.now() }
    }

    /// Releases one button in the game, or all.
    pub(super) fn let_go(&mut self, which: Option<Button>, wall: Duration) {
        let (stamp, at) = (self.stamp(wall), self.player.pointer().unwrap_or_default());
        for release in self.player.hands.release(which, at, stamp, &self.stage.world) {
            self.stage.release(stamp, release);
        }
    }
}
