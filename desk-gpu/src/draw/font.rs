//! Fonts, and the measures of their letters. All lengths here are shares of the text's size.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use ab_glyph::{Font as _, FontRef, FontVec, GlyphId};
use desk_core::platform::fs::File;

use super::Sprite;
use super::image::file_error;
use crate::base::Error;

const MAX_BYTES: usize = 64 << 20;

static BUILT_IN: LazyLock<Face> = LazyLock::new(|| {
    let outlines =
        FontVec::try_from_vec(epaint_default_fonts::HACK_REGULAR.to_vec()).expect("it is built in");
    let em = outlines.units_per_em().unwrap_or(2048.0).into();
    Face { letters: Letters::Outlines { outlines, em }, baseline: 0.98, line: 1.25, fixed_advance: Some(0.6) }
});
/// Every font so far. Fonts are never freed, which lets a `Text` be `Copy`, so each is kept only once.
static LOADED: Mutex<Vec<&'static Face>> = Mutex::new(Vec::new());

/// A font of the game's own, for [`Text::font`](super::Text::font).
///
/// It stays in memory until the program ends. Loading the same font again takes no more memory.
#[derive(Clone, Copy)]
pub struct Font(pub(super) &'static Face);

pub(super) struct Face {
    pub letters: Letters,
    /// From the top of a line to its baseline.
    pub baseline: f64,
    /// From one line to the next.
    pub line: f64,
    fixed_advance: Option<f64>,
}

pub(super) enum Letters {
    /// `em` is the text's size in the font's own units.
    Outlines { outlines: FontVec, em: f64 },
    /// `height` is that of the tallest sprite.
    Sprites { sprites: BTreeMap<char, Sprite>, height: f64 },
}

impl Font {
    /// Reads a TrueType or OpenType file of up to 64 MiB.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| file_error(path, cause))?;
        Face::parse(&bytes).map(Face::keep).map_err(|cause| file_error(path, cause))
    }

    /// Reads the bytes of a TrueType or OpenType file, such as those from `include_bytes!`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Face::parse(bytes).map(Face::keep).map_err(|cause| file_error(Path::new("the font"), cause))
    }

    /// A font with a sprite for each letter. A letter is as wide as its sprite, and a line is as high as the
    /// tallest, so the sprites include the gaps. The text's size is the height of a line, and its colour is the
    /// sprites' tint.
    pub fn from_sprites(letters: impl IntoIterator<Item = (char, Sprite)>) -> Result<Self, Error> {
        let sprites: BTreeMap<char, Sprite> = letters.into_iter().collect();
        let Some(height) = sprites.values().map(|sprite| sprite.size().y).reduce(f64::max) else {
            return Err(Error::setting("the font", "empty", "at least one letter"));
        };
        let letters = Letters::Sprites { sprites, height };
        Ok(Face { letters, baseline: 1.0, line: 1.0, fixed_advance: None }.keep())
    }

    pub(super) fn built_in() -> Self {
        Self(&BUILT_IN)
    }

    /// Identifies the font.
    pub(super) fn address(self) -> usize {
        std::ptr::from_ref(self.0) as usize
    }

    /// The font that draws `letter`: this one, or the built-in one if this lacks it.
    pub(super) fn for_letter(self, letter: char) -> Self {
        if self.0.has(letter) { self } else { Self::built_in() }
    }

    /// How far `letter` moves the pen.
    pub(super) fn advance(self, letter: char) -> f64 {
        let is_missing_space = letter.is_whitespace() && !self.0.has(letter);
        let letter = if is_missing_space { ' ' } else { letter };
        let face = self.for_letter(letter).0;
        face.fixed_advance.unwrap_or_else(|| match &face.letters {
            Letters::Outlines { outlines, em } => {
                f64::from(outlines.h_advance_unscaled(outlines.glyph_id(letter))) / em
            }
            Letters::Sprites { sprites, height } => sprites[&letter].size().x / height,
        })
    }

    /// How much further apart than usual two letters stand.
    pub(super) fn kerning(self, first: char, second: char) -> f64 {
        match &self.0.letters {
            Letters::Outlines { outlines, em } if self.0.fixed_advance.is_none() => {
                f64::from(outlines.kern_unscaled(outlines.glyph_id(first), outlines.glyph_id(second))) / em
            }
            _ => 0.0,
        }
    }
}

impl Face {
    fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        const DAMAGED: &str = "it is not a whole TrueType or OpenType font";
        if bytes.len() > MAX_BYTES {
            return Err("it is larger than the limit of 64 MiB");
        }
        if bytes.starts_with(b"wOF") {
            return Err("it is a WOFF font, which is not supported; use its .ttf or .otf file");
        }
        let font = FontRef::try_from_slice(bytes).map_err(|_| DAMAGED)?;
        let em = f64::from(font.units_per_em().ok_or(DAMAGED)?);
        let line = f64::from(font.height_unscaled() + font.line_gap_unscaled()) / em;
        let baseline = f64::from(font.ascent_unscaled() + font.line_gap_unscaled() / 2.0) / em;
        if font.height_unscaled() <= 0.0 || line <= 0.0 {
            return Err(DAMAGED);
        }

        if is_cut_short(bytes) {
            return Err("it is cut short");
        }
        let is_drawn = |glyph: GlyphId| font.outline(glyph).is_some() && font.h_advance_unscaled(glyph) > 0.0;
        let has_outlines = (1..font.glyph_count()).any(|number| is_drawn(GlyphId(number as u16)));
        let has_letters = ('\0'..=char::MAX).any(|letter| font.glyph_id(letter) != GlyphId(0));
        if !(has_outlines && has_letters) {
            return Err("it has no outlines of letters: it is damaged, or holds only bitmaps");
        }
        let outlines = FontVec::try_from_vec(bytes.to_vec()).map_err(|_| DAMAGED)?;
        Ok(Self { letters: Letters::Outlines { outlines, em }, baseline, line, fixed_advance: None })
    }

    fn keep(self) -> Font {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded.iter().find(|known| known.letters == self.letters) {
            return Font(known);
        }
        let face = Box::leak(Box::new(self));
        loaded.push(face);
        Font(face)
    }

    fn has(&self, letter: char) -> bool {
        match &self.letters {
            // The built-in font has nothing to fall back on, so it draws its own mark for a missing letter.
            Letters::Outlines { outlines, .. } => {
                self.fixed_advance.is_some() || outlines.glyph_id(letter) != GlyphId(0)
            }
            Letters::Sprites { sprites, .. } => sprites.contains_key(&letter),
        }
    }
}

/// Whether a table reaches past the end of the file. Such a font still parses, but has lost its kerning or more.
fn is_cut_short(bytes: &[u8]) -> bool {
    let number = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let has_every_table = || {
        // Of a collection, the first font is used.
        let start = if bytes.starts_with(b"ttcf") { number(12)? } else { 0 };
        let tables = number(start.checked_add(4)?)? >> 16;
        for record in (start + 12..).step_by(16).take(tables) {
            let end = number(record + 8)?.checked_add(number(record + 12)?)?;
            bytes.get(..end)?;
        }
        Some(())
    };
    has_every_table().is_none()
}

impl PartialEq for Letters {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Outlines { outlines: a, .. }, Self::Outlines { outlines: b, .. }) => {
                a.as_slice() == b.as_slice()
            }
            (Self::Sprites { sprites: a, .. }, Self::Sprites { sprites: b, .. }) => a == b,
            _ => false,
        }
    }
}

impl PartialEq for Font {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.letters {
            Letters::Outlines { outlines, .. } => write!(f, "Font of {} outlines", outlines.glyph_count()),
            Letters::Sprites { sprites, .. } => write!(f, "Font of {} sprites", sprites.len()),
        }
    }
}
