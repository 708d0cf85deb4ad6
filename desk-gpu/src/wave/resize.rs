//! Carries a wave over to another grid. `gpu/resize.wgsl` is the twin of this file.
//!
//! A wave that is leaving through an edge that moves continues as if that edge had always been at its new
//! position, so that little of the wave turns back. The steps are:
//!
//! 1. *Release* the wave from each layer that is about to move.
//! 2. Copy the cells that both grids have.
//! 3. *Capture* the wave in each layer that has moved. A layer that has not moved keeps its memories.

use desk_core::math;

use super::cells::Cells;
use super::grid::{Grid, LAYER};
use super::layer::{Edge, damping, depth, outward};

/// For each cell of a layer, the factor by which releasing it scales the earlier field.
///
/// In a layer, a leaving wave obeys `du/dt + damping * u = -du/dx`. The factor gives the wave the velocity
/// that keeps the same shape leaving in open air.
pub(super) fn release_factors(edge: Edge, courant: f64) -> [f32; LAYER] {
    std::array::from_fn(|cell| math::exp(-damping(depth(edge.end, cell)) * courant) as f32)
}

/// For each cell of a layer, the share that is left of a wave which has come in from open air. It is given at
/// five positions: the lower neighbour, the lower side, the centre, the upper side and the upper neighbour.
pub(super) fn capture_factors(edge: Edge, courant: f64) -> [[f32; 5]; LAYER] {
    let share_left = |cell: usize, shift: f64| {
        let depth = (depth(edge.end, cell) + outward(edge.end) * shift).max(0.0);
        let rate = damping(depth);
        // The damping rises as the cube of the depth, so its integral is `rate * depth / 4`.
        math::exp(-rate * depth / 4.0 * (1.0 + 0.25 * rate * courant)) as f32
    };
    std::array::from_fn(|cell| [-1.0, -0.5, 0.0, 0.5, 1.0].map(|shift| share_left(cell, shift)))
}

impl Cells {
    /// The same wave on another grid.
    pub fn moved_to(mut self, grid: Grid, courant: f64) -> Self {
        for edge in Edge::ALL {
            if edge.moves(self.grid, grid) {
                self.release(edge, courant);
            }
        }
        let mut moved = Self::silent(grid);
        moved.copy_shared_cells(&self);
        for edge in Edge::ALL {
            if edge.moves(self.grid, grid) {
                moved.capture(edge, courant);
            } else {
                moved.keep_memories(edge, &self);
            }
        }
        moved
    }

    fn release(&mut self, edge: Edge, courant: f64) {
        for (cell, factor) in (0..).zip(release_factors(edge, courant)) {
            for along in 0..edge.length(self.grid) {
                let index = self.grid.index(edge.cell(self.grid, cell, along));
                self.before[index] *= factor;
            }
        }
    }

    fn copy_shared_cells(&mut self, old: &Self) {
        let shared = old.grid.region().overlap(self.grid.region());
        if shared.is_empty() {
            return;
        }
        let width = shared.width() as usize;
        for y in shared.corner().y..shared.end().y {
            let first = shared.corner().with_y(y);
            let from = old.grid.index(first);
            let to = self.grid.index(first);
            self.now[to..][..width].copy_from_slice(&old.now[from..][..width]);
            self.before[to..][..width].copy_from_slice(&old.before[from..][..width]);
        }
    }

    fn keep_memories(&mut self, edge: Edge, old: &Self) {
        let shift = (self.grid.corner() - old.grid.corner())[1 - edge.axis] as isize;
        for along in 0..edge.length(self.grid) {
            let old_along = along.checked_add_signed(shift);
            let Some(old_along) = old_along.filter(|&along| along < edge.length(old.grid)) else { continue };
            for cell in 0..LAYER {
                let from = edge.memory_index(old.grid, cell, old_along);
                let to = edge.memory_index(self.grid, cell, along);
                for offset in [0, LAYER, 2 * LAYER] {
                    self.memory[to + offset] = old.memory[from + offset];
                }
            }
        }
    }

    /// Damps the wave in a new layer, and gives the layer the memories that it would have had if the wave had
    /// come in from open air.
    fn capture(&mut self, edge: Edge, courant: f64) {
        let factors = capture_factors(edge, courant);
        let grid = self.grid;
        for along in 0..edge.length(grid) {
            // The earlier field through the layer, with one more cell at each end.
            let undamped: [f32; LAYER + 2] = std::array::from_fn(|number| {
                let at = edge.cell(grid, number as i32 - 1, along);
                if grid.region().contains(at) { self.before[grid.index(at)] } else { 0.0 }
            });
            for (cell, &[low, here, high]) in undamped.array_windows().enumerate() {
                let [at_low, at_low_side, at_centre, at_high_side, at_high] = factors[cell];
                let low_difference = at_low_side * (here - low);
                let high_difference = at_high_side * (high - here);
                let first = edge.memory_index(grid, cell, along);
                self.memory[first] = low_difference - (at_centre * here - at_low * low);
                self.memory[first + LAYER] = high_difference - (at_high * high - at_centre * here);
                self.memory[first + 2 * LAYER] =
                    at_centre * (low + high - 2.0 * here) - (high_difference - low_difference);
                let index = grid.index(edge.cell(grid, cell as i32, along));
                self.now[index] *= at_centre;
                self.before[index] *= at_centre;
            }
        }
    }
}
