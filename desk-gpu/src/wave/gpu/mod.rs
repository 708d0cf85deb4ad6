//! The wave as a compute shader. A batch is one submission, and its buffers are used again.

mod shaders;
mod waiter;

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Instant;

pub(super) use shaders::Shaders;
use waiter::{Submitted, Waiter};

use super::cells::Cells;
use super::engine::{Batch, Done, Engine, MOST_STEPS, TINY};
use super::grid::{Grid, Sides};
use super::{Region, layer};
use crate::Error;
use crate::draw::Field;

pub(super) struct GpuEngine {
    shaders: Arc<Shaders>,
    grid: Grid,
    constants: wgpu::Buffer,
    fields: [wgpu::Buffer; 2],
    /// Which of `fields` is the newer.
    parity: usize,
    sides: wgpu::Buffer,
    memory: wgpu::Buffer,
    groups: [wgpu::BindGroup; 2],
    taps: Taps,
    spare: Vec<wgpu::Buffer>,
    waiter: Waiter,
}

/// Room for a batch's sources and probes.
struct Taps {
    room: usize,
    cells: wgpu::Buffer,
    values: wgpu::Buffer,
    group: wgpu::BindGroup,
}

impl Taps {
    fn new(shaders: &Shaders, room: usize) -> Self {
        let (cells, values) = (shaders.gpu.storage(4 * room), shaders.gpu.storage(4 * room * MOST_STEPS));
        let substep = wgpu::BufferBinding { buffer: &shaders.substeps, offset: 0, size: NonZeroU64::new(16) };
        let resources =
            [wgpu::BindingResource::Buffer(substep), cells.as_entire_binding(), values.as_entire_binding()];
        Self { room, group: shaders.gpu.bind(&shaders.layouts[1], resources), cells, values }
    }
}

impl GpuEngine {
    pub fn new(cells: &Cells, courant: f64, shaders: &Arc<Shaders>) -> Result<Self, Error> {
        let (gpu, grid) = (&shaders.gpu, cells.grid);
        gpu.check()?;
        gpu.check_storage("the domain's count of bytes", 4 * grid.len().max(cells.memory.len()))?;
        let needed = groups(grid, shaders.workgroup).into_iter().max().unwrap_or(0).into();
        let allowed = gpu.device.limits().max_compute_workgroups_per_dimension.into();
        if needed > allowed {
            return Err(Error::PastDeviceLimit { what: "the domain's count of workgroups", needed, allowed });
        }
        let upload = |values: &Vec<f32>| {
            let buffer = gpu.storage(4 * values.len());
            gpu.write(&buffer, 0, values);
            buffer
        };
        let (fields, memory) = ([&cells.now, &cells.before].map(upload), upload(&cells.memory));
        let sides = gpu.storage(size_of::<Sides>() * grid.blocks() * grid.height());
        let weights = layer::weights(courant);
        let constants = gpu.uniform(32 + size_of_val(&weights));
        gpu.write(&constants, 0, &[grid.width() as u32, grid.height() as u32]);
        gpu.write(&constants, 2, &[(courant * courant) as f32, TINY]);
        gpu.write(&constants, 8, weights.as_flattened().as_flattened());
        let groups = [0, 1].map(|parity| {
            let buffers = [&constants, &fields[parity], &fields[1 - parity], &sides, &memory];
            gpu.bind(&shaders.layouts[0], buffers.map(wgpu::Buffer::as_entire_binding))
        });
        let (taps, waiter, shaders) = (Taps::new(shaders, 16), Waiter::new(gpu)?, Arc::clone(shaders));
        gpu.check()?;
        Ok(Self {
            shaders,
            grid,
            constants,
            fields,
            parity: 0,
            sides,
            memory,
            groups,
            taps,
            spare: Vec::new(),
            waiter,
        })
    }

    fn encode(&mut self, batch: &Batch, encoder: &mut wgpu::CommandEncoder) {
        let (shaders, mut pass) = (&self.shaders, encoder.begin_compute_pass(&Default::default()));
        let [across, down] = groups(self.grid, shaders.workgroup);
        for step in 0..batch.steps as u32 {
            pass.set_bind_group(0, &self.groups[self.parity], &[]);
            pass.set_bind_group(1, &self.taps.group, &[step * shaders.spacing]);
            pass.set_pipeline(&shaders.step);
            pass.dispatch_workgroups(across, down, 1);
            for (pipeline, cells) in [(&shaders.inject, &batch.sources), (&shaders.listen, &batch.probes)] {
                if !cells.is_empty() {
                    pass.set_pipeline(pipeline);
                    pass.dispatch_workgroups((cells.len() as u32).div_ceil(shaders.workgroup[0]), 1, 1);
                }
            }
            self.parity ^= 1;
        }
    }
}

fn groups(grid: Grid, [wide, high]: [u32; 2]) -> [u32; 2] {
    [(grid.width() as u32).div_ceil(wide), (grid.height() as u32).div_ceil(high)]
}

impl Engine for GpuEngine {
    fn set_sides(&mut self, first_row: usize, sides: &[Sides]) {
        self.shaders.gpu.write(&self.sides, first_row * self.grid.blocks(), sides);
    }

    fn start(&mut self, batch: &Batch) -> Result<(), Error> {
        let (gpu, at) = (Arc::clone(&self.shaders.gpu), Instant::now());
        gpu.check()?;
        let (sources, probes) = (batch.sources.len(), batch.probes.len());
        if sources + probes > self.taps.room {
            self.taps = Taps::new(&self.shaders, (sources + probes).next_power_of_two());
            self.spare.clear();
        }
        gpu.write(&self.constants, 4, &[batch.steps, sources, probes].map(|count| count as u32));
        gpu.write(&self.taps.cells, 0, &batch.sources);
        gpu.write(&self.taps.cells, sources, &batch.probes);
        gpu.write(&self.taps.values, 0, &batch.amounts);

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.encode(batch, &mut encoder);
        let (values, room) = (probes * batch.steps, self.taps.values.size());
        let staging = self.spare.pop().filter(|spare| spare.size() == room);
        let staging = staging.unwrap_or_else(|| gpu.staging(room as usize));
        if values > 0 {
            encoder.copy_buffer_to_buffer(
                &self.taps.values,
                4 * batch.amounts.len() as u64,
                &staging,
                0,
                4 * values as u64,
            );
        }
        self.waiter.add(Submitted { index: gpu.queue.submit([encoder.finish()]), staging, values, at })
    }

    fn finish(&mut self, wait: bool) -> Result<Option<Done>, Error> {
        let Some((done, staging)) = self.waiter.next(wait)? else { return Ok(None) };
        self.spare.push(staging);
        Ok(Some(done))
    }

    fn cells(&self) -> Result<Cells, Error> {
        let download = |buffer| self.shaders.gpu.download(buffer);
        let (now, before) = (download(&self.fields[self.parity])?, download(&self.fields[1 - self.parity])?);
        Ok(Cells { grid: self.grid, now, before, memory: download(&self.memory)? })
    }

    fn field(&self, region: Region, _: usize) -> Field {
        let shape = [
            region.width(),
            region.height(),
            self.grid.width() as u32,
            self.grid.index(region.corner()) as u32,
        ];
        Field::on_device(&self.shaders.gpu, &self.fields[self.parity], shape)
    }
}

#[cfg(test)]
mod tests {
    use glam::ivec2;

    use crate::device::for_test;
    use crate::wave::{Pulse, Region, Wave};
    use crate::{Backend, Error};

    #[test]
    fn low_limits_give_a_smaller_workgroup_or_a_clear_refusal() {
        let low = |limits| wgpu::Limits {
            max_compute_invocations_per_workgroup: 24,
            max_compute_workgroup_size_x: 7,
            max_storage_buffer_binding_size: 1 << 20,
            ..limits
        };
        let Some(gpu) = for_test(low) else { return };
        let build =
            |side, backend| Wave::builder(Region::square(side)).gpu(gpu.clone()).backend(backend).build();
        let [ours, plain] = [Backend::Gpu, Backend::Cpu].map(|backend| {
            let mut wave = build(130, backend).unwrap();
            wave.add_pulse(Pulse::ricker(ivec2(60, 70), wave.time(), 30.0)).unwrap();
            wave.advance(80);
            assert_eq!(wave.backend(), backend);
            wave.values()
        });
        assert!(plain.iter().any(|value| value.abs() > 0.01));
        assert!(ours.iter().zip(&plain).all(|(ours, plain)| (ours - plain).abs() < 1e-5));
        let refusal = build(1024, Backend::Gpu).unwrap_err();
        assert!(matches!(refusal, Error::PastDeviceLimit { allowed: 1_048_576, .. }), "{refusal}");
    }
}
