//! Walls, and how a tile map becomes one.

use std::time::Duration;

use glam::{DVec2, IVec2};
use serde::{Deserialize, Serialize};

use super::check::{Checked, SHORTEST, check_leg, check_vector};
use super::{Filter, Material, is_default};
use crate::parts::paths::TileMap;

/// Straight faces of no thickness, which bodies cannot move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Wall {
    points: Vec<DVec2>,
    pub(in crate::parts::space) material: Material,
    pub(in crate::parts::space) filter: Filter,
    pub(in crate::parts::space) patrol: Vec<(DVec2, Duration)>,
    /// Whether each face has two points of its own. Otherwise the points are one chain.
    #[serde(default, skip_serializing_if = "is_default")]
    has_loose_faces: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(in crate::parts::space) solid_side: Option<DVec2>,
}

impl Wall {
    /// One face.
    pub fn segment(from: DVec2, to: DVec2) -> Self {
        Self::chain([from, to])
    }

    /// A face from each point to the next. The wall is in every layer. Its restitution and friction are 1, so
    /// that a body's own material counts.
    pub fn chain(points: impl IntoIterator<Item = DVec2>) -> Self {
        Self {
            points: points.into_iter().collect(),
            material: Material::new(1.0, 1.0),
            filter: Filter::ALL,
            patrol: Vec::new(),
            has_loose_faces: false,
            solid_side: None,
        }
    }

    /// A closed chain. It is hollow, so it keeps bodies in as well as out.
    pub fn polygon(corners: impl IntoIterator<Item = DVec2>) -> Self {
        let mut wall = Self::chain(corners);
        if let Some(&first) = wall.points.first()
            && wall.points.last() != Some(&first)
        {
            wall.points.push(first);
        }
        wall
    }

    /// The upright rectangle between two opposite corners.
    pub fn rect(a: DVec2, b: DVec2) -> Self {
        Self::polygon([a, a.with_x(b.x), b, a.with_y(b.y)])
    }

    /// The borders between the open and the blocked tiles of `map`, with each straight run as one face. All
    /// that is outside a map is blocked.
    ///
    /// Tile (0, 0) reaches from `origin` to `origin + tile`. A map's rows go down the screen, so give `tile` a
    /// negative height where y is up.
    pub fn from_tiles(map: &TileMap, origin: DVec2, tile: DVec2) -> Self {
        let mut corners = borders(map, IVec2::X);
        corners.extend(borders(map, IVec2::Y));
        let points = corners.into_iter().map(|corner| origin + corner.as_dvec2() * tile);
        Self { has_loose_faces: true, ..Self::chain(points) }
    }

    /// Faces that need not join, each given by its two ends.
    pub fn from_faces(faces: impl IntoIterator<Item = [DVec2; 2]>) -> Self {
        Self { has_loose_faces: true, ..Self::chain(faces.into_iter().flatten()) }
    }

    /// Its material.
    pub fn material(mut self, material: Material) -> Self {
        self.material = material;
        self
    }

    /// As [`Disc::layers`](super::Disc::layers).
    pub fn layers(mut self, layers: u32, mask: u32) -> Self {
        self.filter = Filter { layers, mask };
        self
    }

    /// Makes it solid only to what comes from the side toward which `side` points. With `DVec2::Y` it is a
    /// shelf: a body jumps up through it, and lands on it.
    pub fn one_way(mut self, side: DVec2) -> Self {
        self.solid_side = Some(side);
        self
    }

    /// Makes it go round a path for ever, as a lift does. Each leg is an offset from the wall's first place,
    /// and the time that the wall takes to get there.
    pub fn patrol(mut self, legs: impl IntoIterator<Item = (DVec2, Duration)>) -> Self {
        self.patrol = legs.into_iter().collect();
        self
    }

    /// Its points, in its first place. A polygon's last point is its first. A wall [from tiles](Self::from_tiles)
    /// has two points for each face, so use [`faces`](Self::faces) to draw any wall.
    pub fn points(&self) -> &[DVec2] {
        &self.points
    }

    /// The two ends of each face, in the wall's first place.
    pub fn faces(&self) -> impl Iterator<Item = [DVec2; 2]> + use<'_> {
        (0..self.face_count()).map(|face| self.face(face))
    }

    pub(in crate::parts::space) fn face_count(&self) -> u32 {
        let points = self.points.len() as u32;
        if self.has_loose_faces { points / 2 } else { points.saturating_sub(1) }
    }

    #[inline]
    pub(in crate::parts::space) fn face(&self, face: u32) -> [DVec2; 2] {
        let first = face as usize * if self.has_loose_faces { 2 } else { 1 };
        [self.points[first], self.points[first + 1]]
    }

    pub(in crate::parts::space) fn check(&self) -> Checked {
        for &point in &self.points {
            check_vector("wall's point", point)?;
        }
        if self.face_count() == 0 {
            return Err("the wall has no length; give it at least two points".to_owned());
        }
        if let Some([start, _]) = self.faces().find(|[start, end]| start.distance(*end) < SHORTEST) {
            return Err(format!("the wall's face at {start} has no length; give it two different points"));
        }
        if let Some(side) = self.solid_side.filter(|side| side.try_normalize().is_none()) {
            return Err(format!("the solid side of the one-way wall is {side}; give it a direction"));
        }
        for &(offset, time) in &self.patrol {
            check_leg(offset, time)?;
        }
        self.material.check()
    }
}

/// The two ends of each run of borders that goes in the direction `along`.
fn borders(map: &TileMap, along: IVec2) -> Vec<IVec2> {
    let across = IVec2::ONE - along;
    let size = map.region().end();
    let mut ends = Vec::new();
    for line in 0..=size.dot(across) {
        let mut in_run = false;
        // The step past the map's edge is between two blocked tiles, so it ends the last run.
        for step in 0..=size.dot(along) {
            let corner = across * line + along * step;
            let is_border = map.is_open(corner) != map.is_open(corner - across);
            if is_border != in_run {
                ends.push(corner);
            }
            in_run = is_border;
        }
    }
    ends
}
