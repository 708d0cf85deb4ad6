//! A* in little memory: a heap of open tiles, and half a byte for each tile near the closed ones.
//!
//! Invariant: tiles leave the heap in exact order, so a tile is closed once, by its shortest way, and its cost
//! need not be kept.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, ivec2};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer};

use super::TileMap;
use super::steps::{self, Moves, STEPS};

/// The closed tiles are kept in square blocks with this side.
const BLOCK_SIDE: u16 = 16;
const BITS_PER_TILE: u16 = 4;
/// A closed tile has this bit, and the step that reached it in the three bits below.
const CLOSED: u64 = 0b1000;

/// A word for each row of a block.
type Block = [u64; BLOCK_SIDE as usize];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct CompactNodes {
    /// The size of the map on which the search began.
    map_tiles: usize,
    #[serde(serialize_with = "in_order")]
    open: BinaryHeap<Reverse<OpenTile>>,
    /// By the block's column and row. Nothing iterates it, so its order does not matter.
    closed: FxHashMap<[u16; 2], Box<Block>>,
}

/// The fields are in the order that decides which tile is next. Of two equally good tiles, the one nearer to
/// the target goes first, which keeps a search narrow on open ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct OpenTile {
    /// The cost so far plus the estimate.
    total: u64,
    estimate: u64,
    tile: [u16; 2],
    step: u8,
}

/// A heap's layout depends on its history, and must not show in a digest.
fn in_order<S: Serializer>(open: &BinaryHeap<Reverse<OpenTile>>, serializer: S) -> Result<S::Ok, S::Error> {
    open.clone().into_sorted_vec().serialize(serializer)
}

/// What became of an attempt to expand a node.
pub(super) enum Expanded {
    /// A tile on the way.
    Tile,
    /// The target, at this cost.
    Target(u64),
    /// No tile was open.
    Nothing,
}

impl CompactNodes {
    /// Frees the last search's memory.
    pub fn reset(&mut self, map: &TileMap) {
        *self = Self { map_tiles: map.exits.len(), ..Self::default() };
    }

    pub fn map_tiles(&self) -> usize {
        self.map_tiles
    }

    pub fn open(&mut self, tile: IVec2, cost: u64, estimate: u64, step: usize) {
        let tile = tile.as_u16vec2().into();
        self.open.push(Reverse(OpenTile { total: cost + estimate, estimate, tile, step: step as u8 }));
    }

    /// Closes the best open tile, and opens its neighbours.
    pub fn expand(&mut self, map: &TileMap, moves: Moves, target: IVec2) -> Expanded {
        while let Some(Reverse(best)) = self.open.pop() {
            let [x, y] = best.tile;
            let tile = ivec2(x.into(), y.into());
            // A tile is in the heap once for each neighbour that has opened it.
            if self.step_into(tile).is_some() {
                continue;
            }
            self.close(tile, best.step);
            let cost = best.total - best.estimate;
            if tile == target {
                return Expanded::Target(cost);
            }
            let exits = map.index(tile).map_or(0, |index| map.exits[index]);
            for step in moves.among(exits) {
                let neighbour = tile + STEPS[step];
                if self.step_into(neighbour).is_none() {
                    self.open(neighbour, cost + steps::cost(step), moves.estimate(neighbour, target), step);
                }
            }
            return Expanded::Tile;
        }
        Expanded::Nothing
    }

    /// The step that reached `tile`, if the tile is closed.
    pub fn step_into(&self, tile: IVec2) -> Option<IVec2> {
        let place = Place::of(tile);
        let bits = self.closed.get(&place.block)?[place.row] >> place.shift;
        (bits & CLOSED != 0).then(|| STEPS[bits as usize % STEPS.len()])
    }

    fn close(&mut self, tile: IVec2, step: u8) {
        let place = Place::of(tile);
        self.closed.entry(place.block).or_default()[place.row] |= (CLOSED | u64::from(step)) << place.shift;
    }
}

/// Where a tile's bits are.
struct Place {
    block: [u16; 2],
    row: usize,
    shift: u16,
}

impl Place {
    fn of(tile: IVec2) -> Self {
        let [x, y] = tile.as_u16vec2().to_array();
        Self {
            block: [x / BLOCK_SIDE, y / BLOCK_SIDE],
            row: usize::from(y % BLOCK_SIDE),
            shift: x % BLOCK_SIDE * BITS_PER_TILE,
        }
    }
}
