//! Leases and plans.
//!
//! A lease is long where little is near, so a bullet crosses empty ground in a few steps. It is short in a
//! crowd, and for a body that will soon be steered again.

use desk_core::{Pool, Time};

use super::Engine;
use super::rules::{MOST_NEIGHBOURS, NEAR};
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    due: Time,
    plan: Plan,
}

#[derive(Clone, Copy)]
struct Lease {
    body: u32,
    end: Event,
}

/// What a body found within its lease.
struct Outlook {
    next: Event,
    boxes_seen: usize,
    neighbours: usize,
    is_surrounded: bool,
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
                let outlook = self.state.look_ahead(&self.index, lease, 0, &mut self.found, now);
                self.adopt(number, outlook, now);
                self.have_small_neighbours_plan(number);
            }
        }
        self.state.dirty.clear();
    }

    /// Takes all the leases first, and then predicts in parallel batches, with each body looking at those of
    /// lower numbers. The same is done on one thread, so the thread count changes nothing.
    #[inline(never)]
    fn plan_crowd(&mut self, now: Time, pool: &Pool) {
        let mut crowd = self.state.dirty.clone();
        crowd.sort_unstable();
        crowd.dedup();
        crowd.retain(|&number| self.state.bodies.get(number).is_some_and(|body| body.is_dirty));
        let mut leases = Vec::with_capacity(crowd.len());
        for &number in &crowd {
            self.state.prefetch_after(number);
            leases.push(self.lease(number, now));
        }

        let Self { state, index, .. } = &*self;
        let batches: Vec<_> = leases.chunks(64).collect();
        let outlooks = pool.map(&batches, |batch| {
            let mut found = Vec::new();
            let look_ahead = |&lease: &Lease| {
                state.prefetch_after(lease.body);
                state.look_ahead(index, lease, lease.body, &mut found, now)
            };
            batch.iter().map(look_ahead).collect::<Vec<_>>()
        });

        let mut surrounded = Vec::new();
        for (&number, outlook) in crowd.iter().zip(outlooks.into_iter().flatten()) {
            if outlook.as_ref().is_some_and(|outlook| outlook.is_surrounded) {
                surrounded.push(number);
            }
            self.adopt(number, outlook, now);
        }
        for number in surrounded {
            self.have_small_neighbours_plan(number);
        }
    }

    /// A huge body among many small ones leaves their contacts to them. If it planned those itself, it would
    /// search all its neighbours again after each one.
    #[inline]
    fn have_small_neighbours_plan(&mut self, number: u32) {
        let body = &self.state.bodies[number];
        if !body.is_surrounded || body.is_dirty {
            return;
        }
        for other in self.bodies_in(body.bounds) {
            if dwarfs(&self.state.bodies[number], &self.state.bodies[other]) {
                self.mark(other);
            }
        }
    }

    #[inline(always)]
    fn lease(&mut self, number: u32, now: Time) -> Lease {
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
    #[inline]
    fn adopt(&mut self, number: u32, outlook: Option<Outlook>, now: Time) {
        let body = &mut self.state.bodies[number];
        let Some(Outlook { next, boxes_seen, neighbours, is_surrounded }) = outlook else {
            body.reach /= 2.0;
            return;
        };
        self.pairs_examined += neighbours as u64;
        body.is_surrounded = is_surrounded;
        if boxes_seen > MANY_BOXES {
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

    #[inline]
    fn schedule(&mut self, number: u32, next: Event, now: Time) {
        let body = &mut self.state.bodies[number];
        body.due = next.due;
        body.plan = next.plan;
        body.is_dirty = false;
        if !self.state.zones.is_empty() {
            self.plan_looks(number, now);
        }
        self.body_times.set(number, self.state.bodies[number].next_event());
    }
}

fn dwarfs(body: &Mover, other: &Mover) -> bool {
    body.shape.outer_radius() > 4.0 * other.shape.outer_radius()
}

impl Mover {
    #[inline]
    fn least_reach(&self) -> f64 {
        LEAST_REACH * self.shape.outer_radius()
    }

    /// The seconds for which both its own lease and another hold.
    #[inline]
    pub(super) fn horizon(&self, other_lease: Time, now: Time) -> f64 {
        seconds(now, other_lease.min(self.lease)) + 1e-9
    }
}

impl State {
    #[inline]
    fn prefetch_after(&self, number: u32) {
        if let Some(soon) = self.bodies.get(number + 4) {
            soon.prefetch();
        }
    }

    /// Of the dirty bodies, it sees those below `rank`. `None` if the lease reaches into a crowd.
    #[inline]
    fn look_ahead(
        &self,
        index: &Index,
        lease: Lease,
        rank: u32,
        found: &mut Vec<Key>,
        now: Time,
    ) -> Option<Outlook> {
        let body = &self.bodies[lease.body];
        if body.mode == Mode::Joining {
            return Some(Outlook {
                next: lease.end,
                boxes_seen: MANY_BOXES,
                neighbours: 0,
                is_surrounded: false,
            });
        }
        let most = if body.reach > body.least_reach() { TOO_MANY_BOXES } else { usize::MAX };
        let boxes_seen = index.find(&body.bounds, body.filter.mask, most, found)?;
        let neighbours = found.len();
        let mut is_surrounded = false;
        if found.len() > MOST_NEIGHBOURS && self.exact.is_none() {
            let is_small = |key: &Key| matches!(*key, Key::Body(other) if dwarfs(body, &self.bodies[other]));
            is_surrounded = found.iter().filter(|key| is_small(key)).count() > MOST_NEIGHBOURS;
            if is_surrounded {
                found.retain(|key| !is_small(key));
            }
        }
        Some(Outlook { next: self.earliest(lease, rank, found, now), boxes_seen, neighbours, is_surrounded })
    }

    /// The horizons do not shrink as events are found, so the order of `near` cannot change a bit.
    fn earliest(&self, lease: Lease, rank: u32, near: &[Key], now: Time) -> Event {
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
                    t.map(|t| Event { due: later(now, t), plan })
                }
                Key::Face { wall, face } => {
                    let plan = Plan::Face { wall, face, version: self.walls[wall].version };
                    self.first_at_face(body, wall, face, now).map(|t| Event { due: later(now, t), plan })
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
