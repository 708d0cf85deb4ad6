//! The example games. Each is written once, against the public API, and is then played, tested and
//! timed. The files in `examples/` only call them.

pub mod alignment;
pub mod billiards;
pub mod duel;
pub mod frame_graph;
pub mod ghosts;
pub mod grenade;
mod panel;
pub mod queueing;
pub mod schedule;
pub mod server;
pub mod shockwave;
pub mod towers;

/// Reads a game's own flags from text, as tests and benchmarks give them.
///
/// # Panics
/// If they are wrong.
pub fn flags<F: clap::Args>(text: &str) -> F {
    let matches = F::augment_args(clap::Command::new("game").no_binary_name(true))
        .try_get_matches_from(text.split_whitespace());
    matches.and_then(|matches| F::from_arg_matches(&matches)).unwrap_or_else(|error| panic!("{error}"))
}

/// A flag's parser for a number in a range.
fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("give a number from {least} to {most}"))
    }
}

/// The `main` of an example that is no game: reads its flags and `--json`, and prints its report or error.
pub fn run_tool<F: clap::Args>(
    run: impl FnOnce(F) -> desk_game::Result<desk_game::Report>,
) -> std::process::ExitCode {
    use std::io::Write;

    #[derive(clap::Parser)]
    struct CommandLine<F: clap::Args> {
        #[command(flatten)]
        own: F,
        /// Print the report as one line of JSON
        #[arg(long)]
        json: bool,
    }
    let CommandLine { own, json } = <CommandLine<F> as clap::Parser>::parse();
    let text = run(own).map(|report| if json { report.to_json() + "\n" } else { report.to_string() });
    match text.and_then(|text| std::io::stdout().write_all(text.as_bytes()).map_err(desk_game::Error::other))
    {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        }
    }
}

fn pool(threads: Option<u16>) -> desk_game::Pool {
    threads.map_or_else(Default::default, |threads| desk_game::Pool::new(threads.into()))
}
