//! The graphics device, and the plumbing that every shader shares.
//!
//! Invariant: wgpu never panics here. Any error of the device marks the device as lost, and its users fall
//! back to the CPU. Work runs in the order in which it is submitted, from whichever thread.

#[cfg(feature = "gpu")]
mod buffers;
#[cfg(feature = "gpu")]
mod commands;
#[cfg(feature = "gpu")]
mod contest;
#[cfg(feature = "gpu")]
mod handles;
#[cfg(feature = "gpu")]
mod lease;
#[cfg(feature = "gpu")]
mod program;

#[cfg(all(test, feature = "gpu"))]
pub(crate) use handles::for_test;
#[cfg(feature = "gpu")]
pub(crate) use {
    buffers::Download,
    commands::Commands,
    handles::Handles,
    lease::Lease,
    program::{Binding, Program},
};

use crate::base::Error;

/// One of the two forms of the wave's and the filters' shaders. They give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shader {
    /// Each cell reads its neighbours from the device's memory.
    Plain,
    /// A workgroup first loads a tile of cells, and shares them through its own memory. The wave takes up to
    /// 12 substeps for each load.
    Tiled,
}

/// An open graphics device, which waves and renderers share. Clones refer to the same device.
#[derive(Clone, Debug)]
pub struct Gpu {
    #[cfg(feature = "gpu")]
    pub(crate) handles: std::sync::Arc<Handles>,
    name: String,
}

impl Gpu {
    /// Opens the fastest adapter. `WGPU_BACKEND` and `WGPU_POWER_PREF` choose another adapter.
    pub fn open() -> Result<Self, Error> {
        #[cfg(feature = "gpu")]
        return Handles::open(|limits| limits);
        #[cfg(not(feature = "gpu"))]
        Err(Error::no_gpu("this build leaves out the `gpu` feature"))
    }

    /// Opens WebGPU, or else WebGL2, for the canvas of `window`. A browser cannot wait, as [`open`](Self::open)
    /// would have to.
    #[cfg(all(feature = "gpu", target_family = "wasm"))]
    pub async fn open_in_browser(window: impl wgpu::DisplayAndWindowHandle + 'static) -> Result<Self, Error> {
        Handles::open_in_browser(window.into()).await
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Fixes the form of the shaders. With `None`, the default, the first runs at each size time both forms,
    /// and the faster form is kept.
    pub fn set_shader(&self, shader: Option<Shader>) {
        #[cfg(feature = "gpu")]
        {
            self.handles.contest().fixed = shader;
        }
        #[cfg(not(feature = "gpu"))]
        let _ = shader;
    }

    /// Waits for all the work that the device has been given.
    pub fn finish(&self) -> Result<(), Error> {
        #[cfg(feature = "gpu")]
        self.handles.wait_until_idle()?;
        Ok(())
    }

    /// Gives the device up, just as if it had been lost. Whatever uses the device continues on the CPU.
    pub fn close(&self) {
        #[cfg(feature = "gpu")]
        self.handles.close();
    }
}
