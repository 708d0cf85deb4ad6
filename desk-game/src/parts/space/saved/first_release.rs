//! The space as format 1 saved it, with meaning and tuning mixed. These types must stay as they are.

use std::collections::BTreeSet;

use desk_core::{Id, Time, Timer};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::damaged;
use super::meaning::{Meaning, SavedBody, SavedZone, Standing};
use crate::parts::space::describe::{Filter, Material, Shape, Wall, Zone};
use crate::parts::space::engine::state;
use crate::parts::space::geometry::{Bounds, Path};
use crate::parts::space::object::Alarm;

#[derive(Serialize, Deserialize)]
pub struct Space {
    engine: State,
    scenery: Vec<Wall>,
    alarm: Option<(Timer, Time)>,
}

#[derive(Serialize, Deserialize)]
struct State {
    gravity: DVec2,
    exact: Option<u32>,
    discs: Slab<Mover>,
    walls: Slab<Barrier>,
    zones: Slab<Area>,
    dirty: Vec<u32>,
    versions: u64,
    contacts: u64,
    pins: u64,
}

#[derive(Serialize, Deserialize)]
struct Slab<T> {
    items: Vec<T>,
    live: Vec<bool>,
    free: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct Mover {
    path: Path,
    orders: u32,
    is_dirty: bool,
    is_paced: bool,
    listens: bool,
    radius: f64,
    lease: Time,
    version: u64,
    filter: Filter,
    pull: DVec2,
    gravity: DVec2,
    steered: [Time; 2],
    mode: Mode,
    reach: f64,
    bounds: Bounds,
    plan: Plan,
    due: Time,
    window: Option<(Time, u32)>,
    spot: (DVec2, u32),
    anchor: Option<DVec2>,
    inside: Vec<u32>,
    owner: Id,
    pace: f64,
    mass: f64,
    material: Material,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Mode {
    Free,
    Sliding { wall: u32, face: u32, until: Time, stops: bool },
    Stopped { wall: u32, face: u32 },
    Asleep,
    Lodged { wall: u32 },
    Held { wall: Option<u32>, until: Time, then: DVec2 },
}

#[derive(Serialize, Deserialize)]
enum Plan {
    ModeEnd,
    Cross { zone: u32, version: u64 },
    Face { wall: u32, face: u32, version: u64 },
    Disc { other: u32, version: u64 },
    Stray,
    WindowEnd,
    Renew,
}

#[derive(Serialize, Deserialize)]
struct Barrier {
    owner: Id,
    is_scenery: bool,
    listens: bool,
    wall: Wall,
    path: Path,
    goal: (DVec2, Time),
    next_leg: usize,
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Area {
    owner: Id,
    zone: Zone,
    holds: BTreeSet<u32>,
    version: u64,
}

impl<T> Slab<T> {
    fn get(&self, number: u32) -> Option<&T> {
        self.items.get(number as usize).filter(|_| self.live.get(number as usize) == Some(&true))
    }

    fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.items.len() as u32).filter_map(|number| self.get(number))
    }

    /// How many items come before this number.
    fn place_of(&self, number: u32) -> u32 {
        self.live.iter().take(number as usize).filter(|&&is_live| is_live).count() as u32
    }
}

impl Space {
    pub fn into_meaning(self) -> Result<Meaning, String> {
        let old = &self.engine;
        Ok(Meaning {
            gravity: old.gravity,
            exact: old.exact,
            island_hz: state::State::default().island_hz,
            contacts: old.contacts,
            pins: old.pins,
            island_samples: 0,
            bodies: old.discs.iter().map(|disc| old.body(disc)).collect(),
            walls: old.walls.iter().map(Barrier::migrated).collect(),
            zones: old.zones.iter().map(|area| old.zone(area)).collect::<Result<_, _>>()?,
            scenery: self.scenery,
            alarm: self.alarm.map(|(timer, due)| Alarm { timer, due }),
        })
    }
}

impl State {
    fn body(&self, disc: &Mover) -> SavedBody {
        let place_of = |wall: u32| self.walls.place_of(wall);
        SavedBody {
            owner: disc.owner,
            orders: disc.orders,
            path: disc.path,
            deferred: DVec2::ZERO,
            pull: disc.pull,
            gravity: disc.gravity,
            pace: disc.pace,
            shape: Shape::disc(disc.radius),
            mass: disc.mass,
            material: disc.material,
            filter: disc.filter,
            driver: None,
            standing: match disc.mode {
                Mode::Free => Standing::Free,
                Mode::Sliding { .. } | Mode::Stopped { .. } | Mode::Asleep => Standing::Touching,
                Mode::Lodged { wall } => Standing::Lodged { wall: place_of(wall) },
                Mode::Held { wall, until, then } => Standing::Held { wall: wall.map(place_of), until, then },
            },
            ground: None,
            is_resting: matches!(disc.mode, Mode::Stopped { .. } | Mode::Asleep | Mode::Lodged { .. }),
        }
    }

    fn zone(&self, area: &Area) -> Result<SavedZone, String> {
        let owners = area.holds.iter().map(|&disc| self.discs.get(disc).map(|disc| disc.owner));
        let holds = owners.collect::<Option<_>>().ok_or_else(|| damaged("what a zone holds"))?;
        Ok(SavedZone { owner: area.owner, area: area.zone.into(), is_sensor: false, holds })
    }
}

impl Barrier {
    fn migrated(&self) -> state::Barrier {
        let (goal, arrives) = self.goal;
        state::Barrier {
            owner: self.owner,
            is_scenery: self.is_scenery,
            wall: self.wall.clone(),
            path: self.path,
            goal,
            arrives,
            next_leg: self.next_leg,
            version: 0,
            nodes: Vec::new(),
        }
    }
}
