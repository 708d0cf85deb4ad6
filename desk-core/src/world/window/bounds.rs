//! Finds where a window must end.
//!
//! The end is the least of these times, so the pending entries can be looked at in any order:
//! the first event of each kind with a look-ahead, plus that look-ahead; the first event of any other kind; the
//! later of the first events of two kinds of which one reads the other; the first event of a linked object; the
//! next input; and the end of the call.

use std::time::Duration;

use super::WindowCut;
use crate::base::{Id, Time};
use crate::object::Store;
use crate::storage::queue::round_down;
use crate::storage::{Alarm, KindInfo, KindTables, Relations, Wake};
use crate::world::World;

/// So many samples at one time are quicker in the tight loop of an ordinary round.
const MANY_SAMPLES: usize = 1000;

/// The times of a window. It is empty if it ends at its start.
pub(super) struct Bounds {
    pub start: Time,
    /// The first time that is not in the window.
    pub end: Time,
    /// Why the window ends there.
    pub cut: WindowCut,
}

impl Bounds {
    /// Whether the window ends because it may be no longer, and not because something is due at its end.
    pub fn is_full_length(&self) -> bool {
        matches!(self.cut, WindowCut::Lookahead(_) | WindowCut::Memory)
    }

    fn cut_at(&mut self, time: Time, cut: WindowCut) {
        if time < self.end {
            self.end = time;
            self.cut = cut;
        }
    }
}

impl World {
    pub(super) fn find_bounds(&self, start: Time, limit: Time) -> Bounds {
        let mut bounds = Bounds { start, end: limit + Duration::from_nanos(1), cut: WindowCut::EndOfCall };
        if self.round_state.records_calls {
            bounds.cut_at(start, WindowCut::Causes);
        }
        bounds.cut_at(self.inbox.next, WindowCut::Input);
        bounds.cut_at(
            start + self.windows.policy.longest_span(self.agenda.pending(&self.output)),
            WindowCut::Memory,
        );

        let mut scan = Scan {
            bounds,
            first_events: vec![Time::NEVER; self.tables.len()],
            kinds: &self.round_state.catalog.kinds,
            tables: &self.tables,
            stores: &self.stores,
            links: Some(&self.round_state.relations).filter(|relations| relations.has_links()),
            // The rounds that ranks run together have no tight loop.
            many_samples: if self.shard.is_some() { usize::MAX } else { MANY_SAMPLES },
        };
        if let Some(kind) = scan.only_kind_to_consider() {
            scan.see_kind(kind, start);
        } else {
            // Alarms go first, because a frame's timer or sample is the likeliest thing to cut the window.
            self.agenda.alarms.first_due_before(scan.end(), |alarm| Some(scan.see_alarm(alarm)));
            self.agenda
                .messages
                .first_due_before(scan.end(), |event| Some(scan.see_object(event.target, event.time)));
        }

        let mut bounds = scan.bounds;
        if bounds.is_full_length() {
            bounds.end = Time::from_nanos(round_down(start.as_nanos(), bounds.end.as_nanos()));
        }
        bounds
    }
}

/// Shortens a window as it is shown the pending entries.
struct Scan<'a> {
    bounds: Bounds,
    /// For each kind, the earliest event that has been seen.
    first_events: Vec<Time>,
    kinds: &'a [KindInfo],
    tables: &'a [KindTables],
    stores: &'a [Box<dyn Store>],
    /// `None` if no object is linked.
    links: Option<&'a Relations>,
    many_samples: usize,
}

impl Scan<'_> {
    fn end(&self) -> u64 {
        self.bounds.end.as_nanos()
    }

    /// The kind of all pending entries, if that is known without looking at them, and nothing else about
    /// them can end the window.
    fn only_kind_to_consider(&self) -> Option<usize> {
        let mut with_events = (0..self.kinds.len()).filter(|&kind| self.kinds[kind].has_events());
        let kind = with_events.next()?;
        let is_alone = with_events.next().is_none();
        (is_alone && !self.kinds[kind].has_sampler && self.links_of(kind).is_none()).then_some(kind)
    }

    /// The relations, if they can keep an object of `kind` out of a window.
    fn links_of(&self, kind: usize) -> Option<&Relations> {
        self.links.filter(|_| self.kinds[kind].lookahead.is_some_and(|promise| promise.may_despawn))
    }

    /// Returns the new end. A stale alarm counts like a live one, which can only make the window shorter.
    fn see_alarm(&mut self, alarm: &Alarm) -> u64 {
        match alarm.wake {
            Wake::Timer { owner, .. } => self.see_object(owner, alarm.time),
            Wake::Cohort { kind, index } => self.see_cohort(kind.into(), index, alarm.time),
        }
    }

    fn see_cohort(&mut self, kind: usize, index: u32, time: Time) -> u64 {
        self.see_kind(kind, time);
        if time >= self.bounds.end {
            return self.end();
        }
        let cohorts = &self.tables[kind].cohorts;
        if cohorts.size(index) >= self.many_samples {
            self.bounds.cut_at(time, WindowCut::ManySamples(self.kinds[kind].name));
        } else if self.links_of(kind).is_some() && cohorts.expects(index, time) {
            let store = &self.stores[kind];
            for member in cohorts.members(index).filter_map(|slot| store.id_at(slot)) {
                self.see_object(member, time);
            }
        }
        self.end()
    }

    /// Returns the new end.
    #[inline]
    fn see_object(&mut self, id: Id, time: Time) -> u64 {
        self.see_kind(id.kind(), time);
        if self.links_of(id.kind()).is_some_and(|relations| relations.is_linked(id)) {
            self.bounds.cut_at(time, WindowCut::Linked(self.kinds[id.kind()].name));
        }
        self.end()
    }

    #[inline]
    fn see_kind(&mut self, kind: usize, time: Time) {
        if time < self.first_events[kind] {
            self.see_first_event(kind, time);
        }
    }

    fn see_first_event(&mut self, kind: usize, time: Time) {
        self.first_events[kind] = time;
        let info = &self.kinds[kind];
        let Some(promise) = info.lookahead else {
            return self.bounds.cut_at(time, WindowCut::NoLookahead(info.name));
        };
        self.bounds.cut_at(time + promise.delay, WindowCut::Lookahead(info.name));
        for (other, other_info) in self.kinds.iter().enumerate() {
            if other_info.lookahead.is_none() {
                continue;
            }
            let both_active = time.max(self.first_events[other]);
            if info.reads(other) {
                self.bounds.cut_at(both_active, WindowCut::Read(other_info.name));
            }
            if other_info.reads(kind) {
                self.bounds.cut_at(both_active, WindowCut::Read(info.name));
            }
        }
    }
}
