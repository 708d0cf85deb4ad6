//! Hands out runs to the threads of all ranks, as they come free.
//!
//! Rank 0 keeps the *board*: which runs are done, and which is next. Its own threads go to the board directly. A
//! thread of another rank sends rank 0 a letter with its last result, and is answered with its next run.
//!
//! Invariant: runs are handed out in order, and none after one has failed. So all runs before the first failure
//! finish, and the error is the same at any number of ranks.

use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::base::lock::lock;
use crate::format::{Bytes, KeptRuns, RunKey};
use crate::stats::experiments::ProgressBar;
use crate::tasks::pool::Pool;
use crate::world::shard::team::{Team, Topic};
use crate::world::shard::{errors, wire};

/// Does the run with this index, and returns its result as bytes. It does not panic.
pub(super) type Work<'a> = &'a (dyn Fn(usize) -> Result<Vec<u8>, Error> + Sync);

/// What another rank tells rank 0.
#[derive(Serialize, Deserialize)]
enum Letter {
    /// A thread wants a run. It may have finished one.
    Free(Option<Finished>),
    /// All threads of the rank have been told that there are no more runs.
    Idle,
}

#[derive(Serialize, Deserialize)]
struct Finished {
    index: usize,
    result: Result<Bytes, Bytes>,
}

pub(super) struct Board<'a> {
    keys: &'a [RunKey],
    results: Vec<Option<Bytes>>,
    next: usize,
    /// The first run that has failed, and its error.
    failure: Option<(usize, Error)>,
    kept: Option<(&'a mut KeptRuns, &'a Path)>,
    bar: Option<ProgressBar>,
}

impl<'a> Board<'a> {
    /// A board on which the runs that are `kept` are done already.
    pub fn new(
        keys: &'a [RunKey],
        kept: Option<(&'a mut KeptRuns, &'a Path)>,
        bar: Option<ProgressBar>,
    ) -> Self {
        let earlier = |key| Some(kept.as_ref()?.0.get(key)?.to_vec().into());
        let results: Vec<_> = keys.iter().map(earlier).collect();
        if let Some(bar) = &bar {
            results.iter().flatten().for_each(|_| bar.advance());
        }
        Self { keys, results, next: 0, failure: None, kept, bar }
    }

    /// Takes a thread's last run, and gives it the next.
    fn swap(&mut self, finished: Option<Finished>) -> Option<usize> {
        if let Some(Finished { index, result }) = finished
            && let Err(error) = self.keep(index, result)
            && self.failure.as_ref().is_none_or(|&(first, _)| index < first)
        {
            self.failure = Some((index, error));
        }
        if self.failure.is_some() {
            return None;
        }
        let index = (self.next..self.keys.len()).find(|&index| self.results[index].is_none())?;
        self.next = index + 1;
        Some(index)
    }

    fn keep(&mut self, index: usize, result: Result<Bytes, Bytes>) -> Result<(), Error> {
        let result = result.map_err(|error| errors::read(&mut &error[..]))?;
        if let Some((kept, path)) = &mut self.kept {
            kept.add(self.keys[index], &result)
                .map_err(|error| Error::file(Some(path), error.to_string()))?;
        }
        self.results[index] = Some(result);
        self.bar.as_ref().inspect(|bar| bar.advance());
        Ok(())
    }
}

/// Rank 0's side. Returns every run's result.
pub(super) fn lead(team: &Team, pool: &Pool, board: Board, work: Work) -> Result<Vec<Bytes>, Error> {
    let board = Mutex::new(board);
    let swap = |finished| Ok(lock(&board).swap(finished));
    let serve = || {
        for _ in team.others() {
            while let (rank, letter) = team.receive_patiently()?
                && let Letter::Free(finished) = wire::take(&mut &letter[..])
            {
                team.send(rank, &to_bytes(&swap(finished)?))?;
            }
        }
        Ok::<(), Error>(())
    };
    std::thread::scope(|scope| {
        let server = (team.count > 1).then(|| scope.spawn(serve));
        let worked = work_on_all_threads(pool, work, &swap);
        server
            .map_or(Ok(()), |server| server.join().expect("serving calls none of the user's code"))
            .and(worked)
    })?;
    // The other ranks have been waiting asleep. In an exchange they would have kept their cores busy.
    for rank in team.others() {
        team.send(rank, &[])?;
    }

    let mut board = lock(&board);
    team.agree(Topic::Spread, board.failure.take().map_or(Ok(()), |(_, error)| Err(error)))?;
    let results: Vec<Bytes> = board.results.drain(..).flatten().collect();
    let bytes = to_bytes(&results);
    team.exchange(Topic::Spread, [0; 3], |_| &bytes)?;
    Ok(results)
}

/// The side of every other rank. Returns every run's result.
pub(super) fn follow(team: &Team, pool: &Pool, work: Work) -> Result<Vec<Bytes>, Error> {
    // One thread asks at a time, so an answer is for the thread that gets it.
    let turn = Mutex::new(());
    let swap = |finished| {
        let _turn = lock(&turn);
        team.send(0, &to_bytes(&Letter::Free(finished)))?;
        Ok(wire::take(&mut &team.receive(0)?[..]))
    };
    work_on_all_threads(pool, work, &swap)?;
    team.send(0, &to_bytes(&Letter::Idle))?;
    team.receive_patiently()?;

    team.agree(Topic::Spread, Ok(()))?;
    let answers = team.exchange(Topic::Spread, [0; 3], |_| &[])?;
    Ok(wire::take(&mut &answers[0].body[..]))
}

/// Has each thread do runs until `swap` gives it no more.
fn work_on_all_threads(
    pool: &Pool,
    work: Work,
    swap: &(dyn Fn(Option<Finished>) -> Result<Option<usize>, Error> + Sync),
) -> Result<(), Error> {
    let work_until_done = || {
        let mut finished = None;
        while let Some(index) = swap(finished)? {
            let result = work(index).map(Bytes::from).map_err(|error| errors::to_bytes(&error).into());
            finished = Some(Finished { index, result });
        }
        Ok(())
    };
    let mut outcomes = vec![Ok(()); pool.threads()];
    pool.for_each(&mut outcomes, |outcome| *outcome = work_until_done());
    outcomes.into_iter().collect()
}

fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    wire::put(&mut bytes, value);
    bytes
}
