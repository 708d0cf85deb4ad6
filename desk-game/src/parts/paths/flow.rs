//! The way to one goal from everywhere.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::map::STEPS;
use super::search::COSTS;
use super::{Moves, TileMap};

const UNREACHABLE: u64 = u64::MAX;

/// The shortest paths from every tile to one goal. For a crowd with one goal it is cheaper than a
/// [`Search`](super::Search) each. Make another when the map changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    width: u32,
    /// For each tile: its cost, then three bits for the step that reached it from the goal's side.
    tiles: Vec<u64>,
}

impl Flow {
    /// Looks at the whole map, by Dijkstra's method.
    pub fn new(map: &TileMap, goal: IVec2, moves: Moves) -> Self {
        let (width, mut open) = (map.region().width(), BinaryHeap::new());
        let (allowed, mut tiles) =
            (if moves == Moves::Four { 4 } else { 8 }, vec![UNREACHABLE; map.exits.len()]);
        if let Some(index) = map.index(goal).filter(|_| map.is_open(goal)) {
            tiles[index] = 0;
            open.push(Reverse((0, index)));
        }
        while let Some(Reverse((cost, index))) = open.pop() {
            let is_best = cost == tiles[index] >> 3;
            for step in (0..allowed).filter(|step| is_best && map.exits[index] >> step & 1 == 1) {
                let next = index.wrapping_add_signed((STEPS[step].y * width as i32 + STEPS[step].x) as isize);
                let cost = cost + COSTS[step / 4];
                if cost < tiles[next] >> 3 {
                    tiles[next] = cost << 3 | step as u64;
                    open.push(Reverse((cost, next)));
                }
            }
        }
        Self { width, tiles }
    }

    /// The length of the path from `tile`, or `None` if there is none.
    #[inline]
    pub fn distance(&self, tile: IVec2) -> Option<f64> {
        self.entry(tile).map(|entry| (entry >> 3) as f64 / COSTS[0] as f64)
    }

    /// The tile after `tile` on its path. `None` at the goal, and where there is no path.
    #[inline]
    pub fn next(&self, tile: IVec2) -> Option<IVec2> {
        self.entry(tile).filter(|&entry| entry != 0).map(|entry| tile - STEPS[entry as usize % 8])
    }

    #[inline]
    fn entry(&self, tile: IVec2) -> Option<u64> {
        let [x, y] = tile.as_uvec2().as_u64vec2().to_array();
        let index = usize::try_from(y * u64::from(self.width) + x).ok().filter(|_| x < self.width.into())?;
        self.tiles.get(index).copied().filter(|&entry| entry != UNREACHABLE)
    }
}
