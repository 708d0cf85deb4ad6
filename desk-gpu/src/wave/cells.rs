//! A field in the host's memory, on its way to another back end, another domain or a save.

use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::grid::{Grid, LAYER};
use super::layer::{damping, depth, memory_index, memory_len};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Cells {
    pub grid: Grid,
    pub now: Vec<f32>,
    /// One substep earlier.
    pub before: Vec<f32>,
    pub memory: Vec<f32>,
}

/// One of a grid's four layers.
#[derive(Clone, Copy)]
struct Edge {
    grid: Grid,
    axis: usize,
    end: usize,
}

impl Edge {
    fn all(grid: Grid) -> impl Iterator<Item = Self> {
        (0..4).map(move |index| Self { grid, axis: index / 2, end: index % 2 })
    }

    /// The coordinate of its first cell along its depth.
    fn start(self) -> i32 {
        let region = self.grid.region();
        if self.end == 0 { region.corner()[self.axis] } else { region.end()[self.axis] - LAYER as i32 }
    }

    fn length(self) -> usize {
        [self.grid.height(), self.grid.width()][self.axis]
    }

    fn cell(self, cell: i32, along: usize) -> IVec2 {
        let mut at = self.grid.corner() + along as i32;
        at[self.axis] = self.start() + cell;
        at
    }

    fn memory(self, cell: usize, along: usize) -> usize {
        memory_index(self.grid, self.axis, self.end, cell, along)
    }
}

impl Cells {
    pub fn silent(grid: Grid) -> Self {
        Self {
            grid,
            now: vec![0.0; grid.len()],
            before: vec![0.0; grid.len()],
            memory: vec![0.0; memory_len(grid)],
        }
    }

    /// Both fields in these rows of the grid, and the memories at their ends.
    #[cfg(feature = "gpu")]
    pub fn rows(&self, rows: std::ops::Range<usize>) -> (&[f32], &[f32], &[f32]) {
        let part = |each: usize| rows.start * each..rows.end * each;
        let (cells, memories) = (part(self.grid.width()), part(super::layer::ROW_MEMORY));
        (&self.now[cells.clone()], &self.before[cells], &self.memory[memories])
    }

    /// The same wave on another grid. A wave that is leaving through an edge that moves is made to go
    /// on as if that edge had always been where it now is, so that little of it turns back.
    pub fn moved_to(mut self, grid: Grid, courant: f64) -> Self {
        let edges: Vec<_> = Edge::all(self.grid).zip(Edge::all(grid)).collect();
        for &(old, _) in edges.iter().filter(|(old, new)| old.start() != new.start()) {
            self.release(old, courant);
        }
        let (mut moved, shared) = (Self::silent(grid), self.grid.region().overlap(grid.region()));
        for y in (shared.corner().y..shared.end().y).filter(|_| shared.width() > 0) {
            let first = shared.corner().with_y(y);
            let [from, to] =
                [self.grid, grid].map(|grid| grid.index(first)..grid.index(first) + shared.width() as usize);
            moved.now[to.clone()].copy_from_slice(&self.now[from.clone()]);
            moved.before[to].copy_from_slice(&self.before[from]);
        }
        for (old, new) in edges {
            if old.start() == new.start() {
                moved.keep_memories(new, &self, old);
            } else {
                moved.capture(new, courant);
            }
        }
        moved
    }

    fn keep_memories(&mut self, edge: Edge, from: &Self, old: Edge) {
        let shift = (edge.grid.corner() - old.grid.corner())[1 - edge.axis] as isize;
        for along in 0..edge.length() {
            let Some(was) = along.checked_add_signed(shift).filter(|&was| was < old.length()) else {
                continue;
            };
            for (cell, which) in (0..LAYER).flat_map(|cell| (0..3).map(move |which| (cell, which * LAYER))) {
                self.memory[edge.memory(cell, along) + which] = from.memory[old.memory(cell, was) + which];
            }
        }
    }

    /// In a layer a leaving wave obeys `du/dt + damping * u = -du/dx`. This gives it the velocity that
    /// keeps the same shape leaving in open air.
    fn release(&mut self, edge: Edge, courant: f64) {
        for cell in 0..LAYER {
            let kept = desk_core::math::exp(-damping(depth(edge.end, cell)) * courant) as f32;
            for along in 0..edge.length() {
                self.before[edge.grid.index(edge.cell(cell as i32, along))] *= kept;
            }
        }
    }

    /// Damps what lies in a new layer, and gives it the memories that it would have had on coming in.
    fn capture(&mut self, edge: Edge, courant: f64) {
        let outward = if edge.end == 0 { -1.0 } else { 1.0 };
        // What is left of a wave at `cell + shift`: the damping rises as the cube of the depth.
        let left = |cell: usize, shift: f64| {
            let depth = (depth(edge.end, cell) + outward * shift).max(0.0);
            let rate = damping(depth);
            desk_core::math::exp(-rate * depth / 4.0 * (1.0 + 0.25 * rate * courant)) as f32
        };
        let left: Vec<_> =
            (0..LAYER).map(|cell| [-1.0, -0.5, 0.0, 0.5, 1.0].map(|shift| left(cell, shift))).collect();
        for along in 0..edge.length() {
            let index = |cell: i32| {
                let at = edge.cell(cell, along);
                edge.grid.region().contains(at).then(|| edge.grid.index(at))
            };
            let free: Vec<_> =
                (-1..=LAYER as i32).map(|cell| index(cell).map_or(0.0, |at| self.before[at])).collect();
            for (cell, left) in left.iter().enumerate() {
                let (low, here, high) = (free[cell], free[cell + 1], free[cell + 2]);
                let sides = [left[1] * (here - low), left[3] * (high - here)];
                let first = edge.memory(cell, along);
                self.memory[first] = sides[0] - (left[2] * here - left[0] * low);
                self.memory[first + LAYER] = sides[1] - (left[4] * high - left[2] * here);
                self.memory[first + 2 * LAYER] = left[2] * (low + high - 2.0 * here) - (sides[1] - sides[0]);
                let at = edge.grid.index(edge.cell(cell as i32, along));
                self.now[at] *= left[2];
                self.before[at] *= left[2];
            }
        }
    }
}
