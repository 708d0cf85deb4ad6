//! What a simulation needs besides a kernel: measures, distributions, a queue for a resource, and
//! replications with confidence intervals.
//!
//! A measure is plain data for an object's field. Reset it when the warm-up is over.
//!
//! ```
//! use desk_core::stats::{Normal, Replications, Tally};
//! use desk_core::{Error, Random};
//!
//! let outcomes = Replications::new(20).run(|seed| {
//!     let (mut random, mut heights) = (Random::new(seed), Tally::new());
//!     (0..1000).for_each(|_| heights.add(random.draw(Normal(170.0, 10.0))));
//!     Ok::<_, Error>([("mean", heights.mean()), ("tallest tenth", heights.quantile(0.9))])
//! })?;
//! assert!(outcomes.interval("mean", 0.99).unwrap().contains(170.0));
//! # Ok::<(), Error>(())
//! ```

mod histogram;
mod interval;
mod measures;
mod replications;
mod resource;

pub use interval::Interval;
pub use measures::{Counter, Level, Tally};
pub use replications::{Outcomes, Replications};
pub use resource::{Acquire, Free, GaveUp, Granted, ResetMeasures, Resource};

pub use crate::base::random::shapes::{
    Beta, Binomial, Gamma, LogNormal, Normal, Poisson, Seconds, Triangular, Weibull, Weighted,
};
