//! The processors that a wave may run on.

#[cfg(feature = "gpu")]
use std::sync::Arc;
use std::time::Duration;

use desk_core::Pool;

use super::Region;
use super::cells::Cells;
use super::cpu::CpuEngine;
use super::engine::{Batch, Engine};
#[cfg(feature = "gpu")]
use super::gpu::{GpuEngine, Shaders, SplitEngine};
use super::grid::Grid;
use crate::base::Error;
use crate::device::Gpu;
use crate::placement::{Backend, Placement};

/// Costs are compared for batches of this many substeps, which is a frame's worth.
pub(super) const USUAL_STEPS: usize = 10;

pub(super) struct Makers {
    courant: f64,
    pool: Pool,
    /// Each with its speed.
    #[cfg(feature = "gpu")]
    devices: Vec<(Arc<Shaders>, f64)>,
}

/// What a usual batch takes on a silent square.
fn time(
    side: u32,
    make: impl Fn(&Cells) -> Result<Box<dyn Engine>, Error>,
) -> Result<(f64, Duration), Error> {
    let (grid, (sources, amounts, probes)) = (Grid { domain: Region::square(side) }, Default::default());
    let batch = Batch { first: 0, steps: USUAL_STEPS, sources, amounts, probes };
    let (mut engine, mut best) = (make(&Cells::silent(grid))?, Duration::MAX);
    for _ in 0..2 {
        engine.start(&batch)?;
        best = engine.finish(true)?.map_or(best, |done| done.took.min(best));
    }
    Ok((grid.len() as f64, best))
}

impl Makers {
    pub fn new(courant: f64, pool: Pool) -> Self {
        Self {
            courant,
            pool,
            #[cfg(feature = "gpu")]
            devices: Vec::new(),
        }
    }

    /// Takes up `gpu`, and as many more as make `count`.
    #[cfg(feature = "gpu")]
    pub fn add_devices(&mut self, gpu: &Gpu, count: u32) -> Result<(), Error> {
        let device = |number| {
            let shaders =
                Shaders::new(&if number == 0 { gpu.clone() } else { gpu.handles.sibling(number)? })?;
            let alone = |cells: &Cells| Ok(Box::new(GpuEngine::new(cells, self.courant, &shaders)?) as _);
            let speed = if count == 1 { 1.0 } else { time(1024, alone)?.1.as_secs_f64().recip() };
            Ok((shaders, speed))
        };
        self.devices = (0..count as usize).map(device).collect::<Result<_, Error>>()?;
        Ok(())
    }

    #[cfg(not(feature = "gpu"))]
    pub fn add_devices(&mut self, _: &Gpu, _: u32) -> Result<(), Error> {
        Ok(())
    }

    pub fn make(&self, backend: Backend, cells: &Cells) -> Result<Box<dyn Engine>, Error> {
        #[cfg(feature = "gpu")]
        match (backend, &self.devices[..]) {
            (Backend::Cpu, _) | (_, []) => {}
            (_, [(shaders, _)]) => return Ok(Box::new(GpuEngine::new(cells, self.courant, shaders)?)),
            (_, devices) => return Ok(Box::new(SplitEngine::new(cells, self.courant, devices)?)),
        }
        match backend {
            Backend::Cpu => Ok(self.cpu(cells)),
            Backend::Gpu => Err(Error::NoGpu { cause: "the wave was given none".to_owned() }),
        }
    }

    pub fn cpu(&self, cells: &Cells) -> Box<dyn Engine> {
        Box::new(CpuEngine::new(cells, self.courant, self.pool.clone()))
    }

    /// Times both back ends on two small domains.
    pub fn measure(&self) -> Result<Placement, Error> {
        let mut placement = Placement::default();
        for (backend, side) in [Backend::Gpu, Backend::Cpu].into_iter().flat_map(|on| [(on, 64), (on, 384)]) {
            let (size, took) = time(side, |cells| self.make(backend, cells))?;
            placement.record(backend, size, took);
        }
        Ok(placement)
    }
}
