//! The layers of a map: how each is drawn, and what in it is solid.

use std::fmt;
use std::time::Duration;

use desk_core::Time;
use desk_gpu::draw::{Canvas, Colour, Grid, Sprite};
use glam::{BVec2, DVec2, IVec2, UVec2, ivec2};

use super::faces::{Faces, TooMany};
use super::outline::Outline;
use super::properties::Solidity;
use super::tile::UsedTile;
use super::{MapObject, Properties, Tile, Units};
use crate::base::Result;
use crate::parts::space::Wall;

/// A layer of tiles, of objects or of one image. It has the offset, parallax, tint and properties of its groups.
pub struct Layer {
    pub(super) name: String,
    pub(super) properties: Properties,
    pub(super) solidity: Solidity,
    pub(super) units: Units,
    pub(super) is_visible: bool,
    pub(super) tint: Colour,
    /// How far it moves on the screen when the map moves by 1.
    pub(super) parallax: DVec2,
    /// In the world. The layer is in its own place when this is in the middle of the picture.
    pub(super) parallax_origin: DVec2,
    pub(super) content: Content,
    pub(super) objects: Vec<MapObject>,
}

pub(super) enum Content {
    Empty,
    Tiles(Cells),
    /// Those of the layer's objects that it draws, from back to front.
    Scenery(Vec<usize>),
    Image {
        sprite: Sprite,
        corner: DVec2,
        repeats: BVec2,
    },
}

/// A rectangle of cells.
pub(super) struct Cells {
    /// The top left corner.
    pub corner: DVec2,
    /// The size of a cell.
    pub cell: DVec2,
    pub size: UVec2,
    /// Row by row, an index into `tiles`.
    pub numbers: Vec<u32>,
    /// `None` stands for an empty cell.
    pub tiles: Vec<Option<UsedTile>>,
    /// The most cells by which a tile sticks out of its own.
    pub overhang: u32,
    /// Whether the columns, and the rows, are drawn from the last to the first.
    pub backward: BVec2,
}

impl Layer {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its custom properties.
    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    /// Its objects, in the file's order.
    pub fn objects(&self) -> &[MapObject] {
        &self.objects
    }

    /// The tile whose cell holds `point`, if this is a layer of tiles.
    pub fn tile_at(&self, point: DVec2) -> Option<&Tile> {
        let Content::Tiles(cells) = &self.content else { return None };
        let cell = cells.grid(self.units, DVec2::ZERO).cell_at(point)?;
        Some(&cells.get(cell)?.tile)
    }

    /// The walls that this layer gives when it is taken to be `solid`, for a map that does not say so itself.
    pub fn walls(&self) -> Result<Vec<Wall>> {
        let mut faces = Faces::default();
        self.add_faces(Solidity { solid: Some(true), ..self.solidity }, &mut faces)?;
        Ok(faces.into_walls(self.units))
    }

    /// Draws the layer, unless it is hidden. The camera must have y up. Animated tiles are as they are at `now`.
    ///
    /// An object that has a class is the game's to spawn and draw, so only those with none are drawn.
    pub fn draw(&self, now: Time, canvas: &mut Canvas) {
        if !self.is_visible {
            return;
        }
        let age = now - Time::ZERO;
        let [first, last] = canvas.corners();
        let shift = (1.0 - self.parallax) * (first.midpoint(last) - self.parallax_origin);
        match &self.content {
            Content::Empty => {}
            Content::Tiles(cells) => self.draw_cells(cells, shift, age, canvas),
            Content::Scenery(order) => {
                for object in order.iter().map(|&index| &self.objects[index]) {
                    object.draw(object.centre() + shift, age, canvas);
                }
            }
            Content::Image { sprite, corner, repeats } => {
                let size = self.units.vector(sprite.size());
                let corner = self.units.point(*corner) + shift;
                // The copies begin just before the picture does.
                let skipped = DVec2::select(*repeats, ((first - corner) / size).floor() - 1.0, DVec2::ZERO);
                let counts = UVec2::select(*repeats, UVec2::MAX, UVec2::ONE);
                canvas.tiles(&Grid::new(corner + skipped * size, size, counts.x, counts.y), |_| Some(sprite));
            }
        }
    }

    fn draw_cells(&self, cells: &Cells, shift: DVec2, age: Duration, canvas: &mut Canvas) {
        let grid = cells.grid(self.units, shift).margin(cells.overhang);
        let [mut columns, mut rows] = grid.in_view(canvas);
        if cells.backward.x {
            columns.reverse();
        }
        if cells.backward.y {
            rows.reverse();
        }
        for row in rows {
            for &column in &columns {
                let cell = ivec2(column, row);
                let Some(used) = cells.get(cell) else { continue };
                let sprite = used.sprite(age).tinted(self.tint);
                let [offset, size] = used.place_in_cell(sprite.size(), cells.cell);
                let corner = cells.corner_of(cell) + offset;
                canvas.tile(&sprite, [corner, corner + size].map(|pixel| self.units.point(pixel) + shift));
            }
        }
    }

    /// Adds what is solid, given that the layer itself has `solidity`.
    pub(super) fn add_faces(&self, solidity: Solidity, faces: &mut Faces) -> Result {
        // A layer with parallax is far away.
        let is_backdrop = self.parallax != DVec2::ONE && !solidity.is_on();
        if solidity.is_off() || is_backdrop {
            return Ok(());
        }
        let added = match &self.content {
            Content::Tiles(cells) => cells.add_faces(solidity, faces),
            Content::Scenery(_) => self.add_objects_faces(solidity, faces),
            Content::Empty | Content::Image { .. } => Ok(()),
        };
        added.map_err(|TooMany| self.properties.error(TooMany::CAUSE))
    }

    fn add_objects_faces(&self, of_layer: Solidity, faces: &mut Faces) -> Result<(), TooMany> {
        for object in self.objects.iter().filter(|object| !object.solidity.is_off()) {
            let is_solid_scenery =
                object.class.is_empty() && (object.solidity.is_on() || object.has_shapes());
            if of_layer.is_on() || is_solid_scenery {
                object.add_faces(object.solidity.or(of_layer), faces)?;
            }
        }
        Ok(())
    }
}

impl Cells {
    fn grid(&self, units: Units, shift: DVec2) -> Grid {
        Grid::new(units.point(self.corner) + shift, units.vector(self.cell), self.size.x, self.size.y)
    }

    /// Every cell, row by row.
    pub fn all(&self) -> impl Iterator<Item = IVec2> + use<> {
        let size = self.size.as_ivec2();
        (0..size.y).flat_map(move |row| (0..size.x).map(move |column| ivec2(column, row)))
    }

    pub fn get(&self, cell: IVec2) -> Option<&UsedTile> {
        let number = self.numbers[cell.y as usize * self.size.x as usize + cell.x as usize];
        self.tiles[number as usize].as_ref()
    }

    pub fn corner_of(&self, cell: IVec2) -> DVec2 {
        self.corner + cell.as_dvec2() * self.cell
    }

    fn add_faces(&self, of_layer: Solidity, faces: &mut Faces) -> Result<(), TooMany> {
        let whole_cell = Outline::rect(self.cell);
        for cell in self.all() {
            let Some(used) = self.get(cell) else { continue };
            let solidity = used.tile.solidity.or(of_layer);
            let corner = self.corner_of(cell);
            if !used.tile.shapes.is_empty() && !solidity.is_off() {
                let [offset, size] = used.place_in_cell(used.tile.size, self.cell);
                used.add_shapes(|share| corner + offset + share * size, solidity, faces)?;
            } else if solidity.is_on() {
                faces.add(&whole_cell, |point| corner + point, solidity.is_one_way())?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layer {:?} with {} objects", self.name, self.objects.len())
    }
}
