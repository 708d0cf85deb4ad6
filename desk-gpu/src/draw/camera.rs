//! The conversion from the world's units to pixels.

use glam::DVec2;

/// The part of the world that a picture shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    top_left: DVec2,
    bottom_right: DVec2,
}

impl Camera {
    /// Shows at least this rectangle, in the middle, with square units. The corners also say which way
    /// the axes point: y is up if `top_left` has the greater y.
    pub fn showing(top_left: DVec2, bottom_right: DVec2) -> Self {
        Self { top_left, bottom_right }
    }

    pub(super) fn onto(self, pixels: DVec2) -> Mapping {
        let span = self.bottom_right - self.top_left;
        let scale = (pixels / span.abs()).min_element() * span.signum();
        Mapping { origin: self.top_left.midpoint(self.bottom_right), scale, offset: pixels / 2.0 }
    }
}

/// Converts the current units to pixels. The origin is subtracted before scaling, so that nothing
/// jitters far from zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mapping {
    origin: DVec2,
    pub scale: DVec2,
    offset: DVec2,
}

impl Mapping {
    pub fn scaled(scale: f64) -> Self {
        Self { origin: DVec2::ZERO, scale: DVec2::splat(scale), offset: DVec2::ZERO }
    }

    pub fn point(&self, point: DVec2) -> DVec2 {
        (point - self.origin) * self.scale + self.offset
    }

    pub fn length(&self, length: f64) -> f64 {
        length * self.scale.x.abs()
    }

    /// The direction of a shape's width on the screen, when the shape is turned by `angle` from x toward y.
    pub fn turn(&self, angle: f64) -> DVec2 {
        if angle == 0.0 {
            return DVec2::X;
        }
        // Flipping one axis reverses the sense of rotation.
        let sense = (self.scale.x * self.scale.y).signum();
        DVec2::from_angle(angle * sense)
    }

    pub fn invert(&self, pixel: DVec2) -> DVec2 {
        (pixel - self.offset) / self.scale + self.origin
    }
}
