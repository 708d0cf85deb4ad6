//! Everything in a space as plain geometry, for the inspector to outline and to pick from.

use desk_core::Id;
use glam::DVec2;

use super::describe::Outline;
use super::engine::state::Trigger;
use super::{Shape, Space, Survey, Wall};
use crate::base::Reader;

/// A body, a wall or a zone, at this very moment.
pub(crate) struct Figure<'a> {
    pub owner: Id,
    pub role: Role,
    /// The point from which the form's own points are counted.
    pub origin: DVec2,
    pub form: Form<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Body,
    RestingBody,
    Wall,
    Zone,
}

pub(crate) enum Form<'a> {
    Shape(Shape),
    Faces(&'a Wall),
    /// The last corner is joined to the first.
    Polygon(&'a [DVec2]),
}

/// The zones come first, then the walls, and then the bodies.
pub(crate) fn all(world: &impl Reader) -> impl Iterator<Item = Figure<'_>> {
    let survey = Space::of(world);
    let triggers = world.single::<Space>().into_iter().flat_map(|space| space.engine.state.zones.iter());
    let zones = triggers.filter_map(move |(_, trigger)| zone(trigger, survey));
    let walls = survey.walls().map(|found| Figure {
        owner: found.id,
        role: Role::Wall,
        origin: found.offset,
        form: Form::Faces(found.wall),
    });
    let bodies = survey.bodies().map(|found| Figure {
        owner: found.id,
        role: if found.is_resting { Role::RestingBody } else { Role::Body },
        origin: found.at,
        form: Form::Shape(found.shape),
    });
    zones.chain(walls).chain(bodies)
}

/// A sensor is listed as a body, and a riding zone is nowhere while it has no body to ride on.
fn zone<'a>(trigger: &'a Trigger, survey: Survey) -> Option<Figure<'a>> {
    if trigger.is_sensor {
        return None;
    }
    let carrier = if trigger.area.rides { survey.body(trigger.owner)?.at } else { DVec2::ZERO };
    let (origin, form) = match &trigger.area.outline {
        Outline::Convex { centre, shape } => (carrier + *centre, Form::Shape(*shape)),
        Outline::Polygon(corners) => (carrier, Form::Polygon(corners)),
    };
    Some(Figure { owner: trigger.owner, role: Role::Zone, origin, form })
}
