//! What the GPU is and is not asked to do. `tests/integration/fields` checks the results against theory.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use desk_core::Random;
use glam::ivec2;

use super::GpuEngine;
use super::taps::Taps;
use crate::base::Error;
use crate::base::waiting::block_on;
use crate::device::{Gpu, Handles, Shader, for_test};
use crate::placement::Backend;
use crate::wave::backup::STEPS_PER_CHECKPOINT;
use crate::wave::cells::Cells;
use crate::wave::chooser::Chooser;
use crate::wave::engine::{Batch, Engine, MOST_STEPS};
use crate::wave::grid::{BLOCK, Grid, LAYER, Sides};
use crate::wave::processors::Trial;
use crate::wave::{Pulse, Region, Walls, Wave};

fn assert_close(ours: &[f32], right: &[f32]) {
    let peak = right.iter().fold(0.0, |peak, value| value.abs().max(peak));
    assert!(peak > 0.0 && ours.len() == right.len());
    for (index, (ours, right)) in ours.iter().zip(right).enumerate() {
        assert!((ours - right).abs() < 1e-4 * peak, "value {index} is {ours}, not {right}");
    }
}

/// A wave with a pulse and a probe.
fn sounding(gpu: &Gpu, domain: Region, backend: Backend, devices: u32) -> Wave {
    let mut wave = Wave::builder(domain).gpu(gpu.clone()).backend(backend).devices(devices).build().unwrap();
    assert_eq!(wave.backend(), backend, "{:?}", wave.take_warning());
    wave.add_pulse(Pulse::ricker(ivec2(5, 6), wave.time(), 30.0)).unwrap();
    wave.add_probe(ivec2(9, 3)).unwrap();
    wave
}

fn readings(wave: &mut Wave) -> Vec<f32> {
    let mut trace = Vec::new();
    while let Some(readings) = wave.wait() {
        trace.extend(readings.probes().flat_map(|(_, values)| values));
    }
    trace
}

/// Cells with random values everywhere, the layer and its memories included.
fn noise(grid: Grid, random: &mut Random) -> Cells {
    let mut cells = Cells::silent(grid);
    for values in [&mut cells.now, &mut cells.before, &mut cells.memory] {
        values.fill_with(|| random.draw(-1.0..1.0));
    }
    cells
}

fn all_values(cells: Cells) -> Vec<f32> {
    [cells.now, cells.before, cells.memory].concat()
}

/// The bytes that the tiled shader loads from and stores to the device's memory in one batch, as if there were
/// no cache. It follows the tiles and dispatches that the engine would use.
fn bytes_moved(gpu: &Handles, grid: Grid, steps: usize) -> usize {
    let tiling = GpuEngine::tiling(gpu, grid, steps).unwrap();
    let size = grid.size();
    let memory_bytes = |columns: &Range<u32>, rows: &Range<u32>| {
        let in_layer = |cells: &Range<u32>, side: u32| {
            let in_first = cells.start..cells.end.min(LAYER as u32);
            let in_last = cells.start.max(side - LAYER as u32)..cells.end;
            in_first.len() + in_last.len()
        };
        3 * 4 * (in_layer(columns, size.x) * rows.len() + in_layer(rows, size.y) * columns.len())
    };
    let mut each_dispatch = 0;
    for tile in Region::new(ivec2(0, 0), tiling.tiles.x, tiling.tiles.y).cells() {
        let span = |axis: usize, margin: u32| {
            let core_start = tile[axis] as u32 * tiling.core();
            core_start.saturating_sub(margin)..size[axis].min(core_start + tiling.core() + margin)
        };
        // Both fields and the memories are loaded with the halo, and stored without it.
        for margin in [tiling.halo, 0] {
            let columns = span(0, margin);
            let rows = span(1, margin);
            each_dispatch += 2 * 4 * columns.len() * rows.len() + memory_bytes(&columns, &rows);
        }
        let columns = span(0, tiling.halo);
        let blocks = (columns.end as usize).div_ceil(BLOCK) - columns.start as usize / BLOCK;
        each_dispatch += size_of::<Sides>() * blocks * span(1, tiling.halo).len();
    }
    let taps = Taps::for_tiles(&Batch { steps, ..Batch::default() }, &tiling, size.x);
    (each_dispatch + size_of_val(&taps.words[..])) * tiling.dispatches.len()
}

#[test]
fn the_tiled_shader_moves_under_five_bytes_for_each_cell_and_substep() {
    // These limits are the least that a WebGPU device may have.
    let Some(gpu) = for_test(|_| wgpu::Limits::defaults()) else { return };
    let per_update = |side: u32, steps: usize| {
        let bytes = bytes_moved(&gpu.handles, Grid { domain: Region::square(side) }, steps);
        let per_update = bytes as f64 / (f64::from(side).powi(2) * steps as f64);
        println!("{side} cells a side, {steps} substeps: {per_update:.2} bytes");
        // No shader can do with less than one load and one store of both fields.
        assert!(per_update > 16.0 / steps as f64);
        per_update
    };
    for side in [512, 1024, 2048, 4096] {
        for steps in [10, 11, 20, 21, MOST_STEPS] {
            assert!(per_update(side, steps) < 5.0);
        }
    }
    for steps in 5..=MOST_STEPS {
        assert!(per_update(4096, steps) < 5.0);
    }
}

#[test]
fn at_every_depth_the_tiles_give_the_bits_of_the_plain_shader() {
    let Some(gpu) = for_test(|limits| limits) else { return };
    let mut random = Random::new(2);
    let grid = Grid { domain: Region::new(ivec2(-9, 4), 150, 141) };
    let start = noise(grid, &mut random);
    let mut walls = Walls::default();
    for _ in 0..20 {
        walls.set(Region::new(ivec2(random.draw(-30..150), random.draw(-9..150)), 13, 7), true);
    }
    // A prime spacing puts taps on every kind of seam, and some tiles get more of them than they have invocations.
    let sources: Vec<u32> = (0..grid.len() as u32).step_by(13).collect();
    let probes: Vec<u32> = (0..grid.len() as u32).step_by(5).collect();
    let run = |shader| {
        gpu.set_shader(Some(shader));
        let mut engine = GpuEngine::new(&gpu.handles, &start, 0.56).unwrap();
        engine.set_all_walls(&walls);
        let mut values = Vec::new();
        for steps in [1, 4, 5, 8, 9, 12, 13, 25] {
            let amounts = (0..sources.len() * steps).map(|number| (number % 7) as f32 - 3.0).collect();
            let batch = Batch { first: 0, steps, sources: sources.clone(), amounts, probes: probes.clone() };
            engine.start(&batch).unwrap();
            values.extend(engine.finish(true).unwrap().unwrap().values);
        }
        values.extend(all_values(block_on(engine.copy_cells().unwrap()).unwrap()));
        values
    };
    let plain = run(Shader::Plain);
    assert!(plain.iter().filter(|value| value.abs() > 0.01).count() > plain.len() / 2);
    assert!(run(Shader::Tiled) == plain);
}

#[test]
fn a_change_of_domain_on_the_device_matches_the_one_on_the_host() {
    let Some(gpu) = for_test(|limits| limits) else { return };
    gpu.set_shader(Some(Shader::Plain));
    let mut random = Random::new(3);
    for _ in 0..40 {
        // Few choices, so that some edges stay where they were.
        let mut draw_grid = || {
            let [x, y] = [(); 2].map(|()| [-200, -16, 0, 0, 7][random.draw(0..5_usize)]);
            let [width, height] = [(); 2].map(|()| [1, 32, 48, 55][random.draw(0..4_usize)]);
            Grid { domain: Region::new(ivec2(x, y), width, height) }
        };
        let old = draw_grid();
        let new = draw_grid();
        let mut engine = GpuEngine::new(&gpu.handles, &noise(old, &mut random), 0.56).unwrap();
        // The memories are then in their second copy.
        engine.start(&Batch { steps: 1, ..Batch::default() }).unwrap();
        let on_host = all_values(block_on(engine.copy_cells().unwrap()).unwrap().moved_to(new, 0.56));
        engine.move_to(new).unwrap();
        let on_device = all_values(block_on(engine.copy_cells().unwrap()).unwrap());
        assert_eq!(on_device.len(), on_host.len());
        let is_close = on_device.iter().zip(on_host).all(|(ours, right)| (ours - right).abs() < 1e-5);
        assert!(is_close, "from {} to {}", old.domain, new.domain);
    }
}

fn measured(cost: Duration) -> crate::wave::engine::Pending<'static, Duration> {
    Box::pin(async move { Ok(cost) })
}

/// Advances until the checkpoint is renewed. The twin follows.
fn advance_past_a_checkpoint(wave: &mut Wave, twin: &mut Wave) {
    let orders = |wave: &Wave| wave.solver.backup.as_ref().unwrap().order_count();
    loop {
        let orders_before = orders(wave);
        // The CPU rounds differently, so it is left few substeps to repeat, however long the download takes.
        let is_downloading = wave.steps() >= STEPS_PER_CHECKPOINT as u64;
        if is_downloading {
            std::thread::sleep(Duration::from_millis(20));
        }
        for wave in [&mut *wave, &mut *twin] {
            wave.advance(if is_downloading { 1 } else { MOST_STEPS as u64 });
            readings(wave);
        }
        if orders(wave) <= orders_before {
            return;
        }
        assert!(wave.steps() < 2 * STEPS_PER_CHECKPOINT as u64, "no checkpoint arrived");
    }
}

#[test]
fn checkpoints_and_changes_of_domain_download_nothing_on_the_callers_thread_and_survive_a_loss() {
    let Some(twins_gpu) = for_test(|limits| limits) else { return };
    twins_gpu.set_shader(Some(Shader::Plain));
    for devices in [1, 2] {
        let Some(gpu) = for_test(|limits| limits) else { return };
        gpu.set_shader(Some(Shader::Plain));
        let domain = Region::new(ivec2(0, 0), 16, if devices == 1 { 16 } else { 128 });
        let mut wave = sounding(&gpu, domain, Backend::Gpu, devices);
        let mut twin = sounding(&twins_gpu, domain, Backend::Gpu, 1);
        // A closed room keeps the wave loud for as long as the test runs.
        for wave in [&mut wave, &mut twin] {
            wave.set_walls(Region::new(ivec2(0, 0), 16, 16), true);
            wave.set_walls(Region::new(ivec2(1, 1), 14, 14), false);
            wave.advance(30);
            wave.set_domain(Region::new(ivec2(-3, -2), 32, domain.height() + 5)).unwrap();
        }
        advance_past_a_checkpoint(&mut wave, &mut twin);
        for wave in [&mut wave, &mut twin] {
            wave.set_walls(Region::new(ivec2(12, 0), 9, 5), false);
            wave.advance(20);
            wave.set_domain(domain).unwrap();
            wave.advance(20);
        }
        assert_eq!(wave.bands().len(), devices as usize);
        assert_eq!(gpu.handles.counts.bytes_read_by_this_thread(), 0);
        assert!(gpu.handles.counts.bytes_read() > 0);

        gpu.close();
        wave.advance(20);
        twin.advance(20);
        assert_eq!(wave.backend(), Backend::Cpu);
        assert_close(&readings(&mut wave), &readings(&mut twin));
        assert_close(&wave.values(), &twin.values());
    }
}

#[test]
fn a_wave_moves_to_the_faster_processor_and_back_with_every_reading_and_no_wait_for_the_field() {
    let Some(gpu) = for_test(|limits| limits) else { return };
    gpu.set_shader(Some(Shader::Plain));
    let domain = Region::square(24);
    let mut wave = sounding(&gpu, domain, Backend::Gpu, 1);
    let mut twin = sounding(&gpu, domain, Backend::Cpu, 1);
    let mut trace = Vec::new();
    for faster in [Backend::Cpu, Backend::Gpu] {
        let measure = move |Trial { backend, .. }| {
            measured(Duration::from_secs(if backend == faster { 0 } else { 1000 }))
        };
        wave.solver.chooser = Chooser::new(Grid { domain }, Arc::new(measure)).ok();
        while wave.backend() != faster {
            trace.extend(readings(&mut wave));
            for wave in [&mut wave, &mut twin] {
                wave.advance(7);
                wave.advance(3);
            }
            assert!(wave.take_warning().is_none());
            assert!(wave.steps() < 100_000, "the wave never moved to the {faster}");
        }
    }
    trace.extend(readings(&mut wave));
    assert_eq!(gpu.handles.counts.bytes_read_by_this_thread(), 0);
    assert_close(&trace, &readings(&mut twin));
}

#[test]
fn frames_of_a_wave_make_no_new_buffers() {
    let Some(gpu) = for_test(|limits| limits) else { return };
    gpu.set_shader(Some(Shader::Plain));
    let mut wave = sounding(&gpu, Region::square(40), Backend::Gpu, 1);
    let mut frame = || {
        wave.advance(10);
        readings(&mut wave);
        wave.field(wave.domain(), 20).unwrap();
        gpu.handles.counts.buffers_made()
    };
    let after_first = frame();
    for _ in 0..10 {
        assert_eq!(frame(), after_first);
    }
}

#[test]
fn low_limits_give_a_smaller_workgroup_or_a_clear_refusal() {
    let low = |limits| wgpu::Limits {
        max_compute_invocations_per_workgroup: 24,
        max_compute_workgroup_size_x: 7,
        max_storage_buffer_binding_size: 1 << 20,
        ..limits
    };
    let Some(gpu) = for_test(low) else { return };
    let run = |backend, shader| {
        gpu.set_shader(Some(shader));
        let mut wave = sounding(&gpu, Region::new(ivec2(-60, -70), 130, 130), backend, 1);
        wave.advance(80);
        assert_eq!(wave.backend(), backend);
        wave
    };
    let mut wave = run(Backend::Gpu, Shader::Plain);
    let values = wave.values();
    assert!(values == run(Backend::Gpu, Shader::Tiled).values());
    assert_close(&values, &run(Backend::Cpu, Shader::Plain).values());

    let too_large = Region::square(1024);
    let at_start = Wave::builder(too_large).gpu(gpu.clone()).backend(Backend::Gpu).build().unwrap_err();
    let later = wave.set_domain(too_large).unwrap_err();
    for refusal in [at_start, later] {
        assert!(matches!(refusal, Error::PastDeviceLimit { allowed: 1_048_576, .. }), "{refusal}");
    }
    assert!(wave.values() == values);

    // A wave that may choose its back end takes the larger domain to the CPU.
    let measure = |_| measured(Duration::from_millis(1));
    wave.solver.chooser = Chooser::new(wave.solver.grid(), Arc::new(measure)).ok();
    wave.set_domain(too_large).unwrap();
    assert_eq!((wave.backend(), wave.domain()), (Backend::Cpu, too_large));
}
