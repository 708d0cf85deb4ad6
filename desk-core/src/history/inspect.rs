//! Looking into a world without knowing its types.

use crate::base::{Cause, Id, Time};
use crate::world::World;

/// A message or a timer that has yet to be handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pending {
    /// When it is due, or `None` for a timer that is paused.
    pub time: Option<Time>,
    /// For whom.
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
        let name =
            |target: Id, handler: usize| self.round_state.catalog.kinds[target.kind()].messages[handler].name;
        let mut found: Vec<_> = self
            .agenda
            .events()
            .filter(|event| of.is_none_or(|id| event.target == id))
            .map(|event| {
                let (target, cause) =
                    (event.target, Cause { sender: event.sender, count: event.tag.count() });
                Pending {
                    time: Some(event.time),
                    target,
                    name: name(target, event.tag.handler()),
                    is_timer: false,
                    cause,
                }
            })
            .collect();
        let owners: Vec<_> = of.map_or_else(
            || self.round_state.catalog.kinds.iter().flat_map(|kind| self.ids(kind.name)).collect(),
            |id| vec![id],
        );
        for target in owners.into_iter().filter(|&id| self.exists(id)) {
            let timers = self.tables[target.kind()]
                .timers
                .get(target.slot() as usize)
                .into_iter()
                .flat_map(|timers| timers.iter());
            found.extend(timers.map(|timer| {
                let (time, cause) = (
                    Some(timer.due).filter(|_| !timer.is_paused()),
                    Cause { sender: target, count: timer.tag.count() },
                );
                Pending { time, target, name: name(target, timer.tag.handler()), is_timer: true, cause }
            }));
        }
        let order =
            |it: &Pending| (it.time.unwrap_or(Time::NEVER), it.target, it.cause.sender, it.cause.count);
        if most < found.len() {
            found.select_nth_unstable_by_key(most, order);
            found.truncate(most);
        }
        found.sort_unstable_by_key(order);
        found
    }

    /// The objects of the kind with this name, in id order.
    pub fn ids(&self, kind: &str) -> impl Iterator<Item = Id> + use<'_> {
        let kind = self.round_state.catalog.kinds.iter().position(|known| known.name == kind);
        kind.into_iter().flat_map(move |kind| {
            (0..self.tables[kind].counters.len() as u32).filter_map(move |slot| self.stores[kind].id_at(slot))
        })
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
