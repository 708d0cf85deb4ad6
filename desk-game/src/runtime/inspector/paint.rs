//! From egui's meshes to a canvas.

use desk_gpu::draw::{Canvas, Colour, Image, Vertex};
use egui::epaint::{ClippedPrimitive, Primitive};
use egui::{ColorImage, ImageData, TexturesDelta};
use glam::dvec2;

/// The panels use no image but the font's.
#[derive(Default)]
pub(super) struct Painter {
    pixels: ColorImage,
    font: Option<Image>,
}

impl Painter {
    pub fn paint(&mut self, changes: &mut TexturesDelta, meshes: &[ClippedPrimitive], canvas: &mut Canvas) {
        for change in changes.set.values().flatten() {
            let ImageData::Color(patch) = &change.image;
            match change.pos {
                None => self.pixels = ColorImage::clone(patch),
                Some([left, top]) => {
                    for (x, y) in (0..patch.height()).flat_map(|y| (0..patch.width()).map(move |x| (x, y))) {
                        self.pixels[(left + x, top + y)] = patch[(x, y)];
                    }
                }
            }
            self.font = None;
        }
        changes.clear();
        let [width, height] = [self.pixels.width(), self.pixels.height()].map(|side| side as u32);
        let colour =
            |x: u32, y: u32| Colour::from_premultiplied(self.pixels[(x as usize, y as usize)].to_array());
        self.font = self.font.take().or_else(|| Image::from_fn(width, height, colour).ok());
        let point = |at: egui::Pos2| dvec2(at.x.into(), at.y.into());
        let corner = |vertex: egui::epaint::Vertex| {
            Vertex::new(point(vertex.pos), Colour::from_premultiplied(vertex.color.to_array()))
                .texel(point(vertex.uv) * dvec2(width.into(), height.into()))
        };
        canvas.overlay();
        canvas.layer(i32::MAX);
        for ClippedPrimitive { clip_rect, primitive } in meshes {
            let Primitive::Mesh(mesh) = primitive else { continue };
            canvas.clip(Some([clip_rect.min, clip_rect.max].map(point)));
            mesh.triangles().for_each(|corners| {
                canvas
                    .triangle(corners.map(|index| corner(mesh.vertices[index as usize])), self.font.as_ref())
            });
        }
    }
}
