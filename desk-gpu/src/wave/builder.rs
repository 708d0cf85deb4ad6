//! Describing a wave before it starts.

use std::time::Duration;

use desk_core::{Pool, Time};
use serde::{Deserialize, Serialize};

use super::cells::Cells;
use super::grid::Grid;
use super::layer::memory_len;
use super::makers::Makers;
use super::solver::Solver;
use super::{Region, Scene, Walls, Wave, WaveState};
use crate::base::Error;
use crate::device::Gpu;
use crate::placement::Backend;

/// Past 1/√2, the scheme is unstable.
const MOST_COURANT: f64 = 0.7;
const MOST_SUBSTEPS: f64 = 1000.0;

/// The settings of a [`Wave`].
#[derive(Clone, Debug)]
#[must_use]
pub struct WaveBuilder {
    domain: Region,
    extent: Region,
    cell: f64,
    speed: f64,
    step: Duration,
    start: Time,
    walls: Walls,
    backend: Option<Backend>,
    gpu: Option<Gpu>,
    devices: u32,
    pool: Option<Pool>,
}

/// When substeps fall.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Timing {
    start: Time,
    step: Duration,
    substeps: u32,
    pub courant: f64,
}

impl Timing {
    /// When the field has had `count` substeps.
    pub fn time(self, count: u64) -> Time {
        let nanos = self.step.as_nanos() * u128::from(count) / u128::from(self.substeps);
        self.start + Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }

    /// How many substeps fit before `time`.
    pub fn count(self, time: Time) -> u64 {
        ((time - self.start).as_nanos() * u128::from(self.substeps) / self.step.as_nanos()) as u64
    }

    pub fn substep(self) -> Duration {
        self.step / self.substeps
    }
}

impl WaveBuilder {
    pub(super) fn new(domain: Region) -> Self {
        Self {
            domain,
            extent: domain.resized(Wave::MAX_SIDE, Wave::MAX_SIDE),
            cell: 1.0,
            speed: 343.0,
            step: Duration::from_micros(3300),
            start: Time::ZERO,
            walls: Walls::default(),
            backend: None,
            gpu: None,
            devices: 1,
            pool: None,
        }
    }

    /// Where the domain may ever reach, and so where sources and probes may be. The default is the
    /// largest square around the first domain's centre.
    pub fn extent(mut self, extent: Region) -> Self {
        self.extent = extent;
        self
    }

    /// The side of a cell in metres. The default is 1.
    pub fn cell(mut self, metres: f64) -> Self {
        self.cell = metres;
        self
    }

    /// The wave's speed in metres a second. The default is 343.
    pub fn speed(mut self, speed: f64) -> Self {
        self.speed = speed;
        self
    }

    /// The time step. One that is too long to be stable is split into equal substeps. The default is
    /// 3.3 ms, which makes two.
    pub fn step(mut self, step: Duration) -> Self {
        self.step = step;
        self
    }

    /// The time of the first field. The default is zero.
    pub fn start(mut self, start: Time) -> Self {
        self.start = start;
        self
    }

    /// The buildings.
    pub fn walls(mut self, walls: Walls) -> Self {
        self.walls = walls;
        self
    }

    /// Offers a GPU. It is used while it is measured to be faster, unless a [`backend`](Self::backend)
    /// is set.
    pub fn gpu(mut self, gpu: Gpu) -> Self {
        self.gpu = Some(gpu);
        self
    }

    /// Splits the domain's rows over this many devices, up to 16, in proportion to their measured speeds:
    /// the GPU that is offered, each other real adapter, and then further logical devices on those.
    pub fn devices(mut self, count: u32) -> Self {
        self.devices = count;
        self
    }

    /// Stays on one back end. If that is the GPU and it is lost, the CPU still takes over.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Whether a GPU could be of use.
    pub fn may_use_gpu(&self) -> bool {
        self.backend != Some(Backend::Cpu)
    }

    /// The threads of the CPU back end. The default is a pool of its own.
    pub fn pool(mut self, pool: Pool) -> Self {
        self.pool = Some(pool);
        self
    }

    /// Checks the settings and makes the wave, which is silent.
    pub fn build(self) -> Result<Wave, Error> {
        for (setting, value) in [("the cell size", self.cell), ("the speed", self.speed)] {
            if !(value > 0.0 && value.is_finite()) {
                return Err(Error::setting(setting, value, "a positive number"));
            }
        }
        let cells_per_step = self.speed * self.step.as_secs_f64() / self.cell;
        let substeps = (cells_per_step / MOST_COURANT).ceil();
        if !(1.0..=MOST_SUBSTEPS).contains(&substeps) || self.step.as_secs_f64() / substeps < 1e-7 {
            let allowed = "long enough for substeps of 100 ns, and short enough for at most 1000 of them";
            return Err(Error::setting("the step", format!("{:?}", self.step), allowed));
        }
        let timing = Timing {
            start: self.start,
            step: self.step,
            substeps: substeps as u32,
            courant: cells_per_step / substeps,
        };
        let scene = Scene::new(timing, self.extent, self.walls.clone());
        scene.check_domain(self.domain)?;
        self.assemble(scene, Cells::silent(Grid { domain: self.domain }))
    }

    /// Goes on from a saved wave. Of this builder, only the processors count.
    pub fn resume(self, WaveState { scene, cells }: WaveState) -> Result<Wave, Error> {
        let (domain, Timing { step, substeps, courant, .. }) = (cells.grid.domain, scene.timing);
        scene.check_domain(domain)?;
        let lengths = [cells.now.len(), cells.before.len(), cells.memory.len()];
        let is_paced = substeps > 0
            && step / substeps >= Duration::from_nanos(100)
            && (0.0..=MOST_COURANT).contains(&courant);
        if !is_paced
            || scene.steps >= 1 << 60
            || lengths != [cells.grid.len(), cells.grid.len(), memory_len(cells.grid)]
        {
            return Err(Error::setting("the saved wave", "damaged", "as it was saved"));
        }
        self.assemble(scene, cells)
    }

    fn assemble(&self, scene: Scene, cells: Cells) -> Result<Wave, Error> {
        if !(1..=16).contains(&self.devices) {
            return Err(Error::setting("the count of devices", self.devices, "from 1 to 16"));
        }
        let mut makers = Makers::new(scene.timing.courant, self.pool.clone().unwrap_or_default());
        if let Some(gpu) = self.gpu.as_ref().filter(|_| self.may_use_gpu()) {
            // Unless the GPU was asked for, the CPU will do.
            makers
                .add_devices(gpu, self.devices)
                .or_else(|error| self.backend.map_or(Ok(()), |_| Err(error)))?;
        }
        let solver = Solver::new(cells, &scene.walls, makers, self.backend)?;
        Ok(Wave { scene, solver, started: Default::default() })
    }
}
