//! The graphics device.

#[cfg(feature = "gpu")]
mod contest;
#[cfg(feature = "gpu")]
mod handles;
#[cfg(feature = "gpu")]
mod program;

#[cfg(all(test, feature = "gpu"))]
pub(crate) use handles::for_test;
#[cfg(feature = "gpu")]
pub(crate) use {
    handles::Handles,
    program::{Binding, Program},
};

use crate::base::Error;

/// One of the two forms of the wave's and the filters' shaders. They give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shader {
    /// Each cell reads its neighbours from the device's memory.
    Plain,
    /// A workgroup of up to 32 x 32 cells first reads them into its own memory.
    Tiled,
}

/// An open graphics device, which waves and renderers share. Clones refer to the same one.
#[derive(Clone, Debug)]
pub struct Gpu {
    #[cfg(feature = "gpu")]
    pub(crate) handles: std::sync::Arc<Handles>,
    name: String,
}

impl Gpu {
    /// Opens the fastest adapter. `WGPU_BACKEND` and `WGPU_POWER_PREF` choose another.
    pub fn open() -> Result<Self, Error> {
        #[cfg(feature = "gpu")]
        return Handles::open(|limits| limits);
        #[cfg(not(feature = "gpu"))]
        Err(Error::NoGpu { cause: "this build leaves out the `gpu` feature".to_owned() })
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Has it use one form of each shader. With `None`, the default, the first runs at each size time both.
    pub fn set_shader(&self, shader: Option<Shader>) {
        #[cfg(feature = "gpu")]
        {
            self.handles.contest().fixed = shader;
        }
        #[cfg(not(feature = "gpu"))]
        let _ = shader;
    }

    /// Waits for all the work that it has been given.
    pub fn finish(&self) -> Result<(), Error> {
        #[cfg(feature = "gpu")]
        self.handles.wait(self.handles.queue.submit([]))?;
        Ok(())
    }

    /// Gives the device up, just as if it had been lost. Whatever uses it goes on on the CPU.
    pub fn close(&self) {
        #[cfg(feature = "gpu")]
        self.handles.close();
    }
}
