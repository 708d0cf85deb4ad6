//! Things that stay in one place, and do something when the hero touches them. Until then they cost nothing.

use desk_game::prelude::*;
use desk_game::sound::Cue;
use desk_game::space::Area;

use super::hero::Fate;
use super::stage::{News, Stage};
use super::{HERO, tell};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Coin,
    Spikes,
    Spring,
    Checkpoint,
    Goal,
}

impl Role {
    /// The size of its zone. What helps is easier to touch than it looks, and what hurts is harder.
    fn reach(self) -> DVec2 {
        match self {
            Self::Coin => dvec2(1.0, 1.0),
            Self::Spikes => dvec2(0.6, 0.35),
            Self::Spring => dvec2(0.7, 0.5),
            Self::Checkpoint => dvec2(1.0, 5.0),
            Self::Goal => dvec2(0.4, 5.0),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Prop {
    pub role: Role,
    pub feet: DVec2,
    /// Its animation and its particles are drawn from this.
    pub touched_at: Option<Time>,
}

impl Object for Prop {
    fn define(kind: &mut Kind<Self>) {
        kind.named("prop").on("touched", Self::touched);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let reach = self.role.reach();
        let corner = self.feet - dvec2(reach.x / 2.0, 0.0);
        Area::rect(corner, corner + reach).mask(HERO).enter(cx);
    }
}

impl Prop {
    fn touched(&mut self, entered: Entered, cx: &mut Context<Self>) {
        let hero = entered.body;
        self.touched_at = Some(cx.now());
        match self.role {
            Role::Coin => {
                tell::<Stage>(News::Coin, cx);
                Zone::leave(cx);
            }
            Role::Spikes => cx.send(hero, Fate::Hurt),
            Role::Spring => {
                cx.send(hero, Fate::Sprung);
                Cue::new("spring").play(cx);
            }
            Role::Checkpoint => {
                cx.send(hero, Fate::Checkpoint(self.feet));
                Cue::new("checkpoint").play(cx);
                Zone::leave(cx);
            }
            Role::Goal => cx.send(hero, Fate::Won),
        }
    }
}

/// What is under the map.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pit {
    pub corners: [DVec2; 2],
}

impl Object for Pit {
    fn define(kind: &mut Kind<Self>) {
        kind.named("pit").on("fallen into", |_, entered: Entered, cx| cx.send(entered.body, Fate::Hurt));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        Area::rect(self.corners[0], self.corners[1]).mask(HERO).enter(cx);
    }
}
