//! The values that a set of runs gave, and what can be estimated from them.

use std::path::Path;

use super::{Interval, table};
use crate::base::Error;
use crate::base::measures::Tally;

/// What each of the [`Replications`](super::Replications) or [`Batches`](super::Batches) measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcomes(Vec<Run>);

/// One replication or batch.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Run {
    pub seed: u64,
    pub values: Vec<(String, f64)>,
}

impl Run {
    pub fn new<N: Into<String>>(seed: u64, values: impl IntoIterator<Item = (N, f64)>) -> Self {
        Self { seed, values: values.into_iter().map(|(name, value)| (name.into(), value)).collect() }
    }

    /// NaN if the run gave no such value.
    fn value(&self, name: &str) -> f64 {
        self.values.iter().find(|(known, _)| known == name).map_or(f64::NAN, |(_, value)| *value)
    }
}

impl Outcomes {
    pub(super) fn new(runs: Vec<Run>) -> Self {
        Self(runs)
    }

    pub(super) fn runs(&self) -> &[Run] {
        &self.0
    }

    pub(super) fn push(&mut self, run: Run) {
        self.0.push(run);
    }

    /// How many replications or batches were run.
    pub fn replications(&self) -> usize {
        self.runs().len()
    }

    /// The names of the values, in the order in which they were first given.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (name, _) in self.runs().iter().flat_map(|run| &run.values) {
            if !names.contains(&name.as_str()) {
                names.push(name.as_str());
            }
        }
        names
    }

    /// The value with this name, from each replication that gave one. NaN counts as giving none.
    pub fn values(&self, name: &str) -> impl Iterator<Item = f64> {
        self.runs().iter().map(move |run| run.value(name)).filter(|value| !value.is_nan())
    }

    /// The [`Interval`] of those values. It also counts the replications that gave none.
    pub fn interval(&self, name: &str, confidence: f64) -> Option<Interval> {
        Interval::of(self.runs().iter().map(|run| run.value(name)), confidence)
    }

    /// The interval of this value minus the same value in `other`, paired replication by replication.
    ///
    /// With common random numbers it is much narrower than either scenario's own interval. Returns `None` if
    /// the two were not run with the same seeds, or if fewer than two pairs are complete.
    pub fn difference(&self, other: &Self, name: &str, confidence: f64) -> Option<Interval> {
        if !self.seeds().eq(other.seeds()) {
            return None;
        }
        let pairs = self.runs().iter().zip(other.runs());
        Interval::of(pairs.map(|(ours, theirs)| ours.value(name) - theirs.value(name)), confidence)
    }

    fn seeds(&self) -> impl Iterator<Item = u64> {
        self.runs().iter().map(|run| run.seed)
    }

    /// The correlation between each value and the next. Intervals assume that it is near zero. If it is above
    /// about 0.2 for batches, make them longer.
    pub fn autocorrelation(&self, name: &str) -> f64 {
        let mut tally = Tally::new();
        for value in self.values(name) {
            tally.add(value);
        }
        let deviations: Vec<f64> = self.values(name).map(|value| value - tally.mean()).collect();
        let products: f64 = deviations.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let squares: f64 = deviations.iter().map(|deviation| deviation * deviation).sum();
        products / squares
    }

    /// Writes a CSV file with a row for each replication: its number, its seed and its values.
    ///
    /// A missing value is an empty cell. Seeds are written as text, with `_` between groups of digits, since
    /// a spreadsheet keeps only 15 digits of a number. A name that a spreadsheet would take for a formula gets
    /// an apostrophe in front.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let names = self.names();
        let header = ["replication", "seed"].iter().chain(&names).map(|name| table::text(name)).collect();
        let mut rows = vec![header];
        for (index, run) in self.runs().iter().enumerate() {
            let mut row = vec![(index + 1).to_string(), table::seed(run.seed)];
            row.extend(names.iter().map(|name| table::number(run.value(name))));
            rows.push(row);
        }
        table::write(path.as_ref(), rows)
    }
}
