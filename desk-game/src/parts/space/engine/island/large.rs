//! A quicker way to gather a large island that is sampled again and again.
//!
//! Each sample leaves a note of where the island is. The next one takes all the bodies there that are waiting for it,
//! and finds their pairs in one sweep. Only newcomers search the index for themselves. Such a sample cannot see that
//! the island has come apart, so every so often a note is not left.

use desk_core::Time;

use super::Island;
use crate::parts::space::engine::Engine;
use crate::parts::space::engine::state::{LargeIsland, Mode, Mover};
use crate::parts::space::geometry::Bounds;
use crate::parts::space::tables::Key;

/// A smaller island is as quick to gather body by body.
const FEWEST_MEMBERS: usize = 64;
/// How many samples in a row may start from a note.
const OLDEST: u32 = 15;
/// An island that shares its ground with more boxes than this, for each member, is gathered body by body.
const MOST_BOXES_PER_MEMBER: usize = 4;

impl LargeIsland {
    fn has(&self, body: &Mover) -> bool {
        let is_waiting = matches!(body.mode, Mode::Sampled { until, .. } if until == self.until);
        is_waiting && body.mode.defers() && body.bounds.overlaps(&self.bounds)
    }
}

impl Engine {
    /// Takes the note of the large island that some of these members are in, if there is one.
    pub(super) fn take_note(&mut self, island: &Island, now: Time) -> Option<LargeIsland> {
        let state = &mut self.state;
        state.large_islands.retain(|note| note.until >= now);
        let is_ours =
            |note: &LargeIsland| island.members.iter().any(|member| note.has(&state.bodies[member.number]));
        let place = state.large_islands.iter().position(is_ours)?;
        Some(state.large_islands.swap_remove(place))
    }

    /// For an island whose sample is over. `earlier` is the note from which that sample started.
    pub(super) fn leave_note(&mut self, island: &Island, earlier: Option<LargeIsland>, until: Time) {
        let age = earlier.map_or(0, |earlier| earlier.age + 1);
        if island.members.len() < FEWEST_MEMBERS || age >= OLDEST {
            return;
        }
        let awake = island.members.iter().filter(|member| member.stays);
        let members = awake.clone().count();
        if let Some(bounds) = awake.map(|member| member.bounds).reduce(Bounds::with)
            && members >= FEWEST_MEMBERS
        {
            self.state.large_islands.push(LargeIsland { until, bounds, members, age });
        }
    }

    /// Fills an empty island with the bodies of a note, their pairs, and what else is near them. `None` if that would
    /// take too long, and the island must then be emptied again.
    pub(super) fn gather_noted(&mut self, island: &mut Island, note: &LargeIsland, now: Time) -> Option<()> {
        let most = note.members.saturating_mul(MOST_BOXES_PER_MEMBER);
        self.index.find(&note.bounds, u32::MAX, most, &mut self.found)?;
        let mut numbers: Vec<_> = self.found.iter().filter_map(Key::body).collect();
        numbers.sort_unstable();
        for number in numbers {
            self.state.prefetch_after(number);
            let body = &self.state.bodies[number];
            if note.has(body) {
                let place = island.add(number, body, now);
                self.cover(island, place);
            }
        }

        let mut boxes: Vec<_> = island.members.iter().map(|member| member.bounds).collect();
        let region = boxes.iter().copied().reduce(Bounds::with)?;
        let is_other = |key: Key| key.body().is_none_or(|number| island.places[number as usize].is_none());
        let mut others = self.index.boxes_in(&region, most, is_other)?;
        others.sort_unstable_by_key(|&(key, _)| key);
        boxes.extend(others.iter().map(|&(_, bounds)| bounds));

        let mut sweep = std::mem::take(&mut self.sweep);
        let overlaps = sweep.overlaps(&boxes, region)?;
        self.pairs_examined += overlaps.len() as u64;
        let members = island.members.len() as u32;
        let mut near = Vec::new();
        for &[a, b] in overlaps {
            let [first, second] = [a.min(b), a.max(b)];
            if second < members {
                self.pair_members_that_collide(island, first, second);
            } else if first < members {
                near.push((first, others[(second - members) as usize].0));
            }
        }
        self.sweep = sweep;

        near.sort_unstable();
        for of_one in near.chunk_by(|a, b| a.0 == b.0) {
            let start = island.near.len();
            island.near.extend(of_one.iter().map(|&(_, key)| key));
            island.members[of_one[0].0 as usize].near = start..island.near.len();
        }
        Some(())
    }

    #[inline]
    fn pair_members_that_collide(&self, island: &mut Island, first: u32, second: u32) {
        let other = island.members[second as usize].number;
        let body = &self.state.bodies[island.members[first as usize].number];
        if body.filter.meets(self.state.bodies[other].filter) && !body.is_passing(Key::Body(other)) {
            self.pair_members(island, first, second);
        }
    }
}
