//! Discs, lines, rectangles and polygons.

use glam::{DVec2, dvec2};

use super::picture::{Frame, Shape};
use super::{Canvas, Colour, Image};

/// A corner of a [triangle](Canvas::triangle).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    at: DVec2,
    colour: Colour,
    texel: DVec2,
}

impl Vertex {
    /// A corner with this colour.
    pub fn new(at: DVec2, colour: Colour) -> Self {
        Self { at, colour, texel: DVec2::ZERO }
    }

    /// Pins the corner to this position in the triangle's image, in pixels.
    #[must_use]
    pub fn texel(mut self, texel: DVec2) -> Self {
        self.texel = texel;
        self
    }
}

impl Canvas {
    /// Draws a disc.
    #[inline]
    pub fn circle(&mut self, centre: DVec2, radius: f64, colour: Colour) {
        let frame = self.square_frame(centre, radius);
        self.rounded_box(frame, frame.half.x, 0.0, colour);
    }

    /// Draws the outline of a disc, with a line `width` across.
    pub fn ring(&mut self, centre: DVec2, radius: f64, width: f64, colour: Colour) {
        let frame = self.square_frame(centre, radius + width / 2.0);
        let stroke = self.mapping.length(width / 2.0);
        if stroke > 0.0 {
            self.rounded_box(frame, frame.half.x, stroke, colour);
        }
    }

    /// Draws a disc that fades out toward its edge: smoke, or with a [light](Colour::light), fire.
    #[inline]
    pub fn glow(&mut self, centre: DVec2, radius: f64, colour: Colour) {
        let frame = self.square_frame(centre, radius);
        if radius > 0.0
            && let Some(shape) = self.shape_in(frame, Shape::GLOW, colour)
        {
            self.push(shape, None);
        }
    }

    /// Draws a line with round ends.
    pub fn line(&mut self, from: DVec2, to: DVec2, width: f64, colour: Colour) {
        let from = self.mapping.point(from);
        let to = self.mapping.point(to);
        let radius = self.mapping.length(width / 2.0);
        let axis = (to - from).normalize_or(DVec2::X);

        // Only the part near the canvas is kept, so that a very long line loses no precision.
        let middle = self.pixels() / 2.0;
        let nearest = (middle - from).dot(axis);
        let reach = middle.length() + radius + 2.0;
        let first = (nearest - reach).max(0.0);
        let last = (nearest + reach).min(from.distance(to));
        if first <= last && to.is_finite() {
            let centre = from + axis * first.midpoint(last);
            let half = dvec2((last - first) / 2.0 + radius, radius);
            self.rounded_box(Frame { centre, half, axis }, radius, 0.0, colour);
        }
    }

    /// Draws an upright rectangle between two opposite corners.
    pub fn rect(&mut self, a: DVec2, b: DVec2, colour: Colour) {
        self.rounded_rect(a, b, 0.0, colour);
    }

    /// Draws an upright rectangle whose corners are rounded with this radius.
    pub fn rounded_rect(&mut self, a: DVec2, b: DVec2, radius: f64, colour: Colour) {
        if a.is_nan() || b.is_nan() {
            return;
        }
        let radius = self.mapping.length(radius).max(0.0);
        // Only the part near the canvas is kept, so that a very large rectangle loses no precision.
        let lowest = DVec2::splat(-2.0 - radius);
        let highest = self.pixels() + 2.0 + radius;
        let [a, b] = [a, b].map(|corner| self.mapping.point(corner).max(lowest).min(highest));
        let frame = Frame::between(a, b);
        self.rounded_box(frame, radius.min(frame.half.min_element()), 0.0, colour);
    }

    /// Draws a rectangle that is turned about its centre by `angle` radians, from x toward y.
    pub fn turned_rect(&mut self, centre: DVec2, size: DVec2, angle: f64, colour: Colour) {
        let frame = Frame {
            centre: self.mapping.point(centre),
            half: size * self.mapping.length(0.5),
            axis: self.mapping.turn(angle),
        };
        self.rounded_box(frame, 0.0, 0.0, colour);
    }

    /// Draws a filled polygon, which may be concave but must not cross itself.
    pub fn polygon(&mut self, corners: &[DVec2], colour: Colour) {
        if !corners.iter().all(|corner| corner.is_finite()) {
            return;
        }
        let mut indices = Vec::<u32>::new();
        earcut::Earcut::new().earcut(corners.iter().map(DVec2::to_array), &[], &mut indices);
        let (triangles, _) = indices.as_chunks::<3>();
        for triangle in triangles {
            self.triangle(triangle.map(|index| Vertex::new(corners[index as usize], colour)), None);
        }
        // Triangles have hard edges. An outline smooths them, but would show through a faint colour.
        let [.., opacity] = colour.to_premultiplied();
        if opacity == 255 {
            let one_pixel = 1.0 / self.mapping.length(1.0);
            for (index, &from) in corners.iter().enumerate() {
                let to = corners[(index + 1) % corners.len()];
                self.line(from, to, one_pixel, colour);
            }
        }
    }

    /// Draws a triangle. Its colour is interpolated between the corners, and multiplied by `image`.
    pub fn triangle(&mut self, corners: [Vertex; 3], image: Option<&Image>) {
        let [a, b, c] = corners.map(|corner| self.mapping.point(corner.at));
        let lowest = a.min(b).min(c);
        let highest = a.max(b).max(c);
        let is_in_view = highest.cmpge(DVec2::ZERO).all() && lowest.cmple(self.pixels()).all();
        let shape = Shape {
            data: [a, b, c, corners[0].texel, corners[1].texel, corners[2].texel]
                .map(|pair| pair.as_vec2().into()),
            colours: corners.map(|corner| corner.colour.to_premultiplied()),
            form: if image.is_some() { Shape::IMAGE_TRIANGLE } else { Shape::TRIANGLE },
        };
        if is_in_view && shape.data.as_flattened().iter().all(|value| value.is_finite()) {
            self.push(shape, image);
        }
    }

    /// The frame, in pixels, of a disc that is given in the current units.
    #[inline]
    fn square_frame(&self, centre: DVec2, radius: f64) -> Frame {
        Frame::upright(self.mapping.point(centre), DVec2::splat(self.mapping.length(radius)))
    }

    /// Adds a box with rounded corners. It is filled if `stroke`, half the width of its outline, is zero.
    #[inline]
    fn rounded_box(&mut self, frame: Frame, radius: f64, stroke: f64, colour: Colour) {
        if let Some(mut shape) = self.shape_in(frame, Shape::BOX, colour) {
            shape.set_rounding(radius as f32, stroke as f32);
            self.push(shape, None);
        }
    }
}
