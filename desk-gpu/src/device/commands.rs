//! Dispatches that are recorded in order and submitted together.

use std::num::NonZeroU64;
use std::sync::Arc;

use bytemuck::Pod;
use glam::UVec2;

use super::{Handles, Lease, Program};

/// Room for the settings of a submission's dispatches, each of which takes 256 bytes on most devices. The
/// longest submission is a batch of the plain wave, with 192 dispatches.
const SETTINGS_BYTES: usize = 64 << 10;

pub(crate) struct Commands {
    /// The open compute pass, which consecutive dispatches share.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    settings: Vec<u8>,
    settings_buffer: Lease,
}

impl Commands {
    pub fn new(gpu: &Arc<Handles>) -> Self {
        Self {
            pass: None,
            encoder: gpu.device.create_command_encoder(&Default::default()),
            settings: Vec::new(),
            settings_buffer: gpu.lease_uniform(SETTINGS_BYTES),
        }
    }

    /// Runs an entry point with `settings` at binding 0, and `buffers` from binding 1 on.
    pub fn dispatch(
        &mut self,
        program: &Program,
        entry_point: &str,
        settings: &impl Pod,
        buffers: &[&wgpu::Buffer],
        workgroups: UVec2,
    ) {
        let gpu = self.settings_buffer.gpu();
        let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment as usize;
        let offset = self.settings.len().next_multiple_of(alignment);
        self.settings.resize(offset, 0);
        self.settings.extend(bytemuck::bytes_of(settings));

        let size = NonZeroU64::new(size_of_val(settings) as u64);
        let binding = wgpu::BufferBinding { buffer: &self.settings_buffer, offset: offset as u64, size };
        let mut resources = vec![wgpu::BindingResource::Buffer(binding)];
        resources.extend(buffers.iter().map(|buffer| buffer.as_entire_binding()));
        let group = gpu.bind(&program.layout, resources);

        let begin_pass = || self.encoder.begin_compute_pass(&Default::default()).forget_lifetime();
        let pass = self.pass.get_or_insert_with(begin_pass);
        pass.set_pipeline(program.pipeline(entry_point));
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(workgroups.x, workgroups.y, 1);
    }

    /// Copies the first `bytes` of one buffer to another.
    pub fn copy(&mut self, from: &wgpu::Buffer, to: &wgpu::Buffer, bytes: usize) {
        self.pass = None;
        self.encoder.copy_buffer_to_buffer(from, 0, to, 0, bytes as u64);
    }

    pub fn submit(mut self) -> wgpu::SubmissionIndex {
        self.pass = None;
        let gpu = self.settings_buffer.gpu();
        gpu.write(&self.settings_buffer, 0, &self.settings);
        gpu.submit([self.encoder.finish()])
    }
}
