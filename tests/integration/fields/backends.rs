//! The wave's back ends against each other, and what happens when the GPU is lost.

use desk_game::wave::{Pulse, Region, Walls, Wave};
use desk_game::{Backend, Shader, Time, ivec2};

use super::signals::{
    around, backends, listen, peak, relative_error, start, traces, traces_despite_loss, wall,
};
use crate::support::needs;

#[test]
fn the_gpu_agrees_with_the_cpu_after_the_wave_has_reached_the_edges() {
    let walls = wall(Region::new(ivec2(20, -200), 9, 230));
    let builder = Wave::builder(Region::new(ivec2(-50, -90), 129, 175)).walls(walls);
    let [cpu, gpu] = &backends(builder)[..] else { return };
    let [mut cpu, mut gpu] = [cpu, gpu].map(|builder| start(builder.clone(), 15.0, &[ivec2(-40, 70)]));
    cpu.advance(300);
    gpu.advance(300);
    assert!(relative_error(&traces(&mut gpu)[0], &traces(&mut cpu)[0]) < 1e-4);
    assert!(relative_error(&gpu.values(), &cpu.values()) < 1e-4);
}

#[test]
fn when_the_gpu_is_lost_the_cpu_goes_on_with_no_reading_missing_and_one_warning() {
    let Some(gpu) = needs::gpu() else { return };
    let builder = Wave::builder(around(128)).walls(wall(Region::new(ivec2(20, -9), 9, 30)));
    let probes = [ivec2(-30, 5)];
    let mut wave = start(builder.clone().gpu(gpu.clone()).backend(Backend::Gpu), 10.0, &probes);
    wave.advance(100);
    let mut trace = traces(&mut wave).remove(0);
    wave.advance(70);
    assert_eq!(wave.backend(), Backend::Gpu);

    gpu.close();
    assert_eq!(wave.field(around(8), 8).unwrap().to_vec().unwrap(), [0.0; 64]);
    wave.advance(130);
    trace.extend(traces_despite_loss(&mut wave).remove(0));
    assert_eq!(wave.backend(), Backend::Cpu);
    assert!(wave.take_warning().unwrap().to_string().contains("lost"));
    assert!(wave.take_warning().is_none());
    assert!(relative_error(&trace, &listen(builder, 10.0, &probes, 300)[0]) < 1e-4);
}

#[test]
fn a_wave_that_is_saved_on_one_back_end_goes_on_on_the_other() {
    let builder = Wave::builder(around(48)).walls(wall(Region::new(ivec2(9, -40), 3, 45)));
    let probes = [ivec2(-20, 21)];
    let whole = listen(builder.clone(), 30.0, &probes, 140).remove(0);
    let [cpu, gpu] = &backends(builder)[..] else { return };
    for (first, second) in [(cpu, gpu), (gpu, cpu)] {
        // By the time of the save, the wave is in the absorbing layer.
        let mut wave = start(first.clone(), 30.0, &probes);
        wave.advance(85);
        let mut trace = traces(&mut wave).remove(0);
        let mut resumed = second.clone().resume(wave.state()).unwrap();
        assert_ne!(resumed.backend(), wave.backend());
        resumed.advance(55);
        trace.extend(traces(&mut resumed).remove(0));
        assert!(relative_error(&trace, &whole) < 1e-4);
    }
}

#[derive(PartialEq)]
struct Outcome {
    traces: Vec<Vec<f32>>,
    values: Vec<f32>,
    drawn: Vec<f32>,
    reduced: Vec<f32>,
}

#[test]
fn both_shaders_and_several_devices_give_the_bits_of_one() {
    let Some(gpu) = needs::gpu() else { return };
    let probes: Vec<_> = (-9..10).map(|row| ivec2(-11, 11 * row)).collect();
    let run = |devices, shader| {
        gpu.set_shader(Some(shader));
        let builder = Wave::builder(Region::new(ivec2(-30, -100), 70, 300))
            .walls(wall(Region::new(ivec2(9, -70), 5, 190)))
            .gpu(gpu.clone())
            .backend(Backend::Gpu)
            .devices(devices);
        let mut wave = start(builder, 20.0, &probes);
        wave.add_pulse(Pulse::ricker(ivec2(-20, 150), Time::from_millis(30), 25.0)).unwrap();
        for steps in [10, 64, 1, 63, 100] {
            wave.advance(steps);
        }
        wave.set_walls(Region::new(ivec2(9, 0), 5, 90), false);
        wave.advance(70);
        wave.set_domain(Region::new(ivec2(-30, -100), 90, 300)).unwrap();
        wave.advance(90);
        assert_eq!(wave.bands().len(), devices as usize);
        assert_eq!(wave.bands().iter().sum::<u32>(), 300);
        let field =
            |pixels| wave.field(Region::new(ivec2(-5, -90), 30, 280), pixels).unwrap().to_vec().unwrap();
        Outcome { drawn: field(999), reduced: field(40), values: wave.values(), traces: traces(&mut wave) }
    };
    let one = run(1, Shader::Plain);
    assert!(one.traces.iter().all(|trace| peak(trace) > 0.01));
    assert!(run(1, Shader::Tiled) == one);
    // The further devices choose their own shaders.
    assert!(run(2, Shader::Plain) == one);
    assert!(run(3, Shader::Tiled) == one);
}

/// Saves and journals depend on these bits. The number comes from release 0.1.0.
#[test]
fn the_cpu_gives_the_bits_of_the_first_release() {
    let builder =
        Wave::builder(Region::new(ivec2(-37, -30), 75, 61)).walls(wall(Region::new(ivec2(9, -70), 70, 66)));
    let mut wave = start(builder, 30.0, &[ivec2(-20, 21)]);
    wave.advance(95);
    wave.set_walls(Region::new(ivec2(-60, 10), 31, 3), true);
    wave.set_domain(Region::new(ivec2(-37, -21), 60, 70)).unwrap();
    wave.advance(33);
    let values = [traces(&mut wave).remove(0), wave.values()].concat();
    let hash =
        values.iter().fold(0_u64, |hash, value| hash.wrapping_mul(1_000_003) ^ u64::from(value.to_bits()));
    assert_eq!(hash, 18_238_379_081_771_244_511);
}

#[test]
fn a_cell_takes_at_most_ten_bytes_on_the_cpu() {
    let mut walls = Walls::default();
    for x in 0..32 {
        walls.set(Region::new(ivec2(64 * x, 0), 9, 2048), true);
    }
    let mut kept = None;
    let memory = allocation_counter::measure(|| {
        let mut wave = Wave::builder(Region::square(2048)).walls(walls.clone()).build().unwrap();
        wave.advance(10);
        kept = Some(wave);
    });
    let cells = 2048 * 2048;
    assert!((8 * cells..=10 * cells).contains(&memory.bytes_current), "{}", memory.bytes_current);
}
