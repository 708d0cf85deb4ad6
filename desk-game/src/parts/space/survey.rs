//! Questions to the space.

use desk_core::{Id, Time};
use glam::DVec2;

use super::engine::{Barrier, Engine, Mover};
use super::index::Key;
use super::path::{Bounds, Path};
use super::roots::first_within;
use super::{Space, Wall};
use crate::base::Reader;

/// A body, at this very moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// Its owner.
    pub id: Id,
    /// Its centre.
    pub at: DVec2,
    /// Its velocity, by the world's clock.
    pub velocity: DVec2,
    /// Its radius.
    pub radius: f64,
    /// From the point that was asked about to its edge; zero if the point is inside, or there was none.
    pub distance: f64,
    /// Whether it has come to rest on something, or lodged in it.
    pub is_resting: bool,
}

/// A wall, at this very moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FoundWall<'a> {
    /// Its owner.
    pub id: Id,
    /// Its shape, in its first place.
    pub wall: &'a Wall,
    /// How far it is from there.
    pub offset: DVec2,
    /// Its velocity.
    pub velocity: DVec2,
}

/// What a ray met.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The owner of the body or wall.
    pub id: Id,
    /// Where.
    pub point: DVec2,
    /// The surface's unit normal, on the ray's side.
    pub normal: DVec2,
    /// How far along the ray.
    pub distance: f64,
}

/// A space at one moment. With no space it finds nothing, and nor does a question that holds NaN.
#[derive(Clone, Copy, Debug)]
pub struct Survey<'a> {
    space: Option<&'a Space>,
    now: Time,
    mask: u32,
}

impl Space {
    /// The world's space as it is now, to ask questions of.
    #[inline]
    pub fn of(world: &impl Reader) -> Survey<'_> {
        Survey { space: world.single(), now: world.time(), mask: u32::MAX }
    }
}

impl<'a> Survey<'a> {
    /// Sees only what is in one of these layers.
    #[must_use]
    pub fn layers(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    fn engine(&self) -> Option<&'a Engine> {
        self.space.map(|space| &space.engine)
    }

    fn found(&self, disc: &Mover, from: Option<DVec2>) -> Option<Found> {
        let (Path { at, velocity, .. }, radius) = (disc.path.from(self.now), disc.radius);
        let distance = from.map_or(0.0, |from| (at.distance(from) - radius).max(0.0));
        (disc.filter.layers & self.mask != 0).then_some(Found {
            id: disc.owner,
            at,
            velocity,
            radius,
            distance,
            is_resting: disc.mode.is_resting(),
        })
    }

    /// The space's gravity.
    pub fn gravity(&self) -> DVec2 {
        self.engine().map_or(DVec2::ZERO, |engine| engine.state.gravity)
    }

    /// The body of object `id`.
    pub fn body(&self, id: Id) -> Option<Found> {
        self.engine().and_then(|engine| self.found(&engine.state.discs[*engine.disc_of.get(&id)?], None))
    }

    /// Every body.
    pub fn bodies(self) -> impl Iterator<Item = Found> + use<'a> {
        self.engine()
            .into_iter()
            .flat_map(|engine| engine.state.discs.iter())
            .filter_map(move |(_, disc)| self.found(disc, None))
    }

    /// The wall of object `id`.
    pub fn wall(self, id: Id) -> Option<FoundWall<'a>> {
        let engine = self.engine()?;
        self.found_wall(&engine.state.walls[*engine.wall_of.get(&id)?])
    }

    /// Every wall.
    pub fn walls(self) -> impl Iterator<Item = FoundWall<'a>> + use<'a> {
        let all = self.engine().into_iter().flat_map(|engine| engine.state.walls.iter());
        all.filter_map(move |(_, its)| self.found_wall(its))
    }

    fn found_wall(self, its: &'a Barrier) -> Option<FoundWall<'a>> {
        let Path { at: offset, velocity, .. } = its.path.from(self.now);
        (its.wall.filter.layers & self.mask != 0).then_some(FoundWall {
            id: its.owner,
            wall: &its.wall,
            offset,
            velocity,
        })
    }

    /// The bodies that reach within `radius` of `point`, nearest first.
    pub fn within(&self, point: DVec2, radius: f64) -> Vec<Found> {
        let Some(engine) = self.engine().filter(|_| point.is_finite() && radius >= 0.0) else {
            return Vec::new();
        };
        let body = |key| {
            if let Key::Disc(disc) = key { self.found(&engine.state.discs[disc], Some(point)) } else { None }
        };
        let near = engine
            .index
            .sorted(&Bounds::around(point, radius.min(1e30)), self.mask)
            .into_iter()
            .filter_map(body);
        let mut found: Vec<_> = near.filter(|found| found.distance <= radius).collect();
        found.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id)));
        found
    }

    /// The body nearest to `point` that `accept` says yes to.
    pub fn nearest(&self, point: DVec2, accept: impl Fn(&Found) -> bool) -> Option<Found> {
        let (count, mut radius) =
            (self.engine()?.disc_of.len(), self.engine()?.state.discs.iter().next()?.1.radius);
        loop {
            radius *= 3.0;
            let found = self.within(point, radius);
            if let nearest @ Some(_) = found.iter().copied().find(&accept) {
                return nearest;
            } else if found.len() == count || radius > 1e30 {
                return None;
            }
        }
    }

    /// The first body or wall on the way from one point to another. A body that holds `from` is left out.
    pub fn ray(&self, from: DVec2, to: DVec2) -> Option<Hit> {
        let (engine, way, length) =
            (self.engine().filter(|_| from.is_finite())?, (to - from).try_normalize()?, from.distance(to));
        let hit = |key| match key {
            Key::Disc(disc) => {
                let body =
                    self.found(&engine.state.discs[disc], Some(from)).filter(|body| body.distance > 0.0)?;
                let distance =
                    first_within(&Path::steady(self.now, from - body.at, way), body.radius, length)?;
                let point = from + way * distance;
                Some(Hit { id: body.id, point, normal: (point - body.at) / body.radius, distance })
            }
            Key::Face(wall, face) => {
                let barrier =
                    Some(&engine.state.walls[wall]).filter(|its| its.wall.filter.layers & self.mask != 0)?;
                let [a, b] = barrier.face(face, self.now);
                let [distance, share] =
                    [b - a, way].map(|other| (a - from).perp_dot(other) / way.perp_dot(b - a));
                let normal = (b - a).normalize().perp() * way.perp_dot(b - a).signum();
                let meets = (0.0..=length).contains(&distance) && (0.0..=1.0).contains(&share);
                meets.then_some(Hit { id: barrier.owner, point: from + way * distance, normal, distance })
            }
            Key::Zone(_) => None,
        };
        // Ever longer stretches, so that a near hit does not pay for all that is behind it.
        let (mut first, mut last) = (0.0, length / 1024.0);
        while first < length {
            let [a, b] = [first, last].map(|distance| from + way * distance);
            let hits = engine
                .index
                .sorted(&Bounds { low: a.min(b), high: a.max(b) }, self.mask)
                .into_iter()
                .filter_map(hit);
            if let nearest @ Some(_) =
                hits.filter(|hit| hit.distance <= last).min_by(|a, b| a.distance.total_cmp(&b.distance))
            {
                return nearest;
            }
            (first, last) = (last, 2.0 * last);
        }
        None
    }
}
