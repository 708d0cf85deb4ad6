//! Compute shaders, with workgroups of sizes that the device allows.

use glam::{UVec2, uvec2};
use wgpu::{BindingType, BufferBindingType, ShaderStages};

use super::Handles;
use crate::base::Error;

/// How a shader uses a buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binding {
    Uniform,
    Read,
    Write,
}

impl Binding {
    pub fn binding_type(self) -> BindingType {
        let ty = match self {
            Self::Uniform => BufferBindingType::Uniform,
            Self::Read => BufferBindingType::Storage { read_only: true },
            Self::Write => BufferBindingType::Storage { read_only: false },
        };
        BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
    }
}

/// The sizes of a device's workgroups. Every shader can use them as constants.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Workgroups {
    /// `PLAIN_WIDTH` and `PLAIN_HEIGHT`, for shaders that use no workgroup memory.
    pub plain: UVec2,
    /// `FILTER_SIDE`: the side of the tiled filter's workgroups, which keep two values for each invocation.
    pub filter_side: u32,
    /// `WAVE_SIDE`: the side of the tiled wave's workgroups, which keep 16 values for each invocation.
    pub wave_side: u32,
}

impl Workgroups {
    pub fn within(limits: &wgpu::Limits) -> Self {
        let invocations = limits.max_compute_invocations_per_workgroup.max(1);
        let width = limits.max_compute_workgroup_size_x.min(invocations).clamp(1, 32);
        let height = limits.max_compute_workgroup_size_y.clamp(1, invocations.min(256) / width);
        let largest_square = width.min(limits.max_compute_workgroup_size_y).min(invocations.isqrt());
        let side_for = |values_each: u32| {
            let with_memory = (limits.max_compute_workgroup_storage_size / (4 * values_each)).isqrt();
            largest_square.min(with_memory).max(1)
        };
        // The wave's invocations need many registers, so it takes no more than 256 of them.
        Self { plain: uvec2(width, height), filter_side: side_for(2), wave_side: side_for(16).min(16) }
    }

    fn as_wgsl(self) -> String {
        let constants = [
            ("PLAIN_WIDTH", self.plain.x),
            ("PLAIN_HEIGHT", self.plain.y),
            ("FILTER_SIDE", self.filter_side),
            ("WAVE_SIDE", self.wave_side),
        ];
        constants.map(|(name, value)| format!("const {name} = {value}u;\n")).concat()
    }
}

impl Handles {
    /// How many workgroups, each covering `each` cells, are needed to cover `cells`.
    pub fn count_workgroups(&self, cells: UVec2, each: UVec2) -> Result<UVec2, Error> {
        let counts = uvec2(cells.x.div_ceil(each.x), cells.y.div_ceil(each.y));
        let allowed = self.device.limits().max_compute_workgroups_per_dimension;
        Error::check_limit("the field's count of workgroups", counts.max_element().into(), allowed.into())?;
        Ok(counts)
    }
}

/// The entry points of one shader module. They share one bind group, whose binding 0 is a uniform with the
/// settings of a dispatch.
#[derive(Debug)]
pub(crate) struct Program {
    pub(super) layout: wgpu::BindGroupLayout,
    pipelines: Vec<(&'static str, wgpu::ComputePipeline)>,
}

impl Program {
    /// `buffers` are the bindings from 1 on.
    pub fn new(gpu: &Handles, source: &str, buffers: &[Binding], entry_points: &[&'static str]) -> Self {
        let source = wgpu::ShaderSource::Wgsl((gpu.workgroups.as_wgsl() + source).into());
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });

        let mut types = vec![Binding::Uniform.binding_type()];
        types.extend(buffers.iter().map(|buffer| buffer.binding_type()));
        let layout = gpu.layout(ShaderStages::COMPUTE, &types);
        let pipeline_layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..Default::default()
        });

        let compile = |name| {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: Some(&pipeline_layout),
                module: &module,
                entry_point: Some(name),
                // Every shader writes its workgroup memory before it reads it.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            })
        };
        let pipelines = entry_points.iter().map(|&name| (name, compile(name))).collect();
        Self { layout, pipelines }
    }

    pub(super) fn pipeline(&self, entry_point: &str) -> &wgpu::ComputePipeline {
        let found = self.pipelines.iter().find(|(name, _)| *name == entry_point);
        let (_, pipeline) = found.expect("the entry point was listed when the program was compiled");
        pipeline
    }
}
