//! A level's picture, pixel by pixel.

use desk_game::draw::Image;
use desk_game::level::Level;
use desk_game::prelude::*;

use super::{FLIPPED, MIRRORED, TRANSPOSED, layer, level, level_of_tiles, loader, map, texel};
use crate::drawing::{RED, drawn, inked};

/// What is seen between two corners at `millis`, with a pixel for each of the map's.
fn seen(level: &Level, [least, greatest]: [DVec2; 2], millis: u64) -> Image {
    let pixels = ((greatest - least) * 4.0).as_uvec2();
    drawn(pixels.x, pixels.y, |canvas| {
        canvas.look(Camera::around(least.midpoint(greatest), greatest - least));
        level.draw(Time::from_millis(millis), canvas);
    })
}

fn whole(level: &Level) -> Image {
    seen(level, level.corners(), 0)
}

/// The picture that the TMX format defines for these cells.
fn expected(columns: u32, cells: &[u32]) -> Image {
    let colour = |x: u32, y: u32| {
        let cell = cells[(y / 4 * columns + x / 4) as usize];
        let across = if cell & MIRRORED == 0 { x % 4 } else { 3 - x % 4 };
        let down = if cell & FLIPPED == 0 { y % 4 } else { 3 - y % 4 };
        match (cell & 0xff, cell & TRANSPOSED) {
            (0, _) => Colour::BLACK,
            (tile, 0) => texel(tile, across, down),
            (tile, _) => texel(tile, down, across),
        }
    };
    Image::from_fn(4 * columns, 4 * cells.len() as u32 / columns, colour).unwrap()
}

#[test]
fn tiles_are_drawn_with_every_flip() {
    let cells: Vec<u32> = (0..8).flat_map(|flips| [1, 4, 8].map(|tile| tile | flips << 29)).collect();
    assert!(whole(&level_of_tiles(6, &cells)) == expected(6, &cells));
}

#[test]
fn every_encoding_reads_alike() {
    let cells = [1, 2, 0, 3 | MIRRORED];
    for data in [
        r#"<data><tile gid="1"/><tile gid="2"></tile><tile/><tile gid="2147483651"/></data>"#,
        "<data encoding=\"csv\">\n1,2,\n<!-- a note -->\t0, 2147483651\n</data>",
        "<data encoding=\"base64\" compression=\"\">\n AQAAAAIAAAAA\n AAAAAwAAgA==\n</data>",
        r#"<data encoding="base64" compression="zlib">eJxjZGBgYGKAAGYGhgYAAMQAhw==</data>"#,
        r#"<data encoding="base64" compression="gzip">H4sIAAAAAAACA2NkYGBgYoAAZgaGBgCVaOVREAAAAA==</data>"#,
    ] {
        let level = level(&map(2, 2, &format!(r#"<layer width="2" height="2">{data}</layer>"#)));
        assert!(whole(&level) == expected(2, &cells), "{data}");
    }
}

#[test]
fn a_tileset_may_have_an_end_tag_and_the_form_of_an_old_editor() {
    let map = map(1, 1, &layer(1, &[2], "")).replace(r#"rock.tsx"/>"#, r#"rock.tsx"></tileset>"#);
    let old = r#"<tileset name="rock" tilewidth="4" tileheight="4" margin="1" spacing="2"><image source="rock.png"/>
     <wangsets><wangset name="grass" tile="-1"><wangtile tileid="0" wangid="0x10101010"/></wangset></wangsets></tileset>"#;
    assert!(whole(&loader(&map).file("rock.tsx", old).embedded("cave.tmx").unwrap()) == expected(1, &[2]));
}

#[test]
fn an_infinite_map_is_as_large_as_its_tiles() {
    let chunks = r#"<layer width="9" height="9"><data encoding="csv">
     <chunk x="-2" y="-1" width="2" height="2">0,1,0,0</chunk><chunk x="0" y="0" width="2" height="1">0,2</chunk>
    </data></layer>"#;
    let level = level(&map(9, 9, chunks).replace("<map ", r#"<map infinite="1" "#));
    assert_eq!(level.corners(), [dvec2(-1.0, 8.0), dvec2(2.0, 10.0)]);
    assert!(whole(&level) == expected(3, &[1, 0, 0, 0, 0, 2]));
    assert!(
        [dvec2(1.0, 9.0), dvec2(2.0, 8.0)].iter().all(|corner| level.walls()[0].points().contains(corner))
    );
}

#[test]
fn an_animated_tile_is_a_function_of_the_time() {
    let level = level_of_tiles(1, &[7]);
    for (millis, tile) in [(99, 1), (100, 2), (399, 2), (400, 1)] {
        assert!(seen(&level, level.corners(), millis) == expected(1, &[tile]));
    }
}

#[test]
fn groups_pass_on_their_offset_tint_parallax_and_visibility() {
    let in_group = |attributes: &str| {
        level(&map(4, 1, &format!("<group {attributes}>{}</group>", layer(4, &[1, 0, 0, 0], ""))))
    };
    assert!(whole(&in_group(r#"offsetx="8""#)) == expected(4, &[0, 0, 1, 0]));
    assert!(whole(&in_group(r#"visible="0""#)) == expected(4, &[0; 4]));
    let tinted = whole(&in_group(r##"opacity="0.5" tintcolor="#ff00ff""##));
    assert_eq!(tinted.pixel(0, 0), Some(Colour::hex(0x0f0014)));

    // The middle of the picture is 2 units from the origin of parallax, and then 4.
    let distant = in_group(r#"parallaxx="0.5""#);
    assert!(whole(&distant) == expected(4, &[0, 1, 0, 0]));
    assert!(seen(&distant, [dvec2(2.0, 0.0), dvec2(6.0, 1.0)], 0) == expected(4, &[1, 0, 0, 0]));
}

#[test]
fn a_large_tile_is_seen_while_its_cell_is_out_of_view() {
    let trees = r#"<tileset firstgid="100" name="trees" tilewidth="12" tileheight="12">
     <tileoffset x="0" y="-4"/><tile id="3"><image source="tree.png"/></tile></tileset>"#;
    let mut cells = [0; 25];
    cells[20] = 103;
    let tree = Image::from_fn(12, 12, |_, _| RED).unwrap();
    let level = loader(&map(5, 5, &(trees.to_owned() + &layer(5, &cells, ""))))
        .image("tree.png", tree)
        .embedded("cave.tmx")
        .unwrap();
    assert_eq!(inked(&whole(&level)), [0, 4, 11, 15]);
    assert_eq!(inked(&seen(&level, [dvec2(2.0, 3.0), dvec2(5.0, 5.0)], 0)), [0, 4, 3, 7]);
}

#[test]
fn an_image_repeats_for_ever_and_can_have_a_clear_colour() {
    let sky = r#"<imagelayer offsetx="1" offsety="2" repeatx="1"><image source="sky.png" trans="00ff00"/></imagelayer>"#;
    let stripe = Image::from_fn(3, 1, |x, _| if x == 0 { RED } else { Colour::hex(0x00ff00) }).unwrap();
    let map = map(2, 1, sky).replace("<map ", r##"<map backgroundcolor="#0000ff" "##);
    let level = loader(&map).image("sky.png", stripe).embedded("cave.tmx").unwrap();
    let stripes =
        Image::from_fn(8, 4, |x, y| if y == 2 && x % 3 == 1 { RED } else { Colour::hex(0x0000ff) }).unwrap();
    for left in [0.0, -3000.0, 3e6] {
        assert!(seen(&level, [dvec2(left, 0.0), dvec2(left + 2.0, 1.0)], 0) == stripes, "at {left}");
    }
}

#[test]
fn only_objects_with_no_class_are_drawn() {
    let objects = r#"<objectgroup>
     <object id="1" gid="1" x="4" y="0" rotation="90"/><object id="2" gid="2147483650" x="8" y="4"/>
     <object id="3" gid="6" x="0" y="4"/><object id="4" gid="1" x="0" y="4" visible="0"/>
    </objectgroup>"#;
    assert!(whole(&level(&map(3, 1, objects))) == expected(3, &[0, 1 | TRANSPOSED | MIRRORED, 2 | MIRRORED]));

    let sign = r##"<objectgroup><object id="1" x="40" y="20" width="40" height="40">
     <text wrap="1" pixelsize="10" color="#ff0000" halign="right">Mind the gap</text></object></objectgroup>"##;
    let plainly = |canvas: &mut Canvas| {
        canvas.text("Mind\nthe\ngap", dvec2(80.0, 20.0), Text::new(RED).size(10.0).anchor(1.0, 0.0))
    };
    assert!(whole(&level(&map(25, 20, sign))) == drawn(100, 80, plainly));
}

#[test]
fn a_large_level_records_only_the_tiles_in_view() {
    let level = level_of_tiles(200, &vec![1; 200 * 200]);
    let mut canvas = Canvas::new(160, 80);
    canvas.look(Camera::around(dvec2(100.0, 100.0), dvec2(16.0, 8.0)));
    level.draw(Time::ZERO, &mut canvas);
    assert_eq!(canvas.finish().shapes(), 16 * 8);
}
