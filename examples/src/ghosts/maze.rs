//! The maze.

use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::{IVec2, Random, Result, ivec2};

pub const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

#[derive(Clone, Serialize, Deserialize)]
pub struct Maze {
    pub map: TileMap,
    /// The open tiles nearest to the top left and the bottom right.
    pub start: IVec2,
    pub lair: IVec2,
}

impl Maze {
    pub fn new(map: TileMap) -> Self {
        let open = || map.region().cells().filter(|&tile| map.is_open(tile));
        let [start, lair] =
            [1, -1].map(|way| open().min_by_key(|tile| way * tile.element_sum()).unwrap_or_default());
        Self { map, start, lair }
    }
}

impl Object for Maze {
    fn define(kind: &mut Kind<Self>) {
        kind.named("maze");
    }
}

/// Digs 128 x 64 tiles depth first, then opens some more walls so that the player is not always cornered.
pub fn generate(seed: u64) -> Result<TileMap> {
    let (mut map, mut random, mut trail) =
        (TileMap::from_fn(128, 64, |tile| tile == IVec2::ONE)?, Random::new(seed), vec![IVec2::ONE]);
    let is_inside = |tile: IVec2| tile.min_element() > 0 && tile.x < 127 && tile.y < 63;
    while let Some(&here) = trail.last() {
        let ways: Vec<_> = SIDES
            .into_iter()
            .filter(|&side| is_inside(here + 2 * side) && !map.is_open(here + 2 * side))
            .collect();
        match ways.get(random.draw(0..ways.len().max(1))) {
            Some(&way) => {
                [1, 2].into_iter().for_each(|step| map.set_open(here + step * way, true));
                trail.push(here + 2 * way);
            }
            None => _ = trail.pop(),
        }
    }
    for _ in 0..700 {
        map.set_open(
            ivec2(2 * random.draw(0..62) + 1, 2 * random.draw(0..30) + 1) + SIDES[random.draw(0..2)],
            true,
        );
    }
    Ok(map)
}
