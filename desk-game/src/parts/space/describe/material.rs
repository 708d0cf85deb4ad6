//! What meets what, and how it responds.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check::{Checked, GREATEST, check_range};

/// Two things collide only if each is in a layer that the other's mask holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    pub layers: u32,
    pub mask: u32,
}

impl Filter {
    pub const ALL: Self = Self { layers: u32::MAX, mask: u32::MAX };

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.layers & other.mask != 0 && other.layers & self.mask != 0
    }
}

/// How a surface responds to a contact. Of two materials, the lower restitution and the lower friction count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    pub(in crate::parts::space) restitution: f64,
    pub(in crate::parts::space) friction: f64,
    pub(in crate::parts::space) lodges: Option<f64>,
    pub(in crate::parts::space) squash: Duration,
}

impl Material {
    /// Loses no energy.
    pub const ELASTIC: Self = Self::new(1.0, 0.0);

    /// `restitution`, from 0 to 1, is the share of the closing speed that comes back. `friction` is
    /// Coulomb's coefficient.
    pub const fn new(restitution: f64, friction: f64) -> Self {
        Self { restitution, friction, lodges: None, squash: Duration::ZERO }
    }

    /// A body that hits a wall of this material at `speed` or more sticks to the wall, until the body is
    /// moved or the wall is removed.
    #[must_use]
    pub const fn lodges(mut self, speed: f64) -> Self {
        self.lodges = Some(speed);
        self
    }

    /// A rebound from a wall takes this long, if the body or the wall is of this material.
    #[must_use]
    pub const fn squashes(mut self, time: Duration) -> Self {
        self.squash = time;
        self
    }

    /// How a body of this material responds to an obstacle of the other.
    #[inline]
    pub(in crate::parts::space) fn against(&self, obstacle: &Self) -> Self {
        Self {
            restitution: self.restitution.min(obstacle.restitution),
            friction: self.friction.min(obstacle.friction),
            lodges: obstacle.lodges,
            squash: self.squash.max(obstacle.squash),
        }
    }

    pub(in crate::parts::space) fn check(&self) -> Checked {
        check_range("restitution", self.restitution, 0.0, 1.0)?;
        check_range("friction", self.friction, 0.0, GREATEST)?;
        check_range("speed of lodging", self.lodges.unwrap_or(0.0), 0.0, GREATEST)
    }
}
