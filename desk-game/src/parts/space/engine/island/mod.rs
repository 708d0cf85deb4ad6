//! Bodies that press on each other, or into a corner, are sampled together as an island.
//!
//! A sample has two stages. The *impact* stage changes velocities at once, so that no contact closes. The
//! *force* stage finds the constant forces that keep it so until the next sample. Each body therefore gets an
//! ordinary closed-form path, which is exact wherever the true forces are constant.
//!
//! A small island is [`Exact`](super::state::Sampling::Exact): only what touches is solved, and each new contact
//! comes at its exact time and brings the next sample forward. That would cost too much in a large island, or
//! in one that rattles, so these are [`Covered`](super::state::Sampling::Covered): all that can touch before the
//! next sample is solved ahead of time. `between` deals with what hits them meanwhile.
//!
//! Invariant: every impulse acts equally and oppositely on two things, so momentum is kept even where the solver
//! stops short of the exact answer.
//!
//! The steps of a sample are in `gather` (with `large`), `stages` and `finish`.

mod between;
mod cholesky;
mod finish;
mod gather;
mod large;
mod newton;
mod ordering;
mod solver;
mod stages;
mod sweeps;

use std::ops::Range;

use desk_core::Time;
use glam::DVec2;

use self::solver::Solver;
use super::Engine;
use super::state::State;
use super::touch::Touch;
use crate::parts::space::geometry::{Bounds, no_earlier, seconds};
use crate::parts::space::tables::Key;

/// A body in the island that is being sampled.
struct Member {
    number: u32,
    at: DVec2,
    /// Its velocity before the sample.
    before: DVec2,
    /// Its velocity after the impact stage.
    after: DVec2,
    /// What the force stage gives it.
    acceleration: DVec2,
    /// Its part of [`Island::near`].
    near: Range<usize>,
    /// The box in which its neighbours were sought.
    bounds: Bounds,
    /// Whether the solver has left one of its contacts out.
    is_uncovered: bool,
    /// Whether it is still in the island after the sample.
    stays: bool,
}

#[derive(Clone, Copy)]
enum Obstacle {
    /// By its place among the members.
    Member(u32),
    /// A wall, or a body that nothing can move.
    Fixed { velocity: DVec2 },
}

/// A member, and something that it touches or may touch before the next sample. The member holds their link.
struct Pair {
    member: u32,
    other: Obstacle,
    key: Key,
    gap: f64,
    /// Toward the member.
    normal: DVec2,
    /// The lesser size of the two.
    size: f64,
    /// For two discs, the sum of their radii.
    reach: Option<f64>,
    restitution: f64,
    friction: f64,
    was_linked: bool,
    /// Whether the solver takes it into account.
    is_row: bool,
    /// Whether the impact stage has pushed on it.
    is_struck: bool,
    /// Forces: first the last sample's, and then this one's.
    push: f64,
    grip: f64,
    /// As in a link.
    blow: f64,
}

/// One island, during its sample.
#[derive(Default)]
struct Island {
    is_covered: bool,
    /// Whether it is too large for an exact answer.
    is_large: bool,
    /// The least unit of speed among its members.
    unit: f64,
    /// The seconds until the next sample.
    step: f64,
    members: Vec<Member>,
    pairs: Vec<Pair>,
    near: Vec<Key>,
    /// For each body's number, its place among the members.
    places: Vec<Option<u32>>,
    touches: Vec<Touch>,
    solver: Solver,
}

/// Keeps an island's vectors from one sample to the next. It holds no state, so a copy is empty.
#[derive(Default)]
pub struct Memory(Option<Box<Island>>);

impl Clone for Memory {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl State {
    /// When an island that is sampled `now` is sampled next.
    fn next_sample(&self, now: Time) -> Time {
        no_earlier(now, 1.0 / self.island_hz)
    }
}

impl Engine {
    /// Samples the island of the body `seed`.
    pub(super) fn sample(&mut self, seed: u32, now: Time) {
        let mut island = self.island.0.take().unwrap_or_default();
        let until = self.state.next_sample(now);
        island.step = seconds(now, until).max(1e-9);
        self.state.samples += 1;
        let mut note = None;
        loop {
            if !self.gather_exact(&mut island, seed, now) {
                note = note.or_else(|| self.take_note(&island, now));
                self.gather_covered(&mut island, seed, note.as_ref(), now);
            }
            // Each crush takes one face out of the island, so this ends.
            match self.solve_impacts(&mut island) {
                Some(crushed) => self.crush(&island, crushed, now),
                None => break,
            }
        }
        self.solve_forces(&mut island);
        self.finish(&mut island, until, now);
        self.leave_note(&island, note, until);
        self.island.0 = Some(island);
    }

    /// A body that walls leave no room stops, and lets the wall that was closing on it go through.
    fn crush(&mut self, island: &Island, pair: usize, now: Time) {
        let pair = &island.pairs[pair];
        let member = &island.members[pair.member as usize];
        self.note_pin(member.number, member.before);
        self.join_island(member.number, DVec2::ZERO, now);
        self.begin_pass(member.number, pair.key, now);
    }
}
