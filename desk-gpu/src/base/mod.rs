//! The values that every other layer uses: errors, rectangles of cells, and the means of waiting. Nothing here
//! touches a device.

mod error;
pub(crate) mod region;
pub(crate) mod waiting;

pub use error::Error;
