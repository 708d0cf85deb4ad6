//! Separable convolution, on the CPU or the GPU.

mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;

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
    /// Both are reversed, so that weight `k` is of the value `k - radius` further on.
    across: Vec<f32>,
    down: Vec<f32>,
    is_rectified: bool,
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
        Ok(Self::of(across, down))
    }

    fn of(across: &[f32], down: &[f32]) -> Self {
        let [across, down] = [across, down].map(|kernel| kernel.iter().rev().copied().collect());
        Self { across, down, is_rectified: false }
    }

    /// A blur with this standard deviation in cells, cut off after `radius` cells. Its weights add up to 1.
    pub fn gaussian(deviation: f64, radius: u32) -> Result<Self, Error> {
        if !(deviation > 0.0 && deviation.is_finite()) {
            return Err(Error::setting("the blur's deviation", deviation, "a positive number"));
        }
        if radius as usize > Self::MAX_WEIGHTS / 2 {
            return Err(Error::setting(
                "the blur's radius",
                radius,
                format!("at most {}", Self::MAX_WEIGHTS / 2),
            ));
        }
        let heights = (-(radius as i32)..=radius as i32).map(|away| f64::from(away) / deviation);
        let heights = heights.map(|away| math::exp(-0.5 * away * away));
        let total: f64 = heights.clone().sum();
        let kernel: Vec<_> = heights.map(|height| (height / total) as f32).collect();
        Ok(Self::of(&kernel, &kernel))
    }

    /// Sobel's measure of how values rise to the right: eight times the slope.
    pub fn sobel_x() -> Self {
        Self::of(&[1.0, 0.0, -1.0], &[1.0, 2.0, 1.0])
    }

    /// The same, downwards.
    pub fn sobel_y() -> Self {
        Self::of(&[1.0, 2.0, 1.0], &[1.0, 0.0, -1.0])
    }

    /// Has it drop the sign of each value first. A blur then turns a wave into a glow.
    #[must_use]
    pub fn rectified(mut self) -> Self {
        self.is_rectified = true;
        self
    }

    /// Filters a field where it lies: on its GPU, or else on `pool`.
    pub fn apply(&self, field: &Field, pool: &Pool) -> Result<Field, Error> {
        match &field.values {
            Values::Host(values) => {
                let (mut filtered, width) = (vec![0.0; values.len()], field.shape[0] as usize);
                cpu::apply(self, values, width, &mut filtered, pool);
                Ok(Field::on_host(filtered, width))
            }
            #[cfg(feature = "gpu")]
            Values::Device(gpu, buffer) => gpu::apply(self, gpu, buffer, field.shape),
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
