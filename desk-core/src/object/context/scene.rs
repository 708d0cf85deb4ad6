//! Acting on the whole world at once: changing the scene, and broadcasting.

use std::any::TypeId;

use super::Context;
use crate::base::Id;
use crate::base::measures::{Observation, ResetMeasures};
use crate::object::Object;
use crate::object::arena::occupants;
use crate::storage::{Change, Message};

impl<T: Object> Context<'_, T> {
    /// Goes to another scene. It spawns `scene`, whose `spawned` hook lays the scene out, and removes every other
    /// object at the end of this round, except those of [kept](crate::WorldBuilder::keep) kinds and their
    /// descendants. No `despawned` hook runs for them. The clock goes on.
    ///
    /// If several handlers call this in one round, the first call counts.
    pub fn go_to<U: Object>(&mut self, scene: U) -> Id {
        let id = self.spawn(scene);
        self.change(Change::GoTo(id));
        id
    }

    /// Sends `message` to every object that has a handler for it, this object too, as the player's inputs are
    /// sent. An object that was spawned in this round is not among them. It is no mistake if there is none.
    ///
    /// A [parallel](crate::Kind::parallel) kind must declare that it reads each kind that handles the message.
    pub fn broadcast<M: Message>(&mut self, message: M) {
        if TypeId::of::<M>() == TypeId::of::<ResetMeasures>() {
            self.observe(Observation::reset(self.now()));
        }
        for (kind, info) in self.view.round_state.catalog.kinds.iter().enumerate() {
            if info.handlers.contains_key(&TypeId::of::<M>()) {
                for target in self.ids_of_kind(kind) {
                    self.send(target, message.clone());
                }
            }
        }
    }

    /// Whether the world has the kind `U`. Most other calls that name an unregistered kind are mistakes.
    #[doc(hidden)]
    pub fn has_kind<U: Object>(&self) -> bool {
        self.view.round_state.catalog.kind_of::<U>().is_some()
    }

    fn ids_of_kind(&self, kind: usize) -> Vec<Id> {
        self.check_read(kind);
        if let Some(store) = self.view.others.get(kind).filter(|_| kind != self.view.kind) {
            return (0..store.slot_count()).filter_map(|slot| store.id_at(slot)).collect();
        }
        let before = occupants(kind, 0, self.before).map(|(id, _)| id);
        let after = occupants(kind, self.before.len() + 1, self.after).map(|(id, _)| id);
        before.chain([self.me]).chain(after).collect()
    }
}
