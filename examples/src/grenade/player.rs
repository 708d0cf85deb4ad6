//! The player, and the script that stands in for one.

use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::projectiles::{Burned, FUSE, flying};
use super::{Ball, Bullet, Grenade, Missile};

pub const HAND: DVec2 = dvec2(3.0, 4.6);

/// The further away the pointer is, the harder the throw.
fn throw(aim: DVec2) -> DVec2 {
    (1.3 * (aim - HAND)).clamp_length_max(26.0)
}

/// The true path of a grenade thrown now, bounces and other blasts included: it is thrown in a fork.
pub fn foresee(world: &World, aim: DVec2) -> Vec<DVec2> {
    const DOTS: u32 = 44;
    let mut fork = world.fork();
    let thrown = world.now() + Duration::from_nanos(1);
    fork.door().broadcast(thrown, Press::new(Button::MouseLeft, aim));
    let dot = |dot| {
        fork.advance_to(world.now() + FUSE * dot / DOTS).ok()?;
        let (_, grenade) = fork.all::<Grenade>().find(|(_, grenade)| grenade.thrown == thrown)?;
        Some(grenade.body.position(&fork))
    };
    (1..=DOTS).map_while(dot).collect()
}

/// Throws and shoots, and keeps the score.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Player {
    /// How many grenades have been thrown.
    pub thrown: u32,
    /// For each that has exploded, the time from its throw to its blast.
    pub fuses: Vec<Duration>,
}

impl Player {
    fn press(&mut self, Press { button, at, .. }: Press, cx: &mut Context<Self>) {
        let toward = (at - HAND).normalize_or(DVec2::X);
        match button {
            Button::MouseLeft => {
                self.thrown += 1;
                Cue::new("throw").at(HAND).play(cx);
                cx.spawn(Grenade::new(HAND, throw(at), cx.now()));
            }
            Button::MouseRight => {
                Cue::new("shot").at(HAND).play(cx);
                let metal = Material::new(0.6, 0.5);
                cx.spawn(Bullet(Body::new(flying(HAND, 300.0 * toward, 0.05).mass(0.2).material(metal))));
            }
            Button::Key('b') => {
                Cue::new("throw").pitch(0.7).at(HAND).play(cx);
                let soft = Material::new(0.7, 0.2).squashes(Duration::from_millis(30));
                cx.spawn(Ball(Body::new(flying(HAND, throw(at), 0.35).mass(1.0).material(soft))));
            }
            Button::Key('m') => {
                Cue::new("launch").at(HAND).play(cx);
                let body = Body::new(flying(HAND, 4.0 * toward, 0.14).weightless());
                cx.spawn(Missile { body, goal: at });
            }
            _ => {}
        }
    }
}

impl Object for Player {
    fn define(kind: &mut Kind<Self>) {
        kind.named("player")
            .on("press", Self::press)
            .on("burned", |player, Burned(fuse), _| player.fuses.push(fuse));
    }
}

/// Presses the player's buttons when nobody else does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Script {
    pub grenades: u32,
}

impl Object for Script {
    fn define(kind: &mut Kind<Self>) {
        kind.named("script");
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let Some(player) = cx.only::<Player>() else { return };
        for _ in 0..self.grenades {
            let aim = HAND + DVec2::from_angle(cx.random(0.35..1.1)) * cx.random(9.0..17.0);
            let delay = cx.random(Duration::ZERO..Duration::from_secs(2));
            cx.send_after(player, delay, Press::new(Button::MouseLeft, aim));
        }
        for (millis, button, aim) in [
            (200, Button::MouseRight, dvec2(38.0, 8.6)),
            (500, Button::MouseRight, dvec2(28.0, 9.0)),
            (900, Button::Key('b'), dvec2(8.0, 9.0)),
            (1700, Button::Key('m'), dvec2(24.0, 5.6)),
        ] {
            cx.send_after(player, Duration::from_millis(millis), Press::new(button, aim));
        }
    }
}
