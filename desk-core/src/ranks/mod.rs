//! One program on several machines: many runs spread over *ranks*, or one world divided among them.
//!
//! A rank is one of the processes that `mpirun` or `srun` starts. Every rank runs the same program, and results
//! are the same as in one process. Joining real ranks needs the feature `mpi`.
//!
//! ```
//! use desk_core::ranks::Ranks;
//! use desk_core::stats::Replications;
//! use desk_core::{Error, Random};
//!
//! let model = |seed| Ok::<_, Error>([("height", Random::new(seed).draw(150.0..200.0))]);
//! let expected = Replications::new(20).run(model)?;
//!
//! // Under `mpirun`, a program has `let ranks = Ranks::join()?;` instead.
//! Ranks::simulate(3, |ranks| {
//!     let outcomes = Replications::new(20).spread(ranks).run(model).unwrap();
//!     assert_eq!(outcomes, expected);
//! });
//! # Ok::<(), Error>(())
//! ```

mod dispatch;
#[cfg(feature = "mpi")]
mod mpi;
mod program;
mod spread;
mod threads;

use std::any::Any;
use std::fmt::{self, Display};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
pub use spread::Spread;

use crate::base::{Error, Fault, Time};
use crate::world::WorldBuilder;
pub use crate::world::shard::RankStats;
use crate::world::shard::team::{Team, Topic};

/// This process's place among the ranks of a job. Clones share it.
///
/// Calls that involve other ranks must be made by every rank, in the same order. If they are not, each of them
/// fails with an error that says so. No rank waits for ever.
#[derive(Clone)]
pub struct Ranks {
    team: Arc<Team>,
}

impl Ranks {
    /// A job of one rank, which needs no MPI.
    pub fn alone() -> Self {
        Self { team: Arc::new(Team::alone()) }
    }

    /// This rank's number, from zero.
    pub fn rank(&self) -> usize {
        self.team.rank
    }

    /// How many ranks the job has.
    pub fn count(&self) -> usize {
        self.team.count
    }

    /// Whether this is rank 0, which by custom is the one that prints and writes files.
    pub fn is_first(&self) -> bool {
        self.team.is_first()
    }

    /// Gives every rank the `value` of each rank, in the order of the ranks.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>, Error> {
        self.team.gather(Topic::Gather, value)
    }

    /// Makes one rank's error the error of all.
    ///
    /// A rank may call this with an error at any point, without making the calls that the others are making.
    /// Those calls then fail with the same error. So a program can pass the result of all its work through this,
    /// and let only the first rank print it.
    pub fn agree<T, E: Display + 'static>(&self, outcome: Result<T, E>) -> Result<T, Error> {
        self.team.agree(Topic::Agree, outcome.map_err(to_error))
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.rank(), self.count())
    }
}

/// An error of DESK as it is, and any other by its text.
fn to_error<E: Display + 'static>(error: E) -> Error {
    let own = (&error as &dyn Any).downcast_ref::<Error>().cloned();
    own.unwrap_or_else(|| Error::new(Fault::Ranks { cause: error.to_string() }, Time::ZERO, None))
}

impl WorldBuilder {
    /// *Shards* the world: each rank holds and runs only its share of the objects. Results do not change.
    ///
    /// Every kind that has handlers needs a [look-ahead](crate::Kind::lookahead), and may read only kinds that
    /// have no handlers. Every rank has a copy of those. All ranks make the same spawns, send the same inputs, and
    /// together build, advance, [digest](crate::World::digest) and [checkpoint](crate::World::checkpoint) the
    /// world. [`get`](crate::World::get) and [`all`](crate::World::all) find only this rank's objects.
    pub fn ranks(mut self, ranks: &Ranks) -> Self {
        self.sharding.team = Some(Arc::clone(&ranks.team));
        self
    }
}
