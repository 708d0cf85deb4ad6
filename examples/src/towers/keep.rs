//! The player's credits and base, and what the player's actions do.

use std::collections::BTreeMap;

use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::field::{BASE, GATE, SetOpen, is_rock};
use super::tower::Upgrade;
use super::{Action, Design, ENEMIES, Field, Tower, tell, tile_at};

// Where the shop's buttons are, in tiles.
pub const SHOP_LEFT: f64 = 0.3;
pub const SHOP_BUTTON_WIDTH: f64 = 4.4;
const SHOP_TOP: f64 = 15.0;

/// An order is done, or refused with a reason to show the player.
type Verdict = Result<(), &'static str>;

/// What the player has.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keep {
    /// The money to build with.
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
    /// Three quarters of what the tower cost.
    pub fn refund(&self) -> u32 {
        let spent: u32 = (0..=self.level).filter_map(|level| self.design.price(level)).sum();
        spent * 3 / 4
    }
}

/// An enemy with this bounty has died.
#[derive(Clone, Serialize, Deserialize)]
pub struct Killed(pub u32);

/// The player gets this many credits.
#[derive(Clone, Serialize, Deserialize)]
pub struct Earned(pub u32);

/// An enemy has reached the base, and does this much damage.
#[derive(Clone, Serialize, Deserialize)]
pub struct Breach(pub u32);

impl Keep {
    pub(super) fn new(is_besieged: bool) -> Self {
        Self {
            credits: if is_besieged { 10_000 } else { 150 },
            health: 20,
            kills: 0,
            picked: Design::Gun,
            plots: BTreeMap::new(),
            refusal: None,
            last_breach: None,
            is_besieged,
        }
    }

    fn act(&mut self, Pressed { action, at, .. }: Pressed<Action>, cx: &mut Context<Self>) {
        if self.health == 0 {
            return;
        }
        let tile = tile_at(at);
        let verdict = match action {
            Action::Pick(design) => {
                self.picked = design;
                return;
            }
            Action::Use if at.y > SHOP_TOP => {
                self.pick_in_shop(at.x);
                return;
            }
            Action::Use if self.plots.contains_key(&tile.to_array()) => self.upgrade(tile, cx),
            Action::Use => self.build(tile, cx),
            Action::Sell => self.sell(tile, cx),
            _ => return,
        };
        Cue::new(if verdict.is_ok() { "done" } else { "refused" }).play(cx);
        self.refusal = verdict.err().map(|why| (why.to_owned(), cx.now()));
    }

    fn pick_in_shop(&mut self, x: f64) {
        let button = ((x - SHOP_LEFT) / SHOP_BUTTON_WIDTH) as usize;
        if let Some(&design) = Design::ALL.get(button) {
            self.picked = design;
        }
    }

    fn pay(&mut self, price: Option<u32>) -> Verdict {
        let price = price.ok_or("It cannot be improved")?;
        self.credits = self.credits.checked_sub(price).ok_or("Not enough credits")?;
        Ok(())
    }

    /// Whether every enemy could still reach the base with a tower on `tile`.
    fn check_site(&self, tile: IVec2, cx: &Context<Self>) -> Verdict {
        if is_rock(tile) || tile == GATE || tile == BASE {
            return Err("Nothing can stand there");
        }
        // The field hears of a new tower a microstep late, so it may lack those built in this instant.
        let built = self.plots.keys().map(|&plot| IVec2::from(plot));
        let changes = built.chain([tile]).map(|tile| SetOpen(tile, false));
        let field = cx.single::<Field>().ok_or("There is no field")?.with(changes);
        let is_cut_off = |tile| field.flow.distance(tile).is_none();
        if is_cut_off(GATE) {
            return Err("That would close the way");
        }
        if Space::of(cx).layers(ENEMIES).bodies().any(|enemy| is_cut_off(tile_at(enemy.at))) {
            return Err("An enemy is in the way");
        }
        Ok(())
    }

    fn build(&mut self, tile: IVec2, cx: &mut Context<Self>) -> Verdict {
        self.check_site(tile, cx)?;
        self.pay(self.picked.price(0))?;
        let plot = Plot { tower: cx.spawn(Tower::new(self.picked, tile)), design: self.picked, level: 0 };
        self.plots.insert(tile.into(), plot);
        tell::<Field>(SetOpen(tile, false), cx);
        Ok(())
    }

    fn upgrade(&mut self, tile: IVec2, cx: &mut Context<Self>) -> Verdict {
        let Plot { tower, design, level } = self.plots[&tile.to_array()];
        let plot = if design == Design::Wall && self.picked != design {
            // A wall makes way for the tower that is picked.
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

    fn sell(&mut self, tile: IVec2, cx: &mut Context<Self>) -> Verdict {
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
        kind.named("keep");
        kind.on("pressed", Self::act);
        kind.on("earned", |keep, Earned(credits), _| keep.earn(credits));
        kind.on("killed", |keep, Killed(bounty), _| {
            keep.kills += 1;
            keep.earn(bounty);
        });
        kind.on("breach", |keep, Breach(harm), cx| {
            if !keep.is_besieged {
                keep.health = keep.health.saturating_sub(harm);
                keep.last_breach = Some(cx.now());
                Cue::new("breach").play(cx);
            }
        });
    }
}
