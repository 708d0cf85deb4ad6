//! The objects of a map.

use std::fmt::Display;
use std::time::Duration;

use desk_gpu::draw::{Canvas, Colour, Sprite, Text};
use glam::{DAffine2, DVec2};
use serde::de::DeserializeOwned;

use super::faces::{Faces, TooMany};
use super::outline::Outline;
use super::properties::Solidity;
use super::tile::UsedTile;
use super::{Properties, Units};
use crate::base::{Error, Result};
use crate::parts::space::{Area, Wall};

/// An object of a map, from which a game spawns one of its own. Places and sizes are in the world's units.
#[derive(Clone, Debug)]
pub struct MapObject {
    pub(super) id: u32,
    pub(super) name: String,
    pub(super) class: String,
    pub(super) properties: Properties,
    pub(super) solidity: Solidity,
    pub(super) units: Units,
    /// Takes a point of the object's own box, which is from zero to `size`, to the map.
    pub(super) placing: DAffine2,
    pub(super) size: DVec2,
    /// In the world.
    pub(super) angle: f64,
    /// In the world.
    pub(super) outline: Outline,
    pub(super) look: Look,
    pub(super) tint: Colour,
    pub(super) is_visible: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Look {
    None,
    Tile(UsedTile),
    Text(Label),
}

#[derive(Clone, Debug)]
pub(super) struct Label {
    pub text: String,
    pub size: f64,
    pub anchor: DVec2,
    pub wraps: bool,
}

impl MapObject {
    /// Its number in Tiled. It is zero for a [tile that became an object](super::Loader::objects_from_tiles).
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Its name, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its class, or else its tile's. Older versions of Tiled call this its type. It is empty if there is none.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// A [property](Properties::get) that it must have, of its own or from its template or tile.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.properties.get(name)
    }

    /// A property, or `default` if there is none. A value of the wrong type is still an error.
    pub fn get_or<T: DeserializeOwned>(&self, name: &str, default: T) -> Result<T> {
        self.properties.get_or(name, default)
    }

    /// An error that names the map and this object, for a game's own checks.
    pub fn error(&self, cause: impl Display) -> Error {
        self.properties.error(cause)
    }

    /// Its centre.
    pub fn centre(&self) -> DVec2 {
        self.units.point(self.placing.transform_point2(self.size / 2.0))
    }

    /// Its width and height before it is turned.
    pub fn size(&self) -> DVec2 {
        self.size / self.units.pixels_per_unit
    }

    /// How far it is turned, in radians from x toward y.
    pub fn angle(&self) -> f64 {
        self.angle
    }

    /// The bottom left and the top right corner of the upright box around it.
    pub fn corners(&self) -> [DVec2; 2] {
        self.outline.bounds()
    }

    /// The middle of that box's bottom edge, where a figure stands.
    pub fn feet(&self) -> DVec2 {
        let [least, greatest] = self.corners();
        least.midpoint(greatest).with_y(least.y)
    }

    /// The points of its line, or the corners of its outline. An ellipse has 24.
    pub fn points(&self) -> &[DVec2] {
        &self.outline.points
    }

    /// What a text object says.
    pub fn text(&self) -> Option<&str> {
        match &self.look {
            Look::Text(label) => Some(&label.text),
            _ => None,
        }
    }

    /// Its inside, as a zone for a goal or a trap.
    pub fn area(&self) -> Result<Area> {
        if !self.outline.is_closed {
            return Err(self.error("it has no inside; make it a rectangle, an ellipse or a polygon"));
        }
        Ok(Area::polygon(self.points().iter().copied()))
    }

    /// Its outline, or its tile's collision shapes, as a wall for a lift or a door. With the property `one_way`,
    /// the wall is a shelf.
    pub fn wall(&self) -> Result<Wall> {
        let mut faces = Faces::default();
        self.add_faces(self.solidity, &mut faces).map_err(|TooMany| self.error(TooMany::CAUSE))?;
        let mut walls = faces.into_walls(self.units);
        if walls.len() > 1 {
            return Err(
                self.error("only some of its shapes are one-way; one wall must be all one or the other")
            );
        }
        walls.pop().ok_or_else(|| self.error("it has no edge to make a wall of"))
    }

    /// A tile object's look at `age`: flipped, turned and tinted as in the map.
    pub fn sprite(&self, age: Duration) -> Option<Sprite> {
        match &self.look {
            Look::Tile(tile) => Some(tile.sprite(age).turned(self.angle).tinted(self.tint)),
            _ => None,
        }
    }

    /// Draws a tile object or a text object, with its centre at `centre`. Other objects have no look.
    pub fn draw(&self, centre: DVec2, age: Duration, canvas: &mut Canvas) {
        match &self.look {
            Look::None => {}
            Look::Tile(used) => {
                let Some(sprite) = self.sprite(age) else { return };
                let room = if used.is_transposed { self.size().perp().abs() } else { self.size() };
                canvas.sprite_sized(&sprite, centre, used.tile.fitted(sprite.size(), room));
            }
            Look::Text(label) => {
                let points_per_pixel = 1.0 / (self.units.pixels_per_unit * canvas.point());
                let mut style = Text::new(self.tint).size(label.size * points_per_pixel);
                if label.wraps {
                    style = style.wrap(self.size.x * points_per_pixel);
                }
                let at = centre + self.units.vector((label.anchor - 0.5) * self.size);
                canvas.text(&label.text, at, style.anchor(label.anchor.x, label.anchor.y));
            }
        }
    }

    pub(super) fn has_shapes(&self) -> bool {
        matches!(&self.look, Look::Tile(used) if !used.tile.shapes.is_empty())
    }

    pub(super) fn add_faces(&self, solidity: Solidity, faces: &mut Faces) -> Result<(), TooMany> {
        match &self.look {
            Look::Tile(used) if self.has_shapes() => {
                let shown = used.tile.fitted(used.tile.size, self.size);
                let place =
                    |share: DVec2| self.placing.transform_point2(self.size / 2.0 + (share - 0.5) * shown);
                used.add_shapes(place, solidity, faces)
            }
            _ => faces.add(&self.outline, |point| self.units.pixel(point), solidity.is_one_way()),
        }
    }
}
