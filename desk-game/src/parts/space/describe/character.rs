//! What a driven body can do.

use serde::{Deserialize, Serialize};

use super::check::{Checked, GREATEST, check_range};

/// The limits of a body that is [driven](crate::space::Body::drive). Give them to
/// [`Body::character`](crate::space::Body::character).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Character {
    /// In degrees.
    pub(in crate::parts::space) steepest: f64,
    pub(in crate::parts::space) step: f64,
    pub(in crate::parts::space) strength: Option<f64>,
}

impl Default for Character {
    fn default() -> Self {
        Self::new()
    }
}

impl Character {
    /// [`least_rise`](Self::least_rise) for the default limit.
    pub(in crate::parts::space) const USUAL_RISE: f64 = 0.642_787_608;

    /// A character that stands on slopes of up to 50 degrees, and climbs no steps.
    pub const fn new() -> Self {
        Self { steepest: 50.0, step: 0.0, strength: None }
    }

    /// The steepest slope that counts as ground, from 0 to 89 degrees. The character slides down a steeper
    /// one, and cannot walk up it.
    pub const fn slope_limit_degrees(mut self, degrees: f64) -> Self {
        self.steepest = degrees;
        self
    }

    /// The highest step of a wall that the character climbs by walking into it.
    pub const fn step_height(mut self, height: f64) -> Self {
        self.step = height;
        self
    }

    /// The greatest force with which the character pushes other bodies, or resists them. By default the force
    /// would bring the character alone to its wanted speed in 0.1 s, and is at least twice its weight.
    pub const fn strength(mut self, force: f64) -> Self {
        self.strength = Some(force);
        self
    }

    /// The least upward part of the unit normal of ground. The margin lets a slope of exactly the limit count.
    pub(in crate::parts::space) fn least_rise(&self) -> f64 {
        desk_core::math::cos(self.steepest.to_radians()) - 1e-9
    }

    pub(in crate::parts::space) fn check(&self) -> Checked {
        check_range("slope limit", self.steepest, 0.0, 89.0)?;
        check_range("step height", self.step, 0.0, GREATEST)?;
        check_range("strength", self.strength.unwrap_or(0.0), 0.0, 1e30)
    }
}
