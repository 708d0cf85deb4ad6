//! All events of one time and microstep, in contract order.

use crate::storage::{DueCohort, Event, KindTables, LifeEvent, SPARE_ROOM};

#[derive(Default)]
pub(crate) struct Round {
    /// With their kinds.
    pub firings: Vec<(usize, DueCohort)>,
    pub births: Vec<LifeEvent>,
    pub events: Vec<Event>,
}

/// One kind's share of a round.
pub(crate) struct Batch<'a> {
    pub kind: usize,
    pub firings: &'a [(usize, DueCohort)],
    pub births: &'a [LifeEvent],
    pub events: &'a mut [Event],
}

impl Batch<'_> {
    pub fn samples(&self) -> usize {
        self.firings.iter().map(|(_, firing)| firing.members.len()).sum()
    }
}

impl Round {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.firings.is_empty() && self.births.is_empty()
    }

    #[inline]
    pub fn is_one_event(&self) -> bool {
        self.events.len() == 1 && self.firings.is_empty() && self.births.is_empty()
    }

    /// Rule 3.
    pub fn sort(&mut self, tables: &[KindTables]) {
        self.firings.sort_unstable_by_key(|(kind, firing)| (*kind, tables[*kind].cohorts.grid(firing)));
        self.births.sort_unstable_by_key(|birth| birth.id);
        self.events.sort_unstable_by_key(Event::key);
    }

    pub fn batches(&mut self) -> impl Iterator<Item = Batch<'_>> {
        let (mut firings, mut births, mut events) =
            (&self.firings[..], &self.births[..], &mut self.events[..]);
        std::iter::from_fn(move || {
            let firsts = [
                firings.first().map(|firing| firing.0),
                births.first().map(|birth| birth.id.kind()),
                events.first().map(|event| event.target.kind()),
            ];
            let kind = firsts.into_iter().flatten().min()?;
            Some(Batch {
                kind,
                firings: firings.split_off(..firings.partition_point(|firing| firing.0 == kind))?,
                births: births.split_off(..births.partition_point(|birth| birth.id.kind() == kind))?,
                events: events
                    .split_off_mut(..events.partition_point(|event| event.target.kind() == kind))?,
            })
        })
    }

    pub fn clear(&mut self, tables: &mut [KindTables]) {
        self.firings.drain(..).for_each(|(kind, firing)| tables[kind].cohorts.fired(firing));
        let (births, events) = (self.births.len(), self.events.len());
        self.births.clear();
        self.events.clear();
        self.births.shrink_to(SPARE_ROOM.max(births / 2));
        self.events.shrink_to(SPARE_ROOM.max(2 * events));
    }
}
