//! The wave as a compute shader. A batch is one submission, and its buffers are used again.

mod shaders;
mod split;
mod waiter;

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

pub(super) use shaders::Shaders;
pub(super) use split::SplitEngine;
use waiter::{Submitted, Waiter};

use super::cells::Cells;
use super::engine::{Batch, Done, Engine, MOST_STEPS, TINY};
use super::grid::{Grid, Sides};
use super::{Region, layer};
use crate::base::Error;
use crate::device::Shader;
use crate::draw::Field;

const WORK: &str = "wave";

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
    /// The form and the substeps of each batch under way.
    running: VecDeque<(Shader, usize)>,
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
        Self { room, group: shaders.gpu.bind(&shaders.program.layouts[1], resources), cells, values }
    }
}

impl GpuEngine {
    pub fn new(cells: &Cells, courant: f64, shaders: &Arc<Shaders>) -> Result<Self, Error> {
        let (gpu, grid) = (&shaders.gpu, cells.grid);
        gpu.check()?;
        gpu.check_storage("the domain's count of bytes", 4 * grid.len().max(cells.memory.len()))?;
        shaders.program.check_size(gpu, size(grid))?;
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
            gpu.bind(&shaders.program.layouts[0], buffers.map(wgpu::Buffer::as_entire_binding))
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
            running: VecDeque::new(),
        })
    }

    fn encode(&mut self, batch: &Batch, shader: Shader, encoder: &mut wgpu::CommandEncoder) {
        let (program, mut pass) = (&self.shaders.program, encoder.begin_compute_pass(&Default::default()));
        for step in 0..batch.steps as u32 {
            pass.set_bind_group(0, &self.groups[self.parity], &[]);
            pass.set_bind_group(1, &self.taps.group, &[step * self.shaders.spacing]);
            program.dispatch(&mut pass, shader, size(self.grid));
            for (pipeline, cells) in program.pipelines[2..].iter().zip([&batch.sources, &batch.probes]) {
                if !cells.is_empty() {
                    pass.set_pipeline(pipeline);
                    pass.dispatch_workgroups((cells.len() as u32).div_ceil(program.workgroups[0][0]), 1, 1);
                }
            }
            self.parity ^= 1;
        }
    }

    /// The newer field, the older one and the memories, each with its count of values in a row.
    fn state(&self) -> [(&wgpu::Buffer, usize); 3] {
        let (width, parity) = (self.grid.width(), self.parity);
        [(&self.fields[parity], width), (&self.fields[1 - parity], width), (&self.memory, layer::ROW_MEMORY)]
    }

    fn read_rows(&self, rows: Range<usize>) -> Result<[Vec<f32>; 3], Error> {
        let read =
            |(buffer, each)| self.shaders.gpu.download_part(buffer, rows.start * each..rows.end * each);
        let [now, before, memory] = self.state().map(read);
        Ok([now?, before?, memory?])
    }

    fn write_rows(&self, first: usize, rows: &[Vec<f32>; 3]) {
        for ((buffer, each), values) in self.state().into_iter().zip(rows) {
            self.shaders.gpu.write(buffer, first * each, values);
        }
    }
}

fn size(grid: Grid) -> [u32; 2] {
    [grid.width() as u32, grid.height() as u32]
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
        let (shader, _) = gpu.contest().pick(WORK, self.grid.len());
        self.running.push_back((shader, batch.steps));
        self.encode(batch, shader, &mut encoder);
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
        if let Some((shader, steps)) = self.running.pop_front() {
            self.shaders.gpu.contest().record(
                WORK,
                self.grid.len(),
                shader,
                done.took.as_secs_f64() / steps as f64,
            );
        }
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

    fn bands(&self) -> Vec<u32> {
        vec![self.grid.domain.height()]
    }
}

#[cfg(test)]
mod tests {
    use glam::ivec2;

    use crate::base::Error;
    use crate::device::{Shader, for_test};
    use crate::placement::Backend;
    use crate::wave::{Pulse, Region, Wave};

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
        let forms =
            [(Backend::Gpu, Shader::Plain), (Backend::Gpu, Shader::Tiled), (Backend::Cpu, Shader::Plain)];
        let [ours, tiled, plain] = forms.map(|(backend, shader)| {
            gpu.set_shader(Some(shader));
            let mut wave = build(130, backend).unwrap();
            wave.add_pulse(Pulse::ricker(ivec2(60, 70), wave.time(), 30.0)).unwrap();
            wave.advance(80);
            assert_eq!(wave.backend(), backend);
            wave.values()
        });
        assert!(plain.iter().any(|value| value.abs() > 0.01) && ours == tiled);
        assert!(ours.iter().zip(&plain).all(|(ours, plain)| (ours - plain).abs() < 1e-5));
        let refusal = build(1024, Backend::Gpu).unwrap_err();
        assert!(matches!(refusal, Error::PastDeviceLimit { allowed: 1_048_576, .. }), "{refusal}");
    }
}
