//! Draws pictures with wgpu, on a window or off screen. `painter.rs` records the render pass for both.

mod painter;
mod pipelines;
mod screen;

use std::sync::Arc;

use painter::Painter;
pub use screen::Screen;

use super::{Image, Picture};
use crate::base::Error;
use crate::device::Handles;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// Draws a picture off screen, and reads its pixels back.
pub(super) fn render(picture: &Picture, gpu: &Arc<Handles>) -> Result<Image, Error> {
    let [width, height] = picture.size;
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
    let target = texture(gpu, picture.size, usage)?;
    let mut painter = Painter::new(gpu, FORMAT)?;
    let mut encoder = painter.paint(picture, &target.create_view(&Default::default()))?;

    let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let staging = gpu.staging((row_bytes * height) as usize);
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &staging, layout };
    encoder.copy_texture_to_buffer(target.as_image_copy(), destination, target.size());
    let submission = gpu.queue.submit([encoder.finish()]);

    let padded_width = row_bytes as usize / 4;
    let padded: Vec<[u8; 4]> = gpu.read(submission, &staging, padded_width * height as usize)?;
    let pixels = padded.chunks(padded_width).flat_map(|row| &row[..width as usize]);
    Ok(Image::new(width, pixels.copied().collect()))
}

fn check_size(gpu: &Handles, [width, height]: [u32; 2]) -> Result<(), Error> {
    let allowed = gpu.device.limits().max_texture_dimension_2d;
    Error::check_limit("an image's side", width.max(height).into(), allowed.into())
}

fn texture(gpu: &Handles, size: [u32; 2], usage: wgpu::TextureUsages) -> Result<wgpu::Texture, Error> {
    check_size(gpu, size)?;
    let [width, height] = size;
    Ok(gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage,
        view_formats: &[],
    }))
}
