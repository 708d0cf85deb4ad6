//! The space's public messages. Each one that goes to an object is sent only if the object's kind has a
//! handler for it.

use desk_core::Id;
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// This object's body or wall has touched another, and the space has resolved that from their
/// materials. A contact that lasts is told once, when it begins. The handler may steer its body, or let the
/// two [pass through](super::Body::pass_through) each other.
///
/// Velocities are by the receiver's [clock](crate::Context::set_pace).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact {
    /// The owner of the other body or wall. For a wall that [came with the space](super::Space::wall), the space.
    pub other: Id,
    /// Where they touched.
    pub point: DVec2,
    /// The unit vector from the other toward this one.
    pub normal: DVec2,
    /// This one's velocity before.
    pub before: DVec2,
    /// The velocity with which it leaves.
    pub after: DVec2,
    /// The other's velocity before.
    pub other_before: DVec2,
    /// The velocity with which the other leaves.
    pub other_after: DVec2,
}

impl Contact {
    /// The speed at which they closed.
    pub fn speed(&self) -> f64 {
        (self.other_before - self.before).dot(self.normal)
    }

    /// As an object with this pace sees it.
    pub(super) fn at_pace(self, pace: f64) -> Self {
        Self {
            before: self.before / pace,
            after: self.after / pace,
            other_before: self.other_before / pace,
            other_after: self.other_after / pace,
            ..self
        }
    }

    /// As the other side sees it, if this side is `own`.
    pub(super) fn mirrored(self, own: Id) -> Self {
        Self {
            other: own,
            point: self.point,
            normal: -self.normal,
            before: self.other_before,
            after: self.other_after,
            other_before: self.before,
            other_after: self.after,
        }
    }
}

/// A body has begun to overlap a zone. Both their owners are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entered {
    /// The body's owner.
    pub body: Id,
    /// The zone's owner.
    pub zone: Id,
}

/// A body has ceased to overlap a zone, or one of them has left the space. Both their owners are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Left {
    /// The body's owner.
    pub body: Id,
    /// The zone's owner.
    pub zone: Id,
}

/// This object's body has come to rest on something, or lodged in it. It is the moment to stop sampling.
/// A character is told [`Landed`] instead.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rested {
    /// Where.
    pub at: DVec2,
}

/// This object's body was crushed between walls, and so was stopped. The wall that closed on it passes through
/// it. A ball that must never stop can be given a new velocity, and a new place if it is still trapped.
///
/// It is also sent to a body that had too many contacts in one nanosecond: more than the cap of an
/// [exact](super::Space::exact) space, or thousands in any other. That body is held still for a moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pinned {
    /// The velocity that it had.
    pub lost: DVec2,
}

/// What a body stands on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ground {
    /// The owner of the wall or body.
    pub id: Id,
    /// The unit vector out of the ground.
    pub normal: DVec2,
    /// The ground's velocity, by the world's clock.
    pub velocity: DVec2,
}

/// This object's [character](super::Body::drive) was in the air, and now has ground.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Landed {
    /// What it stands on.
    pub ground: Ground,
}

/// This object's [character](super::Body::drive) had ground, and is now in the air.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftGround;

/// Sent to the [`Space`](super::Space), changes its [island rate](super::Space::island_rate) from each island's
/// next sample on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct IslandRate {
    pub(super) hz: f64,
}

impl IslandRate {
    /// This many samples a second, from 1 to 10,000.
    pub fn hz(hz: f64) -> Self {
        Self { hz }
    }
}
