//! Finds an island's members, and the pairs among which forces may act.

use desk_core::Time;
use glam::DVec2;

use super::{Island, Member, Obstacle, Pair};
use crate::parts::space::engine::Engine;
use crate::parts::space::engine::rules::{LEAST_BOUNCE, MOST_IN_SMALL_ISLAND};
use crate::parts::space::engine::state::{LargeIsland, Link, Mode, Mover};
use crate::parts::space::engine::touch::separation;
use crate::parts::space::geometry::{Bounds, Path};
use crate::parts::space::tables::Key;

/// How far around a member its neighbours are sought, as a share of its size.
const MARGIN: f64 = 0.2;

impl Island {
    fn clear(&mut self, bodies: usize, is_covered: bool) {
        self.is_covered = is_covered;
        for member in self.members.drain(..) {
            self.places[member.number as usize] = None;
        }
        self.places.resize(self.places.len().max(bodies), None);
        self.pairs.clear();
        self.near.clear();
    }

    /// Gives the new member's place.
    pub(super) fn add(&mut self, number: u32, body: &Mover, now: Time) -> u32 {
        let Path { at, velocity, .. } = body.moment(now);
        let place = self.members.len() as u32;
        self.places[number as usize] = Some(place);
        self.members.push(Member {
            number,
            at,
            before: velocity,
            after: velocity,
            acceleration: body.pull,
            near: 0..0,
            bounds: Bounds::default(),
            is_uncovered: false,
            stays: false,
        });
        place
    }
}

/// How far from a member's centre its neighbours are sought.
fn search_extent(body: &Mover) -> DVec2 {
    body.shape.extent() + MARGIN * body.size() + body.slop()
}

/// Whether something is near enough, and closing or parting slowly enough, for an exact island to solve it. A
/// faster contact is left to bounce.
fn is_lasting(body: &Mover, gap: f64, parting: f64, restitution: f64) -> bool {
    let rebound = if parting < 0.0 { -parting * restitution } else { parting };
    gap <= body.touching_gap() && rebound < LEAST_BOUNCE * body.speed_unit()
}

impl Engine {
    /// Says whether it succeeded, which it does not if the island has to be covered.
    pub(super) fn gather_exact(&mut self, island: &mut Island, seed: u32, now: Time) -> bool {
        island.clear(self.state.bodies.end(), false);
        island.add(seed, &self.state.bodies[seed], now);
        let is_exact = self.search_outward(island, 0, now);
        if is_exact {
            // Where friction allows several answers, the order picks one. So it must not depend on the seed.
            island.pairs.sort_unstable_by_key(|pair| (island.members[pair.member as usize].number, pair.key));
        }
        is_exact
    }

    pub(super) fn gather_covered(
        &mut self,
        island: &mut Island,
        seed: u32,
        note: Option<&LargeIsland>,
        now: Time,
    ) {
        island.clear(self.state.bodies.end(), true);
        if note.is_some_and(|note| self.gather_noted(island, note, now).is_none()) {
            island.clear(self.state.bodies.end(), true);
        }
        let noted = island.members.len() as u32;
        if island.places[seed as usize].is_none() {
            island.add(seed, &self.state.bodies[seed], now);
        }
        self.search_outward(island, noted, now);
    }

    /// Adds all that belongs with the members so far. The first `noted` of them already know what is near them.
    fn search_outward(&mut self, island: &mut Island, noted: u32, now: Time) -> bool {
        let mut place = 0;
        while let Some(member) = island.members.get(place as usize) {
            let is_too_much = || {
                island.members.len() > MOST_IN_SMALL_ISLAND || self.state.bodies[member.number].needs_cover
            };
            if !island.is_covered && is_too_much() {
                return false;
            }
            if place >= noted {
                self.find_near(island, place);
            }
            for near in island.members[place as usize].near.clone() {
                if let Key::Body(other) = island.near[near] {
                    self.consider_body(island, place, other, now);
                }
            }
            self.consider_faces(island, place, now);
            place += 1;
        }
        let units = island.members.iter().map(|member| self.state.bodies[member.number].speed_unit());
        island.unit = units.fold(f64::INFINITY, f64::min);
        island.is_large = island.members.len() > MOST_IN_SMALL_ISLAND;
        true
    }

    /// Gives a member a box that holds it until the next sample.
    #[inline]
    pub(super) fn enclose(&self, island: &mut Island, place: u32) {
        let member = &mut island.members[place as usize];
        let body = &self.state.bodies[member.number];
        // A wish to fall or to be driven is part of where it may go.
        let path = Path { at: member.at, velocity: member.before, acceleration: body.pull, ..body.path };
        member.bounds = path.sweep(island.step).grown(search_extent(body));
    }

    /// Makes that box the body's lease. The sample must then go on to give the body a new path.
    #[inline]
    pub(super) fn cover(&mut self, member: &Member) {
        let body = &mut self.state.bodies[member.number];
        body.bounds = member.bounds;
        self.index.set(body.node, body.bounds);
    }

    fn find_near(&mut self, island: &mut Island, place: u32) {
        if island.is_covered {
            self.enclose(island, place);
            self.cover(&island.members[place as usize]);
        }
        let member = &mut island.members[place as usize];
        let body = &self.state.bodies[member.number];
        if !island.is_covered {
            member.bounds = Bounds::around(member.at, search_extent(body));
        }
        self.index.find(&member.bounds, body.filter.mask, usize::MAX, &mut self.found);
        self.pairs_examined += self.found.len() as u64;
        self.found.sort_unstable();
        member.near = island.near.len()..island.near.len() + self.found.len();
        island.near.extend_from_slice(&self.found);
    }

    /// Brings another body into the island if it belongs there, and makes each pair once.
    #[inline]
    fn consider_body(&self, island: &mut Island, place: u32, other: u32, now: Time) {
        let Member { number, at, before, .. } = island.members[place as usize];
        let body = &self.state.bodies[number];
        let its = &self.state.bodies[other];
        if other == number || !body.filter.meets(its.filter) || body.is_passing(Key::Body(other)) {
            return;
        }
        let its_place = island.places[other as usize];
        let is_searched = its_place.is_some_and(|its_place| its_place < place);
        let is_awake = matches!(its.mode, Mode::Joining | Mode::Sampled { .. });
        if island.is_covered {
            // Both boxes must be known, so the one that is searched later makes the pair.
            if let Some(its_place) = its_place {
                if is_searched {
                    self.pair_members(island, place, its_place);
                }
                return;
            }
            if is_awake {
                island.add(other, its, now);
                return;
            }
        } else if is_searched {
            return;
        }

        let theirs = its.moment(now);
        let apart = separation(body, at, its, theirs.at);
        let smaller = if its.size() < body.size() { its } else { body };
        let restitution = if island.is_covered { 0.0 } else { body.material_against(its).restitution };
        let belongs = self.state.are_linked(number, other)
            || is_lasting(smaller, apart.gap, (before - theirs.velocity).dot(apart.normal), restitution);
        if its.mode.is_fixed() {
            if belongs || island.is_covered {
                let obstacle = Obstacle::Fixed { velocity: theirs.velocity };
                island.pairs.push(self.pair_with_body(island, place, other, obstacle, theirs.at));
            }
        } else if belongs {
            let its_place = its_place.unwrap_or_else(|| island.add(other, its, now));
            // Rounding would decide whether a corner lands on a corner. A predicted contact lets it slip past.
            let is_off_edge = apart.gap > smaller.slop() && apart.is_at_edge(smaller.slop());
            if !island.is_covered && !is_off_edge {
                self.pair_members(island, place, its_place);
            }
        }
    }

    #[inline(always)]
    pub(super) fn pair_members(&self, island: &mut Island, one: u32, another: u32) {
        let is_lower = island.members[one as usize].number < island.members[another as usize].number;
        let (holder, other) = if is_lower { (one, another) } else { (another, one) };
        let Member { number, at, .. } = island.members[other as usize];
        island.pairs.push(self.pair_with_body(island, holder, number, Obstacle::Member(other), at));
    }

    #[inline(always)]
    fn pair_with_body(
        &self,
        island: &Island,
        place: u32,
        other: u32,
        obstacle: Obstacle,
        its_at: DVec2,
    ) -> Pair {
        let member = &island.members[place as usize];
        let body = &self.state.bodies[member.number];
        let its = &self.state.bodies[other];
        let apart = separation(body, member.at, its, its_at);
        let link = body.link(Key::Body(other));
        let material = body.material_against(its);
        Pair {
            member: place,
            other: obstacle,
            key: Key::Body(other),
            gap: apart.gap,
            normal: apart.normal,
            size: body.size().min(its.size()),
            reach: (body.shape.is_disc() && its.shape.is_disc())
                .then_some(body.shape.radius + its.shape.radius),
            restitution: material.restitution,
            friction: material.friction,
            was_linked: link.is_some(),
            is_row: false,
            is_struck: false,
            push: link.map_or(0.0, |link| link.push),
            grip: link.map_or(0.0, |link| link.grip),
            blow: link.map_or(0.0, |link| link.blow),
        }
    }

    fn consider_faces(&self, island: &mut Island, place: u32, now: Time) {
        let member = &island.members[place as usize];
        if member.near.is_empty() {
            return;
        }
        let body = &self.state.bodies[member.number];
        let reach = if island.is_covered { f64::INFINITY } else { MARGIN * body.size() };
        self.state.exposed_faces(body, &island.near[member.near.clone()], reach, now, &mut island.touches);
        for touch in &island.touches {
            let mut material = body.material.against(&self.state.walls[touch.wall].wall.material);
            if body.driver.is_some() {
                material.friction = 0.0;
            }
            // A link goes over to the next face of a tiled floor.
            let is_level = |link: &&Link| {
                link.normal.dot(touch.normal) > 0.98
                    && matches!(link.key, Key::Face { .. })
                    && touch.gap <= 0.1 * body.size()
                    && island.touches.iter().all(|other| other.key() != link.key)
            };
            let link = body.link(touch.key()).or_else(|| body.links.iter().find(is_level));
            let lasts = is_lasting(body, touch.gap, touch.parting(member.before), material.restitution);
            if island.is_covered || link.is_some() || lasts {
                island.pairs.push(Pair {
                    member: place,
                    other: Obstacle::Fixed { velocity: touch.velocity },
                    key: touch.key(),
                    gap: touch.gap,
                    normal: touch.normal,
                    size: body.size(),
                    reach: None,
                    restitution: material.restitution,
                    friction: material.friction,
                    was_linked: link.is_some(),
                    is_row: false,
                    is_struck: false,
                    push: link.map_or(0.0, |link| link.push),
                    grip: link.map_or(0.0, |link| link.grip),
                    blow: link.map_or(0.0, |link| link.blow),
                });
            }
        }
    }
}
