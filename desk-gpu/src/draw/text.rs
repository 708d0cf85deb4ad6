//! Text in one built-in font of fixed width.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use ab_glyph::{Font, FontRef, ScaleFont, point};
use glam::{DVec2, UVec2, dvec2, uvec2};

use super::picture::{Frame, Shape};
use super::{Canvas, Colour, Image};

/// Larger letters are enlarged from this many pixels.
const LARGEST_GLYPH: u32 = 160;
const MOST_PAGES: usize = 64;
const PAGE_COLUMNS: u32 = 16;
const PAGE_LETTERS: u32 = 128;
/// A letter's advance and a line's height, as shares of the size.
const CELL: DVec2 = dvec2(0.6, 1.25);

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR).expect("the font is built in")
});
/// The pages drawn so far. A page depends only on its key, so all canvases share them.
static PAGES: LazyLock<Mutex<HashMap<PageKey, Image>>> = LazyLock::new(Mutex::default);

/// How text looks. A [`Colour`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Text {
    colour: Colour,
    size: f64,
    anchor: DVec2,
}

impl Text {
    /// Text of 15 points that is placed by its top left corner.
    pub const fn new(colour: Colour) -> Self {
        Self { colour, size: 15.0, anchor: DVec2::ZERO }
    }

    /// Sets the size in points. The camera does not change it.
    #[must_use]
    pub const fn size(mut self, points: f64) -> Self {
        self.size = points;
        self
    }

    /// Sets which point of the text lies at the given position: (0, 0) is the top left, and (1, 1) is the
    /// bottom right.
    #[must_use]
    pub const fn anchor(mut self, x: f64, y: f64) -> Self {
        self.anchor = dvec2(x, y);
        self
    }

    /// Puts the middle of the text at the given position.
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
    /// Draws one or more lines of text, in Latin, Greek or Cyrillic letters.
    pub fn text(&mut self, text: impl AsRef<str>, at: DVec2, style: impl Into<Text>) {
        self.styled_text(text.as_ref(), at, style.into());
    }

    fn styled_text(&mut self, text: &str, at: DVec2, style: Text) {
        let pixels = style.size * self.density;
        let glyph_size = (pixels.round() as u32).clamp(1, LARGEST_GLYPH);
        let zoom = (pixels / f64::from(LARGEST_GLYPH)).max(1.0);
        let cell = cell_size(glyph_size);
        let half = cell.as_dvec2() * zoom / 2.0;
        let advance = CELL * pixels;
        let anchor = self.mapping.point(at);
        let top = anchor.y - style.anchor.y * style.measure(text).y * self.density;

        // Most texts use one page, which is then looked up only once.
        let mut last_page: Option<(PageKey, Image)> = None;
        for (row, line) in text.lines().enumerate() {
            let left = anchor.x - style.anchor.x * advance.x * line.chars().count() as f64;
            for (column, letter) in line.chars().enumerate() {
                if letter.is_whitespace() {
                    continue;
                }
                // Whole pixels keep the letters sharp.
                let corner = (dvec2(left, top) + advance * dvec2(column as f64, row as f64) - zoom).round();
                let frame = Frame::upright(corner + half, half);
                let Some(shape) = self.shape_in(frame, Shape::SMOOTH_IMAGE, style.colour) else { continue };

                let key = PageKey { glyph_size, number: u32::from(letter) / PAGE_LETTERS };
                last_page.take_if(|(known, _)| *known != key);
                let (_, image) = last_page.get_or_insert_with(|| (key, page(key)));
                let first = cell_corner(cell, u32::from(letter) % PAGE_LETTERS);
                self.push_image(shape, image, [first, first + cell]);
            }
        }
    }
}

/// Names an image of consecutive letters at one size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PageKey {
    glyph_size: u32,
    number: u32,
}

/// The pixels that one letter takes on a page, with a margin.
fn cell_size(glyph_size: u32) -> UVec2 {
    (CELL * f64::from(glyph_size)).ceil().as_uvec2() + 2
}

/// The top left pixel of a page's `index`th letter.
fn cell_corner(cell: UVec2, index: u32) -> UVec2 {
    cell * uvec2(index % PAGE_COLUMNS, index / PAGE_COLUMNS)
}

fn page(key: PageKey) -> Image {
    let mut pages = PAGES.lock().unwrap_or_else(PoisonError::into_inner);
    if pages.len() >= MOST_PAGES && !pages.contains_key(&key) {
        pages.clear();
    }
    pages.entry(key).or_insert_with(|| draw_page(key)).clone()
}

fn draw_page(key: PageKey) -> Image {
    let size = key.glyph_size as f32;
    let units_per_em = FONT.units_per_em().unwrap_or(2048.0);
    let font = FONT.as_scaled(size * FONT.height_unscaled() / units_per_em);
    let baseline = 1.0 + (0.98 * size).round();

    let cell = cell_size(key.glyph_size);
    let width = cell.x * PAGE_COLUMNS;
    let mut pixels = vec![[0; 4]; (PAGE_LETTERS * cell.x * cell.y) as usize];
    for index in 0..PAGE_LETTERS {
        let letter = char::from_u32(key.number * PAGE_LETTERS + index).unwrap_or(' ');
        let mut glyph = font.scaled_glyph(letter);
        glyph.position = point(1.0, baseline);
        let Some(outline) = font.outline_glyph(glyph) else { continue };
        let corner = cell_corner(cell, index);
        let offset = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            let in_cell =
                uvec2(x.wrapping_add_signed(offset.x as i32), y.wrapping_add_signed(offset.y as i32));
            if in_cell.cmplt(cell).all() {
                let on_page = corner + in_cell;
                pixels[(on_page.y * width + on_page.x) as usize] = [(coverage * 255.0) as u8; 4];
            }
        });
    }
    Image::new(width, pixels)
}
