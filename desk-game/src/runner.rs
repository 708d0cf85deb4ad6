//! From a command line to a report.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::{Clock, Game, Options, Report, Result};

#[derive(Parser)]
#[command(about = None, allow_negative_numbers = true, after_help = "In a window, F1 opens the inspector, F5 pauses, F6 steps, F7 slows down and F8 speeds up.")]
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
    let CommandLine { own, mut options } = CommandLine::<F>::parse();
    let outcome = make(own, &mut options).and_then(|game| play(game, options.clone()));
    let text = outcome.map(|report| if options.json { report.to_json() + "\n" } else { report.to_string() });
    match text.map(|text| std::io::stdout().write_all(text.as_bytes())) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => eprintln!("error: the report cannot be printed: {error}"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

pub(crate) fn run_plain(game: Game) -> ExitCode {
    run(|NoFlags {}, _| Ok(game))
}

pub(crate) fn play(game: Game, mut options: Options) -> Result<Report> {
    if !options.headless {
        #[cfg(feature = "window")]
        if let Some(display) = crate::window::Display::open() {
            return display.play(game, options);
        }
        eprintln!("There is no display, so this run is headless.");
        options.headless = true;
    }
    let clock = Clock::real();
    let mut session = game.start(options, clock.clone())?;
    while let Some(time) = session.next_turn() {
        clock.sleep_until(time);
        session.turn()?;
        session.take_picture();
    }
    session.finish()
}
