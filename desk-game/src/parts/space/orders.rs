//! The messages with which objects change their parts of the space, and the calls that send them for walls and zones.
//!
//! Invariant: a save can hold any of these on its way, so their names and fields are part of the file format.

use std::time::Duration;

use desk_core::{Context, Id, Object};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::describe::{Checked, check_leg};
use super::{Area, Character, Contact, Disc, Space, Wall, Zone};

/// The orders that are rare enough to allocate.
#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    /// With the count of its owner's orders so far.
    AddDisc(Disc, u32),
    RemoveDisc,
    Place(DVec2),
    /// Only the shape, mass, material and layers count.
    Alter(Disc),
    /// A velocity that was set while the object handled one of the space's messages.
    Overrule(DVec2),
    PassThrough(Contact),
    DropThrough,
    Drive(DVec2, Character),
    StopDriving,
    Jump(f64),
    AddWall(Wall),
    MoveWall(DVec2, Duration),
    StopWall,
    RemoveWall,
    AddZone(Zone),
    AddArea(Area),
    RemoveZone,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SetVelocity(pub DVec2);
#[derive(Clone, Serialize, Deserialize)]
pub struct AddVelocity(pub DVec2);
#[derive(Clone, Serialize, Deserialize)]
pub struct SetAcceleration(pub DVec2);

/// Stops the world, in the name of the object that is running, if a check has failed.
#[inline]
pub fn require<T: Object>(checked: Checked, cx: &Context<T>) {
    if let Err(cause) = checked {
        cx.fail(cause);
    }
}

#[inline]
pub fn the_space<T: Object>(cx: &Context<T>) -> Id {
    cx.only::<Space>().unwrap_or_else(|| {
        cx.fail(format!(
            "the world has {} of `Space`; spawn exactly one, first. One that a handler spawns counts from the next \
             microstep",
            cx.population::<Space>()
        ))
    })
}

pub fn send<T: Object>(order: Order, cx: &mut Context<T>) {
    cx.send(the_space(cx), order);
}

impl Wall {
    /// Makes it this object's wall, in place of any other, until the object is despawned.
    pub fn enter<T: Object>(&self, cx: &mut Context<T>) {
        require(self.check(), cx);
        send(Order::AddWall(self.clone()), cx);
    }

    /// Moves this object's wall steadily to `offset` from its first place, and ends any patrol. `time` may be
    /// zero only if the wall is there already.
    pub fn move_to<T: Object>(offset: DVec2, time: Duration, cx: &mut Context<T>) {
        if time.is_zero()
            && Space::of(cx).wall(cx.id()).is_some_and(|wall| wall.offset.distance(offset) < 1e-6)
        {
            return Self::stop(cx);
        }
        require(check_leg(offset, time), cx);
        send(Order::MoveWall(offset, time), cx);
    }

    /// Stops this object's wall where it is.
    pub fn stop<T: Object>(cx: &mut Context<T>) {
        send(Order::StopWall, cx);
    }

    /// Takes this object's wall away.
    pub fn leave<T: Object>(cx: &mut Context<T>) {
        send(Order::RemoveWall, cx);
    }
}

impl Zone {
    /// Makes it this object's zone, in place of any other zone or area, until the object is despawned.
    pub fn enter<T: Object>(&self, cx: &mut Context<T>) {
        require(Area::from(*self).check(), cx);
        send(Order::AddZone(*self), cx);
    }

    /// Takes this object's zone or area away.
    pub fn leave<T: Object>(cx: &mut Context<T>) {
        send(Order::RemoveZone, cx);
    }
}

impl Area {
    /// Makes it this object's zone, in place of any other zone or area, until the object is despawned or
    /// calls [`Zone::leave`].
    pub fn enter<T: Object>(&self, cx: &mut Context<T>) {
        require(self.check(), cx);
        send(Order::AddArea(self.clone()), cx);
    }
}
