//! What the examples share.
//!
//! Each example is written once, against the public API, in the folder of this file. Its program in `examples/`
//! includes only that one, so that running it builds no other. `tests/all-examples` includes them all, to test and time them.

pub mod panel;
pub mod sounds;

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
pub fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("give a number from {least} to {most}"))
    }
}

#[derive(Parser)]
#[expect(missing_docs, reason = "clap would show a description in place of the example's own")]
pub struct ToolCommandLine<F: clap::Args> {
    #[command(flatten)]
    pub own: F,
    /// Print the report as one line of JSON
    #[arg(long)]
    pub json: bool,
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
pub fn pool(threads: Option<u16>) -> Pool {
    threads.map_or_else(Pool::default, |threads| Pool::new(threads.into()))
}
