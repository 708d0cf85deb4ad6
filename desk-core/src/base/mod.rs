//! The values that every other layer uses: time, ids, random numbers, maths, hashes, errors and traces.
//!
//! Invariant: nothing here knows about worlds or threads, and every result is the same on every machine.

mod average;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod hash;
pub(crate) mod id;
pub(crate) mod lock;
pub mod math;
pub(crate) mod measures;
pub(crate) mod random;
pub(crate) mod time;
pub(crate) mod trace;

pub use average::CostAverage;
pub use digest::Digest;
pub use error::{Error, Fault};
pub use id::{Group, Id, Ids};
pub use random::{Chance, Distribution, Exponential, Random};
pub use time::{Rate, Time};
pub use trace::{Call, Cause, Step};
