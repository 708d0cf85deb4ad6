//! Plain shapes.

use glam::{DVec2, dvec2};

use super::picture::Shape;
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

    /// Pins it to this place in the triangle's image, in pixels.
    #[must_use]
    pub fn texel(mut self, texel: DVec2) -> Self {
        self.texel = texel;
        self
    }
}

impl Canvas {
    /// A disc.
    #[inline]
    pub fn circle(&mut self, centre: DVec2, radius: f64, colour: Colour) {
        let radius = self.mapping.length(radius);
        self.rounded([self.mapping.point(centre), DVec2::splat(radius), DVec2::X], radius, 0.0, colour);
    }

    /// The outline of a disc, `width` across.
    pub fn ring(&mut self, centre: DVec2, radius: f64, width: f64, colour: Colour) {
        let [radius, stroke] = [radius + width / 2.0, width / 2.0].map(|length| self.mapping.length(length));
        if stroke > 0.0 {
            self.rounded(
                [self.mapping.point(centre), DVec2::splat(radius), DVec2::X],
                radius,
                stroke,
                colour,
            );
        }
    }

    /// A disc that fades out toward its edge: smoke, or with a [light](Colour::light), fire.
    #[inline]
    pub fn glow(&mut self, centre: DVec2, radius: f64, colour: Colour) {
        let frame = [self.mapping.point(centre), DVec2::splat(self.mapping.length(radius)), DVec2::X];
        if let Some(shape) = self.frame(Shape::GLOW, frame, colour).filter(|_| radius > 0.0) {
            self.push(shape, None);
        }
    }

    /// A line with round ends.
    pub fn line(&mut self, from: DVec2, to: DVec2, width: f64, colour: Colour) {
        let (from, to, radius) =
            (self.mapping.point(from), self.mapping.point(to), self.mapping.length(width / 2.0));
        let (axis, middle) = ((to - from).normalize_or(DVec2::X), self.pixels() / 2.0);
        // Only the part near the canvas is kept, so that a very long line loses no precision.
        let (nearest, reach) = ((middle - from).dot(axis), middle.length() + radius + 2.0);
        let (first, last) = ((nearest - reach).max(0.0), (nearest + reach).min(from.distance(to)));
        if first <= last && to.is_finite() {
            let half = dvec2((last - first) / 2.0 + radius, radius);
            self.rounded([from + axis * first.midpoint(last), half, axis], radius, 0.0, colour);
        }
    }

    /// An upright rectangle between two opposite corners.
    pub fn rect(&mut self, a: DVec2, b: DVec2, colour: Colour) {
        self.rounded_rect(a, b, 0.0, colour);
    }

    /// The same with corners of this radius.
    pub fn rounded_rect(&mut self, a: DVec2, b: DVec2, radius: f64, colour: Colour) {
        if a.is_nan() || b.is_nan() {
            return;
        }
        let radius = self.mapping.length(radius).max(0.0);
        let [a, b] = [a, b].map(|at| {
            self.mapping.point(at).max(DVec2::splat(-2.0 - radius)).min(self.pixels() + 2.0 + radius)
        });
        let half = (b - a).abs() / 2.0;
        self.rounded([a.midpoint(b), half, DVec2::X], radius.min(half.min_element()), 0.0, colour);
    }

    /// A rectangle that is turned about its centre by `angle` radians, from x toward y.
    pub fn turned_rect(&mut self, centre: DVec2, size: DVec2, angle: f64, colour: Colour) {
        let half = size * self.mapping.length(0.5);
        self.rounded([self.mapping.point(centre), half, self.mapping.turn(angle)], 0.0, 0.0, colour);
    }

    /// A filled polygon, which may be concave but does not cross itself.
    pub fn polygon(&mut self, corners: &[DVec2], colour: Colour) {
        if !corners.iter().all(|corner| corner.is_finite()) {
            return;
        }
        let mut order = Vec::<u32>::new();
        earcut::Earcut::new().earcut(corners.iter().map(DVec2::to_array), &[], &mut order);
        for triangle in order.as_chunks::<3>().0 {
            self.triangle(triangle.map(|index| Vertex::new(corners[index as usize], colour)), None);
        }
        // Triangles have hard edges. An outline smooths them, but would show through a faint colour.
        if colour.0[3] == 255 {
            for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                self.line(*from, *to, 1.0 / self.mapping.length(1.0), colour);
            }
        }
    }

    /// A triangle whose colour runs between its corners' and is multiplied by `image`.
    pub fn triangle(&mut self, corners: [Vertex; 3], image: Option<&Image>) {
        let [a, b, c] = corners.map(|corner| self.mapping.point(corner.at));
        let is_seen = a.max(b).max(c).cmpge(DVec2::ZERO).all() && a.min(b).min(c).cmple(self.pixels()).all();
        let data = [a, b, c, corners[0].texel, corners[1].texel, corners[2].texel].map(|pair| pair.as_vec2());
        if is_seen && data.iter().all(|pair| pair.is_finite()) {
            let form = if image.is_some() { Shape::IMAGE_TRIANGLE } else { Shape::TRIANGLE };
            self.push(
                Shape { data: data.map(Into::into), colours: corners.map(|corner| corner.colour.0), form },
                image,
            );
        }
    }

    #[inline]
    fn rounded(&mut self, frame: [DVec2; 3], radius: f64, stroke: f64, colour: Colour) {
        if let Some(mut shape) = self.frame(Shape::BOX, frame, colour) {
            shape.data[3] = [radius as f32, stroke as f32];
            self.push(shape, None);
        }
    }
}
