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

// `Wave` turns its `scene` into batches of substeps. The `solver` hands those to an `engine`, on the `cpu` or
// the `gpu`. Every batch gives its readings once and in order, whichever engine ends up running it.
mod backup;
mod builder;
mod cells;
mod chooser;
mod cpu;
mod engine;
#[cfg(feature = "gpu")]
mod gpu;
mod grid;
mod layer;
mod processors;
mod resize;
mod scene;
mod solver;
mod timing;
mod walls;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

pub use crate::base::region::Region;
pub use builder::WaveBuilder;
use cells::Cells;
use desk_core::Time;
use engine::MOST_STEPS;
use glam::{IVec2, uvec2};
use grid::Grid;
use scene::Scene;
pub use scene::{Probe, Pulse, Readings};
use solver::Solver;
pub use walls::Walls;

use crate::base::Error;
use crate::draw::{Field, Sampling};
use crate::placement::Backend;

/// A field of pressure on a rectangle of cells, its *domain*, whose edge absorbs.
///
/// Advancing the wave may only start the work. Take the [`Readings`] of every advance with
/// [`poll`](Self::poll) or [`wait`](Self::wait); they are kept until then.
pub struct Wave {
    scene: Scene,
    solver: Solver,
    /// The readings of the batches that have been started, still without their values.
    started: VecDeque<Readings>,
}

/// A wave's field, walls, pulses and probes, to be saved and [resumed](WaveBuilder::resume).
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct WaveState {
    scene: Scene,
    cells: Cells,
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
        self.solver.grid().domain
    }

    /// Where the domain may reach.
    pub fn extent(&self) -> Region {
        self.scene.extent
    }

    /// The buildings.
    pub fn walls(&self) -> &Walls {
        &self.scene.walls
    }

    /// Where the wave runs now.
    pub fn backend(&self) -> Backend {
        self.solver.backend()
    }

    /// How many rows of the domain each [device](WaveBuilder::devices) has. The list is empty on the CPU.
    pub fn bands(&self) -> Vec<u32> {
        self.solver.engine.bands()
    }

    /// The length of a substep, rounded down to a nanosecond.
    pub fn substep(&self) -> Duration {
        self.scene.timing.substep()
    }

    /// How many substeps the wave has been advanced by.
    pub fn steps(&self) -> u64 {
        self.scene.steps
    }

    /// The time that the wave has been advanced to.
    pub fn time(&self) -> Time {
        self.scene.timing.time(self.scene.steps)
    }

    /// Adds a source. A source does nothing while it is outside the domain, or inside a wall that was built
    /// later.
    pub fn add_pulse(&mut self, pulse: Pulse) -> Result<(), Error> {
        self.scene.add_pulse(pulse)
    }

    /// Reads a cell after every substep from now on, while the cell is inside the domain.
    pub fn add_probe(&mut self, at: IVec2) -> Result<Probe, Error> {
        self.scene.add_probe(at)
    }

    /// Stops reading a probe.
    pub fn remove_probe(&mut self, probe: Probe) {
        self.scene.probes.remove(&probe);
    }

    /// Builds or destroys: makes `region`, as far as it is within the extent, solid or open.
    pub fn set_walls(&mut self, region: Region, solid: bool) {
        let region = region.overlap(self.scene.extent);
        self.scene.walls.set(region, solid);
        self.solver.set_walls(&self.scene.walls, region, solid);
    }

    /// Grows, shrinks or moves the domain. The wave in the cells that stay continues as it was. On a GPU, this
    /// does not wait for the device.
    pub fn set_domain(&mut self, domain: Region) -> Result<(), Error> {
        self.scene.check_domain(domain)?;
        if domain == self.domain() {
            return Ok(());
        }
        self.solver.move_to(Grid { domain }, &self.scene.walls)
    }

    /// Takes this many substeps.
    pub fn advance(&mut self, mut substeps: u64) {
        while substeps > 0 {
            let steps = substeps.min(MOST_STEPS as u64);
            let (batch, readings) = self.scene.next_batch(self.solver.grid(), steps as usize);
            self.solver.start(batch, &self.scene.walls);
            self.started.push_back(readings);
            substeps -= steps;
        }
    }

    /// Takes every substep that ends at or before `time`.
    pub fn advance_to(&mut self, time: Time) {
        let count = self.scene.timing.count(time);
        self.advance(count.saturating_sub(self.scene.steps));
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
        let readings = self.started.pop_front()?;
        Some(Readings { values: done.values, took: done.took, ..readings })
    }

    /// The domain's values, row by row. This waits for the substeps that are running.
    pub fn values(&mut self) -> Vec<f32> {
        let cells = self.solver.cells();
        self.domain().cells().map(|cell| cells.now[cells.grid.index(cell)]).collect()
    }

    /// A copy of the part of `region` that is in the domain, if there is any, to be drawn about `pixels`
    /// across. Cells are left out evenly until neither side has more than `pixels` values.
    ///
    /// The copy shows the wave at its present [time](Self::time), however far the wave advances before the copy
    /// is drawn. On one GPU the copy is made on the device, and this does not wait for it.
    pub fn field(&self, region: Region, pixels: u32) -> Option<Field> {
        let region = region.overlap(self.domain());
        if region.is_empty() {
            return None;
        }
        let first = (region.corner() - self.solver.grid().corner()).as_uvec2();
        let sampling = Sampling::at_most(first, uvec2(region.width(), region.height()), pixels);
        // A GPU that has just been lost has nothing to show, until the next advance moves the wave to the CPU.
        let blank = |_| Field::on_host(vec![0.0; sampling.len()], sampling.count.x);
        Some(self.solver.engine.field(sampling).unwrap_or_else(blank))
    }

    /// Waits for the substeps that are running, and copies everything that the wave needs to continue.
    pub fn state(&mut self) -> WaveState {
        WaveState { scene: self.scene.clone(), cells: self.solver.cells() }
    }

    /// Drops the field, the pulses and the readings, and sets the clock to `time`. Walls and probes stay.
    pub fn silence(&mut self, time: Time) -> Result<(), Error> {
        while self.wait().is_some() {}
        self.scene.silence(time);
        let silence = Cells::silent(self.solver.grid());
        self.solver.load(self.backend(), silence, &self.scene.walls)
    }

    /// As [`silence`](Self::silence), with other walls.
    #[doc(hidden)]
    pub fn silence_among(&mut self, walls: Walls, time: Time) -> Result<(), Error> {
        while self.wait().is_some() {}
        self.scene.walls = walls;
        self.silence(time)
    }

    /// Why the GPU was lost, if it was. The warning is given once.
    pub fn take_warning(&mut self) -> Option<Error> {
        self.solver.warning.take()
    }
}

impl fmt::Debug for Wave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wave of {} at {}, on the {}", self.domain(), self.time(), self.backend())
    }
}
