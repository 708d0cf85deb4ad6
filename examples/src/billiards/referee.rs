//! What each scene reports.

use desk_game::Report;
use desk_game::prelude::*;

use super::Scene;
use super::pieces::{Puck, Witness};

/// Keeps the scene in the world, so that a save or a journal knows which it is.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Referee {
    pub scene: Scene,
    pub corners: [DVec2; 2],
    /// At the start.
    pub energy: f64,
}

impl Object for Referee {
    fn define(kind: &mut Kind<Self>) {
        kind.named("referee");
    }
}

impl Referee {
    pub fn report(&self, world: &World, report: &mut Report) {
        let collisions = world.single::<Space>().map_or(0, Space::contacts);
        let witnessed = world.all::<Witness>().flat_map(|(_, witness)| &witness.contacts);
        let seconds: Vec<_> = witnessed.map(|time| time.as_secs_f64()).collect();
        match self.scene {
            Scene::Gas { .. } => {
                report
                    .set("collisions", collisions)
                    .set("energy_start", self.energy)
                    .set("energy_end", energy(world));
                self.report_overlaps(world, report);
            }
            Scene::Bullets { .. } => {
                report.set("hits", seconds.len()).set("first_hit_s", seconds.into_iter().reduce(f64::min));
            }
            Scene::Drop { .. } => {
                let rested = world.all::<Witness>().find_map(|(_, ball)| ball.rested);
                report.set("bounces_s", seconds).set("rest_s", rested.map(Time::as_secs_f64));
            }
            Scene::Pi { .. } => {
                report.set("collisions", collisions);
            }
            Scene::Pile { .. } => {
                report.set("asleep_s", all_asleep(world).map(Time::as_secs_f64));
                self.report_overlaps(world, report);
            }
        }
    }

    /// Reports the worst overlap, in radii, and how many discs are outside the box.
    fn report_overlaps(&self, world: &World, report: &mut Report) {
        let space = Space::of(world);
        let mut worst = 0.0_f64;
        let mut escaped = 0;
        for body in space.bodies() {
            let to_wall = body.at.min(self.corners[1] - body.at).min_element();
            let others = space.within(body.at, body.radius).into_iter().filter(|other| other.id != body.id);
            let nearest =
                others.map(|other| other.at.distance(body.at) - other.radius).fold(to_wall.abs(), f64::min);
            worst = worst.max(1.0 - nearest / body.radius);
            escaped += u32::from(to_wall < 0.0);
        }
        report.set("worst_overlap", worst).set("escaped", escaped);
    }
}

pub fn energy(world: &World) -> f64 {
    world
        .all::<Puck>()
        .map(|(_, puck)| 0.5 * puck.body.mass() * puck.body.velocity(world).length_squared())
        .sum()
}

/// When the last puck came to rest, if all are at rest.
fn all_asleep(world: &World) -> Option<Time> {
    let mut last = None;
    for (_, puck) in world.all::<Puck>() {
        let rested = puck.rested.filter(|_| puck.body.is_resting(world))?;
        last = last.max(Some(rested));
    }
    last
}
