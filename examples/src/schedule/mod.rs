//! Schedules a task graph from an STG or DOT file, and draws its Gantt chart.

mod dot;
mod gantt;
mod stg;
mod tokens;

use std::path::{Path, PathBuf};

use desk_game::schedule::{Dag, DagError, Search};
use desk_game::{Error, Report, Result, read_text};
use serde::Serialize;

/// The most tasks and edges in a file.
const MOST_TASKS: usize = 1_000_000;
const MOST_EDGES: usize = 10_000_000;

/// Finds a short schedule for a task graph with the genetic scheduler.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// A Standard Task Graph (.stg) or a DOT file whose nodes and edges have a weight
    file: PathBuf,
    /// How many identical processors there are
    #[arg(long, value_name = "M", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..=4096))]
    processors: u16,
    /// The most schedules to try
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    evaluations: u64,
    /// Seed the search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Draw the schedule
    #[arg(long, value_name = "F.svg")]
    gantt: Option<PathBuf>,
}

/// A line's number, and what is wrong with it.
type Fault = (usize, String);

#[derive(Default)]
struct Listing {
    names: Vec<String>,
    costs: Vec<u64>,
    /// Each with its line.
    edges: Vec<((usize, usize, u64), usize)>,
}

/// Reads a file, whatever its extension: one that starts with a number is STG.
pub fn load(path: &Path) -> Result<(Vec<String>, Dag)> {
    let text = read_text(path)?;
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let first = first.ok_or_else(|| Error::file(path, None, "it holds no graph"))?;
    let listing = if first.starts_with(|start: char| start.is_ascii_digit()) {
        stg::parse(&text)
    } else {
        dot::parse(&text)
    };
    let Listing { names, costs, edges } =
        listing.map_err(|(line, cause)| Error::file(path, Some(line), cause))?;
    match Dag::new(costs, edges.iter().map(|(edge, _)| *edge)) {
        Ok(dag) => Ok((names, dag)),
        Err(DagError::Cycle(tasks)) => {
            let line = edges
                .iter()
                .find(|((from, to, _), _)| (Some(from), Some(to)) == (tasks.last(), tasks.first()))
                .map(|edge| edge.1);
            let cycle: Vec<_> =
                tasks.iter().chain(tasks.first()).take(40).map(|&task| &*names[task]).collect();
            Err(Error::file(
                path,
                line,
                format!("these tasks wait for each other in a cycle: {}", cycle.join(" -> ")),
            ))
        }
        Err(error) => Err(Error::file(path, None, error)),
    }
}

/// A cost, which may be written as `3`, `3.0` or `3e0`.
fn cost(text: &str) -> Result<u64, String> {
    let whole = || {
        text.trim()
            .parse()
            .ok()
            .filter(|cost: &f64| cost.fract() == 0.0 && (0.0..9e15).contains(cost))
            .map(|cost| cost as u64)
    };
    let shown: String = text.chars().take(40).flat_map(char::escape_debug).collect();
    text.trim()
        .parse()
        .ok()
        .or_else(whole)
        .ok_or_else(|| format!("`{shown}` is not a whole number of zero or more; scale fractions up"))
}

/// The example.
pub fn run(flags: Flags) -> Result<Report> {
    #[derive(Serialize)]
    struct Placed<'a> {
        name: &'a str,
        processor: usize,
        start: u64,
    }
    let (names, dag) = load(&flags.file)?;
    let (bound, mut search) = (
        dag.lower_bound(flags.processors.into()),
        Search::new(dag.clone(), flags.processors.into(), flags.seed),
    );
    search.run(flags.evaluations.saturating_sub(search.evaluations()));
    let (best, mut report) = (search.best(), Report::default());
    if let Some(path) = flags.gantt {
        std::fs::write(&path, gantt::draw(&names, &dag, best, bound))
            .map_err(|error| Error::file(path, None, error))?;
    }
    let placed = names.iter().enumerate().map(|(task, name)| Placed {
        name,
        processor: best.place(task).0,
        start: best.place(task).1,
    });
    report
        .set("makespan", best.makespan())
        .set("lower_bound", bound)
        .set("tasks", placed.collect::<Vec<_>>());
    Ok(report)
}
