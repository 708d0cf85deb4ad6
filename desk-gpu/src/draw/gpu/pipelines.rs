//! One pipeline for plain shapes, one for images and one for fields.

use wgpu::{BindingType, ShaderStages};

use crate::device::{Binding, Handles};
use crate::draw::picture::Shape;

const FIELD_IN_BUFFER: &str = "
    @group(1) @binding(1) var<storage, read> values: array<f32>;
    fn value_at(x: u32, y: u32) -> f32 { return values[y * field_size.x + x]; }";
/// For a device that has no storage buffers.
const FIELD_IN_TEXTURE: &str = "
    @group(1) @binding(1) var values: texture_2d<f32>;
    fn value_at(x: u32, y: u32) -> f32 { return textureLoad(values, vec2(x, y), 0).x; }";

pub(super) struct Pipelines {
    pub plain: wgpu::RenderPipeline,
    pub image: wgpu::RenderPipeline,
    pub field: wgpu::RenderPipeline,
    /// Bind group 0 of every pipeline: the screen's size and the sampler.
    pub common_layout: wgpu::BindGroupLayout,
    pub image_layout: wgpu::BindGroupLayout,
    pub field_layout: wgpu::BindGroupLayout,
}

impl Pipelines {
    pub fn new(gpu: &Handles, format: wgpu::TextureFormat) -> Self {
        let uniform = Binding::Uniform.binding_type();
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let texture = |filterable| BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let (field_values, field_source) = if gpu.has_storage() {
            (Binding::Read.binding_type(), FIELD_IN_BUFFER)
        } else {
            (texture(false), FIELD_IN_TEXTURE)
        };
        let common_layout = gpu.layout(ShaderStages::VERTEX_FRAGMENT, &[uniform, sampler]);
        let image_layout = gpu.layout(ShaderStages::FRAGMENT, &[texture(true)]);
        let field_layout = gpu.layout(ShaderStages::FRAGMENT, &[uniform, field_values]);

        let source = wgpu::ShaderSource::Wgsl([include_str!("draw.wgsl"), field_source].concat().into());
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let attributes = wgpu::vertex_attr_array![
            0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Unorm8x4, 4 => Unorm8x4, 5 => Unorm8x4, 6 => Uint32
        ];
        let shapes = wgpu::VertexBufferLayout {
            array_stride: size_of::<Shape>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &attributes,
        };
        let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let pipeline = |name, bind_group_layouts: &[_]| {
            let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(name),
                layout: Some(&gpu.device.create_pipeline_layout(&layout)),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some("corner"),
                    compilation_options: Default::default(),
                    buffers: &[Some(shapes.clone())],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(name),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        format,
                        blend,
                        write_mask: wgpu::ColorWrites::ALL,
                    })],
                }),
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            plain: pipeline("plain", &[Some(&common_layout)]),
            image: pipeline("textured", &[Some(&common_layout), Some(&image_layout)]),
            field: pipeline("field", &[Some(&common_layout), Some(&field_layout)]),
            common_layout,
            image_layout,
            field_layout,
        }
    }
}
