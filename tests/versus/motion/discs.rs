//! Discs in a box.

use desk_all_examples::billiards::{Puck, gas_discs, pile_discs};
use desk_game::prelude::*;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder};

use super::vector;
use crate::Result;
use crate::duel::{Contender, Measure, Side};
use crate::sampling::frames;

#[derive(Clone, Copy, PartialEq)]
pub enum Scene {
    Gas,
    DenseGas,
    /// A gas in which every disc steers in every frame.
    Swarm,
    Pile,
    /// Every disc runs at one moving point.
    Crowd,
}

struct Layout {
    /// The box's corner opposite the origin.
    far: DVec2,
    gravity: f64,
    radius: f64,
    restitution: f64,
    friction: f64,
    /// Each one's place and velocity.
    discs: Vec<(DVec2, DVec2)>,
}

/// A crowd has this long to gather before it is timed.
const FRAMES_TO_JAM: u32 = 600;

impl Scene {
    fn layout(self) -> Layout {
        let gas = |discs: u32, fill: f64, speed: f64| {
            let (side, discs) = gas_discs(discs, fill, speed, 1);
            Layout {
                far: DVec2::splat(side),
                gravity: 0.0,
                radius: 0.5,
                restitution: 1.0,
                friction: 0.0,
                discs,
            }
        };
        match self {
            Self::Gas | Self::Swarm => gas(10_000, 0.2, 5.0),
            Self::DenseGas => gas(10_000, 0.5, 5.0),
            Self::Crowd => Layout { restitution: 0.0, ..gas(2000, 0.25, 0.0) },
            Self::Pile => {
                let (width, places) = pile_discs(1000, 1);
                let discs = places.into_iter().map(|at| (at, DVec2::ZERO)).collect();
                Layout {
                    far: dvec2(width, 20.0),
                    gravity: -9.81,
                    radius: 0.1,
                    restitution: 0.4,
                    friction: 0.4,
                    discs,
                }
            }
        }
    }

    fn is_gas(self) -> bool {
        matches!(self, Self::Gas | Self::DenseGas)
    }

    /// The frames in a turn. A pile is poured anew in each turn, and followed for 10 s.
    fn frames(self) -> u32 {
        if self == Self::Pile { 600 } else { 30 }
    }

    /// A pile's height shows that both sides poured it, and a crowd's size that both gathered it. A gas's energy
    /// does not serve, because the peer loses some.
    fn measures(self, places: &[DVec2]) -> Vec<Measure> {
        let far = self.layout().far;
        let count = places.len() as f64;
        let inside = places.iter().filter(|at| at.min(far - **at).min_element() > 0.0).count();
        let middle = places.iter().sum::<DVec2>() / count;
        let spread = places.iter().map(|at| at.distance(middle)).sum::<f64>() / count;
        let shape = match self {
            Self::Pile => Measure { name: "mean height", value: middle.y, tolerance: 0.2 },
            Self::Crowd => Measure { name: "mean distance from the middle", value: spread, tolerance: 0.2 },
            _ => Measure { name: "mean height", value: middle.y, tolerance: 0.02 },
        };
        vec![Measure { name: "discs in the box", value: inside as f64, tolerance: 0.001 }, shape]
    }
}

/// Turns left, and eases back to 5 m/s.
fn swarming(velocity: DVec2) -> DVec2 {
    (velocity + velocity.perp() / 60.0).lerp(5.0 * velocity.normalize_or_zero(), 0.1)
}

/// Runs at 3 m/s toward a point that circles the middle of the box at 1 m/s.
fn chasing(at: DVec2, far: DVec2, seconds: f64) -> DVec2 {
    let goal = far / 2.0 + 5.0 * DVec2::from_angle(seconds / 5.0);
    3.0 * (goal - at).normalize_or_zero()
}

pub fn sides(scene: Scene) -> Result<[Side; 2]> {
    let mut desk = Desk { scene, world: desk_world(scene)? };
    let mut rapier = Rapier::new(scene);
    if scene == Scene::Crowd {
        frames(&mut desk.world, FRAMES_TO_JAM)?;
        rapier.run(FRAMES_TO_JAM);
    }
    Ok([Box::new(desk), Box::new(rapier)])
}

#[derive(Clone, Serialize, Deserialize)]
struct Boid {
    body: Body,
}

impl Object for Boid {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(60))
            .on_sample(|Boid { body }, _, cx| body.set_velocity(swarming(body.velocity(cx)), cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Chaser {
    body: Body,
    far: DVec2,
}

impl Object for Chaser {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(10)).on_sample(|Chaser { body, far }, _, cx| {
            body.set_velocity(chasing(body.position(cx), *far, cx.now().as_secs_f64()), cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

fn desk_world(scene: Scene) -> Result<World> {
    let Layout { far, gravity, radius, restitution, friction, discs } = scene.layout();
    let mut world =
        World::builder().kind::<Space>().kind::<Puck>().kind::<Boid>().kind::<Chaser>().threads(1).build()?;
    let space = Space::new().gravity(gravity * DVec2::Y).wall(Wall::rect(DVec2::ZERO, far));
    world.spawn(if scene.is_gas() { space.exact(10_000) } else { space })?;
    let material = Material::new(restitution, friction);
    let discs =
        discs.into_iter().map(|(at, velocity)| Disc::new(at, radius).velocity(velocity).material(material));
    match scene {
        Scene::Swarm => world.spawn_all(discs.map(|disc| Boid { body: Body::new(disc) }))?,
        Scene::Crowd => world.spawn_all(discs.map(|disc| Chaser { body: Body::new(disc), far }))?,
        _ => world.spawn_all(discs.map(Puck::new))?,
    };
    Ok(world)
}

struct Desk {
    scene: Scene,
    world: World,
}

impl Contender for Desk {
    fn prepare(&mut self) -> Result<()> {
        if self.scene == Scene::Pile {
            self.world = desk_world(self.scene)?;
        }
        Ok(())
    }

    fn turn(&mut self) -> Result<f64> {
        frames(&mut self.world, self.scene.frames())
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let space = Space::of(&self.world);
        let drift = space.bodies().map(|body| body.velocity.length_squared()).sum::<f64>() / 250_000.0 - 1.0;
        if self.scene.is_gas() && drift.abs() >= 1e-9 {
            return Err(format!("the energy drifted by {drift}").into());
        }
        if space.bodies().any(|body| space.within(body.at, 0.99 * body.radius).len() > 1) {
            return Err("two discs overlap by more than 1% of a radius".into());
        }
        if self.world.single::<Space>().is_some_and(|space| space.pins() > 0) {
            return Err("a disc was pinned".into());
        }
        let places: Vec<_> = space.bodies().map(|body| body.at).collect();
        Ok(self.scene.measures(&places))
    }
}

struct Rapier {
    scene: Scene,
    far: DVec2,
    world: PhysicsWorld,
    frame: u32,
}

impl Rapier {
    fn new(scene: Scene) -> Self {
        let Layout { far, gravity, radius, restitution, friction, discs } = scene.layout();
        let mut world = PhysicsWorld::new();
        world.gravity = vector(gravity * DVec2::Y);
        let surface =
            |collider: ColliderBuilder| collider.restitution(restitution as f32).friction(friction as f32);
        for side in [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y] {
            let half = vector(far / 2.0 * side.perp().abs() + 1.0);
            let centre = vector(far / 2.0 + side * (far / 2.0 + 1.0));
            world.insert_collider(surface(ColliderBuilder::cuboid(half.x, half.y)).translation(centre), None);
        }
        for (at, velocity) in discs {
            let body =
                RigidBodyBuilder::dynamic().translation(vector(at)).linvel(vector(velocity)).lock_rotations();
            world.insert(body, surface(ColliderBuilder::ball(radius as f32)));
        }
        Self { scene, far, world, frame: 0 }
    }

    fn run(&mut self, frames: u32) {
        for _ in 0..frames {
            if self.scene == Scene::Swarm {
                for (_, body) in self.world.rigid_bodies_mut() {
                    body.set_linvel(vector(swarming(body.linvel().as_dvec2())), true);
                }
            } else if self.scene == Scene::Crowd && self.frame.is_multiple_of(6) {
                let seconds = f64::from(self.frame) / 60.0;
                for (_, body) in self.world.rigid_bodies_mut() {
                    body.set_linvel(vector(chasing(body.translation().as_dvec2(), self.far, seconds)), true);
                }
            }
            self.world.step();
            self.frame += 1;
        }
    }
}

impl Contender for Rapier {
    fn prepare(&mut self) -> Result<()> {
        if self.scene == Scene::Pile {
            *self = Self::new(self.scene);
        }
        Ok(())
    }

    fn turn(&mut self) -> Result<f64> {
        self.run(self.scene.frames());
        Ok(f64::from(self.scene.frames()) / 60.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let places: Vec<_> =
            self.world.rigid_bodies().map(|(_, body)| body.translation().as_dvec2()).collect();
        Ok(self.scene.measures(&places))
    }
}
