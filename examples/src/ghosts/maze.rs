//! The maze.

use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::{Random, Result};

pub const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

#[derive(Clone, Serialize, Deserialize)]
pub struct Maze {
    pub map: TileMap,
    /// Where the player starts: the open tile nearest to the top left.
    pub start: IVec2,
    /// Where the ghosts start: the open tile nearest to the bottom right.
    pub lair: IVec2,
}

impl Maze {
    pub fn new(map: TileMap) -> Self {
        let open = || map.region().cells().filter(|&tile| map.is_open(tile));
        let start = open().min_by_key(|tile| tile.element_sum()).unwrap_or_default();
        let lair = open().min_by_key(|tile| -tile.element_sum()).unwrap_or_default();
        Self { map, start, lair }
    }
}

impl Object for Maze {
    fn define(kind: &mut Kind<Self>) {
        kind.named("maze");
    }
}

/// A maze of 128 x 64 tiles.
pub fn generate(seed: u64) -> Result<TileMap> {
    let mut map = TileMap::from_fn(128, 64, |tile| tile == IVec2::ONE)?;
    let mut random = Random::new(seed);
    dig_passages(&mut map, &mut random);
    open_shortcuts(&mut map, &mut random);
    Ok(map)
}

/// Joins every tile with odd coordinates, depth first.
fn dig_passages(map: &mut TileMap, random: &mut Random) {
    let is_inside = |tile: IVec2| tile.min_element() > 0 && tile.x < 127 && tile.y < 63;
    let mut trail = vec![IVec2::ONE];
    while let Some(&here) = trail.last() {
        let leads_to_rock = |way: &IVec2| is_inside(here + 2 * way) && !map.is_open(here + 2 * way);
        let ways: Vec<_> = SIDES.into_iter().filter(leads_to_rock).collect();
        let choice = random.draw(0..ways.len().max(1));
        if let Some(&way) = ways.get(choice) {
            map.set_open(here + way, true);
            map.set_open(here + 2 * way, true);
            trail.push(here + 2 * way);
        } else {
            trail.pop();
        }
    }
}

/// Opens some more walls, so that the player is not always cornered.
fn open_shortcuts(map: &mut TileMap, random: &mut Random) {
    for _ in 0..700 {
        let crossing = 2 * ivec2(random.draw(0..62), random.draw(0..30)) + 1;
        let side = SIDES[random.draw(0..2)];
        map.set_open(crossing + side, true);
    }
}
