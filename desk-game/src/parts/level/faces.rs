//! Merges many small outlines into few long faces.
//!
//! Invariant: corners are whole numbers of [`STEPS`], so edges are compared exactly, and every machine finds the
//! same faces in the same order.

use glam::{DVec2, I64Vec2};
use rustc_hash::FxHashSet;

use super::Units;
use super::outline::Outline;
use crate::parts::space::Wall;

/// A pixel has this many steps.
const STEPS: f64 = 256.0;
/// No corner is further from zero, in steps, so that no sum of them overflows.
const FURTHEST: f64 = 1e15;
/// The most edges that are left once those between neighbours have cancelled.
const MOST_KEPT: usize = 1 << 20;
/// The most edges in all, which is four for each of the most tiles that a map may have.
const MOST_SEEN: usize = 1 << 26;

type Edge = [I64Vec2; 2];

/// The edges so far. Those of a closed outline go clockwise on the screen, so its top goes to the right.
#[derive(Default)]
pub(super) struct Faces {
    solid: FxHashSet<Edge>,
    /// Edges with no inside, and so no direction.
    thin: Vec<Edge>,
    shelves: Vec<Edge>,
    seen: usize,
}

/// The faces would be past the limits.
pub(super) struct TooMany;

impl TooMany {
    pub const CAUSE: &str = "its collision has too many edges; the limit is about a million on the outside";
}

impl Faces {
    /// Adds `outline`, whose points `place` puts on the map.
    pub fn add(
        &mut self,
        outline: &Outline,
        place: impl Fn(DVec2) -> DVec2,
        is_one_way: bool,
    ) -> Result<(), TooMany> {
        let in_steps = |&point| (place(point) * STEPS).clamp(DVec2::splat(-FURTHEST), DVec2::splat(FURTHEST));
        let mut corners: Vec<I64Vec2> =
            outline.points.iter().map(|point| in_steps(point).round().as_i64vec2()).collect();
        if outline.is_closed {
            corners.push(corners[0]);
            let double_area: i128 = corners.windows(2).map(|edge| cross(edge[0], edge[1])).sum();
            if double_area < 0 {
                corners.reverse();
            }
        }

        for (&from, &to) in corners.iter().zip(corners.iter().skip(1)).filter(|(from, to)| from != to) {
            if is_one_way {
                let is_top = if outline.is_closed { from.x < to.x } else { from.x != to.x };
                self.shelves.extend(is_top.then_some([from, to]));
            } else if !outline.is_closed {
                self.thin.push([from, to]);
            } else if !self.solid.remove(&[to, from]) {
                // Most edges lie between two equal neighbours, and have just cancelled.
                self.solid.insert([from, to]);
            }
        }

        self.seen += outline.points.len();
        let kept = self.solid.len() + self.thin.len() + self.shelves.len();
        if kept > MOST_KEPT || self.seen > MOST_SEEN { Err(TooMany) } else { Ok(()) }
    }

    /// The solid wall and the one-way wall, of those that have any face.
    pub fn into_walls(self, units: Units) -> Vec<Wall> {
        let wall = |faces: Vec<Edge>| {
            let in_world = |face: &Edge| face.map(|corner| units.point(corner.as_dvec2() / STEPS));
            (!faces.is_empty()).then(|| Wall::from_faces(faces.iter().map(in_world)))
        };
        let solid = wall(merge(self.solid, self.thin));
        let shelves = wall(merge([], self.shelves)).map(|wall| wall.one_way(DVec2::Y));
        solid.into_iter().chain(shelves).collect()
    }
}

/// Where an edge begins or ends on its line. These sort by line, and then along the line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct End {
    /// The line's direction in lowest terms, and its distance from zero times that direction's length.
    line: ([i64; 2], i128),
    at: [i64; 2],
    /// [`FORWARD`], [`BACKWARD`] or [`THIN`].
    sort: usize,
    change: i32,
}

const FORWARD: usize = 0;
const BACKWARD: usize = 1;
const THIN: usize = 2;

/// The longest runs of edges. Where edges go both ways, there is an inside on each side, and so no face.
fn merge(directed: impl IntoIterator<Item = Edge>, thin: Vec<Edge>) -> Vec<Edge> {
    let mut ends = Vec::new();
    let directed = directed.into_iter().map(|edge| (edge, false));
    for ([from, to], is_thin) in directed.chain(thin.into_iter().map(|edge| (edge, true))) {
        let is_forward = from.to_array() < to.to_array();
        let [first, last] = if is_forward { [from, to] } else { [to, from] };
        let sort = match (is_thin, is_forward) {
            (true, _) => THIN,
            (false, true) => FORWARD,
            (false, false) => BACKWARD,
        };
        let way = last - first;
        let direction = way / greatest_common_divisor(way.x.abs(), way.y.abs());
        let line = (direction.to_array(), cross(direction, first));
        ends.push(End { line, at: first.to_array(), sort, change: 1 });
        ends.push(End { line, at: last.to_array(), sort, change: -1 });
    }
    ends.sort_unstable();

    let mut faces = Vec::new();
    let mut counts = [0; 3];
    let mut began = None;
    for together in ends.chunk_by(|a, b| (a.line, a.at) == (b.line, b.at)) {
        for end in together {
            counts[end.sort] += end.change;
        }
        let here = I64Vec2::from(together[0].at);
        let is_between_insides = counts[FORWARD] > 0 && counts[BACKWARD] > 0;
        if counts != [0; 3] && !is_between_insides {
            began.get_or_insert(here);
        } else if let Some(start) = began.take() {
            faces.push([start, here]);
        }
    }
    faces
}

fn cross(a: I64Vec2, b: I64Vec2) -> i128 {
    i128::from(a.x) * i128::from(b.y) - i128::from(a.y) * i128::from(b.x)
}

fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
