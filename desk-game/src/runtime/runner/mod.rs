//! From a command line to a report: reads the flags, plays in a window or headless, and prints the result.
//!
//! Invariant: however a run ends (at its time, by a signal or with an error), its session is finished or
//! abandoned, and so writes what files it can.

pub(crate) mod interrupt;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::app::game::Show;
use crate::app::{Game, Loop, Options, Report};
use crate::base::{Clock, Error, Result};
use crate::runtime::{Control, Session, Signal};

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
    let CommandLine { own, mut options } = match CommandLine::<F>::try_parse() {
        Ok(command_line) => command_line,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(refusal) => {
            // The refusal quotes the bad flag, and an `Error` makes that safe to print.
            eprint!("{}", Error::other(&refusal));
            std::process::exit(refusal.exit_code());
        }
    };
    match make(own, &mut options).and_then(|game| play_and_print(game, options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn play_and_print(game: Game, options: Options) -> Result {
    let _catching = interrupt::Catching::begin();
    let is_json = options.json;
    let report = game.play(options)?;
    let text = if is_json { report.to_json() + "\n" } else { report.to_string() };
    std::io::stdout()
        .write_all(text.as_bytes())
        .map_err(|error| Error::other(format!("the report cannot be printed: {error}")))
}

impl Game {
    /// Plays the game as the command line says, prints the report or the error, and gives `main` its result.
    /// Ctrl-C and SIGTERM end the run as closing its window does. For flags of its own, a game uses [`run`].
    pub fn run(self) -> ExitCode {
        run(|NoFlags {}, _| Ok(self))
    }

    /// Plays the game to its end. Unlike [`run`](Self::run), this leaves signals to the caller.
    pub fn play(self, mut options: Options) -> Result<Report> {
        if !options.headless {
            #[cfg(feature = "window")]
            if let Some(display) = crate::runtime::window::Display::open() {
                return display.play(self, options);
            }
            eprintln!("There is no display, so this run is headless.");
            options.headless = true;
        }
        play_headless(self, options)
    }
}

fn play_headless(mut game: Game, options: Options) -> Result<Report> {
    let clock = Clock::real();
    let show = game.show.take();
    let is_serial = options.loop_model == Loop::Serial;
    let session = game.start(options, clock.clone())?;
    match show {
        Some(show) if !is_serial => drive_beside_screen(session, &clock, show),
        Some(show) => drive(session, &clock, Screen::ThisThread(show)),
        None => drive(session, &clock, Screen::Nobody),
    }
}

/// Shows the frames on a thread of their own.
fn drive_beside_screen(mut session: Session, clock: &Clock, mut show: Show) -> Result<Report> {
    let feed = session.feed();
    let show_frames = move || {
        while let Some(picture) = feed.next() {
            show(picture);
            feed.shown();
        }
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .name("desk-screen".to_owned())
            .spawn_scoped(scope, show_frames)
            .map_err(|error| Error::other(format!("the screen's thread cannot start: {error}")))?;
        drive(session, clock, Screen::OtherThread)
    })
}

/// Who takes the frames of a headless run.
enum Screen {
    Nobody,
    ThisThread(Show),
    OtherThread,
}

fn drive(mut session: Session, clock: &Clock, mut screen: Screen) -> Result<Report> {
    // One sender stays here, so that waiting on the channel is a sleep that a signal can cut short.
    let (sender, interrupts) = crossbeam_channel::bounded(1);
    let for_signal = sender.clone();
    interrupt::on_request(move || for_signal.send(()).unwrap_or_default());

    while let Some(time) = session.next_turn() {
        if interrupts.recv_timeout(time.saturating_sub(clock.now())).is_ok() {
            session.signal(clock.now(), Signal::Control(Control::Quit));
            break;
        }
        if let Err(error) = session.turn() {
            return Err(session.abandon(error));
        }
        match &mut screen {
            Screen::Nobody => drop(session.take_picture()),
            Screen::ThisThread(show) => {
                if let Some(picture) = session.take_picture() {
                    show(picture);
                }
            }
            Screen::OtherThread => {}
        }
    }
    if !session.is_over() {
        eprintln!("warning: the run ends early, because it is paused and nothing can resume it");
    }
    session.finish()
}
