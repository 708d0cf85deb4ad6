//! Carries a wave over to another grid without leaving the device. `wave/resize.rs` explains the steps.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, uvec2};

use super::state::State;
use crate::base::Error;
use crate::device::{Binding, Commands, Handles, Program};
use crate::wave::grid::{Grid, LAYER};
use crate::wave::layer::Edge;
use crate::wave::resize::{capture_factors, release_factors};

/// The settings of `resize.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    old_size: [u32; 2],
    new_size: [u32; 2],
    shift: [i32; 2],
    axis: u32,
    end: u32,
    old_memory_start: u32,
    padding: [u32; 3],
    factors: [Factors; LAYER],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Factors {
    capture: [f32; 5],
    release: f32,
    padding: [f32; 2],
}

pub(super) fn program(gpu: &Handles) -> Arc<Program> {
    use Binding::{Read, Write};
    gpu.program("resize", || {
        let entry_points = ["release", "copy_shared_cells", "keep_memories", "capture"];
        Program::new(
            gpu,
            include_str!("resize.wgsl"),
            &[Read, Write, Read, Write, Write, Write],
            &entry_points,
        )
    })
}

impl Settings {
    fn for_edge(mut self, edge: Edge, courant: f64) -> Self {
        let capture = capture_factors(edge, courant);
        let release = release_factors(edge, courant);
        self.axis = edge.axis as u32;
        self.end = edge.end as u32;
        self.factors = std::array::from_fn(|cell| Factors {
            capture: capture[cell],
            release: release[cell],
            padding: [0.0; 2],
        });
        self
    }
}

impl State {
    /// The same wave on another grid. This state is spoilt, unless the grid is refused as too large.
    pub fn moved_to(&self, grid: Grid, courant: f64) -> Result<Self, Error> {
        let gpu = &self.gpu;
        let moved = Self::silent(gpu, grid)?;
        let all_cells = gpu.count_workgroups(grid.size(), gpu.workgroups.plain)?;
        let along = |edge: Edge, grid| uvec2((edge.length(grid) as u32).div_ceil(gpu.workgroups.plain.x), 1);
        let settings = Settings {
            old_size: self.grid.size().into(),
            new_size: grid.size().into(),
            shift: (grid.corner() - self.grid.corner()).into(),
            old_memory_start: self.memory_start as u32,
            ..Settings::zeroed()
        };

        let program = program(gpu);
        let buffers = [&self.now, &self.before, &self.memory, &moved.now, &moved.before, &moved.memory];
        let mut commands = Commands::new(gpu);
        let mut dispatch = |entry_point, settings: Settings, workgroups: UVec2| {
            commands.dispatch(&program, entry_point, &settings, &buffers, workgroups);
        };
        for edge in Edge::ALL {
            if edge.moves(self.grid, grid) {
                dispatch("release", settings.for_edge(edge, courant), along(edge, self.grid));
            }
        }
        dispatch("copy_shared_cells", settings, all_cells);
        for edge in Edge::ALL {
            let entry_point = if edge.moves(self.grid, grid) { "capture" } else { "keep_memories" };
            dispatch(entry_point, settings.for_edge(edge, courant), along(edge, grid));
        }
        commands.submit();
        gpu.check()?;
        Ok(moved)
    }
}
