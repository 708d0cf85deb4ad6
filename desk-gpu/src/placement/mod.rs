//! Chooses between the CPU and the GPU by measuring both. A job moves only when the other processor is clearly
//! faster, so it never flaps between two that cost about the same.

mod costs;
mod placed;

use std::fmt;

pub(crate) use costs::Placement;
pub use placed::{Placed, Portable};

/// Where a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// On the pool's threads.
    Cpu,
    /// On the graphics device.
    Gpu,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        })
    }
}

impl Backend {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::Cpu => Self::Gpu,
            Self::Gpu => Self::Cpu,
        }
    }
}
