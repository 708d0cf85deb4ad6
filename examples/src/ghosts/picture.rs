//! The maze from above.

use desk_game::prelude::*;

use super::maze::Maze;
use super::player::STRIDE;
use super::{Ghost, Player};
use crate::panel;

pub fn draw(view: &View, canvas: &mut Canvas) {
    let Some(maze) = view.single::<Maze>() else { return };
    let Some(player) = view.single::<Player>() else { return };
    let size = maze.map.region().end().as_dvec2();
    canvas.background(Colour::hex(0x070b14));
    canvas.look(Camera::showing(size * dvec2(-0.27, -0.02), size * 1.02));
    for strip in maze.map.blocked() {
        canvas.rect(strip.corner().as_dvec2() - 0.52, strip.end().as_dvec2() - 0.48, Colour::hex(0x22305a));
    }
    for (_, ghost) in view.all::<Ghost>().take(5000) {
        let colour = Colour::hex(0x63e6be).mix(Colour::hex(0xf783ac), (ghost.speed - 3.0) / 8.0);
        canvas.circle(ghost.at, 0.4, colour);
    }

    let (way, began) = player.step;
    let still_to_go = 1.0 - (view.now() - began).div_duration_f64(STRIDE).min(1.0);
    let at = player.tile.as_dvec2() - still_to_go * way.as_dvec2();
    canvas.glow(at, 4.0, Colour::hex(0xffd43b).faded(0.6).light());
    canvas.circle(at, 0.5, Colour::hex(0xffe066));

    let rows = [
        ("ghosts", view.population::<Ghost>().to_string()),
        ("caught", player.caught.to_string()),
        ("tardiness", format!("{:.2}", view.tardiness())),
    ];
    panel::draw(view, canvas, &rows, "arrow keys: run   F1: inspector   F5: pause");
}
