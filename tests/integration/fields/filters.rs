//! Separable filters against direct convolution.

use desk_game::draw::Field;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Filter, Pool, Random, Shader, Time, ivec2};

use crate::support::needs;

fn direct(values: &[f32], width: usize, across: &[f32], down: &[f32]) -> Vec<f64> {
    let back = |at: usize, tap: usize, kernel: &[f32], len: usize| {
        (at + kernel.len() / 2).saturating_sub(tap).min(len - 1)
    };
    let cell = |cell: usize| {
        let taps = (0..down.len()).flat_map(|j| (0..across.len()).map(move |i| (i, j)));
        let term = |(i, j): (usize, usize)| {
            let (x, y) =
                (back(cell % width, i, across, width), back(cell / width, j, down, values.len() / width));
            f64::from(across[i]) * f64::from(down[j]) * f64::from(values[y * width + x])
        };
        taps.map(term).sum()
    };
    (0..values.len()).map(cell).collect()
}

fn assert_close(field: Field, right: &[f64]) {
    let (ours, scale) =
        (field.to_vec().unwrap(), right.iter().fold(1e-9, |most, value| value.abs().max(most)));
    assert_eq!(ours.len(), right.len());
    assert!(
        ours.iter().zip(right).all(|(&ours, right)| (f64::from(ours) - right).abs() < 1e-4 * scale),
        "{field:?}"
    );
}

#[test]
fn any_odd_kernel_matches_direct_convolution_on_the_cpu_and_in_both_shaders() {
    let (gpu, mut random) = (needs::gpu(), Random::new(5));
    for (width, height, across, down) in
        [(1, 1, 3, 5), (3, 70, 9, 1), (64, 2, 1, 7), (131, 45, 17, 3), (77, 90, 71, 33), (700, 300, 9, 5)]
    {
        let [values, across, down] = [width * height, across, down]
            .map(|len| (0..len).map(|_| random.draw(-1.0..1.0)).collect::<Vec<f32>>());
        let (field, filter) =
            (Field::new(values.clone(), width as u32).unwrap(), Filter::new(&across, &down).unwrap());
        let sizes: Vec<_> = values.iter().map(|value| value.abs()).collect();
        for (filter, values) in [(filter.clone(), values), (filter.rectified(), sizes)] {
            let right = direct(&values, width, &across, &down);
            let [one, seven] = [1, 7].map(|threads| filter.apply(&field, &Pool::new(threads)).unwrap());
            assert_eq!(one.to_vec().unwrap(), seven.to_vec().unwrap());
            assert_close(one, &right);
            for (gpu, shader) in gpu
                .iter()
                .flat_map(|gpu| [Some(Shader::Plain), Some(Shader::Tiled), None].map(|shader| (gpu, shader)))
            {
                gpu.set_shader(shader);
                assert_close(filter.apply(&field.upload(gpu).unwrap(), &Pool::new(1)).unwrap(), &right);
            }
        }
    }
}

#[test]
fn a_gaussian_keeps_the_sum_and_has_its_deviation_and_sobel_gives_slopes() {
    let apply = |filter: Filter, value: &dyn Fn(i32, i32) -> i32| {
        let values = Region::square(41).cells().map(|at| value(at.x - 20, at.y - 20) as f32).collect();
        filter.apply(&Field::new(values, 41).unwrap(), &Pool::new(1)).unwrap().to_vec().unwrap()
    };
    let blurred = apply(Filter::gaussian(3.0, 18).unwrap(), &|x, y| i32::from(x == 0 && y == 0));
    let variance: f32 = (0..).zip(&blurred).map(|(at, value)| value * (at % 41 - 20_i32).pow(2) as f32).sum();
    assert!((blurred.iter().sum::<f32>() - 1.0).abs() < 1e-5 && (variance - 9.0).abs() < 1e-3);
    let slopes =
        [Filter::sobel_x(), Filter::sobel_y()].map(|filter| apply(filter, &|x, y| 2 * x - 3 * y)[100]);
    assert_eq!(slopes, [16.0, -24.0]);
}

#[test]
fn a_part_of_a_wave_is_filtered_where_it_lies() {
    let Some(gpu) = needs::gpu() else { return };
    let [on_cpu, on_gpu] = [Backend::Cpu, Backend::Gpu].map(|backend| {
        let mut wave = Wave::builder(Region::square(128)).gpu(gpu.clone()).backend(backend).build().unwrap();
        wave.add_pulse(Pulse::ricker(ivec2(60, 50), Time::ZERO, 30.0)).unwrap();
        wave.advance(70);
        let field = wave.field(Region::new(ivec2(41, 33), 50, 37), 100).unwrap();
        Filter::sobel_y().apply(&field, &Pool::new(1)).unwrap()
    });
    assert_close(on_gpu, &on_cpu.to_vec().unwrap().into_iter().map(f64::from).collect::<Vec<_>>());
}

#[test]
fn bad_kernels_and_shapes_are_refused_by_name() {
    let into =
        |width, len| Filter::sobel_x().apply_into(&[0.0; 6], width, &mut vec![0.0; len], &Pool::new(1));
    for (error, words) in [
        (Filter::new(&[1.0; 2], &[1.0]).unwrap_err(), "length is 2"),
        (Filter::new(&[1.0], &[]).unwrap_err(), "length is 0"),
        (Filter::new(&[1.0], &[f32::NAN]).unwrap_err(), "weight is NaN"),
        (Filter::gaussian(0.0, 3).unwrap_err(), "deviation is 0"),
        (Filter::gaussian(1.0, u32::MAX).unwrap_err(), "at most 512"),
        (into(0, 6).unwrap_err(), "rows of 0"),
        (into(3, 5).unwrap_err(), "length is 5"),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
}
