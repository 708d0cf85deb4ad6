//! Walls come, go and move. A wall predicts nothing; it has the discs near it plan again.

use std::time::Duration;

use desk_core::{Id, Time};
use glam::DVec2;

use super::rest::NEAR;
use super::{Barrier, Engine, Mode};
use crate::parts::space::Wall;
use crate::parts::space::index::Key;
use crate::parts::space::path::{Bounds, Path, seconds};

impl Barrier {
    /// For each face, a box that holds it until the leg ends.
    fn boxes(&self) -> impl Iterator<Item = Bounds> {
        let (low, high) = (self.path.at.min(self.goal.0), self.path.at.max(self.goal.0));
        self.wall
            .points
            .windows(2)
            .map(move |ends| Bounds { low: ends[0].min(ends[1]) + low, high: ends[0].max(ends[1]) + high })
    }
}

impl Engine {
    pub fn add_wall(&mut self, owner: Id, wall: Wall, is_scenery: bool, listens: bool, now: Time) {
        self.remove_wall(owner, now);
        let (path, goal) = (Path::steady(now, DVec2::ZERO, DVec2::ZERO), (DVec2::ZERO, now));
        let number = self.state.walls.insert(Barrier {
            owner,
            is_scenery,
            listens,
            wall,
            path,
            goal,
            next_leg: 0,
            version: 0,
            nodes: Vec::new(),
        });
        self.end_leg(number, now);
    }

    pub(super) fn index_wall(&mut self, number: u32) {
        let barrier = &mut self.state.walls[number];
        barrier.nodes = (0..)
            .zip(barrier.boxes())
            .map(|(face, bounds)| self.index.insert(Key::Face(number, face), u32::MAX, bounds))
            .collect();
        self.wall_of.extend((!barrier.is_scenery).then_some((barrier.owner, number)));
        self.wall_times.set(number, barrier.goal.1);
    }

    pub fn remove_wall(&mut self, owner: Id, now: Time) {
        let Some(number) = self.wall_of.remove(&owner) else { return };
        self.let_go(number, None, now);
        self.state.walls[number].nodes.drain(..).for_each(|node| self.index.remove(node));
        self.wall_times.set(number, Time::MAX);
        self.state.walls.remove(number);
    }

    pub fn move_wall(&mut self, owner: Id, leg: Option<(DVec2, Duration)>, now: Time) {
        if let Some(&number) = self.wall_of.get(&owner) {
            self.state.walls[number].wall.patrol.clear();
            self.start_leg(number, self.state.walls[number].path.from(now).at, leg, now);
        }
    }

    pub(super) fn end_leg(&mut self, number: u32, now: Time) {
        let barrier = &mut self.state.walls[number];
        let (from, leg) = (barrier.goal.0, barrier.wall.patrol.get(barrier.next_leg).copied());
        barrier.next_leg = (barrier.next_leg + 1) % barrier.wall.patrol.len().max(1);
        self.start_leg(number, from, leg, now);
    }

    fn start_leg(&mut self, number: u32, from: DVec2, leg: Option<(DVec2, Duration)>, now: Time) {
        let goal = leg.map_or((from, Time::MAX), |(to, time)| (to, (now + time).min(Time::MAX)));
        let velocity = (goal.0 - from) / seconds(now, goal.1).max(1e-9);
        if velocity != self.state.walls[number].path.velocity {
            self.let_go(number, Some(velocity), now);
        }
        let barrier = &mut self.state.walls[number];
        self.state.versions += 1;
        (barrier.path, barrier.goal, barrier.version) =
            (Path::steady(now, from, velocity), goal, self.state.versions);
        barrier.nodes.drain(..).for_each(|node| self.index.remove(node));
        self.index_wall(number);
        for bounds in self.state.walls[number].boxes().collect::<Vec<_>>() {
            self.discs_in(bounds).for_each(|disc| self.mark(disc));
        }
    }

    /// Frees what rests on a wall that goes or takes another `velocity`. What is stuck to it goes along.
    fn let_go(&mut self, number: u32, velocity: Option<DVec2>, now: Time) {
        let boxes: Vec<_> = self.state.walls[number].boxes().collect();
        for (face, bounds) in (0..).zip(boxes) {
            for other in self.discs_in(bounds) {
                let disc = &self.state.discs[other];
                let (path, is_on) = (disc.path.from(now), disc.mode.wall() == Some(number));
                let touches = self.state.walls[number].nearest(face, path.at, now).distance(path.at)
                    <= (1.0 + 2.0 * NEAR) * disc.radius;
                match (disc.mode, velocity) {
                    (Mode::Lodged { .. } | Mode::Held { .. }, Some(velocity)) if is_on => {
                        self.set_path(other, disc.mode, velocity, DVec2::ZERO, now)
                    }
                    (Mode::Held { then, .. }, None) if is_on => self.launch(other, then, now),
                    (mode, _) if is_on || (mode == Mode::Asleep && touches) => {
                        self.launch(other, path.velocity, now)
                    }
                    _ => {}
                }
            }
        }
    }
}
