//! Objects, their properties, and where files come from.

use std::f64::consts::FRAC_PI_2;

use desk_game::level::{Level, Loader};
use desk_game::prelude::*;

use super::{TILESET, layer, level, loader, map, sheet};

const THINGS: &str = r##"<objectgroup name="things">
 <object id="1" name="north" type="lift" x="4" y="8" width="8" height="2"><properties>
  <property name="speed" type="float" value="0.1"/>
  <property name="stops" type="int" value="3"/>
  <property name="goal" type="object" value="2"/>
  <property name="spare" type="object" value="0"/>
  <property name="paint" type="color" value="#80ff0000"/>
  <property name="trim" type="color" value=""/>
  <property name="mood" propertytype="Mood" value="Calm"/>
  <property name="sign">Up &amp; &lt;down&gt;
all day</property>
  <property name="motor" type="class"><properties><property name="watts" type="int" value="9"/></properties></property>
  <property name="one_way" type="bool" value="true"/>
 </properties></object>
 <object id="2" name="top" x="8" y="2"><point/></object>
 <object id="3" gid="6" x="12" y="16" width="8" height="4" rotation="90"/>
 <object id="4" class="coin" x="0" y="0" width="8" height="4"><ellipse/></object>
 <object id="5" name="way" x="4" y="4"><polyline points="0,0 8,-4"/></object>
</objectgroup>"##;

#[derive(Debug, PartialEq, Deserialize)]
enum Mood {
    Calm,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Motor {
    watts: u32,
}

#[test]
fn objects_are_where_the_editor_shows_them() {
    let level = level(&map(8, 8, THINGS));
    let lift = level.one("lift").unwrap();
    assert_eq!(
        [lift.centre(), lift.size(), lift.feet()],
        [dvec2(2.0, 5.75), dvec2(2.0, 0.5), dvec2(2.0, 5.5)]
    );
    assert_eq!(
        lift.wall().unwrap(),
        Wall::from_faces([[dvec2(1.0, 6.0), dvec2(3.0, 6.0)]]).one_way(DVec2::Y)
    );
    assert_eq!(level.linked(lift, "goal").unwrap().centre(), dvec2(2.0, 7.5));
    assert_eq!(level.one("way").unwrap().points(), [dvec2(1.0, 7.0), dvec2(3.0, 8.0)]);

    let coins: Vec<_> = level.all("Coin").collect();
    // A tile object is turned clockwise about its bottom left corner.
    assert!(coins[0].centre().abs_diff_eq(dvec2(3.5, 3.0), 1e-12));
    assert_eq!((coins[0].angle(), coins[0].get::<u8>("worth").unwrap()), (-FRAC_PI_2, 5));
    assert_eq!(coins[1].points().len(), 24);
    for point in coins[1].points() {
        assert!((((point - dvec2(1.0, 7.5)) / dvec2(1.0, 0.5)).length() - 1.0).abs() < 1e-12);
    }

    let in_pixels = loader(&map(8, 8, THINGS)).pixels_per_unit(1.0).embedded("cave.tmx").unwrap();
    assert_eq!(
        [in_pixels.corners()[1], in_pixels.one("top").unwrap().centre()],
        [dvec2(32.0, 32.0), dvec2(8.0, 30.0)]
    );
}

#[test]
fn properties_have_types() {
    let level = level(&map(8, 8, THINGS));
    let lift = level.one("north").unwrap();
    assert_eq!(
        [lift.get::<f64>("speed").unwrap(), lift.get("Stops").unwrap(), lift.get_or("load", 7.0).unwrap()],
        [0.1, 3.0, 7.0]
    );
    assert_eq!(lift.get::<Colour>("paint").unwrap().to_premultiplied(), [128, 0, 0, 128]);
    assert_eq!(lift.get_or("trim", Colour::WHITE).unwrap(), Colour::WHITE);
    assert_eq!(lift.get::<String>("sign").unwrap(), "Up & <down>\nall day");
    assert_eq!((lift.get("mood").unwrap(), lift.get("motor").unwrap()), (Mood::Calm, Motor { watts: 9 }));
}

#[test]
fn errors_name_the_map_and_the_object() {
    let level = level(&map(8, 8, THINGS));
    let lift = level.one("lift").unwrap();
    let owner = r#"cave.tmx: lift object 1 "north" in layer "things": "#;
    for (error, cause) in [
        (lift.get::<f64>("load").unwrap_err(), r#"it needs the property "load""#),
        (
            lift.get_or("mood", 1.0).unwrap_err(),
            r#"its property "mood" is wrong: invalid type: string "Calm", expected f64"#,
        ),
        (level.linked(lift, "spare").unwrap_err(), r#"it needs the property "spare""#),
        (lift.error("it is too slow"), "it is too slow"),
    ] {
        assert_eq!(error.to_string(), format!("{owner}{cause}"));
    }
    let top = level.one("top").unwrap();
    for (error, words) in [
        (
            level.one("coin").unwrap_err(),
            r#"object 4 in layer "things": there must be one "coin", and object 3"#,
        ),
        (level.one("hero").unwrap_err(), r#"no object whose class or name is "hero""#),
        (level.layer("sky").unwrap_err(), r#"no layer "sky", only ["things"]"#),
        (top.area().unwrap_err(), r#""top" in layer "things": it has no inside"#),
        (top.wall().unwrap_err(), "no edge"),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn painted_tiles_can_become_objects() {
    let map = map(3, 2, &layer(3, &[0, 6, 1, 6, 0, 0], ""));
    let class_at =
        |level: &Level, x, y| level.layers()[0].tile_at(dvec2(x, y)).map(|tile| tile.class().to_owned());
    assert_eq!(class_at(&level(&map), 1.5, 1.5).as_deref(), Some("coin"));
    assert_eq!(class_at(&level(&map), 3.5, 1.5), None);

    let level = loader(&map).objects_from_tiles("coin").embedded("cave.tmx").unwrap();
    let coins: Vec<(DVec2, u32)> =
        level.all("coin").map(|coin| (coin.centre(), coin.get("worth").unwrap())).collect();
    assert_eq!(coins, [(dvec2(1.5, 1.5), 5), (dvec2(0.5, 0.5), 5)]);
    assert_eq!([class_at(&level, 1.5, 1.5), class_at(&level, 2.5, 1.5)], [None, Some(String::new())]);
}

#[test]
fn files_and_embedded_bytes_give_the_same_level() {
    let template = r#"<template><tileset firstgid="1" source="./rock.tsx"/><object type="gem" gid="6" width="4" height="4"/></template>"#;
    let objects =
        r#"<objectgroup><object id="1" template="..\art\gem.tx" class="ruby" x="4" y="4"/></objectgroup>"#;
    let cave = map(2, 1, &(layer(2, &[2, 0], "") + objects)).replace("rock.tsx", "../art/rock.tsx");
    let in_utf16: Vec<u8> =
        format!("\u{feff}{}", cave.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir(path("maps")).unwrap();
    std::fs::create_dir(path("art")).unwrap();
    sheet().save(path("art/rock.png")).unwrap();
    let png = std::fs::read(path("art/rock.png")).unwrap();
    let files: [(&str, &[u8]); 4] = [
        ("maps/cave.tmx", &in_utf16),
        ("art/rock.tsx", TILESET.as_bytes()),
        ("art/gem.tx", template.as_bytes()),
        ("art/rock.png", &png),
    ];
    for (name, bytes) in files {
        std::fs::write(path(name), bytes).unwrap();
    }

    let from_files = Level::load(path("maps/cave.tmx")).unwrap();
    std::fs::remove_file(path("art/rock.png")).unwrap();
    let mixed = Loader::new().file("../art/rock.png", &png).load(path("maps/cave.tmx")).unwrap();
    for level in [from_files, mixed, Level::embedded(&files).unwrap()] {
        let ruby = level.one("ruby").unwrap();
        assert_eq!((ruby.centre(), ruby.get::<u32>("worth").unwrap()), (dvec2(1.5, 0.5), 5));
        assert_eq!(level.walls()[0].faces().count(), 4);
    }

    assert!(Level::load(path("maps/cave.tmx")).unwrap_err().to_string().contains("rock.png: "));
    assert!(
        Level::embedded(&files[..3]).unwrap_err().to_string().starts_with("art/rock.png: it is not among")
    );
    let on_disk = Loader::new().embedded(path("maps/cave.tmx").to_str().unwrap());
    assert!(on_disk.unwrap_err().to_string().contains("not among the embedded files"));
}
