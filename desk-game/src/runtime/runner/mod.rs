//! From a command line to a report: reads the flags, plays in a window or headless, and prints the result.
//!
//! A build has one *edge*, which says what a command line and printing are: `process` or `browser`.

#[cfg(target_family = "wasm")]
mod browser;
mod headless;
pub(crate) mod interrupt;
#[cfg(not(target_family = "wasm"))]
mod process;

use std::process::ExitCode;

#[cfg(target_family = "wasm")]
use browser as edge;
use clap::Parser;
#[cfg(not(target_family = "wasm"))]
use process as edge;

use crate::app::{Game, Options, Report};
use crate::base::Result;

const KEYS: &str =
    "In a window, F1 opens the inspector, F5 pauses, F6 steps, F7 slows down and F8 speeds up.";

#[derive(Parser)]
#[command(about = None, allow_negative_numbers = true, after_help = KEYS)]
struct CommandLine<F: clap::Args> {
    #[command(flatten)]
    own: F,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct NoFlags {}

/// As [`Game::run`], for a game with flags of its own, which it declares with `#[derive(clap::Args)]`.
/// `make` may also change the options.
pub fn run<F: clap::Args>(make: impl FnOnce(F, &mut Options) -> Result<Game>) -> ExitCode {
    let CommandLine { own, mut options } = match CommandLine::<F>::try_parse_from(edge::begin()) {
        Ok(command_line) => command_line,
        Err(refusal) => return edge::refuse(&refusal),
    };
    match make(own, &mut options) {
        Ok(game) => edge::run(game, options),
        Err(error) => conclude(Err(error), options.json),
    }
}

/// Shows the report or the error of a run that has ended.
fn conclude(outcome: Result<Report>, is_json: bool) -> ExitCode {
    let text = outcome.map(|report| if is_json { report.to_json() + "\n" } else { report.to_string() });
    match text.and_then(|text| edge::show_report(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            edge::show_error(&error);
            ExitCode::FAILURE
        }
    }
}

impl Game {
    /// Plays the game as the command line says, prints the report or the error, and gives `main` its result.
    /// Ctrl-C and SIGTERM end the run as closing its window does. For flags of its own, a game uses [`run`].
    ///
    /// In a browser this returns at once, and the game goes on after `main` has ended.
    pub fn run(self) -> ExitCode {
        run(|NoFlags {}, _| Ok(self))
    }

    /// Plays the game to its end, after which another game can be played. Unlike [`run`](Self::run), this leaves
    /// signals to the caller. In a browser it can play only a headless game.
    pub fn play(self, options: Options) -> Result<Report> {
        edge::play(self, options)
    }
}
