//! The longest common subsequence of two strands, as a wavefront: each block of the table waits for the one
//! above it and the one to its left.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use desk_game::tasks::{Graph, Node};
use desk_game::{Error, Pool, Random, Report, Result};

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

/// The table's edges between blocks: the last row of each column of blocks, and the last column of each row
/// of them, after the corner above it.
#[derive(Debug)]
pub struct Table<'a> {
    rows: Vec<(&'a [u8], Mutex<Vec<u32>>)>,
    columns: Vec<(&'a [u8], Mutex<Vec<u32>>)>,
}

impl<'a> Table<'a> {
    /// Nothing is filled in yet.
    pub fn new(strands: &'a [Vec<u8>; 2], side: usize) -> Self {
        let [rows, columns] = [0, 1].map(|which| {
            strands[which]
                .chunks(side)
                .map(|part| (part, Mutex::new(vec![0; part.len() + 1 - which])))
                .collect()
        });
        Self { rows, columns }
    }

    /// How many blocks it has along a side.
    pub fn blocks(&self) -> usize {
        self.rows.len()
    }

    /// Fills in one block.
    pub fn fill(&self, row: usize, column: usize) {
        let ((down, left), (across, top)) = (&self.rows[row], &self.columns[column]);
        let [mut left, mut top] = [left, top].map(|edge| edge.lock().unwrap_or_else(PoisonError::into_inner));
        let mut corner = std::mem::replace(&mut left[0], top[top.len() - 1]);
        for (letter, last) in down.iter().zip(&mut left[1..]) {
            let (mut diagonal, mut value) = (std::mem::replace(&mut corner, *last), *last);
            for (other, above) in across.iter().zip(top.iter_mut()) {
                value = value.max((diagonal + u32::from(letter == other)).max(*above));
                diagonal = std::mem::replace(above, value);
            }
            *last = value;
        }
    }

    /// The answer, once every block is filled in.
    pub fn length(&self) -> u32 {
        self.columns.last().and_then(|(_, edge)| edge.lock().ok()?.last().copied()).unwrap_or(0)
    }

    /// A task for each block.
    pub fn graph(&self) -> Graph<'_> {
        let (mut graph, mut above) = (Graph::new(), Vec::<Node<()>>::new());
        for row in 0..self.blocks() {
            let mut line = Vec::new();
            for column in 0..self.blocks() {
                let block = graph.add("block", move |_| self.fill(row, column));
                above
                    .get(column)
                    .into_iter()
                    .chain(line.last())
                    .for_each(|first| _ = graph.set(&block).after(first));
                line.push(block);
            }
            above = line;
        }
        graph
    }
}

/// The textbook algorithm, a row at a time.
pub fn plain([a, b]: &[Vec<u8>; 2]) -> u32 {
    let next = |above: Vec<u32>, letter: &u8| {
        let mut row = vec![0; b.len() + 1];
        (0..b.len()).for_each(|at| {
            row[at + 1] = if *letter == b[at] { above[at] + 1 } else { row[at].max(above[at + 1]) }
        });
        row
    };
    a.iter().fold(vec![0; b.len() + 1], next)[b.len()]
}

/// The example.
pub fn run(flags: Flags) -> Result<Report> {
    if let Some(side) = flags.block.iter().find(|&&side| flags.length.div_ceil(side) > 1500) {
        return Err(Error::other(format!(
            "blocks of {side} would be more than 1500 to a side; give a larger --block"
        )));
    }
    let (strands, pool, mut report): (_, Pool, _) =
        (strands(flags.length as usize), crate::pool(flags.threads), Report::default());
    let length = plain(&strands);
    report.set("length", length);
    for side in flags.block {
        let table = Table::new(&strands, side as usize);
        let (mut graph, started) = (table.graph(), Instant::now());
        graph.run(&pool, &()).map_err(Error::other)?;
        let (took, busy) =
            (started.elapsed(), graph.profile().tasks.iter().map(|task| task.took).sum::<Duration>());
        if table.length() != length {
            return Err(Error::other(format!(
                "blocks of {side} gave {}, and the plain algorithm {length}",
                table.length()
            )));
        }
        let idle = 1.0 - busy.div_duration_f64(took * pool.threads() as u32);
        let figures = [("milliseconds", took.as_secs_f64() * 1e3), ("idle_share", idle)]
            .map(|(name, value)| (name, (value * 1e3).round() / 1e3));
        report.set(&format!("block_{side}"), std::collections::BTreeMap::from(figures));
    }
    Ok(report)
}
