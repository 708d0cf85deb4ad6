//! `cargo versus`: DESK and its peers on the same work.
//!
//! Each module lists its pairs of a workload and a peer, and `duel` times the two sides of a pair.

mod ahead;
mod duel;
mod fields;
mod graphs;
mod kernel;
mod motion;
mod paths;
mod processes;
#[cfg(feature = "mpi")]
mod ranks;
mod recording;
mod sampling;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use duel::{Outcome, Side};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// In the order of the table in `docs/performance.md`.
const GROUPS: &[&[Pair]] = &[
    kernel::PAIRS,
    ahead::PAIRS,
    #[cfg(feature = "mpi")]
    ranks::PAIRS,
    sampling::PAIRS,
    motion::PAIRS,
    graphs::PAIRS,
    paths::PAIRS,
    fields::PAIRS,
    processes::PAIRS,
    recording::PAIRS,
];

/// One workload against one peer.
struct Pair {
    /// The workload's name. If it has several scenes, a comma and the scene's name follow.
    workload: &'static str,
    peer: &'static str,
    unit: duel::Unit,
    /// Makes DESK's side, and then the peer's.
    sides: fn() -> Result<[Side; 2]>,
}

/// Runs DESK and its peers on the same work, taking turns, and reports medians.
#[derive(Parser)]
#[command(name = "cargo versus")]
struct Flags {
    /// A workload's name, or the start of several. The default is all
    workload: Option<String>,
    /// Print a JSON object for each pair, rather than a table in Markdown
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    let pairs = match select(flags.workload.as_deref().unwrap_or_default()) {
        Ok(pairs) => pairs,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    if !flags.json {
        println!("| Workload | Peer | Unit | DESK | Peer's | Speedup |");
        println!("|---|---|---|---:|---:|---:|");
    }
    // A pair that fails, perhaps for want of a data set, does not stop the others.
    let mut status = ExitCode::SUCCESS;
    for pair in pairs {
        let started = Instant::now();
        match (pair.sides)().and_then(|sides| duel::run(sides, pair.unit)) {
            Ok(outcome) if flags.json => print_json(pair, &outcome, started),
            Ok(outcome) => print_row(pair, &outcome),
            Err(error) => {
                eprintln!("error: {} against {}: {error}", pair.workload, pair.peer);
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

/// The pairs of the workload named `wanted`, or if there is none, of all workloads whose names start with it.
fn select(wanted: &str) -> Result<Vec<&'static Pair>> {
    let all = || GROUPS.iter().copied().flatten();
    let mut pairs: Vec<_> = all().filter(|pair| pair.workload == wanted).collect();
    if pairs.is_empty() {
        pairs = all().filter(|pair| pair.workload.starts_with(wanted)).collect();
    }
    if pairs.is_empty() {
        let mut names: Vec<_> = all().map(|pair| pair.workload).collect();
        names.dedup();
        return Err(format!("there is no workload `{wanted}`; there are {}", names.join("; ")).into());
    }
    Ok(pairs)
}

fn print_json(pair: &Pair, outcome: &Outcome, started: Instant) {
    let (workload, scene) = pair.workload.split_once(", ").unwrap_or((pair.workload, ""));
    let mut row = serde_json::json!({
        "workload": workload,
        "peer": pair.peer,
        "unit": pair.unit.name,
        "desk": outcome.desk,
        "theirs": outcome.theirs,
        "speedup": outcome.speedup(),
        "wall_seconds": started.elapsed().as_secs_f64(),
    });
    if !scene.is_empty() {
        row["scene"] = scene.into();
    }
    for figure in &outcome.figures {
        row[figure.name] = figure.value.into();
    }
    println!("{row}");
}

/// Further figures go to standard error, so that standard output is only the table.
fn print_row(pair: &Pair, outcome: &Outcome) {
    let Pair { workload, peer, unit, .. } = pair;
    let Outcome { desk, theirs, .. } = outcome;
    println!(
        "| `{workload}` | {peer} | {} | {desk:.1} | {theirs:.1} | {:.2} |",
        unit.name,
        outcome.speedup()
    );
    for figure in &outcome.figures {
        eprintln!("{workload}: {} {:.2}", figure.name, figure.value);
    }
}
