//! A game's own fonts, and wrapping.

use desk_game::draw::{Colour, Font, Image, Sprite, Text};
use desk_game::{DVec2, Random, dvec2};
use epaint_default_fonts::UBUNTU_LIGHT;

use super::{GREEN, RED, drawn, inked};
use crate::support::needs;

fn ubuntu(size: f64) -> Text {
    Text::new(Colour::WHITE).font(Font::from_bytes(UBUNTU_LIGHT).unwrap()).size(size)
}

/// The figures are the font's own, as fontTools reads them, in thousandths of the size.
#[test]
fn letters_have_the_widths_and_places_that_their_font_gives() {
    assert!(ubuntu(1000.0).measure("iW\ni").abs_diff_eq(dvec2(237.0 + 921.0, 2.0 * 1149.0), 1e-6));
    // An H reaches from 90 to 602, and is 693 high. The baseline is 946 below the line's top.
    for size in [100.0, 400.0] {
        let image = drawn(500, 500, |canvas| canvas.text("iH", DVec2::ZERO, ubuntu(size)));
        let [_, _, right, bottom] = inked(&image).map(|edge| f64::from(edge + 1) * 1000.0 / size);
        assert!((right - 839.0).abs() < 16.0 && (bottom - 946.0).abs() < 16.0, "{right}, {bottom}");
    }
    assert_eq!(ubuntu(9.0), ubuntu(9.0), "the same bytes are the same font");
}

#[test]
fn a_pair_in_the_kern_table_stands_closer() {
    // The table holds one pair: the glyphs of A and V, and -80. It takes the place of a table that is not used.
    let table = [0, 1, 0, 20, 1, 1, 6, 0, 0, 36, 57, -80].map(i16::to_be_bytes);
    let mut bytes = UBUNTU_LIGHT.to_vec();
    let record = bytes.windows(4).position(|tag| tag == b"VDMX").unwrap();
    let entry = [*b"kern", [0; 4], (bytes.len() as u32).to_be_bytes(), 24_u32.to_be_bytes()];
    bytes[record..record + 16].copy_from_slice(entry.as_flattened());
    bytes.extend(table.as_flattened());
    let style = ubuntu(1000.0).font(Font::from_bytes(&bytes).unwrap());
    assert_eq!([style.measure("AV").x.round(), style.measure("VA").x.round()], [1185.0, 1265.0]);
}

#[test]
fn lines_break_where_unicode_allows() {
    // The built-in font's letters are 6 points wide at this size.
    let ten_letters = Text::new(RED).size(10.0).wrap(60.0);
    for (text, lines) in [
        ("one two three four", &["one two", "three four"][..]),
        ("well-to-do-ish  \r\n\r\n  indented", &["well-to-", "do-ish", "", "  indented"]),
        ("a Donaudampfschifffahrt", &["a", "Donaudampf", "schifffahr", "t"]),
        ("it is 100\u{a0}km", &["it is", "100\u{a0}km"]),
        ("一二三四五六七八九十。次", &["一二三四五六七八九", "十。次"]),
        ("", &[]),
    ] {
        assert_eq!(ten_letters.lines(text), lines);
    }
    assert_eq!(ten_letters.line_spacing(2.0).measure("one two three four"), dvec2(60.0, 37.5));
    assert_eq!(ten_letters.wrap(-1.0).lines("ab c"), ["a", "b", "c"]);
    assert_eq!(ten_letters.wrap(f64::NAN).lines("ab c"), ["ab c"]);
    assert_eq!(ten_letters.lines(&"x".repeat(100_000)).len(), 10_000);
}

#[test]
fn wrapped_text_loses_no_letter_and_is_drawn_within_its_width() {
    let text = "Sphinx of black quartz, judge my vow! Пять λέξεις and a self-made Wwwwwwwwwwwwwwwwwwww";
    let letters = |text: &str| text.replace(' ', "");
    for width in (30..200).step_by(17).map(f64::from) {
        let style = ubuntu(14.0).wrap(width).anchor(0.5, 0.0);
        assert_eq!(letters(&style.lines(text).concat()), letters(text));
        let size = style.measure(text);
        assert!(size.x <= width && size.x > width - 14.0);
        let image = drawn(220, 600, |canvas| canvas.text(text, dvec2(110.0, 0.0), style));
        let [left, _, right, bottom] = inked(&image).map(f64::from);
        assert!(left >= 108.0 - size.x / 2.0 && right <= 111.0 + size.x / 2.0);
        assert!(bottom <= size.y && bottom > size.y - 8.0);
    }
}

#[test]
fn a_font_of_sprites_is_drawn_exactly_and_borrows_the_letters_that_it_lacks() {
    let block = |width, colour| Sprite::new(Image::from_fn(width, 4, |_, _| colour).unwrap()).crisp();
    let font =
        Font::from_sprites([('i', block(1, RED)), ('m', block(3, GREEN)), (' ', block(2, Colour::CLEAR))]);
    let style = Text::new(Colour::WHITE).font(font.unwrap()).size(8.0);
    assert_eq!(style.measure("im\ti\nm"), dvec2(14.0, 16.0));
    let image = drawn(30, 30, |canvas| canvas.text("im i", dvec2(5.2, 5.0), style));
    let row: Vec<Colour> = (5..19).map(|x| image.pixel(x, 12).unwrap()).collect();
    assert_eq!(row, [&[RED; 2][..], &[GREEN; 6], &[Colour::BLACK; 4], &[RED; 2]].concat());
    assert_eq!(inked(&image), [5, 5, 18, 12]);

    assert_eq!(style.measure("Z").x, 4.8);
    assert!(
        drawn(30, 30, |canvas| canvas.text("Z", DVec2::ZERO, style))
            .pixels()
            .any(|colour| colour != Colour::BLACK)
    );
    assert!(Font::from_sprites([]).is_err());
}

#[test]
fn a_file_that_is_no_font_is_refused() {
    let cause = |bytes: &[u8]| Font::from_bytes(bytes).unwrap_err().to_string();
    for bytes in [&[][..], b"\x89PNG and so on", &UBUNTU_LIGHT[..1000]] {
        assert!(cause(bytes).contains("not a whole TrueType"));
    }
    // This ends before the table that gives each letter its outline.
    assert!(cause(&UBUNTU_LIGHT[..270_000]).contains("cut short"));
    assert!(cause(b"wOF2").contains("WOFF"));
    assert!(cause(&vec![0; (64 << 20) + 1]).contains("64 MiB"));
    assert!(Font::load("no-such.ttf").unwrap_err().to_string().starts_with("no-such.ttf: "));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("good.ttf"), UBUNTU_LIGHT).unwrap();
    assert_eq!(Font::load(folder.path().join("good.ttf")).unwrap(), Font::from_bytes(UBUNTU_LIGHT).unwrap());
}

#[test]
fn a_font_that_is_cut_anywhere_is_refused() {
    for length in (0..UBUNTU_LIGHT.len()).step_by(4999).chain([UBUNTU_LIGHT.len() - 4]) {
        assert!(Font::from_bytes(&UBUNTU_LIGHT[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn letters_that_their_font_makes_absurdly_large_are_left_out() {
    let record = UBUNTU_LIGHT.windows(4).position(|tag| tag == b"head").unwrap();
    let head = u32::from_be_bytes(UBUNTU_LIGHT[record + 8..record + 12].try_into().unwrap()) as usize;
    let with_units_to_the_em = |units: u16| {
        let mut bytes = UBUNTU_LIGHT.to_vec();
        bytes[head + 18..head + 20].copy_from_slice(&units.to_be_bytes());
        Font::from_bytes(&bytes)
    };
    assert!(with_units_to_the_em(0).is_err());
    // Each letter would be about 7,000 pixels high.
    let style = Text::new(RED).font(with_units_to_the_em(16).unwrap()).size(160.0).anchor(0.0, 0.8);
    assert!(
        drawn(60, 60, |canvas| canvas.text("HM", DVec2::ZERO, style))
            .pixels()
            .all(|pixel| pixel == Colour::BLACK)
    );
}

#[test]
fn a_damaged_font_is_refused_or_drawn() {
    // The table of tables, the first outlines, the headers and the places of outlines, and the map of letters.
    let regions =
        [0..300, 300..12_000, 225_072..225_600, 230_152..230_700, 235_252..235_288, 276_632..277_616];
    let mut drawable = 0;
    for seed in 0..needs::seeds(60) {
        let mut random = Random::new(seed);
        let region = regions[seed as usize % regions.len()].clone();
        let mut bytes = UBUNTU_LIGHT.to_vec();
        for _ in 0..2 + region.len() / 50 {
            bytes[random.draw::<usize>(region.clone())] = random.bits() as u8;
        }
        if let Ok(font) = Font::from_bytes(&bytes) {
            let style = Text::new(RED).font(font).size(random.draw(5.0..40.0)).wrap(50.0);
            drawn(60, 60, |canvas| canvas.text("Fog 42, é!", DVec2::ZERO, style));
            drawable += 1;
        }
    }
    assert!(drawable > 20);
}
