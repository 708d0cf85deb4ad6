//! Routes a window's signals to the inspector, the menu and the game.

use std::time::Duration;

use desk_core::{Rate, Time};
use desk_gpu::draw::Canvas;
use glam::DVec2;

use super::Session;
use super::hands::{Decoder, Surface};
use crate::app::{Control, Cursor, Game};
use crate::runtime::Signal;
use crate::runtime::pacer::refresh_or_default;

/// The state of the player's window.
pub(super) struct Player {
    pub surface: Surface,
    is_visible: bool,
    decoder: Decoder,
    /// The signals that wait while the world stands at a time that it has sought, each with the window as it was.
    /// An input that was stamped for that time would be wrong after the next seek.
    pub backlog: Vec<(Signal, Surface)>,
    /// The controls that are for the window, until they are taken.
    pub window_controls: Vec<Control>,
}

impl Player {
    pub fn new(game: &Game) -> Self {
        let cursor = Some(game.window.cursor).filter(|&cursor| cursor != Cursor::default());
        Self {
            surface: Surface::new(game.size),
            is_visible: true,
            decoder: Decoder::new(game.dead_zone),
            backlog: Vec::new(),
            window_controls: Vec::from_iter(cursor.map(Control::Cursor)),
        }
    }

    pub fn is_hidden(&self) -> bool {
        !self.is_visible || self.surface.size.contains(&0)
    }

    /// An empty canvas that fills the window.
    pub fn canvas(&self) -> Canvas {
        let [width, height] = self.surface.size;
        Canvas::dense(width, height, self.surface.density)
    }
}

impl Session {
    /// Takes in something that happened when the session's [`Clock`](crate::Clock) read `wall`.
    pub fn signal(&mut self, wall: Duration, signal: Signal) {
        if let Signal::Shown(took) = signal {
            self.meter.add_showing(took);
            return;
        }
        for signal in self.player.decoder.decode(signal) {
            self.route(wall, signal);
        }
    }

    /// The inspector sees each signal first, then the menu, and then the game.
    fn route(&mut self, wall: Duration, signal: Signal) {
        let stamp = self.stamp(wall);
        self.still_at = None;

        if self.game.has_debug_keys && self.offer_inspector(signal, self.player.surface.density) {
            return;
        }
        self.follow_window(signal, wall);
        if let Some(menu) = &mut self.menu {
            menu.take(wall, signal, self.player.surface);
        }
        let control = match signal {
            Signal::Control(control) => Some(control),
            Signal::Press(button) if self.game.has_debug_keys => self.control_for(button),
            _ => None,
        };
        match control {
            Some(control) => self.control(control, wall, stamp.max(self.stage.world.now())),
            None if self.menu_has_input() && is_the_players_doing(signal) => {}
            None => self.signal_game(signal, stamp),
        }
    }

    fn follow_window(&mut self, signal: Signal, wall: Duration) {
        match signal {
            Signal::Pointer(pixel) => self.player.surface.pixel = Some(pixel),
            Signal::Resized(width, height, density) => {
                self.player.surface.size = [width, height];
                self.player.surface.density = density;
            }
            Signal::Visible(is_visible) => self.player.is_visible = is_visible,
            Signal::Refresh(rate) => self.follow_monitor(rate, wall),
            _ => {}
        }
    }

    pub(super) fn signal_game(&mut self, signal: Signal, stamp: Time) {
        let surface = self.player.surface;
        if !self.stage.is_sought {
            let (hands, mut outlet) = self.stage.hands(stamp);
            hands.take(signal, surface, &mut outlet);
        } else if !matches!(signal, Signal::Pointer(_) | Signal::Exposed) {
            self.player.backlog.push((signal, surface));
        }
    }

    /// The pointer's place in the game's world.
    pub(super) fn pointer(&self) -> Option<DVec2> {
        self.stage.hands.pointer(self.player.surface)
    }

    /// Tells the game where the pointer is by the camera of the frame that has just been drawn.
    pub(super) fn follow_camera(&mut self) {
        if !self.pacer.is_paused && !self.menu_has_input() && !self.is_over() {
            let (hands, mut outlet) = self.stage.hands(self.stage.world.now());
            hands.follow(self.player.surface, &mut outlet);
        }
    }

    /// Releases what a world that has been loaded or sought believes to be held, and the player does not hold.
    pub(super) fn reconcile_hands(&mut self) {
        let (hands, mut outlet) = self.stage.hands(self.stage.world.now());
        hands.reconcile(self.player.surface, &mut outlet);
        for (signal, surface) in self.player.backlog.drain(..) {
            hands.take(signal, surface, &mut outlet);
        }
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

/// Whether a menu that has taken the input keeps this signal from the game.
fn is_the_players_doing(signal: Signal) -> bool {
    !matches!(signal, Signal::Resized(..) | Signal::Plugged(_) | Signal::Unplugged(_))
}
