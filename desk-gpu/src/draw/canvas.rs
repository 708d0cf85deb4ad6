//! The state of a recording: camera, layer and clip. `shapes.rs`, `sprite.rs`, `tiles.rs`, `text.rs`,
//! `particles.rs` and `field.rs` add what can be drawn.

use glam::{DVec2, UVec2};

use super::camera::Mapping;
use super::picture::{Clip, Frame, Run, Shape, Source};
use super::{Camera, Colour, Image, Picture};

/// Records what to draw. Later calls cover earlier ones on the same [layer](Self::layer).
///
/// Until a [camera](Self::look) is set, units are points from the top left. A point is a pixel on an
/// ordinary screen, and more on a dense one. A shape is left out if it is out of view, or if
/// one of its coordinates is not a number.
#[derive(Debug)]
pub struct Canvas {
    picture: Picture,
    pub(super) mapping: Mapping,
    /// The last camera's mapping, which an overlay does not replace.
    camera: Mapping,
    pub(super) density: f64,
    layer: i32,
    clip: Clip,
    /// Set when the layer or the clip has changed, so that the next shape cannot join the last run.
    needs_new_run: bool,
}

impl Canvas {
    /// A black canvas of this many pixels, from 1 to [`Image::MAX_SIDE`] on each side.
    pub fn new(width: u32, height: u32) -> Self {
        Self::dense(width, height, 1.0)
    }

    /// A black canvas for a screen with `density` pixels to a point.
    pub fn dense(width: u32, height: u32, density: f64) -> Self {
        let size = [width, height].map(|side| side.clamp(1, Image::MAX_SIDE));
        let density = if density > 0.0 { density.min(16.0) } else { 1.0 };
        let mapping = Mapping::scaled(density);
        Self {
            picture: Picture { size, background: Colour::BLACK, shapes: Vec::new(), runs: Vec::new() },
            mapping,
            camera: mapping,
            density,
            layer: 0,
            clip: Clip { first: UVec2::ZERO, end: size.into() },
            needs_new_run: true,
        }
    }

    /// The canvas's width and height in points.
    pub fn size(&self) -> DVec2 {
        self.pixels() / self.density
    }

    /// How many pixels make a point.
    pub fn density(&self) -> f64 {
        self.density
    }

    /// The top left and bottom right corners of the canvas, in the current units.
    pub fn corners(&self) -> [DVec2; 2] {
        [DVec2::ZERO, self.pixels()].map(|pixel| self.mapping.invert(pixel))
    }

    /// The length of a point in the current units, for marks that keep their size on the screen.
    pub fn point(&self) -> f64 {
        self.density / self.mapping.length(1.0)
    }

    /// Sets the colour behind everything.
    pub fn background(&mut self, colour: Colour) {
        let [red, green, blue, _] = colour.to_premultiplied();
        self.picture.background = Colour::from_premultiplied([red, green, blue, 255]);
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

    /// Draws on this layer from here on. A higher layer covers a lower one. Drawing starts on layer 0.
    pub fn layer(&mut self, layer: i32) {
        if layer != self.layer {
            self.layer = layer;
            self.needs_new_run = true;
        }
    }

    /// Draws only between these corners from here on. With `None`, draws everywhere again.
    pub fn clip(&mut self, corners: Option<[DVec2; 2]>) {
        let [a, b] = match corners {
            Some(corners) => corners.map(|corner| self.mapping.point(corner)),
            None => [DVec2::ZERO, self.pixels()],
        };
        let nearest_pixel = |point: DVec2| point.round().min(self.pixels()).as_uvec2();
        let first = nearest_pixel(a.min(b));
        let end = nearest_pixel(a.max(b)).max(first);
        self.clip = Clip { first, end };
        self.needs_new_run = true;
    }

    /// Ends the recording.
    pub fn finish(mut self) -> Picture {
        self.picture.runs.sort_by_key(|run| run.layer);
        self.picture
    }

    pub(super) fn pixels(&self) -> DVec2 {
        UVec2::from(self.picture.size).as_dvec2()
    }

    /// A shape that fills `frame`, or `None` if nothing of it would be seen.
    #[inline]
    pub(super) fn shape_in(&self, frame: Frame, form: u32, colour: Colour) -> Option<Shape> {
        let Frame { centre, half, axis } = frame;
        let reach = axis.abs() * half.x + axis.perp().abs() * half.y + 1.0;
        let middle = self.pixels() / 2.0;
        let is_in_view = (centre - middle).abs().cmple(middle + reach).all();
        let has_size = half.cmpge(DVec2::ZERO).all() && half.as_vec2().is_finite();
        (is_in_view && has_size && colour != Colour::CLEAR).then(|| Shape::framed(frame, form, colour))
    }

    /// Adds a shape, which reads `image` if there is one.
    #[inline]
    pub(super) fn push(&mut self, shape: Shape, image: Option<&Image>) {
        let last_source = self.picture.runs.last().map(|run| &run.source);
        let has_same_source = match (last_source, image) {
            (Some(Source::None), None) => true,
            (Some(Source::Image(last)), Some(image)) => last.address() == image.address(),
            _ => false,
        };
        if self.needs_new_run || !has_same_source {
            self.start_run(image.cloned().map_or(Source::None, Source::Image));
        }
        self.extend_run(shape);
    }

    pub(super) fn start_run(&mut self, source: Source) {
        let first = self.picture.shapes.len() as u32;
        self.picture.runs.push(Run { shapes: first..first, layer: self.layer, clip: self.clip, source });
        self.needs_new_run = false;
    }

    #[inline]
    pub(super) fn extend_run(&mut self, shape: Shape) {
        self.picture.shapes.push(shape);
        if let Some(run) = self.picture.runs.last_mut() {
            run.shapes.end += 1;
        }
    }
}
