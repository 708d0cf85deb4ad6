//! `cargo versus`: DESK and its peers on the same work.

mod duel;
mod fields;
mod graphs;
mod kernel;
mod motion;
mod paths;
mod recording;
mod sampling;

use std::process::ExitCode;

use clap::Parser;
use duel::{Outcome, Side};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One workload against one peer.
struct Pair {
    /// Its name, and after a comma its scene if it has several.
    workload: &'static str,
    peer: &'static str,
    unit: duel::Unit,
    /// DESK's side, then the peer's.
    sides: fn() -> Result<[Side; 2]>,
}

/// Runs DESK and its peers on the same work, taking turns, and reports medians.
#[derive(Parser)]
#[command(name = "cargo versus")]
struct Flags {
    /// A workload's name, or the start of several. The default is all.
    workload: Option<String>,
    /// Prints a JSON object for each pair.
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    run(&Flags::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(flags: &Flags) -> Result<()> {
    let all: Vec<_> = [
        kernel::PAIRS,
        sampling::PAIRS,
        motion::PAIRS,
        graphs::PAIRS,
        paths::PAIRS,
        fields::PAIRS,
        recording::PAIRS,
    ]
    .into_iter()
    .flatten()
    .collect();
    let wanted = flags.workload.as_deref().unwrap_or_default();
    let is_exact = all.iter().any(|pair| pair.workload == wanted);
    let matches = |name: &str| if is_exact { name == wanted } else { name.starts_with(wanted) };
    if !all.iter().any(|pair| matches(pair.workload)) {
        let mut names: Vec<_> = all.iter().map(|pair| pair.workload).collect();
        names.dedup();
        return Err(format!("there is no workload `{wanted}`; there are {}", names.join(", ")).into());
    }
    if !flags.json {
        println!("| Workload | Peer | Unit | DESK | Peer's | Speedup |\n|---|---|---|---:|---:|---:|");
    }
    for &Pair { workload, peer, unit, sides } in all.into_iter().filter(|pair| matches(pair.workload)) {
        let outcome = sides().and_then(|sides| duel::run(sides, unit));
        let Outcome { desk, theirs } =
            outcome.map_err(|error| format!("{workload} against {peer}: {error}"))?;
        let (unit, speedup) = (unit.name, theirs / desk);
        if flags.json {
            let (workload, scene) = workload.split_once(", ").unwrap_or((workload, ""));
            let mut row = serde_json::json!({
                "workload": workload, "peer": peer, "unit": unit, "desk": desk, "theirs": theirs, "speedup": speedup,
            });
            if !scene.is_empty() {
                row["scene"] = scene.into();
            }
            println!("{row}");
        } else {
            println!("| `{workload}` | {peer} | {unit} | {desk:.1} | {theirs:.1} | {speedup:.2} |");
        }
    }
    Ok(())
}
