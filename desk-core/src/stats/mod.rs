//! What a simulation needs besides a kernel: measures, distributions, things to queue for, and experiments.
//!
//! | Need | Use |
//! |---|---|
//! | Measure something | [`Context::record`](crate::Context::record), or a [`Tally`], [`Level`] or [`Counter`] in a field |
//! | Draw random values | The distributions here; a [`Stream`] for common random numbers |
//! | Queue for something | [`Resource`], [`Store`], [`Container`] |
//! | Estimate a result | [`Replications`], [`Batches`], [`WarmStart`] |
//!
//! [Processes](crate::process) are the easiest way to write the objects that use these.
//!
//! ```
//! use desk_core::stats::{Normal, Replications, Tally};
//! use desk_core::{Error, Random};
//!
//! let outcomes = Replications::new(20).run(|seed| {
//!     let mut random = Random::new(seed);
//!     let mut heights = Tally::new();
//!     for _ in 0..1000 {
//!         heights.add(random.draw(Normal(170.0, 10.0)));
//!     }
//!     Ok::<_, Error>([("mean", heights.mean()), ("tallest tenth", heights.quantile(0.9))])
//! })?;
//! assert!(outcomes.interval("mean", 0.99).unwrap().contains(170.0));
//! # Ok::<(), Error>(())
//! ```

pub(crate) mod experiments;
#[cfg(feature = "plot")]
mod plot;
mod recording;
pub(crate) mod sharing;
mod timetable;

pub use experiments::{Batches, Interval, Outcomes, Precision, Replications, Sweep, WarmStart};
#[cfg(feature = "plot")]
pub use plot::Figure;
pub use recording::Measurable;
pub use sharing::{
    Acquire, Assign, Container, Filter, Free, FreeUnits, GaveUp, Granted, Observers, Offer, Preempted, Put,
    Refused, Resource, SetCapacity, Store, Stored, Take, Variable, Withdraw,
};
pub use timetable::Timetable;

pub use crate::base::measures::{Counter, Level, ResetMeasures, Tally};
pub use crate::base::random::Stream;
pub use crate::base::random::shapes::{
    Beta, Binomial, Empirical, Gamma, Hours, Interpolated, LogNormal, Minutes, Normal, Poisson, Seconds,
    Triangular, Weibull, Weighted, hours, minutes, seconds,
};
