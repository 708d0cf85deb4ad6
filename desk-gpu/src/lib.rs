//! Wave fields and 2-D drawing for DESK. Each has a wgpu back end and a twin on the CPU, so all of it
//! works with no GPU. With the default feature `gpu` off, only the twins are built.
//!
//! - [`wave`]: sound among rigid buildings, by finite differences.
//! - [`Filter`]: blurs, edges and any other separable convolution.
//! - [`Placed`]: runs a job of your own on whichever processor is faster.
//! - [`draw`]: a [`Canvas`](draw::Canvas) records shapes, text and fields as an owned
//!   [`Picture`](draw::Picture), which a renderer draws later, on any thread.

// The layers, from the lowest up. Each imports only from those before it.
mod base;

mod device;

mod placement;

pub mod draw;

mod filter;
pub mod wave;

pub use base::Error;
pub use device::{Gpu, Shader};
pub use filter::Filter;
pub use placement::{Backend, Placed, Portable};
