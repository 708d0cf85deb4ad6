//! Converts the tiles that a map uses. The images of the others are never read.

use std::sync::Arc;
use std::time::Duration;

use desk_gpu::draw::{Animation, Sprite};
use glam::{DVec2, dvec2, uvec2};
use tiled::{FillMode, TileRenderSize, Tileset};

use super::Reading;
use super::objects::{own_outline, placing};
use crate::base::Result;
use crate::parts::level::{Properties, Tile};

impl Reading<'_> {
    /// A fault is laid to `user`, which is a layer or an object.
    pub(super) fn tile(&mut self, tileset: &Tileset, id: u32, user: &Properties) -> Result<Arc<Tile>> {
        let key = (std::ptr::from_ref(tileset) as usize, id);
        if let Some(tile) = self.tiles.get(&key) {
            return Ok(Arc::clone(tile));
        }
        let tile = Arc::new(self.convert_tile(tileset, id, user)?);
        self.tiles.insert(key, Arc::clone(&tile));
        Ok(tile)
    }

    fn convert_tile(&mut self, tileset: &Tileset, id: u32, user: &Properties) -> Result<Tile> {
        let plain = tiled::TileData::default();
        let found = tileset.get_tile(id);
        let data = found.as_deref().unwrap_or(&plain);
        let owner = format!("tile {id} of tileset {:?}", tileset.name);
        let mut properties = self.properties(owner.clone(), &data.properties);
        properties.file = self.files.full_path(&tileset.source).into();

        let still = self.tile_sprite(tileset, id, user)?;
        let size = still.size();
        let mut frames = Vec::new();
        for frame in data.animation.iter().flatten() {
            let sprite = self.tile_sprite(tileset, frame.tile_id, &properties)?;
            frames.push((sprite, Duration::from_millis(frame.duration.into())));
        }
        if frames.iter().all(|(_, duration)| duration.is_zero()) {
            frames = vec![(still, Duration::MAX)];
        }

        let mut shapes = Vec::new();
        for shape in data.collision.iter().flat_map(tiled::ObjectLayerData::object_data) {
            let placing = placing(shape, DVec2::ZERO);
            let outline = own_outline(&shape.shape).map(|point| placing.transform_point2(point) / size);
            if outline.points.len() > 1 {
                shapes.push((
                    outline,
                    self.properties(format!("a shape of {owner}"), &shape.properties).solidity()?,
                ));
            }
        }

        Ok(Tile {
            class: data.user_type.clone(),
            solidity: properties.solidity()?,
            properties,
            largest_frame: frames.iter().map(|(sprite, _)| sprite.size()).fold(size, DVec2::max),
            animation: Animation::timed(frames)?,
            size,
            shapes,
            offset: dvec2(tileset.offset_x.into(), tileset.offset_y.into()),
            is_sized_by_grid: tileset.tile_render_size == TileRenderSize::Grid,
            keeps_proportions: tileset.fill_mode == FillMode::PreserveAspectFit,
        })
    }

    fn tile_sprite(&mut self, tileset: &Tileset, id: u32, user: &Properties) -> Result<Sprite> {
        let sprite = match (&tileset.image, tileset.get_tile(id)) {
            (Some(sheet), _) => cell_of_sheet(&self.sprite(sheet)?, tileset, id),
            (None, Some(tile)) => match (&tile.image, tile.image_rect) {
                (Some(image), Some(rect)) => part_of_image(&self.sprite(image)?, rect),
                _ => None,
            },
            (None, None) => None,
        };
        sprite.ok_or_else(|| {
            user.error(format!("it uses tile {id} of tileset {:?}, which has no image for it", tileset.name))
        })
    }

    pub(super) fn sprite(&mut self, source: &tiled::Image) -> Result<Sprite> {
        let sprite = Sprite::new(self.files.image(source)?);
        Ok(if self.loader.is_smooth { sprite } else { sprite.crisp() })
    }
}

fn cell_of_sheet(sheet: &Sprite, tileset: &Tileset, id: u32) -> Option<Sprite> {
    let size = uvec2(tileset.tile_width, tileset.tile_height);
    let step = size.checked_add(uvec2(tileset.spacing, tileset.spacing))?;
    let room = (sheet.size().x as u32).checked_sub(tileset.margin)?.checked_sub(size.x)?;
    let columns = room.checked_div(step.x)? + 1;
    let corner = uvec2(id % columns, id / columns)
        .saturating_mul(step)
        .saturating_add(uvec2(tileset.margin, tileset.margin));
    sheet.part(corner.x, corner.y, size.x, size.y).ok()
}

/// A width or a height of zero stands for the image's own.
fn part_of_image(image: &Sprite, rect: tiled::ImageRect) -> Option<Sprite> {
    let side =
        |stated: i32, whole: f64| if stated == 0 { Some(whole as u32) } else { stated.try_into().ok() };
    let width = side(rect.width, image.size().x)?;
    let height = side(rect.height, image.size().y)?;
    image.part(rect.x.try_into().ok()?, rect.y.try_into().ok()?, width, height).ok()
}
