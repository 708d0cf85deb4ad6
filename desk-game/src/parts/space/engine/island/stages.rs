//! The two stages of a sample, as problems for the solver.

use desk_core::{Time, math};
use glam::DVec2;

use super::solver::{Effort, Row};
use super::{Island, Obstacle, Pair};
use crate::parts::space::engine::Engine;
use crate::parts::space::engine::contact::rebound;
use crate::parts::space::engine::rules::{LEAST_BOUNCE, NEAR};
use crate::parts::space::engine::state::Mover;
use crate::parts::space::geometry::Path;
use crate::parts::space::geometry::roots::first_within;
use crate::parts::space::tables::Key;
use crate::parts::space::{Ground, Material};

/// In a large island the solver stops once no overlap will be deeper than this, as a share of the size.
const DEEPEST: f64 = 0.008;
/// The share of the room down to that depth which one sample may use up.
const SHARE_OF_ROOM: f64 = 0.9;
/// It also waits until a sweep changes no speed by more than this.
const ROUGH_ERROR: f64 = 0.05;
/// Pairs with a smaller gap are solved from the start.
const CLOSE: f64 = 0.2;
/// An overlap deeper than this is eased apart.
const EASED: f64 = 0.003;
/// The share of that excess which goes in one sample.
const EASING: f64 = 0.6;
/// How often a covered island is solved again because the answer brings new pairs together.
const MOST_ROUNDS: usize = 8;

impl Pair {
    /// The least speed of parting that keeps it from overlapping within `step` seconds, or from going deeper.
    #[inline]
    pub(super) fn least_parting(&self, step: f64) -> f64 {
        -math::max(self.gap, 0.0) / step
    }

    #[inline]
    pub(super) fn relative(&self, velocity_of: impl Fn(u32) -> DVec2) -> DVec2 {
        let theirs = match self.other {
            Obstacle::Member(other) => velocity_of(other),
            Obstacle::Fixed { velocity } => velocity,
        };
        velocity_of(self.member) - theirs
    }

    /// Whether the two would overlap within `step` seconds at this relative velocity.
    #[inline]
    fn would_overlap(&self, velocity: DVec2, step: f64) -> bool {
        if velocity.dot(self.normal) >= self.least_parting(step) {
            return false;
        }
        // Two discs can pass each other, though the gap along their present normal closes.
        self.reach.is_none_or(|reach| {
            let path = Path::steady(Time::ZERO, self.normal * (reach + self.gap), velocity);
            first_within(&path, reach, step).is_some()
        })
    }

    /// Bodies that were spawned deep in each other are left so.
    #[inline]
    fn easing(&self, step: f64) -> f64 {
        let depth = -self.gap / self.size;
        if (EASED..NEAR).contains(&depth) { EASING * (depth - EASED) * self.size / step } else { 0.0 }
    }

    /// The least speed of parting that a large island accepts. It uses up only a share of the overlap that is left.
    #[inline]
    fn least_accepted(&self, step: f64) -> f64 {
        let room = DEEPEST * self.size + self.gap.min(0.0);
        self.least_parting(step) - (SHARE_OF_ROOM * room).max(1e-4 * self.size) / step
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The unknowns are the velocities just after the sample.
    Impact,
    /// The unknowns are the mean velocities until the next sample.
    Force,
}

impl Island {
    #[inline]
    fn add_row(&mut self, number: usize, stage: Stage, tolerance: f64) {
        let pair = &mut self.pairs[number];
        pair.is_row = true;
        let other = match pair.other {
            Obstacle::Member(other) => other,
            Obstacle::Fixed { velocity } => self.solver.add_body(velocity, 0.0),
        };
        let mut row = Row::new(pair.member, other, pair.normal, number);
        row.friction = pair.friction;
        row.least = pair.least_parting(self.step);
        row.accepted = if self.is_large { pair.least_accepted(self.step) } else { row.least - tolerance };
        if self.is_large {
            row.least += pair.easing(self.step);
        }
        if stage == Stage::Force {
            // The aims are for the step's end, and the mean velocity lies halfway to that.
            let start = pair.relative(|member| self.members[member as usize].after);
            row.least = math::min(row.least, row.least.midpoint(start.dot(pair.normal)));
            row.accepted = row.accepted.min(row.least - tolerance);
            row.slip = 0.5 * start.dot(pair.normal.perp());
            row.push = 0.5 * self.step * pair.push;
            row.grip = 0.5 * self.step * pair.grip;
        }
        self.solver.add_row(row);
    }

    /// Solves the rows, and again with any other pairs that the answer brings together. Says whether the answer is
    /// as good as was asked.
    fn solve(&mut self, stage: Stage, tolerance: f64) -> bool {
        let effort =
            if self.is_large { Effort::Enough { error: ROUGH_ERROR * self.unit } } else { Effort::Exact };
        let mut is_solved = true;
        for round in 0..=MOST_ROUNDS {
            is_solved = self.solver.solve(effort, tolerance);
            let rows = self.solver.rows.len();
            for number in 0..self.pairs.len() {
                let pair = &self.pairs[number];
                if pair.is_row
                    || !pair.would_overlap(pair.relative(|member| self.solver.velocity(member)), self.step)
                {
                    continue;
                }
                if round < MOST_ROUNDS {
                    self.add_row(number, stage, tolerance);
                } else {
                    self.members[pair.member as usize].is_uncovered = true;
                }
            }
            if self.solver.rows.len() == rows {
                break;
            }
        }
        is_solved
    }

    /// Keeps the impulses as the next first guess, unless they are far weaker than those that are kept. A crowd that
    /// steers a few times a second has the same strong impacts each time, and weak ones in between.
    fn note_blows(&mut self) {
        let rows = &self.solver.rows;
        let new: f64 = rows.iter().map(|row| row.push).sum();
        let old: f64 = rows.iter().map(|row| self.pairs[row.pair].blow).sum();
        for row in rows {
            let pair = &mut self.pairs[row.pair];
            pair.is_struck |= row.push > 0.0;
            pair.blow = if new < 0.3 * old { 0.95 * pair.blow } else { row.push };
        }
    }

    /// The pair in which a moving obstacle leaves a member no room, if there is one.
    fn find_crush(&self) -> Option<usize> {
        let fixed = |row: &Row| match self.pairs[row.pair].other {
            Obstacle::Fixed { velocity } => Some(velocity),
            Obstacle::Member(_) => None,
        };
        let first = self.solver.rows.iter().find_map(fixed)?;
        let spread = self
            .solver
            .rows
            .iter()
            .filter_map(fixed)
            .map(|velocity| velocity.distance(first))
            .fold(0.0, f64::max);
        if spread == 0.0 {
            return None;
        }
        let mut is_certain = self.solver.is_exact;
        let mut crusher = None;
        let mut fastest = 0.0;
        for row in &self.solver.rows {
            let Some(velocity) = fixed(row) else { continue };
            let pair = &self.pairs[row.pair];
            let falls_short = pair.least_parting(self.step) - self.solver.parting(row) > 1e-3 * spread;
            // Without an exact answer, only an overlap that has really come about shows a crush.
            let is_deep = pair.gap < -NEAR * pair.size;
            is_certain |= falls_short && is_deep;
            if (falls_short || (is_deep && row.push > 0.0)) && velocity.dot(pair.normal) > fastest {
                fastest = velocity.dot(pair.normal);
                crusher = Some(row.pair);
            }
        }
        crusher.filter(|_| is_certain)
    }

    /// The member, or the fixed thing, on which each member stands.
    pub(super) fn grounds(&self, engine: &Engine) -> Vec<Option<Ground>> {
        let mut grounds = vec![None::<Ground>; self.members.len()];
        if engine.state.gravity == DVec2::ZERO {
            return grounds;
        }
        let mut offer = |place: u32, normal: DVec2, key: Key, velocity: DVec2| {
            let member = &self.members[place as usize];
            let body = &engine.state.bodies[member.number];
            let is_more_level = |old: Ground| normal.dot(body.gravity) < old.normal.dot(body.gravity);
            if normal.dot(body.gravity) < 0.0
                && grounds[place as usize].is_none_or(is_more_level)
                && (member.after - velocity).dot(normal) < LEAST_BOUNCE * body.speed_unit()
                && body.can_stand_on(normal)
            {
                grounds[place as usize] =
                    engine.state.owner_of(key).map(|id| Ground { id, normal, velocity });
            }
        };
        for pair in self.pairs.iter().filter(|pair| pair.gap <= NEAR * pair.size) {
            let member = &self.members[pair.member as usize];
            match pair.other {
                Obstacle::Fixed { velocity } => offer(pair.member, pair.normal, pair.key, velocity),
                Obstacle::Member(other) => {
                    offer(pair.member, pair.normal, pair.key, self.members[other as usize].after);
                    offer(other, -pair.normal, Key::Body(member.number), member.after);
                }
            }
        }
        grounds
    }

    /// A character's drive, as friction against a belt that runs at the wanted velocity.
    fn add_motor(&mut self, place: u32, body: &Mover, ground: Option<Ground>) {
        let Some(driver) = &body.driver else { return };
        let wanted = driver.wanted * body.pace;
        let usual = (10.0 * wanted.length().max(body.speed_unit())).max(2.0 * body.gravity.length());
        let strength =
            driver.character.strength.map_or(usual * body.mass, |force| force * body.pace * body.pace);
        // The belt's velocity, and the normals across which it grips.
        let (belt, normals) = match (body.up(), ground) {
            (Some(up), Some(ground)) => {
                (ground.velocity + ground.normal.perp() * wanted.dot(up.perp()), [Some(ground.normal), None])
            }
            (Some(up), None) => (wanted + driver.carried, [Some(up), None]),
            (None, _) => {
                let way = wanted.normalize_or(DVec2::X);
                (wanted, [Some(way), Some(way.perp())])
            }
        };
        let other = self.solver.add_body(belt, 0.0);
        for normal in normals.into_iter().flatten() {
            let mut row = Row::new(place, other, normal, Row::NO_PAIR);
            row.least = -1e30;
            row.hold = 0.5 * self.step * strength;
            row.slip = 0.5 * (self.members[place as usize].after - belt).dot(normal.perp());
            row.accepted = f64::NEG_INFINITY;
            self.solver.add_row(row);
        }
    }
}

impl Engine {
    /// The error in speeds that an exact answer may have.
    fn tolerance(&self, island: &Island) -> f64 {
        1e-9 * island.unit + 1e-13 * island.members[0].before.length()
    }

    /// Gives the pair that crushes a member, if there is one. Nothing has been solved then.
    pub(super) fn solve_impacts(&self, island: &mut Island) -> Option<usize> {
        let tolerance = self.tolerance(island);
        island.solver.clear();
        for member in &island.members {
            island.solver.add_body(member.before, self.state.bodies[member.number].ease());
        }
        if island.is_covered {
            self.bounce_ahead(island);
        }
        for number in 0..island.pairs.len() {
            let pair = &island.pairs[number];
            let is_close = pair.was_linked || pair.gap <= CLOSE * pair.size;
            let velocity = pair.relative(|member| island.solver.velocity(member));
            if !island.is_covered || is_close || pair.would_overlap(velocity, island.step) {
                island.add_row(number, Stage::Impact, tolerance);
            }
        }
        if island.is_large {
            island.solver.start_from(|row| island.pairs[row.pair].blow);
        }
        if !island.solve(Stage::Impact, tolerance) {
            if let Some(crush) = island.find_crush() {
                return Some(crush);
            }
            island.solver.keep_out_of_walls();
        }

        for (place, member) in (0..).zip(&mut island.members) {
            member.after = island.solver.velocity(place);
        }
        island.note_blows();
        None
    }

    /// In a covered island, two things that are about to meet hard enough to bounce do so now.
    fn bounce_ahead(&self, island: &mut Island) {
        for pair in island.pairs.iter_mut().filter(|pair| !pair.was_linked) {
            let velocity = pair.relative(|member| island.solver.velocity(member));
            let rebound_speed = -velocity.dot(pair.normal) * pair.restitution;
            if rebound_speed <= 0.0 || !pair.would_overlap(velocity, island.step) {
                continue;
            }
            let body = &self.state.bodies[island.members[pair.member as usize].number];
            if rebound_speed >= LEAST_BOUNCE * body.speed_unit() && body.driver.is_none() {
                let other = if let Obstacle::Member(other) = pair.other { Some(other) } else { None };
                island.solver.change_relative_velocity(
                    pair.member,
                    other,
                    rebound(velocity, pair.normal, &Material::new(pair.restitution, pair.friction), 0.0),
                );
                pair.is_struck = true;
            }
        }
    }

    pub(super) fn solve_forces(&self, island: &mut Island) {
        let body_of = |place: usize| &self.state.bodies[island.members[place].number];
        let bodies = || (0..island.members.len()).map(body_of);
        let has_characters = bodies().any(|body| body.driver.is_some());
        let pull = body_of(0).pull;
        let has_walls = island.pairs.iter().any(|pair| matches!(pair.other, Obstacle::Fixed { .. }));
        let fall_together = bodies().all(|body| body.pull == pull) && (pull == DVec2::ZERO || !has_walls);
        if fall_together && !has_characters {
            for pair in &mut island.pairs {
                pair.push = 0.0;
                pair.grip = 0.0;
            }
            return;
        }

        let tolerance = self.tolerance(island);
        let half_step = 0.5 * island.step;
        island.solver.clear();
        for member in &island.members {
            let body = &self.state.bodies[member.number];
            island.solver.add_body(member.after + body.pull * half_step, body.ease());
        }
        if has_characters {
            for (place, ground) in (0..).zip(island.grounds(self)) {
                island.add_motor(place, &self.state.bodies[island.members[place as usize].number], ground);
            }
        }
        for number in 0..island.pairs.len() {
            if island.pairs[number].is_row {
                island.add_row(number, Stage::Force, tolerance);
            }
        }
        if !island.solve(Stage::Force, tolerance) {
            island.solver.keep_out_of_walls();
        }

        for (place, member) in (0..).zip(&mut island.members) {
            member.acceleration = (island.solver.velocity(place) - member.after) / half_step;
        }
        for row in island.solver.rows.iter().filter(|row| row.pair != Row::NO_PAIR) {
            let pair = &mut island.pairs[row.pair];
            pair.push = math::max(row.push, 0.0) / half_step;
            pair.grip = row.grip / half_step;
        }
    }
}
