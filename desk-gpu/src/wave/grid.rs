//! The cells that are really simulated: the domain, inside an absorbing layer.
//!
//! A row is a whole number of blocks. Its first and last block, and the first and last [`LAYER`] rows,
//! are the layer. Beyond them the field is zero.

use std::ops::Range;

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::{Region, Walls};

/// Cells in a block, which is one vector on the widest processors.
pub(crate) const BLOCK: usize = 16;
/// The thickness of the absorbing layer.
pub(crate) const LAYER: usize = BLOCK;

/// For each cell of a block, whether a wall closes its left, right, upper and lower side. A solid cell
/// has all four closed.
pub(super) type Sides = [u16; 4];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grid {
    pub domain: Region,
}

impl Grid {
    pub fn corner(self) -> IVec2 {
        self.domain.corner() - LAYER as i32
    }

    pub fn blocks(self) -> usize {
        (self.domain.width() as usize).div_ceil(BLOCK) + 2
    }

    pub fn width(self) -> usize {
        self.blocks() * BLOCK
    }

    pub fn height(self) -> usize {
        self.domain.height() as usize + 2 * LAYER
    }

    #[cfg(feature = "gpu")]
    pub fn size(self) -> glam::UVec2 {
        glam::uvec2(self.width() as u32, self.height() as u32)
    }

    pub fn len(self) -> usize {
        self.width() * self.height()
    }

    pub fn region(self) -> Region {
        Region::new(self.corner(), self.width() as u32, self.height() as u32)
    }

    /// The index of a cell that is on the grid, counting row by row.
    pub fn index(self, cell: IVec2) -> usize {
        let local = cell - self.corner();
        local.y as usize * self.width() + local.x as usize
    }

    /// The rows whose sides can change with the walls of `region`.
    pub fn rows_near(self, region: Region) -> Range<usize> {
        let row = |y: i32| (y - self.corner().y).clamp(0, self.height() as i32) as usize;
        row(region.corner().y - LAYER as i32 - 1)..row(region.end().y + LAYER as i32 + 1)
    }

    /// The sides of each block in `rows`.
    pub(super) fn sides(self, walls: &Walls, rows: Range<usize>) -> Vec<Sides> {
        let last_block = self.blocks() - 1;
        let mut sides = Vec::with_capacity(self.blocks() * rows.len());
        let mut above = self.solid_cells(walls, rows.start.saturating_sub(1));
        let mut here = self.solid_cells(walls, rows.start);
        for row in rows {
            let below = self.solid_cells(walls, row + 1);
            for block in 0..=last_block {
                let left = here[block] << 1 | here[block.saturating_sub(1)] >> 15;
                let right = here[block] >> 1 | here[(block + 1).min(last_block)] << 15;
                let solid_neighbours = [left, right, above[block], below[block]];
                sides.push(solid_neighbours.map(|neighbours| neighbours | here[block]));
            }
            above = here;
            here = below;
        }
        sides
    }

    /// For each block of a row, a bit for each solid cell. The layer repeats the walls at its inner edge,
    /// because it absorbs only where nothing changes along its depth.
    fn solid_cells(self, walls: &Walls, row: usize) -> Vec<u16> {
        let inner_row = row.clamp(LAYER, self.height() - LAYER - 1);
        let last_block = self.blocks() - 1;
        let mut blocks = vec![0; self.blocks()];
        walls.read_row(self.corner() + ivec2(LAYER as i32, inner_row as i32), &mut blocks[1..last_block]);
        let repeated = |bit: u16| if bit == 1 { u16::MAX } else { 0 };
        blocks[0] = repeated(blocks[1] & 1);
        blocks[last_block] = repeated(blocks[last_block - 1] >> 15);
        blocks
    }
}
