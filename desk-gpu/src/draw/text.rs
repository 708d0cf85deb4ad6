//! Text in one built-in font of fixed width.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use ab_glyph::{Font, FontRef, ScaleFont, point};
use glam::{DVec2, UVec2, dvec2, uvec2};

use super::picture::Shape;
use super::{Canvas, Colour, Image};

/// Larger letters are enlarged from this many pixels.
const LARGEST: u32 = 160;
const MOST_PAGES: usize = 64;
const COLUMNS: u32 = 16;
const PAGE: u32 = 128;
/// A letter's advance and a line's height, as shares of the size.
const CELL: DVec2 = dvec2(0.6, 1.25);

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR).expect("the font is built in")
});
/// Images of 128 letters, by size and first letter. They depend on nothing else, so all canvases share them.
static PAGES: LazyLock<Mutex<HashMap<(u32, u32), Image>>> = LazyLock::new(Mutex::default);

/// How text looks. A [`Colour`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Text {
    colour: Colour,
    size: f64,
    anchor: DVec2,
}

impl Text {
    /// Text of 15 points that hangs from its top left corner.
    pub const fn new(colour: Colour) -> Self {
        Self { colour, size: 15.0, anchor: DVec2::ZERO }
    }

    /// Its size in points, whatever the camera.
    #[must_use]
    pub const fn size(mut self, points: f64) -> Self {
        self.size = points;
        self
    }

    /// Which point of it lies at the place given: (0, 0) is its top left and (1, 1) its bottom right.
    #[must_use]
    pub const fn anchor(mut self, x: f64, y: f64) -> Self {
        self.anchor = dvec2(x, y);
        self
    }

    /// Puts its middle at the place given.
    #[must_use]
    pub const fn centred(self) -> Self {
        self.anchor(0.5, 0.5)
    }

    /// The width and height of `text` in points.
    pub fn measure(&self, text: &str) -> DVec2 {
        let longest = text.lines().map(|line| line.chars().count()).max().unwrap_or(0);
        dvec2(longest as f64, text.lines().count() as f64) * CELL * self.size
    }
}

impl From<Colour> for Text {
    fn from(colour: Colour) -> Self {
        Self::new(colour)
    }
}

impl Canvas {
    /// One or more lines of text, in Latin, Greek or Cyrillic letters.
    pub fn text(&mut self, text: impl AsRef<str>, at: DVec2, style: impl Into<Text>) {
        let (text, style) = (text.as_ref(), style.into());
        let pixels = style.size * self.density;
        let drawn = (pixels.round() as u32).clamp(1, LARGEST);
        let (cell, zoom) = (cell_of(drawn), (pixels / f64::from(LARGEST)).max(1.0));
        let (half, step) = (cell.as_dvec2() * zoom / 2.0, CELL * pixels);
        let top = self.mapping.point(at).y - style.anchor.y * style.measure(text).y * self.density;
        let mut page: Option<(u32, Image)> = None;
        for (row, line) in text.lines().enumerate() {
            let left = self.mapping.point(at).x - style.anchor.x * step.x * line.chars().count() as f64;
            for (column, letter) in line.chars().enumerate().filter(|(_, letter)| !letter.is_whitespace()) {
                // Whole pixels keep the letters sharp.
                let corner = (dvec2(left, top) + step * dvec2(column as f64, row as f64) - zoom).round();
                let Some(shape) =
                    self.frame(Shape::SMOOTH_IMAGE, [corner + half, half, DVec2::X], style.colour)
                else {
                    continue;
                };
                let (number, index) = (u32::from(letter) / PAGE, u32::from(letter) % PAGE);
                page.take_if(|(known, _)| *known != number);
                let (_, image) = page.get_or_insert_with(|| (number, page_of(drawn, number)));
                let first = cell * uvec2(index % COLUMNS, index / COLUMNS);
                self.part_of(image, [first, first + cell], Some(shape));
            }
        }
    }
}

/// The pixels of one letter, with a margin.
fn cell_of(size: u32) -> UVec2 {
    (CELL * f64::from(size)).ceil().as_uvec2() + 2
}

fn page_of(size: u32, number: u32) -> Image {
    let mut pages = PAGES.lock().unwrap_or_else(PoisonError::into_inner);
    if pages.len() >= MOST_PAGES && !pages.contains_key(&(size, number)) {
        pages.clear();
    }
    pages.entry((size, number)).or_insert_with(|| draw_page(size, number)).clone()
}

fn draw_page(size: u32, number: u32) -> Image {
    let (cell, em) = (cell_of(size), FONT.units_per_em().unwrap_or(2048.0));
    let font = FONT.as_scaled(size as f32 * FONT.height_unscaled() / em);
    let width = cell.x * COLUMNS;
    let mut pixels = vec![[0; 4]; (PAGE * cell.x * cell.y) as usize];
    for index in 0..PAGE {
        let mut glyph = font.scaled_glyph(char::from_u32(number * PAGE + index).unwrap_or(' '));
        glyph.position = point(1.0, 1.0 + (0.98 * size as f32).round());
        let Some(outline) = font.outline_glyph(glyph) else { continue };
        let (corner, first) = (cell * uvec2(index % COLUMNS, index / COLUMNS), outline.px_bounds().min);
        outline.draw(|x, y, coverage| {
            let at = uvec2(x.wrapping_add_signed(first.x as i32), y.wrapping_add_signed(first.y as i32));
            if at.cmplt(cell).all() {
                pixels[((corner.y + at.y) * width + corner.x + at.x) as usize] =
                    [(coverage * 255.0) as u8; 4];
            }
        });
    }
    Image::new(width, pixels)
}
