//! Rectangles of cells.

use std::fmt;

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

/// No coordinate or side is larger than this, so that sums never overflow.
const FAR: i32 = 1 << 29;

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
        let size = IVec2::from([width, height].map(|side| side.min(FAR as u32) as i32));
        Self { corner: corner.clamp(IVec2::splat(-FAR), IVec2::splat(FAR)), size }
    }

    /// The square with this side whose top left cell is (0, 0).
    pub fn square(side: u32) -> Self {
        Self::new(IVec2::ZERO, side, side)
    }

    /// A region with the same centre and other sides.
    #[must_use]
    pub fn resized(self, width: u32, height: u32) -> Self {
        Self::new(self.centre() - Self::new(IVec2::ZERO, width, height).size / 2, width, height)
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

    /// How many columns it has.
    pub fn width(self) -> u32 {
        self.size.x as u32
    }

    /// How many rows it has.
    pub fn height(self) -> u32 {
        self.size.y as u32
    }

    /// Whether `cell` is in it.
    pub fn contains(self, cell: IVec2) -> bool {
        cell.cmpge(self.corner).all() && cell.cmplt(self.end()).all()
    }

    /// The cells that are in both.
    #[must_use]
    pub fn overlap(self, other: Self) -> Self {
        let corner = self.corner.max(other.corner);
        Self { corner, size: (self.end().min(other.end()) - corner).max(IVec2::ZERO) }
    }

    /// Its cells, row by row.
    pub fn cells(self) -> impl Iterator<Item = IVec2> {
        (self.corner.y..self.end().y)
            .flat_map(move |y| (self.corner.x..self.end().x).map(move |x| ivec2(x, y)))
    }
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
