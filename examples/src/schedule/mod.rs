//! Schedules a task graph from an STG or DOT file, and draws its Gantt chart.
//!
//! `stg` and `dot` each read their format into a `listing`, which this file checks and schedules.

mod dot;
mod gantt;
mod listing;
mod stg;

use std::path::{Path, PathBuf};

use desk_game::schedule::{Dag, DagError, Search};
use desk_game::{Error, Files, Report, Result, read_text};
use gantt::Gantt;
use listing::{Listing, Task, quoted};
use serde::Serialize;

/// An error names no more of a cycle's tasks than this.
const MOST_IN_CYCLE: usize = 20;

/// Finds a short schedule for a task graph with the genetic scheduler.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// A Standard Task Graph (.stg), or a DOT file whose nodes are the tasks
    file: PathBuf,
    #[command(flatten)]
    costs: Costs,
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

// Where a file's costs come from. A doc comment here would replace the program's description in `--help`.
#[derive(Clone, Debug, Default, clap::Args)]
struct Costs {
    /// The DOT attribute that holds the costs of nodes and edges, such as SimGrid's `size` [default: weight]
    #[arg(long, value_name = "NAME")]
    cost_attribute: Option<String>,
    /// The cost of each DOT node that has none. An edge that has none costs 0
    #[arg(long, value_name = "N")]
    default_cost: Option<u64>,
    /// Multiply the file's costs by this and round them. Without it, they must be whole numbers
    #[arg(long, value_name = "FACTOR", value_parser = desk_examples::between(1e-18, 1e18))]
    scale: Option<f64>,
}

/// Reads a file, and gives the names of its tasks and its graph. The extension does not matter: a file that
/// starts with a number is STG, and any other is DOT.
pub fn load(path: &Path) -> Result<(Vec<String>, Dag)> {
    let (tasks, dag) = read(path, &Costs::default())?;
    Ok((tasks.into_iter().map(|task| task.name).collect(), dag))
}

fn read(path: &Path, costs: &Costs) -> Result<(Vec<Task>, Dag)> {
    let listing = read_listing(path, costs)?;
    let task_costs = listing.tasks.iter().map(|task| task.cost).collect();
    let edges = listing.edges.iter().map(|edge| (edge.from as usize, edge.to as usize, edge.cost));
    match Dag::new(task_costs, edges) {
        Ok(dag) => Ok((listing.tasks, dag)),
        Err(DagError::Cycle(cycle)) => Err(cycle_error(path, &listing, &cycle)),
        Err(error) => Err(Error::file(path, None, error)),
    }
}

fn read_listing(path: &Path, costs: &Costs) -> Result<Listing> {
    let text = read_text(path)?;
    let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let first_line = first_line.ok_or_else(|| Error::file(path, None, "it holds no graph"))?;
    let is_stg = first_line.starts_with(|first: char| first.is_ascii_digit());
    if is_stg && costs.cost_attribute.is_some() {
        return Err(Error::file(path, None, "an STG file has no attributes; leave out --cost-attribute"));
    }
    let listing = if is_stg { stg::parse(&text, costs.scale) } else { dot::parse(&text, costs) };
    listing.map_err(|fault| Error::file(path, Some(fault.line), fault.cause))
}

/// Names the cycle's tasks, and the line of the edge that closes it.
fn cycle_error(path: &Path, listing: &Listing, cycle: &[usize]) -> Error {
    let first = cycle[0];
    let last = cycle[cycle.len() - 1];
    let closing = listing.edges.iter().find(|edge| edge.from as usize == last && edge.to as usize == first);
    let name = |task: usize| quoted(&listing.tasks[task].name);
    let mut names: Vec<_> = cycle.iter().take(MOST_IN_CYCLE).map(|&task| name(task)).collect();
    if cycle.len() > MOST_IN_CYCLE {
        names.push(format!("({} more)", cycle.len() - MOST_IN_CYCLE));
    }
    names.push(name(first));
    let cause = format!("these tasks wait for each other in a cycle: {}", names.join(" -> "));
    Error::file(path, closing.map(|edge| edge.line), cause)
}

/// One task in the report.
#[derive(Serialize)]
struct Placed<'a> {
    name: &'a str,
    /// Two tasks can have the same label, so the id is given wherever it differs from the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    processor: usize,
    start: u64,
}

/// The example.
pub fn run(flags: Flags) -> Result<Report> {
    if let Some(path) = &flags.gantt {
        Files::default().reads("FILE", &flags.file).writes("--gantt", path).check()?;
    }
    let (tasks, dag) = read(&flags.file, &flags.costs)?;
    let processors = usize::from(flags.processors);
    let lower_bound = dag.lower_bound(processors);
    let mut search = Search::new(dag, processors, flags.seed);
    search.run(flags.evaluations.saturating_sub(search.evaluations()));
    let schedule = search.best();

    if let Some(path) = flags.gantt {
        let chart = Gantt { tasks: &tasks, schedule, lower_bound };
        std::fs::write(&path, chart.to_string()).map_err(|error| Error::file(path, None, error))?;
    }

    let mut placed = Vec::with_capacity(tasks.len());
    for (task, Task { id, name, .. }) in tasks.iter().enumerate() {
        let (processor, start) = schedule.place(task);
        placed.push(Placed { name, id: (id != name).then_some(id), processor, start });
    }
    let mut report = Report::default();
    report.set("makespan", schedule.makespan());
    report.set("lower_bound", lower_bound);
    report.set("tasks", placed);
    Ok(report)
}
