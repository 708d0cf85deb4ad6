//! A game as a process of an operating system, with a command line, standard streams and signals.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use super::{conclude, headless, interrupt};
use crate::app::{Game, Options, Report};
use crate::base::{Error, Result};

/// The command line, with the program's name first.
pub(super) fn begin() -> impl Iterator<Item = OsString> {
    std::env::args_os()
}

/// Prints the help, or what is wrong with the flags.
pub(super) fn refuse(refusal: &clap::Error) -> ExitCode {
    if !refusal.use_stderr() {
        refusal.exit();
    }
    // The refusal quotes the bad flag, and an `Error` makes that safe to print.
    eprint!("{}", Error::other(refusal));
    std::process::exit(refusal.exit_code())
}

pub(super) fn run(game: Game, options: Options) -> ExitCode {
    let _catching = interrupt::Catching::begin();
    let is_json = options.json;
    conclude(play(game, options), is_json)
}

pub(super) fn play(game: Game, mut options: Options) -> Result<Report> {
    if !options.headless {
        #[cfg(feature = "window")]
        if let Some(display) = crate::runtime::window::desktop::Display::open() {
            return display.play(game, options);
        }
        eprintln!("There is no display, so this run is headless.");
        options.headless = true;
    }
    headless::play(game, options)
}

pub(super) fn show_report(text: &str) -> Result {
    let written = std::io::stdout().write_all(text.as_bytes());
    written.map_err(|error| Error::other(format!("the report cannot be printed: {error}")))
}

pub(super) fn show_error(error: &Error) {
    // The terminal may have closed, and `eprintln` would then panic.
    let _ = writeln!(std::io::stderr(), "error: {error}");
}
