//! A [rapier](rapier2d) world as one object, for stacks, joints and polygons that spin.
//!
//! It is sampled at its own rate, and stops being sampled while all its bodies sleep. Its contacts come
//! at its samples, not at their exact time; the [space](crate::space) gives those.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::mpsc::channel;
use std::time::Duration;

pub use rapier2d;
use rapier2d::prelude::{
    ActiveEvents, ChannelEventCollector, Collider, GenericJoint, PhysicsWorld, RigidBody, RigidBodyHandle,
    Vector,
};
use serde::{Deserialize, Serialize};

use desk_core::{Context, Gone, Id, Kind, Object, Rate};

/// The rapier world. Another object has at most one body in it, which it controls by sending [`Order`]s,
/// and which leaves when that object is despawned.
#[derive(Serialize, Deserialize)]
pub struct Rigid {
    physics: Box<PhysicsWorld>,
    rate: Rate,
    bodies: BTreeMap<Id, RigidBodyHandle>,
    /// By the index of the body's handle.
    owners: BTreeMap<u32, Id>,
}

/// What an object may ask of a [`Rigid`] for its own body.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Order {
    /// Gives it this body with these colliders, in place of any other.
    Enter(Box<RigidBody>, Vec<Collider>),
    /// Takes its body away.
    Leave,
    /// Applies an impulse at its centre of mass.
    Push(Vector),
    /// Replaces its linear and angular velocity.
    SetVelocity(Vector, f32),
    /// Joins it to the body of another object, if that has one.
    Join(Id, Box<GenericJoint>),
}

impl Order {
    /// [`Order::Enter`] from rapier's builders.
    pub fn enter(body: impl Into<RigidBody>, collider: impl Into<Collider>) -> Self {
        Self::Enter(Box::new(body.into()), vec![collider.into()])
    }
}

/// This object's body has begun or ceased to touch another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Touch {
    /// Whose. For what was in the rapier world from the start, the [`Rigid`].
    pub other: Id,
    /// Whether it has begun.
    pub began: bool,
}

impl Rigid {
    /// Steps `physics`, which may already hold the scenery, at `rate`.
    pub fn new(physics: PhysicsWorld, rate: Rate) -> Self {
        Self { physics: Box::new(physics), rate, bodies: BTreeMap::new(), owners: BTreeMap::new() }
    }

    /// The rapier world as of the last sample, for queries.
    pub fn physics(&self) -> &PhysicsWorld {
        &self.physics
    }

    /// The body of object `id`.
    pub fn body(&self, id: Id) -> Option<&RigidBody> {
        self.physics.bodies.get(*self.bodies.get(&id)?)
    }

    fn obey(&mut self, order: Order, cx: &mut Context<Self>) {
        let (owner, physics) = (cx.sender(), &mut *self.physics);
        if matches!(order, Order::Enter(..) | Order::Leave)
            && let Some(handle) = self.bodies.remove(&owner)
        {
            self.owners.remove(&handle.into_raw_parts().0);
            physics.remove_body(handle);
        }
        match (order, self.bodies.get(&owner).copied()) {
            (Order::Enter(body, colliders), _) => {
                let handle = physics.insert_body(*body);
                for mut collider in colliders {
                    collider.set_active_events(collider.active_events() | ActiveEvents::COLLISION_EVENTS);
                    physics.insert_collider(collider, Some(handle));
                }
                self.bodies.insert(owner, handle);
                self.owners.insert(handle.into_raw_parts().0, owner);
                cx.watch(owner);
            }
            (Order::Push(impulse), Some(handle)) => physics.bodies[handle].apply_impulse(impulse, true),
            (Order::SetVelocity(linear, angular), Some(handle)) => {
                physics.bodies[handle].set_linvel(linear, true);
                physics.bodies[handle].set_angvel(angular, true);
            }
            (Order::Join(other, joint), Some(handle)) => {
                self.bodies
                    .get(&other)
                    .inspect(|&&other| _ = physics.insert_impulse_joint(handle, other, *joint));
            }
            _ => {}
        }
        cx.sample_at(self.rate);
    }

    fn step(&mut self, dt: Duration, cx: &mut Context<Self>) {
        let (sender, events) = channel();
        // The first sample after waking may come early, and rapier is steadiest on even steps.
        self.physics.integration_parameters.dt = dt.max(self.rate.period()).as_secs_f32();
        self.physics.step_with_events(&(), &ChannelEventCollector::new(sender, channel().0, channel().0));
        for event in events.try_iter() {
            let owner = |collider| {
                let body = self.physics.colliders.get(collider)?.parent();
                Some(
                    body.and_then(|body| self.owners.get(&body.into_raw_parts().0).copied())
                        .unwrap_or(cx.id()),
                )
            };
            let [Some(a), Some(b)] = [event.collider1(), event.collider2()].map(owner) else { continue };
            for (target, other) in [(a, b), (b, a)] {
                if cx.handles::<Touch>(target) {
                    cx.send(target, Touch { other, began: event.started() });
                }
            }
        }
        if self.physics.active_bodies().all(|(_, body)| body.is_sleeping() || body.is_fixed()) {
            cx.stop_sampling();
        }
    }
}

impl Object for Rigid {
    fn define(kind: &mut Kind<Self>) {
        kind.named("rigid").on_sample(Self::step).on("order", Self::obey);
        kind.on("gone", |rigid, Gone, cx| rigid.obey(Order::Leave, cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.sample_at(self.rate);
    }
}

/// Leaves out the pipelines, which hold only scratch space.
impl Clone for Rigid {
    fn clone(&self) -> Self {
        let old = &self.physics;
        let physics = PhysicsWorld {
            gravity: old.gravity,
            integration_parameters: old.integration_parameters,
            islands: old.islands.clone(),
            broad_phase: old.broad_phase.clone(),
            narrow_phase: old.narrow_phase.clone(),
            bodies: old.bodies.clone(),
            colliders: old.colliders.clone(),
            impulse_joints: old.impulse_joints.clone(),
            multibody_joints: old.multibody_joints.clone(),
            soft_bodies: old.soft_bodies.clone(),
            ..PhysicsWorld::default()
        };
        Self {
            physics: Box::new(physics),
            rate: self.rate,
            bodies: self.bodies.clone(),
            owners: self.owners.clone(),
        }
    }
}

impl fmt::Debug for Rigid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rigid of {} bodies", self.physics.bodies.len())
    }
}
