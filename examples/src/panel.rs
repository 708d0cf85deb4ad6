//! The figures in the corner of each game.

use desk_game::prelude::*;

pub const INK: Colour = Colour::hex(0xdde5f0);
pub const FAINT: Colour = Colour::hex(0x8794a8);

/// Shows the kernel's counts and the game's own `rows`, with a line of `help` at the bottom.
pub fn draw(view: &View, canvas: &mut Canvas, rows: &[(&str, String)], help: &str) {
    let stats = view.stats();
    let counts = [
        (
            "time",
            format!("{:.2} s{}", view.now().as_secs_f64(), if view.speed() == 0.0 { ", paused" } else { "" }),
        ),
        ("events", stats.events.to_string()),
        ("samples", stats.samples.to_string()),
        ("frames", view.frames().to_string()),
    ];
    let (rows, style): (Vec<_>, _) = (counts.iter().chain(rows).collect(), Text::new(INK).size(14.0));
    canvas.overlay();
    canvas.rounded_rect(
        dvec2(14.0, 14.0),
        dvec2(250.0, 34.0 + 19.0 * rows.len() as f64),
        8.0,
        Colour::hex(0x070b14).faded(0.78),
    );
    for (number, (name, value)) in rows.into_iter().enumerate() {
        let y = 24.0 + 19.0 * number as f64;
        canvas.text(name, dvec2(28.0, y), Text::new(FAINT).size(14.0));
        canvas.text(value, dvec2(236.0, y), style.anchor(1.0, 0.0));
    }
    let (at, half) =
        (canvas.size() * dvec2(0.5, 1.0) - dvec2(0.0, 24.0), style.measure(help) / 2.0 + dvec2(12.0, 5.0));
    canvas.rounded_rect(at - half, at + half, 8.0, Colour::hex(0x070b14).faded(0.7));
    canvas.text(help, at, style.centred());
}
