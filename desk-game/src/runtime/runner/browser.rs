//! A game in a page, which stands in for the command line and the standard streams.

use std::process::ExitCode;

use super::{conclude, headless};
use crate::app::{Game, Options, Report};
use crate::base::{Error, Result, page, printable};

/// The command line, with the program's name first.
pub(super) fn begin() -> Vec<String> {
    // A panic cannot unwind here, so this is the last of the game's code to run.
    std::panic::set_hook(Box::new(|panic| {
        #[cfg(feature = "window")]
        crate::runtime::window::browser::rescue_journal();
        let message = printable(panic.payload_as_str().unwrap_or("the game panicked"));
        page::fail(&message, panic.location().map(ToString::to_string));
    }));
    page::command_line()
}

/// Shows the help, or what is wrong with the flags.
pub(super) fn refuse(refusal: &clap::Error) -> ExitCode {
    if refusal.use_stderr() {
        show_error(&Error::other(refusal));
        return ExitCode::FAILURE;
    }
    page::end(&refusal.to_string());
    ExitCode::SUCCESS
}

/// A game with frames has only begun when this returns, because the page must get its thread back.
pub(super) fn run(game: Game, options: Options) -> ExitCode {
    let is_json = options.json;
    #[cfg(feature = "window")]
    if !options.headless {
        wasm_bindgen_futures::spawn_local(async move {
            conclude(crate::runtime::window::browser::play(game, options).await, is_json);
        });
        return ExitCode::SUCCESS;
    }
    conclude(play(game, options), is_json)
}

pub(super) fn play(game: Game, options: Options) -> Result<Report> {
    if options.has_frames() {
        return Err(Error::other(
            "a browser cannot wait for a game that follows the clock; call `run` with the feature `window`, \
             and without --realtime",
        ));
    }
    headless::play(game, options)
}

pub(super) fn show_report(text: &str) -> Result {
    page::end(text);
    Ok(())
}

pub(super) fn show_error(error: &Error) {
    page::fail(&error.to_string(), None);
}
