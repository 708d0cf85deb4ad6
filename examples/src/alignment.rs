//! The longest common subsequence of two strands, as a wavefront: each block of the table waits for the one
//! above it and the one to its left.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use desk_core::platform::Instant;
use desk_game::tasks::{Graph, Node};
use desk_game::{Error, Pool, Random, Report, Result};

/// More blocks than this along a side would make a graph of millions of tasks.
const MOST_BLOCKS: u32 = 1500;

/// Aligns two random strands in blocks of several sizes, and checks each against the plain algorithm.
#[derive(Clone, Debug, clap::Args)]
pub struct Flags {
    /// The length of each strand
    #[arg(long, value_name = "N", default_value_t = 7700, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    length: u32,
    /// The side of a block. May be repeated
    #[arg(long, value_name = "N", default_values_t = [50, 100, 200, 300, 1000, 4000], value_parser = clap::value_parser!(u32).range(1..))]
    block: Vec<u32>,
    /// Work on this many threads, rather than one for each core
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// Two seeded strands of four letters.
pub fn strands(length: usize) -> [Vec<u8>; 2] {
    [1, 2].map(Random::new).map(|mut random| (0..length).map(|_| random.draw(0..4)).collect())
}

/// A row or a column of blocks.
#[derive(Debug)]
struct Strip<'a> {
    /// The strip's part of its strand.
    letters: &'a [u8],
    /// The cells on the far edge of the strip's last filled block.
    edge: Mutex<Vec<u32>>,
}

impl Strip<'_> {
    fn edge(&self) -> MutexGuard<'_, Vec<u32>> {
        self.edge.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The table of the dynamic programme. Only the cells on the edges between blocks are kept.
#[derive(Debug)]
pub struct Table<'a> {
    /// A row's edge starts with the corner cell above it.
    rows: Vec<Strip<'a>>,
    columns: Vec<Strip<'a>>,
}

impl<'a> Table<'a> {
    /// A table in which no block is filled in yet.
    pub fn new(strands: &'a [Vec<u8>; 2], side: usize) -> Self {
        let strips = |strand: &'a [u8], corners: usize| {
            let strip =
                |letters: &'a [u8]| Strip { letters, edge: Mutex::new(vec![0; corners + letters.len()]) };
            strand.chunks(side).map(strip).collect()
        };
        let [down, across] = strands;
        Self { rows: strips(down, 1), columns: strips(across, 0) }
    }

    /// How many blocks the table has along a side.
    pub fn blocks(&self) -> usize {
        self.rows.len()
    }

    /// Fills in one block. The blocks above it and to its left must have been filled in.
    pub fn fill(&self, row: usize, column: usize) {
        let row = &self.rows[row];
        let column = &self.columns[column];
        let mut left = row.edge();
        let mut top = column.edge();
        // This block's top right cell is the corner of the next block in the row.
        let mut corner = left[0];
        left[0] = top[top.len() - 1];
        for (letter, edge_cell) in row.letters.iter().zip(&mut left[1..]) {
            let mut diagonal = corner;
            let mut cell = *edge_cell;
            corner = cell;
            for (other, above) in column.letters.iter().zip(top.iter_mut()) {
                let from_above = (diagonal + u32::from(letter == other)).max(*above);
                cell = cell.max(from_above);
                diagonal = *above;
                *above = cell;
            }
            *edge_cell = cell;
        }
    }

    /// The length of the longest common subsequence, once every block is filled in.
    pub fn length(&self) -> u32 {
        self.columns.last().and_then(|column| column.edge().last().copied()).unwrap_or(0)
    }

    /// A graph with a task for each block.
    pub fn graph(&self) -> Graph<'_> {
        let mut graph = Graph::new();
        let mut row_above: Vec<Node<()>> = Vec::new();
        for row in 0..self.blocks() {
            let mut this_row = Vec::new();
            for column in 0..self.blocks() {
                let block = graph.add("block", move |_| self.fill(row, column));
                if let Some(above) = row_above.get(column) {
                    graph.set(&block).after(above);
                }
                if let Some(left) = this_row.last() {
                    graph.set(&block).after(left);
                }
                this_row.push(block);
            }
            row_above = this_row;
        }
        graph
    }
}

/// The textbook algorithm, a row at a time.
pub fn plain([down, across]: &[Vec<u8>; 2]) -> u32 {
    let mut above = vec![0; across.len() + 1];
    for letter in down {
        let mut row = vec![0; across.len() + 1];
        for (at, other) in across.iter().enumerate() {
            row[at + 1] = if letter == other { above[at] + 1 } else { row[at].max(above[at + 1]) };
        }
        above = row;
    }
    above[across.len()]
}

/// Fills in a table on the pool. Gives how long that took, and the share of the threads' time that was idle.
fn time_fill(table: &Table, pool: &Pool) -> Result<BTreeMap<&'static str, f64>> {
    let mut graph = table.graph();
    let started = Instant::now();
    graph.run(pool, &()).map_err(Error::other)?;
    let took = started.elapsed();
    let busy: Duration = graph.profile().tasks.iter().map(|task| task.took).sum();
    let idle_share = 1.0 - busy.div_duration_f64(took * pool.threads() as u32);
    let rounded = |value: f64| (value * 1e3).round() / 1e3;
    Ok(BTreeMap::from([
        ("milliseconds", rounded(took.as_secs_f64() * 1e3)),
        ("idle_share", rounded(idle_share)),
    ]))
}

/// The example.
pub fn run(flags: Flags) -> Result<Report> {
    if let Some(side) = flags.block.iter().find(|&&side| flags.length.div_ceil(side) > MOST_BLOCKS) {
        return Err(Error::other(format!(
            "blocks of {side} would be more than {MOST_BLOCKS} to a side; give a larger --block"
        )));
    }
    let strands = strands(flags.length as usize);
    let pool = desk_examples::pool(flags.threads);
    let length = plain(&strands);
    let mut report = Report::default();
    report.set("length", length);
    for side in flags.block {
        let table = Table::new(&strands, side as usize);
        let figures = time_fill(&table, &pool)?;
        let found = table.length();
        if found != length {
            return Err(Error::other(format!(
                "blocks of {side} gave {found}, and the plain algorithm {length}"
            )));
        }
        report.set(&format!("block_{side}"), figures);
    }
    Ok(report)
}
