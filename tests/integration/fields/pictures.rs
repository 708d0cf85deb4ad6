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

/// The pixels that a red shape covers.
fn area(draw: impl FnOnce(&mut Canvas)) -> f64 {
    drawn(draw).pixels().map(|colour| f64::from(colour.to_premultiplied()[0]) / 255.0).sum()
}

/// Four sprites of 2 x 1 pixels: red, green, blue and clear.
fn sheet() -> Image {
    Image::from_fn(4, 2, |x, y| [[RED, GREEN], [BLUE, Colour::CLEAR]][y as usize][x as usize / 2]).unwrap()
}

#[test]
fn shapes_cover_their_true_area() {
    let at = dvec2(50.3, 40.1);
    let letter_l = [(10, 10), (60, 10), (60, 30), (30, 30), (30, 70), (10, 70)];
    let letter_l = letter_l.map(|(x, y)| ivec2(x, y).as_dvec2());
    for (found, expected) in [
        (area(|canvas| canvas.circle(at, 20.0, RED)), PI * 400.0),
        (area(|canvas| canvas.ring(at, 20.0, 4.0, RED)), PI * 160.0),
        (area(|canvas| canvas.glow(at, 30.0, RED)), PI * 900.0 / 6.0),
        (area(|canvas| canvas.line(at, at + dvec2(30.0, -16.0), 6.0, RED)), 34.0 * 6.0 + PI * 9.0),
        (area(|canvas| canvas.line(dvec2(-1e12, 40.0), dvec2(1e12, 40.0), 2.0, RED)), 200.0),
        (area(|canvas| canvas.rect(at, dvec2(1e30, -1e30), RED)), 49.7 * 40.1),
        (area(|canvas| canvas.turned_rect(at, dvec2(40.0, 10.0), 1.0, RED)), 400.0),
        (area(|canvas| canvas.polygon(&letter_l, RED.faded(0.2))), 1800.0 * 0.2),
    ] {
        assert!((found / expected - 1.0).abs() < 0.01, "{found} is not {expected}");
    }
}

#[test]
fn a_camera_keeps_units_square_far_from_zero_and_can_be_inverted() {
    let mut canvas = Canvas::dense(200, 160, 2.0);
    let far = DVec2::splat(1e9);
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
    let mut canvas = Canvas::new(100, 80);
    let nan = DVec2::NAN;
    let at = dvec2(9.0, 9.0);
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
    let text = "Mgλя\nÉq_|";
    let style = Text::new(RED).size(20.0).anchor(1.0, 1.0);
    let bottom_right = dvec2(90.0, 70.0);
    let top_left = bottom_right - style.measure(text);
    let image = drawn(|canvas| canvas.text(text, bottom_right, style));
    let mut inked = 0;
    for (pixel, colour) in Region::new(ivec2(0, 0), 100, 80).cells().zip(image.pixels()) {
        if colour != Colour::BLACK {
            let pixel = pixel.as_dvec2();
            assert!(pixel.cmpge(top_left - 1.0).all() && pixel.cmple(bottom_right).all(), "{pixel}");
            inked += 1;
        }
    }
    assert!(inked > 400);
}

#[test]
fn a_sheet_survives_a_png_file_and_animates_as_a_function_of_time() {
    let folder = tempfile::tempdir().unwrap();
    sheet().save(folder.path().join("sheet.png")).unwrap();
    let cells = Sprite::new(Image::load(folder.path().join("sheet.png")).unwrap()).cut(2, 2).unwrap();
    let walk = Animation::new(cells, Duration::from_millis(100)).unwrap();
    for (millis, colour) in [(99, RED), (100, GREEN), (250, BLUE), (399, Colour::BLACK), (400, RED)] {
        let sprite = walk.looped(Duration::from_millis(millis));
        let image = drawn(|canvas| canvas.sprite(sprite, dvec2(50.0, 40.0), 40.0));
        assert_eq!(
            [image.pixel(30, 30), image.pixel(69, 49), image.pixel(70, 49)],
            [colour, colour, Colour::BLACK].map(Some)
        );
    }
    assert!(walk.once(Duration::from_millis(400)).is_none());
    assert!(Sprite::new(sheet()).cut(3, 0).is_err());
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

/// Twenty shapes of each kind, in and around the square from 0 to 100.
fn draw_random_shapes(canvas: &mut Canvas) {
    let mut random = Random::new(5);
    for index in 0..180 {
        let [a, b, c] = [(); 3].map(|()| dvec2(random.draw(-20.0..120.0), random.draw(-5.0..105.0)));
        let size = random.draw(0.1..9.0);
        let colour = Colour::hex(random.draw(0..1 << 24)).faded(random.draw(0.1..0.6));
        match index % 9 {
            0 => canvas.circle(a, size, colour),
            1 => canvas.ring(a, size, size / 4.0, colour),
            2 => canvas.glow(a, 2.0 * size, colour.light()),
            3 => canvas.line(a, b, size / 4.0, colour),
            4 => canvas.turned_rect(a, dvec2(size, 7.0), b.x, colour),
            5 => canvas.text("DESK", a, Text::new(Colour::WHITE).size(2.0 * size)),
            6 => canvas.sprite(&Sprite::new(sheet()).turned(b.x).mirrored().tinted(colour), a, 2.0 * size),
            7 => canvas.polygon(&[a, a.lerp(b, 0.2), a.lerp(c, 0.2)], colour),
            _ => {
                let corners = [a, a + 9.0, a - dvec2(9.0, 0.0)];
                let vertices = corners.map(|at| Vertex::new(at, colour).texel((at - a) / 4.0 + 2.0));
                canvas.triangle(vertices, Some(&sheet()));
            }
        }
    }
}

#[test]
fn the_gpu_draws_what_the_cpu_draws() {
    let Some(gpu) = needs::gpu() else { return };
    let mut wave = Wave::builder(Region::square(90)).gpu(gpu.clone()).backend(Backend::Gpu).build().unwrap();
    wave.add_pulse(Pulse::ricker(ivec2(30, 50), Time::ZERO, 20.0)).unwrap();
    wave.advance(90);
    let on_gpu = wave.field(Region::square(80), 90).unwrap();
    let on_host = Field::new((0..12).map(|value| value as f32 - 5.0).collect(), 4).unwrap();

    let background = Colour::hex(0x203040);
    let mut canvas = Canvas::dense(333, 251, 1.5);
    canvas.background(background);
    canvas.look(Camera::showing(dvec2(0.0, 100.0), dvec2(100.0, 0.0)));
    canvas.field(&on_gpu, [dvec2(0.0, 100.0), dvec2(90.0, 10.0)], 0.02, [RED, BLUE.light()]);
    canvas.field(&on_host, [dvec2(110.0, 0.0), dvec2(80.0, 30.0)], 2.0, [GREEN, RED]);
    draw_random_shapes(&mut canvas);
    let picture = canvas.finish();

    let by_gpu = picture.render(Some(&gpu)).unwrap();
    let by_cpu = picture.render(None).unwrap();
    assert!(by_cpu.pixels().filter(|&colour| colour != background).count() > 30_000);
    let differs = |(a, b): &(Colour, Colour)| {
        a.to_premultiplied().iter().zip(b.to_premultiplied()).any(|(a, b)| a.abs_diff(b) > 4)
    };
    assert!(by_gpu.pixels().zip(by_cpu.pixels()).filter(differs).count() < 10);
}
