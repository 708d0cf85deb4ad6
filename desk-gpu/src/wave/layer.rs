//! The absorbing layer: a convolutional perfectly matched layer.
//!
//! Along its depth, each difference `d` is replaced by `d + m`, where `m` is a fading memory of it:
//! `m = keep * m + take * d`. A cell has three per axis: for its lower side, its upper side, and the
//! difference of those. Neighbours each keep their own copy of the side between them, so a cell's
//! update reads no memory but its own.

use desk_core::math;

use super::grid::{Grid, LAYER};

/// What a wave at a right angle would keep of itself after going in and out, were the grid perfect.
const ECHO: f64 = 1e-7;
/// Lets the memories fade where the field stands still, which keeps long runs bounded.
const LEAK: f64 = 0.002;

/// `keep` and `take` for the three memories, for each cell of the near layer and then of the far one.
pub(super) type Weights = [[[f32; LAYER]; 6]; 2];

/// The damping per cell at `depth` cells into the layer.
pub(super) fn damping(depth: f64) -> f64 {
    let share = depth.max(0.0) / LAYER as f64;
    -2.0 * math::ln(ECHO) / LAYER as f64 * share * share * share
}

/// How deep the middle of a layer's `cell`-th cell is. End 0 is the left or top.
pub(super) fn depth(end: usize, cell: usize) -> f64 {
    (if end == 0 { LAYER - 1 - cell } else { cell }) as f64 + 0.5
}

pub(super) fn weights(courant: f64) -> Weights {
    std::array::from_fn(|end| {
        std::array::from_fn(|which| {
            std::array::from_fn(|cell| {
                let outward = if end == 0 { -1.0 } else { 1.0 };
                let damping = damping(depth(end, cell) + outward * [-0.5, 0.5, 0.0][which / 2]);
                let keep = math::exp(-(damping + LEAK) * courant);
                [keep, damping / (damping + LEAK) * (keep - 1.0)][which % 2] as f32
            })
        })
    })
}

/// The count of memories at the two ends of a row, or of a column.
pub(super) const ROW_MEMORY: usize = 3 * LAYER * 2;

/// Memories are kept as three runs of 16 for each block of the layer: first the two ends of every row,
/// for the x axis, then every block of the top and bottom rows, for the y axis.
pub(super) fn memory_len(grid: Grid) -> usize {
    ROW_MEMORY * (grid.height() + grid.width())
}

/// Where the first memory of a cell of the layer is. The others follow at steps of 16.
pub(super) fn memory_index(grid: Grid, axis: usize, end: usize, cell: usize, along: usize) -> usize {
    if axis == 0 {
        (2 * along + end) * 3 * LAYER + cell
    } else {
        (2 * grid.height() + (end * LAYER + cell) * grid.blocks() + along / LAYER) * 3 * LAYER + along % LAYER
    }
}
