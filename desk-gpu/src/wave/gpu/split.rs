//! One domain on several devices, a band of rows each.
//!
//! Invariant: a device also computes a copy of its neighbours' nearest [`BORDER`] rows. What lies beyond
//! those is wrong, and spoils one more of them with each substep, so they are copied afresh before it can
//! reach the device's own rows.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use glam::ivec2;

use super::{GpuEngine, Shaders};
use crate::base::Error;
use crate::draw::Field;
use crate::wave::Region;
use crate::wave::cells::Cells;
use crate::wave::engine::{Batch, Done, Engine, MOST_STEPS};
use crate::wave::grid::{Grid, LAYER, Sides};
use crate::wave::layer::ROW_MEMORY;

const BORDER: usize = MOST_STEPS;

/// Rows are counted on the whole grid.
struct Part {
    engine: GpuEngine,
    /// The rows that it has, and those that it answers for.
    rows: Range<usize>,
    own: Range<usize>,
    /// For each batch under way, the places of its probes among all.
    probes: std::collections::VecDeque<Vec<usize>>,
    done: Option<Done>,
}

pub(in crate::wave) struct SplitEngine {
    grid: Grid,
    parts: Vec<Part>,
    /// Substeps since the borders were copied.
    stale: usize,
}

/// The rows of each device, in proportion to its speed. Each gets a border's worth at least, so a small
/// domain leaves the last devices out.
fn shares(height: usize, speeds: &[f64]) -> Vec<Range<usize>> {
    let speeds = &speeds[..speeds.len().min(height / BORDER).max(1)];
    let (total, mut sum, mut start) = (speeds.iter().sum::<f64>(), 0.0, 0);
    let share = |(number, speed)| {
        sum += speed;
        let most = height - BORDER * (speeds.len() - 1 - number);
        let end = ((height as f64 * sum / total).round() as usize).max(start + BORDER).min(most);
        std::mem::replace(&mut start, end)..end
    };
    speeds.iter().enumerate().map(share).collect()
}

impl SplitEngine {
    /// Each device comes with its speed.
    pub fn new(cells: &Cells, courant: f64, devices: &[(Arc<Shaders>, f64)]) -> Result<Self, Error> {
        let (grid, speeds): (_, Vec<_>) = (cells.grid, devices.iter().map(|device| device.1).collect());
        let (domain, height) = (grid.domain, grid.domain.height() as usize);
        let part = |(share, (shaders, _)): (Range<usize>, &(_, _))| {
            let (top, bottom) = (share.start.saturating_sub(BORDER), height.min(share.end + BORDER));
            let band =
                Region::new(domain.corner() + ivec2(0, top as i32), domain.width(), (bottom - top) as u32);
            let rows = top..bottom + 2 * LAYER;
            let (now, before, memory) = cells.rows(rows.clone());
            let layers = &cells.memory[grid.height() * ROW_MEMORY..];
            let (now, before, memory) = (now.to_vec(), before.to_vec(), [memory, layers].concat());
            let engine = GpuEngine::new(
                &Cells { grid: Grid { domain: band }, now, before, memory },
                courant,
                shaders,
            )?;
            let row = |y| {
                if y == 0 {
                    0
                } else if y == height {
                    grid.height()
                } else {
                    y + LAYER
                }
            };
            Ok(Part {
                engine,
                rows,
                own: row(share.start)..row(share.end),
                probes: Default::default(),
                done: None,
            })
        };
        let parts =
            shares(height, &speeds).into_iter().zip(devices).map(part).collect::<Result<_, Error>>()?;
        Ok(Self { grid, parts, stale: 0 })
    }

    fn copy_borders(&mut self) -> Result<(), Error> {
        for [upper, lower] in self.parts.array_windows() {
            let cut = lower.own.start;
            for (from, to, rows) in [(upper, lower, cut - BORDER..cut), (lower, upper, cut..cut + BORDER)] {
                to.engine.write_rows(rows.start - to.rows.start, &from.read(rows)?);
            }
        }
        self.stale = 0;
        Ok(())
    }
}

impl Part {
    fn read(&self, rows: Range<usize>) -> Result<[Vec<f32>; 3], Error> {
        self.engine.read_rows(rows.start - self.rows.start..rows.end - self.rows.start)
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Option<Range<usize>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|rows| !rows.is_empty())
}

impl Engine for SplitEngine {
    fn set_sides(&mut self, first_row: usize, sides: &[Sides]) {
        let blocks = self.grid.blocks();
        for part in &mut self.parts {
            if let Some(rows) = overlap(&part.rows, &(first_row..first_row + sides.len() / blocks)) {
                let sides = &sides[(rows.start - first_row) * blocks..][..rows.len() * blocks];
                part.engine.set_sides(rows.start - part.rows.start, sides);
            }
        }
    }

    fn start(&mut self, batch: &Batch) -> Result<(), Error> {
        if self.stale + batch.steps > BORDER {
            self.copy_borders()?;
        }
        self.stale += batch.steps;
        let width = self.grid.width();
        for part in &mut self.parts {
            let within = |cells: &[u32], rows: &Range<usize>| -> (Vec<_>, Vec<_>) {
                let cells =
                    cells.iter().enumerate().filter(|(_, cell)| rows.contains(&(**cell as usize / width)));
                cells.map(|(place, cell)| (place, cell - (part.rows.start * width) as u32)).unzip()
            };
            let ((numbers, sources), (places, probes)) =
                (within(&batch.sources, &part.rows), within(&batch.probes, &part.own));
            let amounts =
                numbers.iter().flat_map(|number| &batch.amounts[number * batch.steps..][..batch.steps]);
            part.engine.start(&Batch {
                first: batch.first,
                steps: batch.steps,
                sources,
                amounts: amounts.copied().collect(),
                probes,
            })?;
            part.probes.push_back(places);
        }
        Ok(())
    }

    fn finish(&mut self, wait: bool) -> Result<Option<Done>, Error> {
        for part in self.parts.iter_mut().filter(|part| part.done.is_none()) {
            let Some(done) = part.engine.finish(wait)? else { return Ok(None) };
            part.done = Some(done);
        }
        let len = self.parts.iter().flat_map(|part| &part.done).map(|done| done.values.len()).sum();
        let mut all = Done { values: vec![0.0; len], took: Duration::ZERO };
        for (done, places) in
            self.parts.iter_mut().filter_map(|part| part.done.take().zip(part.probes.pop_front()))
        {
            let steps = done.values.len().checked_div(places.len()).unwrap_or(1);
            for (values, place) in done.values.chunks(steps).zip(places) {
                all.values[place * steps..][..steps].copy_from_slice(values);
            }
            all.took = all.took.max(done.took);
        }
        Ok(Some(all))
    }

    fn cells(&self) -> Result<Cells, Error> {
        let mut all = Cells { grid: self.grid, now: Vec::new(), before: Vec::new(), memory: Vec::new() };
        let (mut layers, half) = (Vec::new(), self.grid.width() * ROW_MEMORY / 2);
        for part in &self.parts {
            let cells = part.engine.cells()?;
            let (now, before, memory) =
                cells.rows(part.own.start - part.rows.start..part.own.end - part.rows.start);
            all.now.extend(now);
            all.before.extend(before);
            all.memory.extend(memory);
            let (top, bottom) = cells.memory[part.rows.len() * ROW_MEMORY..].split_at(half);
            layers.extend(top.iter().filter(|_| part.own.start == 0));
            layers.extend(bottom.iter().filter(|_| part.own.end == self.grid.height()));
        }
        all.memory.append(&mut layers);
        Ok(all)
    }

    /// No one device has it all, so it is gathered on the host. A lost device's rows are blank.
    fn field(&self, region: Region, detail: usize) -> Field {
        let (first, width) = ((region.corner() - self.grid.corner()).as_usizevec2(), self.grid.width());
        let (wanted, mut values) = (first.y..first.y + region.height() as usize, Vec::new());
        for (part, rows) in self.parts.iter().filter_map(|part| Some((part, overlap(&part.own, &wanted)?))) {
            let len = rows.len() * width;
            values.extend(part.read(rows).map_or_else(|_| vec![0.0; len], |[now, ..]| now));
        }
        Field::thinned(values.chunks(width).map(|row| &row[first.x..]), region.width() as usize, detail)
    }

    fn bands(&self) -> Vec<u32> {
        let domain = LAYER..self.grid.height() - LAYER;
        self.parts
            .iter()
            .filter_map(|part| overlap(&part.own, &domain))
            .map(|rows| rows.len() as u32)
            .collect()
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
