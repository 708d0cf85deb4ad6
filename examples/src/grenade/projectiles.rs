//! What flies.

use std::collections::VecDeque;

use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::{Block, Player};

pub const FUSE: Duration = Duration::from_millis(1760);
/// How far a blast is felt.
pub const REACH: f64 = 3.5;
/// How many samples a grenade's trail holds.
const TRAIL: usize = 80;
/// Projectiles are in this layer, and pass through each other.
const FLYING: u32 = 1;

pub(super) fn flying(at: DVec2, velocity: DVec2, radius: f64) -> Disc {
    Disc::new(at, radius).velocity(velocity).layers(FLYING, !FLYING)
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Blast {
    pub from: DVec2,
    pub power: f64,
}

/// A grenade tells the player how long its fuse burned.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Burned(pub Duration);

#[derive(Clone, Serialize, Deserialize)]
struct Expired;

/// Hurts the bodies that are near, and breaks the bricks that are nearer.
fn explode<T: Object>(body: &Body, cx: &mut Context<T>) {
    let from = body.position(cx);
    for near in Space::of(cx).layers(!FLYING).within(from, REACH) {
        cx.send(near.id, Blast { from, power: 60.0 * (1.0 - near.distance / REACH) });
    }
    for (id, block) in cx.all::<Block>() {
        let [low, high] = block.corners;
        if from.clamp(low, high).distance(from) < REACH / 3.0 {
            cx.send(id, Blast { from, power: 60.0 });
        }
    }
    Cue::new("boom").at(from).play(cx);
    cx.spawn(Fireball { at: from, is_hot: true, began: cx.now() });
    cx.despawn();
}

/// Feels drag, leaves a trail, and explodes when its fuse ends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grenade {
    /// Its disc.
    pub body: Body,
    /// When it was thrown.
    pub thrown: Time,
    /// Where it was at its last samples, and when.
    pub trail: VecDeque<(DVec2, Time)>,
}

impl Grenade {
    pub(super) fn new(at: DVec2, velocity: DVec2, thrown: Time) -> Self {
        Self { body: Body::new(flying(at, velocity, 0.16).mass(0.4)), thrown, trail: VecDeque::new() }
    }

    fn fly(&mut self, _: Duration, cx: &mut Context<Self>) {
        let velocity = self.body.velocity(cx);
        self.body.set_acceleration(-0.012 * velocity.length() * velocity, cx);
        self.trail.truncate(TRAIL - 1);
        self.trail.push_front((self.body.position(cx), cx.now()));
    }
}

impl Object for Grenade {
    fn define(kind: &mut Kind<Self>) {
        kind.named("grenade").rate(Rate::hz(90)).on_sample(Self::fly);
        kind.on("rested", |_, _: Rested, cx| cx.stop_sampling());
        kind.on("contact", |_, contact: Contact, cx| {
            cx.sample_at(Rate::hz(90));
            Cue::new("bounce")
                .volume((contact.speed() / 15.0).min(1.0))
                .pitch(0.6)
                .at(contact.point)
                .play(cx);
        });
        kind.on("fuse", |grenade, Expired, cx| {
            if let Some(player) = cx.only::<Player>() {
                cx.send(player, Burned(cx.now() - grenade.thrown));
            }
            explode(&grenade.body, cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        cx.after(FUSE, Expired);
    }
}

/// Small and fast, and never sampled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bullet(pub Body);

/// Soft: it squashes against a wall for a moment before it leaves.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ball(pub Body);

impl Object for Bullet {
    fn define(kind: &mut Kind<Self>) {
        kind.named("bullet").on("expired", |_, Expired, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let Self(body) = self;
        body.enter(cx);
        cx.after(Duration::from_secs(8), Expired);
    }
}

impl Object for Ball {
    fn define(kind: &mut Kind<Self>) {
        kind.named("ball").on("expired", |_, Expired, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let Self(body) = self;
        body.enter(cx);
        cx.after(Duration::from_secs(20), Expired);
    }
}

/// Homes in on a point. It is sampled more often as it gets faster.
#[derive(Clone, Serialize, Deserialize)]
pub struct Missile {
    /// Its disc.
    pub body: Body,
    pub(super) goal: DVec2,
}

impl Missile {
    fn steer(&mut self, cx: &mut Context<Self>) {
        let wanted = 30.0 * (self.goal - self.body.position(cx)).normalize_or_zero();
        self.body.set_acceleration(2.5 * (wanted - self.body.velocity(cx)), cx);
        self.body.sample_within(0.2, cx);
    }
}

impl Object for Missile {
    fn define(kind: &mut Kind<Self>) {
        kind.named("missile").on_sample(|missile, _, cx| missile.steer(cx));
        kind.on("contact", |missile, _: Contact, cx| explode(&missile.body, cx));
        kind.on("expired", |missile, Expired, cx| explode(&missile.body, cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        self.steer(cx);
        cx.after(Duration::from_secs(3), Expired);
    }
}

/// Only something to look at: its shape is a function of its age.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fireball {
    pub at: DVec2,
    pub is_hot: bool,
    pub began: Time,
}

impl Fireball {
    pub const LASTS: Duration = Duration::from_millis(900);

    pub fn dust(at: DVec2) -> Self {
        Self { at, is_hot: false, began: Time::ZERO }
    }
}

impl Object for Fireball {
    fn define(kind: &mut Kind<Self>) {
        kind.named("fireball").on("expired", |_, Expired, cx| cx.despawn());
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.began = cx.now();
        cx.after(Self::LASTS, Expired);
    }
}
