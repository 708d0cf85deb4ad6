//! What a space holds, apart from how the engine deals with it. Things are named by their owners, or by their
//! places in these lists, and never by the engine's numbers.

use std::collections::BTreeSet;

use desk_core::{Id, Time};
use glam::DVec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::damaged;
use super::tuning::Tuning;
use crate::parts::space::describe::{Area, Filter, Material, Shape, Wall};
use crate::parts::space::engine::Engine;
use crate::parts::space::engine::state::{Barrier, Driver, Mode, Mover, State, Trigger};
use crate::parts::space::geometry::Path;
use crate::parts::space::object::Alarm;
use crate::parts::space::tables::Slab;
use crate::parts::space::{Ground, Space};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Space")]
pub struct Meaning {
    pub gravity: DVec2,
    pub exact: Option<u32>,
    pub island_hz: f64,
    pub contacts: u64,
    pub pins: u64,
    pub island_samples: u64,
    pub bodies: Vec<SavedBody>,
    pub walls: Vec<Barrier>,
    pub zones: Vec<SavedZone>,
    pub scenery: Vec<Wall>,
    pub alarm: Option<Alarm>,
}

/// The fields are those of a [`Mover`].
#[derive(Serialize, Deserialize)]
pub struct SavedBody {
    pub owner: Id,
    pub orders: u32,
    pub path: Path,
    pub deferred: DVec2,
    pub pull: DVec2,
    pub gravity: DVec2,
    pub pace: f64,
    pub shape: Shape,
    pub mass: f64,
    pub material: Material,
    pub filter: Filter,
    pub driver: Option<Driver>,
    pub standing: Standing,
    pub ground: Option<Ground>,
    pub is_resting: bool,
}

/// What holds a body. A wall is named by its place in the list.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Standing {
    Free,
    /// It is in lasting contact with something.
    Touching,
    Lodged {
        wall: u32,
    },
    Held {
        wall: Option<u32>,
        until: Time,
        then: DVec2,
    },
}

#[derive(Serialize, Deserialize)]
pub struct SavedZone {
    pub owner: Id,
    pub area: Area,
    pub is_sensor: bool,
    /// The owners of the bodies in it.
    pub holds: Vec<Id>,
}

impl SavedBody {
    /// `walls` are the numbers of the walls, in order.
    fn of(body: &Mover, walls: &[u32]) -> Self {
        let place_of = |wall: u32| walls.partition_point(|&number| number < wall) as u32;
        Self {
            owner: body.owner,
            orders: body.orders,
            path: body.path,
            deferred: body.deferred,
            pull: body.pull,
            gravity: body.gravity,
            pace: body.pace,
            shape: body.shape,
            mass: body.mass,
            material: body.material,
            filter: body.filter,
            driver: body.driver.as_deref().copied(),
            standing: match body.mode {
                Mode::Free => Standing::Free,
                Mode::Lodged { wall } => Standing::Lodged { wall: place_of(wall) },
                Mode::Held { wall, until, then } => Standing::Held { wall: wall.map(place_of), until, then },
                _ => Standing::Touching,
            },
            ground: body.ground,
            is_resting: body.is_resting,
        }
    }

    fn into_mover(self) -> Result<Mover, String> {
        let disc = self.shape.at(self.path.at).mass(self.mass).material(self.material);
        // A body can fly beyond the limits on what enters, so its motion need only be finite.
        self.shape.at(DVec2::ZERO).mass(self.mass).material(self.material).check()?;
        let vectors = [
            self.path.at,
            self.path.velocity,
            self.path.acceleration,
            self.deferred,
            self.pull,
            self.gravity,
        ];
        if !(vectors.iter().all(|vector| vector.is_finite()) && self.pace > 0.0) {
            return Err(damaged("a body's motion"));
        }
        Ok(Mover {
            orders: self.orders,
            path: self.path,
            deferred: self.deferred,
            pull: self.pull,
            gravity: self.gravity,
            pace: self.pace,
            is_paced: self.pace != 1.0,
            filter: self.filter,
            driver: self.driver.map(Box::new),
            mode: match self.standing {
                Standing::Free => Mode::Free,
                Standing::Touching => Mode::Joining,
                Standing::Lodged { wall } => Mode::Lodged { wall },
                Standing::Held { wall, until, then } => Mode::Held { wall, until, then },
            },
            ground: self.ground,
            is_resting: self.is_resting,
            ..Mover::new(self.owner, &disc, DVec2::ZERO, self.path.since)
        })
    }
}

impl Meaning {
    pub fn of(space: &Space) -> Self {
        let state = &space.engine.state;
        let wall_numbers = state.walls.numbers();
        let saved_zone = |trigger: &Trigger| SavedZone {
            owner: trigger.owner,
            area: trigger.area.clone(),
            is_sensor: trigger.is_sensor,
            holds: trigger.holds.iter().map(|&body| state.bodies[body].owner).collect(),
        };
        Self {
            gravity: state.gravity,
            exact: state.exact,
            island_hz: state.island_hz,
            contacts: state.contacts,
            pins: state.pins,
            island_samples: state.samples,
            bodies: state.bodies.iter().map(|(_, body)| SavedBody::of(body, &wall_numbers)).collect(),
            walls: state
                .walls
                .iter()
                .map(|(_, wall)| Barrier { nodes: Vec::new(), ..wall.clone() })
                .collect(),
            zones: state.zones.iter().map(|(_, trigger)| saved_zone(trigger)).collect(),
            scenery: space.scenery.clone(),
            alarm: space.alarm,
        }
    }

    /// With no tuning the space can be read, but its engine must be [rebuilt](Engine::rebuild) before it runs.
    pub fn into_space(self, tuning: Option<Tuning>) -> Result<Space, String> {
        let bodies = self.bodies.into_iter().map(SavedBody::into_mover).collect::<Result<_, _>>()?;
        let mut holds = Vec::new();
        let mut zones = Vec::new();
        for SavedZone { owner, area, is_sensor, holds: owners } in self.zones {
            area.check()?;
            zones.push(Trigger { owner, area, is_sensor, carrier: None, holds: BTreeSet::new(), node: 0 });
            holds.push(owners);
        }
        for barrier in &self.walls {
            barrier.wall.check()?;
        }

        let free = tuning.as_ref().map(|tuning| tuning.free.clone()).unwrap_or_default();
        let numbering = || damaged("the numbering of its parts");
        let mut state = State {
            gravity: self.gravity,
            exact: self.exact,
            island_hz: self.island_hz,
            contacts: self.contacts,
            pins: self.pins,
            samples: self.island_samples,
            bodies: Slab::restore(bodies, free.bodies).ok_or_else(numbering)?,
            walls: Slab::restore(self.walls, free.walls).ok_or_else(numbering)?,
            zones: Slab::restore(zones, free.zones).ok_or_else(numbering)?,
            ..State::default()
        };
        fill_zones(&mut state, holds)?;
        if let Some(tuning) = tuning {
            tuning.apply(&mut state)?;
        }
        Ok(Space { engine: Engine::from_state(state), scenery: self.scenery, alarm: self.alarm })
    }
}

fn fill_zones(state: &mut State, holds: Vec<Vec<Id>>) -> Result<(), String> {
    let body_of: FxHashMap<Id, u32> =
        state.bodies.iter().map(|(number, body)| (body.owner, number)).collect();
    for (zone, owners) in state.zones.numbers().into_iter().zip(holds) {
        for owner in owners {
            let &body = body_of.get(&owner).ok_or_else(|| damaged("what a zone holds"))?;
            state.zones[zone].holds.insert(body);
            state.bodies[body].inside.insert(zone);
        }
    }
    Ok(())
}
