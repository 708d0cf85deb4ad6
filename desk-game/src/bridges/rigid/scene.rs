//! What a save of a [`Rigid`] means: its bodies, colliders and joints, in a form that is this crate's own.
//!
//! A save also holds the whole [`Engine`], as tuning, and a load uses that if it can. A release with another
//! version of rapier builds a new engine from the scene instead.

use std::collections::{BTreeMap, HashMap};

use desk_core::{Id, Rate};
use rapier2d::prelude::{ColliderHandle, PhysicsWorld, RigidBodyHandle};
use serde::{Deserialize, Serialize};

use super::Rigid;
use super::engine::{Engine, Join};
use super::parts::{SavedBody, SavedCollider, SavedJoint};
use super::shape::Point;

/// Bodies and colliders are named by their places in these lists.
#[derive(Serialize, Deserialize)]
pub(super) struct Scene {
    rate: Rate,
    gravity: Point,
    length_unit: f32,
    solver_iterations: usize,
    bodies: Vec<BodyEntry>,
    colliders: Vec<ColliderEntry>,
    joints: Vec<JointEntry>,
    /// The pairs of colliders whose touch has begun.
    touches: Vec<[usize; 2]>,
    /// Whether the engine holds something that a scene cannot.
    is_partial: bool,
}

#[derive(Serialize, Deserialize)]
struct BodyEntry {
    owner: Option<Id>,
    is_leaving: bool,
    body: SavedBody,
}

#[derive(Serialize, Deserialize)]
struct ColliderEntry {
    body: Option<usize>,
    collider: SavedCollider,
}

#[derive(Serialize, Deserialize)]
struct JointEntry {
    bodies: [usize; 2],
    joint: SavedJoint,
}

impl Scene {
    pub fn of(rigid: &Rigid) -> Self {
        let Rigid { rate, engine } = rigid;
        let physics = &engine.physics;
        let has_exotic_parts = physics.multibody_joints().next().is_some() || !physics.soft_bodies.is_empty();
        let mut scene = Self {
            rate: *rate,
            gravity: physics.gravity.into(),
            length_unit: physics.integration_parameters.length_unit,
            solver_iterations: physics.integration_parameters.num_solver_iterations,
            bodies: Vec::new(),
            colliders: Vec::new(),
            joints: Vec::new(),
            touches: Vec::new(),
            is_partial: engine.is_partial || has_exotic_parts,
        };
        let bodies = scene.add_bodies(engine);
        let colliders = scene.add_colliders(physics, &bodies);

        let inserted =
            physics.impulse_joints().map(|(_, joint)| ([joint.body1(), joint.body2()], &joint.data));
        let ordered = engine.joins.iter().map(|join| (join.bodies, &join.joint));
        for (pair, joint) in inserted.chain(ordered) {
            if let [Some(&first), Some(&second)] = pair.map(|body| bodies.get(&body)) {
                scene.joints.push(JointEntry { bodies: [first, second], joint: SavedJoint::of(joint) });
            }
        }
        for pair in engine.touching_pairs() {
            if let [Some(&first), Some(&second)] = pair.map(|collider| colliders.get(&collider)) {
                scene.touches.push([first, second]);
            }
        }
        scene
    }

    /// Returns each body's place in the list.
    fn add_bodies(&mut self, engine: &Engine) -> HashMap<RigidBodyHandle, usize> {
        let mut places = HashMap::new();
        for (handle, body) in engine.physics.bodies.iter() {
            places.insert(handle, self.bodies.len());
            let owner = engine.owner(handle);
            let is_leaving = owner.is_some_and(|owner| engine.bodies.get(&owner) != Some(&handle));
            self.bodies.push(BodyEntry { owner, is_leaving, body: SavedBody::of(body) });
        }
        places
    }

    /// Returns each collider's place in the list.
    fn add_colliders(
        &mut self,
        physics: &PhysicsWorld,
        bodies: &HashMap<RigidBodyHandle, usize>,
    ) -> HashMap<ColliderHandle, usize> {
        let mut places = HashMap::new();
        for (handle, collider) in physics.colliders.iter() {
            let body = collider.parent().and_then(|parent| bodies.get(&parent).copied());
            if let Some(collider) = SavedCollider::of(collider) {
                places.insert(handle, self.colliders.len());
                self.colliders.push(ColliderEntry { body, collider });
            } else {
                self.is_partial = true;
            }
        }
        places
    }

    pub fn build(&self) -> Result<Rigid, &'static str> {
        let mut physics = PhysicsWorld::new();
        physics.gravity = self.gravity.into();
        physics.integration_parameters.length_unit = self.length_unit;
        physics.integration_parameters.num_solver_iterations = self.solver_iterations;
        let mut engine = Engine::new(physics);
        engine.is_partial = self.is_partial;

        let mut bodies = Vec::new();
        for entry in &self.bodies {
            let handle = engine.physics.insert_body(entry.body.build());
            bodies.push(handle);
            if let Some(owner) = entry.owner {
                engine.adopt(handle, owner, entry.is_leaving);
            }
        }
        let body = |place: usize| bodies.get(place).copied().ok_or("it names a body that it does not have");

        let mut colliders = Vec::new();
        for entry in &self.colliders {
            let collider = entry.collider.build().ok_or("a collider's shape is damaged")?;
            colliders.push(engine.physics.insert_collider(collider, entry.body.map(body).transpose()?));
        }
        let collider =
            |place: usize| colliders.get(place).copied().ok_or("it names a collider that it does not have");

        for JointEntry { bodies: [first, second], joint } in &self.joints {
            engine.joins.push(Join { bodies: [body(*first)?, body(*second)?], joint: joint.build() });
        }
        for &[first, second] in &self.touches {
            engine.inherited_touches.push([collider(first)?, collider(second)?]);
        }
        Ok(Rigid { rate: self.rate, engine })
    }
}

/// A `Rigid` of version 1, which was saved as rapier 0.36 serialises itself. Reading it needs that rapier.
#[derive(Serialize, Deserialize)]
pub(super) struct Version1 {
    physics: Box<PhysicsWorld>,
    rate: Rate,
    bodies: BTreeMap<Id, RigidBodyHandle>,
    owners: BTreeMap<u32, Id>,
}

impl Version1 {
    pub fn migrate(self) -> Result<Rigid, String> {
        let mut engine = Engine::new(*self.physics);
        for (owner, handle) in self.bodies {
            engine.adopt(handle, owner, false);
        }
        engine.check()?;
        Ok(Rigid { rate: self.rate, engine })
    }
}
