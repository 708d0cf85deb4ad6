//! How the tiled shader covers a grid, and how a batch is cut into its dispatches.
//!
//! A workgroup loads a square *tile* once, takes several substeps on it, and stores the tile's *core*. The
//! cells at the rim lack their neighbours, so a ring of wrong values grows inwards by a cell in each substep.
//! The *halo* around the core is at least as wide as that ring gets. The cores cover the grid exactly.

use std::ops::{Range, RangeInclusive};

use glam::UVec2;

/// The side of the square of cells that one invocation keeps in its registers.
const PATCH: u32 = 4;
/// A batch of up to this many substeps, such as a frame's 10 or 11, is one dispatch.
const DEEPEST: usize = 12;
/// A longer batch is cut into dispatches of this depth. They move about as few bytes as deeper ones would, and
/// repeat less arithmetic in their halos.
const USUAL_DEPTH: usize = 8;

pub(super) struct Tiling {
    /// The side of a tile, in cells.
    pub side: u32,
    /// A whole number of patches.
    pub halo: u32,
    /// The number of tiles along each axis.
    pub tiles: UVec2,
    /// The substeps of each dispatch.
    pub dispatches: Vec<Range<usize>>,
}

impl Tiling {
    /// `None` if the device's workgroups are too small to have both a core and a halo.
    pub fn new(workgroup_side: u32, grid_size: UVec2, steps: usize) -> Option<Self> {
        if workgroup_side < 3 {
            return None;
        }
        let widest_halo = PATCH * (workgroup_side / 5).max(1);
        let depth = if steps <= DEEPEST { DEEPEST } else { USUAL_DEPTH };
        let count = steps.div_ceil(depth.min(widest_halo as usize));
        let dispatches =
            (0..count).map(|number| number * steps / count..(number + 1) * steps / count).collect();

        let side = PATCH * workgroup_side;
        let halo = (steps.div_ceil(count) as u32).next_multiple_of(PATCH);
        let tiles = grid_size.map(|cells| cells.div_ceil(side - 2 * halo));
        Some(Self { side, halo, tiles, dispatches })
    }

    pub fn core(&self) -> u32 {
        self.side - 2 * self.halo
    }

    /// Along one axis, the tiles that load the cell at `position`, in their cores or in their halos.
    pub fn tiles_loading(&self, axis: usize, position: u32) -> RangeInclusive<u32> {
        let first = position.saturating_sub(self.halo) / self.core();
        let last = (position + self.halo) / self.core();
        first..=last.min(self.tiles[axis] - 1)
    }

    /// The index within `tile` of a cell that the tile loads, counting row by row.
    pub fn index_in(&self, tile: UVec2, cell: UVec2) -> u32 {
        let local = cell + self.halo - tile * self.core();
        local.y * self.side + local.x
    }
}
