//! The space as an object: orders come in as messages, and one timer stands for all its plans.

use std::fmt;

use desk_core::{Context, Gone, Id, Kind, Message, Object, Paced, Time, Timer};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::describe::{Checked, check_range, check_vector};
use super::engine::{Engine, Leg, Notice};
use super::geometry::Path;
use super::orders::{AddVelocity, Order, SetAcceleration, SetVelocity, require};
use super::{Contact, IslandRate, Landed, LeftGround, Pinned, Rested, Wall, saved};

/// Where bodies, walls and zones are. A world has at most one. Register it before the kinds that use
/// it, so that they see each instant's contacts already resolved. A [parallel](Kind::parallel) kind that uses
/// it declares `reads::<Space>()`.
#[derive(Clone, Default)]
#[must_use]
pub struct Space {
    pub(super) engine: Engine,
    /// Walls that have yet to be checked, and to enter.
    pub(super) scenery: Vec<Wall>,
    pub(super) alarm: Option<Alarm>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Alarm {
    pub timer: Timer,
    pub due: Time,
}

#[derive(Clone, Serialize, Deserialize)]
struct Due;

fn check_island_rate(hz: f64) -> Checked {
    check_range("island rate", hz, 1.0, 10_000.0)
}

impl Space {
    /// An empty space with no gravity.
    pub fn new() -> Self {
        Self::default()
    }

    /// The acceleration of every body that is not [weightless](super::Disc::weightless).
    pub fn gravity(mut self, gravity: DVec2) -> Self {
        self.engine.state.gravity = gravity;
        self
    }

    /// Adds a wall that belongs to no object, such as the ground.
    pub fn wall(mut self, wall: Wall) -> Self {
        self.scenery.push(wall);
        self
    }

    /// Adds many walls that belong to no object, such as those of a level.
    pub fn walls(mut self, walls: impl IntoIterator<Item = Wall>) -> Self {
        self.scenery.extend(walls);
        self
    }

    /// Makes every contact a bounce, for billiards and gases: there are no slides, no islands and no least speed
    /// of parting, except for characters. A body with more than `most_contacts` in one nanosecond, such as one
    /// that is wedged, is [pinned](Self::pins).
    pub fn exact(mut self, most_contacts: u32) -> Self {
        self.engine.state.exact = Some(most_contacts.min(u32::MAX - 1));
        self
    }

    /// How many times a second an island of bodies that press on each other is sampled, from 1 to 10,000. The
    /// default is 60. Send an [`IslandRate`] to change it later.
    pub fn island_rate(mut self, hz: f64) -> Self {
        self.engine.state.island_hz = hz;
        self
    }

    /// The present [island rate](Self::island_rate).
    pub fn island_hz(&self) -> f64 {
        self.engine.state.island_hz
    }

    /// How many contacts there have been. A contact that lasts counts once.
    pub fn contacts(&self) -> u64 {
        self.engine.state.contacts
    }

    /// How many times an island has been sampled.
    pub fn island_samples(&self) -> u64 {
        self.engine.state.samples
    }

    /// How many times it has looked at something near a body, which is a measure of its work. The count is not
    /// saved, and starts again after a load.
    #[doc(hidden)]
    pub fn pairs_examined(&self) -> u64 {
        self.engine.pairs_examined
    }

    /// How often a body has been [`Pinned`].
    pub fn pins(&self) -> u64 {
        self.engine.state.pins
    }

    /// Whether nothing moves, or will until it is told to.
    pub fn is_at_rest(&self) -> bool {
        self.alarm.is_none()
    }

    fn obey(&mut self, order: Order, cx: &mut Context<Self>) {
        let owner = cx.sender();
        let now = cx.now();
        let engine = &mut self.engine;
        engine.cause = Some(cx.cause());
        if matches!(order, Order::AddDisc(..) | Order::AddWall(_) | Order::AddZone(_) | Order::AddArea(_)) {
            cx.watch(owner);
        }
        match order {
            Order::AddDisc(disc, orders) => {
                engine.add_body(owner, &disc, orders, now);
                engine.set_pace(owner, cx.pace(owner), now);
            }
            Order::RemoveDisc => engine.remove_body(owner, now),
            Order::Drive(wanted, character) => {
                if let Some(body) = engine.find_body(owner) {
                    engine.drive(body, wanted, character, now);
                }
            }
            Order::StopDriving => {
                if let Some(body) = engine.find_body(owner) {
                    engine.stop_driving(body, now);
                }
            }
            Order::AddWall(wall) => engine.add_wall(owner, wall, false, now),
            Order::MoveWall(offset, time) => engine.move_wall(owner, Some(Leg { offset, time }), now),
            Order::StopWall => engine.move_wall(owner, None, now),
            Order::RemoveWall => engine.remove_wall(owner, now),
            Order::AddZone(zone) => engine.add_zone(owner, zone.into(), false, now),
            Order::AddArea(area) => engine.add_zone(owner, area, false, now),
            Order::RemoveZone => engine.remove_zone(owner, false),
            counted => self.obey_counted(counted, cx),
        }
        self.follow_up(cx);
    }

    /// For the orders that a [`Body`](super::Body) counts, because it reads them back.
    fn obey_counted(&mut self, order: Order, cx: &mut Context<Self>) {
        let now = cx.now();
        let engine = &mut self.engine;
        let Some(body) = engine.take_order(cx.sender(), now) else { return };
        match order {
            Order::Place(at) => engine.steer(body, now, |path| path.at = at),
            Order::Alter(disc) => engine.alter(body, &disc, now),
            Order::Overrule(velocity) => engine.overrule(body, velocity, now),
            Order::Jump(speed) => engine.jump(body, speed, now),
            Order::DropThrough => engine.drop_through(body, now),
            Order::PassThrough(contact) if !engine.pass_through(body, &contact, now) => {
                let object = cx.sender();
                cx.fail(format!(
                    "{object} wants to pass through a contact that is over; do so in that contact's handler"
                ));
            }
            _ => {}
        }
    }

    #[inline]
    fn steer(&mut self, cx: &mut Context<Self>, change: impl FnOnce(&mut Path)) {
        self.engine.cause = Some(cx.cause());
        if let Some(body) = self.engine.take_order(cx.sender(), cx.now()) {
            self.engine.steer(body, cx.now(), change);
        }
        self.follow_up(cx);
    }

    /// Sends what there is to tell, and sets the timer. Orders only mark their bodies, so the orders of one
    /// round are predicted together in the next.
    #[inline]
    fn follow_up(&mut self, cx: &mut Context<Self>) {
        if !self.engine.notices.is_empty() {
            let mut notices = std::mem::take(&mut self.engine.notices);
            for notice in notices.drain(..) {
                self.deliver(notice, cx);
            }
            self.engine.notices = notices;
        }
        let due = self.engine.next(cx.now());
        if let Some(alarm) = self.alarm.take_if(|alarm| alarm.due != due) {
            cx.cancel(alarm.timer);
        }
        if self.alarm.is_none() && due < Time::MAX {
            self.alarm = Some(Alarm { timer: cx.at(due, Due), due });
        }
    }

    /// Who listens follows from the program, so it is asked each time, and never saved.
    fn deliver(&mut self, notice: Notice, cx: &mut Context<Self>) {
        match notice {
            Notice::Because(cause) => cx.because(cause),
            Notice::Contact { owner, body, other, contact } => {
                if cx.handles::<Contact>(owner) || cx.handles::<Contact>(contact.other) {
                    self.engine.note_told(body, other, contact, cx.now());
                    tell(owner, contact.at_pace(cx.pace(owner)), cx);
                    tell(contact.other, contact.mirrored(owner).at_pace(cx.pace(contact.other)), cx);
                }
            }
            Notice::Entered(entered) => tell_both(entered.zone, entered.body, entered, cx),
            Notice::Left(left) => tell_both(left.zone, left.body, left, cx),
            Notice::Pinned { owner, lost } => tell(owner, Pinned { lost: lost / cx.pace(owner) }, cx),
            Notice::Rested { owner, at } => tell(owner, Rested { at }, cx),
            Notice::Landed { owner, ground } => tell(owner, Landed { ground }, cx),
            Notice::LeftGround { owner } => tell(owner, LeftGround, cx),
        }
    }
}

fn tell<M: Message>(target: Id, message: M, cx: &mut Context<Space>) {
    if cx.handles::<M>(target) && cx.exists(target) {
        cx.send(target, message);
    }
}

/// An object whose own body is in its own zone is told once.
fn tell_both<M: Message + Copy>(zone: Id, body: Id, message: M, cx: &mut Context<Space>) {
    tell(zone, message, cx);
    if body != zone {
        tell(body, message, cx);
    }
}

impl Object for Space {
    fn define(kind: &mut Kind<Self>) {
        kind.named("space").on("order", Self::obey);
        kind.on("due", |space, Due, cx| {
            space.alarm = None;
            space.engine.run(cx.now(), cx.pool());
            space.follow_up(cx);
        });
        kind.on("set velocity", |space, SetVelocity(velocity), cx| {
            space.steer(cx, |path| path.velocity = velocity)
        });
        kind.on("add velocity", |space, AddVelocity(change), cx| {
            space.steer(cx, |path| path.velocity += change)
        });
        kind.on("set acceleration", |space, SetAcceleration(pull), cx| {
            space.steer(cx, |path| path.acceleration = pull)
        });
        kind.on("paced", |space, Paced, cx| {
            space.engine.set_pace(cx.sender(), cx.pace(cx.sender()), cx.now());
            space.follow_up(cx);
        });
        kind.on("gone", |space, Gone, cx| {
            space.engine.remove_body(cx.sender(), cx.now());
            space.engine.remove_wall(cx.sender(), cx.now());
            space.engine.remove_zone(cx.sender(), false);
            space.follow_up(cx);
        });
        kind.on("island rate", |space, IslandRate { hz }, cx| {
            require(check_island_rate(hz), cx);
            space.engine.state.island_hz = hz;
        });
        saved::define(kind);
        kind.on("rebuilt", |space, desk_core::Rebuilt, cx| space.follow_up(cx));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        require(check_vector("gravity", self.engine.state.gravity), cx);
        require(check_island_rate(self.island_hz()), cx);
        for wall in std::mem::take(&mut self.scenery) {
            require(wall.check(), cx);
            self.engine.add_wall(cx.id(), wall, true, cx.now());
        }
        self.follow_up(cx);
    }
}

impl fmt::Debug for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Space of {} bodies", self.engine.body_of.len())
    }
}
