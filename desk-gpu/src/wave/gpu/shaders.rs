//! The wave's pipelines, which outlast any one domain.

use std::sync::Arc;

use crate::base::Error;
use crate::device::Binding::{Offset, Read, Uniform, Write};
use crate::device::{Gpu, Handles, Program};
use crate::wave::engine::MOST_STEPS;

pub(in crate::wave) struct Shaders {
    pub(super) gpu: Arc<Handles>,
    /// Its other entry points are `inject` and `listen`.
    pub(super) program: Program,
    /// The numbers of a batch's substeps, `spacing` bytes apart.
    pub(super) substeps: wgpu::Buffer,
    pub(super) spacing: u32,
}

impl Shaders {
    pub fn new(gpu: &Gpu) -> Result<Arc<Self>, Error> {
        let (gpu, limits) = (Arc::clone(&gpu.handles), gpu.handles.device.limits());
        gpu.check()?;
        let (needed, allowed) = (6, limits.max_storage_buffers_per_shader_stage.into());
        if allowed < needed {
            return Err(Error::PastDeviceLimit {
                what: "the wave's count of storage buffers",
                needed,
                allowed,
            });
        }
        let groups = [&[Uniform, Read, Write, Read, Write][..], &[Offset, Read, Write]];
        let program = Program::new(&gpu, include_str!("wave.wgsl"), &groups, &["inject", "listen"]);
        let spacing = limits.min_uniform_buffer_offset_alignment.max(16);
        let numbers: Vec<u32> =
            (0..MOST_STEPS as u32 * spacing / 4).map(|word| word / (spacing / 4)).collect();
        let substeps = gpu.uniform(size_of_val(&numbers[..]));
        gpu.write(&substeps, 0, &numbers);
        gpu.check()?;
        Ok(Arc::new(Self { gpu, program, substeps, spacing }))
    }
}
