//! What an object does with its body, its wall and its zone. Each order is a message to the space.

use std::time::Duration;

use desk_core::{Context, Id, Message, Object, Rate};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::engine::Mover;
use super::object::{AddVelocity, Order, SetAcceleration, SetVelocity};
use super::parts::{check_leg, check_vector};
use super::path::Path;
use super::{Disc, Found, Space, Wall, Zone};
use crate::base::Reader;

fn order<T: Object>(checked: Result<(), String>, message: impl Message, cx: &mut Context<T>) {
    checked.unwrap_or_else(|cause| cx.fail(cause));
    let space = cx.only::<Space>().unwrap_or_else(|| {
        cx.fail(format!("the world has {} of `Space`; spawn exactly one, first", cx.population::<Space>()))
    });
    cx.send(space, message);
}

/// An object's disc in the [`Space`]. An object has at most one, and keeps this in a field.
///
/// What it is told reads back at once. Others see it two microsteps later at most, at the same time. Its
/// velocity and acceleration are by its owner's [clock](Context::set_pace), so one that is slowed keeps to the
/// same path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Its state is the truth while it is outside the space, or an order is on its way.
    disc: Disc,
    owner: Option<Id>,
    orders: u32,
}

impl Body {
    /// A body that has yet to [enter](Self::enter).
    pub fn new(disc: Disc) -> Self {
        Self { disc, owner: None, orders: 0 }
    }

    /// Puts it in the space, in place of any other of this object's, until it [leaves](Self::leave) or the
    /// object is despawned. Outside the space a body stands still.
    pub fn enter<T: Object>(&mut self, cx: &mut Context<T>) {
        self.catch_up(cx);
        self.owner = Some(cx.id());
        order(self.disc.check(), Order::AddDisc(self.disc, self.orders), cx);
    }

    /// Takes it out. It keeps its place and velocity, and may enter again.
    pub fn leave<T: Object>(&mut self, cx: &mut Context<T>) {
        self.catch_up(cx);
        if self.owner.take().is_some() {
            order(Ok(()), Order::RemoveDisc, cx);
        }
    }

    /// Its radius.
    pub fn radius(&self) -> f64 {
        self.disc.radius
    }

    /// Its mass.
    pub fn mass(&self) -> f64 {
        self.disc.mass
    }

    /// Where it is at this very moment. `world` is a handler's context, a view or a world.
    #[inline]
    pub fn position(&self, world: &impl Reader) -> DVec2 {
        self.motion(world).at
    }

    /// Its velocity at this very moment.
    #[inline]
    pub fn velocity(&self, world: &impl Reader) -> DVec2 {
        self.motion(world).velocity
    }

    /// Whether it has come to rest on something, or lodged in it.
    pub fn is_resting(&self, world: &impl Reader) -> bool {
        self.mover(world).is_some_and(|mover| mover.mode.is_resting())
    }

    /// The other bodies that reach within `radius` of its centre, nearest first.
    pub fn within(&self, radius: f64, world: &impl Reader) -> Vec<Found> {
        let mut found = Space::of(world).within(self.position(world), radius);
        found.retain(|found| Some(found.id) != self.owner);
        found
    }

    /// Replaces its velocity.
    #[inline]
    pub fn set_velocity<T: Object>(&mut self, velocity: DVec2, cx: &mut Context<T>) {
        self.catch_up(cx).velocity = velocity;
        self.tell(check_vector("velocity", velocity), SetVelocity(velocity), cx);
    }

    /// Adds `impulse` over its mass to its velocity, whatever else happens to it in this instant.
    pub fn push<T: Object>(&mut self, impulse: DVec2, cx: &mut Context<T>) {
        let change = impulse / self.disc.mass;
        self.catch_up(cx).velocity += change;
        self.tell(check_vector("velocity after the push", self.disc.velocity), AddVelocity(change), cx);
    }

    /// Replaces its acceleration besides gravity. Under a changing force, call this in each sample;
    /// contacts in between stay exact.
    #[inline]
    pub fn set_acceleration<T: Object>(&mut self, acceleration: DVec2, cx: &mut Context<T>) {
        self.catch_up(cx).acceleration = acceleration;
        self.tell(check_vector("acceleration", acceleration), SetAcceleration(acceleration), cx);
    }

    /// Puts it somewhere else, touching nothing on the way.
    pub fn set_position<T: Object>(&mut self, at: DVec2, cx: &mut Context<T>) {
        self.catch_up(cx).at = at;
        self.tell(check_vector("position", at), Order::Place(at), cx);
    }

    /// Has its object sampled often enough that it moves at most `tolerance` on one sample's force, at
    /// its present speed. Call it in each sample. The rate is a power of two from 4 to 4096 Hz, so that
    /// such objects are still sampled together.
    pub fn sample_within<T: Object>(&self, tolerance: f64, cx: &mut Context<T>) {
        if tolerance.is_nan() || tolerance <= 0.0 {
            cx.fail(format!("the tolerance is {tolerance}; give it a positive length"));
        }
        let motion = self.motion(cx);
        let gravity = if self.disc.falls { Space::of(cx).gravity() } else { DVec2::ZERO };
        let hz = 1.0 / Path { acceleration: motion.acceleration + gravity, ..motion }.time_within(tolerance);
        cx.sample_at(Rate::hz((hz.ceil() as u32).clamp(4, 4096).next_power_of_two()));
    }

    #[inline]
    fn mover<'a>(&self, world: &'a impl Reader) -> Option<&'a Mover> {
        let engine = &world.single::<Space>()?.engine;
        Some(&engine.state.discs[engine.find_disc(self.owner?)?]).filter(|mover| mover.orders == self.orders)
    }

    #[inline]
    fn motion(&self, world: &impl Reader) -> Path {
        let Disc { at, velocity, acceleration, .. } = self.disc;
        self.mover(world).map_or(Path { since: world.time(), at, velocity, acceleration }, |mover| {
            mover.motion(world.time())
        })
    }

    /// Gets ready for one more order.
    #[inline]
    fn catch_up(&mut self, world: &impl Reader) -> &mut Disc {
        Path { at: self.disc.at, velocity: self.disc.velocity, .. } = self.motion(world);
        self.orders = self.orders.wrapping_add(1);
        &mut self.disc
    }

    #[inline]
    fn tell<T: Object>(&self, checked: Result<(), String>, message: impl Message, cx: &mut Context<T>) {
        match self.owner {
            Some(owner) if owner == cx.id() => order(checked, message, cx),
            Some(_) => cx.fail("the body is another object's; send that object a message instead"),
            None => {}
        }
    }
}

impl Wall {
    /// Makes it this object's wall, in place of any other, until the object is despawned.
    pub fn enter<T: Object>(&self, cx: &mut Context<T>) {
        order(self.check(), Order::AddWall(self.clone()), cx);
    }

    /// Moves this object's wall steadily to `offset` from its first place, and ends any patrol. It needs some
    /// time, unless it is there already.
    pub fn move_to<T: Object>(offset: DVec2, time: Duration, cx: &mut Context<T>) {
        if time.is_zero()
            && Space::of(cx).wall(cx.id()).is_some_and(|wall| wall.offset.distance(offset) < 1e-6)
        {
            return Self::stop(cx);
        }
        order(check_leg(offset, time), Order::MoveWall(offset, time), cx);
    }

    /// Stops this object's wall where it is.
    pub fn stop<T: Object>(cx: &mut Context<T>) {
        order(Ok(()), Order::StopWall, cx);
    }

    /// Takes this object's wall away.
    pub fn leave<T: Object>(cx: &mut Context<T>) {
        order(Ok(()), Order::RemoveWall, cx);
    }
}

impl Zone {
    /// Makes it this object's zone, in place of any other, until the object is despawned.
    pub fn enter<T: Object>(&self, cx: &mut Context<T>) {
        order(self.check(), Order::AddZone(*self), cx);
    }

    /// Takes this object's zone away.
    pub fn leave<T: Object>(cx: &mut Context<T>) {
        order(Ok(()), Order::RemoveZone, cx);
    }
}
