//! The wave on the pool's threads. `pass.rs` shares the rows among threads, and `row.rs` does the arithmetic.
//!
//! Invariant: the results have the same bits at every SIMD width and thread count, however the substeps are cut
//! into batches.

mod pass;
mod row;

use std::collections::VecDeque;

use desk_core::Pool;
use desk_core::platform::Instant;
use fearless_simd::Level;
use pass::Pass;
use row::{Constants, LayerRow, Memory, Row, Tap};

use super::cells::Cells;
use super::engine::{Batch, Done, Engine, PendingCells};
use super::grid::{Grid, LAYER, Sides};
use super::layer::{self, Edge, Weights};
use crate::base::Error;
use crate::draw::{Field, Sampling};

pub(super) struct CpuEngine {
    grid: Grid,
    /// The grid's rows, with a row of zeros at each end.
    rows: Vec<Row>,
    /// Which of each row's two fields is the newer.
    parity: usize,
    courant: f64,
    constants: Constants,
    pool: Pool,
    level: Level,
    done: VecDeque<Done>,
}

fn load_rows(cells: &Cells, weights: &Weights) -> Vec<Row> {
    let mut rows = Vec::with_capacity(cells.grid.height() + 2);
    rows.push(Row::zeros(cells.grid.blocks()));
    rows.extend((0..cells.grid.height()).map(|y| load_row(cells, y, weights)));
    rows.push(Row::zeros(cells.grid.blocks()));
    rows
}

fn load_row(cells: &Cells, y: usize, weights: &Weights) -> Row {
    let grid = cells.grid;
    let values = |field: &[f32]| bytemuck::pod_collect_to_vec(&field[y * grid.width()..][..grid.width()]);
    let memories = |first: usize, blocks: usize| -> Vec<Memory> {
        bytemuck::pod_collect_to_vec(&cells.memory[first..][..blocks * 3 * LAYER])
    };
    let layer = |edge: Edge, cell: usize| LayerRow {
        weights: weights[edge.end].map(|by_cell| by_cell[cell]),
        memories: memories(edge.memory_index(grid, cell, 0), grid.blocks()),
    };
    let layer = if y < LAYER {
        Some(layer(Edge::TOP, y))
    } else {
        y.checked_sub(grid.height() - LAYER).map(|cell| layer(Edge::BOTTOM, cell))
    };
    let ends = memories(Edge::LEFT.memory_index(grid, 0, y), 2);
    Row {
        values: [values(&cells.now), values(&cells.before)],
        ends: [ends[0], ends[1]],
        layer,
        ..Row::default()
    }
}

impl CpuEngine {
    pub fn new(cells: &Cells, courant: f64, pool: Pool) -> Self {
        let weights = layer::weights(courant);
        Self {
            grid: cells.grid,
            rows: load_rows(cells, &weights),
            parity: 0,
            courant,
            constants: Constants { courant_squared: (courant * courant) as f32, weights },
            pool,
            level: Level::new(),
            done: VecDeque::new(),
        }
    }

    fn grid_rows(&self) -> &[Row] {
        &self.rows[1..=self.grid.height()]
    }

    fn row_of(&mut self, cell: u32) -> &mut Row {
        &mut self.rows[cell as usize / self.grid.width() + 1]
    }

    fn cells(&self) -> Cells {
        let rows = self.grid_rows();
        let field = |parity| rows.iter().map(|row| row.flat(parity)).collect::<Vec<_>>().concat();
        let mut memory = Vec::with_capacity(layer::memory_len(self.grid));
        for row in rows {
            memory.extend_from_slice(bytemuck::cast_slice(&row.ends));
        }
        for layer in rows.iter().filter_map(|row| row.layer.as_ref()) {
            memory.extend_from_slice(bytemuck::cast_slice(&layer.memories));
        }
        Cells { grid: self.grid, now: field(self.parity), before: field(1 - self.parity), memory }
    }

    /// Hands each of the batch's sources and probes to its row.
    fn attach_taps(&mut self, batch: &Batch) {
        let width = self.grid.width();
        for (number, &cell) in batch.sources.iter().enumerate() {
            self.row_of(cell).sources.push(Tap { column: cell as usize % width, number });
        }
        for (number, &cell) in batch.probes.iter().enumerate() {
            self.row_of(cell).probes.push(Tap { column: cell as usize % width, number });
        }
    }

    /// Takes the batch's sources and probes back from the rows, and gives what the probes read.
    fn detach_taps(&mut self, batch: &Batch) -> Vec<f32> {
        let mut values = vec![0.0; batch.probes.len() * batch.steps];
        for &cell in &batch.sources {
            self.row_of(cell).sources.clear();
        }
        for &cell in &batch.probes {
            let row = self.row_of(cell);
            for (index, value) in row.readings.drain(..).enumerate() {
                let probe = &row.probes[index % row.probes.len()];
                let step = index / row.probes.len();
                values[probe.number * batch.steps + step] = value;
            }
            row.probes.clear();
        }
        values
    }
}

impl Engine for CpuEngine {
    fn grid(&self) -> Grid {
        self.grid
    }

    fn set_sides(&mut self, first_row: usize, sides: Vec<Sides>) {
        for (row, sides) in self.rows[first_row + 1..].iter_mut().zip(sides.chunks(self.grid.blocks())) {
            let is_open = sides.iter().all(|block| *block == [0; 4]);
            row.sides = if is_open { Vec::new() } else { sides.to_vec() };
        }
    }

    fn start(&mut self, batch: &Batch) -> Result<(), Error> {
        let started = Instant::now();
        self.attach_taps(batch);
        let passes = batch.steps.div_ceil(pass::most_steps(self.grid));
        for number in 0..passes {
            let steps = number * batch.steps / passes..(number + 1) * batch.steps / passes;
            let pass =
                Pass { batch, steps, parity: self.parity, constants: &self.constants, level: self.level };
            pass.run(&mut self.rows, self.grid, &self.pool);
            self.parity ^= pass.steps.len() % 2;
        }
        let values = self.detach_taps(batch);
        self.done.push_back(Done::new(values, started.elapsed()));
        Ok(())
    }

    fn finish(&mut self, _wait: bool) -> Result<Option<Done>, Error> {
        Ok(self.done.pop_front())
    }

    fn move_to(&mut self, grid: Grid) -> Result<(), Error> {
        let cells = self.cells().moved_to(grid, self.courant);
        // The old rows go first, so that the new ones can take their memory.
        self.rows.clear();
        self.rows = load_rows(&cells, &self.constants.weights);
        self.grid = grid;
        self.parity = 0;
        Ok(())
    }

    fn copy_cells(&self) -> Result<PendingCells, Error> {
        let cells = self.cells();
        Ok(Box::pin(async { Ok(cells) }))
    }

    fn field(&self, sampling: Sampling) -> Result<Field, Error> {
        Ok(sampling.on_host(|y| self.grid_rows()[y].flat(self.parity)))
    }

    fn bands(&self) -> Vec<u32> {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use desk_core::Random;
    use fearless_simd::Simd;
    use glam::ivec2;

    use super::*;
    use crate::wave::{Region, Walls};

    /// Every level that this processor can run, other than the baseline.
    fn levels() -> Vec<Level> {
        let best = Level::new();
        let mut levels = vec![best];
        #[cfg(target_arch = "x86_64")]
        {
            levels.extend(best.as_sse4_2().map(Simd::level));
            levels.extend(best.as_avx2().map(Simd::level));
        }
        levels
    }

    #[test]
    fn every_simd_width_thread_count_and_cut_gives_the_same_bits() {
        let grid = Grid { domain: Region::new(ivec2(-7, 3), 203, 391) };
        let mut random = Random::new(1);
        let mut start = Cells::silent(grid);
        start.now.fill_with(|| random.draw(-1.0..1.0));
        let mut walls = Walls::default();
        for _ in 0..12 {
            let corner = ivec2(random.draw(-30..200), random.draw(-9..400));
            walls.set(Region::new(corner, 31, 9), true);
        }
        let run = |level, threads, batches: &[usize]| {
            let mut engine = CpuEngine { level, ..CpuEngine::new(&start, 0.56, Pool::new(threads)) };
            engine.set_all_walls(&walls);
            let mut first = 0;
            for &steps in batches {
                let batch =
                    Batch { first, steps, sources: vec![9000], amounts: vec![0.5; steps], probes: vec![] };
                engine.start(&batch).unwrap();
                first += steps as u64;
            }
            let Cells { now, before, memory, .. } = engine.cells();
            [now, before, memory].concat().into_iter().map(f32::to_bits).collect::<Vec<_>>()
        };
        let plain = run(Level::baseline(), 1, &[1; 45]);
        for level in levels() {
            for threads in [1, 2, 7] {
                assert!(run(level, threads, &[10, 31, 4]) == plain, "{level:?}, {threads} threads");
            }
        }
    }
}
