//! The thread that passes on the gamepads' signals as they come, so that their stamps are exact.

use std::sync::Arc;
use std::time::Duration;

use super::Gamepads;
use crate::runtime::Signal;

/// How long the thread may outlive its game.
const PATIENCE: Duration = Duration::from_millis(250);

/// The thread ends when this is dropped.
#[must_use]
pub(crate) struct Watch {
    _is_alive: Arc<()>,
}

/// Calls `send` with each signal of any gamepad.
pub(crate) fn start(send: impl Fn(Signal) + Send + 'static) -> Watch {
    let is_alive = Arc::new(());
    let watch = Arc::downgrade(&is_alive);
    let run = move || {
        let Some(mut gamepads) = Gamepads::open() else { return };
        while watch.strong_count() > 0 {
            gamepads.poll(PATIENCE).into_iter().for_each(&send);
        }
    };
    if let Err(error) = std::thread::Builder::new().name("desk-gamepads".to_owned()).spawn(run) {
        eprintln!("warning: gamepads cannot be used: {error}");
    }
    Watch { _is_alive: is_alive }
}
