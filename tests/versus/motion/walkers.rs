//! Characters walk and jump on a tiled level, and pass through each other. Each changes its mind once a second.
//! The peer is rapier's character controller, on the level's rows of tiles merged into strips.

use desk_game::Random;
use desk_game::paths::TileMap;
use desk_game::prelude::*;
use desk_game::space::{Character, Shape};
use rapier2d::control::KinematicCharacterController;
use rapier2d::prelude::{Capsule, ColliderBuilder, PhysicsWorld, Pose, Vector};

use super::vector;
use crate::Result;
use crate::duel::{Contender, Measure, Side};
use crate::sampling::frames;

const WALKERS: u32 = 1000;
/// In tiles of 1 m. The rows count upward.
const SIZE: IVec2 = ivec2(256, 49);
const STOREY: i32 = 6;
const GRAVITY: f64 = 30.0;
const JUMP: f64 = 11.0;
const RADIUS: f64 = 0.3;
const AXIS: f64 = 1.0;

/// Closed storeys with blocks on their floors, and ledges above.
fn is_open(tile: IVec2) -> bool {
    let along = tile.x + 7 * (tile.y / STOREY);
    let is_solid = match tile.y % STOREY {
        0 => true,
        1 => along % 13 < 2,
        3 => along % 13 > 7,
        _ => false,
    };
    !is_solid && 0 < tile.x && tile.x < SIZE.x - 1
}

fn start(walker: u32) -> DVec2 {
    dvec2(2.5 + 2.0 * f64::from(walker / 8), f64::from(STOREY) * f64::from(walker % 8) + 4.9)
}

/// What a walker decides for a second.
struct Mind {
    speed: f64,
    jumps: bool,
}

impl Mind {
    fn draw(random: &mut Random) -> Self {
        Self { speed: [-7.0, -4.0, 0.0, 4.0, 7.0][random.draw(0..5)], jumps: random.draw(Chance(0.5)) }
    }
}

/// What a walker has done.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    decisions: u32,
    grounded: u32,
    distance: f64,
    last_x: f64,
}

impl Record {
    fn note(&mut self, x: f64, is_grounded: bool) {
        if self.decisions > 0 {
            self.distance += (x - self.last_x).abs();
        }
        self.decisions += 1;
        self.grounded += u32::from(is_grounded);
        self.last_x = x;
    }

    /// Both sides must spend about as long on the ground, and go about as fast.
    fn measures<'a>(records: impl Iterator<Item = &'a Self>) -> Vec<Measure> {
        let mut sum = Self::default();
        for record in records {
            sum.decisions += record.decisions;
            sum.grounded += record.grounded;
            sum.distance += record.distance;
        }
        let per_decision = |total: f64| total / f64::from(sum.decisions);
        vec![
            Measure { name: "share on the ground", value: per_decision(sum.grounded.into()), tolerance: 0.1 },
            Measure { name: "metres a second", value: per_decision(sum.distance), tolerance: 0.15 },
        ]
    }
}

pub fn sides() -> Result<[Side; 2]> {
    let map = TileMap::from_fn(SIZE.x as u32, SIZE.y as u32, is_open)?;
    let mut world = World::builder().kind::<Space>().kind::<Walker>().threads(1).build()?;
    world.spawn(Space::new().gravity(-GRAVITY * DVec2::Y).wall(Wall::from_tiles(
        &map,
        DVec2::ZERO,
        DVec2::ONE,
    )))?;
    world.spawn_all((0..WALKERS).map(Walker::new))?;
    Ok([Box::new(Desk { world }), Box::new(Rapier::new())])
}

#[derive(Clone, Serialize, Deserialize)]
struct Walker {
    body: Body,
    record: Record,
}

impl Walker {
    fn new(number: u32) -> Self {
        let disc = Shape::capsule(AXIS * DVec2::Y, RADIUS).at(start(number)).layers(1, !1);
        Self { body: Body::new(disc).character(Character::new()), record: Record::default() }
    }

    fn decide(&mut self, _: Duration, cx: &mut Context<Self>) {
        let mind = Mind::draw(&mut Random::new(cx.random(0..u64::MAX)));
        let is_grounded = self.body.ground(cx).is_some();
        self.record.note(self.body.position(cx).x, is_grounded);
        self.body.drive(mind.speed * DVec2::X, cx);
        if mind.jumps && is_grounded {
            self.body.jump(JUMP, cx);
        }
    }
}

impl Object for Walker {
    fn define(kind: &mut Kind<Self>) {
        kind.rate(Rate::hz(1).staggered(60)).on_sample(Self::decide);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.enter(cx);
    }
}

struct Desk {
    world: World,
}

impl Contender for Desk {
    fn turn(&mut self) -> Result<f64> {
        frames(&mut self.world, 60)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        if Space::of(&self.world).bodies().any(|body| !is_open(body.at.floor().as_ivec2())) {
            return Err("a walker is inside a tile".into());
        }
        Ok(Record::measures(self.world.all::<Walker>().map(|(_, walker)| &walker.record)))
    }
}

struct Controlled {
    at: Vector,
    velocity: Vector,
    is_grounded: bool,
    record: Record,
}

struct Rapier {
    level: PhysicsWorld,
    walkers: Vec<Controlled>,
    random: Random,
}

impl Rapier {
    fn new() -> Self {
        let mut level = PhysicsWorld::new();
        for y in 0..SIZE.y {
            let row: Vec<_> = (0..SIZE.x).map(|x| ivec2(x, y)).collect();
            for strip in row.chunk_by(|a, b| is_open(*a) == is_open(*b)).filter(|strip| !is_open(strip[0])) {
                let half = dvec2(strip.len() as f64, 1.0) / 2.0;
                let cuboid = ColliderBuilder::cuboid(half.x as f32, half.y as f32);
                level.insert_collider(cuboid.translation(vector(strip[0].as_dvec2() + half)), None);
            }
        }
        // One step fills the tree that queries use. The level never moves, so it needs no more.
        level.step();
        let walker = |number: u32| Controlled {
            at: vector(start(number)),
            velocity: Vector::ZERO,
            is_grounded: false,
            record: Record::default(),
        };
        Self { level, walkers: (0..WALKERS).map(walker).collect(), random: Random::new(1) }
    }
}

impl Contender for Rapier {
    fn turn(&mut self) -> Result<f64> {
        const STEP: f32 = 1.0 / 60.0;
        let controller = KinematicCharacterController::default();
        let capsule = Capsule::new_y(AXIS as f32 / 2.0, RADIUS as f32);
        let queries = self.level.query_pipeline();
        for frame in 0..60 {
            for (number, walker) in self.walkers.iter_mut().enumerate() {
                if number % 60 == frame {
                    let mind = Mind::draw(&mut self.random);
                    walker.record.note(walker.at.x.into(), walker.is_grounded);
                    walker.velocity.x = mind.speed as f32;
                    if mind.jumps && walker.is_grounded {
                        walker.velocity.y = JUMP as f32;
                    }
                }
                walker.velocity.y -= GRAVITY as f32 * STEP;
                let mut hits_ceiling = false;
                let pose = Pose::from_translation(walker.at);
                let moved = controller.move_shape(
                    STEP,
                    &queries,
                    &capsule,
                    &pose,
                    walker.velocity * STEP,
                    |collision| {
                        hits_ceiling |= collision.hit.normal1.y < -0.7;
                    },
                );
                walker.at += moved.translation;
                let is_rising = walker.velocity.y > 0.0;
                walker.is_grounded = moved.grounded && !is_rising;
                if walker.is_grounded || (hits_ceiling && is_rising) {
                    walker.velocity.y = 0.0;
                }
            }
        }
        Ok(1.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        Ok(Record::measures(self.walkers.iter().map(|walker| &walker.record)))
    }
}
