//! The wave against theory, against a plain loop, and on both back ends.

use std::time::Duration;

use desk_game::wave::{Pulse, Region, Walls, Wave, WaveBuilder};
use desk_game::{Backend, IVec2, Random, Shader, Time, ivec2};

use crate::support::needs;

fn around(side: u32) -> Region {
    Region::square(0).resized(side, side)
}

fn wall(region: Region) -> Walls {
    let mut walls = Walls::default();
    walls.set(region, true);
    walls
}

/// The CPU, and the GPU if there is one.
fn backends(builder: WaveBuilder) -> impl Iterator<Item = WaveBuilder> {
    let on_gpu = needs::gpu().map(|gpu| builder.clone().gpu(gpu).backend(Backend::Gpu));
    [builder].into_iter().chain(on_gpu)
}

fn start(builder: WaveBuilder, frequency: f64, probes: &[IVec2]) -> Wave {
    let mut wave = builder.build().unwrap();
    wave.add_pulse(Pulse::ricker(IVec2::ZERO, Time::ZERO, frequency)).unwrap();
    for probe in probes {
        wave.add_probe(*probe).unwrap();
    }
    wave
}

/// Each probe's values, from those of the first substep that has not been read.
fn traces(wave: &mut Wave) -> Vec<Vec<f32>> {
    let mut traces = std::collections::BTreeMap::<_, Vec<f32>>::new();
    while let Some(readings) = wave.wait() {
        assert!(!readings.took().is_zero());
        readings.probes().for_each(|(probe, values)| traces.entry(probe).or_default().extend(values));
    }
    traces.into_values().collect()
}

fn listen(builder: WaveBuilder, frequency: f64, probes: &[IVec2], steps: u64) -> Vec<Vec<f32>> {
    let mut wave = start(builder, frequency, probes);
    wave.advance(steps);
    traces(&mut wave)
}

fn relative_error(ours: &[f32], right: &[f32]) -> f64 {
    assert_eq!(ours.len(), right.len());
    let squares = ours.iter().zip(right).map(|(a, b)| (f64::from(a - b).powi(2), f64::from(*b).powi(2)));
    let (error, signal) = squares.fold((0.0, 0.0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
    (error / signal).sqrt()
}

fn peak(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(0.0, |most, value| if value.abs() <= most { most } else { value.abs() })
}

fn gap(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    peak(a.iter().zip(b).map(|(a, b)| a - b))
}

/// The five columns of the analytic answer, from the first substep on.
fn theory() -> Option<[Vec<f32>; 5]> {
    let text = std::fs::read_to_string(needs::data("waves/ricker_2d_analytic.csv")?).unwrap();
    let rows = text.lines().filter(|line| !line.starts_with('#')).skip(2);
    let column =
        |index| rows.clone().map(|row| row.split(',').nth(2 + index).unwrap().parse().unwrap()).collect();
    Some(std::array::from_fn(column))
}

#[test]
fn both_back_ends_match_the_analytic_wave_in_the_open_and_beside_a_wall() {
    let Some(theory) = theory() else { return };
    let (steps, probes) =
        (theory[0].len() as u64, [ivec2(30, 0), ivec2(60, 0), ivec2(100, 0), ivec2(42, 42)]);
    for builder in backends(Wave::builder(around(256))) {
        let mut ours = listen(builder.clone(), 10.0, &probes, steps);
        let walled = builder.walls(wall(Region::new(ivec2(41, -300), 300, 600)));
        ours.extend(listen(walled, 10.0, &[ivec2(10, 20)], steps));
        for (index, limit) in [0.010, 0.020, 0.033, 0.010, 0.012].into_iter().enumerate() {
            let error = relative_error(&ours[index], &theory[index]);
            assert!(error <= limit, "column {index} is off by {error}");
        }
    }
}

#[test]
fn halving_the_cell_and_the_step_quarters_the_error() {
    let Some([_, theory, ..]) = theory() else { return };
    let [coarse, fine] = [1, 2].map(|scale: u32| {
        let builder = Wave::builder(around(200 * scale))
            .cell(1.0 / f64::from(scale))
            .step(Duration::from_micros(3300) / scale);
        let trace =
            listen(builder, 10.0, &[ivec2(60 * scale as i32, 0)], theory.len() as u64 * u64::from(scale))
                .remove(0);
        relative_error(
            &trace.chunks(scale as usize).map(|pair| pair[pair.len() - 1]).collect::<Vec<_>>(),
            &theory,
        )
    });
    assert!((3.7..4.3).contains(&(coarse / fine)), "{coarse} and {fine}");
}

#[test]
fn among_walls_that_come_and_go_the_wave_matches_a_plain_loop() {
    let (domain, mut random) = (Region::new(ivec2(-70, -61), 141, 133), Random::new(3));
    let mut place = || {
        Region::new(ivec2(random.draw(-30..30), random.draw(-30..30)), random.draw(1..9), random.draw(1..9))
    };
    let blocks: Vec<_> =
        std::iter::repeat_with(&mut place).filter(|block| !block.contains(IVec2::ZERO)).take(30).collect();
    for builder in backends(Wave::builder(domain)) {
        let mut wave = start(builder, 40.0, &[]);
        let (cells, squared): (Vec<_>, _) = (domain.cells().collect(), (343.0_f64 * 0.00165).powi(2));
        let index = |cell: IVec2| domain.contains(cell).then(|| ((cell.y + 61) * 141 + cell.x + 70) as usize);
        let (mut now, mut before, mut solid) =
            (vec![0.0; cells.len()], vec![0.0; cells.len()], vec![false; cells.len()]);
        for step in 0..84 {
            let changes = if step == 0 {
                &blocks[..20]
            } else if step == 50 {
                &blocks[10..]
            } else {
                &[]
            };
            for (number, block) in changes.iter().enumerate() {
                wave.set_walls(*block, step == 0 || number >= 10);
                block.cells().for_each(|cell| solid[index(cell).unwrap()] = step == 0 || number >= 10);
            }
            wave.advance(1);
            for (here, cell) in cells.iter().enumerate() {
                let air = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y]
                    .into_iter()
                    .filter_map(|side| index(cell + side));
                let flow: f64 = air.filter(|&there| !solid[there]).map(|there| now[there] - now[here]).sum();
                before[here] =
                    if solid[here] { 0.0 } else { 2.0 * now[here] - before[here] + squared * flow };
            }
            let phase = (std::f64::consts::PI * (40.0 * f64::from(step) * 0.00165 - 1.5)).powi(2);
            before[index(IVec2::ZERO).unwrap()] += squared * (1.0 - 2.0 * phase) * (-phase).exp();
            std::mem::swap(&mut now, &mut before);
        }
        let plain: Vec<_> = now.iter().map(|&value| value as f32).collect();
        assert!(relative_error(&wave.values(), &plain) < 1e-4, "{wave:?}");
    }
}

#[test]
fn the_gpu_agrees_with_the_cpu_after_the_wave_has_reached_the_edges() {
    let builder = Wave::builder(Region::new(ivec2(-50, -90), 129, 175)).walls(wall(Region::new(
        ivec2(20, -200),
        9,
        230,
    )));
    let runs = backends(builder).map(|builder| {
        let mut wave = start(builder, 15.0, &[ivec2(-40, 70)]);
        wave.advance(300);
        (traces(&mut wave).remove(0), wave.values())
    });
    if let [cpu, gpu] = &runs.collect::<Vec<_>>()[..] {
        assert!(relative_error(&gpu.0, &cpu.0) < 1e-4 && relative_error(&gpu.1, &cpu.1) < 1e-4);
    }
}

#[test]
fn the_edge_echoes_less_than_a_thousandth() {
    let probes = [ivec2(60, 0), ivec2(-60, 60), ivec2(30, -62), ivec2(0, 20)];
    let [small, boundless] = [128, 640].map(|side| listen(Wave::builder(around(side)), 10.0, &probes, 900));
    for (small, boundless) in small.iter().zip(boundless) {
        let echo = gap(small, &boundless) / peak(boundless);
        assert!(echo < 0.001, "{echo}");
    }
}

#[test]
fn a_closed_room_stays_bounded_and_open_air_falls_silent() {
    let mut walls = wall(around(60));
    walls.set(around(50), false);
    let [room, open] = [walls, wall(Region::new(ivec2(9, -99), 5, 120))].map(|walls| {
        listen(Wave::builder(around(64)).walls(walls), 10.0, &[ivec2(7, 11)], 100_000).remove(0)
    });
    let (early, late) = (peak(room[..10_000].to_vec()), peak(room[90_000..].to_vec()));
    assert!((0.5 * early..1.5 * early).contains(&late), "{early} became {late}");
    assert!(peak(open[90_000..].to_vec()) < 1e-5 * peak(open));
}

#[test]
fn growing_shrinking_and_moving_the_domain_keep_the_wave_in_flight() {
    let moved = Region::new(ivec2(-40, -100), 200, 160);
    for (first, second, when) in
        [(around(128), around(256), 190), (around(256), around(128), 190), (around(256), moved, 160)]
    {
        let probes = [ivec2(0, 30), ivec2(45, 0), ivec2(-30, -30)];
        let boundless = listen(Wave::builder(around(640)), 10.0, &probes, 600);
        for builder in backends(Wave::builder(first)) {
            let mut wave = start(builder, 10.0, &probes);
            wave.advance(when);
            let before = wave.values();
            wave.set_domain(second).unwrap();
            let shared = |domain: Region, values: Vec<f32>| -> Vec<f32> {
                domain
                    .cells()
                    .zip(values)
                    .filter(|(cell, _)| first.overlap(second).contains(*cell))
                    .map(|pair| pair.1)
                    .collect()
            };
            assert_eq!(shared(first, before), shared(second, wave.values()));
            wave.advance(600 - when);
            for (ours, boundless) in traces(&mut wave).iter().zip(&boundless) {
                let ringing = gap(ours, boundless) / peak(boundless.clone());
                assert!(ringing < 0.05, "{ringing} from {first} to {second}");
            }
        }
    }
}

#[test]
fn a_probe_is_silent_while_it_is_outside_the_domain() {
    let mut wave = start(Wave::builder(around(256)), 10.0, &[ivec2(100, 0)]);
    for (side, probes) in [(256, 1), (128, 0), (256, 1)] {
        wave.set_domain(around(side)).unwrap();
        wave.advance(10);
        assert_eq!(traces(&mut wave).len(), probes);
    }
}

#[test]
fn when_the_gpu_is_lost_the_cpu_goes_on_with_no_reading_missing_and_one_warning() {
    let Some(gpu) = needs::gpu() else { return };
    let builder = Wave::builder(around(128)).walls(wall(Region::new(ivec2(20, -9), 9, 30)));
    let mut wave = start(builder.clone().gpu(gpu.clone()).backend(Backend::Gpu), 10.0, &[ivec2(-30, 5)]);
    wave.advance(100);
    let mut trace = traces(&mut wave).remove(0);
    wave.advance(70);
    assert_eq!(wave.backend(), Backend::Gpu);
    gpu.close();
    wave.advance(130);
    trace.extend(traces(&mut wave).remove(0));
    assert_eq!(wave.backend(), Backend::Cpu);
    assert!(wave.take_warning().unwrap().to_string().contains("lost") && wave.take_warning().is_none());
    assert!(relative_error(&trace, &listen(builder, 10.0, &[ivec2(-30, 5)], 300)[0]) < 1e-4);
}

#[test]
fn a_step_past_the_stability_limit_is_split() {
    let substep =
        |micros| Wave::builder(around(128)).step(Duration::from_micros(micros)).build().unwrap().substep();
    assert_eq!([2000, 3300, 6000].map(substep), [2000, 1650, 2000].map(Duration::from_micros));
}

#[test]
fn bad_settings_and_places_are_refused_by_name() {
    let builder = || Wave::builder(around(128)).walls(wall(Region::new(ivec2(5, 5), 2, 2)));
    let mut wave = builder().build().unwrap();
    let pulse = |x, frequency| Pulse::ricker(ivec2(x, 5), Time::ZERO, frequency);
    for (error, words) in [
        (Wave::builder(around(4097)).build().unwrap_err(), "4096"),
        (Wave::builder(around(0)).build().unwrap_err(), "from 1"),
        (builder().cell(f64::NAN).build().unwrap_err(), "cell size is NaN"),
        (builder().speed(-1.0).build().unwrap_err(), "speed is -1"),
        (builder().step(Duration::ZERO).build().unwrap_err(), "step"),
        (builder().backend(Backend::Gpu).build().unwrap_err(), "no usable GPU"),
        (wave.add_pulse(pulse(5, 10.0)).unwrap_err(), "source at 5,5 is inside a wall"),
        (wave.add_pulse(pulse(0, f64::NAN)).unwrap_err(), "frequency is NaN"),
        (wave.add_pulse(pulse(0, 10.0).strength(f64::INFINITY)).unwrap_err(), "strength"),
        (wave.add_probe(ivec2(i32::MAX, 0)).unwrap_err(), "outside the largest domain"),
        (wave.set_domain(Region::new(ivec2(2000, 0), 128, 128)).unwrap_err(), "extent"),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn both_shaders_and_several_devices_give_the_bits_of_one() {
    let Some(gpu) = needs::gpu() else { return };
    let probes: Vec<_> = (-9..10).map(|row| ivec2(-11, 11 * row)).collect();
    let run = |devices, shader| {
        gpu.set_shader(Some(shader));
        let builder = Wave::builder(Region::new(ivec2(-30, -100), 70, 300)).walls(wall(Region::new(
            ivec2(9, -70),
            5,
            190,
        )));
        let mut wave = start(builder.gpu(gpu.clone()).backend(Backend::Gpu).devices(devices), 20.0, &probes);
        wave.add_pulse(Pulse::ricker(ivec2(-20, 150), Time::from_millis(30), 25.0)).unwrap();
        [10, 64, 1, 63, 100].into_iter().for_each(|steps| wave.advance(steps));
        wave.set_walls(Region::new(ivec2(9, 0), 5, 90), false);
        wave.advance(70);
        wave.set_domain(Region::new(ivec2(-30, -100), 90, 300)).unwrap();
        wave.advance(90);
        assert_eq!((wave.bands().len(), wave.bands().iter().sum()), (devices as usize, 300));
        let drawn = wave.field(Region::new(ivec2(-5, -90), 30, 280), 999).unwrap().to_vec().unwrap();
        (traces(&mut wave), wave.values(), drawn)
    };
    let one = run(1, Shader::Plain);
    assert!(one.0.iter().all(|trace| peak(trace.clone()) > 0.01));
    assert!(run(1, Shader::Tiled) == one);
    // The further devices choose their own shaders.
    assert!(run(2, Shader::Plain) == one && run(3, Shader::Tiled) == one);
}

#[test]
fn a_cell_takes_at_most_ten_bytes_on_the_cpu() {
    let (mut walls, mut wave) = (Walls::default(), None);
    (0..32).for_each(|x| walls.set(Region::new(ivec2(64 * x, 0), 9, 2048), true));
    let memory = allocation_counter::measure(|| {
        wave = Wave::builder(Region::square(2048)).walls(walls.clone()).build().ok();
        wave.as_mut().unwrap().advance(10);
    });
    assert!((8 << 22..=10 << 22).contains(&memory.bytes_current), "{}", memory.bytes_current);
}
