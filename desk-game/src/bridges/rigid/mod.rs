//! A [rapier](rapier2d) world as one object, for stacks, joints and polygons that spin.
//!
//! A [`Rigid`] is sampled at its own rate, and stops being sampled while all its bodies sleep. Its contacts come
//! at its samples. For contacts at their exact times, use the [space](crate::space).
//!
//! A save holds the bodies, colliders and joints in a form of this crate's own (`scene`), and rapier's internal
//! state beside them (`engine`). So a load goes on exactly, and a release with another version of rapier can
//! still rebuild the scene. A rebuilt world starts awake, has new handles, and may take a slightly different
//! course. Multibody joints, soft bodies and voxels cannot be rebuilt, and such a world stops with an error.

mod engine;
mod parts;
mod scene;
mod shape;

use std::fmt;
use std::time::Duration;

use desk_core::{Context, Gone, Id, Kind, Object, Rate, Rebuilt};
use engine::{Engine, Meeting};
pub use rapier2d;
use rapier2d::prelude::{Collider, GenericJoint, PhysicsWorld, RigidBody, Vector};
use scene::{Scene, Version1};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The version of the saved [`Scene`].
const SCENE_VERSION: u32 = 2;
/// The version of the saved [`Engine`]. Raise it with every upgrade of rapier.
const ENGINE_VERSION: u32 = 1;

/// The rapier world. Each other object has at most one body in it, which it controls by sending [`Order`]s.
/// The body leaves when its object is despawned.
#[derive(Clone)]
pub struct Rigid {
    rate: Rate,
    engine: Engine,
}

/// What an object may ask of a [`Rigid`] for its own body.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Order {
    /// Gives the object this body with these colliders, in place of any other.
    Enter(Box<RigidBody>, Vec<Collider>),
    /// Takes the body away.
    Leave,
    /// Applies an impulse at the body's centre of mass.
    Push(Vector),
    /// Replaces the body's linear and angular velocity.
    SetVelocity(Vector, f32),
    /// Joins the body to the body of another object, if that has one.
    Join(Id, Box<GenericJoint>),
}

impl Order {
    /// [`Order::Enter`] from rapier's builders.
    pub fn enter(body: impl Into<RigidBody>, collider: impl Into<Collider>) -> Self {
        Self::Enter(Box::new(body.into()), vec![collider.into()])
    }
}

/// This object's body has begun or ceased to touch another. A touch also ends when either body leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Touch {
    /// The owner of the other body. For the scenery, this is the [`Rigid`].
    pub other: Id,
    /// Whether the touch has begun, rather than ended.
    pub began: bool,
}

impl Rigid {
    /// Steps `physics`, which may already hold the scenery, at `rate`.
    pub fn new(physics: PhysicsWorld, rate: Rate) -> Self {
        let mut engine = Engine::new(physics);
        engine.settle_scenery();
        Self { rate, engine }
    }

    /// The rapier world, for queries. A new joint appears in it, and a body that leaves disappears from it, at
    /// the next sample.
    pub fn physics(&self) -> &PhysicsWorld {
        &self.engine.physics
    }

    /// The body of object `id`.
    pub fn body(&self, id: Id) -> Option<&RigidBody> {
        self.physics().bodies.get(*self.engine.bodies.get(&id)?)
    }

    fn obey(&mut self, order: Order, cx: &mut Context<Self>) {
        let owner = cx.sender();
        match order {
            Order::Enter(body, colliders) => {
                self.engine.enter(owner, *body, colliders);
                cx.watch(owner);
            }
            Order::Leave => self.engine.leave(owner),
            Order::Push(impulse) => {
                if let Some(body) = self.engine.body_mut(owner) {
                    body.apply_impulse(impulse, true);
                }
            }
            Order::SetVelocity(linear, angular) => {
                if let Some(body) = self.engine.body_mut(owner) {
                    body.set_linvel(linear, true);
                    body.set_angvel(angular, true);
                }
            }
            Order::Join(other, joint) => self.engine.join([owner, other], *joint),
        }
        cx.sample_at(self.rate);
    }

    fn step(&mut self, dt: Duration, cx: &mut Context<Self>) {
        // The first sample after waking may come early, and rapier is steadiest on even steps.
        let seconds = dt.max(self.rate.period()).as_secs_f32();
        for Meeting { owners, began } in self.engine.step(seconds) {
            let [first, second] = owners.map(|owner| owner.unwrap_or(cx.id()));
            for (target, other) in [(first, second), (second, first)] {
                if cx.exists(target) && cx.handles::<Touch>(target) {
                    cx.send(target, Touch { other, began });
                }
            }
        }
        if self.engine.is_asleep() {
            cx.stop_sampling();
        }
    }

    fn resume(&mut self, _: Rebuilt, cx: &mut Context<Self>) {
        if self.engine.is_partial {
            cx.fail(
                "it was saved with another version of rapier, and its multibody joints, soft bodies or voxels \
                 cannot be rebuilt; load it with the release that saved it",
            );
        }
        if self.physics().bodies.iter().any(|(_, body)| !body.is_sleeping() && !body.is_fixed()) {
            cx.sample_at(self.rate);
        }
    }

    fn set_engine(&mut self, engine: Engine) -> Result<(), String> {
        engine.check()?;
        self.engine = engine;
        Ok(())
    }
}

impl Object for Rigid {
    fn define(kind: &mut Kind<Self>) {
        kind.named("rigid").on_sample(Self::step).on("order", Self::obey);
        kind.on("gone", |rigid, Gone, cx| rigid.obey(Order::Leave, cx));
        kind.on("rebuilt", Self::resume);
        kind.version(SCENE_VERSION).migrate(1, Version1::migrate);
        kind.tuning(ENGINE_VERSION, |rigid| rigid.engine.clone(), Self::set_engine);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.sample_at(self.rate);
    }
}

/// Only the scene. A world saves rapier's internal state beside it.
impl Serialize for Rigid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Scene::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Rigid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scene::deserialize(deserializer)?.build().map_err(serde::de::Error::custom)
    }
}

impl fmt::Debug for Rigid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rigid of {} bodies", self.physics().bodies.len())
    }
}
