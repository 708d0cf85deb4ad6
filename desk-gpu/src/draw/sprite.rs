//! Images and parts of them, still or animated.

use std::time::Duration;

use glam::{DVec2, UVec2, uvec2};

use super::picture::{Frame, Shape};
use super::{Canvas, Colour, Image};
use crate::base::Error;

/// A rectangle of an [`Image`], and how to draw it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sprite {
    image: Image,
    corner: UVec2,
    size: UVec2,
    tint: Colour,
    angle: f64,
    is_crisp: bool,
    is_mirrored: bool,
}

impl Sprite {
    /// The whole image.
    pub fn new(image: Image) -> Self {
        let size = uvec2(image.width(), image.height());
        Self {
            image,
            corner: UVec2::ZERO,
            size,
            tint: Colour::WHITE,
            angle: 0.0,
            is_crisp: false,
            is_mirrored: false,
        }
    }

    /// Cuts a sheet into equal cells, row by row.
    pub fn cut(&self, columns: u32, rows: u32) -> Result<Vec<Self>, Error> {
        if !(self.size.x.is_multiple_of(columns) && self.size.y.is_multiple_of(rows)) {
            let allowed = format!("counts that divide its {} x {} pixels", self.size.x, self.size.y);
            return Err(Error::setting("the sheet's grid", format!("{columns} x {rows}"), allowed));
        }
        let size = self.size / uvec2(columns, rows);
        let cell = |index| {
            let corner = self.corner + size * uvec2(index % columns, index / columns);
            Self { corner, size, ..self.clone() }
        };
        Ok((0..columns * rows).map(cell).collect())
    }

    /// The same sprite with pixels that stay square when it is enlarged, instead of being smoothed.
    #[must_use]
    pub fn crisp(&self) -> Self {
        Self { is_crisp: true, ..self.clone() }
    }

    /// The same sprite with its colours multiplied by `tint`.
    #[must_use]
    pub fn tinted(&self, tint: Colour) -> Self {
        Self { tint, ..self.clone() }
    }

    /// The same sprite turned by `angle` radians, from x toward y.
    #[must_use]
    pub fn turned(&self, angle: f64) -> Self {
        Self { angle: self.angle + angle, ..self.clone() }
    }

    /// The same sprite with left and right swapped.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        Self { is_mirrored: !self.is_mirrored, ..self.clone() }
    }
}

/// A sequence of sprites. The sprite to show is a function of time, so an animation needs no
/// events and no state.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    frames: Vec<Sprite>,
    each: Duration,
}

impl Animation {
    /// An animation that shows each of `frames` for the duration `each`.
    pub fn new(frames: impl IntoIterator<Item = Sprite>, each: Duration) -> Result<Self, Error> {
        let frames: Vec<_> = frames.into_iter().collect();
        if frames.is_empty() || each.is_zero() {
            let value = format!("{} frames of {each:?}", frames.len());
            return Err(Error::setting("the animation", value, "at least one frame, of some length"));
        }
        Ok(Self { frames, each })
    }

    /// The frame at `age`, starting over after the last.
    pub fn looped(&self, age: Duration) -> &Sprite {
        let index = self.frames_in(age) % self.frames.len() as u128;
        &self.frames[index as usize]
    }

    /// The frame at `age`, or `None` after the last.
    pub fn once(&self, age: Duration) -> Option<&Sprite> {
        let index = usize::try_from(self.frames_in(age)).ok()?;
        self.frames.get(index)
    }

    fn frames_in(&self, age: Duration) -> u128 {
        age.as_nanos() / self.each.as_nanos()
    }
}

impl Canvas {
    /// Draws a sprite `width` across, keeping its proportions.
    pub fn sprite(&mut self, sprite: &Sprite, centre: DVec2, width: f64) {
        let frame = Frame {
            centre: self.mapping.point(centre),
            half: sprite.size.as_dvec2() * self.mapping.length(width / 2.0) / f64::from(sprite.size.x),
            axis: self.mapping.turn(sprite.angle),
        };
        let form = if sprite.is_crisp { Shape::CRISP_IMAGE } else { Shape::SMOOTH_IMAGE };
        let Some(shape) = self.shape_in(frame, form, sprite.tint) else { return };
        let mut first = sprite.corner;
        let mut end = sprite.corner + sprite.size;
        if sprite.is_mirrored {
            std::mem::swap(&mut first.x, &mut end.x);
        }
        self.push_image(shape, &sprite.image, [first, end]);
    }

    /// Adds a shape that shows the part of `image` between two texels.
    pub(super) fn push_image(&mut self, mut shape: Shape, image: &Image, texels: [UVec2; 2]) {
        if shape.half().x > 0.0 {
            shape.set_texels(texels.map(|texel| texel.as_vec2()));
            self.push(shape, Some(image));
        }
    }
}
