//! Several substeps in one pass through memory.
//!
//! Each substep follows one row behind the substep before it, while those rows are still in the cache. The rows
//! are cut into *bands*, one for each thread at a time. A band shrinks by a row at both ends with each
//! substep, so it needs nothing from its neighbours. That leaves a *wedge* of work around each cut, which is
//! done afterwards. Every row is computed from the same inputs however the rows are cut.

use std::ops::Range;

use desk_core::Pool;
use fearless_simd::{Level, Simd, dispatch};

use super::row::{Constants, Row, Substep};
use crate::wave::engine::Batch;
use crate::wave::grid::Grid;

/// The rows that a pass is working on take no more than this, so that they stay in the second cache.
const CACHE_BYTES: usize = 400_000;
/// A band has at least this many cell updates, or waking a thread would cost more than it saves.
const LEAST_WORK: usize = 300_000;
/// There are more bands than threads, so that a thread which is held up does not hold up the rest.
const BANDS_PER_THREAD: usize = 4;
/// Both fields have their tiny values made zero once in this many substeps, which is too few for a value to
/// become denormal. Doing it in every substep would take over a third of the arithmetic.
const FLUSH_PERIOD: u64 = 16;

/// The most substeps in one pass over `grid`.
pub(super) fn most_steps(grid: Grid) -> usize {
    let row_bytes = 2 * size_of::<f32>() * grid.width();
    let rows_in_cache = CACHE_BYTES / row_bytes;
    // A deep pass has wide wedges, which leave a short grid too few bands.
    rows_in_cache.min(grid.height() / 32).max(12)
}

/// Some substeps of a batch.
pub(super) struct Pass<'a> {
    pub batch: &'a Batch,
    pub steps: Range<usize>,
    /// Which of each row's fields is the newer when the pass starts.
    pub parity: usize,
    pub constants: &'a Constants,
    pub level: Level,
}

/// Rows that one thread works on. The first and the last row are only read.
struct Piece<'a> {
    rows: &'a mut [Row],
    /// The rows that the first substep updates.
    first_rows: Range<usize>,
    /// How far the top and the bottom of that range move down with each substep.
    top_slope: isize,
    bottom_slope: isize,
}

impl Piece<'_> {
    #[inline(always)]
    fn updates(&self, row: usize, substep: usize) -> bool {
        let top = self.first_rows.start as isize + self.top_slope * substep as isize;
        let bottom = self.first_rows.end as isize + self.bottom_slope * substep as isize;
        (top..bottom).contains(&(row as isize))
    }
}

/// Cuts `rows` before each of `cuts`.
fn bands<'a>(mut rows: &'a mut [Row], cuts: &[usize]) -> Vec<Piece<'a>> {
    let mut bands = Vec::new();
    for &cut in cuts.iter().rev().chain(&[0]) {
        let (above, band) = rows.split_at_mut(cut);
        bands.push(Piece {
            first_rows: 1..band.len() - 1,
            top_slope: if cut == 0 { 0 } else { 1 },
            bottom_slope: if bands.is_empty() { 0 } else { -1 },
            rows: band,
        });
        rows = above;
    }
    bands.reverse();
    bands
}

/// What the bands leave undone around each of `cuts`, after `depth` substeps.
fn wedges<'a>(mut rows: &'a mut [Row], cuts: &[usize], depth: usize) -> Vec<Piece<'a>> {
    let mut wedges = Vec::new();
    for &cut in cuts.iter().rev() {
        let (above, below) = rows.split_at_mut(cut - depth - 1);
        let wedge = &mut below[..2 * (depth + 1)];
        wedges.push(Piece { rows: wedge, first_rows: depth..depth + 2, top_slope: -1, bottom_slope: 1 });
        rows = above;
    }
    wedges
}

impl Pass<'_> {
    pub fn run(&self, rows: &mut [Row], grid: Grid, pool: &Pool) {
        let depth = self.steps.len();
        let for_threads = if pool.threads() == 1 { 1 } else { BANDS_PER_THREAD * pool.threads() };
        let for_work = grid.len() * depth / LEAST_WORK;
        let for_wedges = rows.len() / (4 * (depth + 1));
        let band_count = for_threads.min(for_work).min(for_wedges).max(1);
        let cuts: Vec<_> = (1..band_count).map(|band| band * rows.len() / band_count).collect();
        pool.for_each(bands(rows, &cuts), |band| self.sweep(band));
        pool.for_each(wedges(rows, &cuts, depth), |wedge| self.sweep(wedge));
    }

    /// The only place where the row's arithmetic is instantiated, once for each SIMD level.
    #[inline(never)]
    fn sweep(&self, piece: Piece) {
        dispatch!(self.level, simd => self.sweep_with(simd, piece));
    }

    #[inline(always)]
    fn sweep_with<S: Simd>(&self, simd: S, piece: Piece) {
        for leading_row in 1..piece.rows.len() + self.steps.len() {
            for behind in 0..self.steps.len().min(leading_row) {
                let y = leading_row - behind;
                if !piece.updates(y, behind) {
                    continue;
                }
                let step = self.steps.start + behind;
                let substep = Substep {
                    parity: (self.parity + behind) % 2,
                    flushes: (self.batch.first + step as u64) % FLUSH_PERIOD < 2,
                    constants: self.constants,
                };
                let [above, row, below] = &mut piece.rows[y - 1..=y + 1] else { unreachable!() };
                row.step(simd, substep, above, below);
                if !(row.sources.is_empty() && row.probes.is_empty()) {
                    self.serve_taps(row, 1 - substep.parity, step);
                }
            }
        }
    }

    /// Adds a row's sources to its newest field, and reads its probes.
    fn serve_taps(&self, row: &mut Row, parity: usize, step: usize) {
        let values: &mut [f32] = bytemuck::cast_slice_mut(&mut row.values[parity]);
        for source in &row.sources {
            values[source.column] += self.batch.amounts[source.number * self.batch.steps + step];
        }
        row.readings.extend(row.probes.iter().map(|probe| values[probe.column]));
    }
}
