//! What every back end does.

use std::pin::Pin;
use std::time::Duration;

use super::cells::Cells;
use super::grid::{Grid, Sides};
use super::{Region, Walls};
use crate::base::Error;
use crate::draw::{Field, Sampling};

/// The most substeps in one batch.
pub(super) const MOST_STEPS: usize = 64;
/// Smaller values become zero. Otherwise the denormal numbers ahead of a front would take most of the time.
pub(super) const TINY: f32 = 1e-20;

/// Substeps that run together. Cells are given by their index on the grid.
#[derive(Clone, Default)]
pub(super) struct Batch {
    /// How many substeps came before.
    pub first: u64,
    pub steps: usize,
    /// No cell is listed twice.
    pub sources: Vec<u32>,
    /// For each source, what is added to its cell after each substep.
    pub amounts: Vec<f32>,
    pub probes: Vec<u32>,
}

/// The result of a batch.
pub(super) struct Done {
    /// For each probe, its value after each substep.
    pub values: Vec<f32>,
    /// Never zero.
    pub took: Duration,
}

impl Done {
    pub fn new(values: Vec<f32>, took: Duration) -> Self {
        Self { values, took: took.max(Duration::from_nanos(1)) }
    }
}

/// Something that a device has yet to give. Any thread may await it.
pub(super) type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, Error>> + Send + 'a>>;
/// A copy of the field, on its way to the host.
pub(super) type PendingCells = Pending<'static, Cells>;

/// Calls take effect in the order in which they are made, but may return before their work is done. Unless a
/// method says otherwise, an error means that the device is lost.
pub(super) trait Engine: Send {
    fn grid(&self) -> Grid;

    fn set_sides(&mut self, first_row: usize, sides: Vec<Sides>);

    fn start(&mut self, batch: &Batch) -> Result<(), Error>;

    /// The result of the oldest batch that has not been asked for, of which there must be one. `None` if that
    /// batch is not done and `wait` is off.
    fn finish(&mut self, wait: bool) -> Result<Option<Done>, Error>;

    /// The same result, for a caller that can yield.
    fn finished(&mut self) -> Pending<'_, Option<Done>> {
        Box::pin(async { self.finish(true) })
    }

    /// Carries the wave over to another grid, which has no walls yet. After [`Error::PastDeviceLimit`], nothing
    /// has changed.
    fn move_to(&mut self, grid: Grid) -> Result<(), Error>;

    /// Starts to copy the field, as it is after the calls so far.
    fn copy_cells(&self) -> Result<PendingCells, Error>;

    /// A copy of some of the grid's cells, as they are after the calls so far.
    fn field(&self, sampling: Sampling) -> Result<Field, Error>;

    /// The rows of the domain on each device.
    fn bands(&self) -> Vec<u32>;

    /// Takes in a change of `walls` within `region`.
    fn update_walls(&mut self, walls: &Walls, region: Region) {
        let grid = self.grid();
        let rows = grid.rows_near(region);
        self.set_sides(rows.start, grid.sides(walls, rows));
    }

    fn set_all_walls(&mut self, walls: &Walls) {
        self.update_walls(walls, self.grid().region());
    }
}
