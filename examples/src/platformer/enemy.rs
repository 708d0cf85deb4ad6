//! Creatures that patrol. Each is a sensor, so it reports the hero and never pushes it, and costs one event for
//! each leg of its route.

use desk_game::level::MapObject;
use desk_game::prelude::*;
use desk_game::sound::{Cue, Voice};
use desk_game::space::Shape;
use desk_game::{CameraRig, Result};

use super::hero::{Fate, Hero};
use super::route::Route;
use super::{ENEMIES, HERO};

/// A little smaller than its picture, so that a near miss is a miss.
pub const SIZE: DVec2 = dvec2(0.7, 0.6);
/// How long a stomped enemy is still seen.
const LAST_MOMENTS: Duration = Duration::from_millis(1200);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Species {
    Beetle,
    Bee,
    /// Too prickly to be stomped.
    Hedgehog,
}

/// A creature that hurts the hero, unless the hero comes from above.
#[derive(Clone, Serialize, Deserialize)]
pub struct Enemy {
    pub(super) species: Species,
    pub(super) body: Body,
    pub(super) stomped_at: Option<Time>,
    /// The way that its feet go.
    route: Route,
    next_leg: usize,
    buzz: Voice,
}

#[derive(Clone, Serialize, Deserialize)]
struct Turn;

#[derive(Clone, Serialize, Deserialize)]
struct Vanish;

impl Object for Enemy {
    fn define(kind: &mut Kind<Self>) {
        kind.named("enemy");
        kind.on("turn", |enemy, Turn, cx| enemy.begin_leg(cx));
        kind.on("touched", Self::touched);
        kind.on("vanish", |_, Vanish, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        self.begin_leg(cx);
        if self.species == Species::Bee {
            self.buzz = Cue::new("buzz").looped().at(self.route.start).start(cx);
            self.buzz.follow(cx.id(), cx);
        }
    }
}

impl Enemy {
    pub(super) fn of(species: Species, object: &MapObject) -> Result<Self> {
        let speed = match species {
            Species::Beetle => 2.0,
            Species::Bee => 2.5,
            Species::Hedgehog => 1.5,
        };
        let route = Route::of(object, speed)?;
        let outline = Shape::rect(SIZE.x, SIZE.y).at(centre_above(route.start));
        let body = Body::new(outline.weightless().sensor().layers(ENEMIES, HERO));
        Ok(Self { species, body, stomped_at: None, route, next_leg: 0, buzz: Voice::default() })
    }

    fn begin_leg(&mut self, cx: &mut Context<Self>) {
        let leg = self.route.legs[self.next_leg];
        self.next_leg = (self.next_leg + 1) % self.route.legs.len();
        if self.stomped_at.is_none() {
            let way = centre_above(leg.to) - self.body.position(cx);
            self.body.set_velocity(way / leg.takes.as_secs_f64(), cx);
            cx.after(leg.takes, Turn);
        }
    }

    fn touched(&mut self, entered: Entered, cx: &mut Context<Self>) {
        let Some(hero) = cx.get::<Hero>(entered.body) else { return };
        let centre = self.body.position(cx);
        let is_from_above = hero.feet(cx).y > centre.y;
        if !is_from_above || self.species == Species::Hedgehog {
            return cx.send(entered.body, Fate::Hurt);
        }

        cx.send(entered.body, Fate::Stomped);
        self.stomped_at = Some(cx.now());
        self.body.leave(cx);
        self.buzz.stop(cx);
        cx.after(LAST_MOMENTS, Vanish);
        Cue::new("stomp").at(centre).play(cx);
        CameraRig::shake(0.12, Duration::from_millis(200), cx);
    }
}

fn centre_above(feet: DVec2) -> DVec2 {
    feet + dvec2(0.0, SIZE.y / 2.0)
}
