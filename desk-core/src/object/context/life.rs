//! Spawning, despawning, parents and groups.

use super::Context;
use crate::base::lock::lock;
use crate::base::{Fault, Group, Id};
use crate::object::Object;
use crate::object::arena::Stamp;
use crate::storage::{Change, Gone, LifeEvent};

impl<T: Object> Context<'_, T> {
    /// Makes a new object. It can be sent to at once, and read from the next microstep.
    pub fn spawn<U: Object>(&mut self, object: U) -> Id {
        self.check_may_spawn();
        let round_state = self.view.round_state;
        let kind = self.kind_of::<U>();
        let kinds = &round_state.catalog.kinds;
        if kinds[self.view.kind].access.as_ref().is_some_and(|access| !access.spawns[kind]) {
            self.raise(Fault::Undeclared { verb: "spawns", type_name: kinds[kind].type_name.to_owned() });
        }
        // Before a chunk's first spawn, the earlier chunks must have taken their ids.
        if let Some((turnstile, chunk)) = self.view.turn
            && self.output.births.is_empty()
        {
            turnstile.wait_for_turn(chunk);
        }
        let admitted = lock(&round_state.allocators[kind]).admit(object, round_state.settings.max_objects);
        let id = admitted.unwrap_or_else(|fault| self.raise(fault));
        let count = self.count();
        self.output.births.push(LifeEvent { id, by: self.me, count });
        id
    }

    /// Makes a new object as a child of this one.
    pub fn spawn_child<U: Object>(&mut self, object: U) -> Id {
        let child = self.spawn(object);
        self.set_parent(child, Some(self.me));
        child
    }

    /// Removes this object and all its descendants at the end of the round. It handles nothing more.
    pub fn despawn(&mut self) {
        self.stamp.set(Stamp::DOOMED);
        self.despawn_other(self.me);
    }

    /// Removes another object and all its descendants at the end of the round, if it is still there.
    pub fn despawn_other(&mut self, id: Id) {
        self.check_may_despawn(id);
        let count = self.count();
        self.change(Change::Despawn(LifeEvent { id, by: self.me, count }));
    }

    /// Gives `child` another parent, or none, at the end of the round. Nothing changes if either is
    /// gone by then.
    pub fn set_parent(&mut self, child: Id, parent: Option<Id>) {
        self.check_instant_change("change a parent");
        self.change(Change::SetParent { child, parent, by: self.me, handling: self.output.handling });
    }

    /// Makes this object a member of `group` at the end of the round.
    pub fn join(&mut self, group: Group) {
        self.check_instant_change("join a group");
        self.change(Change::Join(group, self.me));
    }

    /// Takes this object out of `group` at the end of the round.
    pub fn leave(&mut self, group: Group) {
        self.check_instant_change("leave a group");
        self.change(Change::Leave(group, self.me));
    }

    /// Asks for a [`Gone`] from `target` when `target` is despawned. It arrives after `target`'s other
    /// messages of that instant. If `target` is gone already, the message arrives in the next microstep.
    pub fn watch(&mut self, target: Id) {
        if !self.handles::<Gone>(self.me) {
            self.raise(self.view.round_state.catalog.unhandled(self.me, "Gone"));
        }
        self.check_instant_change("watch an object");
        self.change(Change::Watch { watcher: self.me, target });
    }

    /// Stops [watching](Self::watch) `target` at the end of the round. No [`Gone`] comes from it after this
    /// round, even if it is despawned in this round.
    pub fn unwatch(&mut self, target: Id) {
        self.check_instant_change("stop watching an object");
        self.change(Change::Unwatch { watcher: self.me, target });
    }

    pub(in crate::object) fn is_doomed(&self) -> bool {
        self.stamp.has(Stamp::DOOMED)
    }

    pub(super) fn change(&mut self, change: Change) {
        self.check_room(self.output.changes.len());
        self.output.changes.push(change);
    }
}
