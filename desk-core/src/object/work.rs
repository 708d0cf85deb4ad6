//! Lists of calls to make on the objects of one kind.

use crate::base::Time;
use crate::storage::{Event, LifeEvent};

/// Calls to make on one kind, in slot order.
pub(crate) enum Work<'a> {
    /// Most of the `slots` were last sampled at `since`. `exceptions` lists the others, with their times.
    Samples {
        slots: &'a [u32],
        since: Time,
        exceptions: &'a [(u32, Time)],
    },
    /// `spawned` hooks.
    Births(&'a [LifeEvent]),
    Messages(&'a mut [Event]),
    /// One `despawned` hook.
    Despawn(LifeEvent),
}

impl Work<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Samples { slots, .. } => slots.len(),
            Self::Births(births) => births.len(),
            Self::Messages(events) => events.len(),
            Self::Despawn(_) => 1,
        }
    }

    /// The slot of the call with this index.
    pub fn slot(&self, index: usize) -> u32 {
        match self {
            Self::Samples { slots, .. } => slots[index],
            Self::Births(births) => births[index].id.slot(),
            Self::Messages(events) => events[index].target.slot(),
            Self::Despawn(despawn) => despawn.id.slot(),
        }
    }

    /// Splits after at least `calls` calls, but never between two calls on one object. Returns the first
    /// part, and the rest if there is any.
    #[inline]
    pub fn split(self, calls: usize) -> (Self, Option<Self>) {
        let Some(at) = (calls..self.len()).find(|&at| self.slot(at) != self.slot(at - 1)) else {
            return (self, None);
        };
        match self {
            Self::Samples { slots, since, exceptions } => {
                let exceptions_before = exceptions.partition_point(|&(slot, _)| slot < slots[at]);
                let head = Self::Samples {
                    slots: &slots[..at],
                    since,
                    exceptions: &exceptions[..exceptions_before],
                };
                let tail = Self::Samples {
                    slots: &slots[at..],
                    since,
                    exceptions: &exceptions[exceptions_before..],
                };
                (head, Some(tail))
            }
            Self::Births(births) => {
                let (head, tail) = births.split_at(at);
                (Self::Births(head), Some(Self::Births(tail)))
            }
            Self::Messages(events) => {
                let (head, tail) = events.split_at_mut(at);
                (Self::Messages(head), Some(Self::Messages(tail)))
            }
            Self::Despawn(_) => unreachable!("one call cannot be split"),
        }
    }
}
