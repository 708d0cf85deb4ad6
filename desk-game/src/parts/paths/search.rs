//! A* that can stop after any node and go on later.
//!
//! Invariant: a step raises a node's estimate by less than three tiles, so the open list is a ring of
//! buckets rather than a heap. Nodes leave a bucket in no exact order, so one that is reached again by a
//! shorter way is opened again, and the search ends only when the goal's bucket is empty.

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::TileMap;
use super::map::STEPS;

/// The costs of a straight and a diagonal step. Their ratio is √2 to within 1e-15.
pub(super) const COSTS: [u64; 2] = [15_994_428, 22_619_537];
/// A bucket spans 2^21, which is about an eighth of a tile.
const SHIFT: u32 = 21;
const BUCKETS: usize = 32;

/// Which steps a path may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Moves {
    /// Across sides only.
    Four,
    /// Diagonally too, but never past the corner of a blocked tile.
    #[default]
    Eight,
}

/// How far a [`Search`] has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    /// It needs more nodes.
    Searching,
    /// The shortest path has this length, in tiles.
    Found(f64),
    /// There is no path, or no search has begun.
    #[default]
    Unreachable,
}

/// A search for a shortest path. It can be kept in an object and saved half way, and allocates nothing
/// once it has been used on a map of the same size. It takes 8 bytes for each tile.
///
/// ```
/// use desk_game::ivec2;
/// use desk_game::paths::{Moves, Progress, Search, TileMap};
///
/// let map = TileMap::from_fn(9, 9, |tile| tile.x != 4 || tile.y == 8)?;
/// let mut search = Search::new(Moves::Four);
/// search.begin(&map, ivec2(0, 0), ivec2(8, 0));
/// assert_eq!(search.run(&map, 5), Progress::Searching);
/// assert_eq!(search.run(&map, 500), Progress::Found(24.0));
/// assert_eq!(search.path().last(), Some(ivec2(8, 0)));
/// # Ok::<(), desk_game::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    moves: Moves,
    start: IVec2,
    goal: IVec2,
    width: i32,
    /// The map's when the search began.
    print: u64,
    progress: Progress,
    /// The search runs from the goal to the start, so that the path reads forwards. For each tile:
    /// `ceiling` less its cost, then whether it is open, then the step that reached it.
    tiles: Vec<u64>,
    /// Each search has a higher one, so that what the last left behind reads as too costly.
    ceiling: u64,
    buckets: [Vec<[u16; 2]>; BUCKETS],
    /// The number of the bucket in hand, not wrapped.
    bucket: u64,
    nodes: u64,
}

const OPEN: u64 = 8;
/// No path costs as much as this.
const SPAN: u64 = 1 << 49;

impl Search {
    /// A search that has not begun.
    pub fn new(moves: Moves) -> Self {
        Self { moves, ..Self::default() }
    }

    /// Drops the last search and begins another.
    pub fn begin(&mut self, map: &TileMap, start: IVec2, goal: IVec2) {
        (self.start, self.goal, self.width, self.print) = (start, goal, map.region().end().x, map.print);
        if self.tiles.len() != map.exits.len() || self.ceiling >= (1 << 60) - SPAN {
            // Fresh memory costs nothing until it is touched.
            if self.tiles.len() == map.exits.len() {
                self.tiles.fill(0)
            } else {
                self.tiles = vec![0; map.exits.len()]
            }
            self.ceiling = 0;
        }
        self.ceiling += SPAN;
        self.buckets.iter_mut().for_each(Vec::clear);
        (self.progress, self.nodes) = (Progress::Unreachable, 0);
        if let Some(index) = map.index(goal).filter(|_| map.is_open(start) && map.is_open(goal)) {
            (self.progress, self.bucket) = (Progress::Searching, self.estimate(goal) >> SHIFT);
            self.tiles[index] = self.ceiling << 4 | OPEN;
            self.buckets[self.bucket as usize % BUCKETS].push(goal.as_u16vec2().into());
        }
    }

    /// Looks at up to `nodes` more nodes. If the map has changed, it begins again first.
    pub fn run(&mut self, map: &TileMap, nodes: u64) -> Progress {
        if (self.print, self.tiles.len()) != (map.print, map.exits.len()) && self.ceiling > 0 {
            self.begin(map, self.start, self.goal);
        }
        let (allowed, until) =
            (if self.moves == Moves::Four { 15 } else { 255 }, self.nodes.saturating_add(nodes));
        let offsets = STEPS.map(|step| (step.y * self.width + step.x) as isize);
        while self.progress == Progress::Searching && self.nodes < until {
            let Some(tile) = self.buckets[self.bucket as usize % BUCKETS].pop() else {
                self.next_bucket(map);
                continue;
            };
            let tile = ivec2(tile[0].into(), tile[1].into());
            let index = (tile.y * self.width + tile.x) as usize;
            let known = self.tiles[index];
            if known & OPEN == 0 {
                continue;
            }
            (self.tiles[index], self.nodes) = (known ^ OPEN, self.nodes + 1);
            let mut exits = map.exits[index] & allowed;
            while exits != 0 {
                let step = exits.trailing_zeros() as usize % 8;
                exits &= exits - 1;
                let (left, next) = ((known >> 4) - COSTS[step / 4], index.wrapping_add_signed(offsets[step]));
                if left > self.tiles[next] >> 4 {
                    self.tiles[next] = left << 4 | OPEN | step as u64;
                    let bucket = (self.ceiling - left + self.estimate(tile + STEPS[step])) >> SHIFT;
                    self.buckets[bucket as usize % BUCKETS].push((tile + STEPS[step]).as_u16vec2().into());
                }
            }
        }
        self.progress
    }

    fn next_bucket(&mut self, map: &TileMap) {
        let cost = map.index(self.start).map_or(SPAN, |index| self.ceiling - (self.tiles[index] >> 4));
        if cost < SPAN && cost >> SHIFT <= self.bucket {
            self.progress = Progress::Found(cost as f64 / COSTS[0] as f64);
        } else if let Some(ahead) =
            (1..BUCKETS).find(|ahead| !self.buckets[(self.bucket as usize + ahead) % BUCKETS].is_empty())
        {
            self.bucket += ahead as u64;
        } else {
            self.progress = Progress::Unreachable;
        }
    }

    #[inline]
    fn estimate(&self, tile: IVec2) -> u64 {
        let away = (tile - self.start).abs().as_u64vec2();
        let corner = if self.moves == Moves::Four { COSTS[0] } else { COSTS[1] - COSTS[0] };
        COSTS[0] * away.max_element() + corner * away.min_element()
    }

    /// Runs a whole search, and gives the path's length.
    pub fn find(&mut self, map: &TileMap, start: IVec2, goal: IVec2) -> Option<f64> {
        self.begin(map, start, goal);
        if let Progress::Found(length) = self.run(map, u64::MAX) { Some(length) } else { None }
    }

    /// How many nodes this search has looked at.
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// The tiles of the path that was found, from the start to the goal.
    pub fn path(&self) -> impl Iterator<Item = IVec2> {
        let onward = |tile: &IVec2| {
            let known =
                self.tiles.get((tile.y * self.width + tile.x) as usize).filter(|_| *tile != self.goal)?;
            Some(tile - STEPS[*known as usize % 8])
        };
        std::iter::successors(matches!(self.progress, Progress::Found(_)).then_some(self.start), onward)
    }
}
