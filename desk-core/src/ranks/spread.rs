//! Replications and sweeps on the threads of all ranks.

use std::any::type_name;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::dispatch::{self, Board};
use super::{Ranks, program, to_error};
use crate::base::{Digest, Error, Fault};
use crate::format::{Experiment, KeptRuns, RunKey, decode, encode_checked};
use crate::platform::HAS_DISK;
use crate::stats::experiments::{Job, Run};
use crate::stats::{Outcomes, Precision, Replications, Sweep};
use crate::tasks::pool::Pool;
use crate::world::shard::errors::mistake;
use crate::world::shard::team::{Topic, dissenter};

impl Replications {
    /// Spreads the runs over the threads of all `ranks`. With [`Ranks::alone`] it needs no MPI, and can still
    /// [keep](Spread::keep) its runs.
    pub fn spread(self, ranks: &Ranks) -> Spread {
        Spread { replications: self, ranks: ranks.clone(), file: None }
    }
}

/// [`Replications`] that are handed out to the threads of all ranks, as those come free.
///
/// Every rank makes the same call, and gets the result that `Replications` gives in one process. If runs fail or
/// panic, every rank gets the error of the first one in order. An error that is not DESK's keeps only its text.
#[derive(Clone, Debug)]
#[must_use]
pub struct Spread {
    replications: Replications,
    ranks: Ranks,
    /// Where runs are kept, and the digest of their settings.
    file: Option<(PathBuf, Digest)>,
}

impl Spread {
    /// Has rank 0 add each finished run to the file at `path`. Runs that the file already has are not done again,
    /// so a job that was killed goes on from where it was. It may also go on with more scenarios or replications.
    ///
    /// `settings` must hold all that the model depends on, besides its scenario and its seed. A file that was
    /// written with other settings, or by another build of the program, is refused.
    pub fn keep(mut self, path: impl AsRef<Path>, settings: &impl Serialize) -> Self {
        self.file = Some((path.as_ref().into(), Digest::of(settings)));
        self
    }

    /// As [`Replications::run`].
    pub fn run<N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Display + 'static>(
        self,
        model: impl Fn(u64) -> Result<V, E> + Sync,
    ) -> Result<Outcomes, Error> {
        self.sweep([()], |(), seed| model(seed)).map(Sweep::into_only)
    }

    /// As [`Replications::map`].
    pub fn map<V: Serialize + DeserializeOwned, E: Display + 'static>(
        self,
        model: impl Fn(u64) -> Result<V, E> + Sync,
    ) -> Result<Vec<V>, Error> {
        // The type stands in for a scenario, so that a kept result is not taken for one of another type.
        let scenario = Digest::of(type_name::<V>());
        let seeds = self.replications.planned_seeds();
        let keys: Vec<_> = seeds.iter().map(|&seed| RunKey { scenario, seed }).collect();
        self.open()?.run_all(&keys, |index| model(seeds[index]))
    }

    /// As [`Replications::run_until`].
    pub fn run_until<N: Into<String>, V: IntoIterator<Item = (N, f64)>, E: Display + 'static>(
        self,
        precision: &Precision,
        model: impl Fn(u64) -> Result<V, E> + Sync,
    ) -> Result<Outcomes, Error> {
        self.sweep_until(precision, [()], |(), seed| model(seed)).map(Sweep::into_only)
    }

    /// As [`Replications::sweep`].
    pub fn sweep<
        S: Serialize + Sync,
        N: Into<String>,
        V: IntoIterator<Item = (N, f64)>,
        E: Display + 'static,
    >(
        self,
        scenarios: impl IntoIterator<Item = S>,
        model: impl Fn(&S, u64) -> Result<V, E> + Sync,
    ) -> Result<Sweep<S>, Error> {
        let session = self.open()?;
        let run = |scenarios: &[S], jobs: &[Job]| session.run_scenarios(scenarios, jobs, &model);
        self.replications.sweep_by(scenarios.into_iter().collect(), run)
    }

    /// As [`Replications::sweep_until`].
    pub fn sweep_until<
        S: Serialize + Sync,
        N: Into<String>,
        V: IntoIterator<Item = (N, f64)>,
        E: Display + 'static,
    >(
        self,
        precision: &Precision,
        scenarios: impl IntoIterator<Item = S>,
        model: impl Fn(&S, u64) -> Result<V, E> + Sync,
    ) -> Result<Sweep<S>, Error> {
        let session = self.open()?;
        let run = |scenarios: &[S], jobs: &[Job]| session.run_scenarios(scenarios, jobs, &model);
        self.replications.sweep_until_by(precision, scenarios.into_iter().collect(), run)
    }

    fn open(&self) -> Result<Session<'_>, Error> {
        let open_file = |(path, settings): &(PathBuf, Digest)| {
            if !HAS_DISK {
                return Err(Error::file(
                    Some(path),
                    "a browser cannot keep runs; leave out `keep`".to_owned(),
                ));
            }
            let experiment = Experiment { program: program::checksum()?, settings: *settings };
            KeptRuns::open(path, &experiment).map_err(|cause| Error::file(Some(path), cause))
        };
        let kept = self.file.as_ref().filter(|_| self.ranks.is_first()).map(open_file).transpose();
        let kept = RefCell::new(self.ranks.team.agree(Topic::Spread, kept)?);
        Ok(Session { spread: self, pool: self.replications.chosen_pool(), kept })
    }
}

/// What lasts through the several batches of a sweep that runs until it is precise.
struct Session<'a> {
    spread: &'a Spread,
    pool: Pool,
    /// Only rank 0 opens the file.
    kept: RefCell<Option<KeptRuns>>,
}

impl Session<'_> {
    fn run_scenarios<
        S: Serialize + Sync,
        N: Into<String>,
        V: IntoIterator<Item = (N, f64)>,
        E: Display + 'static,
    >(
        &self,
        scenarios: &[S],
        jobs: &[Job],
        model: &(impl Fn(&S, u64) -> Result<V, E> + Sync),
    ) -> Result<Vec<Run>, Error> {
        let names = name_scenarios(scenarios);
        let keys: Vec<_> =
            jobs.iter().map(|job| RunKey { scenario: names[job.scenario], seed: job.seed }).collect();
        let values = self.run_all(&keys, |index| {
            let Job { scenario, seed } = jobs[index];
            model(&scenarios[scenario], seed).map(|values| Run::new(seed, values).values)
        })?;
        Ok(jobs.iter().zip(values).map(|(job, values)| Run { seed: job.seed, values }).collect())
    }

    /// Has some rank call `model` with the index of each of `keys` that is not kept, and returns all results.
    fn run_all<V: Serialize + DeserializeOwned, E: Display + 'static>(
        &self,
        keys: &[RunKey],
        model: impl Fn(usize) -> Result<V, E> + Sync,
    ) -> Result<Vec<V>, Error> {
        let Spread { replications, ranks, file } = self.spread;
        self.compare_plans(keys)?;
        let work = |index: usize| run_to_bytes(keys[index].seed, || model(index));
        let results = if ranks.is_first() {
            let mut kept = self.kept.borrow_mut();
            let kept = kept.as_mut().zip(file.as_ref().map(|(path, _)| path.as_path()));
            let board = Board::new(keys, kept, replications.progress_bar(keys.len()));
            dispatch::lead(&ranks.team, &self.pool, board, &work)?
        } else {
            dispatch::follow(&ranks.team, &self.pool, &work)?
        };
        let unreadable = |cause| mistake(format!("the result of a run cannot be read: {cause}"));
        results.iter().map(|result| decode(&mut &result[..]).map_err(unreadable)).collect()
    }

    fn compare_plans(&self, keys: &[RunKey]) -> Result<(), Error> {
        let settings = self.spread.file.as_ref().map(|(_, settings)| settings);
        let plan = Digest::of(&(keys, settings)).bits();
        let Some(rank) = dissenter(self.spread.ranks.team.tell(Topic::Spread, [plan, 0, 0])?) else {
            return Ok(());
        };
        let what = "have different seeds, scenarios, settings or numbers of replications";
        Err(mistake(format!("ranks 0 and {rank} {what}; give all the same")))
    }
}

/// A digest for each scenario. Scenarios that look equal may differ in a field that is not serialised, so they
/// are numbered too.
fn name_scenarios(scenarios: &[impl Serialize]) -> Vec<Digest> {
    let mut seen = HashMap::new();
    let name = |digest: Digest| {
        let repeats = seen.entry(digest).and_modify(|repeats| *repeats += 1).or_insert(0_u64);
        Digest::of(&(digest, *repeats))
    };
    scenarios.iter().map(Digest::of).map(name).collect()
}

fn run_to_bytes<V: Serialize + DeserializeOwned, E: Display + 'static>(
    seed: u64,
    run: impl FnOnce() -> Result<V, E>,
) -> Result<Vec<u8>, Error> {
    let run_and_encode = || {
        let mut bytes = Vec::new();
        encode_checked(&run().map_err(to_error)?, &mut bytes).map_err(|cause| {
            mistake(format!("the result of the run with seed {seed} cannot be sent: {cause}"))
        })?;
        Ok(bytes)
    };
    catch_unwind(AssertUnwindSafe(run_and_encode)).unwrap_or_else(|panic| {
        let message = match Fault::caught(panic) {
            Fault::Panicked { message } => message,
            fault => fault.to_string(),
        };
        Err(mistake(format!("the run with seed {seed} panicked: {message}")))
    })
}
