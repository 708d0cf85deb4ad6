//! Areas that report the bodies in them.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Shape;
use super::check::{Checked, GREATEST, SHORTEST, check_range, check_vector};

/// A round area that tells its owner when a body [enters](crate::space::Entered) or
/// [leaves](crate::space::Left) it. An [`Area`] can have other outlines, and can move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Zone {
    centre: DVec2,
    radius: f64,
    mask: u32,
}

impl Zone {
    /// A zone for bodies of every layer.
    pub fn new(centre: DVec2, radius: f64) -> Self {
        Self { centre, radius, mask: u32::MAX }
    }

    /// Only for bodies in one of these layers, whatever their own masks.
    pub fn mask(mut self, mask: u32) -> Self {
        self.mask = mask;
        self
    }

    /// The same zone, [riding](Area::riding) on its owner's body.
    pub fn riding(self) -> Area {
        Area::from(self).riding()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outline {
    Convex {
        centre: DVec2,
        shape: Shape,
    },
    /// The last corner is joined to the first.
    Polygon(Vec<DVec2>),
}

/// A [`Zone`] with any outline. An object has one zone or one area, and not both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Area {
    pub(in crate::parts::space) outline: Outline,
    pub(in crate::parts::space) mask: u32,
    pub(in crate::parts::space) rides: bool,
}

impl From<Zone> for Area {
    fn from(zone: Zone) -> Self {
        Self::shaped(zone.centre, Shape::disc(zone.radius)).mask(zone.mask)
    }
}

impl Area {
    /// The upright rectangle between two opposite corners.
    pub fn rect(a: DVec2, b: DVec2) -> Self {
        let size = (b - a).abs();
        Self::shaped(a.midpoint(b), Shape::rect(size.x, size.y))
    }

    /// The inside of a polygon, which need not be convex.
    pub fn polygon(corners: impl IntoIterator<Item = DVec2>) -> Self {
        let mut corners: Vec<_> = corners.into_iter().collect();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        Self { outline: Outline::Polygon(corners), mask: u32::MAX, rides: false }
    }

    pub(in crate::parts::space) fn shaped(centre: DVec2, shape: Shape) -> Self {
        Self { outline: Outline::Convex { centre, shape }, mask: u32::MAX, rides: false }
    }

    /// Only for bodies in one of these layers, whatever their own masks.
    pub fn mask(mut self, mask: u32) -> Self {
        self.mask = mask;
        self
    }

    /// Makes it move with its owner's body, and count its points from that body's centre. The area does not
    /// report that body. It is empty while the body is outside the space.
    pub fn riding(mut self) -> Self {
        self.rides = true;
        self
    }

    pub(in crate::parts::space) fn check(&self) -> Checked {
        match &self.outline {
            Outline::Convex { centre, shape } => {
                check_vector("zone's centre", *centre)?;
                if shape.is_disc() {
                    check_range("zone's radius", shape.radius, 0.0, GREATEST)
                } else {
                    shape.check()
                }
            }
            Outline::Polygon(corners) => {
                for &corner in corners {
                    check_vector("area's corner", corner)?;
                }
                if corners.len() < 3 {
                    return Err("the area has no inside; give it at least three corners".to_owned());
                }
                match Outline::edges(corners).find(|[start, end]| start.distance(*end) < SHORTEST) {
                    Some([start, _]) => {
                        Err(format!("the area has the corner {start} twice in a row; drop one"))
                    }
                    None => Ok(()),
                }
            }
        }
    }
}

impl Outline {
    pub fn edges(corners: &[DVec2]) -> impl Iterator<Item = [DVec2; 2]> {
        (0..corners.len()).map(|number| [corners[number], corners[(number + 1) % corners.len()]])
    }
}
