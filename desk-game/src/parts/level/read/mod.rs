//! Reads a map. `files.rs` finds each file, `vet.rs` checks its XML, the `tiled` crate parses that, and the other
//! files convert the result.
//!
//! Invariant: `tiled` sees only text that `vet.rs` has passed. It trusts counts and nesting, so a damaged file
//! could otherwise make it panic or run out of memory, and in a browser no panic can be caught.

mod cell_data;
mod files;
mod layers;
mod objects;
mod tiles;
mod values;
mod vet;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use desk_gpu::draw::Image;
use files::{Files, Given, tidy};
use glam::{DVec2, dvec2};
use rustc_hash::FxHashMap;

use super::faces::Faces;
use super::layer::Content;
use super::{Contents, Layer, Level, Tile, Units};
use crate::base::{Error, Result};

/// Reads a [`Level`] with other settings than the usual ones, or from images that the game has made.
#[derive(Clone, Default)]
#[must_use]
pub struct Loader {
    given: BTreeMap<PathBuf, Given>,
    pixels_per_unit: Option<f64>,
    is_smooth: bool,
    object_classes: Vec<String>,
}

impl Loader {
    /// A loader with the usual settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the bytes of a map, a tileset, a template or a PNG image.
    pub fn file(mut self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.given.insert(tidy(Path::new(name)), Given::Bytes(bytes.as_ref().into()));
        self
    }

    /// Gives an image that stands for the file `name`.
    pub fn image(mut self, name: &str, image: Image) -> Self {
        self.given.insert(tidy(Path::new(name)), Given::Image(image));
        self
    }

    /// Makes this many of the map's pixels a unit of the world. The default is the width of a tile.
    pub fn pixels_per_unit(mut self, pixels: f64) -> Self {
        self.pixels_per_unit = Some(pixels);
        self
    }

    /// Smooths the images when they are enlarged. By default they are [crisp](desk_gpu::draw::Sprite::crisp).
    pub fn smooth(mut self) -> Self {
        self.is_smooth = true;
        self
    }

    /// Takes the tiles of this class out of the tile layers, and makes an object of each. So coins or spikes can
    /// be painted with a brush.
    pub fn objects_from_tiles(mut self, class: &str) -> Self {
        self.object_classes.push(class.to_owned());
        self
    }

    /// Reads the map that was [given](Self::file) as `name`. It needs no file system: the paths in each file lead
    /// from that file's name to other given names.
    pub fn embedded(&self, name: &str) -> Result<Level> {
        self.read(Files::new(&self.given, None), Path::new(name))
    }

    /// Reads a `.tmx` file. Given files stand for those of the same path, counted from the map's folder.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Level> {
        let path = path.as_ref();
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(Error::file(path, None, "it is not a file"));
        };
        self.read(Files::new(&self.given, Some(folder)), Path::new(name))
    }

    fn read(&self, files: Files, name: &Path) -> Result<Level> {
        let file: Arc<Path> = files.full_path(name).into();
        let mut parser = tiled::Loader::with_reader(files);
        let map = parser.load_tmx_map(name).map_err(|error| match error {
            tiled::Error::ResourceLoadingError { path, err } => {
                err.downcast().map_or_else(|cause| Error::file(path, None, cause), |error| *error)
            }
            other => Error::file(&file, None, other),
        })?;

        let cell = dvec2(map.tile_width.into(), map.tile_height.into());
        let pixels_per_unit = self.pixels_per_unit.unwrap_or(cell.x);
        if !(1e-3..=1e7).contains(&pixels_per_unit) {
            return Err(Error::other(format!(
                "pixels_per_unit is {pixels_per_unit}; it must be from 0.001 to 1e7"
            )));
        }
        let units = Units { pixels_per_unit, height: f64::from(map.height) * cell.y };
        let (_, files) = parser.into_inner();
        Reading { loader: self, map: &map, file, files, units, cell, tiles: FxHashMap::default(), cells: 0 }
            .level()
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("files", &self.given.keys()).finish_non_exhaustive()
    }
}

/// The conversion of one parsed map.
struct Reading<'a> {
    loader: &'a Loader,
    map: &'a tiled::Map,
    file: Arc<Path>,
    files: Files<'a>,
    units: Units,
    /// The size of a cell.
    cell: DVec2,
    /// The tiles so far, by the address of their tileset and their id.
    tiles: FxHashMap<(usize, u32), Arc<Tile>>,
    /// How many cells the layers so far have.
    cells: u64,
}

impl Reading<'_> {
    fn level(mut self) -> Result<Level> {
        let layers = self.layers()?;
        let mut faces = Faces::default();
        for layer in &layers {
            layer.add_faces(layer.solidity, &mut faces)?;
        }
        Ok(Level(Arc::new(Contents {
            units: self.units,
            corners: self.corners(&layers),
            background: self.map.background_color.map(values::colour),
            walls: faces.into_walls(self.units),
            properties: self.properties("the map".to_owned(), &self.map.properties),
            layers,
        })))
    }

    /// An infinite map is as large as its tiles.
    fn corners(&self, layers: &[Layer]) -> [DVec2; 2] {
        let extent = |layer: &Layer| match &layer.content {
            Content::Tiles(cells) if self.map.infinite() => {
                Some([cells.corner, cells.corner_of(cells.size.as_ivec2())])
            }
            _ => None,
        };
        let union = |a: [DVec2; 2], b: [DVec2; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let stated = [DVec2::ZERO, dvec2(self.map.width.into(), self.map.height.into()) * self.cell];
        let [a, b] = layers
            .iter()
            .filter_map(extent)
            .reduce(union)
            .unwrap_or(stated)
            .map(|pixel| self.units.point(pixel));
        [a.min(b), a.max(b)]
    }
}
