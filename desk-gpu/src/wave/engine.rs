//! What a back end does.

use std::time::Duration;

use super::Region;
use super::cells::Cells;
use super::grid::Sides;
use crate::base::Error;
use crate::draw::Field;

/// The most substeps in one batch.
pub(super) const MOST_STEPS: usize = 64;
/// Smaller values become zero. Otherwise denormal numbers ahead of a front would dominate the time.
pub(super) const TINY: f32 = 1e-20;

/// Substeps that run together. Cells are given by their index on the grid.
#[derive(Clone)]
pub(super) struct Batch {
    /// How many substeps came before.
    pub first: u64,
    pub steps: usize,
    /// No cell is here twice.
    pub sources: Vec<u32>,
    /// For each source, what is added after each substep.
    pub amounts: Vec<f32>,
    pub probes: Vec<u32>,
}

pub(super) struct Done {
    /// For each probe, its value after each substep.
    pub values: Vec<f32>,
    /// Never zero.
    pub took: Duration,
}

/// An error from any of these means that the device is lost.
pub(super) trait Engine: Send {
    fn set_sides(&mut self, first_row: usize, sides: &[Sides]);

    /// Starts a batch, and may return before it is done.
    fn start(&mut self, batch: &Batch) -> Result<(), Error>;

    /// The result of the oldest batch that has not been asked for, of which there is one. `None` if it
    /// is not done and `wait` is off.
    fn finish(&mut self, wait: bool) -> Result<Option<Done>, Error>;

    fn cells(&self) -> Result<Cells, Error>;

    /// A part of the domain, for drawing at no more than about `detail` cells across.
    fn field(&self, region: Region, detail: usize) -> Field;

    /// The rows of the domain on each device.
    fn bands(&self) -> Vec<u32> {
        Vec::new()
    }
}
