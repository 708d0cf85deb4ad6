//! A finished list of things to draw.

use std::fmt;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, UVec2, Vec2};

use super::{Colour, Field, Image};
use crate::base::Error;
use crate::device::Gpu;

/// A rectangle in pixels, which may be turned.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub centre: DVec2,
    /// Half of the width and of the height.
    pub half: DVec2,
    /// The unit vector along the width.
    pub axis: DVec2,
}

impl Frame {
    #[inline]
    pub fn upright(centre: DVec2, half: DVec2) -> Self {
        Self { centre, half, axis: DVec2::X }
    }

    /// The upright frame with these opposite corners.
    pub fn between(a: DVec2, b: DVec2) -> Self {
        Self::upright(a.midpoint(b), (b - a).abs() / 2.0)
    }
}

/// One instance in the vertex buffer, in pixels. `draw.wgsl` and `raster.rs` both read this layout.
///
/// | Form | `data[0..3]` | `data[3]` | `data[4]` | `data[5]` |
/// |---|---|---|---|---|
/// | Box | Frame | Corner radius, half the outline's width | | |
/// | Glow | Frame | | | |
/// | Image | Frame | First texel | Last texel | |
/// | Field | Frame | First texel | Last texel | Level |
/// | Triangle | Corners | First texel | Second texel | Third texel |
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    pub data: [[f32; 2]; 6],
    /// A triangle has one colour for each corner. A field has two: for values above and below zero.
    pub colours: [[u8; 4]; 3],
    pub form: u32,
}

impl Shape {
    pub const BOX: u32 = 0;
    pub const GLOW: u32 = 1;
    pub const SMOOTH_IMAGE: u32 = 2;
    pub const CRISP_IMAGE: u32 = 3;
    pub const FIELD: u32 = 4;
    pub const TRIANGLE: u32 = 5;
    pub const IMAGE_TRIANGLE: u32 = 6;

    #[inline]
    pub fn framed(frame: Frame, form: u32, colour: Colour) -> Self {
        let mut data = [[0.0; 2]; 6];
        data[0] = frame.centre.as_vec2().into();
        data[1] = frame.half.as_vec2().into();
        data[2] = frame.axis.as_vec2().into();
        Self { data, colours: [colour.to_premultiplied(); 3], form }
    }

    #[inline]
    pub fn half(&self) -> Vec2 {
        self.data[1].into()
    }

    #[inline]
    pub fn set_rounding(&mut self, radius: f32, stroke: f32) {
        self.data[3] = [radius, stroke];
    }

    /// Sets the texels at the frame's top left and bottom right corners.
    pub fn set_texels(&mut self, [first, last]: [Vec2; 2]) {
        self.data[3] = first.into();
        self.data[4] = last.into();
    }

    pub fn set_level(&mut self, level: f32) {
        self.data[5] = [level, 0.0];
    }
}

/// The pixels that a run may touch: from `first` up to, but not including, `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clip {
    pub first: UVec2,
    pub end: UVec2,
}

/// What the shapes of a run read their colours from.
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
    pub clip: Clip,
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
    /// The picture's width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// How many shapes, letters and triangles are in view.
    pub fn shapes(&self) -> usize {
        self.shapes.len()
    }

    /// Draws the picture off screen, on `gpu` or else on this thread.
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
