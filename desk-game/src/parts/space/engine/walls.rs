//! Walls come, go and move. A wall predicts nothing; it has the bodies near it plan again.

use std::time::Duration;

use desk_core::{Id, Time};
use glam::DVec2;

use super::Engine;
use super::state::{Barrier, Mode};
use crate::parts::space::describe::Wall;
use crate::parts::space::geometry::{Path, seconds};
use crate::parts::space::tables::Key;

/// A steady movement to an offset from the wall's first place.
#[derive(Clone, Copy)]
pub struct Leg {
    pub offset: DVec2,
    pub time: Duration,
}

fn is_face_of(key: Key, number: u32) -> bool {
    matches!(key, Key::Face { wall, .. } if wall == number)
}

impl Engine {
    pub fn add_wall(&mut self, owner: Id, wall: Wall, is_scenery: bool, now: Time) {
        self.remove_wall(owner, now);
        let number = self.state.walls.insert(Barrier {
            owner,
            is_scenery,
            wall,
            path: Path::steady(now, DVec2::ZERO, DVec2::ZERO),
            goal: DVec2::ZERO,
            arrives: now,
            next_leg: 0,
            version: 0,
            nodes: Vec::new(),
        });
        self.end_leg(number, now);
        for body in self.bodies_near(number) {
            self.lift_off_faces(body, now);
        }
    }

    pub(super) fn index_wall(&mut self, wall: u32) {
        let barrier = &mut self.state.walls[wall];
        for (face, bounds) in (0..).zip(barrier.boxes()) {
            barrier.nodes.push(self.index.insert(Key::Face { wall, face }, 0, bounds));
        }
        if !barrier.is_scenery {
            self.wall_of.insert(barrier.owner, wall);
        }
        self.wall_times.set(wall, barrier.arrives);
    }

    fn unindex_wall(&mut self, number: u32) {
        for node in self.state.walls[number].nodes.drain(..) {
            self.index.remove(node);
        }
        self.wall_times.set(number, Time::MAX);
    }

    pub fn remove_wall(&mut self, owner: Id, now: Time) {
        let Some(number) = self.wall_of.remove(&owner) else { return };
        self.unindex_wall(number);
        for body in self.bodies_near(number) {
            self.let_go(body, number, None, now);
            self.state.bodies[body].passes.retain(|pass| !is_face_of(pass.key, number));
        }
        self.state.walls.remove(number);
    }

    /// With no leg, the wall stops.
    pub fn move_wall(&mut self, owner: Id, leg: Option<Leg>, now: Time) {
        if let Some(&number) = self.wall_of.get(&owner) {
            let barrier = &mut self.state.walls[number];
            barrier.wall.patrol.clear();
            let from = barrier.path.from(now).at;
            self.start_leg(number, from, leg, now);
        }
    }

    pub(super) fn end_leg(&mut self, number: u32, now: Time) {
        let barrier = &mut self.state.walls[number];
        let leg = barrier.wall.patrol.get(barrier.next_leg).map(|&(offset, time)| Leg { offset, time });
        barrier.next_leg = (barrier.next_leg + 1) % barrier.wall.patrol.len().max(1);
        let from = barrier.goal;
        self.start_leg(number, from, leg, now);
    }

    fn start_leg(&mut self, number: u32, from: DVec2, leg: Option<Leg>, now: Time) {
        self.unindex_wall(number);
        self.state.versions += 1;
        let barrier = &mut self.state.walls[number];
        let old_velocity = barrier.path.velocity;
        barrier.goal = leg.map_or(from, |leg| leg.offset);
        barrier.arrives = leg.map_or(Time::MAX, |leg| (now + leg.time).min(Time::MAX));
        let velocity = (barrier.goal - from) / seconds(now, barrier.arrives).max(1e-9);
        barrier.path = Path::steady(now, from, velocity);
        barrier.version = self.state.versions;
        self.index_wall(number);

        for body in self.bodies_near(number) {
            if velocity != old_velocity {
                self.let_go(body, number, Some(velocity), now);
            }
            // A covered body predicts no contacts with walls.
            if self.state.bodies[body].mode.is_covered() {
                self.request_sample(body);
            }
            self.mark(body);
        }
    }

    /// The bodies whose leases overlap a face during the wall's present leg, in order.
    fn bodies_near(&self, number: u32) -> Vec<u32> {
        let boxes = self.state.walls[number].boxes();
        let mut near: Vec<_> = boxes.into_iter().flat_map(|bounds| self.bodies_in(bounds)).collect();
        near.sort_unstable();
        near.dedup();
        near
    }

    /// Frees a body from a wall that goes, or that takes another `velocity`. What is stuck to the wall goes along.
    fn let_go(&mut self, number: u32, wall: u32, velocity: Option<DVec2>, now: Time) {
        let body = &mut self.state.bodies[number];
        let own_velocity = body.moment(now).velocity;
        let is_stuck = matches!(body.mode, Mode::Lodged { wall: its } | Mode::Held { wall: Some(its), .. } if its == wall);
        if !is_stuck && !body.links.iter().any(|link| is_face_of(link.key, wall)) {
            return;
        }
        if velocity.is_none() {
            body.links.retain(|link| !is_face_of(link.key, wall));
        }
        match (body.mode, velocity) {
            (mode, Some(velocity)) if is_stuck => {
                self.set_path(number, mode, velocity, DVec2::ZERO, now);
                self.wake_neighbours(number, false);
            }
            (Mode::Held { then, .. }, None) => self.launch(number, then, now),
            (mode, _) if mode.is_in_island() => self.request_sample(number),
            _ => self.go_on(number, own_velocity, now),
        }
    }
}
