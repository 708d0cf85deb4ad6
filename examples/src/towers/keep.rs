//! The player's purse and base, and what the player's actions do.

use std::collections::BTreeMap;

use desk_game::prelude::*;

use super::field::{BASE, GATE, SetOpen, is_rock};
use super::tower::Upgrade;
use super::{Action, Design, ENEMIES, Field, Tower, tell, tile_at};

/// The left edge and the width of each of the shop's buttons.
pub const SHOP: [f64; 2] = [0.3, 4.4];

/// What the player has.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keep {
    /// To build with.
    pub credits: u32,
    /// The game is lost at zero.
    pub health: u32,
    /// How many enemies have died.
    pub kills: u32,
    pub(super) picked: Design,
    pub(super) plots: BTreeMap<[i32; 2], Plot>,
    /// Why the last order was refused, and when.
    pub(super) refusal: Option<(String, Time)>,
    pub(super) last_breach: Option<Time>,
    is_besieged: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plot {
    tower: Id,
    pub design: Design,
    pub level: u32,
}

impl Plot {
    pub fn refund(&self) -> u32 {
        (0..=self.level).filter_map(|level| self.design.price(level)).sum::<u32>() * 3 / 4
    }
}

/// With its bounty.
#[derive(Clone, Serialize, Deserialize)]
pub struct Killed(pub u32);
#[derive(Clone, Serialize, Deserialize)]
pub struct Earned(pub u32);
/// With the harm to the base.
#[derive(Clone, Serialize, Deserialize)]
pub struct Breach(pub u32);

impl Keep {
    pub(super) fn new(is_besieged: bool) -> Self {
        let (credits, plots) = (if is_besieged { 10_000 } else { 150 }, BTreeMap::new());
        Self {
            credits,
            health: 20,
            kills: 0,
            picked: Design::Gun,
            plots,
            refusal: None,
            last_breach: None,
            is_besieged,
        }
    }

    fn act(&mut self, Pressed { action, at, .. }: Pressed<Action>, cx: &mut Context<Self>) {
        let (tile, button) = (tile_at(at), ((at.x - SHOP[0]) / SHOP[1]) as usize);
        let done = match action {
            _ if self.health == 0 => return,
            Action::Pick(design) => return self.picked = design,
            Action::Use if at.y > 15.0 => {
                return self.picked = *Design::ALL.get(button).unwrap_or(&self.picked);
            }
            Action::Use if self.plots.contains_key(&tile.to_array()) => self.upgrade(tile, cx),
            Action::Use => self.build(tile, cx),
            Action::Sell => self.sell(tile, cx),
            _ => return,
        };
        self.refusal = done.err().map(|why| (why.to_owned(), cx.now()));
    }

    fn pay(&mut self, price: Option<u32>) -> Result<(), &'static str> {
        self.credits =
            self.credits.checked_sub(price.ok_or("It cannot be improved")?).ok_or("Not enough credits")?;
        Ok(())
    }

    fn build(&mut self, tile: IVec2, cx: &mut Context<Self>) -> Result<(), &'static str> {
        if is_rock(tile) || tile == GATE || tile == BASE {
            return Err("Nothing can stand there");
        }
        // The field hears of a tower a microstep late, so several orders of one instant are tried together.
        let blocked =
            self.plots.keys().map(|&plot| plot.into()).chain([tile]).map(|tile| SetOpen(tile, false));
        let field = cx.single::<Field>().ok_or("There is no field")?.with(blocked);
        if field.flow.distance(GATE).is_none() {
            return Err("That would close the way");
        }
        if Space::of(cx)
            .layers(ENEMIES)
            .bodies()
            .any(|enemy| field.flow.distance(tile_at(enemy.at)).is_none())
        {
            return Err("An enemy is in the way");
        }
        self.pay(self.picked.price(0))?;
        let plot = Plot { tower: cx.spawn(Tower::new(self.picked, tile)), design: self.picked, level: 0 };
        self.plots.insert(tile.into(), plot);
        tell::<Field>(SetOpen(tile, false), cx);
        Ok(())
    }

    fn upgrade(&mut self, tile: IVec2, cx: &mut Context<Self>) -> Result<(), &'static str> {
        let Plot { tower, design, level } = self.plots[&tile.to_array()];
        let plot = if design == Design::Wall && self.picked != design {
            self.pay(self.picked.price(0))?;
            cx.despawn_other(tower);
            Plot { tower: cx.spawn(Tower::new(self.picked, tile)), design: self.picked, level }
        } else {
            self.pay(design.price(level + 1))?;
            cx.send(tower, Upgrade);
            Plot { tower, design, level: level + 1 }
        };
        self.plots.insert(tile.into(), plot);
        Ok(())
    }

    fn sell(&mut self, tile: IVec2, cx: &mut Context<Self>) -> Result<(), &'static str> {
        let plot = self.plots.remove(&tile.to_array()).ok_or("There is nothing to sell")?;
        self.earn(plot.refund());
        cx.despawn_other(plot.tower);
        tell::<Field>(SetOpen(tile, true), cx);
        Ok(())
    }

    fn earn(&mut self, credits: u32) {
        self.credits = self.credits.saturating_add(credits);
    }
}

impl Object for Keep {
    fn define(kind: &mut Kind<Self>) {
        kind.named("keep")
            .on("pressed", Self::act)
            .on("earned", |keep, Earned(credits), _| keep.earn(credits));
        kind.on("killed", |keep, Killed(bounty), _| {
            keep.kills += 1;
            keep.earn(bounty);
        });
        kind.on("breach", |keep, Breach(harm), cx| {
            if !keep.is_besieged {
                (keep.health, keep.last_breach) = (keep.health.saturating_sub(harm), Some(cx.now()));
            }
        });
    }
}
