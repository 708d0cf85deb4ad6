//! Wave fields and 2-D drawing for DESK. Each has a wgpu back end and a twin on the CPU, so all of it
//! works with no GPU. With the default feature `gpu` off, only the twins are built.
//!
//! - [`wave`]: sound among rigid buildings, by finite differences.
//! - [`draw`]: a [`Canvas`](draw::Canvas) records shapes, text and fields as an owned
//!   [`Picture`](draw::Picture), which a renderer draws later, on any thread.

mod device;
pub mod draw;
mod error;
mod placement;
pub mod wave;

pub use device::Gpu;
pub use error::Error;
pub use placement::{Backend, Placement};
