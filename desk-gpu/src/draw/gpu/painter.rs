//! Turns a picture into one render pass. Buffers and textures are kept from frame to frame.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::pipelines::Pipelines;
use crate::base::Error;
use crate::device::Handles;
use crate::draw::field::Values;
use crate::draw::picture::{Clip, Source};
use crate::draw::{Field, Image, Picture};

const UPLOADED: wgpu::TextureUsages =
    wgpu::TextureUsages::TEXTURE_BINDING.union(wgpu::TextureUsages::COPY_DST);

pub(super) struct Painter {
    gpu: Arc<Handles>,
    pipelines: Pipelines,
    screen_size: wgpu::Buffer,
    common_group: wgpu::BindGroup,
    shapes: wgpu::Buffer,
    /// By the address of the image's pixels.
    images: HashMap<usize, UploadedImage>,
    /// One for each field of a picture, in the order of drawing.
    fields: Vec<FieldBuffers>,
}

struct UploadedImage {
    /// Tells when the image has been dropped, and until then keeps its address from being reused.
    pixels: Weak<Vec<[u8; 4]>>,
    group: wgpu::BindGroup,
}

struct FieldBuffers {
    size: wgpu::Buffer,
    /// Holds the values of a field that is not on this device.
    values: Option<wgpu::Buffer>,
    /// Does the same on a device that has no storage buffers.
    texture: Option<wgpu::Texture>,
}

impl Painter {
    pub fn new(gpu: &Arc<Handles>, format: wgpu::TextureFormat) -> Result<Self, Error> {
        gpu.check()?;
        let pipelines = Pipelines::new(gpu, format);
        let screen_size = gpu.uniform(16);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        let common = [screen_size.as_entire_binding(), wgpu::BindingResource::Sampler(&sampler)];
        let common_group = gpu.bind(&pipelines.common_layout, common);
        let shapes = vertex_buffer(gpu, 1 << 16);
        gpu.check()?;
        Ok(Self {
            gpu: Arc::clone(gpu),
            pipelines,
            screen_size,
            common_group,
            shapes,
            images: HashMap::new(),
            fields: Vec::new(),
        })
    }

    /// Records the drawing of `picture` on `view`. The caller submits the result.
    pub fn paint(
        &mut self,
        picture: &Picture,
        view: &wgpu::TextureView,
    ) -> Result<wgpu::CommandEncoder, Error> {
        self.gpu.check()?;
        self.upload_shapes(picture)?;
        self.images.retain(|_, image| image.pixels.strong_count() > 0);

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = begin_pass(&mut encoder, picture, view);
        pass.set_bind_group(0, &self.common_group, &[]);
        pass.set_vertex_buffer(0, self.shapes.slice(..));
        let mut fields_drawn = 0;
        for run in &picture.runs {
            match &run.source {
                Source::None => pass.set_pipeline(&self.pipelines.plain),
                Source::Image(image) => {
                    pass.set_pipeline(&self.pipelines.image);
                    pass.set_bind_group(1, self.bind_image(image)?, &[]);
                }
                Source::Field(field) => {
                    pass.set_pipeline(&self.pipelines.field);
                    pass.set_bind_group(1, &self.bind_field(field, fields_drawn)?, &[]);
                    fields_drawn += 1;
                }
            }
            let Clip { first, end } = run.clip;
            pass.set_scissor_rect(first.x, first.y, end.x - first.x, end.y - first.y);
            pass.draw(0..4, run.shapes.clone());
        }
        drop(pass);
        Ok(encoder)
    }

    fn upload_shapes(&mut self, picture: &Picture) -> Result<(), Error> {
        let bytes = size_of_val(&picture.shapes[..]);
        if bytes as u64 > self.shapes.size() {
            let with_room_to_grow = bytes + bytes / 2;
            let allowed = self.gpu.device.limits().max_buffer_size;
            Error::check_limit("the picture's count of bytes", with_room_to_grow as u64, allowed)?;
            self.shapes = vertex_buffer(&self.gpu, with_room_to_grow);
        }
        self.gpu.write(&self.shapes, 0, &picture.shapes);
        self.gpu.write(&self.screen_size, 0, &picture.size.map(|side| side as f32));
        Ok(())
    }

    fn bind_image(&mut self, image: &Image) -> Result<&wgpu::BindGroup, Error> {
        if !self.images.contains_key(&image.address()) {
            let uploaded = self.upload_image(image)?;
            self.images.insert(image.address(), uploaded);
        }
        Ok(&self.images[&image.address()].group)
    }

    fn upload_image(&self, image: &Image) -> Result<UploadedImage, Error> {
        let texture = super::texture(&self.gpu, [image.width(), image.height()], super::FORMAT, UPLOADED)?;
        let view = fill(&self.gpu, &texture, image.pixels.as_flattened());
        let group = self.gpu.bind(&self.pipelines.image_layout, [wgpu::BindingResource::TextureView(&view)]);
        Ok(UploadedImage { pixels: Arc::downgrade(&image.pixels), group })
    }

    /// Binds the picture's `number`th field, after uploading it if it is not on this device.
    fn bind_field(&mut self, field: &Field, number: usize) -> Result<wgpu::BindGroup, Error> {
        let gpu = &self.gpu;
        if self.fields.len() <= number {
            self.fields.push(FieldBuffers { size: gpu.uniform(16), values: None, texture: None });
        }
        let buffers = &mut self.fields[number];
        gpu.write(&buffers.size, 0, &field.size());
        let size = buffers.size.clone();
        let bind = |values: wgpu::BindingResource<'_>| {
            gpu.bind(&self.pipelines.field_layout, [size.as_entire_binding(), values])
        };
        Ok(match &field.values {
            Values::Device(lease) if Arc::ptr_eq(lease.gpu(), gpu) => bind(lease.as_entire_binding()),
            _ if gpu.has_storage() => bind(buffers.upload(gpu, field)?.as_entire_binding()),
            _ => bind(wgpu::BindingResource::TextureView(&buffers.upload_as_texture(gpu, field)?)),
        })
    }
}

impl FieldBuffers {
    fn upload(&mut self, gpu: &Handles, field: &Field) -> Result<&wgpu::Buffer, Error> {
        let values = field.host_values()?;
        let bytes = size_of_val(&*values);
        gpu.check_storage("the field's count of bytes", bytes)?;
        self.values.take_if(|buffer| buffer.size() < bytes as u64);
        let buffer = self.values.get_or_insert_with(|| gpu.storage(bytes));
        gpu.write(buffer, 0, &values);
        Ok(buffer)
    }

    fn upload_as_texture(&mut self, gpu: &Handles, field: &Field) -> Result<wgpu::TextureView, Error> {
        let fits = |texture: &wgpu::Texture| [texture.width(), texture.height()] == field.size();
        let texture = match self.texture.take().filter(fits) {
            Some(texture) => texture,
            None => super::texture(gpu, field.size(), wgpu::TextureFormat::R32Float, UPLOADED)?,
        };
        Ok(fill(gpu, self.texture.insert(texture), bytemuck::cast_slice(&field.host_values()?)))
    }
}

/// Writes the whole of a texture that has four bytes to a texel.
fn fill(gpu: &Handles, texture: &wgpu::Texture, texels: &[u8]) -> wgpu::TextureView {
    let bytes_per_row = Some(4 * texture.width());
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: None };
    gpu.queue.write_texture(texture.as_image_copy(), texels, layout, texture.size());
    texture.create_view(&Default::default())
}

/// Starts a render pass that clears `view` to the picture's background.
fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    picture: &Picture,
    view: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let [r, g, b, a] = picture.background.to_premultiplied().map(|channel| f64::from(channel) / 255.0);
    let ops = wgpu::Operations {
        load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }),
        store: wgpu::StoreOp::Store,
    };
    let attachment = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    })
}

fn vertex_buffer(gpu: &Handles, bytes: usize) -> wgpu::Buffer {
    gpu.buffer(bytes, wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST)
}
