//! Lines of text: how they are wrapped, measured and placed.

use glam::{DVec2, dvec2};
use unicode_linebreak::linebreaks;

use super::lettering::Glyphs;
use super::picture::Frame;
use super::{Canvas, Colour, Font};

/// How text looks. A [`Colour`] converts into one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Text {
    colour: Colour,
    size: f64,
    anchor: DVec2,
    font: Option<Font>,
    width: Option<f64>,
    spacing: f64,
}

impl Text {
    /// Text of 15 points that is placed by its top left corner.
    pub const fn new(colour: Colour) -> Self {
        Self { colour, size: 15.0, anchor: DVec2::ZERO, font: None, width: None, spacing: 1.0 }
    }

    /// Sets the size in points. The camera does not change it.
    #[must_use]
    pub const fn size(mut self, points: f64) -> Self {
        self.size = points;
        self
    }

    /// Sets which point of the text lies at the given position: (0, 0) is the top left, and (1, 1) is the
    /// bottom right. Each line is placed by itself, so an `x` of 0.5 centres every line.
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

    /// Uses a font of the game's own. A letter that it lacks comes from the built-in font.
    #[must_use]
    pub const fn font(mut self, font: Font) -> Self {
        self.font = Some(font);
        self
    }

    /// Breaks lines so that none is more than `points` wide. Lines break where Unicode allows, as after a space
    /// or a hyphen. A word that is too long for a line is broken between its letters.
    #[must_use]
    pub const fn wrap(mut self, points: f64) -> Self {
        self.width = Some(points);
        self
    }

    /// Multiplies the distance from one line to the next.
    #[must_use]
    pub const fn line_spacing(mut self, factor: f64) -> Self {
        self.spacing = factor;
        self
    }

    /// The width and height of `text` in points.
    pub fn measure(&self, text: &str) -> DVec2 {
        let lines = self.lines(text);
        let widest = lines.iter().map(|line| self.width_of(line)).fold(0.0, f64::max);
        dvec2(widest, self.height_of(lines.len()))
    }

    /// The lines in which `text` is drawn.
    pub fn lines<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let Some(width) = self.width else { return text.lines().collect() };
        let mut lines = Vec::new();
        for paragraph in text.lines() {
            self.wrap_paragraph(paragraph, width, &mut lines);
        }
        lines
    }

    fn wrap_paragraph<'a>(&self, paragraph: &'a str, width: f64, lines: &mut Vec<&'a str>) {
        let breaks: Vec<usize> = linebreaks(paragraph).map(|(place, _)| place).collect();
        let mut start = 0;
        // A text must fit in its own measure, in spite of rounding.
        while let Some(fitting) = self.bytes_that_fit(&paragraph[start..], width * (1.0 + 1e-9)) {
            let limit = start + fitting;
            let last_break = breaks[..breaks.partition_point(|&place| place <= limit)].last();
            let has_ink = |&end: &usize| end > start && !paragraph[start..end].trim().is_empty();
            let end = last_break.copied().filter(has_ink).unwrap_or(limit);
            lines.push(paragraph[start..end].trim_end());
            start = end;
        }
        lines.push(paragraph[start..].trim_end());
    }

    /// Where the first letter is that sticks out of `width`, if one does. A line's first letter always fits.
    fn bytes_that_fit(&self, line: &str, width: f64) -> Option<usize> {
        let sticks_out =
            |letter: &Letter| letter.byte > 0 && letter.end > width && !letter.letter.is_whitespace();
        self.letters(line).find(sticks_out).map(|letter| letter.byte)
    }

    fn letters(&self, line: &str) -> impl Iterator<Item = Letter> {
        let font = self.chosen_font();
        let mut pen = 0.0;
        let mut previous = None;
        line.char_indices().map(move |(byte, letter)| {
            let start = pen + previous.map_or(0.0, |previous| font.kerning(previous, letter));
            pen = start + font.advance(letter);
            previous = Some(letter);
            Letter { letter, byte, start: start * self.size, end: pen * self.size }
        })
    }

    fn width_of(&self, line: &str) -> f64 {
        match self.font {
            Some(_) => self.letters(line).last().map_or(0.0, |letter| letter.end),
            None => line.chars().count() as f64 * Font::built_in().advance(' ') * self.size,
        }
    }

    fn height_of(&self, lines: usize) -> f64 {
        let in_lines = if lines == 0 { 0.0 } else { 1.0 + (lines - 1) as f64 * self.spacing };
        in_lines * self.chosen_font().0.line * self.size
    }

    fn chosen_font(&self) -> Font {
        self.font.unwrap_or_else(Font::built_in)
    }
}

/// A letter in its line. `start` and `end` are in points from the line's left end.
struct Letter {
    letter: char,
    byte: usize,
    start: f64,
    end: f64,
}

impl From<Colour> for Text {
    fn from(colour: Colour) -> Self {
        Self::new(colour)
    }
}

impl Canvas {
    /// Draws one or more lines of text. The built-in font has Latin, Greek and Cyrillic letters of one width.
    pub fn text(&mut self, text: impl AsRef<str>, at: DVec2, style: impl Into<Text>) {
        self.styled_text(text.as_ref(), at, style.into());
    }

    fn styled_text(&mut self, text: &str, at: DVec2, style: Text) {
        let font = style.chosen_font();
        let pixels = style.size * self.density;
        let mut glyphs = Glyphs::new(font, pixels);
        let lines = style.lines(text);
        let anchor = self.mapping.point(at);
        let top = anchor.y - style.anchor.y * style.height_of(lines.len()) * self.density;

        for (row, line) in lines.iter().enumerate() {
            let left = anchor.x - style.anchor.x * style.width_of(line) * self.density;
            let line_top = top + row as f64 * font.0.line * style.spacing * pixels;
            for letter in style.letters(line).filter(|letter| !letter.letter.is_whitespace()) {
                // Whole pixels keep the letters sharp.
                let corner = dvec2(left + letter.start * self.density, line_top).round();
                let pen = corner + dvec2(0.0, glyphs.baseline());
                let middle = self.pixels() / 2.0;
                let is_near_view = (pen - middle).abs().cmple(middle + glyphs.reach()).all();
                if is_near_view && let Some(glyph) = glyphs.get(letter.letter) {
                    let half = glyph.size / 2.0;
                    self.tinted_sprite_in(
                        glyph.sprite,
                        Frame::upright(pen + glyph.offset + half, half),
                        style.colour,
                    );
                }
            }
        }
    }
}
