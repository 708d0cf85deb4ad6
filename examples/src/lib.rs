//! The example games. Each is written once, against the public API, and is then played, tested and
//! timed. The files in `examples/` only call them.

pub mod alignment;
pub mod billiards;
pub mod callcentre;
pub mod clinic;
pub mod duel;
pub mod frame_graph;
pub mod ghosts;
pub mod grenade;
pub mod network;
mod panel;
#[cfg(feature = "levels")]
pub mod platformer;
pub mod queueing;
pub mod schedule;
pub mod server;
pub mod shockwave;
pub mod sounds;
pub mod towers;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use desk_game::{Error, Pool, Report, Result};

/// Reads a game's own flags from text, as tests and benchmarks give them.
///
/// # Panics
/// If the flags are wrong.
pub fn flags<F: clap::Args>(text: &str) -> F {
    let command = F::augment_args(clap::Command::new("game").no_binary_name(true));
    let matches = command.try_get_matches_from(text.split_whitespace());
    matches.and_then(|matches| F::from_arg_matches(&matches)).unwrap_or_else(|error| panic!("{error}"))
}

/// A flag's parser for a number in a range.
fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("give a number from {least} to {most}"))
    }
}

#[derive(Parser)]
struct ToolCommandLine<F: clap::Args> {
    #[command(flatten)]
    own: F,
    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,
}

/// The `main` of an example that is not a game: reads its flags and `--json`, and prints its report or error.
pub fn run_tool<F: clap::Args>(run: impl FnOnce(F) -> Result<Report>) -> ExitCode {
    let ToolCommandLine { own, json } = match ToolCommandLine::<F>::try_parse() {
        Ok(command_line) => command_line,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(refusal) => {
            // The refusal quotes the bad flag, and an `Error` makes that safe to print.
            eprint!("{}", Error::other(&refusal));
            std::process::exit(refusal.exit_code());
        }
    };
    match run(own).and_then(|report| print(&report, json)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn print(report: &Report, is_json: bool) -> Result {
    let text = if is_json { report.to_json() + "\n" } else { report.to_string() };
    std::io::stdout().write_all(text.as_bytes()).map_err(Error::other)
}

/// A pool of this many threads, or of one for each core.
fn pool(threads: Option<u16>) -> Pool {
    threads.map_or_else(Pool::default, |threads| Pool::new(threads.into()))
}
