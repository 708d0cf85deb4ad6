//! Separable filters against direct convolution.

use desk_game::draw::Field;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Backend, Filter, IVec2, Pool, Random, Shader, Time, ivec2};

use crate::support::needs;

/// The definition of a convolution in two dimensions, in double precision.
fn convolve(values: &[f32], width: usize, across: &[f32], down: &[f32]) -> Vec<f64> {
    let height = values.len() / width;
    let source = |at: usize, tap: usize, kernel: &[f32], len: usize| {
        (at + kernel.len() / 2).saturating_sub(tap).min(len - 1)
    };
    let mut sums = vec![0.0; values.len()];
    for (cell, sum) in sums.iter_mut().enumerate() {
        for (j, &down_weight) in down.iter().enumerate() {
            let y = source(cell / width, j, down, height);
            for (i, &across_weight) in across.iter().enumerate() {
                let x = source(cell % width, i, across, width);
                *sum += f64::from(across_weight) * f64::from(down_weight) * f64::from(values[y * width + x]);
            }
        }
    }
    sums
}

fn assert_close(field: Field, right: &[f64]) {
    let ours = field.to_vec().unwrap();
    let peak = right.iter().fold(1e-9, |peak, value| value.abs().max(peak));
    assert_eq!(ours.len(), right.len());
    for (&ours, right) in ours.iter().zip(right) {
        assert!((f64::from(ours) - right).abs() < 1e-4 * peak, "{ours} is not {right} in {field:?}");
    }
}

#[test]
fn any_odd_kernel_matches_direct_convolution_on_the_cpu_and_in_both_shaders() {
    let gpu = needs::gpu();
    let mut random = Random::new(5);
    let mut noise = |len: usize| -> Vec<f32> { (0..len).map(|_| random.draw(-1.0..1.0)).collect() };
    for (width, height, across_len, down_len) in
        [(1, 1, 3, 5), (3, 70, 9, 1), (64, 2, 1, 7), (131, 45, 17, 3), (77, 90, 71, 33), (700, 300, 9, 5)]
    {
        let values = noise(width * height);
        let across = noise(across_len);
        let down = noise(down_len);
        let field = Field::new(values.clone(), width as u32).unwrap();
        let filter = Filter::new(&across, &down).unwrap();
        let magnitudes: Vec<_> = values.iter().map(|value| value.abs()).collect();
        for (filter, inputs) in [(filter.clone(), values), (filter.rectified(), magnitudes)] {
            let right = convolve(&inputs, width, &across, &down);
            let on_one_thread = filter.apply(&field, &Pool::new(1)).unwrap();
            let on_seven = filter.clone().without_avx512().apply(&field, &Pool::new(7)).unwrap();
            assert_eq!(on_one_thread.to_vec().unwrap(), on_seven.to_vec().unwrap());
            assert_close(on_one_thread, &right);

            let Some(gpu) = &gpu else { continue };
            for shader in [Some(Shader::Plain), Some(Shader::Tiled), None] {
                gpu.set_shader(shader);
                assert_close(filter.apply(&field.upload(gpu).unwrap(), &Pool::new(1)).unwrap(), &right);
            }
        }
    }
}

#[test]
fn a_gaussian_keeps_the_sum_and_has_its_deviation_and_sobel_gives_slopes() {
    let square = Region::new(IVec2::splat(-20), 41, 41);
    let apply = |filter: Filter, value_at: fn(IVec2) -> i32| {
        let values = square.cells().map(|cell| value_at(cell) as f32).collect();
        filter.apply(&Field::new(values, 41).unwrap(), &Pool::new(1)).unwrap().to_vec().unwrap()
    };
    let blurred = apply(Filter::gaussian(3.0, 18).unwrap(), |cell| i32::from(cell == IVec2::ZERO));
    let sum: f32 = blurred.iter().sum();
    let variance: f32 = square.cells().zip(&blurred).map(|(cell, value)| value * cell.x.pow(2) as f32).sum();
    assert!((sum - 1.0).abs() < 1e-5);
    assert!((variance - 9.0).abs() < 1e-3);

    let ramp = |cell: IVec2| 2 * cell.x - 3 * cell.y;
    assert_eq!(apply(Filter::sobel_x(), ramp)[100], 16.0);
    assert_eq!(apply(Filter::sobel_y(), ramp)[100], -24.0);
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
    let right: Vec<f64> = on_cpu.to_vec().unwrap().into_iter().map(f64::from).collect();
    assert_close(on_gpu, &right);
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
