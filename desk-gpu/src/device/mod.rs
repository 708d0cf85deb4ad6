//! The graphics device.

#[cfg(feature = "gpu")]
mod handles;

#[cfg(feature = "gpu")]
pub(crate) use handles::Handles;
#[cfg(all(test, feature = "gpu"))]
pub(crate) use handles::for_test;

use crate::Error;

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

    /// Gives the device up, just as if it had been lost. Whatever uses it goes on on the CPU.
    pub fn close(&self) {
        #[cfg(feature = "gpu")]
        self.handles.close();
    }
}
