//! Zones come and go, and bodies cross their outlines.
//!
//! A body lists the times in its lease at which it may cross an outline. At each one it looks whether it
//! overlaps that zone, so a look too many does no harm. A crossing leaves the body's plan alone, and costs the
//! same however many other zones are near.

use std::collections::BTreeSet;
use std::time::Duration;

use desk_core::{Id, Time};
use glam::DVec2;

use super::state::{Look, Mover, State, Trigger};
use super::{Engine, Notice};
use crate::parts::space::describe::{Area, Disc, Outline};
use crate::parts::space::geometry::{Bounds, Hull, Path, no_earlier};
use crate::parts::space::tables::Key;
use crate::parts::space::{Entered, Left};

impl Engine {
    /// A zone that replaces another keeps the bodies that are in both, and says nothing of them.
    pub fn add_zone(&mut self, owner: Id, area: Area, is_sensor: bool, now: Time) {
        let mut trigger = Trigger { owner, area, is_sensor, carrier: None, holds: BTreeSet::new(), node: 0 };
        let number = match self.zone_of.get(&(owner, is_sensor)) {
            Some(&number) => {
                let old = &mut self.state.zones[number];
                self.index.remove(old.node);
                trigger.holds = std::mem::take(&mut old.holds);
                *old = trigger;
                number
            }
            None => self.state.zones.insert(trigger),
        };
        self.index_zone(number);
        self.watch_bodies(number, now);
    }

    pub(super) fn index_zone(&mut self, number: u32) {
        let trigger = &mut self.state.zones[number];
        self.zone_of.insert((trigger.owner, trigger.is_sensor), number);
        trigger.carrier = self.body_of.get(&trigger.owner).copied().filter(|_| trigger.area.rides);
        if let Some(carrier) = trigger.carrier {
            self.state.bodies[carrier].has_riders = true;
        }
        self.state.zones[number].node =
            self.index.insert(Key::Zone(number), 0, self.state.zone_bounds(number));
    }

    pub fn remove_zone(&mut self, owner: Id, is_sensor: bool) {
        let Some(number) = self.zone_of.remove(&(owner, is_sensor)) else { return };
        self.empty_zone(number);
        self.index.remove(self.state.zones[number].node);
        self.state.zones.remove(number);
    }

    fn empty_zone(&mut self, zone: u32) {
        while let Some(&body) = self.state.zones[zone].holds.first() {
            self.cross(body, zone);
        }
    }

    pub(super) fn leave_zones(&mut self, body: u32) {
        while let Some(&zone) = self.state.bodies[body].inside.first() {
            self.cross(body, zone);
        }
    }

    /// Makes a body a sensor if `disc` says so, and puts its owner's riding zone on it.
    pub(super) fn attach_riders(&mut self, number: u32, disc: &Disc, now: Time) {
        let body = &mut self.state.bodies[number];
        let owner = body.owner;
        if disc.is_sensor {
            body.filter.mask = 0;
            self.add_zone(
                owner,
                Area::shaped(DVec2::ZERO, disc.shape()).mask(disc.filter.mask).riding(),
                true,
                now,
            );
        } else {
            self.remove_zone(owner, true);
        }
        if let Some(&zone) = self.zone_of.get(&(owner, false))
            && self.state.zones[zone].area.rides
        {
            self.state.zones[zone].carrier = Some(number);
            self.state.bodies[number].has_riders = true;
            self.index.set(self.state.zones[zone].node, self.state.zone_bounds(zone));
        }
    }

    /// For an object whose body has left the space.
    pub(super) fn drop_riders(&mut self, owner: Id) {
        self.remove_zone(owner, true);
        if let Some(&zone) = self.zone_of.get(&(owner, false))
            && self.state.zones[zone].carrier.take().is_some()
        {
            self.empty_zone(zone);
            self.index.set(self.state.zones[zone].node, self.state.zone_bounds(zone));
        }
    }

    /// Lists a body's looks for its new lease, and has others look at the zones that ride on it.
    pub(super) fn plan_looks(&mut self, number: u32, now: Time) {
        let body = &self.state.bodies[number];
        self.index.find(&body.bounds, 0, usize::MAX, &mut self.found);
        let near =
            self.found.iter().filter_map(|key| if let Key::Zone(zone) = *key { Some(zone) } else { None });
        let zones = near.filter(|zone| !body.inside.contains(zone)).chain(body.inside.iter().copied());
        let looks = zones.filter_map(|zone| self.state.next_look(number, zone, 1, now)).collect();

        self.pairs_examined += self.found.len() as u64;
        self.state.bodies[number].looks = looks;
        for zone in self.move_riders(number) {
            self.watch_bodies(zone, now);
        }
    }

    /// Brings the boxes of the zones that ride on a body up to date with its own, and gives those zones.
    pub(super) fn move_riders(&mut self, number: u32) -> Vec<u32> {
        let body = &self.state.bodies[number];
        if !body.has_riders {
            return Vec::new();
        }
        let owned = [false, true].map(|is_sensor| self.zone_of.get(&(body.owner, is_sensor)).copied());
        let mut riders: Vec<_> = owned.into_iter().flatten().collect();
        riders.retain(|&zone| self.state.zones[zone].carrier.is_some());
        for &zone in &riders {
            self.index.set(self.state.zones[zone].node, self.state.zone_bounds(zone));
        }
        riders
    }

    /// Has the bodies near a zone that is new, or has a new path, look at it.
    fn watch_bodies(&mut self, zone: u32, now: Time) {
        let trigger = &self.state.zones[zone];
        let mut bodies = trigger.holds.clone();
        for key in self.index.sorted(&self.state.zone_bounds(zone), trigger.area.mask) {
            if let Key::Body(body) = key {
                bodies.insert(body);
            }
        }
        for body in bodies {
            self.add_look(body, zone, 1, now);
        }
    }

    fn add_look(&mut self, number: u32, zone: u32, patience: u64, now: Time) {
        self.pairs_examined += 1;
        let look = self.state.next_look(number, zone, patience, now);
        let body = &mut self.state.bodies[number];
        body.looks.extend(look);
        self.body_times.set(number, body.next_event());
    }

    /// Takes a body's first look.
    pub(super) fn take_look(&mut self, number: u32, now: Time) {
        let Some(Look { zone, mut patience, .. }) = self.state.bodies[number].looks.pop_first() else {
            return;
        };
        if self.state.zones.get(zone).is_none() {
            return self.body_times.set(number, self.state.bodies[number].next_event());
        }
        if self.state.overlaps_zone(number, zone, now) != self.state.bodies[number].inside.contains(&zone) {
            self.cross(number, zone);
            patience = 1;
        }
        self.add_look(number, zone, patience, now);
    }

    fn cross(&mut self, number: u32, area: u32) {
        let mover = &mut self.state.bodies[number];
        let trigger = &mut self.state.zones[area];
        let body = mover.owner;
        let zone = trigger.owner;
        if mover.inside.remove(&area) {
            trigger.holds.remove(&number);
            self.notices.push(Notice::Left(Left { body, zone }));
        } else {
            mover.inside.insert(area);
            trigger.holds.insert(number);
            self.notices.push(Notice::Entered(Entered { body, zone }));
        }
    }
}

impl State {
    /// Holds a zone until its carrier's lease ends.
    fn zone_bounds(&self, zone: u32) -> Bounds {
        let trigger = &self.zones[zone];
        let own = match &trigger.area.outline {
            Outline::Convex { centre, shape } => Bounds::around(*centre, shape.extent()),
            Outline::Polygon(corners) => Bounds {
                low: corners.iter().copied().fold(DVec2::INFINITY, DVec2::min),
                high: corners.iter().copied().fold(DVec2::NEG_INFINITY, DVec2::max),
            },
        };
        trigger.carrier.map_or(own, |carrier| own.moved_over(self.bodies[carrier].bounds))
    }

    /// A body's path as a zone sees it. `None` if the zone takes no notice of the body.
    fn path_in_zone(&self, number: u32, trigger: &Trigger, now: Time) -> Option<Path> {
        let body = &self.bodies[number];
        if body.filter.layers & trigger.area.mask == 0 {
            return None;
        }
        let path = body.path.from(now);
        if !trigger.area.rides {
            return Some(path);
        }
        let carrier = trigger.carrier.filter(|&carrier| carrier != number)?;
        Some(path.relative_to(&self.bodies[carrier].path.from(now)))
    }

    fn overlaps_zone(&self, number: u32, zone: u32, now: Time) -> bool {
        let trigger = &self.zones[zone];
        let path = self.path_in_zone(number, trigger, now);
        path.is_some_and(|path| overlaps(&self.bodies[number], path.at, &trigger.area.outline))
    }

    fn next_look(&self, number: u32, zone: u32, patience: u64, now: Time) -> Option<Look> {
        let body = &self.bodies[number];
        if self.overlaps_zone(number, zone, now) != body.inside.contains(&zone) {
            return Some(Look { time: now, zone, patience });
        }
        let trigger = &self.zones[zone];
        let path = self.path_in_zone(number, trigger, now).filter(|path| !path.is_still())?;
        let limit =
            body.horizon(trigger.carrier.map_or(Time::MAX, |carrier| self.bodies[carrier].lease), now);
        let time = no_earlier(now, next_change(body, &path, &trigger.area.outline, limit.max(0.0))?);

        // A slow body can be on an outline, to within rounding, for a long time. It looks ever less often there.
        let soonest = now + Duration::from_nanos(patience);
        if time > soonest {
            return Some(Look { time, zone, patience: 1 });
        }
        Some(Look { time: soonest.min(Time::MAX), zone, patience: patience.saturating_mul(2) })
    }
}

fn overlaps(body: &Mover, at: DVec2, outline: &Outline) -> bool {
    match outline {
        Outline::Convex { centre, shape } => {
            Hull::of_shapes(&body.shape, shape).separation(at - *centre).gap <= 0.0
        }
        Outline::Polygon(corners) => {
            let mut is_inside = false;
            for [start, end] in Outline::edges(corners) {
                if Hull::of_face(&body.shape, [start, end]).separation(at).gap <= 0.0 {
                    return true;
                }
                // The centre is inside if a ray to its right crosses an odd number of edges.
                let straddles = (start.y > at.y) != (end.y > at.y);
                let is_to_the_right = ((end - start).perp_dot(at - start) > 0.0) == (end.y > start.y);
                is_inside ^= straddles && is_to_the_right;
            }
            is_inside
        }
    }
}

fn next_change(body: &Mover, path: &Path, outline: &Outline, limit: f64) -> Option<f64> {
    match outline {
        Outline::Convex { centre, shape } => {
            Hull::of_shapes(&body.shape, shape).next_change(&path.seen_from(*centre), limit)
        }
        Outline::Polygon(corners) => Outline::edges(corners)
            .filter_map(|edge| Hull::of_face(&body.shape, edge).next_change(path, limit))
            .reduce(f64::min),
    }
}
