//! Converts objects.

use std::sync::Arc;

use glam::{DAffine2, DVec2, IVec2, dvec2};
use tiled::{HorizontalAlignment, ObjectAlignment, ObjectShape, VerticalAlignment};

use super::Reading;
use super::values::{colour, number, pair, product};
use crate::base::Result;
use crate::parts::level::layer::Cells;
use crate::parts::level::object::{Label, Look};
use crate::parts::level::outline::Outline;
use crate::parts::level::tile::UsedTile;
use crate::parts::level::{Layer, MapObject};

/// Takes a point that is counted from an object's position, to the map.
pub(super) fn placing(object: &tiled::ObjectData, offset: DVec2) -> DAffine2 {
    DAffine2::from_angle_translation(number(object.rotation).to_radians(), pair(object.x, object.y) + offset)
}

/// A shape's outline, counted from its object's position.
pub(super) fn own_outline(shape: &ObjectShape) -> Outline {
    let converted = |points: &[(f32, f32)]| points.iter().map(|&(x, y)| pair(x, y)).collect();
    match shape {
        ObjectShape::Rect { width, height } | ObjectShape::Text { width, height, .. } => {
            Outline::rect(pair(*width, *height))
        }
        ObjectShape::Ellipse { width, height } => Outline::ellipse(pair(*width, *height)),
        ObjectShape::Capsule { width, height } => Outline::capsule(pair(*width, *height)),
        ObjectShape::Polyline { points } => Outline::new(converted(points), false),
        ObjectShape::Polygon { points } => Outline::new(converted(points), true),
        ObjectShape::Point(..) => Outline::rect(DVec2::ZERO),
    }
}

impl Reading<'_> {
    /// `offset` is that of the object's layer.
    pub(super) fn object(
        &mut self,
        object: tiled::Object,
        layer: &Layer,
        offset: DVec2,
    ) -> Result<MapObject> {
        let named = if object.name.is_empty() { String::new() } else { format!(" {:?}", object.name) };
        let owner = format!("object {}{named} in layer {:?}", object.id(), layer.name);
        let mut properties = self.properties(owner, &object.properties);
        let mut class = object.user_type.clone();
        let mut outline = own_outline(&object.shape);
        let mut tint = layer.tint.faded(number(object.opacity));
        let mut look = Look::None;

        if let Some(source) = object.get_tile() {
            let tile = self.tile(source.get_tileset(), source.id(), &properties)?;
            properties.inherit(&tile.properties);
            if class.is_empty() {
                class.clone_from(&tile.class);
            }
            let [least, greatest] = outline.bounds();
            let size = if outline.is_closed { greatest - least } else { tile.size };
            let corner = (tile.offset / tile.size - anchor_of_tiles(source.get_tileset())) * size;
            outline = Outline::rect(size).map(|point| point + corner);
            look = Look::Tile(UsedTile {
                tile,
                is_transposed: source.flip_d,
                is_mirrored: source.flip_h,
                is_flipped: source.flip_v,
            });
        } else if let ObjectShape::Text { text, pixel_size, wrap, color, halign, valign, .. } = &object.shape
        {
            if object.rotation != 0.0 {
                return Err(properties.error("text that is turned is not supported"));
            }
            tint = product(tint, colour(*color));
            let anchor = anchor_of_text(*halign, *valign);
            look = Look::Text(Label { text: text.clone(), size: *pixel_size as f64, anchor, wraps: *wrap });
        }

        if !class.is_empty() {
            properties.owner = format!("{class} {}", properties.owner);
        }
        let placing = placing(&object, offset);
        let [least, greatest] = outline.bounds();
        Ok(MapObject {
            id: object.id(),
            name: object.name.clone(),
            class,
            solidity: properties.solidity()?,
            properties,
            units: self.units,
            placing: placing * DAffine2::from_translation(least),
            size: greatest - least,
            angle: -number(object.rotation).to_radians(),
            outline: outline.map(|point| self.units.point(placing.transform_point2(point))),
            look,
            tint,
            is_visible: object.visible,
        })
    }

    /// The object that takes the place of the tile in `cell`.
    pub(super) fn object_from_tile(
        &self,
        used: &UsedTile,
        cell: IVec2,
        cells: &Cells,
        layer: &Layer,
    ) -> MapObject {
        let tile = &used.tile;
        let [offset, size] = used.place_in_cell(tile.size, cells.cell);
        let corner = cells.corner_of(cell) + offset;
        let mut properties = tile.properties.clone();
        properties.file = Arc::clone(&self.file);
        properties.owner = format!("{} tile at {},{} in layer {:?}", tile.class, cell.x, cell.y, layer.name);
        MapObject {
            id: 0,
            name: String::new(),
            class: tile.class.clone(),
            properties,
            solidity: tile.solidity,
            units: self.units,
            placing: DAffine2::from_translation(corner),
            size,
            angle: 0.0,
            outline: Outline::rect(size).map(|point| self.units.point(corner + point)),
            look: Look::Tile(used.clone()),
            tint: layer.tint,
            is_visible: true,
        }
    }
}

/// The point of a tile object that is at its position, in shares of its size.
fn anchor_of_tiles(tileset: &tiled::Tileset) -> DVec2 {
    match tileset.object_alignment {
        ObjectAlignment::TopLeft => dvec2(0.0, 0.0),
        ObjectAlignment::Top => dvec2(0.5, 0.0),
        ObjectAlignment::TopRight => dvec2(1.0, 0.0),
        ObjectAlignment::Left => dvec2(0.0, 0.5),
        ObjectAlignment::Center => dvec2(0.5, 0.5),
        ObjectAlignment::Right => dvec2(1.0, 0.5),
        ObjectAlignment::BottomLeft | ObjectAlignment::Unspecified => dvec2(0.0, 1.0),
        ObjectAlignment::Bottom => dvec2(0.5, 1.0),
        ObjectAlignment::BottomRight => dvec2(1.0, 1.0),
    }
}

fn anchor_of_text(across: HorizontalAlignment, down: VerticalAlignment) -> DVec2 {
    let x = match across {
        HorizontalAlignment::Left | HorizontalAlignment::Justify => 0.0,
        HorizontalAlignment::Center => 0.5,
        HorizontalAlignment::Right => 1.0,
    };
    let y = match down {
        VerticalAlignment::Top => 0.0,
        VerticalAlignment::Center => 0.5,
        VerticalAlignment::Bottom => 1.0,
    };
    dvec2(x, y)
}
