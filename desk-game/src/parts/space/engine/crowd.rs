//! Plans for many bodies that change in one instant, as when a swarm steers.
//!
//! All the leases are taken first. Then the bodies predict in parallel batches, and each looks only at those of lower
//! numbers. The same is done on one thread, so the thread count changes nothing.
//!
//! Where most leases are short, one sweep finds every body's neighbours. The plans are the same as without it.

use desk_core::{Pool, Time};

use super::Engine;
use super::predict::{Lease, Outlook};
use super::rules::MOST_NEIGHBOURS;
use super::state::{Mode, Mover};
use crate::parts::space::geometry::Bounds;
use crate::parts::space::tables::Key;

/// How many bodies one task plans.
const BATCH: usize = 64;
/// A crowd that shares its ground with more boxes than this, for each short lease, is not swept.
const MOST_BOXES_PER_LEASE: usize = 3;
/// Nor is a crowd that is a tiny part of its space, because the lists have a place for every body.
const MOST_BODIES_PER_BOX: usize = 16;

#[derive(Clone, Copy)]
struct Candidate {
    lease: Lease,
    is_short: bool,
}

/// A short lease ends at the body's next order. Its reach does not depend on how many boxes a search has to look at.
#[inline]
fn is_short(lease: Lease, body: &Mover) -> bool {
    lease.end.due == body.steering.expected
        && body.reach <= body.least_reach()
        && body.passes.is_empty()
        && body.mode != Mode::Joining
}

/// What overlaps each body's box, by the body's number.
struct Neighbours {
    /// Where each body's keys start, and then where the last one's end.
    starts: Vec<u32>,
    keys: Vec<Key>,
}

impl Neighbours {
    fn new(bodies: usize, keys: &[Key], overlaps: &[[u32; 2]]) -> Self {
        let mut starts = vec![0; bodies + 1];
        for number in overlaps.as_flattened().iter().filter_map(|&place| keys[place as usize].body()) {
            starts[number as usize] += 1;
        }
        // Each list is filled from its end.
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut lists = vec![Key::Body(0); end as usize];
        for pair in overlaps {
            let [a, b] = pair.map(|place| keys[place as usize]);
            for (ours, theirs) in [(a, b), (b, a)] {
                if let Key::Body(number) = ours {
                    starts[number as usize] -= 1;
                    lists[starts[number as usize] as usize] = theirs;
                }
            }
        }
        Self { starts, keys: lists }
    }

    #[inline]
    fn of(&self, number: u32) -> &[Key] {
        &self.keys[self.starts[number as usize] as usize..self.starts[number as usize + 1] as usize]
    }
}

impl Engine {
    #[inline(never)]
    pub(super) fn plan_crowd(&mut self, now: Time, pool: &Pool) {
        let mut numbers = self.state.dirty.clone();
        numbers.sort_unstable();
        numbers.dedup();
        let mut crowd = Vec::with_capacity(numbers.len());
        let mut region = None::<Bounds>;
        for number in numbers {
            self.state.prefetch_after(number);
            if self.state.bodies.get(number).is_some_and(|body| body.is_dirty) {
                let lease = self.lease(number, now);
                let body = &self.state.bodies[number];
                let is_short = is_short(lease, body);
                if is_short {
                    region = Some(body.bounds.with(region.unwrap_or(body.bounds)));
                }
                crowd.push(Candidate { lease, is_short });
            }
        }
        let short_leases = crowd.iter().filter(|candidate| candidate.is_short).count();
        let neighbours = region.and_then(|region| self.sweep_crowd(region, short_leases));

        let Self { state, index, .. } = &*self;
        let batches: Vec<_> = crowd.chunks(BATCH).collect();
        let outlooks = pool.map(&batches, |batch| {
            let mut found = Vec::new();
            let look_ahead = |&Candidate { lease, is_short }: &Candidate| {
                state.prefetch_after(lease.body);
                match neighbours.as_ref().filter(|_| is_short).map(|all| all.of(lease.body)) {
                    Some([]) => Some(Outlook::keeping_reach(lease.end, 0)),
                    Some(near) if near.len() < MOST_NEIGHBOURS => {
                        Some(Outlook::keeping_reach(state.earliest(lease, lease.body, near, now), near.len()))
                    }
                    _ => state.look_ahead(index, lease, lease.body, &mut found, now),
                }
            };
            batch.iter().map(look_ahead).collect::<Vec<_>>()
        });

        let mut surrounded = Vec::new();
        // Backwards is quicker: see `Schedule::set`.
        for (candidate, outlook) in crowd.iter().rev().zip(outlooks.into_iter().flatten().rev()) {
            self.state.prefetch(candidate.lease.body.saturating_sub(8));
            if outlook.as_ref().is_some_and(|outlook| outlook.is_surrounded) {
                surrounded.push(candidate.lease.body);
            }
            self.adopt(candidate.lease.body, outlook, now);
        }
        for number in surrounded {
            self.have_small_neighbours_plan(number);
        }
    }

    /// The lists are whole for the bodies within `region`. `None` if a search for each short lease is quicker.
    fn sweep_crowd(&mut self, region: Bounds, short_leases: usize) -> Option<Neighbours> {
        let most = MOST_BOXES_PER_LEASE * short_leases;
        let bodies = self.state.bodies.end();
        if bodies > MOST_BODIES_PER_BOX * most || self.shortcuts.are_off {
            return None;
        }
        let found = self.index.boxes_in(&region, most, |key| !matches!(key, Key::Zone(_)))?;
        let (keys, boxes): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let overlaps = self.sweep.overlaps(&boxes, region)?;
        self.shortcuts.crowds += 1;
        Some(Neighbours::new(bodies, &keys, overlaps))
    }
}
