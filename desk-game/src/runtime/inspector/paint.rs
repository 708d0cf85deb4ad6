//! Draws egui's meshes on a canvas.

use desk_gpu::draw::{Canvas, Colour, Image, Vertex};
use egui::epaint::{ClippedPrimitive, Primitive};
use egui::{ColorImage, ImageData, TexturesDelta};
use glam::{DVec2, dvec2};

/// The panels use no image but the font's.
#[derive(Default)]
pub(super) struct Painter {
    /// The font's atlas, as egui keeps it up to date.
    pixels: ColorImage,
    /// The same atlas, as the canvas needs it.
    font: Option<Image>,
}

impl Painter {
    pub fn paint(&mut self, changes: &mut TexturesDelta, meshes: &[ClippedPrimitive], canvas: &mut Canvas) {
        self.update_font(changes);
        let atlas_size = dvec2(self.pixels.width() as f64, self.pixels.height() as f64);
        let corner = |vertex: egui::epaint::Vertex| {
            let colour = Colour::from_premultiplied(vertex.color.to_array());
            Vertex::new(point(vertex.pos), colour).texel(point(vertex.uv) * atlas_size)
        };
        canvas.overlay();
        for ClippedPrimitive { clip_rect, primitive } in meshes {
            let Primitive::Mesh(mesh) = primitive else { continue };
            canvas.clip(Some([point(clip_rect.min), point(clip_rect.max)]));
            for indices in mesh.triangles() {
                let corners = indices.map(|index| corner(mesh.vertices[index as usize]));
                canvas.triangle(corners, self.font.as_ref());
            }
        }
    }

    fn update_font(&mut self, changes: &mut TexturesDelta) {
        for change in changes.set.values().flatten() {
            let ImageData::Color(patch) = &change.image;
            match change.pos {
                Some(corner) => self.paste(patch, corner),
                None => self.pixels = ColorImage::clone(patch),
            }
            self.font = None;
        }
        changes.clear();
        if self.font.is_none() {
            let colour =
                |x: u32, y: u32| Colour::from_premultiplied(self.pixels[(x as usize, y as usize)].to_array());
            self.font = Image::from_fn(self.pixels.width() as u32, self.pixels.height() as u32, colour).ok();
        }
    }

    fn paste(&mut self, patch: &ColorImage, [left, top]: [usize; 2]) {
        for y in 0..patch.height() {
            for x in 0..patch.width() {
                self.pixels[(left + x, top + y)] = patch[(x, y)];
            }
        }
    }
}

fn point(at: egui::Pos2) -> DVec2 {
    dvec2(at.x.into(), at.y.into())
}
