//! A* that can stop after any node and go on later.
//!
//! Invariant: a step raises a node's estimate by less than three tiles, so the open list is a ring of
//! buckets rather than a heap. Nodes leave a bucket in no exact order, so one that is reached again by a
//! shorter way is opened again, and the search ends only when the goal's bucket is empty.

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

use super::TileMap;
use super::compact::{CompactNodes, Expanded};
use super::steps::{self, Moves, STEPS};

/// A bucket spans a cost of 2^21, which is about an eighth of a tile.
const BUCKET_BITS: u32 = 21;
const BUCKETS: usize = 32;

/// No path costs as much as this.
const SPAN: u64 = 1 << 49;
/// A higher ceiling would not fit in a [`Node`].
const LAST_CEILING: u64 = (1 << 60) - SPAN;

/// How far a [`Search`] has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    /// The search has not ended. Run it again.
    Searching,
    /// The shortest path has this length, in tiles.
    Found(f64),
    /// There is no path, or no search has begun.
    #[default]
    Unreachable,
}

/// A search for a shortest path. It can be kept in an object and saved half way, and allocates nothing
/// once it has been used on a map of the same size. It takes 8 bytes for each tile of the map, unless it is
/// [compact](Self::compact).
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
    /// The map's fingerprint when the search began.
    print: u64,
    progress: Progress,
    /// A [`Node`] for each tile. The search runs from the goal to the start, so that the path reads forwards.
    tiles: Vec<u64>,
    /// Costs are stored as their distance below this ceiling. Each search raises it, so that the nodes of
    /// earlier searches read as too costly and need not be cleared.
    ceiling: u64,
    /// The open tiles, by their estimated cost.
    buckets: [Vec<[u16; 2]>; BUCKETS],
    /// The number of the current bucket, not wrapped around the ring.
    bucket: u64,
    nodes: u64,
    /// A compact search keeps its nodes here, and leaves `tiles` and `buckets` empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compact: Option<Box<CompactNodes>>,
}

/// What a search knows of a tile, packed in one word. From the high bits down: the headroom, whether the
/// tile is open, and the step that reached it.
#[derive(Clone, Copy)]
struct Node(u64);

impl Node {
    const OPEN: u64 = 0b1000;

    fn open(headroom: u64, step: usize) -> u64 {
        headroom << 4 | Self::OPEN | step as u64
    }

    fn closed(self) -> u64 {
        self.0 & !Self::OPEN
    }

    fn is_open(self) -> bool {
        self.0 & Self::OPEN != 0
    }

    /// The ceiling less the cost from the goal, so more is better.
    fn headroom(self) -> u64 {
        self.0 >> 4
    }

    fn step(self) -> IVec2 {
        STEPS[self.0 as usize % 8]
    }
}

impl Search {
    /// A search that has not begun.
    pub fn new(moves: Moves) -> Self {
        Self { moves, ..Self::default() }
    }

    /// A search for a very large map, or for one of very many searchers. It takes about half a byte for each
    /// tile that it explores, and nothing for the rest of the map. It is about ten times slower, and allocates as
    /// it goes. Of several shortest paths, it may find a different one.
    pub fn compact(moves: Moves) -> Self {
        Self { compact: Some(Box::default()), ..Self::new(moves) }
    }

    /// Drops the last search and begins another.
    pub fn begin(&mut self, map: &TileMap, start: IVec2, goal: IVec2) {
        self.start = start;
        self.goal = goal;
        self.width = map.region().end().x;
        self.print = map.fingerprint;
        self.progress = Progress::Unreachable;
        self.nodes = 0;
        self.forget_nodes(map);

        if !map.is_open(start) || !map.is_open(goal) {
            return;
        }
        self.progress = Progress::Searching;
        let estimate = self.moves.estimate(goal, start);
        if let Some(compact) = &mut self.compact {
            compact.open(goal, 0, estimate, 0);
        } else {
            self.bucket = estimate >> BUCKET_BITS;
            let index = self.index(goal);
            self.tiles[index] = Node::open(self.ceiling, 0);
            self.buckets[self.bucket as usize % BUCKETS].push(goal.as_u16vec2().into());
        }
    }

    fn forget_nodes(&mut self, map: &TileMap) {
        if let Some(compact) = &mut self.compact {
            compact.reset(map);
            self.ceiling = 0;
        } else if self.tiles.len() != map.exits.len() {
            // Fresh zeroed memory costs nothing until it is touched.
            self.tiles = vec![0; map.exits.len()];
            self.ceiling = 0;
        } else if self.ceiling >= LAST_CEILING {
            self.tiles.fill(0);
            self.ceiling = 0;
        }
        self.ceiling += SPAN;
        for bucket in &mut self.buckets {
            bucket.clear();
        }
    }

    /// Expands up to `nodes` more nodes. If the map has changed, the search first begins again.
    pub fn run(&mut self, map: &TileMap, nodes: u64) -> Progress {
        let has_begun = self.ceiling > 0;
        if has_begun && !self.was_begun_on(map) {
            self.begin(map, self.start, self.goal);
        }

        let until = self.nodes.saturating_add(nodes);
        if self.compact.is_some() {
            self.run_compact(map, until);
        } else {
            self.run_buckets(map, until);
        }
        self.progress
    }

    fn was_begun_on(&self, map: &TileMap) -> bool {
        let tiles = self.compact.as_ref().map_or(self.tiles.len(), |compact| compact.map_tiles());
        self.print == map.fingerprint && tiles == map.exits.len()
    }

    fn run_compact(&mut self, map: &TileMap, until: u64) {
        let Some(compact) = &mut self.compact else { return };
        while self.progress == Progress::Searching && self.nodes < until {
            match compact.expand(map, self.moves, self.start) {
                Expanded::Tile => self.nodes += 1,
                Expanded::Target(cost) => {
                    self.nodes += 1;
                    self.progress = Progress::Found(steps::length(cost));
                }
                Expanded::Nothing => self.progress = Progress::Unreachable,
            }
        }
    }

    fn run_buckets(&mut self, map: &TileMap, until: u64) {
        let offsets = steps::offsets(self.width);
        while self.progress == Progress::Searching && self.nodes < until {
            match self.buckets[self.bucket as usize % BUCKETS].pop() {
                Some([x, y]) => self.expand(map, ivec2(x.into(), y.into()), &offsets),
                None => self.next_bucket(map),
            }
        }
    }

    /// Closes a tile, and opens each neighbour that it reaches by a shorter way than was known.
    #[inline(always)]
    fn expand(&mut self, map: &TileMap, tile: IVec2, offsets: &[isize; 8]) {
        let index = self.index(tile);
        let node = Node(self.tiles[index]);
        if !node.is_open() {
            return;
        }
        self.tiles[index] = node.closed();
        self.nodes += 1;

        for step in self.moves.among(map.exits[index]) {
            let headroom = node.headroom() - steps::cost(step);
            let known = &mut self.tiles[index.wrapping_add_signed(offsets[step])];
            if headroom > Node(*known).headroom() {
                *known = Node::open(headroom, step);
                let neighbour = tile + STEPS[step];
                let total = self.ceiling - headroom + self.moves.estimate(neighbour, self.start);
                self.buckets[(total >> BUCKET_BITS) as usize % BUCKETS].push(neighbour.as_u16vec2().into());
            }
        }
    }

    /// The current bucket is empty. Ends the search, or moves on to the next bucket that holds a tile.
    fn next_bucket(&mut self, map: &TileMap) {
        let cost = match map.index(self.start) {
            Some(index) => self.ceiling - Node(self.tiles[index]).headroom(),
            None => SPAN,
        };
        if cost < SPAN && cost >> BUCKET_BITS <= self.bucket {
            self.progress = Progress::Found(steps::length(cost));
            return;
        }
        let mut later = self.bucket + 1..self.bucket + BUCKETS as u64;
        match later.find(|&bucket| !self.buckets[bucket as usize % BUCKETS].is_empty()) {
            Some(bucket) => self.bucket = bucket,
            None => self.progress = Progress::Unreachable,
        }
    }

    #[inline]
    fn index(&self, tile: IVec2) -> usize {
        (tile.y * self.width + tile.x) as usize
    }

    /// Runs a whole search, and returns the path's length.
    pub fn find(&mut self, map: &TileMap, start: IVec2, goal: IVec2) -> Option<f64> {
        self.begin(map, start, goal);
        match self.run(map, u64::MAX) {
            Progress::Found(length) => Some(length),
            Progress::Searching | Progress::Unreachable => None,
        }
    }

    /// How many nodes this search has expanded.
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// The tiles of the path that was found, from the start to the goal.
    pub fn path(&self) -> impl Iterator<Item = IVec2> {
        let is_found = matches!(self.progress, Progress::Found(_));
        std::iter::successors(is_found.then_some(self.start), |&tile| self.next_on_path(tile))
    }

    fn next_on_path(&self, tile: IVec2) -> Option<IVec2> {
        if tile == self.goal {
            return None;
        }
        let step = match &self.compact {
            Some(compact) => compact.step_into(tile)?,
            None => Node(*self.tiles.get(self.index(tile))?).step(),
        };
        Some(tile - step)
    }
}
