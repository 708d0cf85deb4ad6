//! Leases and plans.
//!
//! A lease is long where little is near, so a bullet crosses empty ground in a few steps, and it is
//! short in a crowd, or for a disc that will soon be steered again.

use std::time::Duration;

use desk_core::{Pool, Time};
use glam::DVec2;

use super::rest::NEAR;
use super::state::{Barrier, Plan};
use super::{Engine, Mode, Mover, State};
use crate::parts::space::index::{Index, Key};
use crate::parts::space::path::{Bounds, Path, later, no_earlier, seconds};
use crate::parts::space::roots::{first_beyond, first_on_line, first_within, first_within_before};

/// The shortest reach, in radii. The box is then at most two diameters across.
const LEAST_REACH: f64 = 1.9;
/// Counts of boxes looked at: the reach grows at the first, shrinks past the second, and is cut at once
/// past the third.
const CROWDS: [usize; 3] = [1, 20, 64];

/// This many discs that change in one instant are planned together.
const CROWD: usize = 512;

/// A disc, and the event that ends its lease.
type Lease = (u32, (Time, Plan));
/// A disc's next event, and how many boxes it had to look at.
type Outlook = ((Time, Plan), usize);

impl Engine {
    /// Each disc looks only at those that have a plan, so a pair is predicted once.
    #[inline]
    pub(super) fn plan_dirty(&mut self, now: Time, pool: &Pool) {
        if self.state.dirty.len() >= CROWD {
            self.plan_crowd(now, pool);
        }
        for at in 0..self.state.dirty.len() {
            let number = self.state.dirty[at];
            while self.state.discs.get(number).is_some_and(|disc| disc.is_dirty) {
                let end = self.lease(number, now);
                let outlook = self.state.look(&self.index, (number, end), 0, &mut self.found, now);
                self.adopt(number, outlook);
            }
        }
        self.state.dirty.clear();
    }

    /// Takes all the leases first, and then predicts in parallel batches, each disc looking at those of lower
    /// numbers. The same is done on one thread, so the thread count changes nothing.
    #[inline(never)]
    fn plan_crowd(&mut self, now: Time, pool: &Pool) {
        let mut crowd = self.state.dirty.clone();
        crowd.sort_unstable();
        crowd.dedup();
        crowd.retain(|&number| self.state.discs.get(number).is_some());
        let lease = |number| {
            self.state.discs.get(number + 4).inspect(|soon| soon.prefetch());
            (number, self.lease(number, now))
        };
        let leases: Vec<_> = crowd.into_iter().map(lease).collect();
        let (state, index, batches) = (&self.state, &self.index, leases.chunks(64).collect::<Vec<_>>());
        let outlooks = pool.map(&batches, |batch| {
            let mut found = Vec::new();
            let mut look = |&lease: &Lease| {
                state.discs.get(lease.0 + 4).inspect(|soon| soon.prefetch());
                state.look(index, lease, lease.0, &mut found, now)
            };
            batch.iter().map(&mut look).collect::<Vec<_>>()
        });
        leases
            .iter()
            .zip(outlooks.into_iter().flatten())
            .for_each(|(lease, outlook)| self.adopt(lease.0, outlook));
    }

    /// Takes a new lease, and gives the event that ends it.
    #[inline]
    fn lease(&mut self, number: u32, now: Time) -> (Time, Plan) {
        let disc = &mut self.state.discs[number];
        let path = disc.path.from(now);
        let mut end = match (disc.mode, disc.window) {
            (Mode::Sliding { until, .. } | Mode::Held { until, .. }, _) => (until, Plan::ModeEnd),
            (Mode::Free, Some((end, _))) if self.state.exact.is_none() && disc.pull != DVec2::ZERO => {
                (end.max(now), Plan::WindowEnd)
            }
            _ => (Time::MAX, Plan::Renew),
        };
        // A lease that was cut short was longer than it needed to be.
        disc.reach =
            (if disc.lease > now { disc.reach / 2.0 } else { disc.reach }).max(LEAST_REACH * disc.radius);
        if !path.is_still() {
            let steered = if disc.steered[1] > now { disc.steered[1] } else { Time::MAX };
            end = end.min((
                later(now, path.time_within(disc.reach)).min(steered).max(now + Duration::from_nanos(1)),
                Plan::Renew,
            ));
        }
        // The nanosecond is for a contact whose time is rounded down to the lease's end. The margin lets a
        // support that goes find what rests on it.
        let margin = if disc.mode == Mode::Free { 1.0 } else { 1.0 + 2.0 * NEAR };
        (disc.lease, disc.bounds) =
            (end.0, path.sweep(seconds(now, end.0) + 1e-9).grown(disc.radius * margin));
        self.index.set(disc.node, disc.bounds);
        end
    }

    /// A disc with no outlook stays dirty, and tries again with less reach.
    #[inline]
    fn adopt(&mut self, number: u32, outlook: Option<Outlook>) {
        let disc = &mut self.state.discs[number];
        let Some(((due, plan), seen)) = outlook else { return disc.reach /= 2.0 };
        (disc.due, disc.plan, disc.is_dirty) = (due, plan, false);
        self.disc_times.set(number, due);
        if seen > CROWDS[1] {
            disc.reach /= 2.0;
        } else if seen <= CROWDS[0] && plan == Plan::Renew && due != disc.steered[1] {
            disc.reach = (4.0 * disc.reach).min(1e24);
        }
    }
}

impl State {
    /// Of the dirty discs it sees those below `rank`. `None` if its lease reaches into a crowd.
    #[inline]
    fn look(
        &self,
        index: &Index,
        (number, end): Lease,
        rank: u32,
        found: &mut Vec<Key>,
        now: Time,
    ) -> Option<Outlook> {
        let disc = &self.discs[number];
        let seen = index.find(
            &disc.bounds,
            disc.filter.mask,
            if disc.reach > LEAST_REACH * disc.radius { CROWDS[2] } else { usize::MAX },
            found,
        )?;
        Some((self.earliest(number, rank, end, found, now), seen))
    }

    /// The horizons do not shrink as events are found, so the order of `near` cannot change a bit.
    fn earliest(
        &self,
        number: u32,
        rank: u32,
        mut best: (Time, Plan),
        near: &[Key],
        now: Time,
    ) -> (Time, Plan) {
        let disc = &self.discs[number];
        let (path, until) = (disc.path.from(now), |lease: Time| seconds(now, lease.min(disc.lease)) + 1e-9);
        let crossing = |zone: u32, is_inside| {
            let area = &self.zones[zone];
            let (path, reach) =
                (Path { at: path.at - area.zone.centre, ..path }, area.zone.radius + disc.radius);
            let t = if is_inside {
                first_beyond(&path, reach, until(Time::MAX))
            } else {
                first_within(&path, reach, until(Time::MAX))
            };
            Some((no_earlier(now, t?), Plan::Cross { zone, version: area.version }))
        };
        for &key in near {
            let found = match key {
                Key::Disc(other) => {
                    let its = &self.discs[other];
                    if (its.is_dirty && other >= rank) || !disc.filter.meets(its.filter) {
                        continue;
                    }
                    let (path, useful) =
                        (path.relative_to(&its.path.from(now)), 1.001 * until(best.0) + 1e-6);
                    let t = first_within_before(&path, disc.radius + its.radius, until(its.lease), useful);
                    let t = t.filter(|_| !(disc.is_fixed() && its.is_fixed()));
                    t.map(|t| (later(now, t), Plan::Disc { other, version: its.version }))
                }
                Key::Face(wall, face) => {
                    let its = &self.walls[wall];
                    let t = self.first_at_face(disc, (wall, its), face, now, until(its.goal.1));
                    t.map(|t| (later(now, t), Plan::Face { wall, face, version: its.version }))
                }
                Key::Zone(zone)
                    if disc.filter.layers & self.zones[zone].zone.mask == 0
                        || disc.inside.contains(&zone) =>
                {
                    None
                }
                Key::Zone(zone) => crossing(zone, false),
            };
            best = found.map_or(best, |found| found.min(best));
        }
        let strays = disc.anchor.and_then(|anchor| {
            first_beyond(&Path { at: path.at - anchor, ..path }, NEAR * disc.radius, until(Time::MAX))
        });
        let leaves = disc.inside.iter().filter_map(|&zone| crossing(zone, true));
        leaves.chain(strays.map(|t| (no_earlier(now, t), Plan::Stray))).fold(best, Ord::min)
    }

    fn first_at_face(
        &self,
        disc: &Mover,
        (wall, barrier): (u32, &Barrier),
        face: u32,
        now: Time,
        limit: f64,
    ) -> Option<f64> {
        let (path, ends) = (disc.path.from(now), barrier.face(face, now));
        let path = Path { velocity: path.velocity - barrier.path.velocity, ..path };
        if !disc.filter.meets(barrier.wall.filter) || disc.is_fixed() || path.is_still() {
            return None;
        }
        // What is level with its support, or below, is no obstacle to a disc that slides.
        let mut stands_out = [true; 2];
        if let Mode::Sliding { wall: under, face: floor, .. } = disc.mode
            && (under == wall || self.walls[under].path.velocity == barrier.path.velocity)
        {
            let [a, b] = self.walls[under].face(floor, now);
            let up = (b - a).normalize().perp();
            let (up, slop) = (
                up * up.dot(path.at - a).signum(),
                1e-14 * a.abs().max(b.abs()).max_element() + 1e-9 * disc.radius,
            );
            stands_out = ends.map(|end| up.dot(end - a) > slop);
        }
        let (length, along) = (ends[0].distance(ends[1]), (ends[1] - ends[0]).normalize());
        let from_first = Path { at: path.at - ends[0], ..path };
        let side = |up: DVec2| {
            let t = first_on_line(
                up.dot(from_first.at) - disc.radius,
                up.dot(path.velocity),
                up.dot(path.acceleration),
            )?;
            let at = from_first.after(t);
            (t <= limit
                && up.dot(at) > 0.0
                && (0.0..=length).contains(&along.dot(at))
                && stands_out != [false; 2])
                .then_some(t)
        };
        let swept = path.sweep(limit).grown(disc.radius);
        let tip = |end: usize| {
            let is_near = stands_out[end] && swept.overlaps(&Bounds::around(ends[end], 0.0));
            is_near.then(|| first_within(&Path { at: path.at - ends[end], ..path }, disc.radius, limit))?
        };
        [side(along.perp()), side(-along.perp()), tip(0), tip(1)].into_iter().flatten().reduce(f64::min)
    }
}
