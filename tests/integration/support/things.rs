//! An object for tests of the space: it has any of a body, a wall and a zone, and notes all that it is told.

use desk_game::prelude::*;
use desk_game::space::{Area, Found, Ground, Landed, LeftGround, Pinned, Shape};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Thing {
    pub body: Option<Body>,
    pub wall: Option<Wall>,
    pub zone: Option<Area>,
    pub contacts: Vec<(Time, Contact)>,
    /// The body, and whether it came in.
    pub crossings: Vec<(Time, Id, bool)>,
    pub rested: Vec<Time>,
    /// Whether it landed, or else left the ground.
    pub footings: Vec<(Time, bool)>,
    /// The velocity that each pin took.
    pub pins: Vec<DVec2>,
    pub answer: Option<Answer>,
    /// It is despawned when something hits it at this speed.
    pub breaks_at: Option<f64>,
}

/// What a thing does to its body in the handler of each contact.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Answer {
    KeepVelocity,
    PassThrough,
    /// Steers straight into the other side, a little faster each time.
    Charge,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Act {
    /// Adds to the velocity.
    Push(DVec2),
    SetVelocity(DVec2),
    Accelerate(DVec2),
    Place(DVec2),
    /// Enters a new body in place of the old.
    Replace(Disc),
    Reshape(Shape),
    SetMass(f64),
    SetMaterial(Material),
    SetLayers(u32, u32),
    Drive(DVec2),
    StopDriving,
    Jump(f64),
    DropThrough,
    /// Tries to pass through its first contact, long after it.
    PassLate,
    Leave,
    Enter,
    MoveWall(DVec2, Duration),
    StopWall,
    Pace(f64),
    Despawn,
}

impl Thing {
    fn touch(&mut self, contact: Contact, cx: &mut Context<Self>) {
        self.contacts.push((cx.now(), contact));
        if let (Some(body), Some(answer)) = (&mut self.body, self.answer) {
            match answer {
                Answer::KeepVelocity => body.set_velocity(contact.before, cx),
                Answer::PassThrough => body.pass_through(&contact, cx),
                Answer::Charge => body.set_velocity(-contact.normal * (contact.speed() + 0.01).min(5.0), cx),
            }
        }
        if self.breaks_at.is_some_and(|speed| contact.speed() >= speed) {
            cx.despawn();
        }
    }

    fn act(&mut self, act: Act, cx: &mut Context<Self>) {
        match (act, &mut self.body) {
            (Act::Push(change), Some(body)) => {
                let before = body.velocity(cx);
                body.push(change * body.mass(), cx);
                assert!(body.velocity(cx).distance(before + change) < 1e-9, "an order reads back at once");
            }
            (Act::Replace(disc), Some(body)) => {
                *body = Body::new(disc);
                let wanted = (body.position(cx), body.velocity(cx));
                body.enter(cx);
                assert_eq!((body.position(cx), body.velocity(cx)), wanted, "a new body reads back at once");
            }
            (Act::Jump(speed), Some(body)) => {
                if body.ground(cx).is_some() {
                    body.jump(speed, cx);
                    assert_eq!(body.ground(cx), None, "a jump reads back at once");
                }
            }
            (Act::SetVelocity(velocity), Some(body)) => body.set_velocity(velocity, cx),
            (Act::Accelerate(acceleration), Some(body)) => body.set_acceleration(acceleration, cx),
            (Act::Place(at), Some(body)) => body.set_position(at, cx),
            (Act::Reshape(shape), Some(body)) => body.set_shape(shape, cx),
            (Act::SetMass(mass), Some(body)) => body.set_mass(mass, cx),
            (Act::SetMaterial(material), Some(body)) => body.set_material(material, cx),
            (Act::SetLayers(layers, mask), Some(body)) => body.set_layers(layers, mask, cx),
            (Act::Drive(wanted), Some(body)) => body.drive(wanted, cx),
            (Act::StopDriving, Some(body)) => body.stop_driving(cx),
            (Act::DropThrough, Some(body)) => body.drop_through(cx),
            (Act::PassLate, Some(body)) => body.pass_through(&self.contacts[0].1, cx),
            (Act::Leave, Some(body)) => body.leave(cx),
            (Act::Enter, Some(body)) => body.enter(cx),
            (Act::MoveWall(offset, time), _) => Wall::move_to(offset, time, cx),
            (Act::StopWall, _) => Wall::stop(cx),
            (Act::Pace(pace), _) => cx.set_pace(cx.id(), pace),
            _ => cx.despawn(),
        }
    }
}

impl Object for Thing {
    fn define(kind: &mut Kind<Self>) {
        kind.named("thing").on("contact", Self::touch).on("act", Self::act);
        kind.on("rested", |thing, _: Rested, cx| thing.rested.push(cx.now()));
        kind.on("entered", |thing, entered: Entered, cx| {
            thing.crossings.push((cx.now(), entered.body, true))
        });
        kind.on("left", |thing, left: Left, cx| thing.crossings.push((cx.now(), left.body, false)));
        kind.on("landed", |thing, _: Landed, cx| thing.footings.push((cx.now(), true)));
        kind.on("left ground", |thing, _: LeftGround, cx| thing.footings.push((cx.now(), false)));
        kind.on("pinned", |thing, pinned: Pinned, _| thing.pins.push(pinned.lost));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if let Some(body) = &mut self.body {
            body.enter(cx);
        }
        if let Some(wall) = &self.wall {
            wall.enter(cx);
        }
        if let Some(zone) = &self.zone {
            zone.enter(cx);
        }
    }
}

impl From<Body> for Thing {
    fn from(body: Body) -> Self {
        Self { body: Some(body), ..Self::default() }
    }
}

impl From<Disc> for Thing {
    fn from(disc: Disc) -> Self {
        Body::new(disc).into()
    }
}

impl From<Wall> for Thing {
    fn from(wall: Wall) -> Self {
        Self { wall: Some(wall), ..Self::default() }
    }
}

impl From<Area> for Thing {
    fn from(area: Area) -> Self {
        Self { zone: Some(area), ..Self::default() }
    }
}

impl From<Zone> for Thing {
    fn from(zone: Zone) -> Self {
        Area::from(zone).into()
    }
}

pub const EARTH: DVec2 = dvec2(0.0, -9.81);

/// A world of a space and things.
pub struct Table {
    pub world: World,
}

impl Table {
    pub fn new(space: Space) -> Self {
        Self::built(space, World::builder())
    }

    pub fn built(space: Space, builder: desk_game::WorldBuilder) -> Self {
        let mut world = builder.kind::<Space>().kind::<Thing>().build().unwrap();
        world.spawn(space).unwrap();
        Self { world }
    }

    pub fn add(&mut self, thing: impl Into<Thing>) -> Id {
        self.world.spawn(thing.into()).unwrap()
    }

    pub fn act(&mut self, id: Id, act: Act) -> &mut Self {
        self.world.door().send(id, self.world.now(), act);
        self
    }

    pub fn until(&mut self, seconds: f64) -> &mut Self {
        self.world.advance_to(Time::ZERO + Duration::from_secs_f64(seconds)).unwrap();
        self
    }

    pub fn thing(&self, id: Id) -> &Thing {
        self.world.get(id).unwrap()
    }

    pub fn body(&self, id: Id) -> &Body {
        self.thing(id).body.as_ref().unwrap()
    }

    pub fn at(&self, id: Id) -> DVec2 {
        self.body(id).position(&self.world)
    }

    pub fn velocity(&self, id: Id) -> DVec2 {
        self.body(id).velocity(&self.world)
    }

    pub fn ground(&self, id: Id) -> Option<Ground> {
        self.body(id).ground(&self.world)
    }

    pub fn bodies(&self) -> Vec<Found> {
        Space::of(&self.world).bodies().collect()
    }

    pub fn space(&self) -> &Space {
        self.world.single().unwrap()
    }

    /// How many events the world has handled, and how many times an island has been sampled.
    pub fn work(&self) -> u64 {
        self.world.stats().events + self.space().island_samples()
    }
}
