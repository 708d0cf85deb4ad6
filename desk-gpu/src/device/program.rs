//! A compute shader over a grid, in a plain and a tiled form, with workgroups that the device allows.

use wgpu::{BindingType, BufferBindingType, ShaderStages};

use super::{Handles, Shader};
use crate::base::Error;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binding {
    Uniform,
    /// A uniform whose offset is given at each dispatch.
    Offset,
    Read,
    Write,
}

#[derive(Debug)]
pub(crate) struct Program {
    pub layouts: Vec<wgpu::BindGroupLayout>,
    /// `plain`, `tiled`, and then the other entry points.
    pub pipelines: Vec<wgpu::ComputePipeline>,
    /// By form.
    pub workgroups: [[u32; 2]; 2],
}

impl Program {
    /// `source` can use the constants `WIDE` and `HIGH` for the plain form, and `TILE` for the tiled one.
    pub fn new(gpu: &Handles, source: &str, groups: &[&[Binding]], others: &[&str]) -> Self {
        let limits = gpu.device.limits();
        let invocations = limits.max_compute_invocations_per_workgroup.max(1);
        let wide = limits.max_compute_workgroup_size_x.min(invocations).clamp(1, 32);
        let high = limits.max_compute_workgroup_size_y.clamp(1, invocations.min(256) / wide);
        // Neither shader keeps more than two tiles with their borders.
        let room = (limits.max_compute_workgroup_storage_size / 8).isqrt().saturating_sub(2);
        let tile = wide.min(limits.max_compute_workgroup_size_y).min(invocations.isqrt()).min(room).max(1);
        let source = format!("const WIDE = {wide}u; const HIGH = {high}u; const TILE = {tile}u;\n{source}");
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });

        let binding = |&binding: &Binding| BindingType::Buffer {
            ty: match binding {
                Binding::Uniform | Binding::Offset => BufferBindingType::Uniform,
                _ => BufferBindingType::Storage { read_only: binding == Binding::Read },
            },
            has_dynamic_offset: binding == Binding::Offset,
            min_binding_size: None,
        };
        let layout =
            |group: &&[_]| gpu.layout(ShaderStages::COMPUTE, &group.iter().map(binding).collect::<Vec<_>>());
        let layouts: Vec<_> = groups.iter().map(layout).collect();
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &layouts.iter().map(Some).collect::<Vec<_>>(),
            ..Default::default()
        });
        let pipeline = |&name: &&str| {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: Some(&layout),
                module: &module,
                entry_point: Some(name),
                // Every tile is written before it is read.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            })
        };
        let pipelines = ["plain", "tiled"].iter().chain(others).map(pipeline).collect();
        Self { layouts, pipelines, workgroups: [[wide, high], [tile; 2]] }
    }

    fn groups(&self, shader: Shader, size: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| size[axis].div_ceil(self.workgroups[shader as usize][axis]))
    }

    pub fn check_size(&self, gpu: &Handles, size: [u32; 2]) -> Result<(), Error> {
        let counts = [Shader::Plain, Shader::Tiled].map(|shader| self.groups(shader, size));
        let needed = counts.into_iter().flatten().max().unwrap_or(0).into();
        let allowed = gpu.device.limits().max_compute_workgroups_per_dimension.into();
        if needed > allowed {
            return Err(Error::PastDeviceLimit { what: "the field's count of workgroups", needed, allowed });
        }
        Ok(())
    }

    pub fn dispatch(&self, pass: &mut wgpu::ComputePass, shader: Shader, size: [u32; 2]) {
        let [across, down] = self.groups(shader, size);
        pass.set_pipeline(&self.pipelines[shader as usize]);
        pass.dispatch_workgroups(across, down, 1);
    }
}
