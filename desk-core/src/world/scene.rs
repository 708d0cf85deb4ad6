//! The end of a scene, which a handler asks for with [`go_to`](crate::Context::go_to).
//!
//! Invariant: a change of scene is part of a round like any other change. So journals, snapshots, saves and
//! rollbacks need to know nothing about it.

use std::collections::BTreeSet;

use super::World;
use crate::base::Id;

impl World {
    /// Removes everything but `next_scene`, the objects of kept kinds, and the descendants of those.
    #[cold]
    pub(super) fn leave_scene(&mut self, next_scene: Id) {
        let everything: Vec<Id> = (0..self.stores.len()).flat_map(|kind| self.ids_in(kind)).collect();
        let mut unvisited: Vec<Id> =
            everything.iter().copied().filter(|id| self.kinds[id.kind()].is_kept).collect();
        let mut kept = BTreeSet::from([next_scene]);
        while let Some(id) = unvisited.pop() {
            if kept.insert(id) {
                unvisited.extend(self.children(id));
            }
        }

        for &id in &kept {
            if self.parent(id).is_some_and(|parent| !kept.contains(&parent)) {
                self.round_state.relations.set_parent(id, None);
            }
        }
        for id in everything.into_iter().filter(|id| !kept.contains(id)) {
            self.remove(id);
        }
    }

    fn ids_in(&self, kind: usize) -> impl Iterator<Item = Id> {
        let store = &self.stores[kind];
        (0..store.slot_count()).filter_map(|slot| store.id_at(slot))
    }
}
