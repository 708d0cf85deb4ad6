//! A game in a window. `app` handles winit's events, which `events` and `input` turn into signals, and `output` puts
//! pictures on the window.
//!
//! Whatever blocks or needs a thread is in the *edge*, of which a build has one: `desktop` or `browser`. Each is a
//! host of the loop in `runtime/driver.rs`.
//!
//! Invariant: a signal is stamped with the time at which it happened, however slow a frame is.

mod app;
#[cfg(target_family = "wasm")]
pub(super) mod browser;
#[cfg(not(target_family = "wasm"))]
pub(super) mod desktop;
mod events;
mod input;
mod output;
mod shipping;

use std::time::Duration;

#[cfg(target_family = "wasm")]
use browser as edge;
use crossbeam_channel::{Receiver, Sender};
#[cfg(not(target_family = "wasm"))]
use desktop as edge;

use crate::app::Control;
use crate::base::Clock;
use crate::runtime::{Session, Signal};

/// Anything can use the world's door without signalling, so the loop wakes at least this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// A signal, with the time at which it happened.
struct Stamped {
    wall: Duration,
    signal: Signal,
}

/// Stamps signals and passes them to the loop.
#[derive(Clone)]
struct Signals {
    clock: Clock,
    sender: Sender<Stamped>,
}

/// The signals that the loop has not yet taken.
struct Inbox {
    clock: Clock,
    receiver: Receiver<Stamped>,
}

impl Signals {
    fn new(clock: &Clock) -> (Self, Inbox) {
        let (sender, receiver) = crossbeam_channel::unbounded();
        (Self { clock: clock.clone(), sender }, Inbox { clock: clock.clone(), receiver })
    }

    fn send(&self, signal: Signal) {
        // Once the session has ended, nobody listens.
        let _ = self.sender.send(Stamped { wall: edge::time_of_event(&self.clock), signal });
        edge::wake_loop();
    }

    fn quit(&self) {
        self.send(Signal::Control(Control::Quit));
    }
}

impl Inbox {
    /// How long the loop may sleep, if its next turn is due at `wake`.
    fn sleep_before(&self, wake: Option<Duration>) -> Duration {
        wake.map_or(LONGEST_SLEEP, |wake| wake.saturating_sub(self.clock.now()).min(LONGEST_SLEEP))
    }

    fn deliver(&self, session: &mut Session) {
        for Stamped { wall, signal } in self.receiver.try_iter() {
            session.signal(wall, signal);
        }
    }
}
