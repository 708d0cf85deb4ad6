//! Work that takes longer than a frame.
//!
//! A [`Job`] can stop after any unit of its work. It lives in the world and does one slice in each sample,
//! so it is saved and replayed like any other object. A slice is a count of units and never a reading of the
//! clock. The governor sizes the slice through [`Dial::slice`](crate::Dial::slice).
//!
//! A [`Chore`] cannot be stopped. It runs outside the world, and is asked to do less when it overruns.

mod chore;
mod job;

pub use chore::Chore;
pub(crate) use job::SetSlice;
pub use job::{Job, Jobs};
