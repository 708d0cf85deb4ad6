//! `cargo soak`: random games that mix every feature, for as long as asked.

use std::process::ExitCode;

use clap::Parser;

/// Plays seeded random games in several ways, and stops at the first that differs.
#[derive(Parser)]
#[command(name = "cargo soak")]
struct Flags {
    /// How many events and samples to play, reruns aside: 1e9, say
    events: f64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> ExitCode {
    let (flags, mut calls, mut contacts) = (Flags::parse(), 0, 0);
    for seed in flags.seed.. {
        match desk_tests::soak::soak(seed, 300, 10) {
            Ok(tally) => (calls, contacts) = (calls + tally.calls, contacts + tally.contacts),
            Err(error) => {
                eprintln!("error: seed {seed}: {error}");
                return ExitCode::FAILURE;
            }
        }
        eprintln!("seed {seed}: {calls} events and samples so far, and {contacts} contacts");
        if calls as f64 >= flags.events {
            break;
        }
    }
    ExitCode::SUCCESS
}
