//! What a ray, or a shape that is moved in a straight line, would strike.

use desk_core::Time;
use glam::DVec2;

use super::Engine;
use super::touch::Touch;
use crate::parts::space::describe::{Filter, Shape};
use crate::parts::space::geometry::{Bounds, Hull, Path, resolution};
use crate::parts::space::tables::Key;

#[derive(Clone, Copy)]
pub struct Strike {
    pub key: Key,
    pub distance: f64,
    /// Out of what is struck.
    pub normal: DVec2,
}

/// A shape on its way. A disc with no radius is a ray.
struct Cast<'a> {
    shape: &'a Shape,
    from: DVec2,
    way: DVec2,
    length: f64,
    filter: Filter,
    now: Time,
}

impl Cast<'_> {
    fn is_ray(&self) -> bool {
        self.shape.inner_radius() == 0.0
    }

    fn at(&self, distance: f64) -> DVec2 {
        self.from + self.way * distance
    }

    /// More than the rounding error of what is struck at this distance.
    fn slop(&self, distance: f64) -> f64 {
        1e-6 * self.shape.inner_radius() + resolution(self.from) + resolution(self.way * distance)
    }
}

impl Engine {
    /// The first thing that is struck, of those that meet `filter` and that `accepts` says yes to.
    #[expect(clippy::too_many_arguments, reason = "each is a plain part of the question")]
    pub fn first_strike(
        &self,
        shape: &Shape,
        from: DVec2,
        way: DVec2,
        length: f64,
        filter: Filter,
        now: Time,
        accepts: &dyn Fn(Key) -> bool,
    ) -> Option<Strike> {
        let cast = Cast { shape, from, way, length, filter, now };
        // Ever longer stretches, so that a near hit does not pay for all that is behind it.
        let mut start = 0.0;
        let mut end = (length / 1024.0).max(shape.outer_radius());
        loop {
            let strikes = self.strikes_near(&cast, start, end.min(length), accepts);
            if let Some(first) = self.one_for_each_place(&cast, strikes).first()
                && (first.distance <= end || end >= length)
            {
                return Some(*first);
            }
            if end >= length {
                return None;
            }
            start = end;
            end *= 2.0;
        }
    }

    /// All that a ray strikes, nearest first.
    pub fn all_strikes(
        &self,
        from: DVec2,
        way: DVec2,
        length: f64,
        filter: Filter,
        now: Time,
    ) -> Vec<Strike> {
        let cast = Cast { shape: &Shape::disc(0.0), from, way, length, filter, now };
        self.one_for_each_place(&cast, self.strikes_near(&cast, 0.0, length, &|_| true))
    }

    /// The strikes on all whose boxes overlap a stretch of the cast, nearest first.
    fn strikes_near(&self, cast: &Cast, start: f64, end: f64, accepts: &dyn Fn(Key) -> bool) -> Vec<Strike> {
        let bounds =
            Bounds::between(cast.at(start), cast.at(end)).grown(cast.shape.extent() + cast.slop(end));
        let near = self.index.sorted(&bounds, cast.filter.mask).into_iter().filter(|&key| accepts(key));
        let strike = |key: Key| match key {
            Key::Body(body) => self.strike_body(cast, body),
            Key::Face { wall, face } => self.strike_face(cast, wall, face),
            Key::Zone(_) => None,
        };
        let mut strikes: Vec<_> = near.filter_map(strike).collect();
        strikes.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        strikes
    }

    fn strike_body(&self, cast: &Cast, number: u32) -> Option<Strike> {
        let body = &self.state.bodies[number];
        if !cast.sees(body.filter) || self.zone_of.contains_key(&(body.owner, true)) {
            return None;
        }
        let hull = Hull::of_shapes(cast.shape, &body.shape);
        let path = Path::steady(cast.now, cast.from - body.path.from(cast.now).at, cast.way);
        // A body in which the cast starts is left out. A shape may well start touching one.
        if hull.separation(path.at).gap <= -0.05 * cast.shape.inner_radius() {
            return None;
        }
        let distance = hull.first_touch(&path, cast.length, cast.slop(0.0))?;
        Some(Strike {
            key: Key::Body(number),
            distance,
            normal: hull.separation(path.after(distance)).normal,
        })
    }

    fn strike_face(&self, cast: &Cast, wall: u32, face: u32) -> Option<Strike> {
        let barrier = &self.state.walls[wall];
        if !cast.sees(barrier.wall.filter) {
            return None;
        }
        let ends = barrier.face(face, cast.now);
        let (distance, touch) = if cast.is_ray() {
            let distance = ray_at_face(cast, ends)?;
            let across = (ends[1] - ends[0]).normalize().perp();
            let normal = if across.dot(cast.way) > 0.0 { -across } else { across };
            (distance, Touch { wall, face, gap: 0.0, normal, room: None, velocity: DVec2::ZERO })
        } else {
            let path = Path::steady(cast.now, cast.from, cast.way);
            let distance = Hull::of_face(cast.shape, ends).first_touch(&path, cast.length, cast.slop(0.0))?;
            (distance, self.state.touch(cast.shape, cast.at(distance), wall, face, cast.now))
        };
        self.state.is_solid(&touch, cast.shape).then_some(Strike {
            key: touch.key(),
            distance,
            normal: touch.normal,
        })
    }

    /// Where faces join, all of them are struck at once. The one that counts is a face that no other hides, and
    /// of those the one that most squarely faces the cast.
    fn one_for_each_place(&self, cast: &Cast, strikes: Vec<Strike>) -> Vec<Strike> {
        let is_face = |strike: &Strike| matches!(strike.key, Key::Face { .. });
        let is_same_place = |a: &Strike, b: &Strike| {
            is_face(a) && is_face(b) && b.distance - a.distance <= 4.0 * cast.slop(b.distance)
        };
        let mut kept = Vec::new();
        for joined in strikes.chunk_by(is_same_place) {
            let is_hidden = |strike: &Strike| {
                joined.iter().any(|front| {
                    front.normal.dot(strike.normal) < 1.0 - 1e-9
                        && self.state.hides(
                            front.key,
                            front.normal,
                            strike.key,
                            cast.slop(front.distance),
                            cast.now,
                        )
                })
            };
            let rank = |strike: &Strike| f64::from(u8::from(is_hidden(strike))) + strike.normal.dot(cast.way);
            kept.extend(joined.iter().min_by(|a, b| rank(a).total_cmp(&rank(b))));
        }
        kept
    }
}

impl Cast<'_> {
    /// A question that is in no layer sees all that is in a layer of its mask.
    fn sees(&self, other: Filter) -> bool {
        if self.filter.layers == 0 { other.layers & self.filter.mask != 0 } else { self.filter.meets(other) }
    }
}

/// How far along a ray it crosses a face.
///
/// The side of the ray on which a point lies is computed from that point alone. So two faces that share the point
/// agree about it, and no ray slips between them.
fn ray_at_face(cast: &Cast, [start, end]: [DVec2; 2]) -> Option<f64> {
    let side_of = |point: DVec2| {
        let offset = point - cast.from;
        let side = cast.way.perp_dot(offset);
        if side.abs() <= resolution(offset) { 0.0 } else { side }
    };
    let [first, last] = [start, end].map(side_of);
    if first == last || (first > 0.0 && last > 0.0) || (first < 0.0 && last < 0.0) {
        return None;
    }
    let distance = match (first == 0.0, last == 0.0) {
        (true, _) => cast.way.dot(start - cast.from),
        (_, true) => cast.way.dot(end - cast.from),
        _ => (start - cast.from).perp_dot(end - start) / cast.way.perp_dot(end - start),
    };
    (0.0..=cast.length + cast.slop(cast.length)).contains(&distance).then(|| distance.min(cast.length))
}
