//! A player who builds a winding maze from left to right, and then improves it.

use desk_game::prelude::*;

use super::field::is_rock;
use super::{Action, Design, Keep, centre, tell};

#[derive(Clone, Serialize, Deserialize)]
pub struct Script;

#[derive(Clone, Serialize, Deserialize)]
struct Think;

/// Columns with a gap at the top or the bottom, and towers in their middles.
fn plan() -> impl Iterator<Item = (IVec2, Design)> {
    use Design::{Flame, Frost, Gun, Mortar};
    let columns = [
        (5, 2..15, [Gun, Gun, Gun]),
        (7, 0..13, [Gun, Flame, Gun]),
        (11, 2..15, [Mortar, Frost, Gun]),
        (13, 0..13, [Gun, Flame, Mortar]),
        (17, 2..15, [Gun, Frost, Mortar]),
    ];
    columns.into_iter().flat_map(|(x, rows, designs)| {
        let walls = rows.filter(|y| ![5, 7, 9].contains(y)).map(|y| (y, Design::Wall));
        let all = walls.chain([5, 7, 9].into_iter().zip(designs));
        all.map(move |(y, design)| (ivec2(x, y), design)).filter(|(tile, _)| !is_rock(*tile))
    })
}

fn think(_: &mut Script, _: Think, cx: &mut Context<Script>) {
    let Some(keep) = cx.single::<Keep>().filter(|keep| keep.health > 0) else { return };
    let (mut wishes, mut credits) = (Vec::new(), keep.credits);
    for (tile, design) in plan() {
        wishes.push((keep.plots.get(&tile.to_array()).map_or(0, |plot| plot.level + 1), tile, design));
    }
    wishes.sort_by_key(|(level, ..)| *level);
    for (price, tile, design) in
        wishes.into_iter().filter_map(|(level, tile, it)| Some((it.price(level)?, tile, it)))
    {
        let Some(left) = credits.checked_sub(price) else { break };
        credits = left;
        [Action::Pick(design), Action::Use]
            .into_iter()
            .for_each(|it| tell::<Keep>(Pressed::new(it, centre(tile)), cx));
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
