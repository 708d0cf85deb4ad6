//! What an object does with its body. Each order is a message to the space.

use desk_core::{Context, Id, Message, Object, Rate};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::describe::{Filter, check_range, check_vector};
use super::engine::jumping;
use super::engine::state::Mover;
use super::geometry::Path;
use super::orders::{AddVelocity, Order, SetAcceleration, SetVelocity, require, send, the_space};
use super::{Character, Contact, Disc, Found, Ground, Material, Shape, Space};
use crate::base::Reader;

/// An object's disc, box or capsule in the [`Space`]. An object has at most one, and keeps this in a field.
///
/// What a body is told reads back at once. Other objects see the change at the same time, two microsteps later
/// at most. Its velocity and acceleration are by its owner's [clock](Context::set_pace), so a body that is
/// slowed keeps to the same path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Its motion is the truth while the body is outside the space, or while an order is on its way.
    disc: Disc,
    owner: Option<Id>,
    /// The space counts the same orders, so the counts differ while one is on its way.
    orders: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    character: Option<Character>,
    /// The velocity at which it is driven.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wanted: Option<DVec2>,
}

impl Body {
    /// A body that has yet to [enter](Self::enter).
    pub fn new(disc: Disc) -> Self {
        Self { disc, owner: None, orders: 0, character: None, wanted: None }
    }

    /// Makes it a character with these limits, [driven](Self::drive) to stand still until it is told otherwise.
    #[must_use]
    pub fn character(mut self, character: Character) -> Self {
        self.character = Some(character);
        self.wanted = self.wanted.or(Some(DVec2::ZERO));
        self
    }

    /// Puts it in the space, in place of any other body of this object's, until it [leaves](Self::leave) or the
    /// object is despawned. Outside the space a body stands still.
    pub fn enter<T: Object>(&mut self, cx: &mut Context<T>) {
        self.catch_up(cx);
        self.owner = Some(cx.id());
        // The count must not match the body that it replaces, even once that body's last orders have arrived.
        if let Some(replaced) = self.mover(cx) {
            self.orders = replaced.orders.wrapping_add(1 << 20);
        }
        require(self.disc.check(), cx);
        send(Order::AddDisc(self.disc, self.orders), cx);
        if let Some(wanted) = self.wanted.take() {
            self.drive(wanted, cx);
        }
    }

    /// Takes it out of the space. It keeps its place and velocity, and may enter again.
    pub fn leave<T: Object>(&mut self, cx: &mut Context<T>) {
        self.catch_up(cx);
        if self.owner.take().is_some() {
            send(Order::RemoveDisc, cx);
        }
    }

    /// Its radius. For a box or a capsule, that is the radius of the smallest disc around it.
    pub fn radius(&self) -> f64 {
        self.shape().outer_radius()
    }

    /// Its shape.
    pub fn shape(&self) -> Shape {
        self.disc.shape()
    }

    /// Its mass.
    pub fn mass(&self) -> f64 {
        self.disc.mass
    }

    /// Where its centre is at this very moment. `world` is a handler's context, a view or a world.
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
        self.current_mover(world).is_some_and(|mover| mover.is_resting)
    }

    /// The wall or body on which it stands, slides or rests, if that is no steeper than its
    /// [slope limit](Character::slope_limit_degrees). A body with no gravity has no ground.
    pub fn ground(&self, world: &impl Reader) -> Option<Ground> {
        let mover = self.mover(world)?;
        let ground = mover.ground?;
        if mover.orders == self.orders {
            return Some(ground);
        }
        // An order that is on its way may lift it off.
        let before = mover.motion(world.time());
        let is_lifted = (self.disc.velocity - before.velocity).dot(ground.normal) > 1e-9 * mover.speed_unit();
        (self.disc.at == before.at && !is_lifted).then_some(ground)
    }

    /// The other bodies that reach within `radius` of its centre, nearest first.
    pub fn within(&self, radius: f64, world: &impl Reader) -> Vec<Found> {
        let mut found = Space::of(world).within(self.position(world), radius);
        found.retain(|found| Some(found.id) != self.owner);
        found
    }

    /// Replaces its velocity.
    ///
    /// In the handler of a [`Contact`], `contact.before` takes the body through the other thing, which keeps the
    /// blow that it was dealt.
    #[inline]
    pub fn set_velocity<T: Object>(&mut self, velocity: DVec2, cx: &mut Context<T>) {
        self.catch_up(cx);
        self.disc.velocity = velocity;
        let Some(space) = self.space(cx) else { return };
        require(check_vector("velocity", velocity), cx);
        if cx.sender() == space {
            cx.send(space, Order::Overrule(velocity));
        } else {
            cx.send(space, SetVelocity(velocity));
        }
    }

    /// Adds `impulse` over its mass to its velocity, whatever else happens to it in this instant.
    pub fn push<T: Object>(&mut self, impulse: DVec2, cx: &mut Context<T>) {
        let change = impulse / self.disc.mass;
        self.catch_up(cx);
        self.disc.velocity += change;
        self.tell("velocity after the push", self.disc.velocity, AddVelocity(change), cx);
    }

    /// Replaces its acceleration besides gravity. Under a changing force, call this in each sample;
    /// contacts in between stay exact.
    #[inline]
    pub fn set_acceleration<T: Object>(&mut self, acceleration: DVec2, cx: &mut Context<T>) {
        self.catch_up(cx);
        self.disc.acceleration = acceleration;
        self.tell("acceleration", acceleration, SetAcceleration(acceleration), cx);
    }

    /// Puts it somewhere else, touching nothing on the way.
    pub fn set_position<T: Object>(&mut self, at: DVec2, cx: &mut Context<T>) {
        self.catch_up(cx);
        self.disc.at = at;
        self.tell("position", at, Order::Place(at), cx);
    }

    /// Gives it another shape around the same centre. Its mass stays as it is.
    pub fn set_shape<T: Object>(&mut self, shape: Shape, cx: &mut Context<T>) {
        self.disc.set_shape(shape);
        self.alter(cx);
    }

    /// Gives it another mass. Its velocity stays as it is.
    pub fn set_mass<T: Object>(&mut self, mass: f64, cx: &mut Context<T>) {
        self.disc.mass = mass;
        self.alter(cx);
    }

    /// Gives it another material.
    pub fn set_material<T: Object>(&mut self, material: Material, cx: &mut Context<T>) {
        self.disc.material = material;
        self.alter(cx);
    }

    /// Gives it other [layers](Disc::layers).
    pub fn set_layers<T: Object>(&mut self, layers: u32, mask: u32, cx: &mut Context<T>) {
        self.disc.filter = Filter { layers, mask };
        self.alter(cx);
    }

    /// Makes it a character that moves at the velocity `wanted`, until it is told another or
    /// [stops being driven](Self::stop_driving). It slides along what is in the way, and resumes after it.
    ///
    /// Under gravity only the sideways part of `wanted` counts. That is then the character's speed along its ground,
    /// and relative to that ground. With no gravity, as in a view from above, all of `wanted` counts.
    ///
    /// Calling this again with the same velocity costs nothing. [`velocity`](Self::velocity) gives what the
    /// character really does, once the space has had the order.
    pub fn drive<T: Object>(&mut self, wanted: DVec2, cx: &mut Context<T>) {
        if self.wanted.replace(wanted) == Some(wanted) {
            return;
        }
        let character = self.character.unwrap_or_default();
        require(character.check(), cx);
        self.tell("wanted velocity", wanted, Order::Drive(wanted, character), cx);
    }

    /// Makes a character an ordinary body again, with the velocity that it has. Use it for a knock-back.
    pub fn stop_driving<T: Object>(&mut self, cx: &mut Context<T>) {
        if self.wanted.take().is_some()
            && let Some(space) = self.space(cx)
        {
            cx.send(space, Order::StopDriving);
        }
    }

    /// Makes it rise at `speed`, on top of any speed with which its ground lifts it. It works in the air too, so
    /// ask for the [ground](Self::ground) first.
    pub fn jump<T: Object>(&mut self, speed: f64, cx: &mut Context<T>) {
        require(check_range("speed of the jump", speed, 0.0, 1e12), cx);
        let gravity = if self.disc.falls { Space::of(cx).gravity() } else { DVec2::ZERO };
        let Some(up) = (-gravity).try_normalize() else {
            cx.fail("a body with no gravity cannot jump; give the space gravity, or use `push`");
        };
        let ground = self.ground(cx).map(|ground| ground.velocity / cx.pace(cx.id()));
        self.catch_up(cx);
        self.disc.velocity = jumping(self.disc.velocity, speed, up, ground);
        self.tell("velocity after the jump", self.disc.velocity, Order::Jump(speed), cx);
    }

    /// In the handler of `contact`, undoes the contact for both sides. The body then goes through the other body,
    /// or through that face of the wall. They collide again once they have come apart.
    pub fn pass_through<T: Object>(&mut self, contact: &Contact, cx: &mut Context<T>) {
        self.catch_up(cx);
        self.disc.velocity = contact.before;
        self.tell("velocity", contact.before, Order::PassThrough(*contact), cx);
    }

    /// Lets it fall through the [one-way](super::Wall::one_way) walls on which it stands, if any.
    pub fn drop_through<T: Object>(&mut self, cx: &mut Context<T>) {
        self.catch_up(cx);
        if let Some(space) = self.space(cx) {
            cx.send(space, Order::DropThrough);
        }
    }

    /// Has its object sampled often enough that the body moves at most `tolerance` on one sample's force, at
    /// its present speed. Call it in each sample. The rate is a power of two from 4 to 4096 Hz, so that
    /// such objects are still sampled together.
    pub fn sample_within<T: Object>(&self, tolerance: f64, cx: &mut Context<T>) {
        if tolerance.is_nan() || tolerance <= 0.0 {
            cx.fail(format!("the tolerance is {tolerance}; give it a positive length"));
        }
        let mut path = self.motion(cx);
        if self.disc.falls {
            path.acceleration += Space::of(cx).gravity();
        }
        let hz = 1.0 / path.time_within(tolerance);
        cx.sample_at(Rate::hz((hz.ceil() as u32).clamp(4, 4096).next_power_of_two()));
    }

    /// Its owner's body in the space.
    #[inline]
    fn mover<'a>(&self, world: &'a impl Reader) -> Option<&'a Mover> {
        let engine = &world.single::<Space>()?.engine;
        Some(&engine.state.bodies[engine.find_body(self.owner?)?])
    }

    /// The same, if it has had all the orders.
    #[inline]
    fn current_mover<'a>(&self, world: &'a impl Reader) -> Option<&'a Mover> {
        self.mover(world).filter(|mover| mover.orders == self.orders)
    }

    #[inline(always)]
    fn motion(&self, world: &impl Reader) -> Path {
        if let Some(mover) = self.current_mover(world) {
            return mover.motion(world.time());
        }
        let Disc { at, velocity, acceleration, .. } = self.disc;
        Path { since: world.time(), at, velocity, acceleration }
    }

    /// Gets ready for one more order that changes its motion.
    #[inline]
    fn catch_up(&mut self, world: &impl Reader) {
        let motion = self.motion(world);
        self.disc.at = motion.at;
        self.disc.velocity = motion.velocity;
        self.orders = self.orders.wrapping_add(1);
    }

    fn alter<T: Object>(&mut self, cx: &mut Context<T>) {
        self.catch_up(cx);
        if let Some(space) = self.space(cx) {
            require(self.disc.check(), cx);
            cx.send(space, Order::Alter(self.disc));
        }
    }

    /// Where to send its orders. `None` while it is outside the space.
    #[inline]
    fn space<T: Object>(&self, cx: &Context<T>) -> Option<Id> {
        if self.owner? != cx.id() {
            cx.fail("the body is another object's; send that object a message instead");
        }
        Some(the_space(cx))
    }

    /// Sends an order, once `value` has passed its check.
    #[inline]
    fn tell<T: Object>(&self, what: &str, value: DVec2, order: impl Message, cx: &mut Context<T>) {
        if let Some(space) = self.space(cx) {
            require(check_vector(what, value), cx);
            cx.send(space, order);
        }
    }
}
