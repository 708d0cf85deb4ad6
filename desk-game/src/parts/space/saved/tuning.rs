//! The rest of the engine's state. With it, a load equals never having stopped.

use std::collections::BTreeSet;

use desk_core::Time;
use serde::{Deserialize, Serialize};

use super::damaged;
use crate::parts::space::Space;
use crate::parts::space::engine::state::{
    LargeIsland, Link, Look, Mode, Mover, Pass, Plan, State, Steering, Told, Window,
};
use crate::parts::space::geometry::Bounds;
use crate::parts::space::tables::Key;

/// The lists of bodies and of walls' versions are in the order of the meaning's.
#[derive(Serialize, Deserialize)]
pub struct Tuning {
    pub free: FreeNumbers,
    bodies: Vec<BodyTuning>,
    wall_versions: Vec<u64>,
    versions: u64,
    dirty: Vec<u32>,
    to_sample: Vec<u32>,
    large_islands: Vec<LargeIsland>,
    to_report: Vec<u32>,
    told: Vec<((u32, Key), Told)>,
    told_at: Time,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FreeNumbers {
    pub bodies: Vec<u32>,
    pub walls: Vec<u32>,
    pub zones: Vec<u32>,
}

/// The fields are those of a [`Mover`].
#[derive(Serialize, Deserialize)]
struct BodyTuning {
    mode: Mode,
    version: u64,
    lease: Time,
    bounds: Bounds,
    reach: f64,
    plan: Plan,
    due: Time,
    steering: Steering,
    window: Window,
    is_dirty: bool,
    is_surrounded: bool,
    wants_sample: bool,
    needs_cover: bool,
    calm_samples: u8,
    island_mass: f64,
    links: Vec<Link>,
    passes: Vec<Pass>,
    looks: BTreeSet<Look>,
}

impl BodyTuning {
    fn of(body: &Mover) -> Self {
        Self {
            mode: body.mode,
            version: body.version,
            lease: body.lease,
            bounds: body.bounds,
            reach: body.reach,
            plan: body.plan,
            due: body.due,
            steering: body.steering,
            window: body.window,
            is_dirty: body.is_dirty,
            is_surrounded: body.is_surrounded,
            wants_sample: body.wants_sample,
            needs_cover: body.needs_cover,
            calm_samples: body.calm_samples,
            island_mass: body.island_mass,
            links: body.links.clone(),
            passes: body.passes.clone(),
            looks: body.looks.clone(),
        }
    }

    fn apply(self, body: &mut Mover) {
        body.mode = self.mode;
        body.version = self.version;
        body.lease = self.lease;
        body.bounds = self.bounds;
        body.reach = self.reach;
        body.plan = self.plan;
        body.due = self.due;
        body.steering = self.steering;
        body.window = self.window;
        body.is_dirty = self.is_dirty;
        body.is_surrounded = self.is_surrounded;
        body.wants_sample = self.wants_sample;
        body.needs_cover = self.needs_cover;
        body.calm_samples = self.calm_samples;
        body.island_mass = self.island_mass;
        body.links = self.links;
        body.passes = self.passes;
        body.looks = self.looks;
    }
}

impl Tuning {
    pub fn of(space: &Space) -> Self {
        let state = &space.engine.state;
        Self {
            free: FreeNumbers {
                bodies: state.bodies.free().to_vec(),
                walls: state.walls.free().to_vec(),
                zones: state.zones.free().to_vec(),
            },
            bodies: state.bodies.iter().map(|(_, body)| BodyTuning::of(body)).collect(),
            wall_versions: state.walls.iter().map(|(_, wall)| wall.version).collect(),
            versions: state.versions,
            dirty: state.dirty.clone(),
            to_sample: state.to_sample.clone(),
            large_islands: state.large_islands.clone(),
            to_report: state.to_report.clone(),
            told: state.told.clone().into_iter().collect(),
            told_at: state.told_at,
        }
    }

    pub fn apply(self, state: &mut State) -> Result<(), String> {
        let bodies = state.bodies.numbers();
        let walls = state.walls.numbers();
        if bodies.len() != self.bodies.len() || walls.len() != self.wall_versions.len() {
            return Err(damaged("the count of its bodies or walls"));
        }
        for (number, version) in walls.into_iter().zip(self.wall_versions) {
            state.walls[number].version = version;
        }
        for (number, tuning) in bodies.into_iter().zip(self.bodies) {
            tuning.apply(&mut state.bodies[number]);
            if !refers_to_what_exists(&state.bodies[number], state) {
                return Err(damaged("a body's contacts"));
            }
        }
        state.versions = self.versions;
        state.dirty = self.dirty;
        state.to_sample = self.to_sample;
        state.large_islands = self.large_islands;
        state.to_report = self.to_report;
        state.told = self.told.into_iter().collect();
        state.told_at = self.told_at;
        Ok(())
    }
}

/// Checks the references that the engine follows without asking.
fn refers_to_what_exists(body: &Mover, state: &State) -> bool {
    let exists = |key: Key| matches!(key, Key::Body(_)) || state.owner_of(key).is_some();
    let follows_links = !body.mode.defers() && body.mode != Mode::Joining;
    let has_sound_plan = match body.plan {
        Plan::Face { wall, face, version } => {
            state.walls.get(wall).is_none_or(|barrier| barrier.version != version)
                || exists(Key::Face { wall, face })
        }
        _ => true,
    };
    has_sound_plan && (!follows_links || body.links.iter().all(|link| exists(link.key)))
}
