//! Describing a wave before it starts.

use std::collections::VecDeque;
use std::time::Duration;

use desk_core::{Pool, Time};

use super::cells::Cells;
use super::grid::Grid;
use super::processors::Processors;
use super::solver::Solver;
use super::timing::Timing;
use super::{Region, Scene, Walls, Wave, WaveState};
use crate::base::Error;
use crate::device::Gpu;
use crate::placement::Backend;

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

    /// The time step. A step that is too long to be stable is split into equal substeps. The default is
    /// 3.3 ms, which makes two substeps.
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

    /// Offers a GPU. Unless a [`backend`](Self::backend) is set, the wave starts on the CPU, and moves to
    /// whichever processor is measured to be faster at the size in use. The last bits of the readings then
    /// depend on timing.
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

    /// Keeps the wave on one back end. If that is the GPU and the GPU is lost, the CPU still takes over.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Whether a GPU could be of use.
    pub fn may_use_gpu(&self) -> bool {
        self.backend != Some(Backend::Cpu)
    }

    /// Whether the [`backend`](Self::backend) is the GPU, so that the wave cannot be built without one.
    #[doc(hidden)]
    pub fn needs_gpu(&self) -> bool {
        self.backend == Some(Backend::Gpu)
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
        let timing = Timing::new(self.start, self.step, cells_per_step)?;
        let scene = Scene::new(timing, self.extent, self.walls.clone());
        scene.check_domain(self.domain)?;
        self.assemble(scene, Cells::silent(Grid { domain: self.domain }))
    }

    /// Continues a saved wave. Of this builder's settings, only the GPU, the devices, the back end and the pool
    /// are used.
    pub fn resume(self, WaveState { scene, cells }: WaveState) -> Result<Wave, Error> {
        scene.check_domain(cells.grid.domain)?;
        let is_sound = scene.timing.is_sound() && scene.steps < 1 << 60 && cells.fit_their_grid();
        if !is_sound {
            return Err(Error::setting("the saved wave", "damaged", "as it was saved"));
        }
        self.assemble(scene, cells)
    }

    fn assemble(&self, scene: Scene, cells: Cells) -> Result<Wave, Error> {
        if !(1..=16).contains(&self.devices) {
            return Err(Error::setting("the count of devices", self.devices, "from 1 to 16"));
        }
        let mut processors = Processors::new(scene.timing.courant, self.pool.clone().unwrap_or_default());
        if let Some(gpu) = &self.gpu
            && self.may_use_gpu()
            && let Err(error) = processors.add_devices(gpu, self.devices)
            && self.needs_gpu()
        {
            return Err(error);
        }
        let solver = Solver::new(cells, &scene.walls, processors, self.backend)?;
        Ok(Wave { scene, solver, started: VecDeque::new() })
    }
}
