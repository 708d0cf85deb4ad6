//! A tile of a tileset, and the ways in which a map can flip it.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;
use std::time::Duration;

use desk_gpu::draw::{Animation, Sprite};
use glam::{DVec2, dvec2};

use super::Properties;
use super::faces::{Faces, TooMany};
use super::outline::Outline;
use super::properties::Solidity;

/// A tile of a tileset.
#[derive(Debug)]
pub struct Tile {
    pub(super) class: String,
    pub(super) properties: Properties,
    pub(super) solidity: Solidity,
    pub(super) animation: Animation,
    /// The size of its own image, whatever frames its animation has.
    pub(super) size: DVec2,
    /// The greatest width and height of its animation's frames.
    pub(super) largest_frame: DVec2,
    /// Its collision shapes, in shares of its size.
    pub(super) shapes: Vec<(Outline, Solidity)>,
    /// How far its tileset moves it.
    pub(super) offset: DVec2,
    pub(super) is_sized_by_grid: bool,
    pub(super) keeps_proportions: bool,
}

impl Tile {
    /// Its class, which older versions of Tiled call its type. It is empty if there is none.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// Its custom properties.
    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    /// The size at which an image of `size` is shown in a box of `room`.
    pub(super) fn fitted(&self, size: DVec2, room: DVec2) -> DVec2 {
        if self.keeps_proportions { size * (room / size).min_element() } else { room }
    }
}

/// A tile as a cell or an object uses it. It is transposed first, and then mirrored and flipped.
#[derive(Clone, Debug)]
pub(super) struct UsedTile {
    pub tile: Arc<Tile>,
    pub is_transposed: bool,
    pub is_mirrored: bool,
    pub is_flipped: bool,
}

impl UsedTile {
    /// Its look at `age`, for a camera with y up.
    pub fn sprite(&self, age: Duration) -> Sprite {
        let frame = self.tile.animation.looped(age);
        let flipped_if = |sprite: Sprite, is_flipped| if is_flipped { sprite.flipped() } else { sprite };
        if self.is_transposed {
            // To transpose is to mirror and then turn left. The turn swaps the axes of the flips that follow it.
            flipped_if(frame.mirrored_if(!self.is_flipped), self.is_mirrored).turned(FRAC_PI_2)
        } else {
            flipped_if(frame.mirrored_if(self.is_mirrored), self.is_flipped)
        }
    }

    /// The top left corner and the size of a frame of `size`, counted from the top left of a cell of `cell`.
    pub fn place_in_cell(&self, size: DVec2, cell: DVec2) -> [DVec2; 2] {
        let size = if self.is_transposed { dvec2(size.y, size.x) } else { size };
        if self.tile.is_sized_by_grid {
            let fitted = self.tile.fitted(size, cell);
            return [(cell - fitted) / 2.0 + self.tile.offset * fitted / size, fitted];
        }
        // A tile stands on its cell's bottom left corner.
        [dvec2(0.0, cell.y - size.y) + self.tile.offset, size]
    }

    /// Adds its collision shapes. `place` is given shares of the rectangle in which the tile is shown.
    pub fn add_shapes(
        &self,
        place: impl Fn(DVec2) -> DVec2,
        outer: Solidity,
        faces: &mut Faces,
    ) -> Result<(), TooMany> {
        for (outline, own) in self.tile.shapes.iter().filter(|(_, own)| !own.is_off()) {
            faces.add(outline, |share| place(self.flip(share)), own.or(outer).is_one_way())?;
        }
        Ok(())
    }

    fn flip(&self, share: DVec2) -> DVec2 {
        let [x, y] = if self.is_transposed { [share.y, share.x] } else { [share.x, share.y] };
        dvec2(if self.is_mirrored { 1.0 - x } else { x }, if self.is_flipped { 1.0 - y } else { y })
    }
}
