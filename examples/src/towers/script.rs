//! A player who builds a winding maze from left to right, and then improves it.

use desk_game::prelude::*;

use super::field::is_rock;
use super::{Action, Design, Keep, centre, tell};

#[derive(Clone, Serialize, Deserialize)]
pub struct Script;

#[derive(Clone, Serialize, Deserialize)]
struct Think;

/// The rows in which a column has towers. The rest of a column is walls.
const TOWER_ROWS: [i32; 3] = [5, 7, 9];

/// What to build where: columns with a gap at the top or the bottom.
fn plan() -> Vec<(IVec2, Design)> {
    use Design::{Flame, Frost, Gun, Mortar};
    let columns = [
        (5, 2..15, [Gun, Gun, Gun]),
        (7, 0..13, [Gun, Flame, Gun]),
        (11, 2..15, [Mortar, Frost, Gun]),
        (13, 0..13, [Gun, Flame, Mortar]),
        (17, 2..15, [Gun, Frost, Mortar]),
    ];
    let mut plan = Vec::new();
    for (x, rows, designs) in columns {
        for y in rows.filter(|y| !TOWER_ROWS.contains(y)) {
            plan.push((ivec2(x, y), Design::Wall));
        }
        for (y, design) in TOWER_ROWS.into_iter().zip(designs) {
            plan.push((ivec2(x, y), design));
        }
    }
    plan.retain(|&(tile, _)| !is_rock(tile));
    plan
}

/// Buys what the credits allow, in the order of the plan, and the lowest levels first.
fn think(_: &mut Script, _: Think, cx: &mut Context<Script>) {
    let Some(keep) = cx.single::<Keep>().filter(|keep| keep.health > 0) else { return };
    let next_level = |tile: IVec2| keep.plots.get(&tile.to_array()).map_or(0, |plot| plot.level + 1);
    let mut wishes = plan();
    wishes.sort_by_key(|&(tile, _)| next_level(tile));

    let mut credits = keep.credits;
    for (tile, design) in wishes {
        let Some(price) = design.price(next_level(tile)) else { continue };
        if price > credits {
            break;
        }
        credits -= price;
        tell::<Keep>(Pressed::new(Action::Pick(design), centre(tile)), cx);
        tell::<Keep>(Pressed::new(Action::Use, centre(tile)), cx);
    }
    cx.after(Duration::from_secs(1), Think);
}

impl Object for Script {
    fn define(kind: &mut Kind<Self>) {
        kind.named("script").on("think", think);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::ZERO, Think);
    }
}
