//! Sprites' sizes, flips and pivots, and tiles with no seams.

use std::f64::consts::{FRAC_PI_2, PI};
use std::time::Duration;

use desk_game::draw::{
    Animation, Camera, Canvas, Colour, Font, Grid, Image, Particles, Picture, Sprite, Text,
};
use desk_game::{DVec2, Random, dvec2, ivec2};

use super::{BLUE, GREEN, RED, differences, drawn, inked};
use crate::support::needs;

const WHITE: Colour = Colour::WHITE;

/// Red and green above blue and white.
fn quarters() -> Sprite {
    Sprite::new(Image::from_fn(2, 2, |x, y| [[RED, GREEN], [BLUE, WHITE]][y as usize][x as usize]).unwrap())
        .crisp()
}

/// A green tile of 16 pixels, with red all round it on its sheet.
fn green_among_red() -> Sprite {
    let sheet = Image::from_fn(48, 48, |x, y| if (x / 16, y / 16) == (1, 1) { GREEN } else { RED }).unwrap();
    Sprite::new(sheet).part(16, 16, 16, 16).unwrap()
}

#[test]
fn a_sprite_is_sized_flipped_tinted_and_turned_about_its_pivot() {
    let by_corner = quarters().pivot(0.0, 0.0);
    for (sprite, bounds, colours) in [
        (quarters(), [30, 40, 69, 59], [RED, GREEN, BLUE]),
        (
            quarters().tinted(Colour::hex(0xff00ff)).mirrored().flipped(),
            [30, 40, 69, 59],
            [Colour::hex(0xff00ff), BLUE, Colour::BLACK],
        ),
        (quarters().pivot(0.5, 1.0), [30, 30, 69, 49], [RED, GREEN, BLUE]),
        (by_corner.clone(), [50, 50, 89, 69], [RED, GREEN, BLUE]),
        (by_corner.mirrored_if(true), [10, 50, 49, 69], [GREEN, RED, WHITE]),
        (by_corner.flipped(), [50, 30, 89, 49], [BLUE, WHITE, RED]),
        (by_corner.turned(FRAC_PI_2), [30, 50, 49, 89], [BLUE, RED, WHITE]),
        (by_corner.turned(PI), [10, 30, 49, 49], [WHITE, BLUE, GREEN]),
    ] {
        let image =
            drawn(100, 100, |canvas| canvas.sprite_sized(&sprite, dvec2(50.0, 50.0), dvec2(40.0, 20.0)));
        let [left, top, right, bottom] = bounds;
        assert_eq!(inked(&image), bounds, "{sprite:?}");
        assert_eq!(
            [(left, top), (right, top), (left, bottom)].map(|(x, y)| image.pixel(x, y).unwrap()),
            colours
        );
    }

    // With y up, the feet are still at the bottom, and a turn is to the left.
    let image = drawn(100, 100, |canvas| {
        canvas.look(Camera::around(DVec2::ZERO, DVec2::splat(10.0)));
        canvas.sprite(&quarters().pivot(0.5, 1.0).turned(FRAC_PI_2), DVec2::ZERO, 2.0);
    });
    assert_eq!((inked(&image), image.pixel(30, 40)), ([30, 40, 49, 59], Some(GREEN)));
}

#[test]
fn a_part_must_lie_on_its_sheet() {
    for (x, width) in [(0, 0), (1, 2), (u32::MAX, 2)] {
        assert!(quarters().part(x, 0, width, 1).unwrap_err().to_string().contains("2 x 2"));
    }
}

#[test]
fn frames_can_have_lengths_of_their_own() {
    let frames = quarters().cut(2, 2).unwrap();
    let animation =
        Animation::timed(frames.iter().cloned().zip([10, 0, 30, 5].map(Duration::from_millis))).unwrap();
    for (millis, frame) in [(9, 0), (10, 2), (39, 2), (40, 3), (45, 0)] {
        assert_eq!(animation.looped(Duration::from_millis(millis)), &frames[frame]);
    }
    assert!(animation.once(Duration::from_millis(45)).is_none());
    assert!(Animation::timed([(quarters(), Duration::ZERO)]).is_err());
}

/// Pictures that half-clear green tiles fill, in each way of drawing them and at many zooms. A gap would show as
/// black, an overlap as brighter green, and a neighbour on the sheet as red.
fn tiled_pictures(count: u64) -> Vec<Picture> {
    let smooth = green_among_red().tinted(WHITE.faded(0.5));
    let crisp = smooth.crisp();
    let mut pictures = Vec::new();
    for seed in 0..count {
        let mut random = Random::new(seed);
        // Many edges lie exactly on pixels' centres when the numbers are round.
        let is_round = seed % 2 == 0;
        let tidy = |number: f64| if is_round { (number * 2.0).ceil() / 2.0 } else { number };
        let pixels_a_tile = tidy(random.draw(0.8_f64..6.0).powi(2));
        let far = if seed % 5 == 0 { 1e6 } else { 0.0 };
        let centre = dvec2(tidy(random.draw(90.0..110.0)), tidy(random.draw(90.0..110.0))) + far;

        let mut canvas = Canvas::new(61, 40);
        canvas.look(Camera::around(centre, dvec2(61.0, 40.0) / pixels_a_tile));
        let grid = Grid::new(DVec2::splat(far), DVec2::ONE, 200, 200);
        match seed % 3 {
            0 => canvas.tiles(&grid, |_| Some(&smooth)),
            1 => canvas.tiles(&grid, |_| Some(&crisp)),
            _ => {
                for index in 0..120 * 120 {
                    let centre = ivec2(40 + index % 120, 40 + index / 120).as_dvec2() + 0.5 + far;
                    canvas.sprite(&crisp.turned(f64::from(index % 7) * FRAC_PI_2), centre, 1.0);
                }
            }
        }
        pictures.push(canvas.finish());
    }
    pictures
}

fn assert_seamless(image: &Image, seed: usize) {
    for colour in image.pixels() {
        assert!(matches!(colour.to_premultiplied(), [0, 127..=129, 0, 255]), "seed {seed}: {colour:?}");
    }
}

#[test]
fn tiles_and_crisp_sprites_have_no_seams_at_any_zoom() {
    for (seed, picture) in tiled_pictures(needs::seeds(120)).iter().enumerate() {
        assert_seamless(&picture.render(None).unwrap(), seed);
    }
}

#[test]
fn tiles_and_crisp_sprites_have_no_seams_on_the_gpu() {
    let Some(gpu) = needs::gpu() else { return };
    for (seed, picture) in tiled_pictures(needs::seeds(18)).iter().enumerate() {
        assert_seamless(&picture.render(Some(&gpu)).unwrap(), seed);
    }
}

#[test]
fn the_gpu_picks_the_same_texels_and_draws_the_same_letters_and_particles() {
    let Some(gpu) = needs::gpu() else { return };
    let mut random = Random::new(1);
    let noise = Sprite::new(Image::from_fn(64, 64, |_, _| Colour::hex(random.draw(0..1 << 24))).unwrap());
    let tiles = noise.crisp().cut(4, 4).unwrap();

    let mut canvas = Canvas::new(400, 300);
    // At most of these sizes, some pixels' centres lie exactly between two texels.
    for (row, size) in (0..).zip([8.0, 12.0, 16.0, 24.0, 40.0, 23.7]) {
        let grid = Grid::new(dvec2(0.3, 45.0 * f64::from(row)), DVec2::splat(size), 16, 1);
        let turned = |(turns, tile): (i32, &Sprite)| {
            tile.mirrored_if(turns % 3 == 0).turned(f64::from(turns) * FRAC_PI_2)
        };
        let tiles: Vec<Sprite> = (0..).zip(&tiles).map(turned).collect();
        canvas.tiles(&grid, |cell| tiles.get(cell.x as usize));
    }
    let font = Font::from_bytes(epaint_default_fonts::UBUNTU_LIGHT).unwrap();
    canvas.text(
        "Wrapped words in a font of our own",
        dvec2(220.0, 5.0),
        Text::new(WHITE).font(font).size(21.0).wrap(170.0),
    );
    let sparks = Particles::burst(50).speed(20.0, 90.0).size(6.0, 2.0).squares();
    canvas.particles(&sparks, dvec2(300.0, 110.0), Duration::from_millis(400), 3);

    let picture = canvas.finish();
    let by_cpu = picture.render(None).unwrap();
    assert!(by_cpu.pixels().filter(|&colour| colour != Colour::BLACK).count() > 35_000);
    assert_eq!(differences(&picture.render(Some(&gpu)).unwrap(), &by_cpu), 0);
}

#[test]
fn a_tile_layer_costs_what_is_in_view() {
    let sprite = quarters();
    let asked = |side: u32, seen: f64| {
        let mut canvas = Canvas::new(80, 40);
        canvas.look(Camera::around(DVec2::splat(f64::from(side) / 2.0 + 0.5), dvec2(seen, seen / 2.0)));
        let mut count = 0;
        canvas.tiles(&Grid::new(DVec2::ZERO, DVec2::ONE, side, side), |_| {
            count += 1;
            Some(&sprite)
        });
        count
    };
    assert_eq!([asked(100, 8.0), asked(2_000_000_000, 8.0)], [9 * 5; 2]);
    assert_eq!(asked(2_000_000_000, 1e9), 80 * 40);
    assert_eq!([asked(100, 0.0), asked(100, f64::NAN), asked(0, 8.0)], [0; 3]);
}

#[test]
fn a_tile_layer_shows_what_drawing_every_tile_shows() {
    let tiles = quarters().cut(2, 2).unwrap();
    for seed in 0..needs::seeds(40) {
        let mut random = Random::new(seed);
        let sign = if seed % 2 == 0 { 1.0 } else { -1.0 };
        let cell = dvec2(random.draw(0.4..9.0), sign * random.draw(0.4..9.0));
        let grid = Grid::new(dvec2(random.draw(-20.0..20.0), 20.0 - sign * 15.0), cell, 30, 20);
        let tile_of = |x: i32, y: i32| &tiles[(x * 7 + y * y) as usize % 4];
        let plainly = drawn(60, 40, |canvas| {
            for index in 0..600 {
                canvas.tile(tile_of(index % 30, index / 30), grid.corners(ivec2(index % 30, index / 30)));
            }
        });
        let quickly = drawn(60, 40, |canvas| canvas.tiles(&grid, |cell| Some(tile_of(cell.x, cell.y))));
        assert!(plainly == quickly, "seed {seed}");
    }
}
