//! A grid of numbers, drawn as colour.
//!
//! Invariant: a field's values never change. A picture that holds a field therefore shows the values of its
//! own frame, however late it is drawn.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use glam::{DVec2, UVec2, uvec2};

use super::picture::{Frame, Shape, Source};
use super::{Canvas, Colour, Sampling};
use crate::base::Error;
use crate::device::Gpu;
#[cfg(feature = "gpu")]
use crate::device::Lease;

const MOST_VALUES: usize = 1 << 26;

/// A grid of numbers in the host's memory or the GPU's. The numbers never change, and clones share them.
#[derive(Clone)]
pub struct Field {
    pub(crate) size: UVec2,
    pub(crate) values: Values,
}

/// The values of a field, row by row and without gaps.
#[derive(Clone)]
pub(crate) enum Values {
    Host(Arc<Vec<f32>>),
    #[cfg(feature = "gpu")]
    Device(Arc<Lease>),
}

impl Field {
    /// A field of `values`, row by row.
    pub fn new(values: Vec<f32>, width: u32) -> Result<Self, Error> {
        Self::check_shape(values.len(), width)?;
        Ok(Self::on_host(values, width))
    }

    pub(crate) fn check_shape(len: usize, width: u32) -> Result<(), Error> {
        if len == 0 || !len.is_multiple_of(width as usize) || len > MOST_VALUES {
            let allowed = format!("a whole number of rows of {width}, from one row to 2^26 values");
            return Err(Error::setting("the field's count of values", len, allowed));
        }
        Ok(())
    }

    pub(crate) fn on_host(values: Vec<f32>, width: u32) -> Self {
        let size = uvec2(width, values.len() as u32 / width);
        Self { size, values: Values::Host(Arc::new(values)) }
    }

    /// Nothing may write to `values` after the work that has been submitted so far.
    #[cfg(feature = "gpu")]
    pub(crate) fn on_device(values: Lease, size: UVec2) -> Self {
        Self { size, values: Values::Device(Arc::new(values)) }
    }

    /// A copy of the field in the memory of `gpu`.
    pub fn upload(&self, gpu: &Gpu) -> Result<Self, Error> {
        #[cfg(not(feature = "gpu"))]
        return Err(Error::no_gpu(gpu.name()));
        #[cfg(feature = "gpu")]
        {
            let gpu = &gpu.handles;
            let values = self.host_values()?;
            let bytes = size_of_val(&*values);
            gpu.check_storage("the field's count of bytes", bytes)?;
            let buffer = gpu.lease_storage(bytes);
            gpu.write(&buffer, 0, &values);
            gpu.check()?;
            Ok(Self::on_device(buffer, self.size))
        }
    }

    /// The field's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size.into()
    }

    /// The field's values, row by row. If they are on the GPU, this waits for them.
    pub fn to_vec(&self) -> Result<Vec<f32>, Error> {
        self.host_values().map(Cow::into_owned)
    }

    pub(crate) fn host_values(&self) -> Result<Cow<'_, [f32]>, Error> {
        match &self.values {
            Values::Host(values) => Ok(Cow::Borrowed(values)),
            #[cfg(feature = "gpu")]
            Values::Device(buffer) => {
                let len = self.size.element_product() as usize;
                buffer.gpu().download(buffer, 0..len).map(Cow::Owned)
            }
        }
    }

    /// A field of the sampled values, on the processor that holds this field.
    fn sampled(&self, sampling: Sampling) -> Result<Self, Error> {
        let width = self.size.x as usize;
        match &self.values {
            Values::Host(values) => Ok(sampling.on_host(|y| &values[y * width..][..width])),
            #[cfg(feature = "gpu")]
            Values::Device(buffer) => sampling.on_device(buffer.gpu(), buffer, self.size.x),
        }
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field of {} x {}", self.size.x, self.size.y)
    }
}

impl Canvas {
    /// Stretches a field between the corners of its first and last value. Values above zero take the
    /// first of `colours` and those below the second, at half strength where they reach `level`.
    ///
    /// A field with far more values than the canvas can show is reduced first, to the part that is in view
    /// and to fewer than two values a pixel each way. Drawing then costs what the screen shows.
    pub fn field(&mut self, field: &Field, corners: [DVec2; 2], level: f64, colours: [Colour; 2]) {
        let [first, last] = corners.map(|corner| self.mapping.point(corner));
        let frame = Frame::between(first, last);
        let is_visible = frame.half.min_element() > 0.0 && level > 0.0;
        if !is_visible {
            return;
        }
        let Some(mut shape) = self.shape_in(frame, Shape::FIELD, Colour::WHITE) else { return };

        // A field is flipped along an axis on which its last corner comes first.
        let size = field.size.as_dvec2();
        let top_left = DVec2::select(first.cmple(last), DVec2::ZERO, size);
        let mut texels = [top_left, size - top_left];
        let mut field = field.clone();
        let sampling = Sampling::for_screen(field.size, [first, last], self.pixels());
        let is_worth_copying = 2 * sampling.len() <= field.size.element_product() as usize;
        // Sampling fails only on a device that is lost, which is reported when the picture is drawn.
        if is_worth_copying && let Ok(reduced) = field.sampled(sampling) {
            field = reduced;
            texels = texels.map(|texel| sampling.texel_of(texel));
        }

        shape.set_texels(texels.map(|texel| texel.as_vec2()));
        shape.set_level(level as f32);
        shape.colours = [colours[0], colours[1], Colour::CLEAR].map(Colour::to_premultiplied);
        self.start_run(Source::Field(field));
        self.extend_run(shape);
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;

    /// The size of the field that a picture of 1280 x 720 pixels keeps of `field`.
    fn kept(field: &Field, corners: [DVec2; 2]) -> [u32; 2] {
        let mut canvas = Canvas::new(1280, 720);
        canvas.field(field, corners, 1.0, [Colour::WHITE; 2]);
        match &canvas.finish().runs[0].source {
            Source::Field(field) => field.size(),
            _ => panic!("the picture holds no field"),
        }
    }

    #[test]
    fn a_picture_keeps_only_what_the_screen_shows_of_a_large_field() {
        let field = Field::new(vec![0.0; 4096 * 4096], 4096).unwrap();
        let whole = [dvec2(280.0, 0.0), dvec2(1000.0, 720.0)];
        assert_eq!(kept(&field, whole), [820, 820]);
        let four_pixels_a_cell = [DVec2::splat(-8000.0), DVec2::splat(4.0 * 4096.0 - 8000.0)];
        assert_eq!(kept(&field, four_pixels_a_cell), [323, 183]);
        let speck = [DVec2::ZERO, DVec2::splat(1e-9)];
        assert_eq!(kept(&field, speck), [1, 1]);
    }
}
