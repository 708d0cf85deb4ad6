//! Questions to the space.

use desk_core::{Id, Time};
use glam::DVec2;

use super::describe::Filter;
use super::engine::state::{Barrier, Mover};
use super::engine::{Engine, Strike};
use super::geometry::{Bounds, Hull, Path, resolution};
use super::tables::Key;
use super::{Shape, Space, Wall};
use crate::base::Reader;

const POINT: Shape = Shape::disc(0.0);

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
    /// Its radius. For a box or a capsule, that is the radius of the smallest disc around it.
    pub radius: f64,
    /// Its shape.
    pub shape: Shape,
    /// From the point that was asked about to its outline. It is zero if the point is inside, or there was none.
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

/// What a ray or a cast met.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The owner of the body or wall.
    pub id: Id,
    /// Where. For a ray it is just short of the surface, by a few rounding errors, so that a reflected ray can
    /// start there.
    pub point: DVec2,
    /// The surface's unit normal, on the ray's side.
    pub normal: DVec2,
    /// How far the ray, or the centre of the shape, had gone.
    pub distance: f64,
}

/// A space at one moment. With no space it finds nothing, and nor does a question that holds NaN.
#[derive(Clone, Copy, Debug)]
pub struct Survey<'a> {
    space: Option<&'a Space>,
    now: Time,
    mask: u32,
}

/// A straight way from one point to another.
struct Line {
    from: DVec2,
    way: DVec2,
    length: f64,
}

impl Line {
    fn between(from: DVec2, to: DVec2) -> Option<Self> {
        Some(Self { from, way: (to - from).try_normalize()?, length: from.distance(to) })
    }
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

    /// The space's gravity.
    pub fn gravity(&self) -> DVec2 {
        self.engine().map_or(DVec2::ZERO, |engine| engine.state.gravity)
    }

    /// The body of object `id`.
    pub fn body(&self, id: Id) -> Option<Found> {
        let engine = self.engine()?;
        self.found(&engine.state.bodies[*engine.body_of.get(&id)?])
    }

    /// Every body.
    pub fn bodies(self) -> impl Iterator<Item = Found> + use<'a> {
        let all = self.engine().into_iter().flat_map(|engine| engine.state.bodies.iter());
        all.filter_map(move |(_, body)| self.found(body))
    }

    /// The wall of object `id`.
    pub fn wall(self, id: Id) -> Option<FoundWall<'a>> {
        let engine = self.engine()?;
        self.found_wall(&engine.state.walls[*engine.wall_of.get(&id)?])
    }

    /// Every wall.
    pub fn walls(self) -> impl Iterator<Item = FoundWall<'a>> + use<'a> {
        let all = self.engine().into_iter().flat_map(|engine| engine.state.walls.iter());
        all.filter_map(move |(_, barrier)| self.found_wall(barrier))
    }

    /// The bodies that reach within `radius` of `point`, nearest first.
    pub fn within(&self, point: DVec2, radius: f64) -> Vec<Found> {
        let mut all = Vec::new();
        let Some(engine) = self.engine().filter(|_| point.is_finite() && radius >= 0.0) else { return all };
        for key in engine.index.sorted(&Bounds::around(point, DVec2::splat(radius.min(1e30))), self.mask) {
            let Key::Body(body) = key else { continue };
            let Some(mut found) = self.found(&engine.state.bodies[body]) else { continue };
            found.distance = Hull::of_shapes(&POINT, &found.shape).distance(point - found.at);
            if found.distance <= radius {
                all.push(found);
            }
        }
        all.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id)));
        all
    }

    /// The body nearest to `point` that `accept` says yes to.
    pub fn nearest(&self, point: DVec2, accept: impl Fn(&Found) -> bool) -> Option<Found> {
        let engine = self.engine()?;
        let (_, any_body) = engine.state.bodies.iter().next()?;
        let mut radius = any_body.shape.outer_radius();
        loop {
            radius *= 3.0;
            let found = self.within(point, radius);
            let nearest = found.iter().copied().find(&accept);
            if nearest.is_some() || found.len() == engine.body_of.len() || radius > 1e30 {
                return nearest;
            }
        }
    }

    /// The first body or wall on the way from one point to another. No ray slips between two faces that join.
    ///
    /// A body that holds `from` is left out. So are sensors, and one-way walls from their open side.
    pub fn ray(&self, from: DVec2, to: DVec2) -> Option<Hit> {
        self.first_hit(&POINT, from, to)
    }

    /// Every body and face that a [ray](Self::ray) would hit if none stopped it, nearest first. A body is hit
    /// once, where the ray goes in.
    pub fn ray_all(&self, from: DVec2, to: DVec2) -> Vec<Hit> {
        let (Some(engine), Some(line)) = (self.engine(), Line::between(from, to)) else { return Vec::new() };
        let strikes = engine.all_strikes(line.from, line.way, line.length, self.filter(), self.now);
        strikes.iter().filter_map(|strike| self.hit(&POINT, &line, strike)).collect()
    }

    /// The first body or wall that `shape` would touch if its centre went straight from one point to another.
    ///
    /// A body that the shape overlaps at `from` is left out, so an object can cast its own body's shape. The rest is
    /// as for a [ray](Self::ray). A shape that no body could have finds nothing.
    pub fn cast(&self, shape: Shape, from: DVec2, to: DVec2) -> Option<Hit> {
        shape.check().ok()?;
        self.first_hit(&shape, from, to)
    }

    fn engine(&self) -> Option<&'a Engine> {
        self.space.map(|space| &space.engine)
    }

    fn filter(&self) -> Filter {
        Filter { layers: 0, mask: self.mask }
    }

    fn found(&self, body: &Mover) -> Option<Found> {
        let Path { at, velocity, .. } = body.moment(self.now);
        (body.filter.layers & self.mask != 0).then_some(Found {
            id: body.owner,
            at,
            velocity,
            radius: body.shape.outer_radius(),
            shape: body.shape,
            distance: 0.0,
            is_resting: body.is_resting,
        })
    }

    fn found_wall(self, barrier: &'a Barrier) -> Option<FoundWall<'a>> {
        let Path { at: offset, velocity, .. } = barrier.path.from(self.now);
        let found = FoundWall { id: barrier.owner, wall: &barrier.wall, offset, velocity };
        (barrier.wall.filter.layers & self.mask != 0).then_some(found)
    }

    fn first_hit(&self, shape: &Shape, from: DVec2, to: DVec2) -> Option<Hit> {
        let line = Line::between(from, to)?;
        let strike = self.engine()?.first_strike(
            shape,
            from,
            line.way,
            line.length,
            self.filter(),
            self.now,
            &|_| true,
        )?;
        self.hit(shape, &line, &strike)
    }

    fn hit(&self, shape: &Shape, line: &Line, strike: &Strike) -> Option<Hit> {
        let state = &self.engine()?.state;
        let &Strike { key, distance, normal } = strike;
        let centre = line.from + line.way * distance;
        let point = if *shape == POINT {
            // Going back along the ray, and not along the normal, also keeps the point inside a corner.
            let error =
                2.0 * (resolution(line.from) + resolution(centre) + state.rounding_error_of(key, self.now));
            let back = error / normal.dot(line.way).abs();
            line.from + line.way * (distance - back).max(0.0)
        } else {
            state.point_on(key, shape, centre, normal, self.now)
        };
        Some(Hit { id: state.owner_of(key)?, point, normal, distance })
    }
}
