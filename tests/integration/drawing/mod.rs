//! Cameras, sprites, tiles, fonts and particles.

mod cameras;
mod fonts;
mod particles;
mod sprites;

use desk_game::draw::{Canvas, Colour, Image};

pub const RED: Colour = Colour::hex(0xff0000);
pub const GREEN: Colour = Colour::hex(0x00ff00);
pub const BLUE: Colour = Colour::hex(0x0000ff);

pub fn drawn(width: u32, height: u32, draw: impl FnOnce(&mut Canvas)) -> Image {
    let mut canvas = Canvas::new(width, height);
    draw(&mut canvas);
    canvas.finish().render(None).unwrap()
}

/// The first and the last column and row that are not black: left, top, right, bottom.
pub fn inked(image: &Image) -> [u32; 4] {
    let mut bounds = [u32::MAX, u32::MAX, 0, 0];
    for (index, _) in (0..).zip(image.pixels()).filter(|&(_, colour)| colour != Colour::BLACK) {
        let (x, y) = (index % image.width(), index / image.width());
        bounds = [bounds[0].min(x), bounds[1].min(y), bounds[2].max(x), bounds[3].max(y)];
    }
    bounds
}

/// How many pixels differ by more than rounding.
pub fn differences(a: &Image, b: &Image) -> usize {
    let differs = |(a, b): &(Colour, Colour)| {
        a.to_premultiplied().iter().zip(b.to_premultiplied()).any(|(a, b)| a.abs_diff(b) > 4)
    };
    a.pixels().zip(b.pixels()).filter(differs).count()
}
