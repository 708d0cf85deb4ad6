//! The values that every other layer uses: errors, and rectangles of cells. Nothing here touches a device.

mod error;
pub(crate) mod region;

pub use error::Error;
