//! The processors that a wave may run on.

#[cfg(feature = "gpu")]
use std::sync::Arc;
use std::time::Duration;

use desk_core::Pool;

use super::cells::Cells;
use super::cpu::CpuEngine;
use super::engine::{Batch, Engine};
#[cfg(feature = "gpu")]
use super::gpu::{Device, GpuEngine, SplitEngine};
use super::grid::Grid;
use crate::base::Error;
use crate::device::Gpu;
use crate::placement::Backend;

/// Costs are compared for batches of this many substeps, which is a frame's worth.
pub(super) const USUAL_STEPS: usize = 10;
/// The runs of a measurement. Each form of the shader gets one to warm up, and one more.
const TIMED_RUNS: usize = 4;

#[derive(Clone)]
pub(super) struct Processors {
    courant: f64,
    pool: Pool,
    #[cfg(feature = "gpu")]
    devices: Vec<Device>,
}

/// A measurement on a silent grid.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub backend: Backend,
    pub grid: Grid,
    /// A rough trial of a GPU uses only the plain shader on one device.
    pub is_rough: bool,
}

/// The least time that a usual batch takes on `engine`.
async fn time(engine: &mut dyn Engine) -> Result<Duration, Error> {
    let batch = Batch { steps: USUAL_STEPS, ..Batch::default() };
    let mut best = Duration::MAX;
    for _ in 0..TIMED_RUNS {
        engine.start(&batch)?;
        if let Some(done) = engine.finished().await? {
            best = best.min(done.took);
        }
    }
    Ok(best)
}

impl Processors {
    pub fn new(courant: f64, pool: Pool) -> Self {
        Self {
            courant,
            pool,
            #[cfg(feature = "gpu")]
            devices: Vec::new(),
        }
    }

    /// Takes `gpu`, and opens as many more devices as make `count`.
    #[cfg(feature = "gpu")]
    pub fn add_devices(&mut self, gpu: &Gpu, count: u32) -> Result<(), Error> {
        let mut devices = vec![Device { gpu: Arc::clone(&gpu.handles), speed: 1.0 }];
        for number in 1..count as usize {
            devices.push(Device { gpu: gpu.handles.open_sibling(number)?.handles, speed: 1.0 });
        }
        if count > 1 {
            let sample = Cells::silent(Grid { domain: super::Region::square(512) });
            for device in &mut devices {
                let took = crate::base::waiting::block_on(time(&mut GpuEngine::new(
                    &device.gpu,
                    &sample,
                    self.courant,
                )?))?;
                device.speed = took.as_secs_f64().recip();
            }
        }
        self.devices = devices;
        Ok(())
    }

    #[cfg(not(feature = "gpu"))]
    pub fn add_devices(&mut self, _: &Gpu, _: u32) -> Result<(), Error> {
        Ok(())
    }

    /// An engine that goes on from `cells`. It has no walls yet.
    pub fn engine(&self, backend: Backend, cells: &Cells) -> Result<Box<dyn Engine>, Error> {
        if backend == Backend::Cpu {
            return Ok(self.cpu_engine(cells));
        }
        #[cfg(feature = "gpu")]
        match &self.devices[..] {
            [] => {}
            [device] => return Ok(Box::new(GpuEngine::new(&device.gpu, cells, self.courant)?)),
            devices => return Ok(Box::new(SplitEngine::new(devices, cells, self.courant)?)),
        }
        Err(Error::no_gpu("the wave was given none"))
    }

    pub fn cpu_engine(&self, cells: &Cells) -> Box<dyn Engine> {
        Box::new(CpuEngine::new(cells, self.courant, self.pool.clone()))
    }

    /// What a usual batch takes on a silent grid.
    pub async fn measure(self, trial: Trial) -> Result<Duration, Error> {
        let cells = Cells::silent(trial.grid);
        #[cfg(feature = "gpu")]
        if trial.is_rough
            && trial.backend == Backend::Gpu
            && let [first, ..] = &self.devices[..]
        {
            let alone = time(&mut GpuEngine::plain(&first.gpu, &cells, self.courant)?).await?;
            return Ok(alone / self.devices.len() as u32);
        }
        let mut engine = self.engine(trial.backend, &cells)?;
        time(&mut *engine).await
    }
}
