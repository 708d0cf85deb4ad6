//! Finds the boxes that overlap a box, for any mix of sizes and with no bounds.
//!
//! There is a grid for each power of two. A box is in one cell of the finest grid whose cells are as
//! large as it is: the cell of its low corner. Cells exist only in tiles of 8 x 8 that hold something.
//!
//! Boxes that are in just one layer have grids of their own, so a crowd that passes through itself costs
//! no more than one that is spread out.

use std::ops::ControlFlow;

use glam::I64Vec2;
use rustc_hash::FxHashMap;

use super::path::Bounds;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Disc(u32),
    /// A wall, and which of its faces.
    Face(u32, u32),
    Zone(u32),
}

#[derive(Clone)]
struct Node {
    bounds: Bounds,
    key: Key,
    layers: u32,
    next: u32,
    previous: u32,
}

#[derive(Clone)]
struct Tile {
    heads: [u32; 64],
    /// A bit for each cell that holds something.
    used: u64,
}

#[derive(Clone)]
struct Grid {
    level: i32,
    /// One, or all.
    layers: u32,
    tiles: FxHashMap<I64Vec2, Box<Tile>>,
}

#[derive(Clone, Default)]
pub(super) struct Index {
    grids: Vec<Grid>,
    nodes: Vec<Node>,
    free: Vec<u32>,
}

#[inline]
fn level_of(bounds: &Bounds) -> i32 {
    let side = (bounds.high - bounds.low).max_element().max(1e-9);
    ((side.to_bits() - 1) >> 52) as i32 - 1022
}

#[inline]
fn cell_of(point: glam::DVec2, level: i32) -> I64Vec2 {
    let floor = |value: f64| {
        let scaled = (value * f64::from_bits(((1023 - level) as u64) << 52)).clamp(-4e18, 4e18);
        scaled as i64 - i64::from(scaled < scaled as i64 as f64)
    };
    I64Vec2::new(floor(point.x), floor(point.y))
}

#[inline]
fn place_of(bounds: &Bounds) -> (i32, I64Vec2) {
    let level = level_of(bounds);
    (level, cell_of(bounds.low, level))
}

#[inline]
fn within_tile(cell: I64Vec2) -> usize {
    ((cell.y & 7) * 8 + (cell.x & 7)) as usize
}

impl Index {
    pub fn insert(&mut self, key: Key, layers: u32, bounds: Bounds) -> u32 {
        let layers = if layers.count_ones() <= 1 { layers } else { u32::MAX };
        let (number, node) = (
            self.free.pop().unwrap_or(self.nodes.len() as u32),
            Node { bounds, key, layers, next: NONE, previous: NONE },
        );
        match self.nodes.get_mut(number as usize) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
        self.link(number, place_of(&bounds));
        number
    }

    pub fn remove(&mut self, number: u32) {
        self.unlink(number, place_of(&self.nodes[number as usize].bounds));
        self.free.push(number);
    }

    #[inline]
    pub fn set(&mut self, number: u32, bounds: Bounds) {
        let old = std::mem::replace(&mut self.nodes[number as usize].bounds, bounds);
        let (from, to) = (place_of(&old), place_of(&bounds));
        if from != to {
            self.unlink(number, from);
            self.link(number, to);
        }
    }

    #[inline]
    fn grid(&self, level: i32, layers: u32) -> Option<usize> {
        self.grids.iter().position(|grid| (grid.level, grid.layers) == (level, layers))
    }

    fn link(&mut self, number: u32, (level, cell): (i32, I64Vec2)) {
        let layers = self.nodes[number as usize].layers;
        let grid = self.grid(level, layers).unwrap_or_else(|| {
            self.grids.push(Grid { level, layers, tiles: FxHashMap::default() });
            self.grids.len() - 1
        });
        let tile = self.grids[grid]
            .tiles
            .entry(cell >> 3)
            .or_insert_with(|| Box::new(Tile { heads: [NONE; 64], used: 0 }));
        let next = std::mem::replace(&mut tile.heads[within_tile(cell)], number);
        (self.nodes[number as usize].next, self.nodes[number as usize].previous) = (next, NONE);
        self.nodes.get_mut(next as usize).into_iter().for_each(|next| next.previous = number);
        tile.used |= 1 << within_tile(cell);
    }

    fn unlink(&mut self, number: u32, (level, cell): (i32, I64Vec2)) {
        let Some(grid) = self.grid(level, self.nodes[number as usize].layers) else { return };
        let Some(tile) = self.grids[grid].tiles.get_mut(&(cell >> 3)) else { return };
        let Node { next, previous, .. } = self.nodes[number as usize];
        self.nodes.get_mut(next as usize).into_iter().for_each(|next| next.previous = previous);
        *self
            .nodes
            .get_mut(previous as usize)
            .map_or(&mut tile.heads[within_tile(cell)], |node| &mut node.next) = next;
        tile.used ^= u64::from(tile.heads[within_tile(cell)] == NONE) << within_tile(cell);
        if tile.used == 0 {
            self.grids[grid].tiles.remove(&(cell >> 3));
        }
        if self.grids[grid].tiles.is_empty() {
            self.grids.swap_remove(grid);
        }
    }

    /// All that overlaps `bounds`, in the order of their keys.
    pub fn sorted(&self, bounds: &Bounds, mask: u32) -> Vec<Key> {
        let mut found = Vec::new();
        self.find(bounds, mask, usize::MAX, &mut found);
        found.sort_unstable();
        found
    }

    /// Puts all that overlaps `bounds` in `found`, in no fixed order. Gives how many boxes of its size or
    /// less it had to look at, or `None` as soon as that passes `most`. It may leave out what is in no layer of `mask`.
    #[inline]
    pub fn find(&self, bounds: &Bounds, mask: u32, most: usize, found: &mut Vec<Key>) -> Option<usize> {
        let (own_level, mut seen) = (level_of(bounds), 0);
        found.clear();
        for grid in self
            .grids
            .iter()
            .filter(|grid| grid.layers & mask != 0 || grid.layers == u32::MAX || mask == u32::MAX)
        {
            let (low, high) = (cell_of(bounds.low, grid.level) - 1, cell_of(bounds.high, grid.level));
            let mut visit = |place: I64Vec2, tile: &Tile| {
                let [first, last] = [low, high]
                    .map(|cell: I64Vec2| (cell - place * 8).clamp(I64Vec2::ZERO, I64Vec2::splat(7)));
                let columns = (0xff << first.x & 0xff >> (7 - last.x)) * 0x0101_0101_0101_0101_u64;
                let mut cells =
                    tile.used & columns & u64::MAX << (8 * first.y) & u64::MAX >> (56 - 8 * last.y);
                while cells != 0 {
                    let mut number = tile.heads[cells.trailing_zeros() as usize % 64];
                    while let Some(node) = self.nodes.get(number as usize) {
                        // No branch, because this one cannot be predicted.
                        found.push(node.key);
                        found.truncate(found.len() - usize::from(!node.bounds.overlaps(bounds)));
                        (number, seen) = (node.next, seen + usize::from(grid.level <= own_level));
                    }
                    cells &= cells - 1;
                }
                if seen > most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let (first, last): (I64Vec2, I64Vec2) = (low >> 3, high >> 3);
            if (last.x - first.x + 1).saturating_mul(last.y - first.y + 1) > 4 + grid.tiles.len() as i64 {
                let mut near = grid
                    .tiles
                    .iter()
                    .filter(|(place, _)| place.cmpge(first).all() && place.cmple(last).all());
                near.try_for_each(|(place, tile)| visit(*place, tile)).continue_value()?;
                continue;
            }
            for y in first.y..last.y + 1 {
                for place in (first.x..last.x + 1).map(|x| I64Vec2::new(x, y)) {
                    if let Some(tile) = grid.tiles.get(&place) {
                        visit(place, tile).continue_value()?;
                    }
                }
            }
        }
        Some(seen)
    }
}
