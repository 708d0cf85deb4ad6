//! Letters as sprites: drawn from a font's outlines a page at a time, and kept.
//!
//! Invariant: a page depends only on its key, so all canvases share the pages, and any may be dropped.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use ab_glyph::{Font as _, FontVec, OutlinedGlyph};
use glam::{DVec2, UVec2, dvec2, uvec2};

use super::font::Letters;
use super::{Font, Image, Sprite};

/// Larger letters are enlarged from this many pixels.
const LARGEST_SIZE: u32 = 160;
/// A glyph that is more than this many times the text's size is damaged, and is left out.
const LARGEST_SHARE: u32 = 3;
const PAGE_LETTERS: u32 = 64;
const WIDEST_PAGE: u32 = 2048;
/// From here on are the scripts with thousands of letters, of which a text uses a scattered few. Each has a page
/// to itself.
const FIRST_LONE_LETTER: u32 = 0x2e80;
const MOST_KEPT_PIXELS: usize = 16 << 20;

static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Kept {
    pages: HashMap<PageKey, Arc<Page>>,
    pixels: usize,
}

/// Names an image of consecutive letters at one size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PageKey {
    font: usize,
    size: u32,
    first: u32,
}

struct Page {
    /// For each letter that has ink, its sprite, and the way from the pen on the baseline to its top left.
    glyphs: Vec<Option<(Sprite, DVec2)>>,
    pixels: usize,
}

/// A letter's sprite, and where it goes. Lengths are in pixels of the canvas.
pub(super) struct Glyph<'a> {
    pub sprite: &'a Sprite,
    /// From the pen on the baseline to the sprite's top left.
    pub offset: DVec2,
    pub size: DVec2,
}

/// Finds the glyphs of one text. Most letters are on the page of the one before, which is not looked up again.
pub(super) struct Glyphs {
    font: Font,
    /// The text's size in pixels.
    pixels: f64,
    last_page: Option<(PageKey, Arc<Page>)>,
}

impl Glyphs {
    pub fn new(font: Font, pixels: f64) -> Self {
        Self { font, pixels, last_page: None }
    }

    /// The furthest that a glyph reaches from its pen.
    pub fn reach(&self) -> f64 {
        (self.pixels + 2.0) * f64::from(LARGEST_SHARE)
    }

    /// From the top of a line to its baseline.
    pub fn baseline(&self) -> f64 {
        match self.font.0.letters {
            Letters::Outlines { .. } => {
                (self.font.0.baseline * f64::from(self.drawn_size())).round() * self.zoom()
            }
            Letters::Sprites { .. } => self.pixels,
        }
    }

    /// `None` if the letter has no ink.
    pub fn get(&mut self, letter: char) -> Option<Glyph<'_>> {
        let font = self.font.for_letter(letter);
        match &font.0.letters {
            Letters::Sprites { sprites, height } => {
                let sprite = &sprites[&letter];
                Some(Glyph {
                    sprite,
                    offset: dvec2(0.0, -self.pixels),
                    size: sprite.size() * self.pixels / height,
                })
            }
            Letters::Outlines { outlines, em } => {
                let code = u32::from(letter);
                let count = if code < FIRST_LONE_LETTER { PAGE_LETTERS } else { 1 };
                let key =
                    PageKey { font: font.address(), size: self.drawn_size(), first: code - code % count };
                let zoom = self.zoom();
                self.last_page.take_if(|(known, _)| *known != key);
                let draw = || Page::draw(outlines, *em, key, count);
                let (_, page) = self.last_page.get_or_insert_with(|| (key, kept_page(key, draw)));
                let (sprite, offset) = page.glyphs[(code - key.first) as usize].as_ref()?;
                Some(Glyph { sprite, offset: offset * zoom, size: sprite.size() * zoom })
            }
        }
    }

    fn drawn_size(&self) -> u32 {
        (self.pixels.round() as u32).clamp(1, LARGEST_SIZE)
    }

    fn zoom(&self) -> f64 {
        (self.pixels / f64::from(LARGEST_SIZE)).max(1.0)
    }
}

fn kept_page(key: PageKey, draw: impl FnOnce() -> Page) -> Arc<Page> {
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(page) = kept.pages.get(&key) {
        return Arc::clone(page);
    }
    if kept.pixels > MOST_KEPT_PIXELS {
        *kept = Kept::default();
    }
    let page = Arc::new(draw());
    kept.pixels += page.pixels;
    kept.pages.insert(key, Arc::clone(&page));
    page
}

/// A glyph's outline, and its place on a page. The place has a clear margin of one pixel.
struct Slot {
    outline: OutlinedGlyph,
    corner: UVec2,
    size: UVec2,
}

impl Page {
    fn draw(outlines: &FontVec, em: f64, key: PageKey, count: u32) -> Self {
        let scale = key.size as f32 * outlines.height_unscaled() / em as f32;
        let mut shelves = Shelves::default();
        let place = |code: u32| {
            let outline =
                outlines.outline_glyph(outlines.glyph_id(char::from_u32(code)?).with_scale(scale))?;
            let bounds = outline.px_bounds();
            let size = uvec2(bounds.width() as u32, bounds.height() as u32);
            if size.max_element() > LARGEST_SHARE * key.size {
                return None;
            }
            Some(Slot { outline, corner: shelves.add(size + 2), size: size + 2 })
        };
        let slots: Vec<Option<Slot>> = (key.first..key.first + count).map(place).collect();

        let size = shelves.size.max(UVec2::ONE);
        let mut pixels = vec![[0; 4]; size.element_product() as usize];
        for slot in slots.iter().flatten() {
            slot.outline.draw(|x, y, coverage| {
                let at = slot.corner + 1 + uvec2(x, y);
                pixels[(at.y * size.x + at.x) as usize] = [(coverage * 255.0) as u8; 4];
            });
        }

        let sheet = Sprite::new(Image::new(size.x, pixels));
        let cut = |slot: Option<Slot>| {
            let Slot { outline, corner, size } = slot?;
            let ink = outline.px_bounds().min;
            let sprite = sheet.part(corner.x, corner.y, size.x, size.y).ok()?;
            Some((sprite, dvec2(ink.x.into(), ink.y.into()) - 1.0))
        };
        Self { glyphs: slots.into_iter().map(cut).collect(), pixels: size.element_product() as usize }
    }
}

/// Packs rectangles in rows.
#[derive(Default)]
struct Shelves {
    next: UVec2,
    size: UVec2,
}

impl Shelves {
    /// Returns the rectangle's top left corner.
    fn add(&mut self, size: UVec2) -> UVec2 {
        if self.next.x + size.x > WIDEST_PAGE {
            self.next = uvec2(0, self.size.y);
        }
        let corner = self.next;
        self.next.x += size.x;
        self.size = self.size.max(corner + size);
        corner
    }
}
