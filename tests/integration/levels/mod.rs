//! Maps of the Tiled editor. The maps here have cells of 4 x 4 pixels.

mod collision;
mod history;
mod objects;
mod pictures;
mod refusals;

use desk_game::draw::{Colour, Image};
use desk_game::level::{Level, Loader};

/// The flags on a tile's number.
const MIRRORED: u32 = 1 << 31;
const FLIPPED: u32 = 1 << 30;
const TRANSPOSED: u32 = 1 << 29;

/// As a map numbers them, the tiles are:
///
/// | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 |
/// |---|---|---|---|---|---|---|---|
/// | Plain | Solid | A slope up to the right | A shelf | The lower half | A coin | Shows 1, then 2 | Never solid |
const TILESET: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="rock" tilewidth="4" tileheight="4" tilecount="8" columns="4" margin="1" spacing="2">
 <image source="rock.png" width="24" height="12"/>
 <tile id="1"><properties><property name="solid" type="bool" value="true"/></properties></tile>
 <tile id="2"><objectgroup><object id="1" x="4" y="0"><polygon points="0,0 -4,4 0,4"/></object></objectgroup></tile>
 <tile id="3"><properties><property name="one_way" type="bool" value="true"/></properties></tile>
 <tile id="4"><objectgroup><object id="1" x="0" y="2" width="4" height="2"/></objectgroup></tile>
 <tile id="5" type="coin"><properties><property name="worth" type="int" value="5"/></properties></tile>
 <tile id="6"><animation><frame tileid="0" duration="100"/><frame tileid="1" duration="300"/></animation></tile>
 <tile id="7"><properties><property name="solid" type="bool" value="false"/></properties></tile>
</tileset>"#;

/// The colour of a pixel of the tile that a map numbers `tile`. No two are alike.
fn texel(tile: u32, x: u32, y: u32) -> Colour {
    Colour::from_premultiplied([30 * tile, 40 + 60 * x, 40 + 60 * y, 255].map(|channel| channel as u8))
}

fn sheet() -> Image {
    let colour = |x: u32, y: u32| match (x % 6, y % 6) {
        (across @ 1..=4, down @ 1..=4) => texel(1 + x / 6 + 4 * (y / 6), across - 1, down - 1),
        _ => Colour::WHITE,
    };
    Image::from_fn(24, 12, colour).unwrap()
}

fn map(columns: usize, rows: usize, contents: &str) -> String {
    format!(
        r#"<map version="1.10" orientation="orthogonal" width="{columns}" height="{rows}" tilewidth="4" tileheight="4">
<tileset firstgid="1" source="rock.tsx"/>
{contents}
</map>"#
    )
}

/// `inside` comes before the cells.
fn layer(columns: usize, cells: &[u32], inside: &str) -> String {
    let rows = cells.len() / columns;
    let cells: Vec<String> = cells.iter().map(u32::to_string).collect();
    let cells = cells.join(",");
    format!(
        r#"<layer name="ground" width="{columns}" height="{rows}">{inside}<data encoding="csv">{cells}</data></layer>"#
    )
}

fn flag(name: &str, value: bool) -> String {
    format!(r#"<properties><property name="{name}" type="bool" value="{value}"/></properties>"#)
}

fn loader(map: &str) -> Loader {
    Loader::new().file("cave.tmx", map).file("rock.tsx", TILESET).image("rock.png", sheet())
}

fn level(map: &str) -> Level {
    loader(map).embedded("cave.tmx").unwrap()
}

fn level_of_tiles(columns: usize, cells: &[u32]) -> Level {
    level(&map(columns, cells.len() / columns, &layer(columns, cells, "")))
}
