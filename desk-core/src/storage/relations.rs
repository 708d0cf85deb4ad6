//! The population of each kind, the members of groups, parents and children, and objects' paces.
//!
//! Invariant: this data changes only between rounds, so any handler may read it without a declaration.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::time::Pace;
use crate::base::{Group, Id};

/// The live objects of one kind.
#[derive(Clone, Copy, Default)]
struct Census {
    count: usize,
    /// The exclusive or of all live ids. When one object is left, this is its id.
    id_xor: u64,
}

/// A sorted set for each key. A key is removed when its set becomes empty.
#[derive(Clone, Serialize)]
struct Sets<K: Ord, V: Ord>(BTreeMap<K, BTreeSet<V>>);

impl<K: Ord, V: Ord + Copy> Sets<K, V> {
    fn add(&mut self, key: K, value: V) {
        self.0.entry(key).or_default().insert(value);
    }

    fn remove(&mut self, key: &K, value: &V) {
        let Some(set) = self.0.get_mut(key) else { return };
        set.remove(value);
        if set.is_empty() {
            self.0.remove(key);
        }
    }

    fn of(&self, key: &K) -> impl DoubleEndedIterator<Item = V> + use<'_, K, V> {
        self.0.get(key).into_iter().flatten().copied()
    }
}

/// The digest hashes the fields that are serialised. The skipped fields follow from the rest of the world.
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

/// The objects that watch `id` are kept as a group.
pub(crate) fn watchers(id: Id) -> Group {
    const { Group::named("desk.watchers") }.numbered(id.bits())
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
        let Census { count, id_xor } = self.census[kind];
        Id::from_bits(id_xor).filter(|_| count == 1)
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

    /// Whether any object is [linked](Relations::is_linked).
    pub fn has_links(&self) -> bool {
        !self.members.0.is_empty() || !self.parents.is_empty() || !self.paces.is_empty()
    }

    /// Whether removing `id` would change anything here other than its kind's population.
    pub fn is_linked(&self, id: Id) -> bool {
        self.groups.0.contains_key(&id)
            || self.members.0.contains_key(&watchers(id))
            || self.parents.contains_key(&id)
            || self.children.0.contains_key(&id)
            || self.paces.contains_key(&id)
    }

    /// Whether some child cannot be reached from a root.
    pub fn has_cycle(&self) -> bool {
        let mut reached: Vec<_> =
            self.children.0.keys().copied().filter(|&id| self.parent(id).is_none()).collect();
        let mut children_reached = 0;
        while let Some(id) = reached.pop() {
            for child in self.children(id) {
                reached.push(child);
                children_reached += 1;
            }
        }
        children_reached < self.parents.len()
    }

    /// Whether `id` is `root` or lies below it.
    pub fn is_within(&self, id: Id, root: Id) -> bool {
        // If `id` lies below `root`, it is no deeper than `root` has descendants. Walking up and down in step
        // therefore costs the shorter of the two walks, which keeps the building of long chains linear.
        let ancestors = std::iter::successors(self.parent(id), |&id| self.parent(id));
        id == root || self.descendants(root).zip(ancestors).any(|(_, ancestor)| ancestor == root)
    }

    /// Everything below `root`, depth first. The walk goes only as far as it is asked to.
    fn descendants(&self, root: Id) -> impl Iterator<Item = Id> {
        let mut siblings = self.children(root);
        let mut unfinished = Vec::new();
        std::iter::from_fn(move || {
            loop {
                if let Some(id) = siblings.next() {
                    unfinished.push(std::mem::replace(&mut siblings, self.children(id)));
                    return Some(id);
                }
                siblings = unfinished.pop()?;
            }
        })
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

    /// Counts a new object.
    pub fn enrol(&mut self, id: Id) {
        let census = &mut self.census[id.kind()];
        census.count += 1;
        census.id_xor ^= id.bits();
    }

    /// Stops counting an object.
    pub fn forget(&mut self, id: Id) {
        let census = &mut self.census[id.kind()];
        census.count -= 1;
        census.id_xor ^= id.bits();
    }

    /// Takes an object out of its groups and away from its parent. The caller removes its children too.
    pub fn unlink(&mut self, id: Id) {
        self.set_parent(id, None);
        self.paces.remove(&id);
        for group in self.groups.0.remove(&id).unwrap_or_default() {
            self.members.remove(&group, &id);
        }
    }
}
