//! Images and parts of them, still or animated.

use std::time::Duration;

use glam::{DVec2, UVec2, uvec2};

use super::picture::Shape;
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
        let (corner, size) = (UVec2::ZERO, uvec2(image.width(), image.height()));
        Self { image, corner, size, tint: Colour::WHITE, angle: 0.0, is_crisp: false, is_mirrored: false }
    }

    /// Cuts a sheet into equal cells, row by row.
    pub fn cut(&self, columns: u32, rows: u32) -> Result<Vec<Self>, Error> {
        if !(self.size.x.is_multiple_of(columns) && self.size.y.is_multiple_of(rows)) {
            let allowed = format!("counts that divide its {} x {} pixels", self.size.x, self.size.y);
            return Err(Error::setting("the sheet's grid", format!("{columns} x {rows}"), allowed));
        }
        let size = self.size / uvec2(columns, rows);
        let cell = |index| Self {
            corner: self.corner + size * uvec2(index % columns, index / columns),
            size,
            ..self.clone()
        };
        Ok((0..columns * rows).map(cell).collect())
    }

    /// Keeps its pixels square when it is enlarged, rather than smoothing them.
    #[must_use]
    pub fn crisp(&self) -> Self {
        Self { is_crisp: true, ..self.clone() }
    }

    /// Multiplies its colours by `tint`.
    #[must_use]
    pub fn tinted(&self, tint: Colour) -> Self {
        Self { tint, ..self.clone() }
    }

    /// Turns it by `angle` radians, from x toward y.
    #[must_use]
    pub fn turned(&self, angle: f64) -> Self {
        Self { angle: self.angle + angle, ..self.clone() }
    }

    /// Swaps its left and right.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        Self { is_mirrored: !self.is_mirrored, ..self.clone() }
    }
}

/// Sprites that follow each other. Which one shows is a function of time, so an animation needs no
/// events and no state.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    frames: Vec<Sprite>,
    each: Duration,
}

impl Animation {
    /// Shows each of `frames` for `each`.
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
        &self.frames[(age.as_nanos() / self.each.as_nanos() % self.frames.len() as u128) as usize]
    }

    /// The frame at `age`, or `None` after the last.
    pub fn once(&self, age: Duration) -> Option<&Sprite> {
        self.frames.get(usize::try_from(age.as_nanos() / self.each.as_nanos()).ok()?)
    }
}

impl Canvas {
    /// A sprite, `width` across, with its own proportions.
    pub fn sprite(&mut self, sprite: &Sprite, centre: DVec2, width: f64) {
        let half = sprite.size.as_dvec2() * self.mapping.length(width / 2.0) / f64::from(sprite.size.x);
        let frame = [self.mapping.point(centre), half, self.mapping.turn(sprite.angle)];
        let form = if sprite.is_crisp { Shape::CRISP_IMAGE } else { Shape::SMOOTH_IMAGE };
        let (mut first, mut end) = (sprite.corner, sprite.corner + sprite.size);
        if sprite.is_mirrored {
            std::mem::swap(&mut first.x, &mut end.x);
        }
        self.part_of(&sprite.image, [first, end], self.frame(form, frame, sprite.tint));
    }

    pub(super) fn part_of(&mut self, image: &Image, texels: [UVec2; 2], shape: Option<Shape>) {
        if let Some(mut shape) = shape.filter(|shape| shape.data[1][0] > 0.0) {
            [shape.data[3], shape.data[4]] = texels.map(|texel| texel.as_vec2().into());
            self.push(shape, Some(image));
        }
    }
}
