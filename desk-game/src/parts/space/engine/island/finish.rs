//! The end of a sample: each member is set free, put to sleep, or given its path until the next sample.

use desk_core::Time;
use glam::DVec2;

use super::{Island, Obstacle, Pair};
use crate::parts::space::Contact;
use crate::parts::space::engine::Engine;
use crate::parts::space::engine::rules::{
    LEAST_BOUNCE, MOST_CONTACTS, MOST_CONTACTS_TO_LEAVE, NEAR, SPEED_NOISE, TOUCHING,
};
use crate::parts::space::engine::state::{Link, Mode, Sampling};
use crate::parts::space::geometry::{Path, resolution};
use crate::parts::space::tables::Key;

/// A member of an exact island is in balance below this speed, and can sleep at once.
const BALANCED: f64 = 1e-7;
/// Otherwise a member can sleep after it has been slower than `speed` for this many samples.
struct Calm {
    speed: f64,
    samples: u8,
}
const CALM_IF_SMALL: Calm = Calm { speed: 1e-4, samples: 30 };
const CALM_IF_LARGE: Calm = Calm { speed: 0.15, samples: 5 };

/// Members that are linked to each other, however indirectly. They sleep together.
#[derive(Clone, Default)]
struct Group {
    members: u32,
    mass: f64,
    momentum: DVec2,
    /// The velocity of a fixed thing that bears weight, or that the group has come to rest against.
    carrier: Option<DVec2>,
    /// Whether any force acts between its members, or between them and walls.
    is_loaded: bool,
    has_character: bool,
    is_restless: bool,
    /// Whether a member has had so many contacts that it would only come straight back if it left the island.
    is_stuck: bool,
}

impl Group {
    fn velocity(&self) -> DVec2 {
        self.carrier.unwrap_or(self.momentum / self.mass)
    }
}

/// The group that each member is in, named by one of its members.
struct Roots(Vec<u32>);

impl Roots {
    fn of(&mut self, mut place: u32) -> usize {
        while self.0[place as usize] != place {
            self.0[place as usize] = self.0[self.0[place as usize] as usize];
            place = self.0[place as usize];
        }
        place as usize
    }

    fn join(&mut self, a: u32, b: u32) {
        let [a, b] = [a, b].map(|place| self.of(place));
        self.0[a.max(b)] = a.min(b) as u32;
    }
}

impl Island {
    /// Whether a pair is still in contact at the next sample.
    #[inline]
    fn lasts(&self, pair: &Pair) -> bool {
        if !pair.is_row {
            return false;
        }
        let mean = |place: u32| {
            let member = &self.members[place as usize];
            member.after + member.acceleration * (0.5 * self.step)
        };
        let gap = pair.gap + pair.relative(mean).dot(pair.normal) * self.step;
        let is_near = self.is_covered && (pair.was_linked || pair.is_struck) && gap <= NEAR * pair.size;
        let error = resolution(self.members[pair.member as usize].at);
        pair.push > 0.0 || is_near || gap <= TOUCHING * pair.size + error
    }

    /// A group that rests takes one velocity in place of the solver's answer. If that led into a wall, the contact
    /// would wake the group at once, and the next sample would put it to rest again. So the group takes the wall's
    /// velocity if the two hardly differ, and otherwise stays awake.
    fn keep_rest_clear_of_walls(&self, groups: &mut [Group], roots: &mut Roots) {
        for may_adopt in [true, false] {
            for pair in self.pairs.iter().filter(|pair| pair.is_row) {
                let Obstacle::Fixed { velocity } = pair.other else { continue };
                let group = &mut groups[roots.of(pair.member)];
                let relative = group.velocity() - velocity;
                let parting = relative.dot(pair.normal);
                let gap = pair.gap + parting * self.step;
                let meets = parting < 0.0 && gap <= resolution(self.members[pair.member as usize].at);
                if group.is_restless || !meets {
                    continue;
                }
                if !may_adopt {
                    group.is_restless = true;
                } else if relative.length() <= BALANCED * self.unit {
                    group.carrier.get_or_insert(velocity);
                }
            }
        }
    }
}

impl Engine {
    pub(super) fn finish(&mut self, island: &mut Island, until: Time, now: Time) {
        self.announce_new_contacts(island, now);
        let mut roots = self.link_members(island);
        let mut groups = self.find_groups(island, &mut roots, now);
        island.keep_rest_clear_of_walls(&mut groups, &mut roots);
        let mass = groups.iter().map(|group| group.mass).sum();
        for (member, ground) in island.members.iter().zip(island.grounds(self)) {
            let body = &mut self.state.bodies[member.number];
            body.ground = ground;
            if let (Some(driver), Some(ground)) = (&mut body.driver, ground) {
                driver.carried = ground.velocity;
            }
            body.wants_sample = false;
            body.needs_cover = false;
            body.deferred = DVec2::ZERO;
            body.island_mass = mass;
        }

        for place in 0..island.members.len() {
            let group = &groups[roots.of(place as u32)];
            if !group.is_restless && !group.is_stuck {
                self.put_to_rest(island.members[place].number, group, now);
            } else if group.is_stuck || group.members > 1 || !self.release(island, place, now) {
                self.keep_sampling(island, place, until, now);
                island.members[place].stays = true;
            }
        }
        // Backwards is quicker: see `Schedule::set`.
        for member in island.members.iter().rev() {
            if self.state.bodies[member.number].mode.is_covered() {
                self.plan_covered(member.number, until, &island.near[member.near.clone()], now);
            }
        }
    }

    fn announce_new_contacts(&mut self, island: &Island, now: Time) {
        for pair in &island.pairs {
            if pair.was_linked || !(pair.is_struck || (pair.is_row && pair.push > 0.0)) {
                continue;
            }
            let member = &island.members[pair.member as usize];
            let [other_before, other_after] = match pair.other {
                Obstacle::Member(other) => {
                    [island.members[other as usize].before, island.members[other as usize].after]
                }
                Obstacle::Fixed { velocity } => [velocity; 2],
            };
            let body = &self.state.bodies[member.number];
            // What a resting body leans on is no news. Its links may have been lost in a load.
            if body.is_resting && member.before == other_before {
                continue;
            }
            let Some(other) = self.state.owner_of(pair.key) else { continue };
            let point = self.state.point_on(pair.key, &body.shape, member.at, pair.normal, now);
            let contact = Contact {
                other,
                point,
                normal: pair.normal,
                before: member.before,
                after: member.after,
                other_before,
                other_after,
            };
            self.announce(member.number, pair.key, contact, now);
        }
    }

    /// Replaces the members' links. A pair that does not last is no longer a row afterwards.
    fn link_members(&mut self, island: &mut Island) -> Roots {
        for member in &island.members {
            self.state.bodies[member.number].links.clear();
        }
        let mut roots = Roots((0..island.members.len() as u32).collect());
        for number in 0..island.pairs.len() {
            island.pairs[number].is_row = island.lasts(&island.pairs[number]);
            let pair = &island.pairs[number];
            if !pair.is_row {
                continue;
            }
            let link = Link {
                key: pair.key,
                normal: pair.normal,
                push: pair.push,
                grip: pair.grip,
                blow: pair.blow,
            };
            self.state.bodies[island.members[pair.member as usize].number].links.push(link);
            if let Obstacle::Member(other) = pair.other {
                roots.join(pair.member, other);
            }
        }
        for member in &island.members {
            self.state.bodies[member.number].links.sort_unstable_by_key(|link| link.key);
        }
        roots
    }

    /// Gives a group for each member that is a root, and counts the members' calm samples.
    fn find_groups(&mut self, island: &Island, roots: &mut Roots, now: Time) -> Vec<Group> {
        let mut groups = vec![Group::default(); island.members.len()];
        for pair in island.pairs.iter().filter(|pair| pair.is_row) {
            let group = &mut groups[roots.of(pair.member)];
            group.is_loaded |= pair.push > 0.0;
            if let Obstacle::Fixed { velocity } = pair.other
                && pair.push > 0.0
            {
                group.is_restless |= *group.carrier.get_or_insert(velocity) != velocity;
            }
        }
        for (place, member) in (0..).zip(&island.members) {
            let body = &self.state.bodies[member.number];
            let group = &mut groups[roots.of(place)];
            group.members += 1;
            group.mass += body.mass;
            group.momentum += member.after * body.mass;
            group.has_character |= body.driver.is_some();
            group.is_stuck |= body.contacts_in_window(now) >= MOST_CONTACTS_TO_LEAVE;
        }

        let calm = if island.is_large { CALM_IF_LARGE } else { CALM_IF_SMALL };
        for (place, member) in (0..).zip(&island.members) {
            let root = roots.of(place);
            let group = &mut groups[root];
            // A group on which no force acts is calm if its members fall alike.
            let is_coasting = !group.is_loaded && !group.has_character;
            let common =
                if is_coasting { self.state.bodies[island.members[root].number].pull } else { DVec2::ZERO };
            let start = member.after - group.velocity();
            let end = start + (member.acceleration - common) * island.step;
            let body = &mut self.state.bodies[member.number];
            let noise = 4.0 * resolution(member.at) / island.step;
            let speed = (start.length().max(end.length()) - noise) / body.speed_unit();

            body.calm_samples = if speed <= calm.speed { body.calm_samples.saturating_add(1) } else { 0 };
            body.is_resting &= speed <= calm.speed;
            // With nothing to bear it, a group whose members push each other may be gathering speed.
            let is_pushed_on =
                group.carrier.is_none() && group.is_loaded && speed > BALANCED && !group.has_character;
            let is_calm = speed <= BALANCED || (body.calm_samples >= calm.samples && !is_pushed_on);
            let is_alone_and_free = group.members == 1 && !group.is_loaded;
            group.is_restless |= !is_calm || is_alone_and_free;
        }
        groups
    }

    fn put_to_rest(&mut self, number: u32, group: &Group, now: Time) {
        let velocity = group.velocity();
        let walls = &self.state.walls;
        let body = &mut self.state.bodies[number];
        if !group.is_loaded && !group.has_character {
            // Bodies with exactly the same motion never meet, so they need no island.
            return self.set_free(number, velocity, now);
        }
        // A wall that moves relative to the sleeper must be predicted again.
        body.links.retain(
            |link| !matches!(link.key, Key::Face { wall, .. } if walls[wall].path.velocity != velocity),
        );
        self.set_path(number, Mode::Asleep, velocity, DVec2::ZERO, now);
        if group.carrier.is_some() {
            self.note_rest(number);
        }
    }

    /// Launches a member without waking its neighbours, which this sample is dealing with.
    fn set_free(&mut self, number: u32, velocity: DVec2, now: Time) {
        self.state.bodies[number].unlink();
        self.launch(number, velocity, now);
    }

    /// Gives a member that is linked to no other a closed-form path, if it has one.
    fn release(&mut self, island: &Island, place: usize, now: Time) -> bool {
        let member = &island.members[place];
        let number = member.number;
        let body = &self.state.bodies[number];
        if body.links.iter().any(|link| matches!(link.key, Key::Body(_))) {
            return false;
        }
        if body.driver.is_some() {
            // One that has been rattling is left to the island for a sample.
            let sticks = body.ground.is_some();
            return body.contacts_in_window(now) < MOST_CONTACTS
                && self.walk(number, member.after, sticks, now);
        }
        match body.links[..] {
            [] => {
                self.set_free(number, member.after, now);
                true
            }
            [Link { key: Key::Face { wall, face }, .. }] => {
                let touch = self.state.touch(&body.shape, member.at, wall, face, now);
                let parting = touch.parting(member.after);
                let is_on =
                    touch.gap <= body.slop() && parting.abs() < 0.1 * LEAST_BOUNCE * body.speed_unit();
                // A body that falls along an upright face may be left with a trace of a push, or of a speed into it.
                let is_pressed = body.pull.dot(touch.normal) < 0.0 && body.links[0].push > 0.0;
                let is_unloaded = !is_pressed && parting >= -SPEED_NOISE * body.speed_unit();
                if is_unloaded {
                    self.set_free(number, member.after - touch.normal * parting.min(0.0), now);
                }
                is_unloaded || (is_on && self.slide(number, &touch, member.after, now))
            }
            _ => false,
        }
    }

    fn keep_sampling(&mut self, island: &Island, place: usize, until: Time, now: Time) {
        let member = &island.members[place];
        let path =
            Path { since: now, at: member.at, velocity: member.after, acceleration: member.acceleration };
        let extent = self.state.bodies[member.number].shape.extent();
        let sampling = if !island.is_covered {
            Sampling::Exact
        } else if !member.is_uncovered && member.bounds.contains(&path.sweep(island.step).grown(extent)) {
            Sampling::Covered
        } else {
            // It has been knocked beyond the neighbours that were taken into account.
            Sampling::Waiting { yields: 0 }
        };
        self.set_unplanned_path(
            member.number,
            Mode::Sampled { until, sampling },
            member.after,
            member.acceleration,
            now,
        );
        if sampling != Sampling::Covered {
            self.mark(member.number);
        }
    }
}
