//! Which objects of one kind are sampled, and when. Objects with the same rate and phase form a
//! *cohort*, which has one alarm in the queue and is sampled in one loop.
//!
//! Invariant: `memberships` says which cohort each slot is in. A cohort's own lists may still hold slots
//! that have left it. The lists are corrected just before the cohort is sampled.

use std::collections::HashMap;

use super::share::Column;
use super::{Alarm, Wake};
use crate::base::Time;
use crate::base::time::Grid;

const NO_COHORT: u32 = u32::MAX;
/// Larger lists of exceptions are freed rather than kept for reuse.
const LARGEST_SPARE_LIST: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Membership {
    cohort: u32,
    /// Whether the object has joined since the cohort was last sampled.
    is_new: bool,
    /// For a new member, when it was last sampled or began to be sampled.
    since: Time,
}

#[derive(Clone)]
struct Cohort {
    grid: Grid,
    /// How many slots are in the cohort now.
    size: u32,
    /// The slots at the last sample, sorted.
    members: Vec<u32>,
    /// The slots that have joined since then.
    joined: Vec<u32>,
    someone_left: bool,
    /// When the cohort was last sampled.
    fired: Time,
    /// The time of its alarm, or [`Time::NEVER`] if the cohort is retired.
    next: Time,
}

/// A cohort that is sampled in this round.
#[derive(Default)]
pub(crate) struct DueCohort {
    index: u32,
    pub members: Vec<u32>,
    /// When most members were last sampled.
    pub since: Time,
    /// The members that were last sampled at another time, with that time, sorted by slot.
    pub exceptions: Vec<(u32, Time)>,
}

#[derive(Clone)]
pub(crate) struct Cohorts {
    kind: u16,
    /// Only every `stride`-th tick is sampled.
    stride: u32,
    /// Indexed by slot.
    pub(super) memberships: Column<Membership>,
    all: Vec<Cohort>,
    /// Indices into `all` that are free for reuse.
    retired: Vec<u32>,
    by_grid: HashMap<Grid, u32>,
    /// Spare lists for [`DueCohort::exceptions`].
    spare: Vec<Vec<(u32, Time)>>,
}

impl Cohorts {
    pub fn new(kind: usize) -> Self {
        Self {
            kind: kind as u16,
            stride: 1,
            memberships: Column::new(),
            all: Vec::new(),
            retired: Vec::new(),
            by_grid: HashMap::new(),
            spare: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.by_grid.len()
    }

    pub fn stride(&self) -> u32 {
        self.stride
    }

    /// The object's ticks, and when it was last sampled or began to be sampled.
    pub fn of(&self, slot: u32) -> Option<(Grid, Time)> {
        let membership = self.memberships.get(slot as usize)?;
        let cohort = self.all.get(membership.cohort as usize)?;
        let since = if membership.is_new { membership.since } else { cohort.fired };
        Some((cohort.grid, since))
    }

    /// Gives the object other ticks, or none. If that creates a cohort, returns its alarm to be queued.
    pub fn assign(&mut self, slot: u32, grid: Option<Grid>, now: Time) -> Option<Alarm> {
        let (old_grid, old_since) = self.of(slot).unzip();
        if old_grid == grid {
            return None;
        }
        if old_grid.is_some() {
            self.leave(slot);
        }
        self.join(slot, grid?, old_since.unwrap_or(now), now)
    }

    fn leave(&mut self, slot: u32) {
        let index = std::mem::replace(&mut self.memberships[slot as usize].cohort, NO_COHORT);
        let cohort = &mut self.all[index as usize];
        cohort.size -= 1;
        cohort.someone_left = true;
    }

    fn join(&mut self, slot: u32, grid: Grid, since: Time, now: Time) -> Option<Alarm> {
        let existing = self.by_grid.get(&grid).copied();
        let index = existing.unwrap_or_else(|| self.create(grid, now));
        self.memberships.reach(slot as usize, Membership { cohort: NO_COHORT, is_new: false, since: now });
        self.memberships[slot as usize] = Membership { cohort: index, is_new: true, since };

        let cohort = &mut self.all[index as usize];
        cohort.size += 1;
        cohort.joined.push(slot);
        // An object that leaves and joins again and again must not make the list grow without limit.
        if cohort.joined.len() > 2 * cohort.size as usize + 16 {
            keep_members(&mut cohort.joined, index, &self.memberships);
        }
        existing.is_none().then(|| self.schedule(index, now))
    }

    /// As [`Cohorts::assign`], for an object from a save that was last sampled at `since`.
    pub fn resume(&mut self, slot: u32, grid: Option<Grid>, since: Time, now: Time) {
        self.assign(slot, grid, now);
        self.memberships[slot as usize].since = since;
    }

    /// The alarm that each cohort expects.
    pub fn alarms(&self) -> impl Iterator<Item = Alarm> {
        let live = (0..).zip(&self.all).filter(|(_, cohort)| cohort.next != Time::NEVER);
        live.map(|(index, cohort)| Alarm { time: cohort.next, wake: Wake::Cohort { kind: self.kind, index } })
    }

    /// Makes an empty cohort, and returns its index.
    fn create(&mut self, grid: Grid, now: Time) -> u32 {
        let index = self.retired.pop().unwrap_or_else(|| {
            self.all.push(Cohort {
                grid,
                size: 0,
                members: Vec::new(),
                joined: Vec::new(),
                someone_left: false,
                fired: now,
                next: now,
            });
            self.all.len() as u32 - 1
        });
        self.all[index as usize].grid = grid;
        self.by_grid.insert(grid, index);
        index
    }

    /// Finds the cohort's first tick after `now`, and returns the alarm for it.
    pub fn schedule(&mut self, index: u32, now: Time) -> Alarm {
        let cohort = &mut self.all[index as usize];
        // A tick past the end of the clock never comes, but the cohort must not look retired.
        cohort.next = cohort.grid.next_after(now, self.stride).min(Time::from_nanos(u64::MAX - 1));
        Alarm { time: cohort.next, wake: Wake::Cohort { kind: self.kind, index } }
    }

    /// Changes the stride, and adds to `alarms` the alarms that replace the present ones.
    pub fn set_stride(&mut self, stride: u32, now: Time, alarms: &mut Vec<Alarm>) {
        if self.stride == stride {
            return;
        }
        self.stride = stride;
        for index in 0..self.all.len() {
            if self.all[index].next != Time::NEVER {
                alarms.push(self.schedule(index as u32, now));
            }
        }
    }

    /// Whether an alarm at `time` will sample any object.
    pub fn expects(&self, index: u32, time: Time) -> bool {
        self.all.get(index as usize).is_some_and(|cohort| cohort.next == time && cohort.size > 0)
    }

    /// As [`Cohorts::expects`], for a caller that drops the alarm if the answer is no. An empty cohort is
    /// retired only here, so that an object which stops and starts does not create a cohort each time.
    pub fn keeps(&mut self, index: u32, time: Time) -> bool {
        let Some(cohort) = self.all.get_mut(index as usize) else { return false };
        if cohort.next == time && cohort.size == 0 {
            cohort.next = Time::NEVER;
            cohort.members.clear();
            cohort.joined.clear();
            self.by_grid.remove(&cohort.grid);
            self.retired.push(index);
        }
        cohort.next == time
    }

    /// Lends out a due cohort's members until [`Cohorts::fired`] is called, and returns its next alarm.
    pub fn fire(&mut self, index: u32, now: Time) -> (DueCohort, Alarm) {
        let cohort = &mut self.all[index as usize];
        let since = std::mem::replace(&mut cohort.fired, now);
        let mut members = std::mem::take(&mut cohort.members);
        let mut exceptions = Vec::new();
        if std::mem::take(&mut cohort.someone_left) {
            members.retain(|&slot| {
                let membership = self.memberships[slot as usize];
                membership.cohort == index && !membership.is_new
            });
        }
        if !cohort.joined.is_empty() {
            exceptions = self.spare.pop().unwrap_or_default();
            keep_members(&mut cohort.joined, index, &self.memberships);
            for &slot in &cohort.joined {
                let membership = &mut self.memberships[slot as usize];
                membership.is_new = false;
                if membership.since != since {
                    exceptions.push((slot, membership.since));
                }
            }
            merge(&mut members, &mut cohort.joined);
        }
        (DueCohort { index, members, since, exceptions }, self.schedule(index, now))
    }

    /// Takes back what [`Cohorts::fire`] lent out.
    pub fn fired(&mut self, due: DueCohort) {
        let DueCohort { index, members, mut exceptions, .. } = due;
        self.all[index as usize].members = members;
        if (1..=LARGEST_SPARE_LIST).contains(&exceptions.capacity()) {
            exceptions.clear();
            self.spare.push(exceptions);
        }
    }

    /// How many objects are in the cohort with this index.
    pub fn size(&self, index: u32) -> usize {
        self.all.get(index as usize).map_or(0, |cohort| cohort.size as usize)
    }

    /// The slots in the cohort with this index, in no order. A slot may be listed more than once.
    pub fn members(&self, index: u32) -> impl Iterator<Item = u32> {
        let cohort = &self.all[index as usize];
        let listed = cohort.members.iter().chain(&cohort.joined).copied();
        listed.filter(move |&slot| self.memberships[slot as usize].cohort == index)
    }

    /// Records that an object was sampled apart from its cohort, last at `time`.
    pub fn set_last_sampled(&mut self, slot: u32, time: Time) {
        let membership = &mut self.memberships[slot as usize];
        membership.since = time;
        if !membership.is_new {
            membership.is_new = true;
            let cohort = &mut self.all[membership.cohort as usize];
            cohort.someone_left = true;
            cohort.joined.push(slot);
        }
    }

    pub fn grid(&self, due: &DueCohort) -> Grid {
        self.all[due.index as usize].grid
    }
}

/// Keeps only the slots that are in cohort `index`, sorted and without duplicates.
fn keep_members(slots: &mut Vec<u32>, index: u32, memberships: &Column<Membership>) {
    slots.retain(|&slot| memberships[slot as usize].cohort == index);
    slots.sort_unstable();
    slots.dedup();
}

/// Moves the sorted `joined` into the sorted `members`. It works from the back, so it needs no buffer.
fn merge(members: &mut Vec<u32>, joined: &mut Vec<u32>) {
    let mut unmoved = members.len();
    members.resize(unmoved + joined.len(), 0);
    while let Some(slot) = joined.pop() {
        let at = members[..unmoved].partition_point(|&member| member < slot);
        members.copy_within(at..unmoved, at + joined.len() + 1);
        members[at + joined.len()] = slot;
        unmoved = at;
    }
}
