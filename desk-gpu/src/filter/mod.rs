//! Separable convolution, on the CPU or the GPU. A filter runs on the processor that holds its field, and
//! never changes that field.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use desk_core::{Pool, math};

use crate::base::Error;
use crate::draw::{Field, Values};

/// A convolution along rows and then along columns. Beyond an edge, the value at the edge repeats.
///
/// ```
/// use desk_core::Pool;
/// use desk_gpu::Filter;
/// use desk_gpu::draw::Field;
///
/// let ramp = Field::new(vec![0.0, 1.0, 2.0, 3.0], 4)?;
/// let slope = Filter::sobel_x().apply(&ramp, &Pool::new(1))?;
/// assert_eq!(slope.to_vec()?, [4.0, 8.0, 8.0, 4.0]);
/// # Ok::<(), desk_gpu::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    /// Both kernels are stored reversed, so that weight `k` multiplies the value at offset `k - radius`.
    across: Vec<f32>,
    down: Vec<f32>,
    is_rectified: bool,
    may_use_avx512: bool,
}

impl Filter {
    /// The most weights in a kernel.
    pub const MAX_WEIGHTS: usize = 1025;

    /// A filter with these kernels, each of an odd length.
    pub fn new(across: &[f32], down: &[f32]) -> Result<Self, Error> {
        for kernel in [across, down] {
            if kernel.len() % 2 == 0 || kernel.len() > Self::MAX_WEIGHTS {
                let allowed = format!("odd, and at most {}", Self::MAX_WEIGHTS);
                return Err(Error::setting("a kernel's length", kernel.len(), allowed));
            }
            if let Some(weight) = kernel.iter().find(|weight| !weight.is_finite()) {
                return Err(Error::setting("a kernel's weight", weight, "a finite number"));
            }
        }
        Ok(Self::from_kernels(across, down))
    }

    fn from_kernels(across: &[f32], down: &[f32]) -> Self {
        let reversed = |kernel: &[f32]| kernel.iter().rev().copied().collect();
        Self { across: reversed(across), down: reversed(down), is_rectified: false, may_use_avx512: true }
    }

    /// A blur with this standard deviation in cells, cut off after `radius` cells. Its weights add up to 1.
    pub fn gaussian(deviation: f64, radius: u32) -> Result<Self, Error> {
        if !(deviation > 0.0 && deviation.is_finite()) {
            return Err(Error::setting("the blur's deviation", deviation, "a positive number"));
        }
        let largest_radius = Self::MAX_WEIGHTS / 2;
        if radius as usize > largest_radius {
            return Err(Error::setting("the blur's radius", radius, format!("at most {largest_radius}")));
        }
        let height_at = |offset: i32| {
            let deviations = f64::from(offset) / deviation;
            math::exp(-0.5 * deviations * deviations)
        };
        let heights = (-(radius as i32)..=radius as i32).map(height_at);
        let total: f64 = heights.clone().sum();
        let kernel: Vec<_> = heights.map(|height| (height / total) as f32).collect();
        Ok(Self::from_kernels(&kernel, &kernel))
    }

    /// The Sobel operator along x. It gives eight times the slope to the right.
    pub fn sobel_x() -> Self {
        Self::from_kernels(&[1.0, 0.0, -1.0], &[1.0, 2.0, 1.0])
    }

    /// The Sobel operator along y. It gives eight times the slope downwards.
    pub fn sobel_y() -> Self {
        Self::from_kernels(&[1.0, 2.0, 1.0], &[1.0, 0.0, -1.0])
    }

    /// Takes the absolute value of each input first. A blur then turns a wave into a glow.
    #[must_use]
    pub fn rectified(mut self) -> Self {
        self.is_rectified = true;
        self
    }

    /// Keeps the CPU to AVX2 where it also has AVX-512, which lowers the clock rate of some processors. The
    /// results are the same.
    #[must_use]
    pub fn without_avx512(mut self) -> Self {
        self.may_use_avx512 = false;
        self
    }

    /// Filters a field on the GPU that holds it. A field in the host's memory is filtered on `pool`.
    pub fn apply(&self, field: &Field, pool: &Pool) -> Result<Field, Error> {
        match &field.values {
            Values::Host(values) => {
                let mut filtered = vec![0.0; values.len()];
                cpu::apply(self, values, field.size.x as usize, &mut filtered, pool);
                Ok(Field::on_host(filtered, field.size.x))
            }
            #[cfg(feature = "gpu")]
            Values::Device(values) => gpu::apply(self, values, field.size),
        }
    }

    /// Filters rows of `width` values on `pool`, into a slice of the same length.
    pub fn apply_into(
        &self,
        values: &[f32],
        width: u32,
        filtered: &mut [f32],
        pool: &Pool,
    ) -> Result<(), Error> {
        Field::check_shape(values.len(), width)?;
        if filtered.len() != values.len() {
            return Err(Error::setting("the result's length", filtered.len(), values.len()));
        }
        cpu::apply(self, values, width as usize, filtered, pool);
        Ok(())
    }
}
