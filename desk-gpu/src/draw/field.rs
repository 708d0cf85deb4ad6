//! A grid of numbers, drawn as colour.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use glam::DVec2;

use super::picture::{Shape, Source};
use super::{Canvas, Colour};
use crate::base::Error;
use crate::device::Gpu;
#[cfg(feature = "gpu")]
use crate::device::Handles;

/// A grid of numbers in the host's memory or the GPU's. Clones share them.
#[derive(Clone)]
pub struct Field {
    /// Width, height, the distance between rows, and the place of the first value.
    pub(crate) shape: [u32; 4],
    pub(crate) values: Values,
}

#[derive(Clone)]
pub(crate) enum Values {
    Host(Arc<Vec<f32>>),
    #[cfg(feature = "gpu")]
    Device(Arc<Handles>, wgpu::Buffer),
}

impl Field {
    /// A field of `values`, row by row.
    pub fn new(values: Vec<f32>, width: u32) -> Result<Self, Error> {
        Self::check_shape(values.len(), width).map(|()| Self::on_host(values, width as usize))
    }

    pub(crate) fn check_shape(len: usize, width: u32) -> Result<(), Error> {
        if len == 0 || !len.is_multiple_of(width as usize) || len > 1 << 26 {
            let allowed = format!("a whole number of rows of {width}, from one row to 2^26 values");
            return Err(Error::setting("the field's count of values", len, allowed));
        }
        Ok(())
    }

    /// The first `width` values of each row, with so many left out that about `detail` remain each way.
    pub(crate) fn thinned<'a>(
        rows: impl ExactSizeIterator<Item = &'a [f32]>,
        width: usize,
        detail: usize,
    ) -> Self {
        let every = width.max(rows.len()).div_ceil(detail.max(1));
        let mut values = Vec::with_capacity(width.div_ceil(every) * rows.len().div_ceil(every));
        for row in rows.step_by(every) {
            match &row[..width] {
                cells if every == 1 => values.extend_from_slice(cells),
                cells => values.extend(cells.iter().step_by(every)),
            }
        }
        Self::on_host(values, width.div_ceil(every))
    }

    pub(crate) fn on_host(values: Vec<f32>, width: usize) -> Self {
        let shape = [width, values.len() / width, width, 0].map(|count| count as u32);
        Self { shape, values: Values::Host(Arc::new(values)) }
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn on_device(gpu: &Arc<Handles>, buffer: &wgpu::Buffer, shape: [u32; 4]) -> Self {
        Self { shape, values: Values::Device(Arc::clone(gpu), buffer.clone()) }
    }

    /// A copy in the memory of `gpu`.
    pub fn upload(&self, gpu: &Gpu) -> Result<Self, Error> {
        #[cfg(not(feature = "gpu"))]
        return Err(Error::NoGpu { cause: gpu.name().to_owned() });
        #[cfg(feature = "gpu")]
        {
            let (gpu, values, [width, height]) = (&gpu.handles, self.to_vec()?, self.size());
            gpu.check_storage("the field's count of bytes", 4 * values.len())?;
            let buffer = gpu.storage(4 * values.len());
            gpu.write(&buffer, 0, &values);
            gpu.check().map(|()| Self::on_device(gpu, &buffer, [width, height, width, 0]))
        }
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.shape[0], self.shape[1]]
    }

    /// Its values, row by row. If they are on the GPU, this waits for them.
    pub fn to_vec(&self) -> Result<Vec<f32>, Error> {
        let ([width, height, stride, first], values) =
            (self.shape.map(|count| count as usize), self.stored()?);
        Ok(values[first..].chunks(stride).take(height).flat_map(|row| &row[..width]).copied().collect())
    }

    /// The values as they lie, to be read by `shape`.
    pub(crate) fn stored(&self) -> Result<Cow<'_, [f32]>, Error> {
        match &self.values {
            Values::Host(values) => Ok(Cow::Borrowed(values)),
            #[cfg(feature = "gpu")]
            Values::Device(gpu, buffer) => gpu.download(buffer).map(Cow::Owned),
        }
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Field of {} x {}", self.shape[0], self.shape[1])
    }
}

impl Canvas {
    /// Stretches a field between the corners of its first and last value. Values above zero take the
    /// first of `colours` and those below the second, at half strength where they reach `level`.
    pub fn field(&mut self, field: &Field, corners: [DVec2; 2], level: f64, colours: [Colour; 2]) {
        let [first, last] = corners.map(|corner| self.mapping.point(corner));
        let frame = [first.midpoint(last), (last - first).abs() / 2.0, DVec2::X];
        let shape = self
            .frame(Shape::FIELD, frame, Colour::WHITE)
            .filter(|_| frame[1].min_element() > 0.0 && level > 0.0);
        if let Some(mut shape) = shape {
            let size = glam::UVec2::from(field.size()).as_dvec2();
            let start = DVec2::select(first.cmple(last), DVec2::ZERO, size);
            [shape.data[3], shape.data[4]] = [start, size - start].map(|cell| cell.as_vec2().into());
            shape.data[5][0] = level as f32;
            shape.colours = [colours[0].0, colours[1].0, [0; 4]];
            self.start_run(Source::Field(field.clone()));
            self.extend_run(shape);
        }
    }
}
