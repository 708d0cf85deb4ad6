//! The renderer against geometry, and the GPU against its twin.

use std::f64::consts::PI;
use std::time::Duration;

use desk_game::draw::{Animation, Camera, Canvas, Colour, Field, Image, Sprite, Text, Vertex};
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, DVec2, Random, Time, dvec2, ivec2};

use crate::support::needs;

const RED: Colour = Colour::hex(0xff0000);
const GREEN: Colour = Colour::hex(0x00ff00);
const BLUE: Colour = Colour::hex(0x0000ff);

fn drawn(draw: impl FnOnce(&mut Canvas)) -> Image {
    let mut canvas = Canvas::new(100, 80);
    draw(&mut canvas);
    canvas.finish().render(None).unwrap()
}

fn area(draw: impl FnOnce(&mut Canvas)) -> f64 {
    drawn(draw).pixels().map(|colour| f64::from(colour.to_premultiplied()[0]) / 255.0).sum()
}

fn sheet() -> Image {
    Image::from_fn(4, 2, |x, y| [[RED, GREEN], [BLUE, Colour::CLEAR]][y as usize][x as usize / 2]).unwrap()
}

#[test]
fn shapes_cover_their_true_area() {
    let (at, ell) = (dvec2(50.3, 40.1), [(10, 10), (60, 10), (60, 30), (30, 30), (30, 70), (10, 70)]);
    let ell = ell.map(|(x, y)| ivec2(x, y).as_dvec2());
    for (found, expected) in [
        (area(|canvas| canvas.circle(at, 20.0, RED)), PI * 400.0),
        (area(|canvas| canvas.ring(at, 20.0, 4.0, RED)), PI * 160.0),
        (area(|canvas| canvas.glow(at, 30.0, RED)), PI * 900.0 / 6.0),
        (area(|canvas| canvas.line(at, at + dvec2(30.0, -16.0), 6.0, RED)), 34.0 * 6.0 + PI * 9.0),
        (area(|canvas| canvas.line(dvec2(-1e12, 40.0), dvec2(1e12, 40.0), 2.0, RED)), 200.0),
        (area(|canvas| canvas.rect(at, dvec2(1e30, -1e30), RED)), 49.7 * 40.1),
        (area(|canvas| canvas.turned_rect(at, dvec2(40.0, 10.0), 1.0, RED)), 400.0),
        (area(|canvas| canvas.polygon(&ell, RED.faded(0.2))), 1800.0 * 0.2),
    ] {
        assert!((found / expected - 1.0).abs() < 0.01, "{found} is not {expected}");
    }
}

#[test]
fn a_camera_keeps_units_square_far_from_zero_and_can_be_inverted() {
    let (mut canvas, far) = (Canvas::dense(200, 160, 2.0), DVec2::splat(1e9));
    assert_eq!(canvas.size(), dvec2(100.0, 80.0));
    canvas.look(Camera::showing(far + dvec2(0.0, 4.0), far + dvec2(10.0, 0.0)));
    canvas.circle(far + dvec2(1.0, 3.0), 0.1, RED);
    canvas.overlay();
    canvas.circle(dvec2(90.0, 70.0), 1.0, GREEN);
    assert_eq!(canvas.locator()(dvec2(20.0, 60.0)), far + dvec2(1.0, 3.0));
    let image = canvas.finish().render(None).unwrap();
    assert_eq!([image.pixel(20, 60), image.pixel(180, 140)], [Some(RED), Some(GREEN)]);
}

#[test]
fn layers_cover_lower_ones_whenever_they_were_drawn_and_a_clip_holds() {
    let image = drawn(|canvas| {
        canvas.layer(1);
        canvas.clip(Some([DVec2::ZERO, dvec2(50.0, 80.0)]));
        canvas.circle(dvec2(50.0, 40.0), 30.0, RED);
        canvas.clip(None);
        canvas.layer(0);
        canvas.circle(dvec2(50.0, 40.0), 30.0, GREEN);
    });
    assert_eq!([image.pixel(49, 40), image.pixel(50, 40)], [Some(RED), Some(GREEN)]);
}

#[test]
fn what_is_not_a_number_or_is_out_of_view_is_left_out() {
    let (mut canvas, nan, at) = (Canvas::new(100, 80), DVec2::NAN, dvec2(9.0, 9.0));
    for (place, size) in [(nan, 5.0), (at, f64::NAN), (at, -1.0), (at + 1e4, 5.0), (DVec2::INFINITY, 5.0)] {
        canvas.circle(place, size, RED);
        canvas.glow(place, size, RED);
        canvas.line(place, place + 1.0, size, RED);
        canvas.sprite(&Sprite::new(sheet()), place, size);
    }
    canvas.rect(at, nan, RED);
    canvas.polygon(&[at, nan, at + 3.0], RED);
    canvas.polygon(&[], RED);
    canvas.text("lost", nan, RED);
    assert_eq!(canvas.finish().shapes(), 0);
}

#[test]
fn text_lies_within_its_measure() {
    let (style, at) = (Text::new(RED).size(20.0).anchor(1.0, 1.0), dvec2(90.0, 70.0));
    let (image, corner) =
        (drawn(|canvas| canvas.text("Mgλя\nÉq_|", at, style)), at - style.measure("Mgλя\nÉq_|"));
    let inked = (0..8000).filter(|index| image.pixel(index % 100, index / 100) != Some(Colour::BLACK));
    let inked: Vec<_> = inked.map(|index| dvec2((index % 100).into(), (index / 100).into())).collect();
    assert!(
        inked.len() > 400
            && inked.iter().all(|pixel| pixel.cmpge(corner - 1.0).all() && pixel.cmple(at).all())
    );
}

#[test]
fn a_sheet_survives_a_png_file_and_animates_as_a_function_of_time() {
    let folder = tempfile::tempdir().unwrap();
    sheet().save(folder.path().join("sheet.png")).unwrap();
    let cells = Sprite::new(Image::load(folder.path().join("sheet.png")).unwrap()).cut(2, 2).unwrap();
    let walk = Animation::new(cells, Duration::from_millis(100)).unwrap();
    for (millis, colour) in [(99, RED), (100, GREEN), (250, BLUE), (399, Colour::BLACK), (400, RED)] {
        let image = drawn(|canvas| {
            canvas.sprite(walk.looped(Duration::from_millis(millis)), dvec2(50.0, 40.0), 40.0)
        });
        assert_eq!(
            [image.pixel(30, 30), image.pixel(69, 49), image.pixel(70, 49)],
            [colour, colour, Colour::BLACK].map(Some)
        );
    }
    assert!(walk.once(Duration::from_millis(400)).is_none() && Sprite::new(sheet()).cut(3, 0).is_err());
}

#[test]
fn every_kind_of_png_reads_alike_and_a_bad_one_is_refused() {
    use png::{BitDepth, ColorType};
    let encode = |side, colour, depth, data: &[u8]| {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, side, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        if colour == ColorType::Indexed {
            encoder.set_palette(vec![0, 0, 0, 255, 255, 255]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        bytes
    };
    for (colour, depth, data) in [
        (ColorType::Grayscale, BitDepth::One, &[0x80][..]),
        (ColorType::Indexed, BitDepth::Two, &[0x40]),
        (ColorType::Grayscale, BitDepth::Sixteen, &[255, 255, 0, 0]),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, &[255, 255, 0, 255]),
        (ColorType::Rgb, BitDepth::Eight, &[255, 255, 255, 0, 0, 0]),
    ] {
        let bytes = encode(2, colour, depth, data);
        assert!(Image::from_png(&bytes).unwrap().pixels().eq([Colour::WHITE, Colour::BLACK]), "{colour:?}");
        assert!(Image::from_png(&bytes[..45]).unwrap_err().to_string().contains("not a whole PNG"));
    }
    let wide = encode(9000, ColorType::Grayscale, BitDepth::Eight, &[0; 9000]);
    assert!(Image::from_png(&wide).unwrap_err().to_string().contains("8192"));
    assert!(Image::load("no-such.png").unwrap_err().to_string().starts_with("no-such.png: "));
}

#[test]
fn the_gpu_draws_what_the_cpu_draws() {
    let Some(gpu) = needs::gpu() else { return };
    let mut wave = Wave::builder(Region::square(90)).gpu(gpu.clone()).backend(Backend::Gpu).build().unwrap();
    wave.add_pulse(Pulse::ricker(ivec2(30, 50), Time::ZERO, 20.0)).unwrap();
    wave.advance(90);
    let (mut canvas, mut random) = (Canvas::dense(333, 251, 1.5), Random::new(5));
    canvas.background(Colour::hex(0x203040));
    canvas.look(Camera::showing(dvec2(0.0, 100.0), dvec2(100.0, 0.0)));
    canvas.field(
        &wave.field(Region::square(80), 90).unwrap(),
        [dvec2(0.0, 100.0), dvec2(90.0, 10.0)],
        0.02,
        [RED, BLUE.light()],
    );
    let ramp = Field::new((0..12).map(|value| value as f32 - 5.0).collect(), 4).unwrap();
    canvas.field(&ramp, [dvec2(110.0, 0.0), dvec2(80.0, 30.0)], 2.0, [GREEN, RED]);
    for index in 0..180 {
        let [a, b, c] = [(); 3].map(|()| dvec2(random.draw(-20.0..120.0), random.draw(-5.0..105.0)));
        let (size, colour) =
            (random.draw(0.1..9.0), Colour::hex(random.draw(0..1 << 24)).faded(random.draw(0.1..0.6)));
        match index % 9 {
            0 => canvas.circle(a, size, colour),
            1 => canvas.ring(a, size, size / 4.0, colour),
            2 => canvas.glow(a, 2.0 * size, colour.light()),
            3 => canvas.line(a, b, size / 4.0, colour),
            4 => canvas.turned_rect(a, dvec2(size, 7.0), b.x, colour),
            5 => canvas.text("DESK", a, Text::new(Colour::WHITE).size(2.0 * size)),
            6 => canvas.sprite(&Sprite::new(sheet()).turned(b.x).mirrored().tinted(colour), a, 2.0 * size),
            7 => canvas.polygon(&[a, a.lerp(b, 0.2), a.lerp(c, 0.2)], colour),
            _ => canvas.triangle(
                [a, a + 9.0, a - dvec2(9.0, 0.0)]
                    .map(|at| Vertex::new(at, colour).texel((at - a) / 4.0 + 2.0)),
                Some(&sheet()),
            ),
        }
    }
    let picture = canvas.finish();
    let [ours, plain] = [Some(&gpu), None].map(|gpu| picture.render(gpu).unwrap());
    assert!(plain.pixels().filter(|colour| *colour != Colour::hex(0x203040)).count() > 30_000);
    let differs = |(a, b): &(Colour, Colour)| {
        a.to_premultiplied().iter().zip(b.to_premultiplied()).any(|(a, b)| a.abs_diff(b) > 4)
    };
    assert!(ours.pixels().zip(plain.pixels()).filter(differs).count() < 10);
}
