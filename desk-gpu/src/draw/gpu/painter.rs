//! Turns a picture into one render pass. Buffers and textures are kept from frame to frame.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::pipelines::Pipelines;
use crate::base::Error;
use crate::device::Handles;
use crate::draw::field::Values;
use crate::draw::picture::Source;
use crate::draw::{Field, Image, Picture};

type Uploaded = (Weak<Vec<[u8; 4]>>, wgpu::BindGroup);

pub(super) struct Painter {
    gpu: Arc<Handles>,
    pipelines: Pipelines,
    screen: wgpu::Buffer,
    common: wgpu::BindGroup,
    shapes: wgpu::Buffer,
    /// By address, which the weak reference keeps from being used again.
    images: HashMap<usize, Uploaded>,
    /// For each field of a picture: its shape, and room for its values if they are on the host.
    fields: Vec<[wgpu::Buffer; 2]>,
}

impl Painter {
    pub fn new(gpu: &Arc<Handles>, format: wgpu::TextureFormat) -> Result<Self, Error> {
        gpu.check()?;
        let (pipelines, screen, linear) =
            (Pipelines::new(gpu, format), gpu.uniform(16), wgpu::FilterMode::Linear);
        let sampler =
            wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() };
        let sampler = gpu.device.create_sampler(&sampler);
        let common = gpu
            .bind(&pipelines.common, [screen.as_entire_binding(), wgpu::BindingResource::Sampler(&sampler)]);
        let (shapes, images, fields) = (vertices(gpu, 1 << 16), HashMap::new(), Vec::new());
        gpu.check().map(|()| Self { gpu: Arc::clone(gpu), pipelines, screen, common, shapes, images, fields })
    }

    pub fn paint(
        &mut self,
        picture: &Picture,
        view: &wgpu::TextureView,
    ) -> Result<wgpu::CommandEncoder, Error> {
        let (gpu, bytes) = (Arc::clone(&self.gpu), size_of_val(&picture.shapes[..]));
        gpu.check()?;
        if bytes as u64 > self.shapes.size() {
            gpu.check_storage("the picture's count of bytes", bytes + bytes / 2)?;
            self.shapes = vertices(&gpu, bytes + bytes / 2);
        }
        gpu.write(&self.shapes, 0, &picture.shapes);
        gpu.write(&self.screen, 0, &picture.size.map(|side| side as f32));
        self.images.retain(|_, (pixels, _)| pixels.strong_count() > 0);

        let [r, g, b, a] = picture.background.0.map(|channel| f64::from(channel) / 255.0);
        let ops = wgpu::Operations {
            load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }),
            store: wgpu::StoreOp::Store,
        };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        pass.set_bind_group(0, &self.common, &[]);
        pass.set_vertex_buffer(0, self.shapes.slice(..));
        let mut fields = 0;
        for run in &picture.runs {
            match &run.source {
                Source::None => pass.set_pipeline(&self.pipelines.plain),
                Source::Image(image) => {
                    pass.set_pipeline(&self.pipelines.image.0);
                    pass.set_bind_group(1, self.bind_image(image)?, &[]);
                }
                Source::Field(field) => {
                    pass.set_pipeline(&self.pipelines.field.0);
                    pass.set_bind_group(1, &self.bind_field(field, fields)?, &[]);
                    fields += 1;
                }
            }
            let [left, top, right, bottom] = run.clip;
            pass.set_scissor_rect(left, top, right - left, bottom - top);
            pass.draw(0..4, run.shapes.clone());
        }
        drop(pass);
        Ok(encoder)
    }

    fn bind_image(&mut self, image: &Image) -> Result<&wgpu::BindGroup, Error> {
        if !self.images.contains_key(&image.address()) {
            let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
            let texture = super::texture(&self.gpu, [image.width(), image.height()], usage)?;
            let layout = wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(4 * image.width()),
                rows_per_image: None,
            };
            self.gpu.queue.write_texture(
                texture.as_image_copy(),
                image.pixels.as_flattened(),
                layout,
                texture.size(),
            );
            let view = texture.create_view(&Default::default());
            let group = self.gpu.bind(&self.pipelines.image.1, [wgpu::BindingResource::TextureView(&view)]);
            self.images.insert(image.address(), (Arc::downgrade(&image.pixels), group));
        }
        Ok(&self.images[&image.address()].1)
    }

    fn bind_field(&mut self, field: &Field, number: usize) -> Result<wgpu::BindGroup, Error> {
        let gpu = &self.gpu;
        if self.fields.len() <= number {
            self.fields.push([gpu.uniform(16), gpu.storage(16)]);
        }
        let [shape, room] = &mut self.fields[number];
        gpu.write(shape, 0, &field.shape);
        let values = match &field.values {
            Values::Device(owner, buffer) if Arc::ptr_eq(owner, gpu) => buffer,
            _ => {
                let values = field.stored()?;
                if size_of_val(&*values) as u64 > room.size() {
                    gpu.check_storage("the field's count of bytes", size_of_val(&*values))?;
                    *room = gpu.storage(size_of_val(&*values));
                }
                gpu.write(room, 0, &values);
                room
            }
        };
        Ok(gpu.bind(&self.pipelines.field.1, [shape.as_entire_binding(), values.as_entire_binding()]))
    }
}

fn vertices(gpu: &Handles, bytes: usize) -> wgpu::Buffer {
    gpu.buffer(bytes, wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST)
}
