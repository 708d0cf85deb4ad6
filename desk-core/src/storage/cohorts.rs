//! Who is sampled when, within one kind. Objects of one rate and phase form a cohort, which has one
//! alarm in the queue and is sampled in one loop.
//!
//! Invariant: `seats` is the truth. A cohort's lists may hold slots that have left it, and are put
//! right just before it fires, when a pass over them is being paid for anyway.

use std::collections::HashMap;

use super::{Alarm, Wake};
use crate::base::Time;
use crate::base::time::Grid;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Seat {
    cohort: u32,
    /// Has not yet been sampled with its cohort; `since` says when it last was.
    new: bool,
    since: Time,
}

#[derive(Clone)]
struct Cohort {
    grid: Grid,
    size: u32,
    /// Sorted.
    members: Vec<u32>,
    joined: Vec<u32>,
    someone_left: bool,
    fired: Time,
    /// The time of its alarm; [`Time::NEVER`] once it is retired.
    next: Time,
}

/// A cohort that is due in this round.
#[derive(Default)]
pub(crate) struct DueCohort {
    index: u32,
    pub members: Vec<u32>,
    /// When most members were last sampled.
    pub since: Time,
    /// The others, sorted by slot.
    pub exceptions: Vec<(u32, Time)>,
}

#[derive(Clone)]
pub(crate) struct Cohorts {
    kind: u16,
    /// Only ticks whose index is a multiple of this are sampled.
    stride: u32,
    seats: Vec<Seat>,
    all: Vec<Cohort>,
    retired: Vec<u32>,
    by_grid: HashMap<Grid, u32>,
    /// Spare lists for [`Firing::exceptions`].
    spare: Vec<Vec<(u32, Time)>>,
}

impl Cohorts {
    pub fn new(kind: usize) -> Self {
        let (seats, all, retired, by_grid, spare) = Default::default();
        Self { kind: kind as u16, stride: 1, seats, all, retired, by_grid, spare }
    }

    pub fn len(&self) -> usize {
        self.by_grid.len()
    }

    pub fn stride(&self) -> u32 {
        self.stride
    }

    /// The object's ticks, and when it was last sampled or began to be.
    pub fn of(&self, slot: u32) -> Option<(Grid, Time)> {
        let seat = self.seats.get(slot as usize)?;
        let cohort = self.all.get(seat.cohort as usize)?;
        Some((cohort.grid, if seat.new { seat.since } else { cohort.fired }))
    }

    /// Gives the object other ticks, or none. Returns an alarm to queue if that founds a cohort.
    pub fn assign(&mut self, slot: u32, grid: Option<Grid>, now: Time) -> Option<Alarm> {
        let old = self.of(slot);
        if old.map(|(grid, _)| grid) == grid {
            return None;
        }
        if old.is_some() {
            let index = std::mem::replace(&mut self.seats[slot as usize].cohort, NONE);
            let cohort = &mut self.all[index as usize];
            cohort.size -= 1;
            cohort.someone_left = true;
        }
        let grid = grid?;
        let (index, alarm) = match self.by_grid.get(&grid) {
            Some(&index) => (index, None),
            None => self.found(grid, now),
        };
        if self.seats.len() <= slot as usize {
            self.seats.resize(slot as usize + 1, Seat { cohort: NONE, new: false, since: now });
        }
        self.seats[slot as usize] = Seat { cohort: index, new: true, since: old.map_or(now, |old| old.1) };
        let cohort = &mut self.all[index as usize];
        cohort.size += 1;
        cohort.joined.push(slot);
        if cohort.joined.len() > 2 * cohort.size as usize + 16 {
            tidy(&mut cohort.joined, index, &self.seats);
        }
        alarm
    }

    /// As [`Cohorts::assign`], for an object from a save.
    pub fn resume(&mut self, slot: u32, grid: Option<Grid>, since: Time, now: Time) {
        self.assign(slot, grid, now);
        self.seats[slot as usize].since = since;
    }

    /// The alarm that each cohort expects.
    pub fn alarms(&self) -> impl Iterator<Item = Alarm> {
        let live = (0..).zip(&self.all).filter(|(_, cohort)| cohort.next != Time::NEVER);
        live.map(|(index, cohort)| Alarm { time: cohort.next, wake: Wake::Cohort { kind: self.kind, index } })
    }

    fn found(&mut self, grid: Grid, now: Time) -> (u32, Option<Alarm>) {
        let index = self.retired.pop().unwrap_or_else(|| {
            let (members, joined) = Default::default();
            self.all.push(Cohort {
                grid,
                size: 0,
                members,
                joined,
                someone_left: false,
                fired: now,
                next: now,
            });
            self.all.len() as u32 - 1
        });
        self.all[index as usize].grid = grid;
        self.by_grid.insert(grid, index);
        (index, Some(self.schedule(index, now)))
    }

    fn schedule(&mut self, index: u32, now: Time) -> Alarm {
        let cohort = &mut self.all[index as usize];
        // A tick past the end of the clock never comes, but the cohort is not retired.
        cohort.next = cohort.grid.next_after(now, self.stride).min(Time::from_nanos(u64::MAX - 1));
        Alarm { time: cohort.next, wake: Wake::Cohort { kind: self.kind, index } }
    }

    /// Changes the stride, and hands out the alarms that replace the present ones.
    pub fn set_stride(&mut self, stride: u32, now: Time, alarms: &mut Vec<Alarm>) {
        if std::mem::replace(&mut self.stride, stride) != stride {
            for index in 0..self.all.len() {
                if self.all[index].next != Time::NEVER {
                    alarms.push(self.schedule(index as u32, now));
                }
            }
        }
    }

    /// Whether an alarm at `time` will sample anyone.
    pub fn expects(&self, index: u32, time: Time) -> bool {
        self.all.get(index as usize).is_some_and(|cohort| cohort.next == time && cohort.size > 0)
    }

    /// As [`Cohorts::expects`], for a caller that drops the alarm otherwise. An empty cohort lives as
    /// long as its alarm, so that an object which stops and starts does not found one each time.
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

    /// Lends out a due cohort's members until [`Cohorts::fired`], and gives its next alarm.
    pub fn fire(&mut self, index: u32, now: Time) -> (DueCohort, Alarm) {
        let cohort = &mut self.all[index as usize];
        let since = std::mem::replace(&mut cohort.fired, now);
        let mut members = std::mem::take(&mut cohort.members);
        let mut exceptions = Vec::new();
        if std::mem::take(&mut cohort.someone_left) {
            let stayed = |seat: Seat| seat.cohort == index && !seat.new;
            members.retain(|&slot| stayed(self.seats[slot as usize]));
        }
        if !cohort.joined.is_empty() {
            exceptions = self.spare.pop().unwrap_or_default();
            tidy(&mut cohort.joined, index, &self.seats);
            for &slot in &cohort.joined {
                let seat = &mut self.seats[slot as usize];
                seat.new = false;
                if seat.since != since {
                    exceptions.push((slot, seat.since));
                }
            }
            merge(&mut members, &mut cohort.joined);
        }
        (DueCohort { index, members, since, exceptions }, self.schedule(index, now))
    }

    pub fn fired(&mut self, DueCohort { index, members, mut exceptions, .. }: DueCohort) {
        self.all[index as usize].members = members;
        if (1..=1024).contains(&exceptions.capacity()) {
            exceptions.clear();
            self.spare.push(exceptions);
        }
    }

    pub fn grid(&self, firing: &DueCohort) -> Grid {
        self.all[firing.index as usize].grid
    }
}

/// Leaves each slot that is in cohort `index` once, in order.
fn tidy(slots: &mut Vec<u32>, index: u32, seats: &[Seat]) {
    slots.retain(|&slot| seats[slot as usize].cohort == index);
    slots.sort_unstable();
    slots.dedup();
}

/// Empties sorted `joined` into sorted `members`, from the back so that it needs no buffer.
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
