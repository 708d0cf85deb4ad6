//! The wave on one device. A batch is one submission.

use std::collections::VecDeque;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use desk_core::platform::Instant;
use glam::{UVec2, uvec2};

use super::state::State;
use super::taps::Taps;
use super::tiling::Tiling;
use super::waiter::{Submitted, Waiter};
use crate::base::Error;
use crate::device::{Binding, Commands, Handles, Lease, Program, Shader};
use crate::draw::{Field, Sampling};
use crate::wave::cells::Cells;
use crate::wave::engine::{Batch, Done, Engine, Pending, PendingCells, TINY};
use crate::wave::grid::{Grid, Sides};
use crate::wave::layer;

const STORAGE_BUFFERS: u64 = 8;

pub(in crate::wave) struct GpuEngine {
    gpu: Arc<Handles>,
    plain: Arc<Program>,
    /// `None` in an engine that keeps to the plain form.
    tiled: Option<Arc<Program>>,
    courant: f64,
    weights: wgpu::Buffer,
    pub(super) state: State,
    waiter: Waiter,
    running: VecDeque<Running>,
}

/// What the contest between the shaders needs to know of a batch that is under way.
struct Running {
    shader: Shader,
    cells: usize,
    steps: usize,
}

/// The settings of `wave.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    grid_size: [u32; 2],
    courant_squared: f32,
    tiny: f32,
    batch_steps: u32,
    first_step: u32,
    end_step: u32,
    halo: u32,
    memory_start: u32,
    next_memory_start: u32,
    amounts_start: u32,
    padding: u32,
}

/// A batch that is being recorded.
struct Recording {
    program: Arc<Program>,
    commands: Commands,
    settings: Settings,
    taps: Lease,
    readings: Lease,
}

/// Tiles gain little on a short batch, so short batches have a contest of their own.
fn kind_of_work(steps: usize) -> &'static str {
    if steps < 5 { "short wave batch" } else { "wave batch" }
}

fn compile(gpu: &Handles, entry_points: &[&'static str]) -> Program {
    use Binding::{Read, Uniform, Write};
    let buffers = [Uniform, Read, Read, Write, Write, Write, Read, Read, Write];
    Program::new(gpu, include_str!("wave.wgsl"), &buffers, entry_points)
}

impl GpuEngine {
    /// Compiles every shader that the engine may need, so that no frame has to.
    pub fn new(gpu: &Arc<Handles>, cells: &Cells, courant: f64) -> Result<Self, Error> {
        let mut engine = Self::plain(gpu, cells, courant)?;
        engine.tiled = Some(gpu.program("tiled wave", || compile(gpu, &["inner_tiles", "outer_tiles"])));
        super::resize::program(gpu);
        gpu.check()?;
        Ok(engine)
    }

    /// An engine that keeps to the plain form, which is much quicker to compile.
    pub fn plain(gpu: &Arc<Handles>, cells: &Cells, courant: f64) -> Result<Self, Error> {
        let allowed = gpu.device.limits().max_storage_buffers_per_shader_stage.into();
        Error::check_limit("the wave's count of storage buffers", STORAGE_BUFFERS, allowed)?;
        let state = State::uploaded(gpu, cells)?;
        let layer_weights = layer::weights(courant);
        let weights = gpu.uniform(size_of_val(&layer_weights));
        gpu.write(&weights, 0, &layer_weights);
        let plain = gpu.program("plain wave", || compile(gpu, &["plain", "inject", "listen"]));
        let waiter = Waiter::new()?;
        gpu.check()?;
        let gpu = Arc::clone(gpu);
        Ok(Self { gpu, plain, tiled: None, courant, weights, state, waiter, running: VecDeque::new() })
    }

    fn begin(&self, program: Arc<Program>, batch: &Batch, taps: &Taps) -> Recording {
        let buffer = self.gpu.lease_storage(size_of_val(&taps.words[..]));
        self.gpu.write(&buffer, 0, &taps.words);
        Recording {
            program,
            commands: Commands::new(&self.gpu),
            settings: Settings {
                grid_size: self.state.grid.size().into(),
                courant_squared: (self.courant * self.courant) as f32,
                tiny: TINY,
                batch_steps: batch.steps as u32,
                amounts_start: taps.amounts_start,
                ..Settings::zeroed()
            },
            taps: buffer,
            readings: self.gpu.lease_storage(4 * batch.probes.len() * batch.steps),
        }
    }

    fn dispatch(&self, recording: &mut Recording, entry_point: &str, workgroups: UVec2) {
        let state = &self.state;
        let settings = Settings {
            memory_start: state.memory_start as u32,
            next_memory_start: state.next_memory_start() as u32,
            ..recording.settings
        };
        let buffers = [
            &self.weights,
            &state.now,
            &state.before,
            &state.next_now,
            &state.next_before,
            &state.memory,
            &state.sides,
            &*recording.taps,
            &*recording.readings,
        ];
        recording.commands.dispatch(&recording.program, entry_point, &settings, &buffers, workgroups);
    }

    /// One dispatch for each substep, with one more for the sources and one for the probes.
    fn record_plain(&mut self, batch: &Batch) -> Result<Recording, Error> {
        let workgroup = self.gpu.workgroups.plain;
        let workgroups = self.gpu.count_workgroups(self.state.grid.size(), workgroup * uvec2(4, 1))?;
        let mut recording = self.begin(Arc::clone(&self.plain), batch, &Taps::for_grid(batch));
        for step in 0..batch.steps as u32 {
            recording.settings.first_step = step;
            self.dispatch(&mut recording, "plain", workgroups);
            for (entry_point, taps) in [("inject", &batch.sources), ("listen", &batch.probes)] {
                if !taps.is_empty() {
                    let count = (taps.len() as u32).div_ceil(workgroup.x);
                    self.dispatch(&mut recording, entry_point, uvec2(count, 1));
                }
            }
            self.state.shift_fields();
        }
        Ok(recording)
    }

    /// Several substeps for each load of a tile. The tiles that reach into the absorbing layer have a pipeline
    /// of their own, so that the others need no registers for its memories.
    fn record_tiled(&mut self, program: Arc<Program>, batch: &Batch, tiling: &Tiling) -> Recording {
        let taps = Taps::for_tiles(batch, tiling, self.state.grid.size().x);
        let mut recording = self.begin(program, batch, &taps);
        recording.settings.halo = tiling.halo;
        for steps in &tiling.dispatches {
            recording.settings.first_step = steps.start as u32;
            recording.settings.end_step = steps.end as u32;
            self.dispatch(&mut recording, "inner_tiles", tiling.tiles);
            self.dispatch(&mut recording, "outer_tiles", tiling.tiles);
            self.state.swap_fields();
        }
        recording
    }

    /// Tells the contest between the shaders what the oldest running batch cost.
    fn score(&mut self, done: &Done) {
        if let Some(Running { shader, cells, steps }) = self.running.pop_front()
            && self.tiled.is_some()
        {
            let cost_per_step = done.took.as_secs_f64() / steps as f64;
            self.gpu.contest().record(kind_of_work(steps), cells, shader, cost_per_step);
        }
    }

    /// The tiling with which this engine runs a batch of `steps` in the tiled form.
    pub(super) fn tiling(gpu: &Handles, grid: Grid, steps: usize) -> Option<Tiling> {
        Tiling::new(gpu.workgroups.wave_side, grid.size(), steps)
    }
}

impl Engine for GpuEngine {
    fn grid(&self) -> Grid {
        self.state.grid
    }

    fn set_sides(&mut self, first_row: usize, sides: Vec<Sides>) {
        self.gpu.write(&self.state.sides, first_row * self.grid().blocks(), &sides);
    }

    fn start(&mut self, batch: &Batch) -> Result<(), Error> {
        self.gpu.check()?;
        let started = Instant::now();
        let cells = self.grid().len();
        let shader = self.gpu.contest().pick(kind_of_work(batch.steps), cells).shader;
        let mut recording = if shader == Shader::Tiled
            && let Some(program) = self.tiled.clone()
            && let Some(tiling) = Self::tiling(&self.gpu, self.grid(), batch.steps)
        {
            self.record_tiled(program, batch, &tiling)
        } else {
            self.record_plain(batch)?
        };

        let len = batch.probes.len() * batch.steps;
        let staging = self.gpu.lease_staging(4 * len);
        // At least one value is copied, so that reading the staging buffer always waits for the batch.
        recording.commands.copy(&recording.readings, &staging, 4 * len.max(1));
        let submission = recording.commands.submit();
        self.running.push_back(Running { shader, cells, steps: batch.steps });
        let readings = self.gpu.start_reading(submission, &staging, len);
        self.waiter.add(Submitted { readings, staging, started })
    }

    fn finish(&mut self, wait: bool) -> Result<Option<Done>, Error> {
        let done = self.waiter.results.take(wait)?;
        Ok(done.inspect(|done| self.score(done)))
    }

    fn finished(&mut self) -> Pending<'_, Option<Done>> {
        Box::pin(async {
            let done = self.waiter.results.next().await?;
            self.score(&done);
            Ok(Some(done))
        })
    }

    fn move_to(&mut self, grid: Grid) -> Result<(), Error> {
        self.state = self.state.moved_to(grid, self.courant)?;
        Ok(())
    }

    fn copy_cells(&self) -> Result<PendingCells, Error> {
        self.state.copy_cells()
    }

    fn field(&self, sampling: Sampling) -> Result<Field, Error> {
        sampling.on_device(&self.gpu, &self.state.now, self.grid().size().x)
    }

    fn bands(&self) -> Vec<u32> {
        vec![self.grid().domain.height()]
    }
}
