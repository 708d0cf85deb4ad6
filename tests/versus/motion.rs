//! Discs in a box, against rapier on a 60 Hz step.

use desk_examples::billiards::{Puck, gas_discs, pile_discs};
use desk_game::prelude::*;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};

use crate::duel::{Contender, Measure, PER_SECOND, Side};
use crate::sampling::frames;
use crate::{Pair, Result};

pub const PAIRS: &[Pair] = &[
    Pair { workload: "gas", peer: "rapier", unit: PER_SECOND, sides: || sides(Scene::Gas) },
    Pair { workload: "swarm", peer: "rapier", unit: PER_SECOND, sides: || sides(Scene::Swarm) },
    Pair { workload: "pile", peer: "rapier", unit: PER_SECOND, sides: || sides(Scene::Pile) },
];

#[derive(Clone, Copy, PartialEq)]
enum Scene {
    Gas,
    Swarm,
    Pile,
}

struct Layout {
    far: DVec2,
    gravity: f64,
    radius: f64,
    restitution: f64,
    friction: f64,
    discs: Vec<(DVec2, DVec2)>,
}

impl Scene {
    fn layout(self) -> Layout {
        if self == Self::Pile {
            let (width, places) = pile_discs(1000, 1);
            let discs = places.into_iter().map(|at| (at, DVec2::ZERO)).collect();
            return Layout {
                far: dvec2(width, 20.0),
                gravity: -9.81,
                radius: 0.1,
                restitution: 0.4,
                friction: 0.4,
                discs,
            };
        }
        let (side, discs) = gas_discs(10_000, 0.2, 5.0, 1);
        Layout { far: DVec2::splat(side), gravity: 0.0, radius: 0.5, restitution: 1.0, friction: 0.0, discs }
    }

    /// A pile is poured anew in each turn, and followed for 10 s.
    fn frames(self) -> u32 {
        if self == Self::Pile { 600 } else { 30 }
    }

    /// The pile's height shows that both sides poured it. A gas's energy does not serve, because the
    /// peer loses some.
    fn measures(self, far: DVec2, places: Vec<DVec2>) -> Result<Vec<Measure>> {
        let inside = places.iter().filter(|at| at.min(far - **at).min_element() > 0.0).count();
        let height = places.iter().map(|at| at.y).sum::<f64>() / places.len() as f64;
        let inside = Measure { name: "discs in the box", value: inside as f64, tolerance: 0.001 };
        Ok(vec![
            inside,
            Measure {
                name: "mean height",
                value: height,
                tolerance: if self == Self::Pile { 0.2 } else { 0.02 },
            },
        ])
    }
}

/// Turns left, and eases back to 5 m/s.
fn steered(velocity: DVec2) -> DVec2 {
    (velocity + velocity.perp() / 60.0).lerp(5.0 * velocity.normalize_or_zero(), 0.1)
}

fn sides(scene: Scene) -> Result<[Side; 2]> {
    Ok([Box::new(Desk(scene, desk(scene)?)), Box::new(Rapier(scene, rapier(scene)))])
}

#[derive(Clone, Serialize, Deserialize)]
struct Boid(Body);

impl Object for Boid {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(60))
            .on_sample(|Boid(body), _, cx| body.set_velocity(steered(body.velocity(cx)), cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.0.enter(cx);
    }
}

fn desk(scene: Scene) -> Result<World> {
    let Layout { far, gravity, radius, restitution, friction, discs } = scene.layout();
    let mut world = World::builder().kind::<Space>().kind::<Puck>().kind::<Boid>().threads(1).build()?;
    let space = Space::new().gravity(gravity * DVec2::Y).wall(Wall::rect(DVec2::ZERO, far));
    world.spawn(if scene == Scene::Gas { space.exact(10_000) } else { space })?;
    let discs = discs.into_iter().map(|(at, velocity)| {
        Disc::new(at, radius).velocity(velocity).material(Material::new(restitution, friction))
    });
    match scene {
        Scene::Swarm => world.spawn_all(discs.map(Body::new).map(Boid))?,
        _ => world.spawn_all(discs.map(Puck::new))?,
    };
    Ok(world)
}

struct Desk(Scene, World);

impl Contender for Desk {
    fn prepare(&mut self) -> Result<()> {
        if self.0 == Scene::Pile {
            self.1 = desk(self.0)?;
        }
        Ok(())
    }

    fn turn(&mut self) -> Result<f64> {
        frames(&mut self.1, self.0.frames())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let space = Space::of(&self.1);
        let drift = space.bodies().map(|body| body.velocity.length_squared()).sum::<f64>() / 250_000.0 - 1.0;
        if self.0 == Scene::Gas && drift.abs() >= 1e-9 {
            return Err(format!("the energy drifted by {drift}").into());
        }
        if space.bodies().any(|body| space.within(body.at, 0.99 * body.radius).len() > 1) {
            return Err("two discs overlap by more than 1% of a radius".into());
        }
        self.0.measures(self.0.layout().far, space.bodies().map(|body| body.at).collect())
    }
}

fn vector(vector: DVec2) -> Vector {
    Vector::new(vector.x as f32, vector.y as f32)
}

fn rapier(scene: Scene) -> PhysicsWorld {
    let Layout { far, gravity, radius, restitution, friction, discs } = scene.layout();
    let mut world = PhysicsWorld::new();
    world.gravity = vector(gravity * DVec2::Y);
    let surface =
        |collider: ColliderBuilder| collider.restitution(restitution as f32).friction(friction as f32);
    for side in [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y] {
        let (half, centre) =
            (vector(far / 2.0 * side.perp().abs() + 1.0), vector(far / 2.0 + side * (far / 2.0 + 1.0)));
        world.insert_collider(surface(ColliderBuilder::cuboid(half.x, half.y)).translation(centre), None);
    }
    for (at, velocity) in discs {
        let body =
            RigidBodyBuilder::dynamic().translation(vector(at)).linvel(vector(velocity)).lock_rotations();
        world.insert(body, surface(ColliderBuilder::ball(radius as f32)));
    }
    world
}

struct Rapier(Scene, PhysicsWorld);

impl Contender for Rapier {
    fn prepare(&mut self) -> Result<()> {
        if self.0 == Scene::Pile {
            self.1 = rapier(self.0);
        }
        Ok(())
    }

    fn turn(&mut self) -> Result<f64> {
        for _ in 0..self.0.frames() {
            if self.0 == Scene::Swarm {
                for (_, body) in self.1.rigid_bodies_mut() {
                    body.set_linvel(vector(steered(body.linvel().as_dvec2())), true);
                }
            }
            self.1.step();
        }
        Ok(f64::from(self.0.frames()) / 60.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        self.0.measures(
            self.0.layout().far,
            self.1.rigid_bodies().map(|(_, body)| body.translation().as_dvec2()).collect(),
        )
    }
}
