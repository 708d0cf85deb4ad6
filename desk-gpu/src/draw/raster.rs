//! Draws a picture on the CPU. It is the twin of `gpu/draw.wgsl`, and works out each pixel the same way.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec4, ivec2, vec2};

use super::picture::{Shape, Source};
use super::{Image, Picture};
use crate::base::Error;

pub(super) fn render(picture: &Picture) -> Result<Image, Error> {
    let [width, height] = picture.size;
    let mut pixels = vec![picture.background.0; width as usize * height as usize];
    for run in &picture.runs {
        let mut target = Target { pixels: &mut pixels, width: width as usize, clip: run.clip };
        let values =
            if let Source::Field(field) = &run.source { field.stored()? } else { Default::default() };
        for shape in &picture.shapes[run.shapes.start as usize..run.shapes.end as usize] {
            let [_, half, _, first, last, level] = shape.data.map(Vec2::from);
            let [colour, second, _] = shape.colours.map(unpack);
            let place = |local: Vec2| first + (last - first) * (local / half * 0.5 + 0.5);
            let within = |texel: Vec2| texel.max(first.min(last) + 0.5).min(first.max(last) - 0.5);
            match (shape.form, &run.source) {
                (Shape::BOX, _) => {
                    target.fill_frame(shape, |local| colour * cover(local, half, first.x, first.y))
                }
                (Shape::GLOW, _) => {
                    target
                        .fill_frame(shape, |local| colour * (1.0 - local.length() / half.x).max(0.0).powi(2));
                }
                (Shape::SMOOTH_IMAGE | Shape::CRISP_IMAGE, Source::Image(image)) => {
                    target.fill_frame(shape, |local| {
                        let texel = if shape.form == Shape::CRISP_IMAGE {
                            place(local).floor() + 0.5
                        } else {
                            place(local)
                        };
                        colour * sample(image, within(texel)) * cover(local, half, 0.0, 0.0)
                    })
                }
                (Shape::FIELD, Source::Field(field)) => target.fill_frame(shape, |local| {
                    let [width, height, stride, start] = field.shape.map(|count| count as i32);
                    let at = |cell: IVec2| values[(start + cell.y * stride + cell.x) as usize];
                    let value = blend(within(place(local)), ivec2(width, height), at);
                    let strength =
                        value * value / (value * value + level.x * level.x) * cover(local, half, 0.0, 0.0);
                    if value > 0.0 { colour * strength } else { second * strength }
                }),
                (Shape::IMAGE_TRIANGLE, Source::Image(image)) => {
                    target.fill_triangle(shape, |texel| sample(image, texel))
                }
                _ => target.fill_triangle(shape, |_| Vec4::ONE),
            }
        }
    }
    Ok(Image::new(width, pixels))
}

#[inline]
fn unpack(channels: [u8; 4]) -> Vec4 {
    Vec4::from(channels.map(f32::from)) * (1.0 / 255.0)
}

/// The share of a pixel that a rounded box or its outline covers.
#[inline]
fn cover(local: Vec2, half: Vec2, radius: f32, stroke: f32) -> f32 {
    let corner = local.abs() - half + radius;
    let mut distance =
        corner.max(Vec2::ZERO).length_squared().sqrt() + corner.max_element().min(0.0) - radius;
    let mut thinnest = half.min_element();
    if stroke > 0.0 {
        (distance, thinnest) = ((distance + stroke).abs() - stroke, stroke);
    }
    (0.5 - distance).clamp(0.0, 1.0).min(2.0 * thinnest)
}

#[inline]
fn sample(image: &Image, texel: Vec2) -> Vec4 {
    let size = ivec2(image.width as i32, image.height() as i32);
    blend(texel, size, |at| unpack(image.pixels[(at.y * size.x + at.x) as usize]))
}

/// Interpolates between the four cells around `place`.
#[inline]
fn blend<T>(place: Vec2, size: IVec2, at: impl Fn(IVec2) -> T) -> T
where
    T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
{
    let place = (place - 0.5).max(Vec2::ZERO).min((size - 1).as_vec2());
    let low = place.as_ivec2();
    let (high, share) = ((low + 1).min(size - 1), place - low.as_vec2());
    let row = |y| at(ivec2(low.x, y)) * (1.0 - share.x) + at(ivec2(high.x, y)) * share.x;
    row(low.y) * (1.0 - share.y) + row(high.y) * share.y
}

struct Target<'a> {
    pixels: &'a mut [[u8; 4]],
    width: usize,
    clip: [u32; 4],
}

impl Target<'_> {
    /// The pixels along `axis` whose centres lie from `low` to `high`.
    fn span(&self, axis: usize, low: f32, high: f32) -> Range<usize> {
        let pixel = |edge: f32| (edge as u32).clamp(self.clip[axis], self.clip[axis + 2]) as usize;
        pixel((low - 0.5).ceil())..pixel(high + 0.5)
    }

    #[inline]
    fn paint(&mut self, x: usize, y: usize, colour: Vec4) {
        if colour.max_element() > 0.001 {
            let pixel = &mut self.pixels[y * self.width + x];
            *pixel = ((colour + unpack(*pixel) * (1.0 - colour.w)) * 255.0 + 0.5)
                .to_array()
                .map(|value| value as u8);
        }
    }

    /// `colour` is given a pixel's place from the centre, along the shape's own axes.
    fn fill_frame(&mut self, shape: &Shape, colour: impl Fn(Vec2) -> Vec4) {
        let [centre, half, axis, ..] = shape.data.map(Vec2::from);
        let (half, across) = (half + 1.0, axis.perp());
        let reach = axis.abs() * half.x + across.abs() * half.y;
        for y in self.span(1, centre.y - reach.y, centre.y + reach.y) {
            let (down, mut left, mut right) = (y as f32 + 0.5 - centre.y, -reach.x, reach.x);
            for (side, limit) in
                [(axis, half.x), (across, half.y)].into_iter().filter(|(side, _)| side.x.abs() > 1e-6)
            {
                let [a, b] = [-limit, limit].map(|limit| (limit - down * side.y) / side.x);
                (left, right) = (left.max(a.min(b)), right.min(a.max(b)));
            }
            for x in self.span(0, centre.x + left, centre.x + right) {
                let offset = vec2(x as f32 + 0.5 - centre.x, down);
                self.paint(x, y, colour(vec2(offset.dot(axis), offset.dot(across))));
            }
        }
    }

    /// A pixel on an edge that two triangles share goes to the one whose top or left edge it is.
    fn fill_triangle(&mut self, shape: &Shape, texture: impl Fn(Vec2) -> Vec4) {
        let ([a, b, c, texels @ ..], colours) = (shape.data.map(Vec2::from), shape.colours.map(unpack));
        // On a grid of 1/256 of a pixel, as on a GPU, the products below are exact.
        let corners = [a, b, c].map(|corner| (corner.as_dvec2() * 256.0).round() / 256.0);
        let area = (corners[1] - corners[0]).perp_dot(corners[2] - corners[0]);
        let edges =
            [0, 1, 2].map(|corner| (corners[(corner + 2) % 3] - corners[(corner + 1) % 3]) * area.signum());
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        for y in self.span(1, low.y - 0.01, high.y + 0.01).filter(|_| area != 0.0) {
            for x in self.span(0, low.x - 0.01, high.x + 0.01) {
                let pixel = glam::dvec2(x as f64 + 0.5, y as f64 + 0.5);
                let sides = [0, 1, 2].map(|corner| edges[corner].perp_dot(pixel - corners[(corner + 1) % 3]));
                let owns = |edge: glam::DVec2| edge.y < 0.0 || (edge.y == 0.0 && edge.x > 0.0);
                if sides.iter().zip(edges).all(|(&side, edge)| side > 0.0 || (side == 0.0 && owns(edge))) {
                    let [p, q, r] = sides.map(|side| (side / area.abs()) as f32);
                    let texel = texels[0] * p + texels[1] * q + texels[2] * r;
                    self.paint(x, y, (colours[0] * p + colours[1] * q + colours[2] * r) * texture(texel));
                }
            }
        }
    }
}
