//! A* on published queries, against a hand-written search on flat arrays and against the `pathfinding` crate.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;
use std::path::Path;

use desk_game::paths::{Query, Search, TileMap};
use desk_game::{IVec2, ivec2};

use crate::duel::{Contender, Measure, Side, Unit};
use crate::{Pair, Result};

const PER_QUERY: Unit = Unit { name: "µs/query", per_second: 1e6 };

pub const PAIRS: &[Pair] = &[
    Pair { workload: "astar", peer: "flat-array", unit: PER_QUERY, sides: against::<FlatArrays> },
    Pair { workload: "astar", peer: "pathfinding", unit: PER_QUERY, sides: against::<Pathfinding> },
];

/// Each turn takes one in this many of each map's queries, and starts from another query.
const EVERY: usize = 200;

/// The peers' costs of a step. Their ratio is very nearly √2.
const STRAIGHT: u32 = 33_461;
const DIAGONAL: u32 = 47_321;
const STEPS: [IVec2; 8] = [
    ivec2(1, 0),
    ivec2(0, 1),
    ivec2(-1, 0),
    ivec2(0, -1),
    ivec2(1, 1),
    ivec2(-1, 1),
    ivec2(-1, -1),
    ivec2(1, -1),
];

/// A search for one map.
trait Solver {
    fn new(map: &TileMap) -> Self;

    /// Finds a shortest path, and gives its length in tiles.
    fn solve(&mut self, map: &TileMap, query: &Query) -> Option<f64>;
}

struct Scene<S> {
    map: TileMap,
    queries: Vec<Query>,
    solver: S,
}

struct Solving<S> {
    scenes: Vec<Scene<S>>,
    turns: usize,
    total_length: f64,
}

impl<S: Solver> Solving<S> {
    fn new() -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/maps");
        let mut scenes = Vec::new();
        for name in ["maze512-8-0", "Berlin_0_256"] {
            let map = TileMap::load(folder.join(format!("{name}.map")))?;
            let queries = Query::load(folder.join(format!("{name}.map.scen")), &map)?;
            scenes.push(Scene { solver: S::new(&map), map, queries });
        }
        Ok(Self { scenes, turns: 0, total_length: 0.0 })
    }
}

impl<S: Solver> Contender for Solving<S> {
    fn turn(&mut self) -> Result<f64> {
        let mut count = 0.0;
        for Scene { map, queries, solver } in &mut self.scenes {
            for query in queries.iter().skip(self.turns * 37 % EVERY).step_by(EVERY) {
                self.total_length += solver.solve(map, query).ok_or("a query has no path")?;
                count += 1.0;
            }
        }
        self.turns += 1;
        Ok(count)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "tiles of path", value: self.total_length, tolerance: 1e-5 }])
    }
}

fn against<S: Solver + 'static>() -> Result<[Side; 2]> {
    Ok([Box::new(Solving::<Search>::new()?), Box::new(Solving::<S>::new()?)])
}

impl Solver for Search {
    fn new(_: &TileMap) -> Self {
        Self::default()
    }

    fn solve(&mut self, map: &TileMap, query: &Query) -> Option<f64> {
        let length = self.find(map, query.start, query.goal);
        black_box(self.path().count());
        length
    }
}

fn cost_of(step: IVec2) -> u32 {
    if step.x == 0 || step.y == 0 { STRAIGHT } else { DIAGONAL }
}

/// A diagonal step may not pass the corner of a blocked tile.
fn can_step(map: &TileMap, from: IVec2, step: IVec2) -> bool {
    let is_straight = step.x == 0 || step.y == 0;
    map.is_open(from + step)
        && (is_straight || (map.is_open(from + ivec2(step.x, 0)) && map.is_open(from + ivec2(0, step.y))))
}

/// The octile distance.
fn estimate(from: IVec2, to: IVec2) -> u32 {
    let away = (from - to).abs().as_uvec2();
    STRAIGHT * away.max_element() + (DIAGONAL - STRAIGHT) * away.min_element()
}

fn pack(tile: IVec2) -> u32 {
    (tile.y << 16 | tile.x) as u32
}

fn unpack(node: u32) -> IVec2 {
    ivec2((node & 0xffff) as i32, (node >> 16) as i32)
}

/// The usual hand-written A*: a binary heap, and arrays by tile that are never cleared between searches.
struct FlatArrays {
    width: i32,
    tiles: Vec<Tile>,
    /// The estimated length in the high half of each word, and the packed tile in the low half.
    open: BinaryHeap<Reverse<u64>>,
    /// The number of the present search.
    search: u32,
}

#[derive(Clone, Copy, Default)]
struct Tile {
    /// The last search that reached the tile. The fields below are out of date for any other search.
    search: u32,
    cost: u32,
    is_closed: bool,
    /// The number of the step that reached the tile.
    step: u8,
    /// A bit for each step that can be taken from the tile. It never changes.
    exits: u8,
}

impl FlatArrays {
    fn tile(&mut self, at: IVec2) -> &mut Tile {
        &mut self.tiles[(at.y * self.width + at.x) as usize]
    }

    #[inline]
    fn reach(&mut self, at: IVec2, cost: u32, step: usize, goal: IVec2) {
        let search = self.search;
        let tile = self.tile(at);
        if tile.search == search && tile.cost <= cost {
            return;
        }
        *tile = Tile { search, cost, is_closed: false, step: step as u8, exits: tile.exits };
        self.open.push(Reverse(u64::from(cost + estimate(at, goal)) << 32 | u64::from(pack(at))));
    }

    /// Walks the path back, as a caller that wants it must.
    fn count_steps(&mut self, query: &Query) -> usize {
        let mut at = query.goal;
        let mut steps = 0;
        while at != query.start {
            at -= STEPS[usize::from(self.tile(at).step)];
            steps += 1;
        }
        steps
    }
}

impl Solver for FlatArrays {
    fn new(map: &TileMap) -> Self {
        let size = map.region().end();
        let mut tiles = Vec::new();
        for y in 0..size.y {
            for x in 0..size.x {
                let open_steps = (0..STEPS.len()).filter(|&step| can_step(map, ivec2(x, y), STEPS[step]));
                tiles.push(Tile { exits: open_steps.map(|step| 1 << step).sum(), ..Tile::default() });
            }
        }
        Self { width: size.x, tiles, open: BinaryHeap::new(), search: 0 }
    }

    fn solve(&mut self, _: &TileMap, query: &Query) -> Option<f64> {
        self.search += 1;
        self.open.clear();
        self.reach(query.start, 0, 0, query.goal);
        while let Some(Reverse(entry)) = self.open.pop() {
            let at = unpack(entry as u32);
            let tile = self.tile(at);
            if tile.is_closed {
                continue;
            }
            tile.is_closed = true;
            let Tile { cost, exits, .. } = *tile;
            if at == query.goal {
                black_box(self.count_steps(query));
                return Some(f64::from(cost) / f64::from(STRAIGHT));
            }
            for (number, step) in STEPS.into_iter().enumerate() {
                if exits & (1 << number) != 0 {
                    self.reach(at + step, cost + cost_of(step), number, query.goal);
                }
            }
        }
        None
    }
}

/// The crate's generic A*, with small nodes, whole-number costs, and successors that are not collected.
struct Pathfinding;

impl Solver for Pathfinding {
    fn new(_: &TileMap) -> Self {
        Self
    }

    fn solve(&mut self, map: &TileMap, query: &Query) -> Option<f64> {
        let successors = |&node: &u32| {
            let from = unpack(node);
            let steps = STEPS.into_iter().filter(move |&step| can_step(map, from, step));
            steps.map(move |step| (pack(from + step), cost_of(step)))
        };
        let remaining = |&node: &u32| estimate(unpack(node), query.goal);
        let is_goal = |&node: &u32| node == pack(query.goal);
        let (_, cost) = pathfinding::prelude::astar(&pack(query.start), successors, remaining, is_goal)?;
        Some(f64::from(cost) / f64::from(STRAIGHT))
    }
}
