//! Rectangles of cells.

use std::fmt;

use glam::{IVec2, UVec2, ivec2, uvec2};
use serde::{Deserialize, Serialize};

/// No coordinate or side is larger than this, so that sums never overflow.
const LARGEST: i32 = 1 << 29;

/// A rectangle of cells. Columns count to the right and rows downwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(IVec2, u32, u32)", into = "(IVec2, u32, u32)")]
pub struct Region {
    corner: IVec2,
    size: IVec2,
}

impl Region {
    /// The region whose top left cell is `corner`. Coordinates and sides are clamped to 2^29.
    pub fn new(corner: IVec2, width: u32, height: u32) -> Self {
        let corner = corner.clamp(IVec2::splat(-LARGEST), IVec2::splat(LARGEST));
        Self { corner, size: clamped_size(width, height) }
    }

    /// The square with this side whose top left cell is (0, 0).
    pub fn square(side: u32) -> Self {
        Self::new(IVec2::ZERO, side, side)
    }

    /// A region with the same centre and the given sides.
    #[must_use]
    pub fn resized(self, width: u32, height: u32) -> Self {
        let corner = self.centre() - clamped_size(width, height) / 2;
        Self::new(corner, width, height)
    }

    /// The top left cell.
    pub fn corner(self) -> IVec2 {
        self.corner
    }

    /// The cell just past the bottom right one.
    pub fn end(self) -> IVec2 {
        self.corner + self.size
    }

    /// The middle cell.
    pub fn centre(self) -> IVec2 {
        self.corner + self.size / 2
    }

    /// The number of columns.
    pub fn width(self) -> u32 {
        self.size.x as u32
    }

    /// The number of rows.
    pub fn height(self) -> u32 {
        self.size.y as u32
    }

    /// Whether `cell` is in the region.
    pub fn contains(self, cell: IVec2) -> bool {
        cell.cmpge(self.corner).all() && cell.cmplt(self.end()).all()
    }

    /// The cells that are in both regions.
    #[must_use]
    pub fn overlap(self, other: Self) -> Self {
        let corner = self.corner.max(other.corner);
        let end = self.end().min(other.end());
        Self { corner, size: (end - corner).max(IVec2::ZERO) }
    }

    /// The region's cells, row by row.
    pub fn cells(self) -> impl Iterator<Item = IVec2> {
        let row = move |y| (self.corner.x..self.end().x).map(move |x| ivec2(x, y));
        (self.corner.y..self.end().y).flat_map(row)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.size.min_element() == 0
    }
}

fn clamped_size(width: u32, height: u32) -> IVec2 {
    uvec2(width, height).min(UVec2::splat(LARGEST as u32)).as_ivec2()
}

impl From<(IVec2, u32, u32)> for Region {
    fn from((corner, width, height): (IVec2, u32, u32)) -> Self {
        Self::new(corner, width, height)
    }
}

impl From<Region> for (IVec2, u32, u32) {
    fn from(region: Region) -> Self {
        (region.corner, region.width(), region.height())
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {} cells from {},{}", self.size.x, self.size.y, self.corner.x, self.corner.y)
    }
}
