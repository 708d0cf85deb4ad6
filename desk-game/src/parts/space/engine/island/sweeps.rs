//! Projected Gauss-Seidel, which relaxes one contact after another.
//!
//! Between sweeps the impulses go further along a conjugate direction, so that a pile needs about as many sweeps as it
//! is deep, and not the square of that.

use std::ops::RangeInclusive;

use glam::DVec2;

use super::solver::{Particle, Row, apply};

/// Neighbouring rows share bodies, so each would wait for the one before. Taking this many parts of the list in turn
/// gives the processor several to work on at once.
const PARTS: usize = 4;

/// What relaxing one row changed.
pub struct Correction {
    energy: f64,
    /// The square of the change in its speeds.
    squared_speed: f64,
}

pub trait Relax {
    /// Takes a `share` of the conjugate direction, whose effect on the bodies has been applied already. Then makes
    /// this row hold, whatever that does to the others.
    fn relax(&mut self, bodies: &mut [Particle], share: f64) -> Correction;

    fn accepts(&self, bodies: &[Particle]) -> bool;
}

/// `f64::max` without its care for NaN, which costs several instructions.
#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Relax for Row {
    #[inline(always)]
    fn relax(&mut self, bodies: &mut [Particle], share: f64) -> Correction {
        let step = self.direction * share;
        let velocity = bodies[self.first as usize].velocity - bodies[self.second as usize].velocity;
        let old = DVec2::new(self.push, self.grip) + step;
        self.push = greater(old.x + self.mass * (self.least - velocity.dot(self.normal)), 0.0);
        let most = self.friction * self.push + self.hold;
        let wanted = old.y + self.mass * (self.slip - velocity.dot(self.normal.perp()));
        self.grip = greater(-most, -greater(-most, -wanted));

        let change = DVec2::new(self.push, self.grip) - old;
        self.direction = step + change;
        apply(bodies, self, self.impulse(change.x, change.y));
        let energy = change.length_squared() * self.ease;
        Correction { energy, squared_speed: energy * self.ease }
    }

    #[inline]
    fn accepts(&self, bodies: &[Particle]) -> bool {
        let velocity = bodies[self.first as usize].velocity - bodies[self.second as usize].velocity;
        velocity.dot(self.normal) >= self.accepted
    }
}

/// The part of a [`Row`] that acts along its normal. Most sweeps of a large island need no more.
pub struct Push {
    first: u32,
    second: u32,
    normal: DVec2,
    least: f64,
    mass: f64,
    pub push: f64,
    direction: f64,
    accepted: f64,
}

impl Push {
    #[inline]
    pub fn of(row: &Row) -> Self {
        let Row { first, second, normal, least, mass, push, accepted, .. } = *row;
        Self { first, second, normal, least, mass, push, direction: 0.0, accepted }
    }
}

impl Relax for Push {
    #[inline(always)]
    fn relax(&mut self, bodies: &mut [Particle], share: f64) -> Correction {
        let step = self.direction * share;
        let first = bodies[self.first as usize];
        let second = bodies[self.second as usize];
        let old = self.push + step;
        let shortfall = self.least - (first.velocity - second.velocity).dot(self.normal);
        let change = greater(self.mass * shortfall, -old);
        self.push = old + change;
        self.direction = step + change;

        bodies[self.first as usize].velocity = first.velocity + self.normal * first.ease * change;
        bodies[self.second as usize].velocity = second.velocity - self.normal * second.ease * change;
        let speed = change * (first.ease + second.ease);
        Correction { energy: change * speed, squared_speed: speed * speed }
    }

    #[inline]
    fn accepts(&self, bodies: &[Particle]) -> bool {
        let velocity = bodies[self.first as usize].velocity - bodies[self.second as usize].velocity;
        velocity.dot(self.normal) >= self.accepted
    }
}

/// Sweeps until no row changes its speeds by more than `error`, and all accept the answer. Says whether the most
/// sweeps that are allowed were enough. `previous` is only memory to work in.
pub fn converge(
    bodies: &mut [Particle],
    previous: &mut Vec<DVec2>,
    rows: &mut [impl Relax],
    sweeps: RangeInclusive<usize>,
    error: f64,
) -> bool {
    // Each body's velocity after the last sweep. The conjugate direction leads from there to its present one.
    previous.clear();
    previous.extend(bodies.iter().map(|body| body.velocity));
    let mut last_energy = 0.0;
    let mut share = 0.0;
    for count in 1..=*sweeps.end() {
        for (body, previous) in bodies.iter_mut().zip(&mut *previous) {
            let step = (body.velocity - *previous) * share;
            *previous = body.velocity;
            body.velocity += step;
        }
        let Correction { energy, squared_speed } = sweep(bodies, rows, share);
        let is_settled = energy == 0.0 || (count >= *sweeps.start() && squared_speed <= error * error);
        if is_settled && rows.iter().all(|row| row.accepts(bodies)) {
            return true;
        }
        // A share of zero starts a new direction.
        share = if energy < last_energy { energy / last_energy } else { 0.0 };
        last_energy = energy;
    }
    false
}

/// Gives the sum of the rows' energies, and the greatest change of speed.
#[inline(never)]
fn sweep(bodies: &mut [Particle], rows: &mut [impl Relax], share: f64) -> Correction {
    let mut total = Correction { energy: 0.0, squared_speed: 0.0 };
    let length = rows.len().div_ceil(PARTS);
    for first in 0..length {
        let mut place = first;
        while let Some(row) = rows.get_mut(place) {
            let correction = row.relax(bodies, share);
            total.energy += correction.energy;
            total.squared_speed = greater(total.squared_speed, correction.squared_speed);
            place += length;
        }
    }
    total
}
