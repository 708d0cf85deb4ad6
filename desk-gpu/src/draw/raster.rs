//! Draws a picture on the CPU. This file is the twin of `gpu/draw.wgsl`, and computes each pixel the same way.

use std::ops::{Add, Mul, Range};

use glam::{DVec2, IVec2, UVec2, Vec2, Vec4, dvec2, ivec2, vec2};

use super::picture::{Clip, Shape, Source};
use super::{Image, Picture};
use crate::base::Error;

/// A crisp image is read this far from a pixel's centre, which often lies exactly between two texels.
const OFF_CENTRE: f32 = 0.013;

pub(super) fn render(picture: &Picture) -> Result<Image, Error> {
    let [width, height] = picture.size;
    let mut pixels = vec![picture.background.to_premultiplied(); width as usize * height as usize];
    for run in &picture.runs {
        let mut target = Target { pixels: &mut pixels, width: width as usize, clip: run.clip };
        for shape in &picture.shapes[run.shapes.start as usize..run.shapes.end as usize] {
            match &run.source {
                Source::None => draw_plain(&mut target, shape),
                Source::Image(image) => draw_textured(&mut target, shape, image),
                Source::Field(field) => draw_field(&mut target, shape, &field.host_values()?, field.size),
            }
        }
    }
    Ok(Image::new(width, pixels))
}

fn draw_plain(target: &mut Target, shape: &Shape) {
    let colour = unpack(shape.colours[0]);
    let half = shape.half();
    match shape.form {
        Shape::BOX => {
            let [.., [radius, stroke], _, _] = shape.data;
            target.fill_frame(shape, |local| colour * coverage(local, half, radius, stroke));
        }
        Shape::GLOW => {
            target.fill_frame(shape, |local| colour * (1.0 - local.length() / half.x).max(0.0).powi(2));
        }
        _ => target.fill_triangle(shape, |_| Vec4::ONE),
    }
}

fn draw_textured(target: &mut Target, shape: &Shape, image: &Image) {
    if shape.form == Shape::IMAGE_TRIANGLE {
        target.fill_triangle(shape, |texel| sample_image(image, texel));
        return;
    }
    let tint = unpack(shape.colours[0]);
    let [_, half, _, first, last, _] = shape.data.map(Vec2::from);
    target.fill_frame(shape, |local| {
        let mut texel = texel_at(local, half, first, last);
        if shape.form == Shape::CRISP_IMAGE {
            texel = texel_at(local + OFF_CENTRE, half, first, last).floor() + 0.5;
        }
        // The neighbouring sprites of a sheet must not bleed in.
        let texel = texel.max(first.min(last) + 0.5).min(first.max(last) - 0.5);
        tint * sample_image(image, texel) * coverage(local, half, 0.0, 0.0)
    });
}

fn draw_field(target: &mut Target, shape: &Shape, values: &[f32], size: UVec2) {
    let [positive, negative, _] = shape.colours.map(unpack);
    let [_, half, _, first, last, level] = shape.data.map(Vec2::from);
    let size = size.as_ivec2();
    let value_of = |cell: IVec2| values[(cell.y * size.x + cell.x) as usize];
    target.fill_frame(shape, |local| {
        let value = interpolate(texel_at(local, half, first, last), size, value_of);
        let strength = value * value / (value * value + level.x * level.x);
        let colour = if value > 0.0 { positive } else { negative };
        colour * (strength * coverage(local, half, 0.0, 0.0))
    });
}

#[inline]
fn unpack(channels: [u8; 4]) -> Vec4 {
    Vec4::from(channels.map(f32::from)) * (1.0 / 255.0)
}

/// The texel at `local` in a frame whose corners show the texels `first` and `last`.
#[inline]
fn texel_at(local: Vec2, half: Vec2, first: Vec2, last: Vec2) -> Vec2 {
    first + (last - first) * (local / half * 0.5 + 0.5)
}

/// The share of a pixel that a rounded box covers, or that its outline covers if `stroke` is not zero.
#[inline]
fn coverage(local: Vec2, half: Vec2, radius: f32, stroke: f32) -> f32 {
    let corner = local.abs() - half + radius;
    let outside = corner.max(Vec2::ZERO).length_squared().sqrt();
    let inside = corner.max_element().min(0.0);
    let mut distance = outside + inside - radius;
    let mut thinnest = half.min_element();
    if stroke > 0.0 {
        distance = (distance + stroke).abs() - stroke;
        thinnest = stroke;
    }
    (0.5 - distance).clamp(0.0, 1.0).min(2.0 * thinnest)
}

#[inline]
fn sample_image(image: &Image, texel: Vec2) -> Vec4 {
    let size = ivec2(image.width as i32, image.height() as i32);
    interpolate(texel, size, |at| unpack(image.pixels[(at.y * size.x + at.x) as usize]))
}

/// Bilinear interpolation between the four cells around `texel`. Beyond an edge, the edge repeats.
#[inline]
fn interpolate<T>(texel: Vec2, size: IVec2, value_of: impl Fn(IVec2) -> T) -> T
where
    T: Add<Output = T> + Mul<f32, Output = T>,
{
    let position = (texel - 0.5).max(Vec2::ZERO).min((size - 1).as_vec2());
    let low = position.as_ivec2();
    let high = (low + 1).min(size - 1);
    let share = position - low.as_vec2();
    let row = |y| value_of(ivec2(low.x, y)) * (1.0 - share.x) + value_of(ivec2(high.x, y)) * share.x;
    row(low.y) * (1.0 - share.y) + row(high.y) * share.y
}

struct Target<'a> {
    pixels: &'a mut [[u8; 4]],
    width: usize,
    clip: Clip,
}

impl Target<'_> {
    /// The pixels along `axis` whose centres lie from `low` to `high`, within the clip.
    fn span(&self, axis: usize, low: f32, high: f32) -> Range<usize> {
        let pixel = |edge: f32| (edge as u32).clamp(self.clip.first[axis], self.clip.end[axis]) as usize;
        pixel((low - 0.5).ceil())..pixel(high + 0.5)
    }

    /// Blends a premultiplied colour over a pixel.
    #[inline]
    fn paint(&mut self, x: usize, y: usize, colour: Vec4) {
        if colour.max_element() > 0.001 {
            let pixel = &mut self.pixels[y * self.width + x];
            let blended = colour + unpack(*pixel) * (1.0 - colour.w);
            *pixel = (blended * 255.0 + 0.5).to_array().map(|value| value as u8);
        }
    }

    /// `colour_at` is given a pixel's offset from the frame's centre, along the frame's own axes.
    fn fill_frame(&mut self, shape: &Shape, colour_at: impl Fn(Vec2) -> Vec4) {
        let [centre, half, axis, ..] = shape.data.map(Vec2::from);
        // One more pixel all round holds the smoothed edge.
        let half = half + 1.0;
        let across = axis.perp();
        let reach = axis.abs() * half.x + across.abs() * half.y;
        for y in self.span(1, centre.y - reach.y, centre.y + reach.y) {
            let down = y as f32 + 0.5 - centre.y;
            // Narrow the row to the part that lies between each pair of opposite sides.
            let mut left = -reach.x;
            let mut right = reach.x;
            for (normal, limit) in [(axis, half.x), (across, half.y)] {
                if normal.x.abs() > 1e-6 {
                    let [a, b] = [-limit, limit].map(|limit| (limit - down * normal.y) / normal.x);
                    left = left.max(a.min(b));
                    right = right.min(a.max(b));
                }
            }
            for x in self.span(0, centre.x + left, centre.x + right) {
                let offset = vec2(x as f32 + 0.5 - centre.x, down);
                self.paint(x, y, colour_at(vec2(offset.dot(axis), offset.dot(across))));
            }
        }
    }

    fn fill_triangle(&mut self, shape: &Shape, texture: impl Fn(Vec2) -> Vec4) {
        let [a, b, c, texels @ ..] = shape.data.map(Vec2::from);
        let colours = shape.colours.map(unpack);
        let Some(triangle) = Triangle::new([a, b, c]) else { return };
        let low = a.min(b).min(c) - 0.01;
        let high = a.max(b).max(c) + 0.01;
        for y in self.span(1, low.y, high.y) {
            for x in self.span(0, low.x, high.x) {
                if let Some([p, q, r]) = triangle.weights(dvec2(x as f64 + 0.5, y as f64 + 0.5)) {
                    let texel = texels[0] * p + texels[1] * q + texels[2] * r;
                    let colour = colours[0] * p + colours[1] * q + colours[2] * r;
                    self.paint(x, y, colour * texture(texel));
                }
            }
        }
    }
}

/// A triangle whose corners are snapped to 1/256 of a pixel, as on a GPU. That makes the edge tests exact.
struct Triangle {
    corners: [DVec2; 3],
    /// The edge opposite each corner, directed so that the inside is on its positive side.
    edges: [DVec2; 3],
    double_area: f64,
}

impl Triangle {
    /// `None` if the triangle has no area.
    fn new(corners: [Vec2; 3]) -> Option<Self> {
        let corners = corners.map(|corner| (corner.as_dvec2() * 256.0).round() / 256.0);
        let [a, b, c] = corners;
        let signed_area = (b - a).perp_dot(c - a);
        let edges = [c - b, a - c, b - a].map(|edge| edge * signed_area.signum());
        (signed_area != 0.0).then_some(Self { corners, edges, double_area: signed_area.abs() })
    }

    /// The barycentric weights of `point`, if it is inside. A point on an edge that two triangles share
    /// belongs to the triangle whose top or left edge it is.
    #[inline]
    fn weights(&self, point: DVec2) -> Option<[f32; 3]> {
        let mut weights = [0.0; 3];
        for (corner, edge) in self.edges.iter().enumerate() {
            let side = edge.perp_dot(point - self.corners[(corner + 1) % 3]);
            let is_top_or_left = edge.y < 0.0 || (edge.y == 0.0 && edge.x > 0.0);
            let is_inside = side > 0.0 || (side == 0.0 && is_top_or_left);
            if !is_inside {
                return None;
            }
            weights[corner] = (side / self.double_area) as f32;
        }
        Some(weights)
    }
}
