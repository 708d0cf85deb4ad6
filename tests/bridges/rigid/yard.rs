//! Crates in a yard. The fixtures `rigid-1.save` and `rigid-1.journal` hold these kinds, so they must stay
//! readable.

use desk_game::WorldBuilder;
use desk_game::prelude::*;
use desk_game::rigid::rapier2d::prelude::{
    ColliderBuilder, PhysicsWorld, RevoluteJointBuilder, RigidBodyBuilder, Vector,
};
use desk_game::rigid::{Order, Rigid, Touch};

#[derive(Clone, Serialize, Deserialize)]
pub struct Crate {
    start: [f32; 2],
    pub touches: Vec<Touch>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Command {
    Enter,
    Leave,
    Push([f32; 2]),
    /// Hinges this crate to one that lies 1.2 to its right.
    Hinge(Id),
    Despawn,
}

impl Crate {
    pub fn at(x: f32, y: f32) -> Self {
        Self { start: [x, y], touches: Vec::new() }
    }

    fn obey(&mut self, command: Command, cx: &mut Context<Self>) {
        let order = match command {
            Command::Enter => Order::enter(
                RigidBodyBuilder::dynamic().translation(self.start.into()),
                ColliderBuilder::cuboid(0.5, 0.5),
            ),
            Command::Leave => Order::Leave,
            Command::Push(impulse) => Order::Push(impulse.into()),
            Command::Hinge(other) => {
                let hinge = RevoluteJointBuilder::new().local_anchor1(0.6 * Vector::X);
                Order::Join(other, Box::new(hinge.local_anchor2(-0.6 * Vector::X).into()))
            }
            Command::Despawn => return cx.despawn(),
        };
        cx.send(cx.only::<Rigid>().unwrap(), order);
    }
}

impl Object for Crate {
    fn define(kind: &mut Kind<Self>) {
        kind.named("crate").on("command", Self::obey);
        kind.on("touch", |this, touch: Touch, _| this.touches.push(touch));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.obey(Command::Enter, cx);
    }
}

pub fn builder() -> WorldBuilder {
    World::builder().kind::<Rigid>().kind::<Crate>()
}

/// A floor whose top is at y = 0.
pub fn floor() -> PhysicsWorld {
    let mut physics = PhysicsWorld::new();
    physics.insert_collider(ColliderBuilder::cuboid(30.0, 1.0).translation(Vector::NEG_Y), None);
    physics
}

/// A stack of two crates, and two more that are hinged together at 0.1 s. One of those is pushed at 1.2 s.
pub fn stack_and_hinge(scenery: PhysicsWorld) -> (World, [Id; 4]) {
    let mut world = builder().build().unwrap();
    world.spawn(Rigid::new(scenery, Rate::hz(60))).unwrap();
    let places = [[0.0, 1.0], [0.1, 2.5], [4.0, 3.0], [5.2, 3.0]];
    let crates = places.map(|[x, y]| world.spawn(Crate::at(x, y)).unwrap());
    let [_, _, left, right] = crates;
    world.door().send(left, Time::from_millis(100), Command::Hinge(right));
    world.door().send(right, Time::from_millis(1200), Command::Push([3.0, 6.0]));
    (world, crates)
}

/// Where each crate's body is.
pub fn places(world: &World) -> Vec<[f32; 2]> {
    let rigid = world.single::<Rigid>().unwrap();
    world.all::<Crate>().map(|(id, _)| rigid.body(id).unwrap().translation().into()).collect()
}
