//! A count of events, and their rate.

use serde::{Deserialize, Serialize};

use crate::base::Time;

/// How often something has happened.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    count: u64,
    since: Time,
}

impl Counter {
    /// A counter that counts from `now`. The default counts from time zero.
    pub fn new(now: Time) -> Self {
        Self { count: 0, since: now }
    }

    /// Adds to the count.
    #[inline]
    pub fn add(&mut self, count: u64) {
        self.count = self.count.saturating_add(count);
    }

    /// The count.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The count per second, up to `now`.
    pub fn rate(&self, now: Time) -> f64 {
        self.count as f64 / (now - self.since).as_secs_f64()
    }

    /// Starts again from zero at `now`.
    pub fn reset(&mut self, now: Time) {
        *self = Self::new(now);
    }
}
