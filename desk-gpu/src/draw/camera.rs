//! The conversion from the world's units to pixels.

use glam::{DVec2, dvec2};
use serde::{Deserialize, Serialize};

/// An edge is taken to be this many pixels further on before it is rounded. Two sprites compute the edge that
/// they share with different rounding errors, which must not matter when it lies exactly between two pixels.
const TIE_BREAK: f64 = 0.003_17;

/// The part of the world that a picture shows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    top_left: DVec2,
    bottom_right: DVec2,
    /// The least and the greatest point that may be shown.
    bounds: Option<[DVec2; 2]>,
    shake: DVec2,
    /// The art's pixels to a unit, if the camera is pixel-perfect.
    art_density: Option<f64>,
}

impl Camera {
    /// Shows at least this rectangle, in the middle, with square units. The corners also say which way
    /// the axes point: y is up if `top_left` has the greater y.
    pub fn showing(top_left: DVec2, bottom_right: DVec2) -> Self {
        Self { top_left, bottom_right, bounds: None, shake: DVec2::ZERO, art_density: None }
    }

    /// Shows at least `size` around `centre`, with y up.
    pub fn around(centre: DVec2, size: DVec2) -> Self {
        let to_corner = dvec2(size.x, -size.y) / 2.0;
        Self::showing(centre - to_corner, centre + to_corner)
    }

    /// The point that the camera is aimed at, before its bounds and its shake count.
    pub fn centre(&self) -> DVec2 {
        self.top_left.midpoint(self.bottom_right)
    }

    /// The same camera, aimed at `centre`.
    #[must_use]
    pub fn centred_on(self, centre: DVec2) -> Self {
        let to_corner = (self.bottom_right - self.top_left) / 2.0;
        Self { top_left: centre - to_corner, bottom_right: centre + to_corner, ..self }
    }

    /// Keeps the whole picture between two opposite corners, whatever the window's shape. Along an axis on which
    /// the picture is larger than that, the bounds are in its middle.
    #[must_use]
    pub fn within(self, [a, b]: [DVec2; 2]) -> Self {
        Self { bounds: Some([a.min(b), a.max(b)]), ..self }
    }

    /// Moves the picture by `offset`. At a bound the offset is turned inward, so a shake is still seen there.
    #[must_use]
    pub fn shaken(self, offset: DVec2) -> Self {
        Self { shake: self.shake + offset, ..self }
    }

    /// Makes each pixel of art that has `pixels_per_unit` a square of whole pixels on the screen. The zoom is
    /// rounded down to a whole number, of at least 1. The camera moves by whole pixels, and all sprites are
    /// [crisp](super::Sprite::crisp).
    #[must_use]
    pub fn pixel_perfect(self, pixels_per_unit: f64) -> Self {
        Self { art_density: Some(pixels_per_unit), ..self }
    }

    pub(super) fn onto(self, pixels: DVec2) -> Mapping {
        let span = self.bottom_right - self.top_left;
        let mut scale = (pixels / span.abs()).min_element();
        if let Some(art_density) = self.art_density {
            // A rounding error must not cost a whole step of zoom.
            let zoom = (scale / art_density + 1e-6).floor().max(1.0);
            scale = zoom * art_density;
        }

        let mut origin = self.centre() + self.shake;
        if let Some([least, greatest]) = self.bounds {
            let half_view = pixels / scale / 2.0;
            let range = [least + half_view, greatest - half_view];
            origin = dvec2(self.kept_within(range, 0), self.kept_within(range, 1));
        }

        let is_pixel_perfect = self.art_density.is_some();
        let scale = scale * span.signum();
        let mut offset = pixels / 2.0;
        if is_pixel_perfect {
            // The world's zero is put on the corner of a pixel.
            let zero = offset - origin * scale;
            offset += nearest_edge(zero) - zero;
        }
        Mapping { origin, scale, offset, is_pixel_perfect }
    }

    /// The middle of the picture along `axis`, when it may lie only within `range`.
    fn kept_within(&self, range: [DVec2; 2], axis: usize) -> f64 {
        let [low, high] = range.map(|end| end[axis]);
        let has_room = high - low > 1e-9 * (self.bottom_right - self.top_left)[axis].abs();
        if !has_room {
            return low.midpoint(high) + self.shake[axis];
        }
        let shaken = self.centre()[axis].clamp(low, high) + self.shake[axis];
        let overshoot = shaken - shaken.clamp(low, high);
        (shaken - 2.0 * overshoot).clamp(low, high)
    }
}

/// The nearest corner of a pixel.
#[inline]
pub(super) fn nearest_edge(point: DVec2) -> DVec2 {
    (point + 0.5 + TIE_BREAK).floor()
}

/// The point that decides which of two shapes has `pixel`, when their edges go to the [`nearest_edge`].
pub(super) fn deciding_point(pixel: f64) -> f64 {
    pixel + 0.5 - TIE_BREAK
}

/// Converts the current units to pixels. The origin is subtracted before scaling, so that nothing
/// jitters far from zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mapping {
    origin: DVec2,
    pub scale: DVec2,
    offset: DVec2,
    pub is_pixel_perfect: bool,
}

impl Mapping {
    pub fn scaled(scale: f64) -> Self {
        Self { origin: DVec2::ZERO, scale: DVec2::splat(scale), offset: DVec2::ZERO, is_pixel_perfect: false }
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
