//! The wave's pipelines, which outlast any one domain.

use std::sync::Arc;

use wgpu::{BindingType, BufferBindingType, ShaderStages};

use crate::device::Handles;
use crate::wave::engine::MOST_STEPS;
use crate::{Error, Gpu};

pub(in crate::wave) struct Shaders {
    pub(super) gpu: Arc<Handles>,
    pub(super) layouts: [wgpu::BindGroupLayout; 2],
    pub(super) step: wgpu::ComputePipeline,
    pub(super) inject: wgpu::ComputePipeline,
    pub(super) listen: wgpu::ComputePipeline,
    pub(super) workgroup: [u32; 2],
    /// The numbers of a batch's substeps, `spacing` bytes apart.
    pub(super) substeps: wgpu::Buffer,
    pub(super) spacing: u32,
}

impl Shaders {
    pub fn new(gpu: &Gpu) -> Result<Arc<Self>, Error> {
        let (gpu, limits) = (Arc::clone(&gpu.handles), gpu.handles.device.limits());
        gpu.check()?;
        let allowed = limits.max_storage_buffers_per_shader_stage.into();
        if allowed < 6 {
            return Err(Error::PastDeviceLimit {
                what: "the wave's count of storage buffers",
                needed: 6,
                allowed,
            });
        }
        let invocations = limits.max_compute_invocations_per_workgroup.clamp(1, 256);
        let wide = limits.max_compute_workgroup_size_x.min(invocations).clamp(1, 32);
        let high = limits.max_compute_workgroup_size_y.clamp(1, invocations / wide);
        let source = format!("const WIDE = {wide}u; const HIGH = {high}u;\n{}", include_str!("wave.wgsl"));
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("wave"), source });

        let buffer =
            |ty, has_dynamic_offset| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        let [read, write] =
            [true, false].map(|read_only| buffer(BufferBindingType::Storage { read_only }, false));
        let layouts = [
            gpu.layout(
                ShaderStages::COMPUTE,
                &[buffer(BufferBindingType::Uniform, false), read, write, read, write],
            ),
            gpu.layout(ShaderStages::COMPUTE, &[buffer(BufferBindingType::Uniform, true), read, write]),
        ];
        let bind_group_layouts = &layouts.each_ref().map(Some);
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts,
            ..Default::default()
        });
        let [step, inject, listen] = ["plain", "inject", "listen"].map(|name| {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: Some(&layout),
                module: &module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            })
        });

        let spacing = limits.min_uniform_buffer_offset_alignment.max(16);
        let numbers: Vec<u32> =
            (0..MOST_STEPS as u32 * spacing / 4).map(|word| word / (spacing / 4)).collect();
        let substeps = gpu.uniform(size_of_val(&numbers[..]));
        gpu.write(&substeps, 0, &numbers);
        gpu.check()?;
        Ok(Arc::new(Self { gpu, layouts, step, inject, listen, workgroup: [wide, high], substeps, spacing }))
    }
}
