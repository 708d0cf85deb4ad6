//! The walls of a level.

use desk_game::paths::TileMap;
use desk_game::space::Wall;
use desk_game::{DVec2, Random, dvec2};

use super::{FLIPPED, MIRRORED, TRANSPOSED, flag, layer, level, level_of_tiles, map};
use crate::support::needs;

/// The faces in one order, each from its lesser end, in quarters of a unit. That is the map's pixels, with y up.
fn faces(wall: &Wall) -> Vec<[[i32; 2]; 2]> {
    let ordered = |face: [DVec2; 2]| {
        let [a, b] = face.map(|end| (end * 4.0).round().as_ivec2().to_array());
        [a.min(b), a.max(b)]
    };
    let mut faces: Vec<_> = wall.faces().map(ordered).collect();
    faces.sort();
    faces
}

fn polygon(corners: &[(i32, i32)]) -> Vec<[[i32; 2]; 2]> {
    faces(&Wall::polygon(corners.iter().map(|&(x, y)| dvec2(x.into(), y.into()) / 4.0)))
}

#[test]
fn solid_tiles_give_the_faces_that_a_tile_map_gives() {
    for seed in 0..needs::seeds(30) {
        let mut random = Random::new(seed);
        let cells: Vec<u32> = (0..63).map(|_| random.draw(0..3)).collect();
        // Outside a tile map all is blocked, so there the open tiles stand for the solid ones.
        let twin = TileMap::from_fn(9, 7, |cell| cells[(cell.y * 9 + cell.x) as usize] == 2).unwrap();
        let expected = faces(&Wall::from_tiles(&twin, dvec2(0.0, 7.0), dvec2(1.0, -1.0)));
        assert_eq!(faces(&level_of_tiles(9, &cells).walls()[0]), expected, "seed {seed}");
    }
}

#[test]
fn a_hill_of_slopes_and_half_tiles_is_one_outline() {
    let down = 3 | MIRRORED;
    let cells = [[0, 0, 3, 2, down, 0, 0], [0, 3, 2, 2, 2, 5, 5], [2; 7]];
    let walls = level_of_tiles(7, cells.as_flattened()).walls();
    let outline = [(0, 0), (0, 4), (4, 4), (12, 12), (16, 12), (20, 8), (20, 6), (28, 6), (28, 0)];
    assert_eq!((walls.len(), faces(&walls[0])), (1, polygon(&outline)));
}

#[test]
fn shapes_flip_with_their_tile() {
    for (flips, corners) in [
        (FLIPPED, [(0, 2), (0, 4), (4, 4), (4, 2)]),
        (TRANSPOSED, [(2, 0), (2, 4), (4, 4), (4, 0)]),
        (TRANSPOSED | MIRRORED, [(0, 0), (0, 4), (2, 4), (2, 0)]),
    ] {
        assert_eq!(faces(&level_of_tiles(1, &[5 | flips]).walls()[0]), polygon(&corners));
    }
}

#[test]
fn a_shape_can_come_from_a_template() {
    let tileset = super::TILESET.replace(r#"x="0" y="2" width="4" height="2""#, r#"template="post.tx""#);
    let post = r#"<template><object width="1" height="4"/></template>"#;
    let loader =
        super::loader(&map(1, 1, &layer(1, &[5], ""))).file("rock.tsx", tileset).file("post.tx", post);
    assert_eq!(
        faces(&loader.embedded("cave.tmx").unwrap().walls()[0]),
        polygon(&[(0, 0), (0, 4), (1, 4), (1, 0)])
    );
}

#[test]
fn shelves_are_only_their_tops() {
    let walls = level_of_tiles(4, &[4, 4, 4, 0, 0, 4, 0, 0]).walls();
    let tops = [[dvec2(0.0, 2.0), dvec2(3.0, 2.0)], [dvec2(1.0, 1.0), dvec2(2.0, 1.0)]];
    assert_eq!(walls, [Wall::from_faces(tops).one_way(DVec2::Y)]);

    let slope = level(&map(1, 1, &layer(1, &[3], &flag("one_way", true)))).walls();
    assert_eq!(slope, [Wall::from_faces([[DVec2::ZERO, DVec2::ONE]]).one_way(DVec2::Y)]);
}

#[test]
fn layers_and_groups_say_what_is_solid() {
    let walls = |contents: String| level(&map(3, 1, &contents)).walls();
    let first_two = polygon(&[(0, 0), (0, 4), (8, 4), (8, 0)]);
    let plain = layer(3, &[1, 1, 8], "");
    assert!(walls(plain.clone()).is_empty());
    assert_eq!(faces(&walls(layer(3, &[1, 1, 8], &flag("Solid", true)))[0]), first_two);
    assert_eq!(
        faces(&walls(format!(r#"<group visible="0">{}{plain}</group>"#, flag("solid", true)))[0]),
        first_two
    );
    assert_eq!(faces(&level(&map(3, 1, &plain)).layer("Ground").unwrap().walls().unwrap()[0]), first_two);
    assert_eq!(faces(&walls(layer(3, &[2, 0, 0], "") + &layer(3, &[0, 2, 0], ""))[0]), first_two);

    let solid = layer(3, &[2, 3, 4], "");
    assert!(walls(layer(3, &[2, 3, 4], &flag("solid", false))).is_empty());
    assert!(walls(format!(r#"<group parallaxx="0.5">{solid}</group>"#)).is_empty());
}

#[test]
fn objects_are_solid_and_merge_with_tiles() {
    let solid = flag("solid", true);
    let objects = format!(
        r#"<objectgroup offsetx="4">
         <object id="1" x="0" y="4" width="8" height="4">{solid}</object>
         <object id="2" x="8" y="8" gid="{}"/>
         <object id="3" x="0" y="0" width="2" height="2"/>
         <object id="4" type="lift" x="0" y="0" width="2" height="2">{solid}</object>
        </objectgroup>"#,
        3 | MIRRORED
    );
    let walls = level(&map(4, 2, &(layer(4, &[0, 0, 0, 0, 2, 0, 0, 0], "") + &objects))).walls();
    assert_eq!(faces(&walls[0]), polygon(&[(0, 0), (0, 4), (12, 4), (16, 0)]));

    let line = format!(
        r#"<objectgroup>{solid}<object id="1" x="0" y="4"><polyline points="0,0 2,0 2,0 8,0 12,-4"/></object></objectgroup>"#
    );
    assert_eq!(faces(&level(&map(4, 2, &line)).walls()[0]), [[[0, 4], [8, 4]], [[8, 4], [12, 8]]]);
}
