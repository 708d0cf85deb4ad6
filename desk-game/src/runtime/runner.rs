//! From a command line to a report.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::app::{Game, Loop, Options, Report};
use crate::base::{Clock, Error, Result};
use crate::runtime::Session;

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

impl Game {
    /// Plays it as the command line says, prints the report or the error, and gives `main` its result.
    /// For flags of its own, a game uses [`run`].
    pub fn run(self) -> ExitCode {
        run(|NoFlags {}, _| Ok(self))
    }

    /// Plays it to the end.
    pub fn play(self, options: Options) -> Result<Report> {
        play(self, options)
    }
}

fn play(mut game: Game, mut options: Options) -> Result<Report> {
    if !options.headless {
        #[cfg(feature = "window")]
        if let Some(display) = crate::runtime::window::Display::open() {
            return display.play(game, options);
        }
        eprintln!("There is no display, so this run is headless.");
        options.headless = true;
    }
    let (clock, show) = (Clock::real(), game.show.take());
    let is_serial = options.loop_model == Loop::Serial;
    let mut session = game.start(options, clock.clone())?;
    match show {
        Some(mut show) if !is_serial => std::thread::scope(|scope| {
            let feed = session.feed();
            let screen =
                std::thread::Builder::new().name("desk-screen".to_owned()).spawn_scoped(scope, move || {
                    while let Some(picture) = feed.next() {
                        show(picture);
                        feed.shown();
                    }
                });
            screen.map_err(|error| Error::other(format!("the screen's thread cannot start: {error}")))?;
            drive(session, &clock, |_| {})
        }),
        mut show => drive(session, &clock, |session| {
            session.take_picture().zip(show.as_mut()).into_iter().for_each(|(picture, show)| show(picture))
        }),
    }
}

fn drive(mut session: Session, clock: &Clock, mut after_turn: impl FnMut(&mut Session)) -> Result<Report> {
    while let Some(time) = session.next_turn() {
        clock.sleep_until(time);
        session.turn()?;
        after_turn(&mut session);
    }
    if !session.is_over() {
        eprintln!("warning: the run ends early, because it is paused and nothing can resume it");
    }
    session.finish()
}
