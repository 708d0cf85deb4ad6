//! The wave on the pool's threads.
//!
//! One pass through memory does several substeps: each follows a row behind the one before, while
//! those rows are still in the cache. Threads first take a band each, which shrinks by a row at both
//! ends with each substep, and then fill in the wedges between the bands. Every row is computed from
//! the same inputs however this is cut, so the thread count does not change a bit.

mod row;

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use desk_core::Pool;
use fearless_simd::{Level, Simd, dispatch};
use row::{Block, Constants, Memory, Row};

use super::cells::Cells;
use super::engine::{Batch, Done, Engine};
use super::grid::{Grid, LAYER, Sides};
use super::{Region, layer};
use crate::base::Error;
use crate::draw::Field;

/// The most substeps in a pass. Their rows, at 4096 cells, fill half a megabyte.
const DEPTH: usize = 12;
/// A band has at least this many cell updates, or waking a thread would cost more than it saves.
const LEAST_WORK: usize = 300_000;
/// Both fields have their tiny values made zero once in this many substeps, which is too few for one to fall
/// to a denormal. Doing it in every substep would take over a third of the arithmetic.
const FLUSH_PERIOD: u64 = 16;

pub(super) struct CpuEngine {
    grid: Grid,
    /// With a row of zeros at each end.
    rows: Vec<Row>,
    /// Which of each row's fields is the newer.
    parity: usize,
    constants: Constants,
    pool: Pool,
    level: Level,
    done: VecDeque<Done>,
}

/// Some substeps of a batch.
struct Pass<'a> {
    batch: &'a Batch,
    steps: Range<usize>,
    parity: usize,
    constants: &'a Constants,
}

impl CpuEngine {
    pub fn new(cells: &Cells, courant: f64, pool: Pool) -> Self {
        let (grid, weights) = (cells.grid, layer::weights(courant));
        let memory = |axis, end, cell, along, blocks: usize| -> Vec<Memory> {
            let first = layer::memory_index(grid, axis, end, cell, along);
            bytemuck::pod_collect_to_vec(&cells.memory[first..first + blocks * 3 * LAYER])
        };
        let row = |y: usize| {
            let values = [&cells.now, &cells.before]
                .map(|field| bytemuck::pod_collect_to_vec(&field[y * grid.width()..][..grid.width()]));
            let layer = layer_of(grid, y).map(|(end, cell)| {
                (weights[end].map(|values| values[cell]), memory(1, end, cell, 0, grid.blocks()))
            });
            let ends = memory(0, 0, 0, y, 2);
            Row { values, ends: [ends[0], ends[1]], layer, ..Row::default() }
        };
        let zeros =
            || Row { values: [(); 2].map(|()| vec![Block::default(); grid.blocks()]), ..Row::default() };
        Self {
            grid,
            rows: [zeros()].into_iter().chain((0..grid.height()).map(row)).chain([zeros()]).collect(),
            parity: 0,
            constants: Constants { courant_squared: (courant * courant) as f32, weights },
            pool,
            level: Level::new(),
            done: VecDeque::new(),
        }
    }

    fn pass(&mut self, batch: &Batch, steps: Range<usize>) {
        let (depth, level, len) = (steps.len(), self.level, self.rows.len());
        let pass = Pass { batch, steps, parity: self.parity, constants: &self.constants };
        let threads = self.pool.threads();
        // More bands than threads, so that one that is held up does not hold up the rest.
        let bands = if threads == 1 { 1 } else { (self.grid.len() * depth / LEAST_WORK).min(4 * threads) };
        let bands = bands.min(len / (4 * (depth + 1))).max(1);
        let cut = |band: usize| band * len / bands;

        let mut rest = &mut self.rows[..];
        let parts = (0..bands)
            .map(|band| (band, rest.split_off_mut(..cut(band + 1) - cut(band)).unwrap_or_default()));
        self.pool.for_each(parts, |(band, rows)| {
            let (top, bottom, len) = (usize::from(band > 0), usize::from(band + 1 < bands), rows.len());
            dispatch!(level, simd => pass.sweep(simd, rows, |step| 1 + top * step..len - 1 - bottom * step));
        });

        let (mut rest, mut taken) = (&mut self.rows[..], 0);
        let wedges = (1..bands).map(|band| {
            let end = cut(band) + depth + 1;
            let rows = rest.split_off_mut(..end - std::mem::replace(&mut taken, end)).unwrap_or_default();
            let first = rows.len() - 2 * (depth + 1);
            &mut rows[first..]
        });
        self.pool.for_each(wedges, |rows| {
            dispatch!(level, simd => pass.sweep(simd, rows, |step| depth - step..depth + 2 + step));
        });
        self.parity ^= depth % 2;
    }

    fn row_of(&mut self, cell: u32) -> (&mut Row, usize) {
        let width = self.grid.width();
        (&mut self.rows[cell as usize / width + 1], cell as usize % width)
    }
}

impl Pass<'_> {
    /// `extent` gives the rows of each substep of the pass.
    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, rows: &mut [Row], extent: impl Fn(usize) -> Range<usize>) {
        for lead in 0..rows.len() + self.steps.len() {
            for (behind, step) in self.steps.clone().enumerate().take(lead) {
                let (y, parity) = (lead - behind, (self.parity + behind) % 2);
                if !extent(behind).contains(&y) {
                    continue;
                }
                let [above, row, below] = &mut rows[y - 1..=y + 1] else { unreachable!() };
                row.step(
                    simd,
                    parity,
                    (self.batch.first + step as u64) % FLUSH_PERIOD < 2,
                    above,
                    below,
                    self.constants,
                );
                if row.sources.is_empty() && row.probes.is_empty() {
                    continue;
                }
                let values: &mut [f32] = bytemuck::cast_slice_mut(&mut row.values[1 - parity]);
                for &(x, source) in &row.sources {
                    values[x] += self.batch.amounts[source * self.batch.steps + step];
                }
                row.readings.extend(row.probes.iter().map(|&(x, _)| values[x]));
            }
        }
    }
}

/// The end and the cell of the layer that row `y` is in.
fn layer_of(grid: Grid, y: usize) -> Option<(usize, usize)> {
    if y < LAYER { Some((0, y)) } else { Some((1, y.checked_sub(grid.height() - LAYER)?)) }
}

impl Engine for CpuEngine {
    fn set_sides(&mut self, first_row: usize, sides: &[Sides]) {
        for (row, sides) in self.rows[first_row + 1..].iter_mut().zip(sides.chunks(self.grid.blocks())) {
            row.sides = if sides.iter().all(|block| *block == [0; 4]) { Vec::new() } else { sides.to_vec() };
        }
    }

    fn start(&mut self, batch: &Batch) -> Result<(), Error> {
        let started = Instant::now();
        for (number, &cell) in batch.sources.iter().enumerate() {
            let (row, x) = self.row_of(cell);
            row.sources.push((x, number));
        }
        for (number, &cell) in batch.probes.iter().enumerate() {
            let (row, x) = self.row_of(cell);
            row.probes.push((x, number));
        }
        let passes = batch.steps.div_ceil(DEPTH);
        for pass in 0..passes {
            self.pass(batch, pass * batch.steps / passes..(pass + 1) * batch.steps / passes);
        }
        let mut values = vec![0.0; batch.probes.len() * batch.steps];
        for &cell in batch.probes.iter().chain(&batch.sources) {
            let (row, _) = self.row_of(cell);
            for (index, value) in row.readings.drain(..).enumerate() {
                let probes = row.probes.len();
                values[row.probes[index % probes].1 * batch.steps + index / probes] = value;
            }
            row.probes.clear();
            row.sources.clear();
        }
        self.done.push_back(Done { values, took: started.elapsed().max(Duration::from_nanos(1)) });
        Ok(())
    }

    fn finish(&mut self, _: bool) -> Result<Option<Done>, Error> {
        Ok(self.done.pop_front())
    }

    fn cells(&self) -> Result<Cells, Error> {
        let rows = &self.rows[1..self.rows.len() - 1];
        let field = |parity| rows.iter().map(|row| row.flat(parity)).collect::<Vec<_>>().concat();
        let layers = rows.iter().filter_map(|row| row.layer.as_ref()).map(|(_, memories)| &memories[..]);
        let memories = rows.iter().map(|row| &row.ends[..]).chain(layers);
        let memory = memories.map(bytemuck::cast_slice).collect::<Vec<&[f32]>>().concat();
        Ok(Cells { grid: self.grid, now: field(self.parity), before: field(1 - self.parity), memory })
    }

    fn field(&self, region: Region, detail: usize) -> Field {
        let (width, height) = (region.width() as usize, region.height() as usize);
        let first = (region.corner() - self.grid.corner()).as_usizevec2();
        let rows = self.rows[1 + first.y..][..height].iter();
        Field::thinned(rows.map(|row| &row.flat(self.parity)[first.x..]), width, detail)
    }
}

#[cfg(test)]
mod tests {
    use desk_core::Random;
    use glam::ivec2;

    use super::*;
    use crate::wave::Walls;

    #[test]
    fn every_simd_width_thread_count_and_cut_gives_the_same_bits() {
        let (grid, mut random) = (Grid { domain: Region::new(ivec2(-7, 3), 203, 391) }, Random::new(1));
        let (mut start, mut walls) = (Cells::silent(grid), Walls::default());
        start.now.iter_mut().for_each(|value| *value = random.draw(-1.0..1.0));
        for _ in 0..12 {
            walls.set(Region::new(ivec2(random.draw(-30..200), random.draw(-9..400)), 31, 9), true);
        }
        let run = |level, threads, cuts: &[usize]| {
            let mut engine = CpuEngine { level, ..CpuEngine::new(&start, 0.56, Pool::new(threads)) };
            engine.set_sides(0, &grid.sides(&walls, 0..grid.height()));
            let mut first = 0;
            for &steps in cuts {
                engine
                    .start(&Batch {
                        first,
                        steps,
                        sources: vec![9000],
                        amounts: vec![0.5; steps],
                        probes: vec![],
                    })
                    .unwrap();
                first += steps as u64;
            }
            let Cells { now, before, memory, .. } = engine.cells().unwrap();
            [now, before, memory].concat().into_iter().map(f32::to_bits).collect::<Vec<_>>()
        };
        let (best, plain) = (Level::new(), run(Level::baseline(), 1, &[1; 45]));
        let mut levels = vec![best];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [best.as_sse4_2().map(Simd::level), best.as_avx2().map(Simd::level)].into_iter().flatten(),
        );
        for (level, threads) in levels.into_iter().flat_map(|level| [1, 2, 7].map(|threads| (level, threads)))
        {
            assert!(run(level, threads, &[10, 31, 4]) == plain, "{level:?}, {threads} threads");
        }
    }
}
