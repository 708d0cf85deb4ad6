//! The space as an object: orders come in as messages, and one timer stands for all its plans.

use std::fmt;
use std::time::Duration;

use desk_core::{Context, Gone, Id, Kind, Message, Object, Paced, Time, Timer};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::engine::{Engine, Notice};
use super::parts::check_vector;
use super::{Contact, Disc, Pinned, Wall, Zone};

/// Where bodies, walls and zones are. A world has at most one. Register it before the kinds that use
/// it, so that they see each instant's contacts already resolved; a [parallel](Kind::parallel) one
/// declares `reads::<Space>()`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[must_use]
pub struct Space {
    pub(super) engine: Engine,
    scenery: Vec<Wall>,
    alarm: Option<(Timer, Time)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Due;

/// The orders that are rare enough to allocate.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Order {
    /// With the count of its owner's orders so far.
    AddDisc(Disc, u32),
    RemoveDisc,
    Place(DVec2),
    AddWall(Wall),
    MoveWall(DVec2, Duration),
    StopWall,
    RemoveWall,
    AddZone(Zone),
    RemoveZone,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SetVelocity(pub DVec2);
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AddVelocity(pub DVec2);
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SetAcceleration(pub DVec2);

impl Space {
    /// An empty space with no gravity.
    pub fn new() -> Self {
        Self::default()
    }

    /// The acceleration of every body that is not [weightless](Disc::weightless).
    pub fn gravity(mut self, gravity: DVec2) -> Self {
        self.engine.state.gravity = gravity;
        self
    }

    /// Adds a wall that belongs to no object, such as the ground.
    pub fn wall(mut self, wall: Wall) -> Self {
        self.scenery.push(wall);
        self
    }

    /// Turns off sliding, sleeping and the least speed of parting, for billiards and gases. A body with
    /// more than `most_contacts` in one nanosecond, such as one that is wedged, is [pinned](Self::pins).
    pub fn exact(mut self, most_contacts: u32) -> Self {
        self.engine.state.exact = Some(most_contacts.min(u32::MAX - 1));
        self
    }

    /// How many contacts there have been.
    pub fn contacts(&self) -> u64 {
        self.engine.state.contacts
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
        let (engine, owner, now) = (&mut self.engine, cx.sender(), cx.now());
        engine.cause = Some(cx.cause());
        if matches!(order, Order::AddDisc(..) | Order::AddWall(_) | Order::AddZone(_)) {
            cx.watch(owner);
        }
        match order {
            Order::AddDisc(disc, orders) => {
                engine.add_disc(owner, disc, orders, cx.handles::<Contact>(owner), now);
                engine.set_pace(owner, cx.pace(owner), now);
            }
            Order::RemoveDisc => engine.remove_disc(owner, now),
            Order::Place(at) => engine.steer(owner, now, |path| path.at = at),
            Order::AddWall(wall) => engine.add_wall(owner, wall, false, cx.handles::<Contact>(owner), now),
            Order::MoveWall(offset, time) => engine.move_wall(owner, Some((offset, time)), now),
            Order::StopWall => engine.move_wall(owner, None, now),
            Order::RemoveWall => engine.remove_wall(owner, now),
            Order::AddZone(zone) => engine.add_zone(owner, zone, now),
            Order::RemoveZone => engine.remove_zone(owner),
        }
        self.follow_up(cx);
    }

    #[inline]
    fn steer(&mut self, cx: &mut Context<Self>, change: impl FnOnce(&mut super::path::Path)) {
        self.engine.cause = Some(cx.cause());
        self.engine.steer(cx.sender(), cx.now(), change);
        self.follow_up(cx);
    }

    /// Sends what there is to tell, and sets the timer. Orders only mark their discs, so those of one
    /// round are predicted together in the next.
    #[inline]
    fn follow_up(&mut self, cx: &mut Context<Self>) {
        fn tell<M: Message>(target: Id, message: M, cx: &mut Context<Space>) {
            if cx.handles::<M>(target) && cx.exists(target) {
                cx.send(target, message);
            }
        }
        for (target, notice) in self.engine.notices.drain(..) {
            match notice {
                Notice::Because(cause) => cx.because(cause),
                Notice::Contact(message) => tell(target, message.at_pace(cx.pace(target)), cx),
                Notice::Entered(message) => tell(target, message, cx),
                Notice::Left(message) => tell(target, message, cx),
                Notice::Pinned(lost) => tell(target, Pinned { lost: lost / cx.pace(target) }, cx),
                Notice::Rested(message) => tell(target, message, cx),
            }
        }
        let next = self.engine.next(cx.now());
        if let Some((timer, _)) = self.alarm.take_if(|(_, due)| *due != next) {
            cx.cancel(timer);
        }
        if self.alarm.is_none() && next < Time::MAX {
            self.alarm = Some((cx.at(next, Due), next));
        }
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
            space.engine.remove_disc(cx.sender(), cx.now());
            space.engine.remove_wall(cx.sender(), cx.now());
            space.engine.remove_zone(cx.sender());
            space.follow_up(cx);
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        let checked = check_vector("gravity", self.engine.state.gravity)
            .and(self.scenery.iter().try_for_each(Wall::check));
        checked.unwrap_or_else(|cause| cx.fail(cause));
        for wall in std::mem::take(&mut self.scenery) {
            self.engine.add_wall(cx.id(), wall, true, false, cx.now());
        }
        self.follow_up(cx);
    }
}

impl fmt::Debug for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Space of {} bodies", self.engine.disc_of.len())
    }
}
