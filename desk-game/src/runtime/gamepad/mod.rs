//! Gamepads, through gilrs. `seats` turns its events into signals.
//!
//! gilrs's own dead zones are off, because the session applies the game's to real and injected sticks alike.

mod seats;
#[cfg(all(feature = "window", not(target_family = "wasm")))]
pub(super) mod watch;

use std::time::Duration;

use gilrs::ev::filter::{Filter, axis_dpad_to_button};
use gilrs::{Event, EventType, Gilrs, GilrsBuilder};
use seats::Seats;

use crate::runtime::Signal;

/// The system's gamepads, for a loop that drives a [`Session`](crate::Session) itself. A game's own window needs
/// nothing but the feature `gamepad`.
pub struct Gamepads {
    gilrs: Gilrs,
    seats: Seats,
    /// The signals of the pads that were there at the start.
    first_signals: Vec<Signal>,
}

impl Gamepads {
    /// Starts to watch for gamepads. If the system cannot do that, it prints one warning and returns `None`.
    pub fn open() -> Option<Self> {
        let builder = GilrsBuilder::new().with_force_feedback(false);
        let gilrs = builder.with_default_filters(false).set_update_state(false).build();
        let gilrs = gilrs.map_err(|error| eprintln!("warning: gamepads cannot be used: {error}")).ok()?;
        let mut seats = Seats::default();
        let present = gilrs.gamepads().map(|(id, _)| usize::from(id));
        let first_signals =
            present.flat_map(|device| seats.translate(device, EventType::Connected)).collect();
        Some(Self { gilrs, seats, first_signals })
    }

    /// The signals since the last call. It waits up to `patience` for the first, and with zero it never blocks.
    pub fn poll(&mut self, patience: Duration) -> Vec<Signal> {
        let mut signals = std::mem::take(&mut self.first_signals);
        if signals.is_empty() && !patience.is_zero() {
            let event = self.gilrs.next_event_blocking(Some(patience));
            signals.extend(self.translate(event));
        }
        while let Some(event) = self.gilrs.next_event() {
            signals.extend(self.translate(Some(event)));
        }
        signals
    }

    fn translate(&mut self, event: Option<Event>) -> Vec<Signal> {
        // Many pads report their directional pad as two axes.
        let Some(event) = event.filter_ev(&axis_dpad_to_button, &mut self.gilrs) else { return Vec::new() };
        self.gilrs.update(&event);
        self.seats.translate(event.id.into(), event.event)
    }
}

impl std::fmt::Debug for Gamepads {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gamepads").finish_non_exhaustive()
    }
}
