//! Sound among rigid buildings, by second-order finite differences in two dimensions.
//!
//! ```
//! use desk_core::Time;
//! use desk_gpu::wave::{Pulse, Region, Wave};
//! use glam::ivec2;
//!
//! let mut wave = Wave::builder(Region::square(128)).build()?;
//! wave.add_pulse(Pulse::ricker(ivec2(30, 64), Time::ZERO, 10.0))?;
//! wave.add_probe(ivec2(60, 64))?;
//! wave.advance_to(Time::from_millis(400));
//! let mut peak = 0.0;
//! while let Some(readings) = wave.wait() {
//!     peak = readings.probes().flat_map(|(_, values)| values).copied().fold(peak, f32::max);
//! }
//! assert!((0.07..0.09).contains(&peak));
//! # Ok::<(), desk_gpu::Error>(())
//! ```

mod builder;
mod cells;
mod cpu;
mod engine;
#[cfg(feature = "gpu")]
mod gpu;
mod grid;
mod layer;
mod makers;
mod scene;
mod solver;
mod walls;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

pub use crate::base::region::Region;
pub use builder::WaveBuilder;
use desk_core::Time;
use engine::MOST_STEPS;
use glam::IVec2;
use grid::Grid;
use scene::Scene;
pub use scene::{Probe, Pulse, Readings};
use solver::Solver;
pub use walls::Walls;

use crate::base::Error;
use crate::draw::Field;
use crate::placement::Backend;

/// A field of pressure on a rectangle of cells, its *domain*, whose edge absorbs.
///
/// Advancing it may only start the work. Take the [`Readings`] of every advance with
/// [`poll`](Self::poll) or [`wait`](Self::wait); they are kept until then.
pub struct Wave {
    scene: Scene,
    solver: Solver,
    started: VecDeque<Readings>,
}

/// A wave's field, walls, pulses and probes, to be saved and [resumed](WaveBuilder::resume).
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct WaveState {
    scene: Scene,
    cells: cells::Cells,
}

impl fmt::Debug for WaveState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WaveState of {}", self.cells.grid.domain)
    }
}

impl Wave {
    /// The most cells along a side of the domain.
    pub const MAX_SIDE: u32 = 4096;
    /// The most probes at once.
    pub const MAX_PROBES: usize = 1 << 18;

    /// Starts to describe a wave on `domain`.
    pub fn builder(domain: Region) -> WaveBuilder {
        WaveBuilder::new(domain)
    }

    /// The cells that are simulated now.
    pub fn domain(&self) -> Region {
        self.solver.grid.domain
    }

    /// Where the domain may reach.
    pub fn extent(&self) -> Region {
        self.scene.extent
    }

    /// The buildings.
    pub fn walls(&self) -> &Walls {
        &self.scene.walls
    }

    /// Where it runs now.
    pub fn backend(&self) -> Backend {
        self.solver.backend
    }

    /// How many rows of the domain each [device](WaveBuilder::devices) has. It is empty on the CPU.
    pub fn bands(&self) -> Vec<u32> {
        self.solver.bands()
    }

    /// The length of a substep, rounded down to a nanosecond.
    pub fn substep(&self) -> Duration {
        self.scene.timing.substep()
    }

    /// How many substeps it has been advanced by.
    pub fn steps(&self) -> u64 {
        self.scene.steps
    }

    /// The time that it has been advanced to.
    pub fn time(&self) -> Time {
        self.scene.timing.time(self.scene.steps)
    }

    /// Adds a source. While it is outside the domain, or walled in later, it does nothing.
    pub fn add_pulse(&mut self, pulse: Pulse) -> Result<(), Error> {
        self.scene.add_pulse(pulse)
    }

    /// Reads a cell after every substep from now on, while it is inside the domain.
    pub fn add_probe(&mut self, at: IVec2) -> Result<Probe, Error> {
        self.scene.add_probe(at)
    }

    /// Stops reading a probe.
    pub fn remove_probe(&mut self, probe: Probe) {
        self.scene.probes.remove(&probe);
    }

    /// Builds or destroys: makes `region`, as far as it is within the extent, solid or open.
    pub fn set_walls(&mut self, region: Region, solid: bool) {
        let (region, grid) = (region.overlap(self.scene.extent), self.solver.grid);
        self.scene.walls.set(region, solid);
        let rows = grid.rows_near(region);
        self.solver.set_sides(rows.start, grid.sides(&self.scene.walls, rows));
    }

    /// Grows, shrinks or moves the domain. The wave in the cells that stay goes on as it was.
    pub fn set_domain(&mut self, domain: Region) -> Result<(), Error> {
        self.scene.check_domain(domain)?;
        if domain == self.domain() {
            return Ok(());
        }
        let cells = self.solver.cells().moved_to(Grid { domain }, self.scene.timing.courant);
        self.solver.load(cells, &self.scene.walls)
    }

    /// Takes this many substeps.
    pub fn advance(&mut self, mut substeps: u64) {
        while substeps > 0 {
            let steps = substeps.min(MOST_STEPS as u64);
            let (batch, readings) = self.scene.next_batch(self.solver.grid, steps as usize);
            self.solver.start(batch, &self.scene.walls);
            self.started.push_back(readings);
            substeps -= steps;
        }
    }

    /// Takes every substep that ends at or before `time`.
    pub fn advance_to(&mut self, time: Time) {
        self.advance(self.scene.timing.count(time).saturating_sub(self.scene.steps));
    }

    /// The oldest readings that have not been taken, if they are ready.
    pub fn poll(&mut self) -> Option<Readings> {
        self.take(false)
    }

    /// The oldest readings that have not been taken, once they are ready. `None` if all have been.
    pub fn wait(&mut self) -> Option<Readings> {
        self.take(true)
    }

    fn take(&mut self, wait: bool) -> Option<Readings> {
        let done = self.solver.finish(wait)?;
        Some(Readings { values: done.values, took: done.took, ..self.started.pop_front()? })
    }

    /// The domain's values, row by row.
    pub fn values(&mut self) -> Vec<f32> {
        let (cells, domain) = (self.solver.cells(), self.domain());
        domain.cells().map(|cell| cells.now[cells.grid.index(cell)]).collect()
    }

    /// The part of `region` that is in the domain, if any, to be drawn about `pixels` across. On the GPU
    /// it is not copied.
    pub fn field(&self, region: Region, pixels: u32) -> Option<Field> {
        let region = region.overlap(self.domain());
        (region.width() > 0 && region.height() > 0).then(|| self.solver.field(region, pixels as usize))
    }

    /// Waits for what is running, and copies all that decides how the wave goes on.
    pub fn state(&mut self) -> WaveState {
        WaveState { scene: self.scene.clone(), cells: self.solver.cells() }
    }

    /// Drops the field, the pulses and the readings, and sets the clock to `time`. Walls and probes stay.
    pub fn silence(&mut self, time: Time) -> Result<(), Error> {
        while self.wait().is_some() {}
        self.scene.silence(time);
        self.solver.load(cells::Cells::silent(self.solver.grid), &self.scene.walls)
    }

    /// Why the wave left the GPU, once.
    pub fn take_warning(&mut self) -> Option<Error> {
        self.solver.warning.take()
    }
}

impl fmt::Debug for Wave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wave of {} at {}, on the {}", self.domain(), self.time(), self.backend())
    }
}
