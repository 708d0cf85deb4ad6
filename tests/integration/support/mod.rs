//! What the tests share.

pub mod needs;
pub mod puppet;
pub mod things;
