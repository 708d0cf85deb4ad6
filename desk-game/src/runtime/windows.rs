//! The ways in which Windows ends a program that neither winit nor a signal reports: closing its console, logging
//! off and shutting down.
//!
//! Windows ends the process as soon as the program's handler returns. So each handler asks the run to end, and then
//! waits for its files.
#![allow(unsafe_code)]

use std::io;

use windows_sys::Win32::Foundation::{BOOL, FALSE, TRUE};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

use super::runner::interrupt;

/// Passes Ctrl-C, and the closing of the console, to [`interrupt`].
pub(super) fn watch_console() -> io::Result<()> {
    // SAFETY: the handler is a plain function with the signature that Windows asks for, and lives as long as the
    // process.
    let is_installed = unsafe { SetConsoleCtrlHandler(Some(on_console_event), TRUE) } != FALSE;
    if is_installed { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Runs on a thread that Windows makes for it. `FALSE` leaves the event to the usual handler, which ends the process.
extern "system" fn on_console_event(event: u32) -> BOOL {
    if !interrupt::catch() {
        return FALSE;
    }
    if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        // The main thread ends the process when the run is over. Failing that, Windows does after a few seconds.
        loop {
            std::thread::park();
        }
    }
    TRUE
}

#[cfg(feature = "window")]
pub(super) use logoff::watch_logoff;

/// A program that has a window hears of a logoff or a shutdown only through that window.
#[cfg(feature = "window")]
mod logoff {
    use std::cell::Cell;

    use windows_sys::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
    use windows_sys::Win32::UI::Shell::{DefSubclassProc, SetWindowSubclass};
    use windows_sys::Win32::UI::WindowsAndMessaging::WM_ENDSESSION;
    use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
    use winit::window::Window;

    thread_local! {
        static END_RUN: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
    }

    /// Has `end_run` called before a logoff or a shutdown. It must return only when the files are written.
    pub fn watch_logoff(window: &Window, end_run: impl FnOnce() + 'static) {
        let Ok(RawWindowHandle::Win32(handle)) = window.window_handle().map(|handle| handle.as_raw()) else {
            return;
        };
        END_RUN.set(Some(Box::new(end_run)));
        // SAFETY: winit gives the handle of a live window only on the thread that owns it, as this call requires. The
        // procedure is a plain function, and is given no data that could dangle.
        unsafe { SetWindowSubclass(handle.hwnd.get(), Some(on_message), 0, 0) };
    }

    unsafe extern "system" fn on_message(
        window: HWND,
        message: u32,
        first: WPARAM,
        second: LPARAM,
        _id: usize,
        _data: usize,
    ) -> LRESULT {
        let is_session_ending = message == WM_ENDSESSION && first != 0;
        if is_session_ending && let Some(end_run) = END_RUN.take() {
            end_run();
        }
        // SAFETY: the message is passed on just as Windows gave it, from within the subclass's procedure.
        unsafe { DefSubclassProc(window, message, first, second) }
    }
}
