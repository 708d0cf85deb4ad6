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
    let target = texture(gpu, picture.size, FORMAT, usage)?;
    let mut painter = Painter::new(gpu, FORMAT)?;
    let mut encoder = painter.paint(picture, &target.create_view(&Default::default()))?;

    let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let staging = gpu.staging((row_bytes * height) as usize);
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &staging, layout };
    encoder.copy_texture_to_buffer(target.as_image_copy(), destination, target.size());
    let submission = gpu.submit([encoder.finish()]);

    let padded_width = row_bytes as usize / 4;
    let padded: Vec<[u8; 4]> =
        gpu.start_reading(submission, &staging, padded_width * height as usize).wait()?;
    let pixels = padded.chunks(padded_width).flat_map(|row| &row[..width as usize]);
    Ok(Image::new(width, pixels.copied().collect()))
}

fn check_size(gpu: &Handles, [width, height]: [u32; 2]) -> Result<(), Error> {
    let allowed = gpu.device.limits().max_texture_dimension_2d;
    Error::check_limit("an image's side", width.max(height).into(), allowed.into())
}

fn texture(
    gpu: &Handles,
    size: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> Result<wgpu::Texture, Error> {
    check_size(gpu, size)?;
    let [width, height] = size;
    Ok(gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }))
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use crate::device::for_test;
    use crate::draw::{Canvas, Colour, Field};

    #[test]
    fn a_device_with_the_limits_of_webgl2_draws_fields_and_large_pictures_as_the_cpu_does() {
        let Some(gpu) = for_test(|_| wgpu::Limits::downlevel_webgl2_defaults()) else { return };
        let ramp = (0..35).map(|cell| cell as f32 - 17.0).collect();
        let mut canvas = Canvas::new(64, 48);
        let colours = [Colour::hex(0xff8000), Colour::hex(0x0080ff)];
        canvas.field(&Field::new(ramp, 7).unwrap(), [dvec2(0.0, 0.0), dvec2(64.0, 48.0)], 5.0, colours);
        for _ in 0..2000 {
            canvas.circle(dvec2(-2.0, -2.0), 4.0, Colour::WHITE);
        }
        let picture = canvas.finish();
        let [on_gpu, on_cpu] = [Some(&gpu), None].map(|gpu| picture.render(gpu).unwrap());
        for (gpu_pixel, cpu_pixel) in on_gpu.pixels.iter().zip(on_cpu.pixels.iter()).skip(64 * 4) {
            let is_close = gpu_pixel.iter().zip(cpu_pixel).all(|(a, &b)| a.abs_diff(b) <= 2);
            assert!(is_close, "{gpu_pixel:?} for {cpu_pixel:?}");
        }
    }
}
