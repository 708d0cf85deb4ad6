//! The state of a recording: camera, layer and clip. `shapes.rs`, `sprite.rs`, `text.rs` and `field.rs`
//! add what can be drawn.

use glam::{DVec2, UVec2};

use super::camera::Mapping;
use super::picture::{Run, Shape, Source};
use super::{Camera, Colour, Image, Picture};

/// Records what to draw. Later calls cover earlier ones on the same [layer](Self::layer).
///
/// Until a [camera](Self::look) is set, units are points from the top left. A point is a pixel on an
/// ordinary screen, and more on a dense one. What is out of view, or is not a number, is left out.
#[derive(Debug)]
pub struct Canvas {
    picture: Picture,
    pub(super) mapping: Mapping,
    /// That of the last camera.
    camera: Mapping,
    pub(super) density: f64,
    layer: i32,
    clip: [u32; 4],
    /// The next shape cannot join the last run.
    is_cut: bool,
}

impl Canvas {
    /// A black canvas of this many pixels, from 1 to [`Image::MAX_SIDE`] on each side.
    pub fn new(width: u32, height: u32) -> Self {
        Self::dense(width, height, 1.0)
    }

    /// The same for a screen with `density` pixels to a point.
    pub fn dense(width: u32, height: u32, density: f64) -> Self {
        let size = [width, height].map(|side| side.clamp(1, Image::MAX_SIDE));
        let density = if density > 0.0 { density.min(16.0) } else { 1.0 };
        let (mapping, shapes, runs) = (Mapping::scaled(density), Vec::new(), Vec::new());
        let picture = Picture { size, background: Colour::BLACK, shapes, runs };
        Self {
            picture,
            mapping,
            camera: mapping,
            density,
            layer: 0,
            clip: [0, 0, size[0], size[1]],
            is_cut: true,
        }
    }

    /// Its width and height in points.
    pub fn size(&self) -> DVec2 {
        self.pixels() / self.density
    }

    /// How many pixels make a point.
    pub fn density(&self) -> f64 {
        self.density
    }

    /// The top left and bottom right corners of the canvas, in the present units.
    pub fn corners(&self) -> [DVec2; 2] {
        [DVec2::ZERO, self.pixels()].map(|pixel| self.mapping.invert(pixel))
    }

    /// The length of a point in the present units, for marks that keep their size on the screen.
    pub fn point(&self) -> f64 {
        self.density / self.mapping.length(1.0)
    }

    /// Sets the colour behind everything.
    pub fn background(&mut self, colour: Colour) {
        let [red, green, blue, _] = colour.0;
        self.picture.background = Colour([red, green, blue, 255]);
    }

    /// Draws in the world's units from here on.
    pub fn look(&mut self, camera: Camera) {
        self.mapping = camera.onto(self.pixels());
        self.camera = self.mapping;
    }

    /// A function from a pixel to the point that it shows, by the last [camera](Self::look).
    pub fn locator(&self) -> impl Fn(DVec2) -> DVec2 + Send + Sync + use<> {
        let camera = self.camera;
        move |pixel| camera.invert(pixel)
    }

    /// Draws in points from the top left from here on, as for a score or a panel.
    pub fn overlay(&mut self) {
        self.mapping = Mapping::scaled(self.density);
    }

    /// Draws on this layer from here on. A higher one covers a lower one. The first is 0.
    pub fn layer(&mut self, layer: i32) {
        self.is_cut |= std::mem::replace(&mut self.layer, layer) != layer;
    }

    /// Draws only between these corners from here on, or everywhere.
    pub fn clip(&mut self, corners: Option<[DVec2; 2]>) {
        let [a, b] =
            corners.map_or([DVec2::ZERO, self.pixels()], |corners| corners.map(|at| self.mapping.point(at)));
        let [first, end] = [a.min(b), a.max(b)].map(|pixel| pixel.round().min(self.pixels()).as_uvec2());
        (self.clip, self.is_cut) = ([first.x, first.y, end.x.max(first.x), end.y.max(first.y)], true);
    }

    /// Ends the recording.
    pub fn finish(mut self) -> Picture {
        self.picture.runs.sort_by_key(|run| run.layer);
        self.picture
    }

    pub(super) fn pixels(&self) -> DVec2 {
        UVec2::from(self.picture.size).as_dvec2()
    }

    /// A shape that fills a turned rectangle, if any of that is in view.
    #[inline]
    pub(super) fn frame(&self, form: u32, [centre, half, axis]: [DVec2; 3], colour: Colour) -> Option<Shape> {
        let reach = axis.abs() * half.x + axis.perp().abs() * half.y + 1.0;
        let middle = self.pixels() / 2.0;
        let is_seen = (centre - middle).abs().cmple(middle + reach).all() && half.cmpge(DVec2::ZERO).all();
        let [centre, half, axis] = [centre, half, axis].map(|pair| pair.as_vec2());
        (is_seen && half.is_finite() && colour != Colour::CLEAR).then(|| Shape {
            data: [centre.into(), half.into(), axis.into(), [0.0; 2], [0.0; 2], [0.0; 2]],
            colours: [colour.0; 3],
            form,
        })
    }

    /// Adds a shape that reads `image`, or nothing.
    #[inline]
    pub(super) fn push(&mut self, shape: Shape, image: Option<&Image>) {
        let fits = match (self.picture.runs.last().map(|run| &run.source), image) {
            (Some(Source::None), None) => true,
            (Some(Source::Image(known)), Some(image)) => known.address() == image.address(),
            _ => false,
        };
        if self.is_cut || !fits {
            self.start_run(image.cloned().map_or(Source::None, Source::Image));
        }
        self.extend_run(shape);
    }

    pub(super) fn start_run(&mut self, source: Source) {
        let first = self.picture.shapes.len() as u32;
        self.picture.runs.push(Run { shapes: first..first, layer: self.layer, clip: self.clip, source });
        self.is_cut = false;
    }

    #[inline]
    pub(super) fn extend_run(&mut self, shape: Shape) {
        self.picture.shapes.push(shape);
        if let Some(run) = self.picture.runs.last_mut() {
            run.shapes.end += 1;
        }
    }
}
