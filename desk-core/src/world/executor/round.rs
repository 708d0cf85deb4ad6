//! All events of one time and microstep, in event order.

use crate::base::Id;
use crate::object::Store;
use crate::storage::{DueCohort, Event, Handling, KindTables, LifeEvent, SPARE_ROOM, Tag};

#[derive(Default)]
pub(crate) struct Round {
    /// The cohorts that are sampled, each with its kind.
    pub cohorts: Vec<(usize, DueCohort)>,
    pub births: Vec<LifeEvent>,
    pub events: Vec<Event>,
}

/// One kind's share of a round.
pub(crate) struct Batch<'a> {
    pub kind: usize,
    pub cohorts: &'a [(usize, DueCohort)],
    pub births: &'a [LifeEvent],
    pub events: &'a mut [Event],
}

impl Batch<'_> {
    pub fn samples(&self) -> usize {
        self.cohorts.iter().map(|(_, cohort)| cohort.members.len()).sum()
    }
}

impl Round {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.cohorts.is_empty() && self.births.is_empty()
    }

    /// Puts the round in the order of rule 3.
    pub fn sort(&mut self, tables: &[KindTables]) {
        self.cohorts.sort_unstable_by_key(|(kind, cohort)| (*kind, tables[*kind].cohorts.grid(cohort)));
        self.births.sort_unstable_by_key(|birth| birth.id);
        self.events.sort_unstable_by_key(Event::key);
    }

    /// Cuts a sorted round by kind.
    pub fn batches(&mut self) -> impl Iterator<Item = Batch<'_>> {
        let mut cohorts = &self.cohorts[..];
        let mut births = &self.births[..];
        let mut events = &mut self.events[..];
        std::iter::from_fn(move || {
            let first_kinds = [
                cohorts.first().map(|(kind, _)| *kind),
                births.first().map(|birth| birth.id.kind()),
                events.first().map(|event| event.target.kind()),
            ];
            let kind = first_kinds.into_iter().flatten().min()?;
            let cohort_count = cohorts.partition_point(|(its_kind, _)| *its_kind == kind);
            let birth_count = births.partition_point(|birth| birth.id.kind() == kind);
            let event_count = events.partition_point(|event| event.target.kind() == kind);
            Some(Batch {
                kind,
                cohorts: cohorts.split_off(..cohort_count)?,
                births: births.split_off(..birth_count)?,
                events: events.split_off_mut(..event_count)?,
            })
        })
    }

    /// The last call of a round that has run.
    pub fn last_call(&self, stores: &[Box<dyn Store>]) -> Option<(Id, Handling)> {
        let sampled =
            self.cohorts.iter().rev().find_map(|(kind, cohort)| stores[*kind].id_at(*cohort.members.last()?));
        let handled = self.events.iter().rfind(|event| event.tag.has(Tag::HANDLED));
        let last_of_each_sort = [
            sampled.map(|id| (id, Handling::Sample)),
            self.births.last().map(|birth| (birth.id, Handling::Spawned)),
            handled.map(|event| (event.target, Handling::Message(event.tag.handler() as u16))),
        ];
        // Among calls of one kind, this takes the last in the list.
        last_of_each_sort.into_iter().flatten().max_by_key(|(id, _)| id.kind())
    }

    /// Empties the round, and gives back the memory of a burst.
    pub fn clear(&mut self, tables: &mut [KindTables]) {
        for (kind, cohort) in self.cohorts.drain(..) {
            tables[kind].cohorts.fired(cohort);
        }
        let room_for_births = SPARE_ROOM.max(self.births.len() / 2);
        self.births.clear();
        self.births.shrink_to(room_for_births);

        let room_for_events = SPARE_ROOM.max(2 * self.events.len());
        self.events.clear();
        self.events.shrink_to(room_for_events);
    }
}
