//! The fox. It has no sampler: each handler answers one press or one event of the space.
//!
//! Lengths are in tiles, and speeds in tiles a second.

use desk_game::prelude::*;
use desk_game::sound::Cue;
use desk_game::space::{Character, Landed, LeftGround, Pinned, Shape};
use desk_game::{Bursts, CameraRig};

use super::lift::Lift;
use super::stage::{News, Stage};
use super::{Action, HERO, tell};

pub const GRAVITY: f64 = 50.0;
pub const SIZE: DVec2 = dvec2(0.6, 0.85);

/// The first steps are slower, so that a tap moves the hero only a little.
const FIRST_STEPS: Duration = Duration::from_millis(70);
const FIRST_STEPS_SPEED: f64 = 4.5;
const RUN_SPEED: f64 = 8.0;

/// A full jump is 3.4 tiles high and 5.9 long.
const JUMP_SPEED: f64 = 18.5;
/// Letting go of the button slows the rise to this, so a tap is a hop.
const HOP_SPEED: f64 = 8.0;
const STOMP_BOUNCE_SPEED: f64 = 12.0;
const SPRING_SPEED: f64 = 28.0;

/// A jump still works this long after running off an edge.
const COYOTE_TIME: Duration = Duration::from_millis(100);
/// A jump that is pressed this long before landing is made on landing.
const JUMP_BUFFER: Duration = Duration::from_millis(120);
const TIME_TO_REVIVE: Duration = Duration::from_millis(900);

/// The player's figure.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hero {
    /// Its box in the space.
    pub body: Body,
    pub(super) life: Life,
    pub(super) faces_left: bool,
    pub(super) landed_at: Time,
    pub(super) dust: Bursts,
    footing: Footing,
    /// When Jump was pressed in the air.
    early_jump: Option<Time>,
    /// Runs while the hero takes its first steps.
    first_steps: Timer,
    /// Where its feet are put after a death.
    checkpoint: DVec2,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Life {
    Playing,
    Dead { since: Time },
    Cheering,
}

/// Whether the hero stands, or else why not.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Footing {
    Standing,
    RanOff { at: Time },
    Jumped,
    Thrown,
}

/// What other objects do to the hero.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Fate {
    Hurt,
    Stomped,
    Sprung,
    Checkpoint(DVec2),
    Won,
}

/// Broadcast when the hero comes into a level, or back to life. Its feet are at this place.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Appeared(pub DVec2);

#[derive(Clone, Serialize, Deserialize)]
struct UpToSpeed;

#[derive(Clone, Serialize, Deserialize)]
struct Revive;

impl Object for Hero {
    fn define(kind: &mut Kind<Self>) {
        kind.named("hero");
        kind.on("pressed", Self::pressed);
        kind.on("released", Self::released);
        kind.on("steer", |hero, _: InputChanged<Action>, cx| hero.steer(cx));
        kind.on("up to speed", |hero, UpToSpeed, cx| hero.steer(cx));
        kind.on("landed", Self::landed);
        kind.on("left ground", Self::left_ground);
        kind.on("fate", Self::meet);
        kind.on("crushed", |hero, _: Pinned, cx| hero.meet(Fate::Hurt, cx));
        kind.on("revive", |hero, Revive, cx| {
            *hero = Hero::new(hero.checkpoint);
            hero.appear(cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        CameraRig::follow(cx.id(), cx);
        self.appear(cx);
    }
}

impl Hero {
    pub(super) fn new(feet: DVec2) -> Self {
        let centre = feet + dvec2(0.0, SIZE.y / 2.0);
        let outline = Shape::rect(SIZE.x, SIZE.y).at(centre).layers(HERO, HERO);
        Self {
            body: Body::new(outline).character(Character::new().step_height(0.25)),
            life: Life::Playing,
            faces_left: false,
            landed_at: Time::ZERO,
            dust: Bursts::keeping(4),
            footing: Footing::Thrown,
            early_jump: None,
            first_steps: Timer::default(),
            checkpoint: feet,
        }
    }

    /// The middle of its box's bottom edge.
    pub fn feet(&self, world: &impl Reader) -> DVec2 {
        self.body.position(world) - dvec2(0.0, SIZE.y / 2.0)
    }

    fn appear(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
        self.steer(cx);
        cx.broadcast(Appeared(self.checkpoint));
    }

    fn steer(&mut self, cx: &mut Context<Self>) {
        if self.life != Life::Playing {
            return;
        }
        let way = cx.axis(Action::Left, Action::Right);
        if way != 0.0 {
            self.faces_left = way < 0.0;
        }
        let is_starting = cx.remaining(self.first_steps).is_some();
        let speed = if is_starting { FIRST_STEPS_SPEED } else { RUN_SPEED };
        self.body.drive(dvec2(way * speed, 0.0), cx);
    }

    fn pressed(&mut self, pressed: Pressed<Action>, cx: &mut Context<Self>) {
        if self.life != Life::Playing {
            return;
        }
        match pressed.action {
            Action::Left | Action::Right => {
                cx.cancel(self.first_steps);
                self.first_steps = cx.after(FIRST_STEPS, UpToSpeed);
            }
            Action::Jump if self.can_jump(cx) => self.jump(cx),
            Action::Jump => self.early_jump = Some(cx.now()),
            // Lifts are one-way too, but nobody means to fall through one.
            Action::Drop if self.is_on_lift(cx) => {}
            Action::Drop => self.body.drop_through(cx),
        }
    }

    fn released(&mut self, released: Released<Action>, cx: &mut Context<Self>) {
        let velocity = self.body.velocity(cx);
        if released.action == Action::Jump && self.footing == Footing::Jumped && velocity.y > HOP_SPEED {
            self.body.set_velocity(velocity.with_y(HOP_SPEED), cx);
        }
    }

    fn can_jump(&self, cx: &Context<Self>) -> bool {
        let has_just_run_off = matches!(self.footing, Footing::RanOff { at } if cx.now() - at <= COYOTE_TIME);
        has_just_run_off || self.body.ground(cx).is_some()
    }

    fn is_on_lift(&self, cx: &Context<Self>) -> bool {
        self.body.ground(cx).is_some_and(|ground| cx.is::<Lift>(ground.id))
    }

    fn jump(&mut self, cx: &mut Context<Self>) {
        // The button of an early jump may be up again by now.
        let speed = if cx.is_held(Action::Jump) { JUMP_SPEED } else { HOP_SPEED };
        self.body.jump(speed, cx);
        self.footing = Footing::Jumped;
        self.dust.add(self.feet(cx), cx);
        Cue::new("jump").play(cx);
    }

    fn landed(&mut self, _: Landed, cx: &mut Context<Self>) {
        self.footing = Footing::Standing;
        self.landed_at = cx.now();
        self.dust.add(self.feet(cx), cx);
        Cue::new("land").play(cx);

        if self.early_jump.take().is_some_and(|at| cx.now() - at <= JUMP_BUFFER) {
            self.jump(cx);
        }
    }

    fn left_ground(&mut self, _: LeftGround, cx: &mut Context<Self>) {
        if self.footing == Footing::Standing {
            self.footing = Footing::RanOff { at: cx.now() };
        }
    }

    fn meet(&mut self, fate: Fate, cx: &mut Context<Self>) {
        if self.life != Life::Playing {
            return;
        }
        match fate {
            Fate::Hurt => self.die(cx),
            Fate::Stomped if cx.is_held(Action::Jump) => self.throw(JUMP_SPEED, cx),
            Fate::Stomped => self.throw(STOMP_BOUNCE_SPEED, cx),
            Fate::Sprung => self.throw(SPRING_SPEED, cx),
            Fate::Checkpoint(feet) => self.checkpoint = feet,
            Fate::Won => self.cheer(cx),
        }
    }

    fn throw(&mut self, speed: f64, cx: &mut Context<Self>) {
        self.body.jump(speed, cx);
        self.footing = Footing::Thrown;
    }

    fn die(&mut self, cx: &mut Context<Self>) {
        self.life = Life::Dead { since: cx.now() };
        self.body.leave(cx);
        cx.after(TIME_TO_REVIVE, Revive);
        tell::<Stage>(News::Died, cx);
        CameraRig::shake(0.35, Duration::from_millis(400), cx);
        Cue::new("hurt").play(cx);
    }

    fn cheer(&mut self, cx: &mut Context<Self>) {
        self.life = Life::Cheering;
        self.body.drive(DVec2::ZERO, cx);
        self.throw(STOMP_BOUNCE_SPEED, cx);
        tell::<Stage>(News::Won, cx);
    }
}
