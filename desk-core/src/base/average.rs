//! A running average of measured cost. It steers where work runs, and never touches results.

/// The rule by which a running average takes in a new reading.
#[derive(Clone, Copy, Debug)]
pub struct CostAverage {
    /// The share of the average that each new reading gets.
    pub weight: f64,
    /// A reading counts as at most this many times the average, so that one run in which the thread was
    /// preempted does not look like a change of cost.
    pub largest_jump: f64,
    /// This much is added to the largest reading that counts, so that an average near zero can rise.
    pub slack: f64,
}

impl CostAverage {
    /// The average after `reading`. The first reading is taken as it is.
    #[must_use]
    pub fn update(&self, average: Option<f64>, reading: f64) -> f64 {
        let Some(average) = average else { return reading };
        let bounded = reading.min(self.largest_jump * average + self.slack);
        average + self.weight * (bounded - average)
    }
}
