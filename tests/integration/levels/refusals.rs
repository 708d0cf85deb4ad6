//! Maps that are unsupported, damaged or too large.

use desk_game::Random;
use desk_game::level::{Level, Loader};
use desk_game::prelude::*;

use super::{TILESET, flag, layer, loader, map, sheet};
use crate::drawing::drawn;
use crate::support::needs;

#[track_caller]
fn assert_refused(loader: Loader, words: &str) {
    let error = loader.embedded("cave.tmx").unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

fn data(attributes: &str, cells: &str) -> String {
    map(
        2,
        2,
        &format!(r#"<layer name="ground" width="2" height="2"><data {attributes}>{cells}</data></layer>"#),
    )
}

fn object(xml: &str) -> String {
    map(2, 2, &format!(r#"<objectgroup name="things">{xml}</objectgroup>"#))
}

#[test]
fn what_is_unsupported_is_named() {
    for orientation in ["isometric", "staggered", "hexagonal", "oblique"] {
        let map = map(1, 1, "").replace("orthogonal", orientation);
        assert_refused(
            loader(&map),
            &format!(r#"cave.tmx, line 1: the map: the orientation "{orientation}" is not"#),
        );
    }
    for (map, words) in [
        (r#" {"type": "map"}"#.to_owned(), "JSON"),
        (
            data(r#"encoding="base64" compression="zstd""#, "AAAA"),
            r#"line 3: layer "ground": the compression "zstd" is not"#,
        ),
        (data(r#"encoding="hex""#, "00"), r#"the encoding "hex" is not"#),
        (map(1, 1, r#"<group name="fog" mode="multiply"/>"#), r#"layer "fog": the blend mode "multiply""#),
        (
            map(1, 1, r#"<imagelayer><image format="png"><data/></image></imagelayer>"#),
            "an image inside the XML",
        ),
        (
            object(r#"<object id="9" rotation="5"><text>Hi</text></object>"#),
            r#"object 9 in layer "things": text that is turned"#,
        ),
    ] {
        assert_refused(loader(&map), words);
    }
    let plain = map(1, 1, &layer(1, &[1], ""));
    assert_refused(
        loader(&plain).file("rock.png", b"\xff\xd8\xff\xe0 JFIF"),
        "rock.png: it is not a PNG image",
    );
    assert_refused(loader(&plain).file("rock.tsx", "{}"), "rock.tsx, line 1: Tiled's JSON");
    assert_refused(loader(&plain).pixels_per_unit(0.0), "pixels_per_unit is 0");
}

#[test]
fn damage_is_named() {
    let csv = r#"encoding="csv""#;
    let good = data(csv, "1,1,1,1");
    for (map, words) in [
        (String::new(), "not a file of the Tiled editor"),
        (good[..good.len() - 7].to_owned(), "cut short"),
        (good.clone() + &good, "after the end"),
        (good.replace("</layer>", "</group>"), "line 3: this is not well-formed XML"),
        (good.replace(r#"tilewidth="4""#, r#"tilewidth="0""#), "its tilewidth is 0"),
        (good.replace(r#"firstgid="1""#, r#"firstgid="5""#), r#"layer "ground": tile 1 is in no tileset"#),
        (good.replace("rock.tsx", "stone.tsx"), "stone.tsx: it is not among"),
        (good.replace("rock.tsx", "cave.tmx"), "Expected root element <tileset>"),
        (good.replace("<map ", r#"<map infinite="1" "#), "must be in chunks"),
        (data(csv, "1,1,1"), r#"line 3: layer "ground": it has only 3 of its 4 cells"#),
        (data(csv, "1,1,1,1,1"), "more than its 4 cells"),
        (data(csv, "1,1,one,1"), r#""one" is not a tile's number"#),
        (data(csv, "1,1,9,1"), r#"layer "ground": it uses tile 8 of tileset "rock", which has no image"#),
        (data(r#"encoding="base64" compression="zlib""#, "eJxjZGBgYGKA"), r#"layer "ground": it"#),
        (
            map(1, 1, &layer(1, &[1], &flag("solid", true).replace("bool", "string"))),
            r#"its property "solid" is wrong"#,
        ),
        (map(1, 1, &flag("lit", true).replace("true", "yes")), r#"property "lit": its value is "yes""#),
        (object(r#"<object id="9" x="NaN"/>"#), r#"object 9: its x is "NaN""#),
        (
            object(r#"<object id="9"><polygon points="0,0 1e30,0 0,1"/></object>"#),
            r#"its point's x is "1e30""#,
        ),
    ] {
        assert_refused(loader(&map), words);
    }
    assert_refused(
        loader(&good).file("rock.png", b"\x89PNG\r\n\x1a\n\0\0"),
        "rock.png: it is not a whole PNG",
    );

    let in_itself = r#"<object id="1" template="loop.tx"/>"#;
    let looped = loader(&object(in_itself)).file("loop.tx", format!("<template>{in_itself}</template>"));
    assert_refused(looped, "loop.tx: it leads back to itself");
    let folder = tempfile::tempdir().unwrap();
    assert!(Level::load(folder.path()).unwrap_err().to_string().contains("it is not a file"));
}

#[test]
fn what_is_too_large_is_refused_before_it_is_made() {
    let csv = r#"encoding="csv""#;
    // This unpacks to 100,000 zeros.
    let bomb = format!("eNrtwTEBAAAAwqD1T20ND6{}CAVwOGrwAB", "A".repeat(128));
    let far_apart = r#"<chunk x="-9000" y="-9000" width="1" height="1">1</chunk><chunk x="9000" y="9000" width="1" height="1">1</chunk>"#;
    for (map, words) in [
        (
            data(csv, "1").replace(r#"width="2" height="2">"#, r#"width="5000" height="5000">"#),
            "more than 16777216 cells",
        ),
        (data(r#"encoding="base64" compression="zlib""#, &bomb), "more than its 4 cells"),
        (data(csv, far_apart).replace("<map ", r#"<map infinite="1" "#), "its tiles span 18001 x 18001"),
        (map(1, 1, &"<group>".repeat(100_000)), "32 inside each other"),
    ] {
        assert_refused(loader(&map), words);
    }
    assert_refused(Loader::new().file("cave.tmx", vec![0; (64 << 20) + 1]), "64 MiB");

    // A count of tiles is not believed, so it costs nothing.
    let boastful = TILESET.replace(r#"tilecount="8""#, r#"tilecount="4000000000""#);
    assert_eq!(
        loader(&data(csv, "2,2,2,2")).file("rock.tsx", boastful).embedded("cave.tmx").unwrap().walls().len(),
        1
    );
}

#[test]
fn a_map_a_tileset_or_a_template_that_is_cut_anywhere_is_refused_by_name() {
    let cave = map(
        2,
        1,
        &(layer(2, &[2, 3], "") + r#"<objectgroup><object id="1" template="gem.tx"/></objectgroup>"#),
    );
    let gem = r#"<template><tileset firstgid="1" source="rock.tsx"/><object gid="6"/></template>"#;
    let whole = loader(&cave).file("gem.tx", gem);
    assert_eq!(whole.embedded("cave.tmx").unwrap().all("coin").count(), 1);
    for (name, text) in [("cave.tmx", cave.as_str()), ("rock.tsx", TILESET), ("gem.tx", gem)] {
        // Without only its last `>`, a file has lost nothing.
        for length in 0..text.len() - 1 {
            assert_refused(whole.clone().file(name, &text[..length]), name);
        }
    }
}

/// Changes a few of the numbers, or else cuts out, repeats or overwrites a few pieces.
fn damaged(text: &str, random: &mut Random) -> Vec<u8> {
    const NUMBERS: [&str; 10] =
        ["0", "-1", "1", "7", "0.0001", "9999999", "-9999999", "2147483647", "4294967295", ""];
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.draw(1..4) {
        let start: usize = random.draw(0..bytes.len());
        let end = bytes.len().min(start + random.draw::<usize>(1..30));
        match random.draw(0..12) {
            0 => drop(bytes.drain(start..end)),
            1 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            2 => bytes[start] = random.bits() as u8,
            _ => {
                let Some(first) = (start..bytes.len()).find(|&index| bytes[index].is_ascii_digit()) else {
                    continue;
                };
                let length = bytes[first..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                bytes.splice(first..first + length, NUMBERS[random.draw::<usize>(0..NUMBERS.len())].bytes());
            }
        }
    }
    bytes
}

#[test]
fn any_damaged_map_is_refused_or_can_be_drawn_and_played() {
    let objects = format!(
        r#"<group offsetx="1" parallaxy="1" opacity="1"><objectgroup>{}
        <object id="1" gid="3" x="1" y="2" width="3" height="4" rotation="5"/>
        <object id="2" x="1" y="2" width="3" height="4"><ellipse/></object>
        <object id="3" x="1" y="2"><polygon points="0,0 1,2 3,1"/></object>
        <object id="4" width="9" height="9"><text wrap="1" pixelsize="4">A B</text></object></objectgroup>
        <imagelayer repeatx="1" repeaty="1" offsety="2"><image source="rock.png"/></imagelayer></group>"#,
        flag("solid", true)
    );
    let finite = map(4, 2, &(layer(4, &[1, 2, 3, 4, 5, 6, 7, 8], "") + &objects));
    let infinite = data(r#"encoding="csv""#, r#"<chunk x="-1" y="0" width="2" height="1">3,5</chunk>"#);
    let infinite = infinite.replace("<map ", r#"<map infinite="1" "#);

    let mut counts = [0; 2];
    for seed in 0..needs::seeds(1500) {
        let mut random = Random::new(seed);
        let loader = match seed % 4 {
            0 => loader(&finite).file("rock.tsx", damaged(TILESET, &mut random)),
            1 => loader("").file("cave.tmx", damaged(&infinite, &mut random)),
            _ => loader("").file("cave.tmx", damaged(&finite, &mut random)),
        };
        let loaded = loader.embedded("cave.tmx");
        counts[usize::from(loaded.is_ok())] += 1;
        let Ok(level) = loaded else { continue };
        drawn(12, 8, |canvas| {
            canvas.look(Camera::around(DVec2::ONE, dvec2(3.0, 2.0)).within(level.corners()));
            level.draw(Time::from_millis(seed), canvas);
        });
        let mut world = World::builder().kind::<Space>().build().unwrap();
        world.spawn(Space::new().walls(level.walls())).unwrap();
        world.advance_to(Time::ZERO).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    assert!(counts[0] > 300 && counts[1] > 300, "{counts:?}");
}

#[test]
fn any_damaged_image_is_refused_or_whole() {
    let folder = tempfile::tempdir().unwrap();
    sheet().save(folder.path().join("rock.png")).unwrap();
    let good = std::fs::read(folder.path().join("rock.png")).unwrap();
    for index in 0..good.len() {
        let mut changed = good.clone();
        changed[index] ^= 0x55;
        for bytes in [&changed[..], &good[..index]] {
            assert!(
                desk_game::draw::Image::from_png(bytes).ok().is_none_or(|image| image == sheet()),
                "byte {index}"
            );
        }
    }
}
