//! What the space tells objects. Each is sent only to an object whose kind has a handler for it.

use desk_core::Id;
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// This object's body or wall has touched another, and the space has resolved that from their
/// materials. The handler may overrule it: `self.body.set_velocity(contact.before, cx)`.
/// Velocities are by the receiver's [clock](crate::Context::set_pace).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact {
    /// Whose it was. For a wall that [came with the space](super::Space::wall), the space.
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
    pub(super) fn at_pace(mut self, pace: f64) -> Self {
        if pace != 1.0 {
            let Self { before, after, other_before, other_after, .. } = &mut self;
            [before, after, other_before, other_after].into_iter().for_each(|velocity| *velocity /= pace);
        }
        self
    }

    /// As the other sees it, if this one is `own`.
    pub(crate) fn mirrored(self, own: Id) -> Self {
        let Self { point, normal, before, after, other_before, other_after, .. } = self;
        Self {
            other: own,
            point,
            normal: -normal,
            before: other_before,
            after: other_after,
            other_before: before,
            other_after: after,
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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rested {
    /// Where.
    pub at: DVec2,
}

/// This object's body had so many contacts at once, as when it is crushed, that it was stopped. A ball that
/// must never stop can be given a new velocity, and a new place if it is still trapped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pinned {
    /// The velocity that it had.
    pub lost: DVec2,
}
