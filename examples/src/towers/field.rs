//! The ground, and the way across it.

use desk_game::paths::{Flow, Moves, TileMap};
use desk_game::prelude::*;

pub const GATE: IVec2 = ivec2(0, 7);
pub const BASE: IVec2 = ivec2(31, 7);

const ROCKS: [&str; 15] = [
    "@@..........@@..............@@@@",
    "@............@................@@",
    "...............................@",
    "...................@@...........",
    "....@..............@............",
    "................................",
    "................................",
    "..............@.................",
    "..............@@................",
    "........................@.......",
    "........................@@......",
    "........@@......................",
    "................................",
    "@..................@...........@",
    "@@@...............@@@.........@@",
];

/// The open tiles, and the way from each of them to the base.
#[derive(Clone, Serialize, Deserialize)]
pub struct Field {
    /// Rocks and towers are blocked.
    pub map: TileMap,
    /// The way to the base.
    pub flow: Flow,
}

/// Opens or blocks a tile.
#[derive(Clone, Serialize, Deserialize)]
pub struct SetOpen(pub IVec2, pub bool);

impl Field {
    pub(super) fn new() -> desk_game::Result<Self> {
        TileMap::from_fn(32, 15, |tile| !is_rock(tile)).map(Self::over)
    }

    fn over(map: TileMap) -> Self {
        Self { flow: Flow::new(&map, BASE, Moves::Eight), map }
    }

    /// The field as it would be with these tiles open or blocked.
    pub(super) fn with(&self, changes: impl IntoIterator<Item = SetOpen>) -> Self {
        let mut map = self.map.clone();
        for SetOpen(tile, is_open) in changes {
            map.set_open(tile, is_open);
        }
        Self::over(map)
    }

    /// The tiles from the gate to the base.
    pub fn route(&self) -> impl Iterator<Item = IVec2> {
        std::iter::successors(Some(GATE), |&tile| self.flow.next(tile))
    }
}

/// Everything outside the field counts as rock.
pub fn is_rock(tile: IVec2) -> bool {
    ROCKS.get(tile.y as usize).and_then(|row| row.as_bytes().get(tile.x as usize)) != Some(&b'.')
}

impl Object for Field {
    fn define(kind: &mut Kind<Self>) {
        kind.named("field").on("set open", |field, change: SetOpen, _| *field = field.with([change]));
    }
}
