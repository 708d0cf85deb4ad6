//! Reduces a large grid to the values that a picture needs. The work is in proportion to the values that are
//! kept, not to the size of the grid. The CPU and the GPU keep the same values.

#[cfg(feature = "gpu")]
use std::sync::Arc;

use glam::{DVec2, UVec2};

use super::Field;
#[cfg(feature = "gpu")]
use crate::base::Error;
#[cfg(feature = "gpu")]
use crate::device::{Binding, Commands, Handles, Program};

/// A regular lattice of a grid's cells. It holds at least one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sampling {
    /// The top left cell that is kept.
    pub first: UVec2,
    /// The distance between kept cells, along each axis.
    pub spacing: UVec2,
    /// The number of kept cells, along each axis.
    pub count: UVec2,
}

impl Sampling {
    /// Covers a rectangle of `size` cells from `first`, with at most `most` samples along its longer side.
    pub fn at_most(first: UVec2, size: UVec2, most: u32) -> Self {
        let spacing = size.max_element().div_ceil(most.max(1));
        Self { first, spacing: UVec2::splat(spacing), count: size.map(|side| side.div_ceil(spacing)) }
    }

    /// The cells that matter when a grid of `size` cells is stretched between `corners` on a screen of `pixels`.
    pub fn for_screen(size: UVec2, corners: [DVec2; 2], pixels: DVec2) -> Self {
        let cells_per_pixel = size.as_dvec2() / (corners[1] - corners[0]);
        let spacing = cells_per_pixel.abs().as_uvec2().clamp(UVec2::ONE, size);

        // Samples lie at multiples of the spacing, so that they stay the same while the camera pans. One
        // more sample on each side feeds the interpolation.
        let sample_at = |pixel: DVec2| (pixel - corners[0]) * cells_per_pixel / spacing.as_dvec2();
        let near = sample_at(DVec2::ZERO);
        let far = sample_at(pixels);
        let last_of_grid = (size - 1) / spacing;
        let first = (near.min(far) - 1.0).as_uvec2().min(last_of_grid);
        let last = (near.max(far) + 1.0).as_uvec2().clamp(first, last_of_grid);
        Self { first: first * spacing, spacing, count: last - first + 1 }
    }

    /// The number of kept cells.
    pub fn len(self) -> usize {
        self.count.element_product() as usize
    }

    /// Converts a position on the grid to a position among the samples. Cell centres are at halves in both.
    pub fn texel_of(self, texel: DVec2) -> DVec2 {
        (texel - self.first.as_dvec2() - 0.5) / self.spacing.as_dvec2() + 0.5
    }

    /// Samples a grid in the host's memory. `row` gives the values of one of the grid's rows.
    pub fn on_host<'a>(self, row: impl Fn(usize) -> &'a [f32]) -> Field {
        let spacing = self.spacing.x as usize;
        let span = (self.count.x as usize - 1) * spacing + 1;
        let mut values = Vec::with_capacity(self.len());
        for number in 0..self.count.y {
            let y = self.first.y + number * self.spacing.y;
            let cells = &row(y as usize)[self.first.x as usize..][..span];
            if spacing == 1 {
                values.extend_from_slice(cells);
            } else {
                values.extend(cells.iter().step_by(spacing));
            }
        }
        Field::on_host(values, self.count.x)
    }
}

/// The settings of `sampling.wgsl`.
#[cfg(feature = "gpu")]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Settings {
    first: [u32; 2],
    spacing: [u32; 2],
    count: [u32; 2],
    grid_width: u32,
    padding: u32,
}

#[cfg(feature = "gpu")]
impl Sampling {
    /// Samples a grid on the device, as it is after the work submitted so far. This does not wait.
    pub fn on_device(self, gpu: &Arc<Handles>, grid: &wgpu::Buffer, grid_width: u32) -> Result<Field, Error> {
        gpu.check()?;
        let program = gpu.program("sampling", || {
            Program::new(
                gpu,
                include_str!("sampling.wgsl"),
                &[Binding::Read, Binding::Write],
                &["keep_samples"],
            )
        });
        let workgroups = gpu.count_workgroups(self.count, gpu.workgroups.plain)?;
        let settings = Settings {
            first: self.first.into(),
            spacing: self.spacing.into(),
            count: self.count.into(),
            grid_width,
            padding: 0,
        };
        let samples = gpu.lease_storage(4 * self.len());
        let mut commands = Commands::new(gpu);
        commands.dispatch(&program, "keep_samples", &settings, &[grid, &samples], workgroups);
        commands.submit();
        gpu.check()?;
        Ok(Field::on_device(samples, self.count))
    }
}
