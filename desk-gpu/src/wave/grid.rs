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

    pub fn len(self) -> usize {
        self.width() * self.height()
    }

    pub fn region(self) -> Region {
        Region::new(self.corner(), self.width() as u32, self.height() as u32)
    }

    /// The place of a cell that is on the grid, counting row by row.
    pub fn index(self, cell: IVec2) -> usize {
        let local = cell - self.corner();
        local.y as usize * self.width() + local.x as usize
    }

    /// The rows whose sides can change with the walls of `region`.
    pub fn rows_near(self, region: Region) -> Range<usize> {
        let row = |y: i32| (y - self.corner().y).clamp(0, self.height() as i32) as usize;
        row(region.corner().y - LAYER as i32 - 1)..row(region.end().y + LAYER as i32 + 1)
    }

    /// The sides of each block in `rows`. The layer repeats the walls at its inner edge, because it
    /// absorbs only where nothing changes along its depth.
    pub(super) fn sides(self, walls: &Walls, rows: Range<usize>) -> Vec<Sides> {
        let (blocks, corner) = (self.blocks(), self.corner());
        let solid = |row: usize| {
            let y = corner.y + row.clamp(LAYER, self.height() - LAYER - 1) as i32;
            let edge = |x: usize| u16::from(walls.is_solid(ivec2(corner.x + x as i32, y))) * u16::MAX;
            let inner = (1..blocks - 1).map(|block| walls.sixteen(corner.x + (block * BLOCK) as i32, y));
            [edge(LAYER)].into_iter().chain(inner).chain([edge(self.width() - LAYER - 1)]).collect::<Vec<_>>()
        };
        let (mut above, mut here) = (solid(rows.start.saturating_sub(1)), solid(rows.start));
        let mut sides = Vec::with_capacity(blocks * rows.len());
        for row in rows {
            let below = solid(row + 1);
            sides.extend((0..blocks).map(|block| {
                let left = here[block] << 1 | here[block.saturating_sub(1)] >> 15;
                let right = here[block] >> 1 | here[(block + 1).min(blocks - 1)] << 15;
                [left, right, above[block], below[block]].map(|neighbour| neighbour | here[block])
            }));
            above = std::mem::replace(&mut here, below);
        }
        sides
    }
}
