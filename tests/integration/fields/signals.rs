//! What the tests of waves share: starting a wave, reading its probes, and comparing signals.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use desk_game::wave::{Pulse, Region, Walls, Wave, WaveBuilder};
use desk_game::{Backend, Gpu, IVec2, Shader, Time};

use crate::support::needs;

/// The square with this side around cell (0, 0).
pub fn around(side: u32) -> Region {
    Region::square(0).resized(side, side)
}

pub fn wall(region: Region) -> Walls {
    let mut walls = Walls::default();
    walls.set(region, true);
    walls
}

/// The builder on the CPU, and with the tiled shader if there is a GPU. The plain shader is tested to give the
/// same bits as the tiled one.
pub fn backends(builder: WaveBuilder) -> Vec<WaveBuilder> {
    let mut builders = vec![builder.clone()];
    // One device serves all the tests, because a software adapter takes seconds to compile the tiled shader.
    static GPU: LazyLock<Option<Gpu>> = LazyLock::new(needs::gpu);
    if let Some(gpu) = &*GPU {
        gpu.set_shader(Some(Shader::Tiled));
        builders.push(builder.gpu(gpu.clone()).backend(Backend::Gpu));
    }
    builders
}

/// A wave with a pulse at cell (0, 0).
pub fn start(builder: WaveBuilder, frequency: f64, probes: &[IVec2]) -> Wave {
    let mut wave = builder.build().unwrap();
    wave.add_pulse(Pulse::ricker(IVec2::ZERO, Time::ZERO, frequency)).unwrap();
    for &probe in probes {
        wave.add_probe(probe).unwrap();
    }
    wave
}

/// Each probe's values, from the first substep that has not been read. A GPU that was lost on the way fails the
/// test, because the CPU would have taken over unnoticed.
pub fn traces(wave: &mut Wave) -> Vec<Vec<f32>> {
    let traces = traces_despite_loss(wave);
    if let Some(warning) = wave.take_warning() {
        panic!("{warning}");
    }
    traces
}

pub fn traces_despite_loss(wave: &mut Wave) -> Vec<Vec<f32>> {
    let mut traces = BTreeMap::<_, Vec<f32>>::new();
    while let Some(readings) = wave.wait() {
        assert!(!readings.took().is_zero());
        for (probe, values) in readings.probes() {
            traces.entry(probe).or_default().extend(values);
        }
    }
    traces.into_values().collect()
}

/// Runs a pulse for some substeps, and gives each probe's values.
pub fn listen(builder: WaveBuilder, frequency: f64, probes: &[IVec2], steps: u64) -> Vec<Vec<f32>> {
    let mut wave = start(builder, frequency, probes);
    wave.advance(steps);
    traces(&mut wave)
}

/// The relative error in the L2 norm.
pub fn relative_error(ours: &[f32], right: &[f32]) -> f64 {
    assert_eq!(ours.len(), right.len());
    let error: f64 = ours.iter().zip(right).map(|(ours, right)| f64::from(ours - right).powi(2)).sum();
    let signal: f64 = right.iter().map(|&right| f64::from(right).powi(2)).sum();
    (error / signal).sqrt()
}

pub fn peak(values: &[f32]) -> f32 {
    assert!(values.iter().all(|value| value.is_finite()));
    values.iter().fold(0.0, |peak, value| value.abs().max(peak))
}

pub fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    let differences: Vec<_> = a.iter().zip(b).map(|(a, b)| a - b).collect();
    peak(&differences)
}
