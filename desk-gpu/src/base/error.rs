//! What can go wrong with a device, a wave or a picture.

use std::path::PathBuf;

use glam::IVec2;

use crate::base::region::Region;

/// An error of this crate. Each message names the cause, and the fix if there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it and its fields")]
pub enum Error {
    #[error("there is no usable GPU: {cause}")]
    #[non_exhaustive]
    NoGpu { cause: String },

    #[error("the GPU was lost: {cause}")]
    #[non_exhaustive]
    GpuLost { cause: String },

    #[error("{what} needs {needed}, and the GPU allows {allowed}; ask for less, or use the CPU")]
    #[non_exhaustive]
    PastDeviceLimit { what: &'static str, needed: u64, allowed: u64 },

    #[error("{setting} is {value}; it must be {allowed}")]
    #[non_exhaustive]
    BadSetting { setting: &'static str, value: String, allowed: String },

    #[error("the {what} at {},{} is outside the largest domain, which is {extent}", at.x, at.y)]
    #[non_exhaustive]
    Outside { what: &'static str, at: IVec2, extent: Region },

    #[error("the {what} at {},{} is inside a wall; move it into the open", at.x, at.y)]
    #[non_exhaustive]
    InWall { what: &'static str, at: IVec2 },

    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn no_gpu(cause: impl ToString) -> Self {
        Self::NoGpu { cause: cause.to_string() }
    }

    /// Refuses a request that needs more of `what` than the device allows.
    #[cfg(feature = "gpu")]
    pub(crate) fn check_limit(what: &'static str, needed: u64, allowed: u64) -> Result<(), Self> {
        if needed > allowed {
            return Err(Self::PastDeviceLimit { what, needed, allowed });
        }
        Ok(())
    }

    pub(crate) fn setting(setting: &'static str, value: impl ToString, allowed: impl ToString) -> Self {
        Self::BadSetting { setting, value: value.to_string(), allowed: allowed.to_string() }
    }
}
