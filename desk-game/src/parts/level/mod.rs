//! Levels that are made in the Tiled editor: their pictures, their walls and their objects.
//!
//! Invariant: a [`Level`] never changes, and is no part of a world. A game copies walls and objects from it into
//! the world, and its picture is a function of the time. So saves, replays and seeks need nothing from it.
//!
//! Inside this folder, a place is in the map's pixels with y down, unless it is said to be in the world.

// What a game holds and calls.
mod layer;
mod object;
mod properties;
mod tile;

// How a map becomes those.
mod faces;
mod outline;
mod read;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use desk_core::Time;
use desk_gpu::draw::{Canvas, Colour};
use glam::{DVec2, dvec2};
pub use layer::Layer;
pub use object::MapObject;
pub use properties::Properties;
pub use read::Loader;
pub use tile::Tile;

use crate::base::Result;
use crate::parts::space::Wall;

/// A Tiled map. Clones share it.
///
/// A unit is the width of a tile, unless the [`Loader`] is told otherwise. y is up, and (0, 0) is the map's bottom
/// left corner.
#[derive(Clone)]
pub struct Level(Arc<Contents>);

struct Contents {
    units: Units,
    corners: [DVec2; 2],
    background: Option<Colour>,
    layers: Vec<Layer>,
    walls: Vec<Wall>,
    properties: Properties,
}

/// Converts between the map's pixels and the world.
#[derive(Clone, Copy, Debug)]
struct Units {
    pixels_per_unit: f64,
    /// The map's height in pixels.
    height: f64,
}

impl Units {
    fn point(self, pixel: DVec2) -> DVec2 {
        dvec2(pixel.x, self.height - pixel.y) / self.pixels_per_unit
    }

    fn vector(self, pixels: DVec2) -> DVec2 {
        dvec2(pixels.x, -pixels.y) / self.pixels_per_unit
    }

    fn pixel(self, point: DVec2) -> DVec2 {
        dvec2(point.x * self.pixels_per_unit, self.height - point.y * self.pixels_per_unit)
    }
}

impl Level {
    /// Reads a `.tmx` file, and the tilesets, templates and images that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().load(path)
    }

    /// Reads a map from named bytes, such as those from `include_bytes!`, with no file system. The first is the
    /// map, and the others are the files that it needs.
    pub fn embedded(files: &[(&str, &[u8])]) -> Result<Self> {
        let loader = files.iter().fold(Loader::new(), |loader, (name, bytes)| loader.file(name, bytes));
        loader.embedded(files.first().map_or("the map", |(name, _)| name))
    }

    /// The bottom left and the top right corner, as for [`Camera::within`](desk_gpu::draw::Camera::within).
    pub fn corners(&self) -> [DVec2; 2] {
        self.0.corners
    }

    /// How many of the map's pixels make a unit, as for
    /// [`Camera::pixel_perfect`](desk_gpu::draw::Camera::pixel_perfect).
    pub fn pixels_per_unit(&self) -> f64 {
        self.0.units.pixels_per_unit
    }

    /// The map's background colour.
    pub fn background(&self) -> Option<Colour> {
        self.0.background
    }

    /// The map's own properties.
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// All that is solid, for [`Space::walls`](crate::space::Space::walls): at most one wall that is solid both
    /// ways, and one for the one-way shelves. Each straight run is one face.
    ///
    /// Tiles are solid by their collision shapes. The properties `solid` and `one_way` make whole tiles, objects
    /// and layers so.
    pub fn walls(&self) -> Vec<Wall> {
        self.0.walls.clone()
    }

    /// The layers from back to front. The layers of a group stand in its place.
    pub fn layers(&self) -> &[Layer] {
        &self.0.layers
    }

    /// The first layer with this name.
    pub fn layer(&self, name: &str) -> Result<&Layer> {
        let found = self.layers().iter().find(|layer| layer.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let names: Vec<&str> = self.layers().iter().map(Layer::name).collect();
            self.properties().error(format!("it has no layer {name:?}, only {names:?}"))
        })
    }

    /// Every object, in the file's order.
    pub fn objects(&self) -> impl Iterator<Item = &MapObject> {
        self.layers().iter().flat_map(Layer::objects)
    }

    /// The objects of this class.
    pub fn all(&self, class: &str) -> impl Iterator<Item = &MapObject> {
        self.objects().filter(move |object| object.class().eq_ignore_ascii_case(class))
    }

    /// The only object with this class or name.
    pub fn one(&self, class_or_name: &str) -> Result<&MapObject> {
        let matches = |text: &str| text.eq_ignore_ascii_case(class_or_name);
        let mut found = self.objects().filter(|object| matches(object.class()) || matches(object.name()));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(second
                .error(format!("there must be one {class_or_name:?}, and object {} is another", first.id()))),
            _ => Err(self
                .properties()
                .error(format!("it has no object whose class or name is {class_or_name:?}"))),
        }
    }

    /// The object to which a property of `object` points, such as a lift's path or a switch's door.
    pub fn linked(&self, object: &MapObject, property: &str) -> Result<&MapObject> {
        let id: u32 = object.get(property)?;
        let found = self.objects().find(|other| id != 0 && other.id() == id);
        found.ok_or_else(|| object.error(format!("its property {property:?} points to no object")))
    }

    /// Sets the background colour, if the map has one, and [draws each layer](Layer::draw).
    pub fn draw(&self, now: Time, canvas: &mut Canvas) {
        if let Some(colour) = self.background() {
            canvas.background(colour);
        }
        for layer in self.layers() {
            layer.draw(now, canvas);
        }
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Level").field("corners", &self.corners()).field("layers", &self.layers()).finish()
    }
}
