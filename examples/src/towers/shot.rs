//! What towers fire, and the marks that it leaves.

use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::enemy::Harm;
use super::{ENEMIES, SHOTS};

/// A bullet flies straight, and harms the first enemy that it meets. It can miss.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bullet {
    pub body: Body,
    pub harm: Harm,
    lasts: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
struct Spent;

impl Bullet {
    pub fn new(from: DVec2, velocity: DVec2, range: f64, harm: Harm) -> Self {
        // A bullet is too light to push an enemy off its way.
        let disc = Disc::new(from, 0.08).velocity(velocity).mass(1e-12).layers(SHOTS, ENEMIES);
        Self { body: Body::new(disc), harm, lasts: Duration::from_secs_f64(range / velocity.length()) }
    }
}

impl Object for Bullet {
    fn define(kind: &mut Kind<Self>) {
        kind.named("bullet").on("spent", |_, Spent, cx| cx.despawn());
        kind.on("contact", |bullet, contact: Contact, cx| {
            cx.send(contact.other, bullet.harm);
            cx.despawn();
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        cx.after(self.lasts, Spent);
    }
}

/// A shell flies over everything, and bursts where it lands.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shell {
    /// Where the shell was fired, and where it lands.
    pub ends: [DVec2; 2],
    pub fired: Time,
    pub power: f64,
    pub mortar: Id,
}

/// A shell's report to its mortar.
#[derive(Clone, Serialize, Deserialize)]
pub struct Landed;

impl Shell {
    pub const FLIGHT: Duration = Duration::from_millis(1100);
    const REACH: f64 = 1.3;

    fn burst(&mut self, _: Spent, cx: &mut Context<Self>) {
        let [_, at] = self.ends;
        for near in Space::of(cx).layers(ENEMIES).within(at, Self::REACH) {
            cx.send(near.id, Harm::Wound(self.power * (1.0 - 0.6 * near.distance / Self::REACH)));
        }
        cx.spawn(Flash::new(Look::Blast, at, Self::REACH, cx.now()));
        Cue::new("blast").volume(0.6).at(at).play(cx);
        cx.send(self.mortar, Landed);
        cx.despawn();
    }
}

impl Object for Shell {
    fn define(kind: &mut Kind<Self>) {
        kind.named("shell").on("spent", Self::burst);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Self::FLIGHT, Spent);
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Look {
    Blast,
    Frost,
    Puff,
}

/// A short-lived mark that exists only to be drawn.
#[derive(Clone, Serialize, Deserialize)]
pub struct Flash {
    pub look: Look,
    pub at: DVec2,
    pub radius: f64,
    pub began: Time,
}

impl Flash {
    pub const LASTS: Duration = Duration::from_millis(400);

    pub fn new(look: Look, at: DVec2, radius: f64, began: Time) -> Self {
        Self { look, at, radius, began }
    }
}

impl Object for Flash {
    fn define(kind: &mut Kind<Self>) {
        kind.named("flash").parallel().on("spent", |_, Spent, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Self::LASTS, Spent);
    }
}
