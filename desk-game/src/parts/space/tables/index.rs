//! Finds the boxes that overlap a box, for any mix of sizes and with no bounds.
//!
//! There is a grid for each power of two. A box is in one cell of the finest grid whose cells are as
//! large as it is: the cell of its low corner. Cells exist only in tiles of 8 x 8 that hold something.
//!
//! Bodies have grids of their own for each set of layers, so a crowd that passes through itself costs no
//! more than one that is spread out.

use glam::{DVec2, I64Vec2};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::parts::space::geometry::Bounds;

const NONE: u32 = u32::MAX;
/// Boxes that are even further out share the last cell. Rounding errors there are as large as a cell.
const FURTHEST_CELL: f64 = (1_u64 << 50) as f64;
/// Adding this to a float leaves the nearest whole number in its low bits. That is quicker than a cast.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// One thing in the space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Key {
    Body(u32),
    Face { wall: u32, face: u32 },
    Zone(u32),
}

impl Key {
    /// The number of the body, if it is one.
    #[inline]
    pub fn body(&self) -> Option<u32> {
        if let Self::Body(number) = *self { Some(number) } else { None }
    }
}

#[derive(Clone)]
struct Node {
    bounds: Bounds,
    key: Key,
    layers: u32,
    /// The other nodes of its cell.
    next: u32,
    previous: u32,
}

impl Node {
    /// Walls and zones have no layers here, and every search finds them.
    #[inline]
    fn class(&self) -> Option<u32> {
        matches!(self.key, Key::Body(_)).then_some(self.layers)
    }
}

#[derive(Clone)]
struct Tile {
    /// The first node of each cell.
    heads: [u32; 64],
    /// A bit for each cell that holds something.
    used: u64,
}

impl Tile {
    /// A bit for each used cell from `low` to `high`, which count from the tile's own corner.
    #[inline]
    fn used_between(&self, low: I64Vec2, high: I64Vec2) -> u64 {
        let first = low.clamp(I64Vec2::ZERO, I64Vec2::splat(7));
        let last = high.clamp(I64Vec2::ZERO, I64Vec2::splat(7));
        let in_one_row: u64 = (0xff << first.x) & (0xff >> (7 - last.x));
        let columns = in_one_row * 0x0101_0101_0101_0101;
        let rows = (u64::MAX << (8 * first.y)) & (u64::MAX >> (56 - 8 * last.y));
        self.used & columns & rows
    }
}

#[derive(Clone)]
struct Grid {
    /// A cell's side is 2 to this power.
    level: i32,
    class: Option<u32>,
    tiles: FxHashMap<I64Vec2, Box<Tile>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    level: i32,
    cell: I64Vec2,
}

impl Place {
    #[inline]
    fn of(bounds: &Bounds) -> Self {
        let level = level_of(bounds);
        Self { level, cell: cell_of(bounds.low, level) }
    }

    #[inline]
    fn tile(self) -> I64Vec2 {
        self.cell >> 3
    }

    #[inline]
    fn within_tile(self) -> usize {
        ((self.cell.y & 7) * 8 + (self.cell.x & 7)) as usize
    }
}

/// The logarithm of the longer side, rounded up. It is read from the float's exponent.
#[inline]
fn level_of(bounds: &Bounds) -> i32 {
    let side = (bounds.high - bounds.low).max_element().max(1e-9);
    ((side.to_bits() - 1) >> 52) as i32 - 1022
}

#[inline]
fn cell_of(point: DVec2, level: i32) -> I64Vec2 {
    let cells_per_unit = f64::from_bits(((1023 - level) as u64) << 52);
    let scaled = (point * cells_per_unit).max(DVec2::splat(-FURTHEST_CELL)).min(DVec2::splat(FURTHEST_CELL));
    let shifted = scaled + ROUNDER;
    let nearest =
        I64Vec2::from_array(shifted.to_array().map(|part| part.to_bits() as i64 - ROUNDER.to_bits() as i64));
    nearest - I64Vec2::from((shifted - ROUNDER).cmpgt(scaled))
}

#[derive(Clone, Default)]
pub struct Index {
    grids: Vec<Grid>,
    nodes: Vec<Node>,
    free: Vec<u32>,
}

impl Index {
    /// Gives the new node's number. `layers` count only for a body.
    pub fn insert(&mut self, key: Key, layers: u32, bounds: Bounds) -> u32 {
        let node = Node { bounds, key, layers, next: NONE, previous: NONE };
        let number = self.free.pop().unwrap_or(self.nodes.len() as u32);
        match self.nodes.get_mut(number as usize) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
        self.link(number, Place::of(&bounds));
        number
    }

    pub fn remove(&mut self, number: u32) {
        self.unlink(number, Place::of(&self.nodes[number as usize].bounds));
        self.free.push(number);
    }

    #[inline]
    pub fn set(&mut self, number: u32, bounds: Bounds) {
        let old = std::mem::replace(&mut self.nodes[number as usize].bounds, bounds);
        let from = Place::of(&old);
        let to = Place::of(&bounds);
        if from != to {
            self.unlink(number, from);
            self.link(number, to);
        }
    }

    #[inline]
    fn grid(&self, level: i32, class: Option<u32>) -> Option<usize> {
        self.grids.iter().position(|grid| grid.level == level && grid.class == class)
    }

    fn link(&mut self, number: u32, place: Place) {
        let class = self.nodes[number as usize].class();
        let grid = self.grid(place.level, class).unwrap_or_else(|| {
            self.grids.push(Grid { level: place.level, class, tiles: FxHashMap::default() });
            self.grids.len() - 1
        });
        let empty_tile = || Box::new(Tile { heads: [NONE; 64], used: 0 });
        let tile = self.grids[grid].tiles.entry(place.tile()).or_insert_with(empty_tile);
        let next = std::mem::replace(&mut tile.heads[place.within_tile()], number);
        tile.used |= 1 << place.within_tile();

        let node = &mut self.nodes[number as usize];
        node.next = next;
        node.previous = NONE;
        if let Some(next) = self.nodes.get_mut(next as usize) {
            next.previous = number;
        }
    }

    fn unlink(&mut self, number: u32, place: Place) {
        let Some(grid) = self.grid(place.level, self.nodes[number as usize].class()) else { return };
        let tiles = &mut self.grids[grid].tiles;
        let Some(tile) = tiles.get_mut(&place.tile()) else { return };
        let Node { next, previous, .. } = self.nodes[number as usize];
        if let Some(next) = self.nodes.get_mut(next as usize) {
            next.previous = previous;
        }
        match self.nodes.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => tile.heads[place.within_tile()] = next,
        }
        if tile.heads[place.within_tile()] == NONE {
            tile.used &= !(1 << place.within_tile());
        }
        if tile.used == 0 {
            tiles.remove(&place.tile());
        }
        if tiles.is_empty() {
            self.grids.swap_remove(grid);
        }
    }

    /// What [`find`](Self::find) finds, in the order of the keys.
    pub fn sorted(&self, bounds: &Bounds, mask: u32) -> Vec<Key> {
        let mut found = Vec::new();
        self.find(bounds, mask, usize::MAX, &mut found);
        found.sort_unstable();
        found
    }

    /// Fills `found`, in no fixed order, with the faces, the zones and the bodies in a layer of `mask` whose
    /// boxes overlap `bounds`. A full mask also finds bodies that are in no layer.
    ///
    /// Gives how many boxes no larger than `bounds` it had to look at, or `None` as soon as that passes `most`.
    #[inline]
    pub fn find(&self, bounds: &Bounds, mask: u32, most: usize, found: &mut Vec<Key>) -> Option<usize> {
        found.clear();
        self.search(bounds, mask, most, |node| {
            // Push and take back, because a branch here cannot be predicted.
            found.push(node.key);
            found.truncate(found.len() - usize::from(!node.bounds.overlaps(bounds)));
        })
    }

    /// What [`find`](Self::find) finds with a full mask and `is_wanted` says yes to, each with its box.
    pub fn boxes_in(
        &self,
        bounds: &Bounds,
        most: usize,
        is_wanted: impl Fn(Key) -> bool,
    ) -> Option<Vec<(Key, Bounds)>> {
        let mut found = Vec::new();
        self.search(bounds, u32::MAX, most, |node| {
            if is_wanted(node.key) && node.bounds.overlaps(bounds) {
                found.push((node.key, node.bounds));
            }
        })?;
        Some(found)
    }

    /// Shows `look` each node that may overlap `bounds`. The rest is as for [`find`](Self::find).
    #[inline(always)]
    fn search(&self, bounds: &Bounds, mask: u32, most: usize, mut look: impl FnMut(&Node)) -> Option<usize> {
        let own_level = level_of(bounds);
        let mut seen = 0;
        for grid in &self.grids {
            if mask != u32::MAX && grid.class.is_some_and(|layers| layers & mask == 0) {
                continue;
            }
            // A box reaches at most one cell beyond the cell of its low corner.
            let low = cell_of(bounds.low, grid.level) - 1;
            let high = cell_of(bounds.high, grid.level);
            let counts = usize::from(grid.level <= own_level);
            let first: I64Vec2 = low >> 3;
            let last: I64Vec2 = high >> 3;
            let places = (last.x - first.x + 1).saturating_mul(last.y - first.y + 1);
            if places > 4 + grid.tiles.len() as i64 {
                let near = grid
                    .tiles
                    .iter()
                    .filter(|(place, _)| place.cmpge(first).all() && place.cmple(last).all());
                for (place, tile) in near {
                    let cells = tile.used_between(low - place * 8, high - place * 8);
                    seen += counts * self.look_in_cells(tile, cells, &mut look);
                    if seen > most {
                        return None;
                    }
                }
                continue;
            }
            for y in first.y..last.y + 1 {
                for x in first.x..last.x + 1 {
                    let place = I64Vec2::new(x, y);
                    let Some(tile) = grid.tiles.get(&place) else { continue };
                    let cells = tile.used_between(low - place * 8, high - place * 8);
                    seen += counts * self.look_in_cells(tile, cells, &mut look);
                    if seen > most {
                        return None;
                    }
                }
            }
        }
        Some(seen)
    }

    /// Gives how many boxes it looked at.
    #[inline(always)]
    fn look_in_cells(&self, tile: &Tile, mut cells: u64, look: &mut impl FnMut(&Node)) -> usize {
        let mut looked_at = 0;
        while cells != 0 {
            let mut number = tile.heads[cells.trailing_zeros() as usize % 64];
            while let Some(node) = self.nodes.get(number as usize) {
                look(node);
                number = node.next;
                looked_at += 1;
            }
            cells &= cells - 1;
        }
        looked_at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_the_floor_of_the_scaled_point() {
        let wholes = [0.0, 1.0, 2.0, 3.0, 1e9, 1e12, FURTHEST_CELL, 1e30];
        let values = wholes.into_iter().flat_map(|x| [x.next_down(), x, x.next_up(), x + 0.5]);
        for value in values.filter(|value| !value.is_subnormal()) {
            for (level, side) in [(-20, 1.0 / 1_048_576.0), (0, 1.0), (3, 8.0)] {
                let point = DVec2::new(value, -value);
                let expected = point.map(|part| (part / side).floor().clamp(-FURTHEST_CELL, FURTHEST_CELL));
                assert_eq!(cell_of(point, level), expected.as_i64vec2(), "{value} at level {level}");
            }
        }
    }
}
