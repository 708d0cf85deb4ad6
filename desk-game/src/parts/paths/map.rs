//! Which tiles are open.

use std::fmt;
use std::path::Path;

use desk_gpu::draw::Image;
use desk_gpu::wave::{Region, Walls};
use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::steps::STEPS;
use crate::base::{Error, Result};

/// A rectangle of open and blocked tiles. (0, 0) is the top left, and every tile outside is blocked.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Rows", try_from = "Rows")]
pub struct TileMap {
    size: IVec2,
    open: Vec<bool>,
    /// For each tile, a bit for each of [`STEPS`] that may be taken from it.
    pub(super) exits: Vec<u8>,
    /// The XOR of the hashes of the width and the blocked tiles. A search uses it to detect a changed map.
    pub(super) fingerprint: u64,
}

/// How a map is saved: `.` and `@`, a string for each row.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Rows(Vec<String>);

impl TileMap {
    /// The most tiles along a side.
    pub const MAX_SIDE: u32 = 4096;

    /// Makes a map by asking `is_open` about each tile.
    pub fn from_fn(width: u32, height: u32, is_open: impl FnMut(IVec2) -> bool) -> Result<Self> {
        if ![width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Err(Error::other(format!(
                "the map is {width} x {height}; each side must be from 1 to {}",
                Self::MAX_SIDE
            )));
        }
        let region = Region::new(IVec2::ZERO, width, height);
        let open: Vec<bool> = region.cells().map(is_open).collect();
        let mut fingerprint = hash(!u64::from(width));
        for index in (0..open.len()).filter(|&index| !open[index]) {
            fingerprint ^= hash(index as u64);
        }
        let mut map = Self { size: region.end(), open, exits: Vec::new(), fingerprint };
        map.exits = region.cells().map(|tile| map.find_exits(tile)).collect();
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
            let brightness_over_white = (red + green + blue) / 3 + (255 - alpha);
            brightness_over_white >= 128
        };
        Self::from_fn(image.width(), image.height(), is_light).map_err(|error| Error::file(path, None, error))
    }

    /// The rectangle of all the map's tiles.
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
        let Some(index) = self.index(tile) else { return };
        if self.open[index] == is_open {
            return;
        }
        self.open[index] = is_open;
        self.fingerprint ^= hash(index as u64);
        for near in Region::new(tile - 1, 3, 3).overlap(self.region()).cells() {
            self.exits[(near.y * self.size.x + near.x) as usize] = self.find_exits(near);
        }
    }

    /// The blocked tiles as strips one tile high, which are fewer to draw.
    pub fn blocked(&self) -> impl Iterator<Item = Region> {
        let rows = self.open.chunks(self.size.x as usize);
        (0..).zip(rows).flat_map(|(y, row)| blocked_strips(y, row))
    }

    /// The blocked tiles as buildings for a wave.
    pub fn walls(&self) -> Walls {
        let mut walls = Walls::default();
        for strip in self.blocked() {
            walls.set(strip, true);
        }
        walls
    }

    #[inline]
    pub(super) fn index(&self, tile: IVec2) -> Option<usize> {
        // A negative coordinate becomes a very large one.
        let is_inside = tile.as_uvec2().cmplt(self.size.as_uvec2()).all();
        is_inside.then(|| (tile.y * self.size.x + tile.x) as usize)
    }

    fn find_exits(&self, tile: IVec2) -> u8 {
        if !self.is_open(tile) {
            return 0;
        }
        let mut neighbours = 0;
        for (bit, step) in STEPS.into_iter().enumerate() {
            neighbours |= u8::from(self.is_open(tile + step)) << bit;
        }
        // A diagonal step also needs the side before it and the side after it to be open.
        let sides = neighbours & 0b1111;
        let next_sides = sides >> 1 | (sides & 1) << 3;
        let corners = neighbours & (sides & next_sides) << 4;
        sides | corners
    }
}

/// The runs of blocked tiles in row `y`.
fn blocked_strips(y: i32, row: &[bool]) -> impl Iterator<Item = Region> {
    let mut x = 0;
    row.chunk_by(|left, right| left == right).filter_map(move |run| {
        let strip = Region::new(ivec2(x, y), run.len() as u32, 1);
        x += run.len() as i32;
        let is_open = run[0];
        (!is_open).then_some(strip)
    })
}

fn hash(number: u64) -> u64 {
    desk_core::Random::new(number).bits()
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
        let width = rows.first().map_or(0, String::len);
        let is_open = |tile: IVec2| rows[tile.y as usize].as_bytes().get(tile.x as usize) == Some(&b'.');
        Self::from_fn(width as u32, rows.len() as u32, is_open)
    }
}

impl fmt::Debug for TileMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TileMap of {} x {}", self.size.x, self.size.y)
    }
}
