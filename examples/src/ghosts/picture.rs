//! The maze from above.

use desk_game::Result;
use desk_game::draw::{Image, Sprite};
use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::wave::Region;

use super::maze::Maze;
use super::player::STRIDE;
use super::{Ghost, Player};
use desk_examples::panel;

const WALL: Colour = Colour::hex(0x22305a);
/// A map with a longer side has too many walls to draw one by one, and is drawn as an image of this size.
const LARGEST_SIDE: u32 = 512;

/// The image of a large map. It is made for the first frame, as the map never changes.
#[derive(Default)]
pub struct Overview(Option<Sprite>);

pub fn draw(view: &View, canvas: &mut Canvas, overview: &mut Overview) {
    let Some(maze) = view.single::<Maze>() else { return };
    let Some(player) = view.single::<Player>() else { return };
    let size = maze.map.region().end().as_dvec2();
    canvas.background(Colour::hex(0x070b14));
    canvas.look(Camera::showing(size * dvec2(-0.27, -0.02), size * 1.02));
    draw_walls(canvas, &maze.map, overview);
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

fn draw_walls(canvas: &mut Canvas, map: &TileMap, Overview(sprite): &mut Overview) {
    let size = map.region().end();
    let tiles_per_pixel = (size.max_element() as u32).div_ceil(LARGEST_SIDE);
    if tiles_per_pixel == 1 {
        for strip in map.blocked() {
            canvas.rect(strip.corner().as_dvec2() - 0.52, strip.end().as_dvec2() - 0.48, WALL);
        }
        return;
    }
    if sprite.is_none() {
        *sprite = shrink(map, tiles_per_pixel).ok().map(Sprite::new);
    }
    if let Some(sprite) = sprite {
        canvas.sprite(sprite, size.as_dvec2() / 2.0 - 0.5, size.x.into());
    }
}

/// Each pixel is as opaque as the share of its tiles that are blocked.
fn shrink(map: &TileMap, tiles_per_pixel: u32) -> Result<Image> {
    let shade = |x, y| {
        let corner = ivec2(x as i32, y as i32) * tiles_per_pixel as i32;
        let tiles = Region::new(corner, tiles_per_pixel, tiles_per_pixel).cells();
        let blocked = tiles.filter(|&tile| !map.is_open(tile)).count();
        WALL.faded(blocked as f64 / f64::from(tiles_per_pixel.pow(2)))
    };
    let width = map.region().width().div_ceil(tiles_per_pixel);
    let height = map.region().height().div_ceil(tiles_per_pixel);
    Ok(Image::from_fn(width, height, shade)?)
}
