//! The shapes of objects and of tiles' collision, as straight edges.

use std::f64::consts::TAU;

use glam::{DVec2, dvec2};

/// A whole ellipse has this many edges.
const ROUND_EDGES: u32 = 24;

#[derive(Clone, Debug)]
pub(super) struct Outline {
    pub points: Vec<DVec2>,
    /// Whether the last point is joined to the first, so that there is an inside.
    pub is_closed: bool,
}

impl Outline {
    pub fn new(mut points: Vec<DVec2>, is_closed: bool) -> Self {
        points.dedup();
        if is_closed && points.len() > 1 && points.first() == points.last() {
            points.pop();
        }
        Self { is_closed: is_closed && points.len() > 2, points }
    }

    /// From zero to `size`.
    pub fn rect(size: DVec2) -> Self {
        Self::new(vec![DVec2::ZERO, size.with_y(0.0), size, size.with_x(0.0)], true)
    }

    pub fn ellipse(size: DVec2) -> Self {
        Self::rounded(size, size / 2.0)
    }

    pub fn capsule(size: DVec2) -> Self {
        Self::rounded(size, DVec2::splat(size.min_element() / 2.0))
    }

    /// The rectangle from zero to `size`, with a quarter of an ellipse at each corner.
    fn rounded(size: DVec2, radii: DVec2) -> Self {
        let quarter = ROUND_EDGES / 4;
        let corners = [dvec2(1.0, 1.0), dvec2(-1.0, 1.0), dvec2(-1.0, -1.0), dvec2(1.0, -1.0)];
        let mut points = Vec::new();
        for (turn, corner) in (0..).zip(corners) {
            let centre = size / 2.0 + corner * (size / 2.0 - radii);
            for step in turn * quarter..=(turn + 1) * quarter {
                let angle = TAU * f64::from(step % ROUND_EDGES) / f64::from(ROUND_EDGES);
                points.push(centre + DVec2::from_angle(angle) * radii);
            }
        }
        Self::new(points, true)
    }

    pub fn map(&self, change: impl Fn(DVec2) -> DVec2) -> Self {
        Self { points: self.points.iter().copied().map(change).collect(), is_closed: self.is_closed }
    }

    /// The least and the greatest corner of the upright box around it.
    pub fn bounds(&self) -> [DVec2; 2] {
        let points = || self.points.iter().copied();
        [points().reduce(DVec2::min), points().reduce(DVec2::max)].map(Option::unwrap_or_default)
    }
}
