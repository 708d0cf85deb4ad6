//! Shapes, text, sprites, tiles, particles and fields in two dimensions.
//!
//! A [`Canvas`] only records. The [`Picture`] that it gives borrows nothing and never changes, so it can be
//! drawn on another thread while the world moves on. The GPU and the CPU draw the same pixels.
//!
//! ```
//! use desk_gpu::draw::{Camera, Canvas, Colour};
//! use glam::dvec2;
//!
//! let mut canvas = Canvas::new(200, 100);
//! canvas.look(Camera::showing(dvec2(0.0, 10.0), dvec2(20.0, 0.0)));
//! canvas.circle(dvec2(5.0, 2.0), 1.0, Colour::WHITE);
//! let image = canvas.finish().render(None)?;
//! assert_eq!(image.pixel(50, 80), Some(Colour::WHITE));
//! # Ok::<(), desk_gpu::Error>(())
//! ```

mod animation;
mod camera;
mod canvas;
mod colour;
mod field;
mod font;
#[cfg(feature = "gpu")]
mod gpu;
mod image;
mod lettering;
mod particles;
mod picture;
mod raster;
mod sampling;
mod shapes;
mod sprite;
mod text;
mod tiles;

pub use animation::Animation;
pub use camera::Camera;
pub use canvas::Canvas;
pub use colour::Colour;
pub use field::Field;
pub(crate) use field::Values;
pub use font::Font;
#[cfg(feature = "gpu")]
pub use gpu::Screen;
pub use image::Image;
pub use particles::{Particle, Particles};
pub use picture::Picture;
pub(crate) use sampling::Sampling;
pub use shapes::Vertex;
pub use sprite::Sprite;
pub use text::Text;
pub use tiles::Grid;
