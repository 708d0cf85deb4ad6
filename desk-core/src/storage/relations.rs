//! Who exists, who is in which group, who is whose child, and whose clock runs at its own pace.
//!
//! Invariant: all of it changes only between rounds, so any handler may read it without declaring so.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::time::Pace;
use crate::base::{Group, Id};

#[derive(Clone, Copy, Default)]
struct Census {
    count: usize,
    /// All live ids, exclusive-ored. When one object is left, this is its id.
    blend: u64,
}

/// Sorted sets under keys, with no key for an empty set.
#[derive(Clone, Serialize)]
struct Sets<K: Ord, V: Ord>(BTreeMap<K, BTreeSet<V>>);

impl<K: Ord, V: Ord + Copy> Sets<K, V> {
    fn add(&mut self, key: K, value: V) {
        self.0.entry(key).or_default().insert(value);
    }

    fn remove(&mut self, key: &K, value: &V) {
        if self.0.get_mut(key).is_some_and(|set| set.remove(value) && set.is_empty()) {
            self.0.remove(key);
        }
    }

    fn of(&self, key: &K) -> impl DoubleEndedIterator<Item = V> + use<'_, K, V> {
        self.0.get(key).into_iter().flatten().copied()
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Relations {
    members: Sets<Group, Id>,
    parents: BTreeMap<Id, Id>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub paces: BTreeMap<Id, Pace>,
    #[serde(skip)]
    groups: Sets<Id, Group>,
    #[serde(skip)]
    children: Sets<Id, Id>,
    #[serde(skip)]
    census: Vec<Census>,
}

impl Relations {
    pub fn new(kinds: usize) -> Self {
        Self {
            members: Sets(BTreeMap::new()),
            parents: BTreeMap::new(),
            paces: BTreeMap::new(),
            groups: Sets(BTreeMap::new()),
            children: Sets(BTreeMap::new()),
            census: vec![Census::default(); kinds],
        }
    }

    pub fn count(&self, kind: usize) -> usize {
        self.census[kind].count
    }

    pub fn only(&self, kind: usize) -> Option<Id> {
        let Census { count, blend } = self.census[kind];
        Id::from_bits(blend).filter(|_| count == 1)
    }

    pub fn members(&self, group: Group) -> impl Iterator<Item = Id> + use<'_> {
        self.members.of(&group)
    }

    pub fn children(&self, parent: Id) -> impl DoubleEndedIterator<Item = Id> + use<'_> {
        self.children.of(&parent)
    }

    pub fn parent(&self, child: Id) -> Option<Id> {
        self.parents.get(&child).copied()
    }

    #[inline]
    pub fn pace(&self, id: Id) -> Option<&Pace> {
        if self.paces.is_empty() { None } else { self.paces.get(&id) }
    }

    pub fn memberships(&self) -> impl Iterator<Item = (Group, Id)> {
        self.members.0.iter().flat_map(|(group, members)| members.iter().map(|id| (*group, *id)))
    }

    /// Each child, with its parent.
    pub fn parents(&self) -> impl Iterator<Item = (Id, Id)> {
        self.parents.iter().map(|(child, parent)| (*child, *parent))
    }

    /// Whether some child cannot be reached from a root.
    pub fn has_cycle(&self) -> bool {
        let mut reached: Vec<_> =
            self.children.0.keys().copied().filter(|&id| self.parent(id).is_none()).collect();
        let mut children = 0;
        while let Some(id) = reached.pop() {
            reached.extend(self.children(id).inspect(|_| children += 1));
        }
        children < self.parents.len()
    }

    /// Whether `id` is `root` or lies below it.
    pub fn is_within(&self, id: Id, root: Id) -> bool {
        // Asking for children first keeps the building of a long chain linear.
        let mut ancestors = std::iter::successors(self.parent(id), |&id| self.parent(id));
        id == root || (self.children(root).next().is_some() && ancestors.any(|ancestor| ancestor == root))
    }

    pub fn join(&mut self, group: Group, id: Id) {
        self.members.add(group, id);
        self.groups.add(id, group);
    }

    pub fn leave(&mut self, group: Group, id: Id) {
        self.members.remove(&group, &id);
        self.groups.remove(&id, &group);
    }

    pub fn set_parent(&mut self, child: Id, parent: Option<Id>) {
        if let Some(old) = self.parents.remove(&child) {
            self.children.remove(&old, &child);
        }
        if let Some(parent) = parent {
            self.parents.insert(child, parent);
            self.children.add(parent, child);
        }
    }

    pub fn enrol(&mut self, id: Id) {
        let census = &mut self.census[id.kind()];
        *census = Census { count: census.count + 1, blend: census.blend ^ id.bits() };
    }

    /// Removes every trace of an object whose children go with it.
    pub fn forget(&mut self, id: Id) {
        let census = &mut self.census[id.kind()];
        *census = Census { count: census.count - 1, blend: census.blend ^ id.bits() };
        self.set_parent(id, None);
        self.paces.remove(&id);
        for group in self.groups.0.remove(&id).unwrap_or_default() {
            self.members.remove(&group, &id);
        }
    }
}
