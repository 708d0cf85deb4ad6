//! Reads what a Tiled map means to this game.
//!
//! All of a map is checked before the game starts, so laying a level out cannot fail. The plans are part of the
//! world, so a save or a journal needs no map.

use desk_game::Result;
use desk_game::level::{Level, MapObject};
use desk_game::prelude::*;

use super::enemy::{Enemy, Species};
use super::lift::Lift;
use super::prop::{Prop, Role};
use super::script::Hint;
use super::sounds::Music;

const CLASSES: &str =
    "start, goal, checkpoint, coin, spikes, spring, lift, beetle, bee, hedgehog, sign and hint";

/// The game's levels, in order. It is kept from scene to scene.
#[derive(Clone, Serialize, Deserialize)]
pub struct Atlas {
    pub plans: Vec<Plan>,
}

impl Object for Atlas {
    fn define(kind: &mut Kind<Self>) {
        kind.named("atlas");
    }
}

/// A level as it is before it is played.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub title: String,
    pub music: Music,
    pub corners: [DVec2; 2],
    pub pixels_per_unit: f64,
    pub walls: Vec<Wall>,
    pub start: DVec2,
    pub props: Vec<Prop>,
    pub enemies: Vec<Enemy>,
    pub lifts: Vec<Lift>,
    pub hints: Vec<Hint>,
}

impl Plan {
    pub fn of(level: &Level) -> Result<Self> {
        let start = level.one("start")?;
        let goal = level.one("goal")?;
        let mut plan = Self {
            title: level.properties().get_or("title", String::new())?,
            music: level.properties().get_or("music", Music::Meadow)?,
            corners: level.corners(),
            pixels_per_unit: level.pixels_per_unit(),
            walls: level.walls(),
            start: start.feet(),
            props: Vec::new(),
            enemies: Vec::new(),
            lifts: Vec::new(),
            hints: Vec::new(),
        };
        plan.add_prop(Role::Goal, goal);
        for object in level.objects() {
            plan.add(object)?;
        }

        plan.check_inside(goal)?;
        for place in level.all("checkpoint").chain([start]) {
            plan.check_inside(place)?;
            plan.check_ground_under(place)?;
        }
        Ok(plan)
    }

    pub fn coins(&self) -> usize {
        self.props.iter().filter(|prop| prop.role == Role::Coin).count()
    }

    fn add(&mut self, object: &MapObject) -> Result {
        match object.class().to_lowercase().as_str() {
            "coin" => self.add_prop(Role::Coin, object),
            "spikes" => self.add_prop(Role::Spikes, object),
            "spring" => self.add_prop(Role::Spring, object),
            "checkpoint" => self.add_prop(Role::Checkpoint, object),
            "beetle" => self.enemies.push(Enemy::of(Species::Beetle, object)?),
            "bee" => self.enemies.push(Enemy::of(Species::Bee, object)?),
            "hedgehog" => self.enemies.push(Enemy::of(Species::Hedgehog, object)?),
            "lift" => self.lifts.push(Lift::of(object)?),
            "hint" => self.hints.push(Hint::of(object)?),
            "sign" if object.text().is_none() => {
                return Err(object.error("it says nothing; make it with the text tool"));
            }
            // Scenery and signs are only drawn, and the start and the goal have been read.
            "" | "sign" | "start" | "goal" => {}
            _ => return Err(object.error(format!("the game has no such class, only {CLASSES}"))),
        }
        Ok(())
    }

    fn add_prop(&mut self, role: Role, object: &MapObject) {
        self.props.push(Prop { role, feet: object.feet(), touched_at: None });
    }

    fn check_inside(&self, object: &MapObject) -> Result {
        let [least, greatest] = self.corners;
        if object.feet().clamp(least, greatest) != object.feet() {
            return Err(object.error("it is outside the map"));
        }
        Ok(())
    }

    /// A hero that appeared over a pit would die for ever.
    fn check_ground_under(&self, object: &MapObject) -> Result {
        let centre = object.feet() + dvec2(0.0, 0.4);
        let is_under = |[a, b]: [DVec2; 2]| {
            let is_in_line = a.x.min(b.x) <= centre.x && centre.x <= a.x.max(b.x);
            is_in_line && a.y.min(b.y) < centre.y
        };
        if !self.walls.iter().flat_map(Wall::faces).any(is_under) {
            let advice = "give a layer or its tiles the bool property `solid`";
            return Err(object.error(format!("there is no solid ground under it; move it, or {advice}")));
        }
        Ok(())
    }
}
