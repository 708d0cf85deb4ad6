//! Images and parts of them.

use glam::{BVec2, DVec2, UVec2, dvec2, uvec2};

use super::camera::nearest_edge;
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
    pivot: DVec2,
    is_crisp: bool,
    is_mirrored: bool,
    is_flipped: bool,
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
            pivot: DVec2::splat(0.5),
            is_crisp: false,
            is_mirrored: false,
            is_flipped: false,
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

    /// The part of the sprite whose top left pixel is in column `x` and row `y`.
    pub fn part(&self, x: u32, y: u32, width: u32, height: u32) -> Result<Self, Error> {
        let corner = uvec2(x, y);
        let size = uvec2(width, height);
        if size.min_element() == 0 || corner.saturating_add(size).cmpgt(self.size).any() {
            let allowed = format!("one or more of the sheet's {} x {} pixels", self.size.x, self.size.y);
            return Err(Error::setting("the part", format!("{width} x {height} at {x},{y}"), allowed));
        }
        Ok(Self { corner: self.corner + corner, size, ..self.clone() })
    }

    /// Its width and height, in the image's pixels.
    pub fn size(&self) -> DVec2 {
        self.size.as_dvec2()
    }

    /// The same sprite with pixels that stay square when it is enlarged, instead of being smoothed. While it is
    /// upright, its edges go to whole pixels of the screen, so crisp sprites that lie side by side have no seam.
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

    /// The sprite, [mirrored](Self::mirrored) if `is_mirrored`: for a figure that faces either way.
    #[must_use]
    pub fn mirrored_if(&self, is_mirrored: bool) -> Self {
        Self { is_mirrored: self.is_mirrored != is_mirrored, ..self.clone() }
    }

    /// The same sprite with top and bottom swapped.
    #[must_use]
    pub fn flipped(&self) -> Self {
        Self { is_flipped: !self.is_flipped, ..self.clone() }
    }

    /// Sets which point of the sprite lies at the given position: (0, 0) is the image's top left, and (0.5, 1) is
    /// its feet. The sprite is turned, mirrored and flipped about that point. The default is the centre.
    #[must_use]
    pub fn pivot(&self, x: f64, y: f64) -> Self {
        Self { pivot: dvec2(x, y), ..self.clone() }
    }

    /// From the pivot to the centre as the sprite is shown, in shares of its size.
    fn centre_from_pivot(&self) -> DVec2 {
        let reversed = BVec2::new(self.is_mirrored, self.is_flipped);
        DVec2::select(reversed, self.pivot - 0.5, 0.5 - self.pivot)
    }
}

impl Canvas {
    /// Draws a sprite `width` across, keeping its proportions. Its [pivot](Sprite::pivot) is at `centre`.
    pub fn sprite(&mut self, sprite: &Sprite, centre: DVec2, width: f64) {
        self.sprite_sized(sprite, centre, sprite.size() * (width / sprite.size().x));
    }

    /// Draws a sprite with this width and height. Its [pivot](Sprite::pivot) is at `at`.
    pub fn sprite_sized(&mut self, sprite: &Sprite, at: DVec2, size: DVec2) {
        let size = size * self.mapping.length(1.0);
        if !size.cmpgt(DVec2::ZERO).all() {
            return;
        }
        let axis = self.mapping.turn(sprite.angle);
        let centre = self.mapping.point(at) + axis.rotate(sprite.centre_from_pivot() * size);

        let is_upright = axis.abs().min_element() < 1e-9;
        if is_upright && self.shows_crisp(sprite) {
            let reach = upright_size(size / 2.0, axis);
            self.sprite_on_whole_pixels(sprite, [centre - reach, centre + reach], axis);
        } else {
            self.sprite_in(sprite, Frame { centre, half: size / 2.0, axis });
        }
    }

    /// Fills the rectangle between two opposite corners with a sprite. Its edges go to whole pixels, so tiles
    /// that share an edge have no seam. The pivot does not count, and a turn is rounded to quarters.
    pub fn tile(&mut self, sprite: &Sprite, [a, b]: [DVec2; 2]) {
        if a.is_nan() || b.is_nan() {
            return;
        }
        let [a, b] = [a, b].map(|corner| self.mapping.point(corner));
        self.sprite_on_whole_pixels(sprite, [a.min(b), a.max(b)], self.mapping.turn(sprite.angle));
    }

    /// A smoothed edge lets the background through where two sprites meet. An edge between pixels does not.
    fn sprite_on_whole_pixels(&mut self, sprite: &Sprite, corners: [DVec2; 2], axis: DVec2) {
        let [first, end] = corners.map(nearest_edge);
        let nearest_quarter =
            if lies_level(axis) { dvec2(axis.x.signum(), 0.0) } else { dvec2(0.0, axis.y.signum()) };
        let half = upright_size((end - first) / 2.0, axis);
        self.sprite_in(sprite, Frame { centre: first.midpoint(end), half, axis: nearest_quarter });
    }

    fn shows_crisp(&self, sprite: &Sprite) -> bool {
        sprite.is_crisp || self.mapping.is_pixel_perfect
    }

    fn sprite_in(&mut self, sprite: &Sprite, frame: Frame) {
        self.tinted_sprite_in(sprite, frame, sprite.tint);
    }

    pub(super) fn tinted_sprite_in(&mut self, sprite: &Sprite, frame: Frame, tint: Colour) {
        let form = if self.shows_crisp(sprite) { Shape::CRISP_IMAGE } else { Shape::SMOOTH_IMAGE };
        let Some(mut shape) = self.shape_in(frame, form, tint) else { return };
        let mut first = sprite.corner;
        let mut end = sprite.corner + sprite.size;
        if sprite.is_mirrored {
            std::mem::swap(&mut first.x, &mut end.x);
        }
        if sprite.is_flipped {
            std::mem::swap(&mut first.y, &mut end.y);
        }
        if shape.half().min_element() > 0.0 {
            shape.set_texels([first.as_vec2(), end.as_vec2()]);
            self.push(shape, Some(&sprite.image));
        }
    }
}

fn lies_level(axis: DVec2) -> bool {
    axis.x.abs() >= axis.y.abs()
}

/// Swaps the width and the height of something that stands on its side.
fn upright_size(size: DVec2, axis: DVec2) -> DVec2 {
    if lies_level(axis) { size } else { dvec2(size.y, size.x) }
}
