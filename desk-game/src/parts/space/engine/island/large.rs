//! A quicker way to gather a large island that is sampled again and again.
//!
//! Each sample leaves a note of where the island is. The next one takes all the bodies there that are waiting for it,
//! and finds their pairs in one sweep. Only newcomers search the index for themselves. Such a sample cannot see that
//! the island has come apart, so every so often a note is not left.
//!
//! Invariant: it finds the same pairs as a search for each body. It lists them in another order, which changes the
//! solver's answer within its error, so the notes are saved.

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
        let age = earlier.map_or(0, |earlier| earlier.age.saturating_add(1));
        if island.members.len() < FEWEST_MEMBERS || age >= OLDEST || self.shortcuts.are_off {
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
    /// take too long. The island must then be emptied again, but no body has been changed.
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
                self.enclose(island, place);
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
        for member in &island.members {
            self.cover(member);
        }
        self.shortcuts.large_islands += 1;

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

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use desk_core::{Random, World};
    use glam::{DVec2, dvec2};

    use super::*;
    use crate::parts::space::engine::shortcuts::tests::{Piece, Scene, any_shape, engine};
    use crate::parts::space::{Space, Wall};

    /// Two heaps that are stirred, with bodies that pass through each other, and others that land on them later.
    fn heaps(seed: u64) -> Scene {
        let mut random = Random::new(seed);
        let walls =
            [Wall::rect(DVec2::ZERO, dvec2(6.6, 9.0)), Wall::segment(dvec2(3.3, 0.0), dvec2(3.3, 5.0))];
        let piece = |number: u32| {
            let fall = if number >= 240 { 1.5 } else { 0.0 };
            let column = f64::from(number % 30) + random.draw(-0.04..0.04);
            let at = 0.22 * dvec2(column, f64::from(number / 30)) + dvec2(0.11, 0.11 + fall);
            let disc = any_shape(number, 0.1).at(at);
            let disc = if number.is_multiple_of(13) { disc.layers(2, !2) } else { disc };
            Piece::new(disc, if number.is_multiple_of(3) { 0.5 } else { 0.0 })
        };
        let pieces = (0..270).map(piece).collect();
        Scene { space: Space::new().gravity(dvec2(0.0, -9.81)).walls(walls), pieces }
    }

    /// Each pair's gap and normal, by its holder's number and its key.
    type Pairs = BTreeMap<(u32, Key), (f64, DVec2)>;

    /// The members and the pairs that a sample would solve.
    fn gather(world: &World, seed: u32, note: Option<&LargeIsland>, now: Time) -> (BTreeSet<u32>, Pairs) {
        let mut island = Island { step: 1.0 / 60.0, ..Island::default() };
        engine(world).clone().gather_covered(&mut island, seed, note, now);
        let mut pairs = Pairs::new();
        for pair in &island.pairs {
            let holder = island.members[pair.member as usize].number;
            assert_eq!(
                pairs.insert((holder, pair.key), (pair.gap, pair.normal)),
                None,
                "a pair is listed twice"
            );
        }
        (island.members.iter().map(|member| member.number).collect(), pairs)
    }

    #[test]
    fn a_note_finds_the_pairs_that_a_search_for_each_body_finds() {
        let mut world = heaps(0).start(true);
        let mut compared = 0;
        for look in 1..50 {
            world.advance_to(Time::from_millis(23 * look)).unwrap();
            let state = &engine(&world).state;
            for note in state.large_islands.iter().filter(|note| note.until > world.now()) {
                let Some((seed, _)) = state.bodies.iter().find(|(_, body)| note.has(body)) else { continue };
                let (members, expected) = gather(&world, seed, None, world.now());
                let (noted, mut found) = gather(&world, seed, Some(note), world.now());
                // A note may also bring in bodies that the search does not reach.
                assert!(noted.is_superset(&members), "look {look}");
                let is_left_out = |other: u32| noted.contains(&other) && !members.contains(&other);
                found
                    .retain(|&(holder, key), _| !is_left_out(holder) && !key.body().is_some_and(is_left_out));
                assert_eq!(found, expected, "look {look}");
                compared += expected.len();
            }
        }
        assert!(compared > 10_000, "only {compared} pairs");
    }

    /// Tries a note with ever looser limits. Gives how often it was given up after members had been added.
    fn late_refusals(world: &World, note: LargeIsland) -> usize {
        let before = engine(world);
        let mut refusals = 0;
        // Some of these limits are passed only by the second search, which is of the members' new boxes.
        for members in 0..note.members {
            let mut after = before.clone();
            let mut island = Island { step: 0.5, ..Island::default() };
            island.places.resize(before.state.bodies.end(), None);
            if after.gather_noted(&mut island, &LargeIsland { members, ..note }, world.now()).is_none() {
                let is_unchanged =
                    |(number, body): (u32, &Mover)| body.bounds == before.state.bodies[number].bounds;
                assert!(after.state.bodies.iter().all(is_unchanged), "with {members} members");
                refusals += usize::from(!island.members.is_empty());
            }
        }
        refusals
    }

    #[test]
    fn a_note_that_is_given_up_changes_no_lease() {
        let mut world = heaps(1).start(true);
        let mut refusals = 0;
        for millis in (325..=405).step_by(20) {
            world.advance_to(Time::from_millis(millis)).unwrap();
            for &note in &engine(&world).state.large_islands {
                refusals += late_refusals(&world, note);
            }
        }
        assert!(refusals > 0);
    }

    #[test]
    fn noted_heaps_go_on_alike_after_a_load_and_end_as_high_as_plain_ones() {
        let scene = heaps(2);
        assert!(scene.goes_as(scene.start(true), 1000, 2).large_islands > 40);
        let [plain, noted] = [false, true].map(|has_shortcuts| {
            let mut world = scene.start(has_shortcuts);
            world.advance_to(Time::from_secs(1)).unwrap();
            assert_eq!(engine(&world).shortcuts.large_islands > 0, has_shortcuts);
            Space::of(&world).bodies().map(|body| body.at.y).sum::<f64>()
        });
        assert!((noted / plain - 1.0).abs() < 0.02, "{noted} against {plain}");
    }
}
