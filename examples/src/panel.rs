//! The figures in the corner of each game.

use desk_game::prelude::*;

/// For text.
pub const INK: Colour = Colour::hex(0xdde5f0);
/// For labels and help.
pub const FAINT: Colour = Colour::hex(0x8794a8);

const BACKDROP: Colour = Colour::hex(0x070b14);
const ROW_HEIGHT: f64 = 19.0;
const TEXT_SIZE: f64 = 14.0;

/// Shows the kernel's counts and the game's own `rows`, with a line of `help` at the bottom.
pub fn draw(view: &View, canvas: &mut Canvas, rows: &[(&str, String)], help: &str) {
    let stats = view.stats();
    let paused = if view.speed() == 0.0 { ", paused" } else { "" };
    let counts = [
        ("time", format!("{:.2} s{paused}", view.now().as_secs_f64())),
        ("events", stats.events.to_string()),
        ("samples", stats.samples.to_string()),
        ("frames", view.frames().to_string()),
    ];
    canvas.overlay();
    draw_table(canvas, &[&counts, rows].concat());
    draw_help(canvas, help);
}

fn draw_table(canvas: &mut Canvas, rows: &[(&str, String)]) {
    let bottom = 34.0 + ROW_HEIGHT * rows.len() as f64;
    canvas.rounded_rect(dvec2(14.0, 14.0), dvec2(250.0, bottom), 8.0, BACKDROP.faded(0.78));
    for (number, (name, value)) in rows.iter().enumerate() {
        let y = 24.0 + ROW_HEIGHT * number as f64;
        canvas.text(name, dvec2(28.0, y), Text::new(FAINT).size(TEXT_SIZE));
        canvas.text(value, dvec2(236.0, y), Text::new(INK).size(TEXT_SIZE).anchor(1.0, 0.0));
    }
}

fn draw_help(canvas: &mut Canvas, help: &str) {
    let style = Text::new(INK).size(TEXT_SIZE);
    let centre = canvas.size() * dvec2(0.5, 1.0) - dvec2(0.0, 24.0);
    let half = style.measure(help) / 2.0 + dvec2(12.0, 5.0);
    canvas.rounded_rect(centre - half, centre + half, 8.0, BACKDROP.faded(0.7));
    canvas.text(help, centre, style.centred());
}
