//! Fields in pictures: they cost what the screen shows, and show the values of their own frame.

use desk_game::draw::{Camera, Canvas, Colour, Field, Image, Picture};
use desk_game::wave::{Region, Wave};
use desk_game::{DVec2, Filter, Gpu, Pool, dvec2, ivec2};

use super::signals::{around, backends, peak, relative_error, start};
use crate::support::needs;

const COLOURS: [Colour; 2] = [Colour::hex(0xff0000), Colour::hex(0x0000ff)];

fn largest_channel_difference(a: &Image, b: &Image) -> u8 {
    let channels = |image: &Image| image.pixels().flat_map(Colour::to_premultiplied).collect::<Vec<_>>();
    channels(a).into_iter().zip(channels(b)).map(|(a, b)| a.abs_diff(b)).max().unwrap()
}

/// A smooth pattern on the unit square, which is the same under no flip.
fn pattern(at: DVec2) -> f64 {
    (9.0 * at.x + 1.0).sin() * (7.0 * at.y + 0.3).cos()
}

/// What a picture of the pattern should show at a point of the unit square, at a level of 1.
fn expected_colour(at: DVec2) -> Colour {
    let value = pattern(at);
    let colour = if value > 0.0 { COLOURS[0] } else { COLOURS[1] };
    Colour::BLACK.mix(colour, value * value / (value * value + 1.0))
}

#[test]
fn a_reduced_field_shows_each_value_in_its_place_however_it_is_flipped_or_zoomed() {
    let size = dvec2(1500.0, 1100.0);
    let cells = Region::new(ivec2(0, 0), 1500, 1100).cells();
    let values = cells.map(|cell| pattern((cell.as_dvec2() + 0.5) / size) as f32).collect();
    let on_host = Field::new(values, 1500).unwrap();
    let gpu = needs::gpu();
    let mut fields = vec![on_host.clone()];
    fields.extend(gpu.as_ref().map(|gpu| on_host.upload(gpu).unwrap()));

    for [first, last] in [
        [dvec2(0.0, 0.0), dvec2(120.0, 90.0)],
        [dvec2(120.0, 0.0), dvec2(0.0, 90.0)],
        [dvec2(-70.0, 300.0), dvec2(333.0, -41.0)],
        [dvec2(-2000.0, -1000.0), dvec2(2500.0, 4000.0)],
    ] {
        let point_of = |x, y| (dvec2(f64::from(x), f64::from(y)) + 0.5 - first) / (last - first);
        let expected = Image::from_fn(120, 90, |x, y| expected_colour(point_of(x, y))).unwrap();
        for field in &fields {
            let mut canvas = Canvas::new(120, 90);
            canvas.field(field, [first, last], 1.0, COLOURS);
            let picture = canvas.finish();
            for renderer in [None, gpu.as_ref()] {
                let difference = largest_channel_difference(&picture.render(renderer).unwrap(), &expected);
                // At the far edge, the last sample stands for up to one pixel beyond it.
                assert!(difference <= 9, "off by {difference} from {first} to {last}");
            }
        }
    }
}

fn picture_of(field: &Field) -> Picture {
    let mut canvas = Canvas::new(64, 64);
    canvas.look(Camera::showing(DVec2::ZERO, DVec2::ONE));
    canvas.field(field, [DVec2::ZERO, DVec2::ONE], 0.02, COLOURS);
    canvas.finish()
}

#[test]
fn recording_and_drawing_a_wave_take_memory_for_the_screen_and_not_for_the_domain() {
    let wave = Wave::builder(Region::square(4096)).build().unwrap();
    // The second asks for every cell, and leaves the reduction to the canvas.
    let whole = wave.field(wave.domain(), 4096).unwrap();
    let memory = allocation_counter::measure(|| {
        for field in [&wave.field(wave.domain(), 64).unwrap(), &whole] {
            picture_of(field).render(None).unwrap();
        }
    });
    assert!(memory.bytes_total < 30 * 64 * 64, "{} bytes", memory.bytes_total);
}

#[test]
fn both_back_ends_reduce_a_wave_to_the_same_values_and_so_to_the_same_glow() {
    let [cpu, gpu] = &backends(Wave::builder(around(100)))[..] else { return };
    let glow = Filter::gaussian(2.0, 4).unwrap().rectified();
    let [on_cpu, on_gpu] = [cpu, gpu].map(|builder| {
        let mut wave = start(builder.clone(), 30.0, &[]);
        wave.advance(70);
        let field = wave.field(Region::new(ivec2(-41, -70), 88, 109), 30).unwrap();
        assert_eq!(field.size(), [30, 30]);
        glow.apply(&field, &Pool::new(1)).unwrap().to_vec().unwrap()
    });
    assert!(peak(&on_cpu) > 0.005);
    assert!(relative_error(&on_gpu, &on_cpu) < 1e-4);
}

#[test]
fn a_picture_shows_the_wave_of_its_own_frame_however_late_and_wherever_it_is_drawn() {
    for builder in backends(Wave::builder(around(64))) {
        let mut wave = start(builder, 30.0, &[]);
        let mut frames = Vec::new();
        for _ in 0..4 {
            wave.advance(20);
            let picture = picture_of(&wave.field(wave.domain(), 64).unwrap());
            let at_once = picture_of(&Field::new(wave.values(), 64).unwrap()).render(None).unwrap();
            frames.push((picture, at_once));
        }
        wave.set_domain(around(32)).unwrap();
        wave.advance(20);

        // This device is not the wave's, as when only another adapter can present to the window.
        let other_gpu = Gpu::open().ok();
        for (picture, at_once) in &frames {
            assert!(picture.render(None).unwrap() == *at_once);
            assert!(largest_channel_difference(&picture.render(other_gpu.as_ref()).unwrap(), at_once) <= 4);
        }
        let [.., (_, earlier), (_, later)] = &frames[..] else { unreachable!() };
        assert!(largest_channel_difference(earlier, later) > 100);
    }
}
