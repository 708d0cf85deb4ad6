//! The event loop of a space.
//!
//! Invariant: each body has a *lease*, a box in the index that holds it until some time, and one planned
//! event: the earliest that it could find among the boxes that overlap its own. Whichever of two things
//! changed last has looked at the other, so no contact is missed. A plan names the version of the path
//! that it counted on, and is made again if that version has changed by its time.
//!
//! `predict` makes the plans, and `contact` resolves a contact when its time comes. A contact that lasts goes
//! to `slide` or `walk` if it is with walls alone, and otherwise to `island`. `turns` bounds the work in one instant.

mod bodies;
mod cast;
mod contact;
mod crowd;
mod gait;
mod giants;
mod island;
mod passing;
mod predict;
mod rules;
mod shortcuts;
mod slide;
pub mod state;
mod touch;
mod turns;
mod walk;
mod walls;
mod zones;

use desk_core::{Cause, Id, Pool, Time};
use glam::DVec2;
use rustc_hash::FxHashMap;

pub use cast::Strike;
use giants::Giants;
use shortcuts::Shortcuts;
use state::{Plan, State};
use turns::Turns;
pub use walk::jumping;
pub use walls::Leg;

use super::geometry::Path;
use super::tables::{Index, Key, Owners, Schedule, Sweep};
use super::{Contact, Entered, Ground, Left};

/// A message on its way out. Velocities are by the world's clock.
#[derive(Clone, Copy)]
pub enum Notice {
    /// The cause of the notices that follow.
    Because(Cause),
    /// For both sides. `contact` is as `body` sees it.
    Contact {
        owner: Id,
        body: u32,
        other: Key,
        contact: Contact,
    },
    Entered(Entered),
    Left(Left),
    Pinned {
        owner: Id,
        lost: DVec2,
    },
    Rested {
        owner: Id,
        at: DVec2,
    },
    Landed {
        owner: Id,
        ground: Ground,
    },
    LeftGround {
        owner: Id,
    },
}

/// Only `state` is saved. The rest follows from it, and no result depends on its layout.
#[derive(Clone, Default)]
pub struct Engine {
    pub state: State,
    pub index: Index,
    pub body_of: Owners,
    pub wall_of: FxHashMap<Id, u32>,
    /// By its owner, and whether it is a sensor.
    zone_of: FxHashMap<(Id, bool), u32>,
    body_times: Schedule,
    wall_times: Schedule,
    giants: Giants,
    shortcuts: Shortcuts,
    forecast: bodies::Forecast,
    /// The order that is being carried out.
    pub cause: Option<Cause>,
    pub notices: Vec<Notice>,
    /// How many neighbours have been looked at since the engine was made. No result depends on it.
    pub pairs_examined: u64,
    /// Memory that is used again: for searches of the index, for sweeps and for samples.
    found: Vec<Key>,
    sweep: Sweep,
    island: island::Memory,
}

impl Engine {
    /// Builds all that follows from `state`.
    pub fn from_state(state: State) -> Self {
        let mut engine = Self { state, ..Self::default() };
        for body in engine.state.bodies.numbers() {
            engine.index_body(body);
        }
        for wall in engine.state.walls.numbers() {
            engine.index_wall(wall);
        }
        for zone in engine.state.zones.numbers() {
            engine.index_zone(zone);
        }
        engine
    }

    /// Starts every body afresh from where it is, for a state that has its meaning but not its tuning.
    pub fn rebuild(&mut self, now: Time) {
        for number in self.state.bodies.numbers() {
            let body = &self.state.bodies[number];
            let mode = body.mode;
            let Path { at, velocity, .. } = body.path.from(now);
            let velocity = velocity + body.deferred;
            self.move_to(number, at, now);
            if mode.is_in_island() {
                self.join_island(number, velocity, now);
            }
        }
    }

    /// When it next has work, given that the time is `now`.
    #[inline]
    pub fn next(&self, now: Time) -> Time {
        if self.state.dirty.is_empty() && self.state.to_sample.is_empty() {
            self.body_times.next().min(self.wall_times.next())
        } else {
            now
        }
    }

    /// Handles all that is due. Islands that ask for a sample get it last, once the instant's bounces are over.
    pub fn run(&mut self, now: Time, pool: &Pool) {
        self.run_within(Turns::new(&self.state), now, pool);
    }

    fn run_within(&mut self, mut turns: Turns, now: Time, pool: &Pool) {
        while let Some(wall) = self.wall_times.due(now) {
            self.end_leg(wall, now);
        }
        loop {
            self.plan_dirty(now, pool);
            if let Some(body) = self.body_times.due(now) {
                self.with_cause_of(body, |engine| engine.happen(body, &mut turns, now));
            } else if let Some(body) = self.state.to_sample.pop() {
                if self.state.bodies.get(body).is_some_and(|body| body.wants_sample) {
                    self.with_cause_of(body, |engine| {
                        if engine.take_turn(&mut turns, body, None, now) {
                            engine.sample(body, now);
                        }
                    });
                }
            } else {
                return self.report_footing();
            }
        }
    }

    /// Lays whatever `work` has to tell to the last order that affected `body`.
    #[inline]
    fn with_cause_of(&mut self, body: u32, work: impl FnOnce(&mut Self)) {
        let earlier = self.notices.len();
        work(self);
        if self.notices.len() > earlier
            && let Some((_, cause)) = self.state.bodies[body].cause
        {
            self.notices.insert(earlier, Notice::Because(cause));
        }
    }

    fn happen(&mut self, number: u32, turns: &mut Turns, now: Time) {
        let State { bodies, walls, .. } = &self.state;
        let body = &bodies[number];
        if body.looks.first().is_some_and(|look| look.time <= now) {
            return self.take_look(number, now);
        }
        let plan = body.plan;
        let is_turn = match plan {
            Plan::Body { other, version } => bodies.get(other).is_some_and(|other| other.version == version),
            Plan::Face { wall, version, .. } => walls.get(wall).is_some_and(|wall| wall.version == version),
            Plan::ModeEnd => true,
            Plan::Renew => false,
        };
        self.mark(number);
        let other = if let Plan::Body { other, .. } = plan { Some(other) } else { None };
        if !is_turn || !self.take_turn(turns, number, other, now) {
            return;
        }
        match plan {
            Plan::Body { other, .. } => self.meet_body(number, other, now),
            Plan::Face { wall, face, .. } => self.meet_face(number, wall, face, now),
            Plan::ModeEnd => self.end_mode(number, now),
            Plan::Renew => {}
        }
    }
}
