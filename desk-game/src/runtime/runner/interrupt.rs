//! Ctrl-C, SIGTERM and the closing of the terminal, which end a run as closing its window does.
//!
//! Signals belong to the process, so this state is global. Only [`run`](super::run), which stands for a whole
//! `main`, catches them.
//!
//! Invariant: a signal can always end the process. Outside a run it does so at once, and so does a later signal
//! when the run has not ended by itself.
#![cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page has no signals"))]

use std::io::Write;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use desk_core::platform::Instant;

/// Signals this close together count as one. `timeout` sends one to the process and another to its group.
const SAME_REQUEST: Duration = Duration::from_secs(1);

struct State {
    is_catching: bool,
    /// When the run was first asked to end.
    requested: Option<Instant>,
    listener: Option<Box<dyn FnOnce() + Send>>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State { is_catching: false, requested: None, listener: None });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Signals are caught for as long as this lives.
pub(super) struct Catching(());

impl Catching {
    pub fn begin() -> Self {
        static INSTALL: Once = Once::new();
        state().is_catching = true;
        INSTALL.call_once(|| {
            if let Err(error) = install() {
                eprintln!("warning: Ctrl-C will end this run without writing its files: {error}");
            }
        });
        Self(())
    }
}

impl Drop for Catching {
    fn drop(&mut self) {
        *state() = State { is_catching: false, requested: None, listener: None };
    }
}

/// Calls `quit` when the run is asked to end, or now if it has been already.
pub(crate) fn on_request(quit: impl FnOnce() + Send + 'static) {
    let mut state = state();
    if state.requested.is_some() {
        quit();
    } else if state.is_catching {
        state.listener = Some(Box::new(quit));
    }
}

/// Passes a signal on to the run. Returns `false` if the signal should end the process instead.
pub(crate) fn catch() -> bool {
    let mut state = state();
    if !state.is_catching {
        return false;
    }
    if let Some(first) = state.requested {
        return first.elapsed() < SAME_REQUEST;
    }
    state.requested = Some(Instant::now());
    // Ctrl-C may also have ended the reader of this stream, and `eprintln` would then panic.
    let _ = writeln!(std::io::stderr(), "Ending the run. Press Ctrl-C again to quit without its files.");
    if let Some(quit) = state.listener.take() {
        quit();
    }
    true
}

#[cfg(unix)]
fn install() -> std::io::Result<()> {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    // A run under `nohup` must outlive its terminal, and `nohup` leaves it no stream to one.
    if std::io::stdin().is_terminal() || std::io::stdout().is_terminal() || std::io::stderr().is_terminal() {
        signals.add_signal(SIGHUP)?;
    }
    std::thread::Builder::new().name("desk-signals".to_owned()).spawn(move || {
        for signal in signals.forever() {
            if !catch() {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    })?;
    Ok(())
}

#[cfg(windows)]
use crate::runtime::windows::watch_console as install;

#[cfg(not(any(unix, windows)))]
fn install() -> std::io::Result<()> {
    Ok(())
}
