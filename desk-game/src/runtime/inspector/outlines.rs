//! The outlines of the space's bodies, walls and zones, and which of them a click means.

use std::f64::consts::PI;

use desk_core::Id;
use desk_gpu::draw::{Camera, Canvas, Colour};
use glam::{DVec2, dvec2};

use crate::app::View;
use crate::parts::space::Shape;
use crate::parts::space::figures::{self, Figure, Form, Role};

/// A click this many points from an outline is still on it.
const REACH: f64 = 5.0;
/// The end of a capsule is drawn with this many edges.
const END_EDGES: u32 = 12;
const SELECTED: Colour = Colour::hex(0xff00ff);

type Edge = [DVec2; 2];

/// How the game's last frame showed its world.
#[derive(Clone, Copy)]
pub(crate) struct Sight {
    /// The place in the world of the canvas's top left corner, and of its bottom right one.
    corners: [DVec2; 2],
    /// The canvas's size in points.
    size: DVec2,
}

impl Sight {
    /// By the last camera that `canvas` was given.
    pub fn of(canvas: &Canvas) -> Self {
        let size = canvas.size();
        Self { corners: [DVec2::ZERO, size * canvas.density()].map(canvas.locator()), size }
    }

    /// The place in the world that is shown this many points from the top left.
    fn locate(&self, point: DVec2) -> DVec2 {
        let [first, last] = self.corners;
        first + (last - first) * point / self.size
    }

    /// The length of a point in the world.
    fn point(&self) -> f64 {
        let [first, last] = self.corners;
        (last.x - first.x).abs() / self.size.x
    }
}

pub(super) fn draw(view: &View, sight: Sight, selected: Option<Id>, canvas: &mut Canvas) {
    let [top_left, bottom_right] = sight.corners;
    canvas.look(Camera::showing(top_left, bottom_right));
    canvas.clip(None);
    for figure in figures::all(view) {
        stroke(&figure, 1.5 * sight.point(), colour_of(figure.role), canvas);
    }
    for figure in figures::all(view).filter(|figure| Some(figure.owner) == selected) {
        stroke(&figure, 3.0 * sight.point(), SELECTED, canvas);
    }
}

pub(super) fn colour_of(role: Role) -> Colour {
    Colour::hex(match role {
        Role::Body => 0x00ff80,
        Role::RestingBody => 0xc0c0c0,
        Role::Wall => 0x00c0ff,
        Role::Zone => 0xffd000,
    })
}

fn stroke(figure: &Figure, width: f64, colour: Colour, canvas: &mut Canvas) {
    if let Some(radius) = radius_of_disc(figure) {
        return canvas.ring(figure.origin, radius, width, colour);
    }
    for [from, to] in edges(figure) {
        canvas.line(from, to, width, colour);
    }
}

/// The owner of what is under `pointer`, which is in points: a body, or else the nearest outline. The inside of a zone
/// or of a closed wall counts only in a pause, because a running game needs the clicks there.
pub(super) fn pick(view: &View, sight: Sight, pointer: DVec2) -> Option<Id> {
    let place = sight.locate(pointer);
    let is_paused = view.speed() == 0.0;
    let rank = |figure: &Figure| {
        let is_body = matches!(figure.role, Role::Body | Role::RestingBody);
        let is_inside = holds(figure, place);
        let distance = distance_to_outline(figure, place);
        if is_body && is_inside {
            Some((0_u8, figure.origin.distance(place)))
        } else if distance <= REACH * sight.point() {
            Some((if is_body { 1 } else { 2 }, distance))
        } else {
            (is_inside && is_paused).then(|| (3, middle(figure).distance(place)))
        }
    };
    let ranked = figures::all(view).filter_map(|figure| Some((rank(&figure)?, figure.owner)));
    let best = ranked.min_by(|((class, distance), _), ((other_class, other_distance), _)| {
        class.cmp(other_class).then(distance.total_cmp(other_distance))
    });
    best.map(|(_, owner)| owner)
}

fn radius_of_disc(figure: &Figure) -> Option<f64> {
    let Form::Shape(shape) = figure.form else { return None };
    (shape.size() == DVec2::splat(2.0 * shape.rounding())).then(|| shape.rounding())
}

/// The edges of any figure but a disc, in the world.
fn edges(figure: &Figure) -> Vec<Edge> {
    let own_edges = match figure.form {
        Form::Faces(wall) => wall.faces().collect(),
        Form::Polygon(corners) => ring_of(corners),
        Form::Shape(shape) => ring_of(&corners_of(shape)),
    };
    own_edges.into_iter().map(|edge| edge.map(|end| figure.origin + end)).collect()
}

fn ring_of(corners: &[DVec2]) -> Vec<Edge> {
    let followers = corners.iter().cycle().skip(1);
    corners.iter().zip(followers).map(|(&corner, &next)| [corner, next]).collect()
}

/// The corners of a box or a capsule.
fn corners_of(shape: Shape) -> Vec<DVec2> {
    let Some(along) = shape.axis().try_normalize() else {
        let half = shape.size() / 2.0;
        return vec![half, dvec2(-half.x, half.y), -half, dvec2(half.x, -half.y)];
    };
    let one_end = (0..=END_EDGES).map(|step| {
        let turn = DVec2::from_angle(PI * (f64::from(step) / f64::from(END_EDGES) - 0.5));
        shape.axis() / 2.0 + shape.rounding() * turn.rotate(along)
    });
    one_end.clone().chain(one_end.map(|corner| -corner)).collect()
}

fn distance_to_outline(figure: &Figure, place: DVec2) -> f64 {
    if let Some(radius) = radius_of_disc(figure) {
        return (figure.origin.distance(place) - radius).abs();
    }
    let distance = |[from, to]: Edge| {
        let share = (place - from).dot(to - from) / from.distance_squared(to);
        from.lerp(to, share.clamp(0.0, 1.0)).distance(place)
    };
    edges(figure).into_iter().map(distance).fold(f64::INFINITY, f64::min)
}

fn holds(figure: &Figure, place: DVec2) -> bool {
    if let Some(radius) = radius_of_disc(figure) {
        return figure.origin.distance(place) <= radius;
    }
    if matches!(figure.form, Form::Faces(wall) if wall.points().first() != wall.points().last()) {
        return false;
    }
    // A ray to the right from a place inside crosses an odd number of edges.
    let is_crossed = |&[from, to]: &Edge| {
        let straddles = (from.y > place.y) != (to.y > place.y);
        straddles && ((to - from).perp_dot(place - from) > 0.0) == (to.y > from.y)
    };
    edges(figure).into_iter().filter(is_crossed).count() % 2 == 1
}

/// The middle of the upright box around a figure.
fn middle(figure: &Figure) -> DVec2 {
    if matches!(figure.form, Form::Shape(_)) {
        return figure.origin;
    }
    let ends = edges(figure).into_flattened();
    let least = ends.iter().copied().fold(DVec2::INFINITY, DVec2::min);
    let greatest = ends.iter().copied().fold(DVec2::NEG_INFINITY, DVec2::max);
    least.midpoint(greatest)
}
