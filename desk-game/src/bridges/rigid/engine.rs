//! The rapier world, and which object owns each of its bodies.
//!
//! Invariant: between two steps, all of the state can be serialised. Rapier does not serialise a joint's
//! insertion or removal until its next step has processed it. So new joints, and the removal of bodies with
//! their joints, wait here for the start of that step.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::mpsc::channel;

use desk_core::Id;
use rapier2d::prelude::{
    ActiveEvents, ChannelEventCollector, Collider, ColliderHandle, GenericJoint, PhysicsWorld, RigidBody,
    RigidBodyHandle,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Engine {
    pub physics: Box<PhysicsWorld>,
    /// Each object's body, unless it is leaving.
    pub bodies: BTreeMap<Id, RigidBodyHandle>,
    /// By the index of the body's handle. A body that is leaving still has its owner.
    owners: BTreeMap<u32, Id>,
    pub joins: Vec<Join>,
    leaving: Vec<RigidBodyHandle>,
    /// The touches that had begun in the scene from which this engine was built. Rapier will find them anew.
    pub inherited_touches: Vec<[ColliderHandle; 2]>,
    /// Whether that scene lacked part of its engine.
    pub is_partial: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Join {
    pub bodies: [RigidBodyHandle; 2],
    pub joint: GenericJoint,
}

/// Two colliders began or ceased to touch.
pub(super) struct Meeting {
    /// `None` for scenery.
    pub owners: [Option<Id>; 2],
    pub began: bool,
}

fn index_of(body: RigidBodyHandle) -> u32 {
    let (index, _generation) = body.into_raw_parts();
    index
}

/// A pair in one order, whichever order rapier gives it in.
fn sorted(mut pair: [ColliderHandle; 2]) -> [ColliderHandle; 2] {
    pair.sort_by_key(|collider| collider.into_raw_parts());
    pair
}

impl Engine {
    pub fn new(physics: PhysicsWorld) -> Self {
        Self {
            physics: Box::new(physics),
            bodies: BTreeMap::new(),
            owners: BTreeMap::new(),
            joins: Vec::new(),
            leaving: Vec::new(),
            inherited_touches: Vec::new(),
            is_partial: false,
        }
    }

    /// Has rapier process the joints that the scenery came with, in a step of no length.
    pub fn settle_scenery(&mut self) {
        let physics = &mut self.physics;
        let has_joints = !physics.impulse_joints.is_empty() || physics.multibody_joints().next().is_some();
        if has_joints || !physics.soft_bodies.is_empty() {
            physics.integration_parameters.dt = 0.0;
            physics.step();
        }
    }

    /// Fails if a file has given it handles that lead nowhere.
    pub fn check(&self) -> Result<(), String> {
        let joined = self.joins.iter().flat_map(|join| &join.bodies);
        let mut handles = self.bodies.values().chain(&self.leaving).chain(joined);
        if handles.all(|&handle| self.physics.bodies.contains(handle)) {
            Ok(())
        } else {
            Err("it names a body that it does not have".to_owned())
        }
    }

    pub fn owner(&self, body: RigidBodyHandle) -> Option<Id> {
        self.owners.get(&index_of(body)).copied()
    }

    pub fn body_mut(&mut self, owner: Id) -> Option<&mut RigidBody> {
        self.physics.bodies.get_mut(*self.bodies.get(&owner)?)
    }

    pub fn adopt(&mut self, body: RigidBodyHandle, owner: Id, is_leaving: bool) {
        self.owners.insert(index_of(body), owner);
        if is_leaving {
            self.leaving.push(body);
        } else {
            self.bodies.insert(owner, body);
        }
    }

    pub fn enter(&mut self, owner: Id, body: RigidBody, colliders: Vec<Collider>) {
        self.leave(owner);
        let handle = self.physics.insert_body(body);
        for mut collider in colliders {
            collider.set_active_events(collider.active_events() | ActiveEvents::COLLISION_EVENTS);
            self.physics.insert_collider(collider, Some(handle));
        }
        self.adopt(handle, owner, false);
    }

    pub fn leave(&mut self, owner: Id) {
        self.leaving.extend(self.bodies.remove(&owner));
    }

    /// Does nothing unless both objects have a body.
    pub fn join(&mut self, owners: [Id; 2], joint: GenericJoint) {
        if let [Some(&first), Some(&second)] = owners.map(|owner| self.bodies.get(&owner)) {
            self.joins.push(Join { bodies: [first, second], joint });
        }
    }

    pub fn is_asleep(&self) -> bool {
        self.physics.active_bodies().all(|(_, body)| body.is_sleeping() || body.is_fixed())
    }

    pub fn touching_pairs(&self) -> impl Iterator<Item = [ColliderHandle; 2]> {
        let narrow_phase = &self.physics.narrow_phase;
        let contacts = narrow_phase.contact_pairs().filter(|pair| pair.has_any_active_contact());
        let overlaps = narrow_phase.intersection_pairs().filter(|&(_, _, overlaps)| overlaps);
        contacts
            .map(|pair| [pair.collider1, pair.collider2])
            .chain(overlaps.map(|(first, second, _)| [first, second]))
            .chain(self.inherited_touches.iter().copied())
    }

    pub fn step(&mut self, seconds: f32) -> Vec<Meeting> {
        for Join { bodies: [first, second], joint } in self.joins.drain(..) {
            self.physics.insert_impulse_joint(first, second, joint);
        }
        let former_owners = self.remove_leaving_bodies();

        let (sender, events) = channel();
        let (no_forces, _) = channel();
        let (no_tears, _) = channel();
        self.physics.integration_parameters.dt = seconds;
        self.physics.step_with_events(&(), &ChannelEventCollector::new(sender, no_forces, no_tears));
        let changes =
            events.try_iter().map(|event| ([event.collider1(), event.collider2()], event.started()));
        let changes = self.settle_inherited_touches(changes.collect());

        let owner_of = |handle| match self.physics.colliders.get(handle) {
            Some(collider) => collider.parent().and_then(|body| self.owner(body)),
            None => former_owners.get(&handle).copied(),
        };
        changes.into_iter().map(|(pair, began)| Meeting { owners: pair.map(owner_of), began }).collect()
    }

    /// Returns the owners of the colliders that go with them, as rapier will report that their touches end.
    fn remove_leaving_bodies(&mut self) -> HashMap<ColliderHandle, Id> {
        let mut former_owners = HashMap::new();
        for handle in self.leaving.drain(..) {
            if let Some(owner) = self.owners.remove(&index_of(handle)) {
                let colliders = self.physics.bodies[handle].colliders();
                former_owners.extend(colliders.iter().map(|&collider| (collider, owner)));
            }
            self.physics.remove_body(handle);
        }
        former_owners
    }

    /// An inherited touch does not begin a second time, and it ends if rapier has not found it again.
    fn settle_inherited_touches(
        &mut self,
        mut changes: Vec<([ColliderHandle; 2], bool)>,
    ) -> Vec<([ColliderHandle; 2], bool)> {
        let inherited = std::mem::take(&mut self.inherited_touches);
        let mut missing: HashSet<_> = inherited.iter().copied().map(sorted).collect();
        changes.retain(|&(pair, began)| !(began && missing.remove(&sorted(pair))));
        changes.extend(
            inherited.into_iter().filter(|&pair| missing.contains(&sorted(pair))).map(|pair| (pair, false)),
        );
        changes
    }
}

/// Leaves out rapier's pipelines, which hold only scratch space.
impl Clone for Engine {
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
            bodies: self.bodies.clone(),
            owners: self.owners.clone(),
            joins: self.joins.clone(),
            leaving: self.leaving.clone(),
            inherited_touches: self.inherited_touches.clone(),
            is_partial: self.is_partial,
        }
    }
}
