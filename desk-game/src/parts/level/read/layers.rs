//! Converts layers, and folds each group into the layers that it holds.

use std::collections::hash_map::Entry;

use desk_gpu::draw::Colour;
use glam::{BVec2, DVec2, IVec2, ivec2};
use rustc_hash::FxHashMap;
use tiled::{ChunkData, DrawOrder, LayerType, RenderOrder, TileLayer};

use super::Reading;
use super::cell_data::MOST_CELLS;
use super::values::{colour, number, pair, product};
use crate::base::Result;
use crate::parts::level::Layer;
use crate::parts::level::layer::{Cells, Content};
use crate::parts::level::object::Look;
use crate::parts::level::properties::Solidity;
use crate::parts::level::tile::UsedTile;

const MOST_OBJECTS_FROM_TILES: usize = 1 << 20;

impl Reading<'_> {
    pub(super) fn layers(&mut self) -> Result<Vec<Layer>> {
        let map = self.map;
        let root = Layer {
            name: String::new(),
            properties: self.properties(String::new(), &tiled::Properties::new()),
            solidity: Solidity::default(),
            units: self.units,
            is_visible: true,
            tint: Colour::WHITE,
            parallax: DVec2::ONE,
            parallax_origin: self.units.point(pair(map.parallax_origin_x, map.parallax_origin_y)),
            content: Content::Empty,
            objects: Vec::new(),
        };
        let mut layers = Vec::new();
        for layer in map.layers() {
            self.add_layer(layer, &root, DVec2::ZERO, &mut layers)?;
        }
        Ok(layers)
    }

    /// `offset` is that of `group`.
    fn add_layer(
        &mut self,
        source: tiled::Layer,
        group: &Layer,
        offset: DVec2,
        layers: &mut Vec<Layer>,
    ) -> Result {
        let mut layer = self.empty_layer(source, group)?;
        let offset = offset + pair(source.offset_x, source.offset_y);
        match source.layer_type() {
            LayerType::Group(members) => {
                return members
                    .layers()
                    .try_for_each(|member| self.add_layer(member, &layer, offset, layers));
            }
            LayerType::Tiles(tiles) => self.fill_with_tiles(&mut layer, &tiles, offset)?,
            LayerType::Objects(objects) => self.fill_with_objects(&mut layer, objects, offset)?,
            LayerType::Image(picture) => {
                if let Some(image) = &picture.image {
                    let repeats = BVec2::new(picture.repeat_x, picture.repeat_y);
                    layer.content = Content::Image {
                        sprite: self.sprite(image)?.tinted(layer.tint),
                        corner: offset,
                        repeats,
                    };
                }
            }
        }
        layers.push(layer);
        Ok(())
    }

    fn empty_layer(&self, source: tiled::Layer, group: &Layer) -> Result<Layer> {
        let mut properties = self.properties(format!("layer {:?}", source.name), &source.properties);
        properties.inherit(&group.properties);
        let own_tint = source.tint_color.map_or(Colour::WHITE, colour).faded(number(source.opacity));
        let own_tint = match source.blend_mode.as_str() {
            "normal" => own_tint,
            "add" => own_tint.light(),
            other => {
                return Err(properties
                    .error(format!("the blend mode {other:?} is not supported, only normal and add")));
            }
        };
        Ok(Layer {
            name: source.name.clone(),
            solidity: properties.solidity()?,
            properties,
            units: self.units,
            is_visible: group.is_visible && source.visible,
            tint: product(group.tint, own_tint),
            parallax: group.parallax * pair(source.parallax_x, source.parallax_y),
            parallax_origin: group.parallax_origin,
            content: Content::Empty,
            objects: Vec::new(),
        })
    }

    fn fill_with_objects(&mut self, layer: &mut Layer, source: tiled::ObjectLayer, offset: DVec2) -> Result {
        let mut scenery = Vec::new();
        for (index, object) in source.objects().enumerate() {
            let converted = self.object(object, layer, offset)?;
            if converted.is_visible && converted.class.is_empty() && !matches!(converted.look, Look::None) {
                scenery.push(index);
            }
            layer.objects.push(converted);
        }
        if source.draw_order == DrawOrder::TopDown {
            let objects = source.object_data();
            scenery.sort_by(|&a, &b| objects[a].y.total_cmp(&objects[b].y));
        }
        layer.content = Content::Scenery(scenery);
        Ok(())
    }

    fn fill_with_tiles(&mut self, layer: &mut Layer, source: &TileLayer, offset: DVec2) -> Result {
        let Some([first, end]) = extent(source) else { return Ok(()) };
        let size = (end - first).as_uvec2();
        self.cells += size.as_u64vec2().element_product();
        if self.cells > MOST_CELLS {
            let cause = format!(
                "its tiles span {} x {}, and a map's layers may have {MOST_CELLS} cells in all",
                size.x, size.y
            );
            return Err(layer.properties.error(cause));
        }
        let order = self.map.render_order;
        let mut cells = Cells {
            corner: offset + first.as_dvec2() * self.cell,
            cell: self.cell,
            size,
            numbers: Vec::with_capacity(size.element_product() as usize),
            tiles: vec![None],
            overhang: 0,
            backward: BVec2::new(
                matches!(order, RenderOrder::LeftDown | RenderOrder::LeftUp),
                matches!(order, RenderOrder::RightUp | RenderOrder::LeftUp),
            ),
        };

        let mut numbers = FxHashMap::default();
        for cell in cells.all() {
            let Some(found) = source.get_tile(first.x + cell.x, first.y + cell.y) else {
                cells.numbers.push(0);
                continue;
            };
            let number = match numbers.entry((
                found.tileset_index(),
                found.id(),
                found.flip_d,
                found.flip_h,
                found.flip_v,
            )) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let tile = self.tile(found.get_tileset(), found.id(), &layer.properties)?;
                    let used = UsedTile {
                        tile,
                        is_transposed: found.flip_d,
                        is_mirrored: found.flip_h,
                        is_flipped: found.flip_v,
                    };
                    cells.overhang = cells.overhang.max(overhang(&used, self.cell));
                    cells.tiles.push(Some(used));
                    *new.insert(cells.tiles.len() as u32 - 1)
                }
            };
            cells.numbers.push(number);
        }

        self.take_out_objects(&mut cells, layer)?;
        layer.content = Content::Tiles(cells);
        Ok(())
    }

    fn take_out_objects(&self, cells: &mut Cells, layer: &mut Layer) -> Result {
        let classes = &self.loader.object_classes;
        let is_object =
            |used: &UsedTile| classes.iter().any(|class| class.eq_ignore_ascii_case(&used.tile.class));
        for cell in cells.all() {
            if let Some(used) = cells.get(cell).filter(|used| is_object(used)) {
                if layer.objects.len() == MOST_OBJECTS_FROM_TILES {
                    return Err(layer
                        .properties
                        .error(format!("more than {MOST_OBJECTS_FROM_TILES} of its tiles are objects")));
                }
                let object = self.object_from_tile(used, cell, cells, layer);
                layer.objects.push(object);
            }
        }
        for tile in &mut cells.tiles {
            tile.take_if(|used| is_object(used));
        }
        Ok(())
    }
}

/// The first cell of a layer, and the one after its last. `None` if it has none.
fn extent(layer: &TileLayer) -> Option<[IVec2; 2]> {
    match layer {
        TileLayer::Finite(finite) => {
            (finite.width() > 0).then(|| [IVec2::ZERO, ivec2(finite.width() as i32, finite.height() as i32)])
        }
        TileLayer::Infinite(infinite) => {
            let side = ChunkData::WIDTH as i32;
            let used_cells = infinite.chunk_data().flat_map(|(place, chunk)| {
                let cells = (0..side * side).map(move |index| ivec2(index % side, index / side));
                cells
                    .filter(|cell| chunk.get_tile_data(cell.x, cell.y).is_some())
                    .map(move |cell| IVec2::from(place) * side + cell)
            });
            used_cells.map(|cell| [cell, cell + 1]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        }
    }
}

/// The most cells by which a tile sticks out of its own.
fn overhang(used: &UsedTile, cell: DVec2) -> u32 {
    let [offset, size] = used.place_in_cell(used.tile.largest_frame, cell);
    ((-offset).max(offset + size - cell) / cell).max_element().ceil() as u32
}
