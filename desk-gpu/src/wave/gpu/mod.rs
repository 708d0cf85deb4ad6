//! The wave as a compute shader.
//!
//! Invariant: on one device, no call waits for the device, except one that asks for a result. Both forms of the
//! shader and any number of devices give the same bits.
//!
//! `engine.rs` runs batches on one device, whose buffers are in `state.rs`. `tiling.rs` plans the tiled form,
//! and `taps.rs` packs the sources and probes. `split.rs` and `bands.rs` spread a domain over several devices.

mod bands;
mod engine;
mod resize;
mod split;
mod state;
mod taps;
#[cfg(test)]
mod tests;
mod tiling;
mod waiter;

pub(super) use bands::Device;
pub(super) use engine::GpuEngine;
pub(super) use split::SplitEngine;
