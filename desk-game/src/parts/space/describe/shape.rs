//! Discs, boxes and capsules.

use std::f64::consts::PI;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Disc;
use super::check::{Checked, GREATEST, SHORTEST, check_range, check_vector};

/// What is left of a shape when its radius is taken away. It is centred on the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Core {
    #[default]
    Point,
    /// From minus this to this.
    Segment(DVec2),
    /// Half the width and half the height.
    Box(DVec2),
}

/// The outline of a body, around its centre. It does not spin.
///
/// ```
/// use desk_game::prelude::*;
/// use desk_game::space::Shape;
///
/// let cargo = Body::new(Shape::rect(2.0, 1.0).at(dvec2(0.0, 0.5)).mass(40.0));
/// assert_eq!(cargo.shape().size(), dvec2(2.0, 1.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub(in crate::parts::space) radius: f64,
    pub(in crate::parts::space) core: Core,
}

impl Shape {
    /// A disc.
    pub const fn disc(radius: f64) -> Self {
        Self { radius, core: Core::Point }
    }

    /// An upright box with sharp corners.
    pub const fn rect(width: f64, height: f64) -> Self {
        Self { radius: 0.0, core: Core::Box(DVec2::new(width / 2.0, height / 2.0)) }
    }

    /// All the points within `radius` of a segment. `axis` goes from one end of the segment to the other, so
    /// `capsule(dvec2(0.0, 1.2), 0.3)` is upright, 0.6 wide and 1.8 high.
    pub fn capsule(axis: DVec2, radius: f64) -> Self {
        Self { radius, core: if axis == DVec2::ZERO { Core::Point } else { Core::Segment(axis / 2.0) } }
    }

    /// Describes a body of this shape with its centre at `position`. The rest is as for [`Disc::new`].
    pub fn at(self, position: DVec2) -> Disc {
        Disc::shaped(position, self)
    }

    /// The width and the height of the upright box around it.
    pub fn size(&self) -> DVec2 {
        2.0 * self.extent()
    }

    /// The radius of its round parts. It is zero for a box.
    pub fn rounding(&self) -> f64 {
        self.radius
    }

    /// The axis of a capsule. It is zero for a disc or a box.
    pub fn axis(&self) -> DVec2 {
        if let Core::Segment(half) = self.core { 2.0 * half } else { DVec2::ZERO }
    }

    /// Its area.
    pub fn area(&self) -> f64 {
        let round_part = PI * self.radius * self.radius;
        match self.core {
            Core::Point => round_part,
            Core::Segment(half) => round_part + 4.0 * self.radius * half.length(),
            Core::Box(half) => 4.0 * half.x * half.y,
        }
    }

    #[inline]
    pub(in crate::parts::space) fn is_disc(&self) -> bool {
        matches!(self.core, Core::Point)
    }

    /// Half its size.
    #[inline]
    pub(in crate::parts::space) fn extent(&self) -> DVec2 {
        match self.core {
            Core::Point => DVec2::splat(self.radius),
            Core::Segment(half) | Core::Box(half) => half.abs() + self.radius,
        }
    }

    /// The radius of the largest disc inside it. Tolerances are shares of this.
    #[inline]
    pub(in crate::parts::space) fn inner_radius(&self) -> f64 {
        if let Core::Box(half) = self.core { half.min_element() } else { self.radius }
    }

    /// The radius of the smallest disc around it.
    #[inline]
    pub(in crate::parts::space) fn outer_radius(&self) -> f64 {
        match self.core {
            Core::Point => self.radius,
            Core::Segment(half) | Core::Box(half) => half.length() + self.radius,
        }
    }

    /// The core is the sum of the two segments from `-spoke` to `spoke`.
    #[inline]
    pub(in crate::parts::space) fn spokes(&self) -> [DVec2; 2] {
        match self.core {
            Core::Point => [DVec2::ZERO; 2],
            Core::Segment(half) => [half, DVec2::ZERO],
            Core::Box(half) => [half.with_y(0.0), half.with_x(0.0)],
        }
    }

    /// The middle of the part of the outline that is furthest in a unit `direction`, and half that part's length.
    pub(in crate::parts::space) fn edge_toward(&self, direction: DVec2) -> (DVec2, f64) {
        let mut middle = direction * self.radius;
        let mut reach = 0.0;
        for spoke in self.spokes() {
            let forward = spoke.dot(direction);
            let sideways = spoke.perp_dot(direction).abs();
            if forward.abs() <= 1e-9 * sideways {
                reach += sideways;
            } else {
                middle += spoke * forward.signum();
            }
        }
        (middle, reach)
    }

    pub(in crate::parts::space) fn check(&self) -> Checked {
        if let Core::Box(half) = self.core {
            check_range("width", 2.0 * half.x, SHORTEST, GREATEST)?;
            return check_range("height", 2.0 * half.y, SHORTEST, GREATEST);
        }
        check_vector("capsule's axis", self.axis())?;
        check_range("radius", self.radius, SHORTEST, GREATEST)
    }
}
