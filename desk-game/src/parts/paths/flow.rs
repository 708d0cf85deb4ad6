//! A flow field: the way to one goal from every tile.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::TileMap;
use super::steps::{self, Moves, STEPS};

const UNREACHABLE: u64 = u64::MAX;
/// The low bits of an entry hold a step.
const STEP_BITS: u32 = 3;

/// The shortest paths from every tile to one goal. For a crowd with one goal, a flow is cheaper than a
/// [`Search`](super::Search) for each member. Make a new flow when the map changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    width: u32,
    /// For each tile: its cost, then three bits for the step that reached it from the goal's side.
    tiles: Vec<u64>,
}

impl Flow {
    /// Searches the whole map with Dijkstra's algorithm.
    pub fn new(map: &TileMap, goal: IVec2, moves: Moves) -> Self {
        let width = map.region().width();
        let offsets = steps::offsets(width as i32);
        let mut tiles = vec![UNREACHABLE; map.exits.len()];
        let mut open = BinaryHeap::new();
        if let Some(index) = map.index(goal)
            && map.is_open(goal)
        {
            tiles[index] = 0;
            open.push(Reverse((0, index)));
        }
        while let Some(Reverse((cost, index))) = open.pop() {
            let has_shorter_way = tiles[index] >> STEP_BITS < cost;
            if has_shorter_way {
                continue;
            }
            for step in moves.among(map.exits[index]) {
                let next = index.wrapping_add_signed(offsets[step]);
                let next_cost = cost + steps::cost(step);
                if next_cost < tiles[next] >> STEP_BITS {
                    tiles[next] = next_cost << STEP_BITS | step as u64;
                    open.push(Reverse((next_cost, next)));
                }
            }
        }
        Self { width, tiles }
    }

    /// The length of the path from `tile`, or `None` if there is none.
    #[inline]
    pub fn distance(&self, tile: IVec2) -> Option<f64> {
        self.entry(tile).map(|entry| steps::length(entry >> STEP_BITS))
    }

    /// The tile after `tile` on its path. `None` at the goal, and where there is no path.
    #[inline]
    pub fn next(&self, tile: IVec2) -> Option<IVec2> {
        let entry = self.entry(tile)?;
        let is_goal = entry == 0;
        (!is_goal).then(|| tile - STEPS[entry as usize % STEPS.len()])
    }

    #[inline]
    fn entry(&self, tile: IVec2) -> Option<u64> {
        let [x, y] = tile.as_uvec2().as_u64vec2().to_array();
        let width = u64::from(self.width);
        if x >= width {
            return None;
        }
        let index = usize::try_from(y * width + x).ok()?;
        self.tiles.get(index).copied().filter(|&entry| entry != UNREACHABLE)
    }
}
