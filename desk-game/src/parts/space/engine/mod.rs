//! The event loop of a space.
//!
//! Invariant: each disc has a *lease*, a box in the index that holds it until some time, and one planned
//! event: the earliest that it could find among the boxes that overlap its own. Whichever of two things
//! changed last has looked at the other, so no contact is missed. A plan names the version of the path
//! that it counted on, and is only made again if that has changed by its time.

mod contact;
mod discs;
mod predict;
mod rest;
mod state;
mod walls;
mod zones;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize};
use state::Plan;
pub(super) use state::{Barrier, Mode, Mover, State};

use super::index::{Index, Key};
use super::schedule::Schedule;
use super::{Contact, Entered, Left, Rested};
use desk_core::{Id, Time};

/// A message on its way out.
#[derive(Clone, Copy)]
pub(super) enum Notice {
    /// The cause of those that follow.
    Because(desk_core::Cause),
    Contact(Contact),
    Entered(Entered),
    Left(Left),
    Pinned(glam::DVec2),
    Rested(Rested),
}

/// Only `state` is saved. The rest follows from it, and no result depends on its layout.
#[derive(Clone, Default, Serialize)]
#[serde(transparent)]
pub(super) struct Engine {
    pub state: State,
    #[serde(skip)]
    pub index: Index,
    #[serde(skip)]
    pub disc_of: FxHashMap<Id, u32>,
    #[serde(skip)]
    pub wall_of: FxHashMap<Id, u32>,
    #[serde(skip)]
    zone_of: FxHashMap<Id, u32>,
    #[serde(skip)]
    disc_times: Schedule,
    #[serde(skip)]
    wall_times: Schedule,
    /// The order in hand.
    #[serde(skip)]
    pub cause: Option<desk_core::Cause>,
    #[serde(skip)]
    found: Vec<Key>,
    #[serde(skip)]
    pub notices: Vec<(Id, Notice)>,
}

impl<'de> Deserialize<'de> for Engine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut engine = Self { state: State::deserialize(deserializer)?, ..Self::default() };
        let state = &engine.state;
        let discs: Vec<_> = state.discs.iter().map(|(number, _)| number).collect();
        let walls: Vec<_> = state.walls.iter().map(|(number, _)| number).collect();
        let zones: Vec<_> = state.zones.iter().map(|(number, _)| number).collect();
        discs.into_iter().for_each(|disc| engine.index_disc(disc));
        walls.into_iter().for_each(|wall| engine.index_wall(wall));
        zones.into_iter().for_each(|zone| engine.index_zone(zone));
        Ok(engine)
    }
}

impl Engine {
    /// When it next has work, given that the time is `now`.
    #[inline]
    pub fn next(&self, now: Time) -> Time {
        if self.state.dirty.is_empty() {
            self.disc_times.first().0.min(self.wall_times.first().0)
        } else {
            now
        }
    }

    /// Handles all that is due.
    pub fn run(&mut self, now: Time, pool: &desk_core::Pool) {
        while let (time, wall) = self.wall_times.first()
            && time <= now
        {
            self.end_leg(wall, now);
        }
        loop {
            self.plan_dirty(now, pool);
            match self.disc_times.first() {
                (time, disc) if time <= now => self.happen(disc, now),
                _ => return,
            }
        }
    }

    fn happen(&mut self, disc: u32, now: Time) {
        let discs = &mut self.state.discs;
        if let Plan::Disc { other, version } = discs[disc].plan
            && discs[other].version == version
        {
            let later =
                [disc, other].into_iter().filter_map(|disc| discs[disc].cause).max_by_key(|cause| cause.0);
            (discs[disc].cause, discs[other].cause) = (later, later);
        }
        let (State { discs, walls, zones, .. }, told) = (&self.state, self.notices.len());
        match discs[disc].plan {
            Plan::Disc { other, version }
                if discs.get(other).is_some_and(|other| other.version == version) =>
            {
                self.meet_disc(disc, other, now)
            }
            Plan::Face { wall, face, version }
                if walls.get(wall).is_some_and(|wall| wall.version == version) =>
            {
                self.meet_face(disc, wall, face, now)
            }
            Plan::Cross { zone, version } if zones.get(zone).is_some_and(|zone| zone.version == version) => {
                self.cross(disc, zone)
            }
            Plan::ModeEnd => self.end_mode(disc, now),
            Plan::WindowEnd => _ = self.end_window(disc, now),
            Plan::Stray => self.stray(disc, now),
            _ => {}
        }
        if self.notices.len() > told
            && let Mover { owner, cause: Some((_, cause)), .. } = self.state.discs[disc]
        {
            self.notices.insert(told, (owner, Notice::Because(cause)));
        }
        self.mark(disc);
    }
}
