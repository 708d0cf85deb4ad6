//! Finds the impulses with which a set of contacts holds.
//!
//! `sweeps` relaxes one contact after another. Where that is too slow, as under a body that is far heavier than its
//! support, `newton` takes over.

use std::ops::RangeInclusive;

use glam::DVec2;

use super::newton;
use super::sweeps::{Push, converge};

/// The sweeps that a small island gets before Newton's method takes over.
const EXACT_SWEEPS: usize = 40;
/// Up to this many bodies, Newton's method is cheap enough to be thorough.
const MOST_BODIES_IF_THOROUGH: usize = 8;
/// The sweeps with friction that a large island gets at first, and again whenever a few rows have been added.
const SWEEPS_WITH_FRICTION: usize = 20;
const LATER_SWEEPS_WITH_FRICTION: usize = 4;
const MOST_SWEEPS: usize = 600;
/// Sweeps slow down as the ratio of the masses grows.
const WIDE_RATIO: f64 = 8.0;
/// Past this ratio, a large island is solved more finely, which costs many more sweeps.
const EXTREME_RATIO: f64 = 100.0;
/// The share of the usual error to which it is solved then.
const FINER_ERROR: f64 = 0.05;
/// Up to this many rows, Newton's method takes over even if the sweeps' answer would not overlap too much.
const MOST_ROWS_TO_REFINE: usize = 500;

/// One contact. Nothing spins, so its normal and its friction do not affect each other's speeds.
#[derive(Clone, Copy)]
pub struct Row {
    /// The two bodies. The normal points toward the first.
    pub first: u32,
    pub second: u32,
    pub normal: DVec2,
    /// The least speed at which they may part.
    pub least: f64,
    /// The relative speed along `normal.perp()` that friction aims for.
    pub slip: f64,
    pub friction: f64,
    /// The impulse that friction can have even with no push.
    pub hold: f64,
    /// An answer in which they part more slowly than this will not do.
    pub accepted: f64,
    /// The impulse along the normal.
    pub push: f64,
    /// The impulse of friction.
    pub grip: f64,
    /// The caller's name for it.
    pub pair: usize,
    /// The sum of both bodies' eases, and its inverse.
    pub(super) ease: f64,
    pub(super) mass: f64,
    /// The push that limits its friction in a round of Newton's method.
    pub(super) load: f64,
    /// The conjugate direction of `push` and `grip`.
    pub(super) direction: DVec2,
}

impl Row {
    pub const NO_PAIR: usize = usize::MAX;

    pub fn new(first: u32, second: u32, normal: DVec2, pair: usize) -> Self {
        Self {
            first,
            second,
            normal,
            least: 0.0,
            slip: 0.0,
            friction: 0.0,
            hold: 0.0,
            accepted: 0.0,
            push: 0.0,
            grip: 0.0,
            pair,
            ease: 0.0,
            mass: 0.0,
            load: 0.0,
            direction: DVec2::ZERO,
        }
    }

    /// The impulse on the first body, for a push and a grip.
    #[inline]
    pub fn impulse(&self, push: f64, grip: f64) -> DVec2 {
        self.normal * push + self.normal.perp() * grip
    }
}

#[derive(Clone, Copy)]
pub struct Particle {
    pub velocity: DVec2,
    /// The inverse of its mass. It is zero for a wall.
    pub ease: f64,
}

#[inline]
pub fn apply(bodies: &mut [Particle], row: &Row, impulse: DVec2) {
    let first = &mut bodies[row.first as usize];
    first.velocity += impulse * first.ease;
    let second = &mut bodies[row.second as usize];
    second.velocity -= impulse * second.ease;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Exact,
    /// Until every row accepts the answer, and a sweep changes no speed by more than `error`.
    Enough {
        error: f64,
    },
}

/// The bodies that can move must be added first.
#[derive(Default)]
pub struct Solver {
    bodies: Vec<Particle>,
    /// Each body's velocity before any row acted on it.
    free: Vec<DVec2>,
    previous: Vec<DVec2>,
    pushes: Vec<Push>,
    /// Each row's push and grip before the sweeps.
    guesses: Vec<[f64; 2]>,
    pub rows: Vec<Row>,
    /// Whether it has been solved since it was cleared.
    has_answer: bool,
    /// Whether the last answer is the best there is, even though it may leave rows that cannot hold.
    pub is_exact: bool,
}

impl Solver {
    pub fn clear(&mut self) {
        self.bodies.clear();
        self.free.clear();
        self.rows.clear();
        self.has_answer = false;
    }

    pub fn add_body(&mut self, velocity: DVec2, ease: f64) -> u32 {
        self.bodies.push(Particle { velocity, ease });
        self.free.push(velocity);
        self.bodies.len() as u32 - 1
    }

    /// The row's impulses act at once, as a first guess.
    #[inline]
    pub fn add_row(&mut self, mut row: Row) {
        row.ease = self.bodies[row.first as usize].ease + self.bodies[row.second as usize].ease;
        row.mass = 1.0 / row.ease;
        apply(&mut self.bodies, &row, row.impulse(row.push, row.grip));
        self.rows.push(row);
    }

    /// Shares a change between two bodies by their masses, before any row is added. With no second, the first takes it all.
    pub fn change_relative_velocity(&mut self, first: u32, second: Option<u32>, change: DVec2) {
        let ease_of = |body: u32| self.bodies[body as usize].ease;
        let impulse = change / (ease_of(first) + second.map_or(0.0, ease_of));
        for (body, impulse) in [(Some(first), impulse), (second, -impulse)] {
            if let Some(body) = body {
                let particle = &mut self.bodies[body as usize];
                particle.velocity += impulse * particle.ease;
                self.free[body as usize] = particle.velocity;
            }
        }
    }

    #[inline]
    pub fn velocity(&self, body: u32) -> DVec2 {
        self.bodies[body as usize].velocity
    }

    pub fn parting(&self, row: &Row) -> f64 {
        (self.velocity(row.first) - self.velocity(row.second)).dot(row.normal)
    }

    /// Says whether the answer is accepted by every row. `tolerance` is the error in an exact answer's speeds.
    pub fn solve(&mut self, effort: Effort, tolerance: f64) -> bool {
        self.is_exact = false;
        let has_friction = self.rows.iter().any(|row| row.friction > 0.0 || row.hold > 0.0);
        let mass_ratio = self.mass_ratio();
        let friction_sweeps = if self.has_answer { LATER_SWEEPS_WITH_FRICTION } else { SWEEPS_WITH_FRICTION };
        self.has_answer = true;
        let movable = self.bodies.partition_point(|body| body.ease > 0.0);
        let is_thorough = effort == Effort::Exact && movable <= MOST_BODIES_IF_THOROUGH;
        let is_solved = match effort {
            Effort::Exact if is_thorough => self.relax_rows_or_undo(tolerance),
            Effort::Exact => self.relax_rows(1..=EXACT_SWEEPS, tolerance),
            // A heavy body that is badly held by light ones changes its speed by little in each sweep. Stopping at
            // the usual error, or leaving friction as it is, would let the last sample's forces go on driving it.
            Effort::Enough { error } if mass_ratio > EXTREME_RATIO => {
                self.relax_rows(3..=MOST_SWEEPS, FINER_ERROR * error)
            }
            // Friction can keep a large island from ever converging, so from some point on it is left as it is.
            Effort::Enough { error } => {
                (has_friction && self.relax_rows(3..=friction_sweeps, error)) || self.relax_pushes(error)
            }
        };
        if is_solved {
            return true;
        }
        let is_affordable = mass_ratio > EXTREME_RATIO && self.rows.len() <= MOST_ROWS_TO_REFINE;
        let is_stiff = mass_ratio > WIDE_RATIO || self.has_walls_in_relative_motion();
        if effort == Effort::Exact || is_affordable || (is_stiff && !self.is_accepted()) {
            self.is_exact =
                newton::solve(&mut self.bodies, &self.free, &mut self.rows, is_thorough, tolerance);
        }
        self.is_accepted()
    }

    fn is_accepted(&self) -> bool {
        self.rows.iter().all(|row| self.parting(row) >= row.accepted)
    }

    /// The mass of the heaviest body that can move, over that of the lightest.
    fn mass_ratio(&self) -> f64 {
        let movable = || self.bodies.iter().take_while(|body| body.ease > 0.0);
        let lightest = movable().map(|body| body.ease).fold(0.0, f64::max);
        let heaviest = movable().map(|body| body.ease).fold(f64::INFINITY, f64::min);
        lightest / heaviest
    }

    /// Such walls may leave no room, and then sweeps never converge.
    fn has_walls_in_relative_motion(&self) -> bool {
        let fixed = &self.bodies[self.bodies.partition_point(|body| body.ease > 0.0)..];
        fixed.iter().any(|body| body.velocity != fixed[0].velocity)
    }

    /// Sweeps for an exact answer, and keeps no impulses that fall short of it. Those depend on the order of the rows
    /// and on rounding. Friction can allow several answers, so they would choose which one Newton's method finds.
    fn relax_rows_or_undo(&mut self, tolerance: f64) -> bool {
        self.guesses.clear();
        self.guesses.extend(self.rows.iter().map(|row| [row.push, row.grip]));
        let is_solved = self.relax_rows(1..=EXACT_SWEEPS, tolerance);
        if !is_solved {
            for (row, &[push, grip]) in self.rows.iter_mut().zip(&self.guesses) {
                apply(&mut self.bodies, row, row.impulse(push - row.push, grip - row.grip));
                row.push = push;
                row.grip = grip;
            }
        }
        is_solved
    }

    /// Sweeps until no row changes its speeds by more than `error`, and all accept the answer.
    fn relax_rows(&mut self, sweeps: RangeInclusive<usize>, error: f64) -> bool {
        converge(&mut self.bodies, &mut self.previous, &mut self.rows, sweeps, error)
    }

    /// The same, but leaves friction as it is.
    fn relax_pushes(&mut self, error: f64) -> bool {
        self.pushes.clear();
        self.pushes.extend(self.rows.iter().map(Push::of));
        let is_solved =
            converge(&mut self.bodies, &mut self.previous, &mut self.pushes, 2..=MOST_SWEEPS, error);
        for (row, push) in self.rows.iter_mut().zip(&self.pushes) {
            row.push = push.push;
        }
        is_solved
    }

    /// Adds the multiple of a guess at the pushes that does the most good. A poor guess therefore does no harm.
    pub fn start_from(&mut self, guess: impl Fn(&Row) -> f64) {
        let mut effects: Vec<_> =
            self.bodies.iter().map(|body| Particle { velocity: DVec2::ZERO, ..*body }).collect();
        let mut gain = 0.0;
        for row in &self.rows {
            gain += guess(row) * (row.least - self.parting(row));
            apply(&mut effects, row, row.normal * guess(row));
        }
        let movable = effects.iter().filter(|effect| effect.ease > 0.0);
        let cost: f64 = movable.map(|effect| effect.velocity.length_squared() / effect.ease).sum();
        if gain <= 0.0 || cost <= 0.0 {
            return;
        }
        let multiple = (gain / cost).min(2.0);
        for row in &mut self.rows {
            row.push += multiple * guess(row);
        }
        for (body, effect) in self.bodies.iter_mut().zip(effects) {
            body.velocity += effect.velocity * multiple;
        }
    }

    /// For an answer that is not accepted: gives walls the last word, so that the error lies between bodies.
    pub fn keep_out_of_walls(&mut self) {
        for _ in 0..4 {
            for row in &mut self.rows {
                let Particle { velocity, ease } = self.bodies[row.second as usize];
                let parting = (self.bodies[row.first as usize].velocity - velocity).dot(row.normal);
                if ease == 0.0 && parting < row.accepted {
                    let push = (row.accepted - parting) * row.mass;
                    row.push += push;
                    apply(&mut self.bodies, row, row.normal * push);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use desk_core::Random;

    use super::*;

    /// A wall, and rows of bodies above it that each lean on two below, with no friction.
    fn heap(seed: u64) -> Solver {
        let mut random = Random::new(seed);
        let width = random.draw(2..9);
        let bodies = width * random.draw(2..9);
        let mut solver = Solver::default();
        for _ in 0..bodies {
            let velocity = DVec2::new(random.draw(-1.0..1.0), random.draw(-2.0..1.0));
            solver.add_body(velocity, random.draw(0.3..2.0));
        }
        let wall = solver.add_body(DVec2::ZERO, 0.0);
        for body in 0..bodies {
            for (back, lean) in [(width, 0.5), (width - 1, -0.5)] {
                let normal = DVec2::new(lean + random.draw(-0.2..0.2), 1.0).normalize();
                let mut row = Row::new(body, body.checked_sub(back).unwrap_or(wall), normal, 0);
                row.least = random.draw(-0.1..0.0);
                row.accepted = row.least - 1e-9;
                solver.add_row(row);
            }
        }
        solver
    }

    #[test]
    fn both_kinds_of_sweep_and_newtons_method_find_the_same_velocities() {
        for seed in 0..50 {
            let [mut whole, mut packed, mut direct] = [seed; 3].map(heap);
            assert!(whole.relax_rows(1..=MOST_SWEEPS, 1e-10), "seed {seed}");
            assert!(packed.relax_pushes(1e-10), "seed {seed}");
            let is_exact = newton::solve(&mut direct.bodies, &direct.free, &mut direct.rows, false, 1e-10);
            assert!(is_exact, "seed {seed}");
            assert!(direct.rows.iter().any(|row| row.push > 0.0), "seed {seed} exercised nothing");
            for body in 0..direct.bodies.len() as u32 {
                for swept in [&whole, &packed] {
                    assert!(swept.velocity(body).distance(direct.velocity(body)) < 1e-6, "seed {seed}");
                }
            }
            for (ours, theirs) in packed.rows.iter().zip(&whole.rows) {
                assert!((ours.push - theirs.push).abs() < 1e-6, "seed {seed}");
            }
        }
    }
}
