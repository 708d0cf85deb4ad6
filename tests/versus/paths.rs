//! A* on published queries, against the `pathfinding` crate.

use std::path::Path;

use desk_game::paths::{Query, Search, TileMap};
use desk_game::{IVec2, ivec2};

use crate::duel::{Contender, Measure, Side, Unit};
use crate::{Pair, Result};

const PER_QUERY: Unit = Unit { name: "µs/query", per_second: 1e6 };
pub const PAIRS: &[Pair] = &[Pair { workload: "astar", peer: "pathfinding", unit: PER_QUERY, sides }];

/// Each turn takes one in so many of each map's queries, starting from another.
const EVERY: usize = 100;

struct Solver<F> {
    maps: Vec<(TileMap, Vec<Query>)>,
    solve: F,
    turns: usize,
    total: f64,
}

impl<F: FnMut(usize, &TileMap, &Query) -> Option<f64>> Contender for Solver<F> {
    fn turn(&mut self) -> Result<f64> {
        let mut count = 0.0;
        for (number, (map, queries)) in self.maps.iter().enumerate() {
            for query in queries.iter().skip(self.turns * 37 % EVERY).step_by(EVERY) {
                self.total += (self.solve)(number, map, query).ok_or("a query has no path")?;
                count += 1.0;
            }
        }
        self.turns += 1;
        Ok(count)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(vec![Measure { name: "tiles of path", value: self.total, tolerance: 1e-5 }])
    }
}

fn sides() -> Result<[Side; 2]> {
    let load = |name: &str| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/maps").join(name);
        let map = TileMap::load(path.with_extension("map"))?;
        Ok((map.clone(), Query::load(path.with_extension("map.scen"), &map)?))
    };
    let maps = ["maze512-8-0", "Berlin_0_256"].into_iter().map(load).collect::<Result<Vec<_>>>()?;
    let mut searches = [Search::default(), Search::default()];
    let ours = move |number: usize, map: &TileMap, query: &Query| {
        let length = searches[number].find(map, query.start, query.goal);
        std::hint::black_box(searches[number].path().count());
        length
    };
    Ok([
        Box::new(Solver { maps: maps.clone(), solve: ours, turns: 0, total: 0.0 }),
        Box::new(Solver { maps, solve: theirs, turns: 0, total: 0.0 }),
    ])
}

/// With small nodes, integer costs and successors that are not collected.
fn theirs(_: usize, map: &TileMap, query: &Query) -> Option<f64> {
    const STRAIGHT: u32 = 33_461;
    const DIAGONAL: u32 = 47_321;
    const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
    let (pack, unpack) = (|tile: IVec2| tile.y << 16 | tile.x, |node: i32| ivec2(node & 0xffff, node >> 16));
    let successors = |&node: &i32| {
        STEPS.into_iter().filter_map(move |(x, y)| {
            let (from, is_straight) = (unpack(node), x == 0 || y == 0);
            let is_clear = map.is_open(from + ivec2(x, y))
                && (is_straight || (map.is_open(from + ivec2(x, 0)) && map.is_open(from + ivec2(0, y))));
            is_clear.then(|| (pack(from + ivec2(x, y)), if is_straight { STRAIGHT } else { DIAGONAL }))
        })
    };
    let estimate = |&node: &i32| {
        let away = (unpack(node) - query.goal).abs().as_uvec2();
        STRAIGHT * away.max_element() + (DIAGONAL - STRAIGHT) * away.min_element()
    };
    let (_, cost) = pathfinding::prelude::astar(&pack(query.start), successors, estimate, |&node| {
        node == pack(query.goal)
    })?;
    Some(f64::from(cost) / f64::from(STRAIGHT))
}
