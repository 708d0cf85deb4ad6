//! Which tiles are open.

use std::fmt;
use std::path::Path;

use desk_gpu::draw::Image;
use desk_gpu::wave::{Region, Walls};
use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use crate::base::{Error, Result};

/// Toward the four sides, then the four corners, each of which lies between sides `n` and `n + 1`.
pub(super) const STEPS: [IVec2; 8] = [
    ivec2(1, 0),
    ivec2(0, 1),
    ivec2(-1, 0),
    ivec2(0, -1),
    ivec2(1, 1),
    ivec2(-1, 1),
    ivec2(-1, -1),
    ivec2(1, -1),
];

/// A rectangle of open and blocked tiles. (0, 0) is the top left, and all that is outside is blocked.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Rows", try_from = "Rows")]
pub struct TileMap {
    size: IVec2,
    open: Vec<bool>,
    /// For each tile, a bit for each of [`STEPS`] that may be taken from it.
    pub(super) exits: Vec<u8>,
    /// The blocked tiles' hashes, exclusive-ored, so that a search can tell when the map has changed.
    pub(super) print: u64,
}

/// How a map is saved: `.` and `@`, a string for each row.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Rows(Vec<String>);

impl TileMap {
    /// The most tiles along a side.
    pub const MAX_SIDE: u32 = 4096;

    /// A map on which `is_open` says which tiles are.
    pub fn from_fn(width: u32, height: u32, is_open: impl FnMut(IVec2) -> bool) -> Result<Self> {
        if ![width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Err(Error::other(format!(
                "the map is {width} x {height}; each side must be from 1 to {}",
                Self::MAX_SIDE
            )));
        }
        let region = Region::new(IVec2::ZERO, width, height);
        let mut map = Self {
            size: region.end(),
            open: region.cells().map(is_open).collect(),
            exits: Vec::new(),
            print: 0,
        };
        map.exits = region.cells().map(|tile| map.find_exits(tile)).collect();
        map.print = (0..map.open.len())
            .filter(|&index| !map.open[index])
            .map(mark)
            .fold(mark(!(width as usize)), |a, b| a ^ b);
        Ok(map)
    }

    /// Reads a Moving AI `.map` file, or a `.png` mask in which dark pixels are blocked and light or
    /// clear ones are open.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
            return super::moving_ai::read_map(path);
        }
        let image = Image::load(path)?;
        let is_light = |tile: IVec2| {
            let pixel = image.pixel(tile.x as u32, tile.y as u32).unwrap_or_default();
            let [red, green, blue, alpha] = pixel.to_premultiplied().map(u32::from);
            (red + green + blue) / 3 + (255 - alpha) >= 128
        };
        Self::from_fn(image.width(), image.height(), is_light).map_err(|error| Error::file(path, None, error))
    }

    /// All its tiles.
    pub fn region(&self) -> Region {
        Region::new(IVec2::ZERO, self.size.x as u32, self.size.y as u32)
    }

    /// Whether `tile` is on the map and open.
    #[inline]
    pub fn is_open(&self, tile: IVec2) -> bool {
        self.index(tile).is_some_and(|index| self.open[index])
    }

    /// Opens or blocks a tile, if it is on the map.
    pub fn set_open(&mut self, tile: IVec2, is_open: bool) {
        let Some(index) = self.index(tile).filter(|&index| self.open[index] != is_open) else { return };
        (self.open[index], self.print) = (is_open, self.print ^ mark(index));
        for near in Region::new(tile - 1, 3, 3).overlap(self.region()).cells() {
            self.exits[(near.y * self.size.x + near.x) as usize] = self.find_exits(near);
        }
    }

    /// The blocked tiles as strips one tile high, which is fewer to draw.
    pub fn blocked(&self) -> impl Iterator<Item = Region> {
        (0..).zip(self.open.chunks(self.size.x as usize)).flat_map(|(y, row)| {
            let runs = row
                .chunk_by(|a, b| a == b)
                .scan(0, |x, run| Some((std::mem::replace(x, *x + run.len()), run)));
            runs.filter(|(_, run)| !run[0])
                .map(move |(x, run)| Region::new(ivec2(x as i32, y), run.len() as u32, 1))
        })
    }

    /// The blocked tiles as buildings for a wave.
    pub fn walls(&self) -> Walls {
        let mut walls = Walls::default();
        self.blocked().for_each(|strip| walls.set(strip, true));
        walls
    }

    #[inline]
    pub(super) fn index(&self, tile: IVec2) -> Option<usize> {
        tile.as_uvec2().cmplt(self.size.as_uvec2()).all().then(|| (tile.y * self.size.x + tile.x) as usize)
    }

    fn find_exits(&self, tile: IVec2) -> u8 {
        let free = (0..8).fold(0, |bits, step| bits | u8::from(self.is_open(tile + STEPS[step])) << step);
        let (sides, next_sides) = (free & 15, (free & 15) >> 1 | (free & 1) << 3);
        if self.is_open(tile) { sides | (free & (sides & next_sides) << 4) } else { 0 }
    }
}

fn mark(index: usize) -> u64 {
    desk_core::Random::new(index as u64).bits()
}

impl From<TileMap> for Rows {
    fn from(map: TileMap) -> Self {
        let row = |row: &[bool]| row.iter().map(|&is_open| if is_open { '.' } else { '@' }).collect();
        Self(map.open.chunks(map.size.x as usize).map(row).collect())
    }
}

impl TryFrom<Rows> for TileMap {
    type Error = Error;

    fn try_from(Rows(rows): Rows) -> Result<Self> {
        let is_open = |tile: IVec2| rows[tile.y as usize].as_bytes().get(tile.x as usize) == Some(&b'.');
        Self::from_fn(rows.first().map_or(0, String::len) as u32, rows.len() as u32, is_open)
    }
}

impl fmt::Debug for TileMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TileMap of {} x {}", self.size.x, self.size.y)
    }
}
