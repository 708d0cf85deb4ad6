//! An object for tests of the space: it has any of a body, a wall and a zone, and notes all that it is told.

use desk_game::prelude::*;
use desk_game::space::{Entered, Left, Rested};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Thing {
    pub body: Option<Body>,
    pub wall: Option<Wall>,
    pub zone: Option<Zone>,
    pub contacts: Vec<(Time, Contact)>,
    /// The body, and whether it came in.
    pub crossings: Vec<(Time, Id, bool)>,
    pub rested: Vec<Time>,
    /// Goes on through whatever it meets.
    pub is_unstoppable: bool,
    /// Goes when something hits it at this speed.
    pub breaks_at: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Act {
    Push(DVec2),
    Accelerate(DVec2),
    Place(DVec2),
    MoveWall(DVec2, Duration),
    Pace(f64),
    Despawn,
}

impl Object for Thing {
    fn define(kind: &mut Kind<Self>) {
        kind.named("thing").on("rested", |thing, _: Rested, cx| thing.rested.push(cx.now()));
        kind.on("entered", |thing, it: Entered, cx| thing.crossings.push((cx.now(), it.body, true)));
        kind.on("left", |thing, it: Left, cx| thing.crossings.push((cx.now(), it.body, false)));
        kind.on("contact", |thing, contact: Contact, cx| {
            thing.contacts.push((cx.now(), contact));
            if let Some(body) = thing.body.as_mut().filter(|_| thing.is_unstoppable) {
                body.set_velocity(contact.before, cx);
            }
            if thing.breaks_at.is_some_and(|speed| contact.speed() >= speed) {
                cx.despawn();
            }
        });
        kind.on("act", |thing, act, cx| match (act, &mut thing.body) {
            (Act::Push(change), Some(body)) => {
                let before = body.velocity(cx);
                body.push(change * body.mass(), cx);
                assert!(body.velocity(cx).distance(before + change) < 1e-9, "an order reads back at once");
            }
            (Act::Accelerate(acceleration), Some(body)) => body.set_acceleration(acceleration, cx),
            (Act::Place(at), Some(body)) => body.set_position(at, cx),
            (Act::MoveWall(offset, time), _) => Wall::move_to(offset, time, cx),
            (Act::Pace(pace), _) => cx.set_pace(cx.id(), pace),
            _ => cx.despawn(),
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.body.iter_mut().for_each(|body| body.enter(cx));
        self.wall.iter().for_each(|wall| wall.enter(cx));
        self.zone.iter().for_each(|zone| zone.enter(cx));
    }
}

impl From<Disc> for Thing {
    fn from(disc: Disc) -> Self {
        Self { body: Some(Body::new(disc)), ..Self::default() }
    }
}

impl From<Wall> for Thing {
    fn from(wall: Wall) -> Self {
        Self { wall: Some(wall), ..Self::default() }
    }
}

impl From<Zone> for Thing {
    fn from(zone: Zone) -> Self {
        Self { zone: Some(zone), ..Self::default() }
    }
}

pub const EARTH: DVec2 = dvec2(0.0, -9.81);

pub struct Table(pub World);

impl Table {
    pub fn new(space: Space) -> Self {
        Self::starting(space, Time::ZERO)
    }

    pub fn starting(space: Space, start: Time) -> Self {
        let mut world = World::builder().kind::<Space>().kind::<Thing>().start(start).build().unwrap();
        world.spawn(space).unwrap();
        Self(world)
    }

    pub fn add(&mut self, thing: impl Into<Thing>) -> Id {
        self.0.spawn(thing.into()).unwrap()
    }

    pub fn act(&mut self, id: Id, act: Act) -> &mut Self {
        self.0.door().send(id, self.0.now(), act);
        self
    }

    pub fn until(&mut self, seconds: f64) -> &mut Self {
        self.0.advance_to(Time::ZERO + Duration::from_secs_f64(seconds)).unwrap();
        self
    }

    pub fn thing(&self, id: Id) -> &Thing {
        self.0.get(id).unwrap()
    }

    pub fn at(&self, id: Id) -> DVec2 {
        self.thing(id).body.as_ref().unwrap().position(&self.0)
    }

    pub fn velocity(&self, id: Id) -> DVec2 {
        self.thing(id).body.as_ref().unwrap().velocity(&self.0)
    }

    pub fn space(&self) -> &Space {
        self.0.all().next().unwrap().1
    }
}
