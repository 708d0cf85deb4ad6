//! Solves contacts directly, at any ratio of masses: Newton's method on an augmented Lagrangian.
//!
//! Each row is a very stiff spring that acts on speeds, preloaded with the row's last impulse. The velocities
//! that balance those springs minimise a convex, piecewise quadratic energy. The springs' impulses are then the
//! next preloads, and set the next limits of friction. A few such rounds take the springs' give out of the answer.
//! If the rows cannot all hold, the answer shares out the shortfall among those that conflict.

use desk_core::math;
use glam::{DMat2, DVec2};

use super::cholesky::Envelope;
use super::solver::{Particle, Row};

/// A spring's stiffness, as a multiple of the island's mass.
const STIFFNESS: f64 = 1e4;
/// No body counts as lighter than this share of the island, or rounding would swamp it.
const LIGHTEST: f64 = 1e-10;
/// Most answers settle within this many rounds.
const PLAIN_ROUNDS: usize = 24;
/// Friction that is about to jam takes many more. The rounds after the plain ones are damped.
const THOROUGH_ROUNDS: usize = 300;
/// After this many steps in a row that are all within the tolerance, the balance has been found.
const MOST_IDLE_STEPS: usize = 4;
/// The bounds on how many Newton steps one answer may take.
const FEWEST_STEPS: usize = 50;
const MOST_STEPS: usize = 1000;
/// The multiplications that one answer may take. A larger problem is left to the sweeps.
const MOST_WORK: usize = 400_000_000;

/// Which parts of a row's springs are taut. The energy is one quadratic while this stays the same.
#[derive(Clone, Copy, PartialEq)]
struct Regime {
    pushes: bool,
    /// Zero while friction holds, or else the direction of its impulse.
    slips: i8,
}

struct Springs<'a> {
    rows: &'a [Row],
    stiffness: f64,
    masses: &'a [f64],
    free: &'a [DVec2],
    tolerance: f64,
}

fn relative(row: &Row, velocities: &[DVec2]) -> DVec2 {
    velocities[row.first as usize] - velocities[row.second as usize]
}

fn most_grip(row: &Row) -> f64 {
    row.friction * row.load + row.hold
}

/// How a row's load follows its push. More friction can mean less push, and then a load that followed at once would
/// swing for ever.
#[derive(Clone, Copy)]
struct Damper {
    share: f64,
    last_lag: f64,
}

impl Damper {
    const SLACK: Self = Self { share: 1.0, last_lag: 0.0 };

    /// The share of `lag` to make up. It shrinks whenever the load has overshot.
    fn share_of(&mut self, lag: f64) -> f64 {
        let has_overshot = lag * self.last_lag < 0.0;
        self.share = if has_overshot { 0.5 * self.share } else { math::min(1.2 * self.share, 1.0) };
        self.last_lag = lag;
        self.share
    }
}

impl Springs<'_> {
    /// The push and the grip that a row would have, if they had no limits.
    fn unlimited(&self, row: &Row, velocity: DVec2) -> DVec2 {
        let push = row.push + self.stiffness * (row.least - velocity.dot(row.normal));
        let grip = row.grip + self.stiffness * (row.slip - velocity.dot(row.normal.perp()));
        DVec2::new(push, grip)
    }

    fn limited(&self, row: &Row, velocity: DVec2) -> DVec2 {
        let impulses = self.unlimited(row, velocity);
        let grip = math::min(math::max(impulses.y, -most_grip(row)), most_grip(row));
        DVec2::new(math::max(impulses.x, 0.0), grip)
    }

    fn regime(&self, row: &Row, velocity: DVec2) -> Regime {
        let impulses = self.unlimited(row, velocity);
        let slips = match impulses.y {
            _ if most_grip(row) == 0.0 => 1,
            grip if grip.abs() <= most_grip(row) => 0,
            grip => grip.signum() as i8,
        };
        Regime { pushes: impulses.x > 0.0, slips }
    }

    /// The change in all velocities that would balance the springs if no regime changed.
    fn newton_step(&self, velocities: &[DVec2], matrix: &mut Envelope) -> Vec<DVec2> {
        let movable = self.masses.len();
        let mut imbalance = vec![DVec2::ZERO; velocities.len()];
        matrix.clear();
        for (body, &mass) in self.masses.iter().enumerate() {
            imbalance[body] = (self.free[body] - velocities[body]) * mass;
            matrix.add(body, body, DMat2::IDENTITY * mass);
        }
        for row in self.rows {
            let velocity = relative(row, velocities);
            let impulses = self.limited(row, velocity);
            let [first, second] = [row.first as usize, row.second as usize];
            imbalance[first] += row.impulse(impulses.x, impulses.y);
            imbalance[second] -= row.impulse(impulses.x, impulses.y);

            let regime = self.regime(row, velocity);
            let spring = |is_taut: bool, way: DVec2| {
                DMat2::from_cols(way * way.x, way * way.y) * if is_taut { self.stiffness } else { 0.0 }
            };
            let block = spring(regime.pushes, row.normal) + spring(regime.slips == 0, row.normal.perp());
            matrix.add(first, first, block);
            if second < movable {
                matrix.add(second, second, block);
                matrix.add(first, second, -block);
            }
        }
        matrix.solve(&mut imbalance[..movable], self.masses);
        imbalance[movable..].fill(DVec2::ZERO);
        imbalance
    }

    /// The energy's slope along `step`, after a share of that step.
    fn slope(&self, velocities: &[DVec2], step: &[DVec2], share: f64) -> f64 {
        let mut slope = 0.0;
        for (body, mass) in self.masses.iter().enumerate() {
            slope += mass * (velocities[body] + step[body] * share - self.free[body]).dot(step[body]);
        }
        for row in self.rows {
            let change = relative(row, step);
            let impulses = self.limited(row, relative(row, velocities) + change * share);
            slope -= row.impulse(impulses.x, impulses.y).dot(change);
        }
        slope
    }

    /// The share of `step`, up to all of it, that leaves the least energy. The slope is linear between the shares
    /// at which a regime changes, so the answer is exact.
    fn best_share(&self, velocities: &[DVec2], step: &[DVec2]) -> f64 {
        let mut bends = vec![0.0, 1.0];
        for row in self.rows {
            let start = self.unlimited(row, relative(row, velocities));
            let change = relative(row, step) * self.stiffness;
            let sideways = change.dot(row.normal.perp());
            let limit = most_grip(row);
            let shares = [
                start.x / change.dot(row.normal),
                (start.y - limit) / sideways,
                (start.y + limit) / sideways,
            ];
            bends.extend(shares.into_iter().filter(|share| 0.0 < *share && *share < 1.0));
        }
        bends.sort_by(f64::total_cmp);
        let uphill = bends.partition_point(|&share| self.slope(velocities, step, share) < 0.0);
        if uphill == 0 || uphill == bends.len() {
            return if uphill == 0 { 0.0 } else { 1.0 };
        }
        let [low, high] = [bends[uphill - 1], bends[uphill]];
        let [falling, rising] = [low, high].map(|share| self.slope(velocities, step, share));
        math::min(math::max(low + (high - low) * falling / (falling - rising), low), high)
    }

    /// Says whether it found the balance within the `steps` that are left.
    fn balance(&self, velocities: &mut [DVec2], matrix: &mut Envelope, steps: &mut usize) -> bool {
        let mut idle_steps = 0;
        while *steps > 0 {
            *steps -= 1;
            let step = self.newton_step(velocities, matrix);
            let keeps_regime = |row: &Row| {
                let velocity = relative(row, velocities);
                self.regime(row, velocity) == self.regime(row, velocity + relative(row, &step))
            };
            let is_last = self.rows.iter().all(keeps_regime);
            let share = if is_last { 1.0 } else { self.best_share(velocities, &step) };
            let mut has_moved = false;
            for (velocity, change) in velocities.iter_mut().zip(&step) {
                let new = *velocity + *change * share;
                has_moved |= new != *velocity;
                *velocity = new;
            }
            // A balance that lies just where a regime changes is stepped over, back and forth.
            let is_idle = step.iter().all(|change| change.abs().max_element() * share <= self.tolerance);
            idle_steps = if is_idle { idle_steps + 1 } else { 0 };
            if is_last || !has_moved || idle_steps == MOST_IDLE_STEPS {
                return true;
            }
        }
        false
    }
}

/// Improves the velocities and impulses. Says whether they are now the best there are. A thorough answer waits for
/// friction to settle, however slowly it does.
pub fn solve(
    bodies: &mut [Particle],
    free: &[DVec2],
    rows: &mut [Row],
    is_thorough: bool,
    tolerance: f64,
) -> bool {
    let movable = bodies.partition_point(|body| body.ease > 0.0);
    let total: f64 = bodies[..movable].iter().map(|body| 1.0 / body.ease).sum();
    let masses: Vec<_> =
        bodies[..movable].iter().map(|body| (1.0 / body.ease).max(LIGHTEST * total)).collect();
    let couples = rows.iter().map(|row| [row.first as usize, row.second as usize]);
    let Some(mut matrix) = Envelope::new(movable, couples, MOST_WORK / FEWEST_STEPS) else { return false };
    let mut steps = (MOST_WORK / matrix.work()).min(MOST_STEPS);

    let mut velocities: Vec<_> = bodies.iter().map(|body| body.velocity).collect();
    let mut has_balanced = false;
    let mut last_change = f64::INFINITY;
    let mut dampers = vec![Damper::SLACK; rows.len()];
    for row in rows.iter_mut() {
        row.load = row.push;
    }
    let most_rounds = if is_thorough { THOROUGH_ROUNDS } else { PLAIN_ROUNDS };
    for round in 0..most_rounds {
        let springs = Springs { rows, stiffness: STIFFNESS * total, masses: &masses, free, tolerance };
        let before = velocities.clone();
        if !springs.balance(&mut velocities, &mut matrix, &mut steps) {
            break;
        }
        has_balanced = true;
        let impulses: Vec<_> =
            rows.iter().map(|row| springs.limited(row, relative(row, &velocities))).collect();
        let mut keeps_limits = true;
        // The most speed that the new limits can give or take. Friction may still be growing while nothing moves yet.
        let mut drift = 0.0;
        for ((row, impulses), damper) in rows.iter_mut().zip(impulses).zip(&mut dampers) {
            let old_limit = most_grip(row);
            row.push = impulses.x;
            row.grip = impulses.y;
            let lag = row.push - row.load;
            row.load = row.push;
            let is_held = row.grip.abs() < old_limit.min(most_grip(row));
            let shift = (most_grip(row) - old_limit).abs();
            if !is_held && shift > 1e-6 * old_limit {
                keeps_limits = false;
                drift = math::max(drift, shift * row.ease);
            }
            if round >= PLAIN_ROUNDS {
                row.load -= (1.0 - damper.share_of(lag)) * lag;
            }
        }
        let change = before.iter().zip(&velocities).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        let unrest = if is_thorough { change.max(drift) } else { change };
        let is_only_noise = change >= last_change && unrest <= 1e4 * tolerance;
        if (change <= tolerance && keeps_limits) || is_only_noise {
            break;
        }
        last_change = change;
    }
    if velocities.iter().all(|velocity| velocity.is_finite()) {
        for (body, velocity) in bodies.iter_mut().zip(velocities) {
            body.velocity = velocity;
        }
    }
    has_balanced
}
