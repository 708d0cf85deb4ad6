//! The space against rapier on a 60 Hz step. Both sides have one thread.

mod discs;
mod walkers;

use desk_game::prelude::*;
use rapier2d::prelude::Vector;

use self::discs::Scene;
use crate::Pair;
use crate::duel::PER_SECOND;

pub const PAIRS: &[Pair] = &[
    Pair { workload: "gas", peer: "rapier", unit: PER_SECOND, sides: || discs::sides(Scene::Gas) },
    Pair { workload: "gas-dense", peer: "rapier", unit: PER_SECOND, sides: || discs::sides(Scene::DenseGas) },
    Pair { workload: "swarm", peer: "rapier", unit: PER_SECOND, sides: || discs::sides(Scene::Swarm) },
    Pair { workload: "pile", peer: "rapier", unit: PER_SECOND, sides: || discs::sides(Scene::Pile) },
    Pair { workload: "crowd", peer: "rapier", unit: PER_SECOND, sides: || discs::sides(Scene::Crowd) },
    Pair { workload: "walkers", peer: "rapier", unit: PER_SECOND, sides: walkers::sides },
];

fn vector(vector: DVec2) -> Vector {
    Vector::new(vector.x as f32, vector.y as f32)
}
