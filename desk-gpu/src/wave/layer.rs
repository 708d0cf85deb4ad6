//! The absorbing layer: a convolutional perfectly matched layer.
//!
//! Along the layer's depth, each difference `d` is replaced by `d + m`, where `m` is a fading memory of that
//! difference: `m = keep * m + take * d`. A cell has three memories for each axis: one for its lower side, one
//! for its upper side, and one for the difference of those two. Neighbours each keep their own copy of the
//! side between them, so a cell's update reads no memory but its own.
//!
//! Memories are stored as three runs of 16 for each block of the layer. First come the two ends of every row,
//! for the x axis. Then comes every block of the top and bottom rows, for the y axis.

use desk_core::math;
use glam::IVec2;

use super::grid::{Grid, LAYER};

/// The share of a wave that would come back from the layer at a right angle, if the grid were perfect.
const ECHO: f64 = 1e-7;
/// Lets the memories fade where the field stands still, which keeps long runs bounded.
const LEAK: f64 = 0.002;
/// The number of memories at the two ends of a row, or of a column.
pub(super) const ROW_MEMORY: usize = 2 * 3 * LAYER;

/// By end, then `keep` and `take` for each of the three memories, then by cell.
pub(super) type Weights = [[[f32; LAYER]; 6]; 2];

/// The damping per cell, at `depth` cells into the layer.
pub(super) fn damping(depth: f64) -> f64 {
    let share = depth.max(0.0) / LAYER as f64;
    -2.0 * math::ln(ECHO) / LAYER as f64 * share * share * share
}

/// The depth of the middle of a layer's `cell`th cell. End 0 is the left or the top.
pub(super) fn depth(end: usize, cell: usize) -> f64 {
    let cells_in = if end == 0 { LAYER - 1 - cell } else { cell };
    cells_in as f64 + 0.5
}

/// The direction along the axis in which the depth grows.
pub(super) fn outward(end: usize) -> f64 {
    if end == 0 { -1.0 } else { 1.0 }
}

pub(super) fn weights(courant: f64) -> Weights {
    let mut weights = Weights::default();
    for (end, weights) in weights.iter_mut().enumerate() {
        // The three memories lie at a cell's lower side, its upper side and its centre.
        for (memory, shift) in [-0.5, 0.5, 0.0].into_iter().enumerate() {
            let dampings: [f64; LAYER] =
                std::array::from_fn(|cell| damping(depth(end, cell) + outward(end) * shift));
            let keep = |damping: f64| math::exp(-(damping + LEAK) * courant);
            let take = |damping: f64| damping / (damping + LEAK) * (keep(damping) - 1.0);
            weights[2 * memory] = dampings.map(|damping| keep(damping) as f32);
            weights[2 * memory + 1] = dampings.map(|damping| take(damping) as f32);
        }
    }
    weights
}

pub(super) fn memory_len(grid: Grid) -> usize {
    ROW_MEMORY * (grid.height() + grid.width())
}

/// One of a grid's four layers. A cell of it is named by `cell`, from 0 to 15 along `axis`, and by `along`, its
/// position on the other axis.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub axis: usize,
    pub end: usize,
}

impl Edge {
    pub const LEFT: Self = Self { axis: 0, end: 0 };
    pub const RIGHT: Self = Self { axis: 0, end: 1 };
    pub const TOP: Self = Self { axis: 1, end: 0 };
    pub const BOTTOM: Self = Self { axis: 1, end: 1 };
    pub const ALL: [Self; 4] = [Self::LEFT, Self::RIGHT, Self::TOP, Self::BOTTOM];

    /// The coordinate of cell 0.
    fn start(self, grid: Grid) -> i32 {
        let region = grid.region();
        if self.end == 0 { region.corner()[self.axis] } else { region.end()[self.axis] - LAYER as i32 }
    }

    /// Whether this layer lies elsewhere on the new grid.
    pub fn moves(self, old: Grid, new: Grid) -> bool {
        self.start(old) != self.start(new)
    }

    pub fn length(self, grid: Grid) -> usize {
        if self.axis == 0 { grid.height() } else { grid.width() }
    }

    pub fn cell(self, grid: Grid, cell: i32, along: usize) -> IVec2 {
        let mut at = grid.corner() + along as i32;
        at[self.axis] = self.start(grid) + cell;
        at
    }

    /// The index of a cell's first memory. The other two follow at steps of 16.
    pub fn memory_index(self, grid: Grid, cell: usize, along: usize) -> usize {
        if self.axis == 0 {
            let block = 2 * along + self.end;
            block * 3 * LAYER + cell
        } else {
            let block = 2 * grid.height() + (self.end * LAYER + cell) * grid.blocks() + along / LAYER;
            block * 3 * LAYER + along % LAYER
        }
    }
}
