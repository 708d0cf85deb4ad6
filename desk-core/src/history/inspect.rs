//! Looking into a world without knowing its types.

use crate::base::{Cause, Id, Time};
use crate::storage::Tag;
use crate::world::World;

/// A message or a timer that has yet to be handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pending {
    /// When it is due, or `None` for a timer that is paused.
    pub time: Option<Time>,
    /// The object that will handle it.
    pub target: Id,
    /// The name of its handler.
    pub name: &'static str,
    /// Whether it is a timer.
    pub is_timer: bool,
    /// What [`World::why`] takes.
    pub cause: Cause,
}

impl World {
    /// The first `most` messages and timers that are pending: for one object, or for all.
    pub fn pending(&self, of: Option<Id>, most: usize) -> Vec<Pending> {
        let mut found = self.pending_messages(of);
        match of {
            Some(id) => self.add_pending_timers(id, &mut found),
            None => {
                for id in (0..self.stores.len()).flat_map(|kind| self.ids_of_kind(kind)) {
                    self.add_pending_timers(id, &mut found);
                }
            }
        }
        let order = |pending: &Pending| {
            (pending.time.unwrap_or(Time::NEVER), pending.target, pending.cause.sender, pending.cause.count)
        };
        if most < found.len() {
            found.select_nth_unstable_by_key(most, order);
            found.truncate(most);
        }
        found.sort_unstable_by_key(order);
        found
    }

    fn pending_messages(&self, of: Option<Id>) -> Vec<Pending> {
        let events = self.agenda.events().filter(|event| of.is_none_or(|id| event.target == id));
        let pending = events.map(|event| Pending {
            time: Some(event.time),
            target: event.target,
            name: self.handler_name(event.target, event.tag),
            is_timer: false,
            cause: Cause { sender: event.sender, count: event.tag.count() },
        });
        pending.collect()
    }

    fn add_pending_timers(&self, owner: Id, found: &mut Vec<Pending>) {
        if !self.exists(owner) {
            return;
        }
        let Some(timers) = self.tables[owner.kind()].timers_of(owner) else { return };
        found.extend(timers.iter().map(|timer| Pending {
            time: (!timer.is_paused()).then_some(timer.due),
            target: owner,
            name: self.handler_name(owner, timer.tag),
            is_timer: true,
            cause: Cause { sender: owner, count: timer.tag.count() },
        }));
    }

    fn handler_name(&self, target: Id, tag: Tag) -> &'static str {
        self.round_state.catalog.kinds[target.kind()].messages[tag.handler()].name
    }

    /// The objects of the kind with this name, in id order.
    pub fn ids(&self, kind: &str) -> impl Iterator<Item = Id> + use<'_> {
        let kind = self.round_state.catalog.kinds.iter().position(|known| known.name == kind);
        kind.into_iter().flat_map(|kind| self.ids_of_kind(kind))
    }

    pub(super) fn ids_of_kind(&self, kind: usize) -> impl Iterator<Item = Id> {
        self.tables[kind].held_slots().filter_map(move |slot| self.stores[kind].id_at(slot))
    }

    /// An object as errors name it, such as `grenade#3`.
    pub fn name(&self, id: Id) -> String {
        self.round_state.catalog.describe(id)
    }

    /// An object's fields, as text for people. A long one is cut off.
    pub fn describe(&self, id: Id) -> Option<String> {
        self.exists(id).then(|| self.stores[id.kind()].show(id.slot()))
    }
}
