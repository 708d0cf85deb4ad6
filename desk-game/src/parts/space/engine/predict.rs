//! Leases and plans.
//!
//! A lease is long where little is near, so a bullet crosses empty ground in a few steps. It is short in a
//! crowd, and for a body that will soon be steered again.

use desk_core::{Pool, Time};
use glam::DVec2;

use super::Engine;
use super::rules::{MOST_NEIGHBOURS, NEAR, ROUNDING_GAP};
use super::state::{Mode, Mover, Plan, State};
use crate::parts::space::geometry::roots::first_within_before;
use crate::parts::space::geometry::{Hull, NANOSECOND, Path, later, seconds};
use crate::parts::space::tables::{Index, Key};

/// The shortest reach, in radii. A lease's box is then at most two diameters across.
const LEAST_REACH: f64 = 1.9;
/// A body's reach grows if it had to look at no more boxes than this.
const FEW_BOXES: usize = 1;
/// Its reach shrinks past this many.
const MANY_BOXES: usize = 20;
/// Past this many the search is given up, and made again with less reach.
const TOO_MANY_BOXES: usize = 64;
/// This many bodies that change in one instant are planned together.
const CROWD: usize = 512;
/// No contact is brought forward by more seconds than this.
const MOST_HASTE: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Event {
    pub due: Time,
    pub plan: Plan,
}

#[derive(Clone, Copy)]
pub(super) struct Lease {
    pub body: u32,
    pub end: Event,
}

/// What a body found within its lease.
pub(super) struct Outlook {
    next: Event,
    boxes_seen: usize,
    neighbours: usize,
    pub is_surrounded: bool,
}

impl Outlook {
    /// For a body whose reach is to stay as it is.
    #[inline]
    pub fn keeping_reach(next: Event, neighbours: usize) -> Self {
        Self { next, boxes_seen: MANY_BOXES, neighbours, is_surrounded: false }
    }
}

impl Engine {
    /// Each body looks only at those that have a plan, so a pair is predicted once.
    #[inline]
    pub(super) fn plan_dirty(&mut self, now: Time, pool: &Pool) {
        if self.state.dirty.len() >= CROWD {
            self.plan_crowd(now, pool);
        }
        // The list can grow meanwhile.
        let mut next = 0;
        while let Some(&number) = self.state.dirty.get(next) {
            next += 1;
            while self.state.bodies.get(number).is_some_and(|body| body.is_dirty) {
                let lease = self.lease(number, now);
                let outlook = self.look_ahead_alone(lease, now);
                self.adopt(number, outlook, now);
                self.have_small_neighbours_plan(number);
            }
        }
        self.state.dirty.clear();
    }

    #[inline]
    fn look_ahead_alone(&mut self, lease: Lease, now: Time) -> Option<Outlook> {
        if !self.giants.is_empty()
            && let Some(outlook) = self.look_ahead_as_giant(lease, now)
        {
            return Some(outlook);
        }
        let outlook = self.state.look_ahead(&self.index, lease, 0, &mut self.found, now)?;
        if outlook.neighbours > MOST_NEIGHBOURS && self.state.exact.is_some() && !self.shortcuts.are_off {
            self.giants.consider(lease.body, &self.found, &self.state, &self.index, now);
        }
        Some(outlook)
    }

    /// `None` if the body is no giant, or has ceased to be one.
    #[inline(never)]
    fn look_ahead_as_giant(&mut self, lease: Lease, now: Time) -> Option<Outlook> {
        let mut approaches = self.giants.take(lease.body)?;
        let giant = &self.state.bodies[lease.body];
        // The whole search would leave its reach as it is, unless that is long or hardly any boxes are near.
        let has_few_boxes =
            self.index.find(&giant.bounds, giant.filter.mask, FEW_BOXES, &mut self.found).is_some();
        if has_few_boxes || giant.reach > giant.least_reach() || giant.mode == Mode::Joining {
            return None;
        }

        // An empty mask finds only the walls and zones.
        self.index.find(&giant.bounds, 0, usize::MAX, &mut self.found);
        let mut next = self.state.earliest(lease, 0, &self.found, now);
        let mut examined = Vec::new();
        for (time, other) in approaches.iter() {
            if time > next.due {
                break;
            }
            examined.push(other);
            if self.state.bodies.get(other).is_some_and(|its| its.bounds.overlaps(&giant.bounds)) {
                next = self.state.earliest(Lease { end: next, ..lease }, 0, &[Key::Body(other)], now);
            }
        }
        if !approaches.hold_for(giant, now, next.due) {
            self.pairs_examined += examined.len() as u64;
            return None;
        }
        for &other in &examined {
            approaches.note(other, self.state.bodies.get(other), now);
        }
        self.giants.put_back(lease.body, approaches);
        self.shortcuts.giants += 1;
        let neighbours = self.found.len() + examined.len();
        Some(Outlook::keeping_reach(next, neighbours))
    }

    /// A huge body among many small ones leaves their contacts to them. If it planned those itself, it would
    /// search all its neighbours again after each one.
    #[inline]
    pub(super) fn have_small_neighbours_plan(&mut self, number: u32) {
        let body = &self.state.bodies[number];
        if !body.is_surrounded || body.is_dirty {
            return;
        }
        for other in self.bodies_in(body.bounds) {
            if self.state.bodies[number].dwarfs(&self.state.bodies[other]) {
                self.mark(other);
            }
        }
    }

    #[inline(always)]
    pub(super) fn lease(&mut self, number: u32, now: Time) -> Lease {
        if !self.state.bodies[number].passes.is_empty() {
            self.end_finished_passes(number, now);
        }
        let body = &mut self.state.bodies[number];
        let path = body.path.from(now);
        let mut end = match body.mode {
            Mode::Sliding { until, .. } | Mode::Held { until, .. } | Mode::Sampled { until, .. } => {
                Event { due: until.max(now), plan: Plan::ModeEnd }
            }
            _ => Event { due: Time::MAX, plan: Plan::Renew },
        };
        if body.mode.is_covered() {
            // It keeps the box for which it was sampled.
            body.reach = 0.0;
            return Lease { body: number, end };
        }

        // A lease that was cut short was longer than it needed to be.
        if body.lease > now {
            body.reach /= 2.0;
        }
        body.reach = body.reach.max(body.least_reach());
        if !path.is_still() {
            let next_order = if body.steering.expected > now { body.steering.expected } else { Time::MAX };
            let due = later(now, path.time_within(body.reach)).min(next_order).max(now + NANOSECOND);
            end = end.min(Event { due, plan: Plan::Renew });
        }
        // The margin lets a support that goes find what rests on it.
        let margin = if body.mode == Mode::Free { 0.0 } else { 2.0 * NEAR * body.size() + body.slop() };
        body.lease = end.due;
        // The nanosecond is for a contact whose time is rounded down to the lease's end.
        body.bounds = path.sweep(seconds(now, end.due) + 1e-9).grown(body.shape.extent() + margin);
        self.index.set(body.node, body.bounds);
        Lease { body: number, end }
    }

    /// A body with no outlook stays dirty, and tries again with less reach.
    #[inline(always)]
    pub(super) fn adopt(&mut self, number: u32, outlook: Option<Outlook>, now: Time) {
        let body = &mut self.state.bodies[number];
        let Some(Outlook { next, boxes_seen, neighbours, is_surrounded }) = outlook else {
            body.reach /= 2.0;
            return;
        };
        self.pairs_examined += neighbours as u64;
        body.is_surrounded = is_surrounded;
        if boxes_seen > MANY_BOXES && body.reach > body.least_reach() {
            body.reach /= 2.0;
        } else if boxes_seen <= FEW_BOXES && next.plan == Plan::Renew && next.due != body.steering.expected {
            body.reach = (4.0 * body.reach).min(1e24);
        }
        self.schedule(number, next, now);
    }

    /// Plans a body that has just been covered. `near` is what overlaps its box, so no search is needed.
    #[inline]
    pub(super) fn plan_covered(&mut self, number: u32, until: Time, near: &[Key], now: Time) {
        let body = &mut self.state.bodies[number];
        body.lease = until;
        body.is_surrounded = false;
        if near.len() > MOST_NEIGHBOURS || !body.passes.is_empty() {
            return self.mark(number);
        }
        let end = Event { due: until, plan: Plan::ModeEnd };
        let next = self.state.earliest(Lease { body: number, end }, 0, near, now);
        self.schedule(number, next, now);
    }

    #[inline(always)]
    fn schedule(&mut self, number: u32, next: Event, now: Time) {
        let body = &mut self.state.bodies[number];
        body.due = next.due;
        body.plan = next.plan;
        body.is_dirty = false;
        self.giants.note(number, body, now);
        if !self.state.zones.is_empty() {
            self.plan_looks(number, now);
        }
        self.body_times.set(number, self.state.bodies[number].next_event());
    }
}

impl Mover {
    pub(super) fn dwarfs(&self, other: &Self) -> bool {
        self.shape.outer_radius() > 4.0 * other.shape.outer_radius()
    }

    #[inline]
    pub(super) fn least_reach(&self) -> f64 {
        LEAST_REACH * self.shape.outer_radius()
    }

    /// The seconds for which both its own lease and another hold.
    #[inline]
    pub(super) fn horizon(&self, other_lease: Time, now: Time) -> f64 {
        seconds(now, other_lease.min(self.lease)) + 1e-9
    }
}

impl State {
    /// For a loop that takes the bodies in the order of their numbers.
    #[inline]
    pub(super) fn prefetch_after(&self, number: u32) {
        self.prefetch(number + 8);
    }

    #[inline]
    pub(super) fn prefetch(&self, number: u32) {
        if let Some(soon) = self.bodies.get(number) {
            soon.prefetch();
        }
    }

    /// Of the dirty bodies, it sees those below `rank`. `None` if the lease reaches into a crowd.
    #[inline]
    pub(super) fn look_ahead(
        &self,
        index: &Index,
        lease: Lease,
        rank: u32,
        found: &mut Vec<Key>,
        now: Time,
    ) -> Option<Outlook> {
        let body = &self.bodies[lease.body];
        if body.mode == Mode::Joining {
            return Some(Outlook::keeping_reach(lease.end, 0));
        }
        let most = if body.reach > body.least_reach() { TOO_MANY_BOXES } else { usize::MAX };
        let boxes_seen = index.find(&body.bounds, body.filter.mask, most, found)?;
        let neighbours = found.len();
        let mut is_surrounded = false;
        if found.len() > MOST_NEIGHBOURS && self.exact.is_none() {
            let is_small = |key: &Key| matches!(*key, Key::Body(other) if body.dwarfs(&self.bodies[other]));
            is_surrounded = found.iter().filter(|key| is_small(key)).count() > MOST_NEIGHBOURS;
            if is_surrounded {
                found.retain(|key| !is_small(key));
            }
        }
        Some(Outlook { next: self.earliest(lease, rank, found, now), boxes_seen, neighbours, is_surrounded })
    }

    /// The horizons do not shrink as events are found, so the order of `near` cannot change a bit.
    pub(super) fn earliest(&self, lease: Lease, rank: u32, near: &[Key], now: Time) -> Event {
        let number = lease.body;
        let body = &self.bodies[number];
        let path = body.path.from(now);
        let mut best = lease.end;
        for &key in near {
            let event = match key {
                Key::Body(other) => {
                    let its = &self.bodies[other];
                    let has_no_plan = its.is_dirty && other >= rank;
                    if has_no_plan || other == number || !self.may_collide(number, other) {
                        continue;
                    }
                    let relative = path.relative_to(&its.path.from(now));
                    let useful = 1.001 * body.horizon(best.due, now) + 1e-6;
                    let plan = Plan::Body { other, version: its.version };
                    let t = first_between(body, its, &relative, body.horizon(its.lease, now), useful);
                    t.map(|t| Event { due: self.contact_time(body, relative.velocity, t, now), plan })
                }
                Key::Face { wall, face } => {
                    let plan = Plan::Face { wall, face, version: self.walls[wall].version };
                    self.first_at_face(body, wall, face, now).map(|t| {
                        let velocity = path.velocity - self.walls[wall].path.velocity;
                        Event { due: self.contact_time(body, velocity, t, now), plan }
                    })
                }
                Key::Zone(_) => None,
            };
            best = event.map_or(best, |event| event.min(best));
        }
        for pass in &body.passes {
            best = best.min(Event { due: self.pass_may_end(body, pass, now), plan: Plan::Renew });
        }
        best
    }

    /// The time of a contact that is `t` seconds away at this relative velocity.
    ///
    /// A blow passes at once to all that the body touches. Otherwise the gaps that rounding has left would set the
    /// order of those contacts, and so their outcome.
    #[inline]
    fn contact_time(&self, body: &Mover, velocity: DVec2, t: f64, now: Time) -> Time {
        let is_just_struck = || body.path.since == now && body.contacts_in_window(now) > 0;
        let is_touching = || velocity.length() * t < ROUNDING_GAP * body.size();
        if t < MOST_HASTE && self.exact.is_none() && is_just_struck() && is_touching() {
            now
        } else {
            later(now, t)
        }
    }

    /// Whether a contact between two bodies needs predicting.
    #[inline(always)]
    fn may_collide(&self, first: u32, second: u32) -> bool {
        let a = &self.bodies[first];
        let b = &self.bodies[second];
        if !a.filter.meets(b.filter) || a.is_passing(Key::Body(second)) {
            return false;
        }
        match (a.mode, b.mode) {
            (_, Mode::Joining) => false,
            (Mode::Free, _) | (_, Mode::Free) => true,
            (ours, theirs) if ours.is_covered() && theirs.is_covered() => false,
            (ours, theirs) if ours.is_fixed() && theirs.is_fixed() => false,
            (ours, theirs) if ours.is_covered() && theirs.is_fixed() => !self.are_linked(first, second),
            (ours, theirs) if ours.is_fixed() && theirs.is_covered() => !self.are_linked(first, second),
            (ours, theirs) if ours.is_as_solved() && theirs.is_as_solved() => !self.are_linked(first, second),
            (ours, theirs) => ours.defers() || theirs.defers() || !self.are_linked(first, second),
        }
    }

    fn first_at_face(&self, body: &Mover, wall: u32, face: u32, now: Time) -> Option<f64> {
        let barrier = &self.walls[wall];
        if body.mode.is_fixed() || body.mode.is_covered() || !body.filter.meets(barrier.wall.filter) {
            return None;
        }
        let mut path = body.path.from(now);
        path.velocity -= barrier.path.velocity;
        let key = Key::Face { wall, face };
        if path.is_still() || body.is_passing(key) {
            return None;
        }
        // A body that keeps to a face cannot meet what is level with that face, or behind it.
        let keeps_to_links = body.mode != Mode::Free && !body.mode.defers();
        if keeps_to_links
            && body.links.iter().any(|link| self.hides(link.key, link.normal, key, body.slop(), now))
        {
            return None;
        }
        let hull = Hull::of_face(&body.shape, barrier.face(face, now));
        hull.first_touch(&path, body.horizon(barrier.arrives, now), body.slop())
    }
}

#[inline]
fn first_between(body: &Mover, other: &Mover, relative: &Path, limit: f64, useful: f64) -> Option<f64> {
    if body.shape.is_disc() && other.shape.is_disc() {
        return first_within_before(relative, body.shape.radius + other.shape.radius, limit, useful);
    }
    Hull::of_shapes(&body.shape, &other.shape).first_touch(relative, limit, body.slop().min(other.slop()))
}
