//! A finished list of things to draw.

use std::fmt;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Colour, Field, Image};
use crate::base::Error;
use crate::device::Gpu;

/// One instance, in pixels. `draw.wgsl` and `raster.rs` both read it.
///
/// A triangle's data are three positions and then three texels. Every other form starts with its
/// centre, its half sides and the direction of its width.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    pub data: [[f32; 2]; 6],
    pub colours: [[u8; 4]; 3],
    pub form: u32,
}

impl Shape {
    /// Goes on with the radius of its corners and half the width of its outline, or zero if it is filled.
    pub const BOX: u32 = 0;
    pub const GLOW: u32 = 1;
    /// Goes on with the texels of its first and last corner.
    pub const SMOOTH_IMAGE: u32 = 2;
    pub const CRISP_IMAGE: u32 = 3;
    /// Goes on as an image does, then with its level. Its colours are for values above and below zero.
    pub const FIELD: u32 = 4;
    pub const TRIANGLE: u32 = 5;
    pub const IMAGE_TRIANGLE: u32 = 6;
}

#[derive(Clone)]
pub(super) enum Source {
    None,
    Image(Image),
    Field(Field),
}

/// Shapes that are drawn with one call.
#[derive(Clone)]
pub(super) struct Run {
    pub shapes: Range<u32>,
    pub layer: i32,
    /// Left, top, right and bottom.
    pub clip: [u32; 4],
    pub source: Source,
}

/// What a [`Canvas`](super::Canvas) recorded.
#[derive(Clone)]
pub struct Picture {
    pub(super) size: [u32; 2],
    pub(super) background: Colour,
    pub(super) shapes: Vec<Shape>,
    pub(super) runs: Vec<Run>,
}

impl Picture {
    /// Its width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// How many shapes, letters and triangles are in view.
    pub fn shapes(&self) -> usize {
        self.shapes.len()
    }

    /// Draws it off screen, on `gpu` or else on this thread.
    pub fn render(&self, gpu: Option<&Gpu>) -> Result<Image, Error> {
        match gpu {
            #[cfg(feature = "gpu")]
            Some(gpu) => super::gpu::render(self, &gpu.handles),
            _ => super::raster::render(self),
        }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture of {} shapes on {} x {} pixels", self.shapes(), self.size[0], self.size[1])
    }
}
