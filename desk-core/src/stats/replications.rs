//! Independent runs of one model, on all cores.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Interval;
use crate::base::lock::lock;
use crate::base::{Error, Random};
use crate::tasks::pool::Pool;

/// How many times to run a model, and how.
#[derive(Clone, Debug)]
#[must_use]
pub struct Replications {
    count: u32,
    seed: u64,
    pool: Option<Pool>,
    shows_progress: bool,
}

/// What one replication measured, by name.
type Measures = Vec<(String, f64)>;

impl Replications {
    /// This many.
    pub fn new(count: u32) -> Self {
        Self { count, seed: 0, pool: None, shows_progress: false }
    }

    /// The seed from which each one's own comes. More replications of one seed begin with the same ones.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Runs them on these threads, rather than one for each core. Results do not change.
    pub fn pool(mut self, pool: Pool) -> Self {
        self.pool = Some(pool);
        self
    }

    /// Draws a progress bar on standard error, if that is a terminal.
    pub fn progress(mut self, is_shown: bool) -> Self {
        self.shows_progress = is_shown;
        self
    }

    /// Gives `model` a seed for each replication, and keeps the named values that it returns. The error
    /// is that of the first replication to fail.
    pub fn run<N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Send>(
        self,
        model: impl Fn(u64) -> Result<V, E> + Sync,
    ) -> Result<Outcomes, E> {
        let mut seeds = Random::new(self.seed);
        let mut runs: Vec<(u64, Result<Measures, E>)> =
            (0..self.count).map(|_| (seeds.bits(), Ok(Vec::new()))).collect();
        let (done, failed) = (Mutex::new(0), AtomicUsize::new(usize::MAX));
        let is_shown = self.shows_progress && std::io::stderr().is_terminal();
        self.pool.unwrap_or_default().for_each(runs.iter_mut().enumerate(), |(number, (seed, outcome))| {
            if number > failed.load(Relaxed) {
                return;
            }
            *outcome =
                model(*seed).map(|all| all.into_iter().map(|(name, value)| (name.into(), value)).collect());
            failed.fetch_min(if outcome.is_err() { number } else { usize::MAX }, Relaxed);
            if is_shown {
                let mut done = lock(&done);
                *done += 1;
                let bar = "#".repeat((40 * *done / u64::from(self.count)) as usize);
                let _ = write!(std::io::stderr(), "\r[{bar:.<40}] {done} of {}", self.count);
            }
        });
        if is_shown {
            let _ = writeln!(std::io::stderr());
        }
        runs.into_iter().map(|(seed, outcome)| Ok((seed, outcome?))).collect::<Result<_, _>>().map(Outcomes)
    }
}

/// What each of the [`Replications`] measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcomes(Vec<(u64, Measures)>);

fn find(measures: &Measures, name: &str) -> Option<f64> {
    measures.iter().find(|(known, _)| known == name).map(|(_, value)| *value)
}

impl Outcomes {
    /// The value with this name, from each replication that gave one.
    pub fn values(&self, name: &str) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(move |(_, measures)| find(measures, name))
    }

    /// Their [`Interval`].
    pub fn interval(&self, name: &str, confidence: f64) -> Option<Interval> {
        Interval::of(self.values(name), confidence)
    }

    /// Writes a row for each replication: its number, its seed and its values. A name that a spreadsheet
    /// would take for a formula gets an apostrophe in front.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (mut names, mut text) = (Vec::new(), "replication,seed".to_owned());
        for (name, _) in self.0.iter().flat_map(|(_, measures)| measures) {
            if !names.contains(&name) {
                names.push(name);
                let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
                let quote = if name.contains([',', '"', '\n', '\r']) { "\"" } else { "" };
                text += &format!(",{quote}{guard}{}{quote}", name.replace('"', "\"\""));
            }
        }
        for (number, (seed, measures)) in (1..).zip(&self.0) {
            text += &format!("\n{number},{seed}");
            text.extend(
                names.iter().map(|name| find(measures, name).map_or(",".to_owned(), |it| format!(",{it}"))),
            );
        }
        std::fs::write(&path, text + "\n")
            .map_err(|error| Error::file(Some(path.as_ref()), error.to_string()))
    }
}
