//! Draws pictures with wgpu, on a window or off screen.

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

pub(super) fn render(picture: &Picture, gpu: &Arc<Handles>) -> Result<Image, Error> {
    let [width, height] = picture.size;
    let mut painter = Painter::new(gpu, FORMAT)?;
    let target =
        texture(gpu, picture.size, wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC)?;
    let mut encoder = painter.paint(picture, &target.create_view(&Default::default()))?;
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let staging = gpu.staging((stride * height) as usize);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
    encoder.copy_texture_to_buffer(
        target.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &staging, layout },
        target.size(),
    );
    let padded: Vec<[u8; 4]> =
        gpu.read(gpu.queue.submit([encoder.finish()]), &staging, (stride / 4 * height) as usize)?;
    Ok(Image::new(
        width,
        padded.chunks(stride as usize / 4).flat_map(|row| &row[..width as usize]).copied().collect(),
    ))
}

fn check_size(gpu: &Handles, [width, height]: [u32; 2]) -> Result<(), Error> {
    let (needed, allowed) = (width.max(height).into(), gpu.device.limits().max_texture_dimension_2d.into());
    if needed <= allowed {
        Ok(())
    } else {
        Err(Error::PastDeviceLimit { what: "an image's side", needed, allowed })
    }
}

fn texture(
    gpu: &Handles,
    [width, height]: [u32; 2],
    usage: wgpu::TextureUsages,
) -> Result<wgpu::Texture, Error> {
    check_size(gpu, [width, height])?;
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
