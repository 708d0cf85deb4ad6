//! `cargo soak`: random games that mix every feature, for as long as asked.

use std::process::ExitCode;

use clap::Parser;
use desk_tests::soak::{Tally, operations, soak};

/// Plays seeded random games in several ways, and stops at the first that differs.
#[derive(Parser)]
#[command(name = "cargo soak")]
struct Flags {
    /// How many events and samples to play, reruns aside: 1e9, say
    events: f64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many sequences of saves, restores, seeks and replays to check against their model first
    #[arg(long, default_value_t = 10_000)]
    sequences: u64,
}

fn run(flags: &Flags) -> Result<(), String> {
    for seed in (flags.seed..).take(flags.sequences as usize) {
        operations::check_random(seed).map_err(|error| format!("sequence {seed}: {error}"))?;
    }
    eprintln!("{} sequences of operations agree with their model", flags.sequences);
    let mut total = Tally::default();
    for seed in flags.seed.. {
        total += soak(seed, 300, 10).map_err(|error| format!("seed {seed}: {error}"))?;
        eprintln!("seed {seed}: {} events and samples so far, and {} contacts", total.calls, total.contacts);
        if total.calls as f64 >= flags.events {
            break;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
