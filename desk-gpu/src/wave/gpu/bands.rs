//! One domain on several devices, a band of rows on each. Every call here waits for the devices.
//!
//! Invariant: a device also computes a copy of its neighbours' nearest [`BORDER`] rows. What lies beyond that
//! border is wrong, and spoils one more row of it with each substep. So the border is copied afresh before the
//! error can reach the device's own rows.

use std::ops::Range;
use std::sync::Arc;

use desk_core::platform::Instant;
use glam::ivec2;

use super::GpuEngine;
use super::state::State;
use crate::base::Error;
use crate::device::Handles;
use crate::draw::{Field, Sampling};
use crate::wave::Region;
use crate::wave::cells::Cells;
use crate::wave::engine::{Batch, Done, Engine, MOST_STEPS, PendingCells};
use crate::wave::grid::{Grid, LAYER, Sides};
use crate::wave::layer::ROW_MEMORY;

const BORDER: usize = MOST_STEPS;

#[derive(Clone)]
pub(in crate::wave) struct Device {
    pub gpu: Arc<Handles>,
    /// In any unit that all the devices share.
    pub speed: f64,
}

/// The part of a grid that one device has. Rows are counted on the whole grid.
#[derive(Clone)]
struct Extent {
    /// The device's own grid, which has an absorbing layer of its own.
    grid: Grid,
    rows: Range<usize>,
    /// The rows that no other device answers for.
    own_rows: Range<usize>,
}

struct Band {
    engine: GpuEngine,
    extent: Extent,
}

pub(super) struct Bands {
    grid: Grid,
    bands: Vec<Band>,
    /// Substeps since the borders were copied.
    stale_steps: usize,
}

/// The domain's rows for each device, in proportion to its speed. Each device gets at least a border's worth,
/// so a small domain leaves the last devices out.
fn shares(height: usize, speeds: &[f64]) -> Vec<Range<usize>> {
    let count = speeds.len().min(height / BORDER).max(1);
    let total_speed: f64 = speeds[..count].iter().sum();
    let mut shares = Vec::new();
    let mut start = 0;
    let mut speed_so_far = 0.0;
    for (number, speed) in speeds[..count].iter().enumerate() {
        speed_so_far += speed;
        let fair_end = (height as f64 * speed_so_far / total_speed).round() as usize;
        let left_for_others = BORDER * (count - 1 - number);
        let end = fair_end.max(start + BORDER).min(height - left_for_others);
        shares.push(start..end);
        start = end;
    }
    shares
}

fn extents(devices: &[Device], grid: Grid) -> Vec<Extent> {
    let domain = grid.domain;
    let height = domain.height() as usize;
    let speeds: Vec<_> = devices.iter().map(|device| device.speed).collect();
    let extent = |share: Range<usize>| {
        let top = share.start.saturating_sub(BORDER);
        let bottom = height.min(share.end + BORDER);
        let band = Region::new(domain.corner() + ivec2(0, top as i32), domain.width(), (bottom - top) as u32);
        // The first and the last device also answer for the absorbing layer.
        let own_start = if share.start == 0 { 0 } else { share.start + LAYER };
        let own_end = if share.end == height { grid.height() } else { share.end + LAYER };
        Extent { grid: Grid { domain: band }, rows: top..bottom + 2 * LAYER, own_rows: own_start..own_end }
    };
    shares(height, &speeds).into_iter().map(extent).collect()
}

/// How many rows of the domain each device would get. Fails if a device cannot take its band.
pub(super) fn plan(devices: &[Device], grid: Grid) -> Result<Vec<u32>, Error> {
    let domain_rows = LAYER..grid.height() - LAYER;
    let mut counts = Vec::new();
    for (device, extent) in devices.iter().zip(extents(devices, grid)) {
        State::check_size(&device.gpu, extent.grid)?;
        counts.push(overlap(&extent.own_rows, &domain_rows).len() as u32);
    }
    Ok(counts)
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Appends both fields in some rows of `from`, and the memories at the ends of those rows.
fn append_rows(to: &mut Cells, from: &Cells, rows: Range<usize>) {
    let width = from.grid.width();
    to.now.extend_from_slice(&from.now[rows.start * width..rows.end * width]);
    to.before.extend_from_slice(&from.before[rows.start * width..rows.end * width]);
    to.memory.extend_from_slice(&from.memory[rows.start * ROW_MEMORY..rows.end * ROW_MEMORY]);
}

/// The memories of the top layer, and those of the bottom layer.
fn layer_memories(cells: &Cells) -> (&[f32], &[f32]) {
    let both = &cells.memory[cells.grid.height() * ROW_MEMORY..];
    both.split_at(both.len() / 2)
}

fn no_cells(grid: Grid) -> Cells {
    Cells { grid, now: Vec::new(), before: Vec::new(), memory: Vec::new() }
}

impl Extent {
    /// Converts rows of the whole grid to rows of the device's grid.
    fn local(&self, rows: Range<usize>) -> Range<usize> {
        rows.start - self.rows.start..rows.end - self.rows.start
    }

    /// This device's part of a batch, and the numbers that its probes have in the whole batch.
    fn part_of(&self, batch: &Batch) -> (Batch, Vec<usize>) {
        let width = self.grid.width();
        let first_cell = (self.rows.start * width) as u32;
        let mut part = Batch { first: batch.first, steps: batch.steps, ..Batch::default() };
        for (&cell, amounts) in batch.sources.iter().zip(batch.amounts.chunks(batch.steps)) {
            if self.rows.contains(&(cell as usize / width)) {
                part.sources.push(cell - first_cell);
                part.amounts.extend(amounts);
            }
        }
        let mut numbers = Vec::new();
        for (number, &cell) in batch.probes.iter().enumerate() {
            if self.own_rows.contains(&(cell as usize / width)) {
                part.probes.push(cell - first_cell);
                numbers.push(number);
            }
        }
        (part, numbers)
    }
}

impl Bands {
    pub fn new(devices: &[Device], cells: &Cells, courant: f64) -> Result<Self, Error> {
        let (top_memories, bottom_memories) = layer_memories(cells);
        let mut bands = Vec::new();
        for (device, extent) in devices.iter().zip(extents(devices, cells.grid)) {
            let mut part = no_cells(extent.grid);
            append_rows(&mut part, cells, extent.rows.clone());
            part.memory.extend_from_slice(top_memories);
            part.memory.extend_from_slice(bottom_memories);
            bands.push(Band { engine: GpuEngine::new(&device.gpu, &part, courant)?, extent });
        }
        Ok(Self { grid: cells.grid, bands, stale_steps: 0 })
    }

    pub fn set_sides(&mut self, first_row: usize, sides: &[Sides]) {
        let blocks = self.grid.blocks();
        let changed = first_row..first_row + sides.len() / blocks;
        for Band { engine, extent } in &mut self.bands {
            let rows = overlap(&extent.rows, &changed);
            if !rows.is_empty() {
                let sides = &sides[(rows.start - first_row) * blocks..][..rows.len() * blocks];
                engine.set_sides(extent.local(rows).start, sides.to_vec());
            }
        }
    }

    /// Runs a batch on all the devices at once.
    pub fn run(&mut self, batch: &Batch) -> Result<Done, Error> {
        let started = Instant::now();
        if self.stale_steps + batch.steps > BORDER {
            self.copy_borders()?;
        }
        self.stale_steps += batch.steps;

        let mut probe_numbers = Vec::new();
        for band in &mut self.bands {
            let (part, numbers) = band.extent.part_of(batch);
            band.engine.start(&part)?;
            probe_numbers.push(numbers);
        }
        let mut values = vec![0.0; batch.probes.len() * batch.steps];
        for (band, numbers) in self.bands.iter_mut().zip(probe_numbers) {
            let Some(done) = band.engine.finish(true)? else { continue };
            for (number, readings) in numbers.into_iter().zip(done.values.chunks(batch.steps)) {
                values[number * batch.steps..][..batch.steps].copy_from_slice(readings);
            }
        }
        Ok(Done::new(values, started.elapsed()))
    }

    fn copy_borders(&mut self) -> Result<(), Error> {
        let copy = |from: &Band, to: &Band, rows: Range<usize>| {
            let download = from.engine.state.copy_rows(from.extent.local(rows.clone()))?;
            to.engine.state.write_rows(to.extent.local(rows).start, download)
        };
        for [upper, lower] in self.bands.array_windows() {
            let cut = lower.extent.own_rows.start;
            copy(upper, lower, cut - BORDER..cut)?;
            copy(lower, upper, cut..cut + BORDER)?;
        }
        self.stale_steps = 0;
        Ok(())
    }

    /// Starts to copy every device's rows. Only the returned future waits for them.
    pub fn copy_cells(&self) -> Result<PendingCells, Error> {
        let grid = self.grid;
        let mut parts = Vec::new();
        for band in &self.bands {
            parts.push((band.extent.clone(), band.engine.copy_cells()?));
        }
        Ok(Box::pin(async move {
            let mut whole = no_cells(grid);
            let mut layers = Vec::new();
            for (extent, cells) in parts {
                let part = cells.await?;
                append_rows(&mut whole, &part, extent.local(extent.own_rows.clone()));
                let (top_memories, bottom_memories) = layer_memories(&part);
                if extent.own_rows.start == 0 {
                    layers.extend_from_slice(top_memories);
                }
                if extent.own_rows.end == grid.height() {
                    layers.extend_from_slice(bottom_memories);
                }
            }
            whole.memory.append(&mut layers);
            Ok(whole)
        }))
    }

    /// Each device samples its own rows, and only those samples are gathered on the host.
    pub fn field(&self, sampling: Sampling) -> Result<Field, Error> {
        let samples_above = |row: usize| {
            let distance = (row as u32).saturating_sub(sampling.first.y);
            distance.div_ceil(sampling.spacing.y).min(sampling.count.y)
        };
        let mut values = Vec::with_capacity(sampling.len());
        for Band { engine, extent } in &self.bands {
            let first = samples_above(extent.own_rows.start);
            let end = samples_above(extent.own_rows.end);
            if first < end {
                let mut part = sampling;
                part.first.y = sampling.first.y + first * sampling.spacing.y - extent.rows.start as u32;
                part.count.y = end - first;
                values.extend(engine.field(part)?.to_vec()?);
            }
        }
        Ok(Field::on_host(values, sampling.count.x))
    }
}

#[cfg(test)]
mod tests {
    use super::shares;

    #[test]
    fn rows_are_shared_by_speed_and_each_device_has_a_border_of_them() {
        assert_eq!(shares(1000, &[1.0, 3.0, 1.0]), [0..200, 200..800, 800..1000]);
        assert_eq!(shares(1000, &[0.01, 1.0, 0.01]), [0..64, 64..936, 936..1000]);
        assert_eq!(shares(130, &[1.0; 3]), [0..65, 65..130]);
        assert_eq!(shares(30, &[1.0; 2])[0], 0..30);
    }
}
