//! Ranks on MPI.
//!
//! MPI counts in 32 bits. So the length of a body or a letter is sent first, as a 64-bit word, and its bytes follow
//! in pieces. MPI keeps the pieces between two ranks in order.

use std::sync::{Arc, Mutex};

use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use mpi::{Rank, Tag, Threading};

use super::{Ranks, program};
use crate::base::Error;
use crate::base::lock::lock;
use crate::world::shard::errors::mistake;
use crate::world::shard::link::{Ended, Head, Link, Parcel};
use crate::world::shard::team::{Team, Topic, dissenter};

const PIECE_BYTES: usize = 1 << 24;
/// A head, and the length of the body that follows it.
const ENVELOPE_WORDS: usize = 5;
/// The exit status of a Rust program that has panicked.
const PANICKED: i32 = 101;

const BODY: Tag = 1;
const LETTER_LENGTH: Tag = 2;
const LETTER: Tag = 3;

impl Ranks {
    /// Starts MPI, and joins the other processes that `mpirun` or `srun` has started. Call it once. MPI is
    /// shut down when this and every world that uses it have been dropped.
    ///
    /// It fails if the ranks are not all the same program, byte for byte.
    pub fn join() -> Result<Self, Error> {
        let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Serialized) else {
            return Err(mistake(
                "MPI has been started already; call `Ranks::join` once, and clone it".to_owned(),
            ));
        };
        if threading < Threading::Serialized {
            return Err(mistake("this MPI cannot be called from threads; use a build that can".to_owned()));
        }
        let world = universe.world();
        let link = Box::new(MpiLink { universe: Mutex::new(universe) });
        let team = Team::new(link, world.rank() as usize, world.size() as usize);

        let checksum = program::checksum();
        let words = [checksum.clone().unwrap_or(0), 0, 0];
        let (_, programs) = team.agree_and_tell(Topic::Build, checksum, words)?;
        if let Some(rank) = dissenter(programs) {
            let fix = "copy one build to every machine";
            return Err(mistake(format!("ranks 0 and {rank} were started with different programs; {fix}")));
        }
        Ok(Self { team: Arc::new(team) })
    }
}

/// When a rank dies, the launcher ends the others. So no call here returns [`Ended`].
struct MpiLink {
    /// The lock lets only one thread into MPI at a time.
    universe: Mutex<Universe>,
}

impl MpiLink {
    fn with_world<T>(&self, call: impl FnOnce(&SimpleCommunicator) -> T) -> T {
        let universe = lock(&self.universe);
        call(&universe.world())
    }
}

impl Link for MpiLink {
    fn exchange(&self, head: Head, bodies: &[&[u8]]) -> Result<Vec<Parcel>, Ended> {
        let envelopes: Vec<u64> =
            bodies.iter().flat_map(|body| head.into_iter().chain([body.len() as u64])).collect();
        let mut answers = vec![0_u64; envelopes.len()];
        self.with_world(|world| {
            world.all_to_all_into(&envelopes[..], &mut answers[..]);
            let parcel = |&[head @ .., length]: &[u64; ENVELOPE_WORDS]| Parcel {
                head,
                body: vec![0; length as usize],
            };
            let mut parcels: Vec<_> = answers.as_chunks().0.iter().map(parcel).collect();
            swap_bodies(world, bodies, &mut parcels);
            Ok(parcels)
        })
    }

    fn send(&self, to: usize, letter: &[u8]) -> Result<(), Ended> {
        self.with_world(|world| {
            let receiver = world.process_at_rank(to as Rank);
            receiver.synchronous_send_with_tag(&(letter.len() as u64), LETTER_LENGTH);
            for piece in letter.chunks(PIECE_BYTES) {
                receiver.send_with_tag(piece, LETTER);
            }
            Ok(())
        })
    }

    fn receive(&self, from: usize) -> Result<Vec<u8>, Ended> {
        self.with_world(|world| {
            let sender = world.process_at_rank(from as Rank);
            let (length, _) = sender.receive_with_tag::<u64>(LETTER_LENGTH);
            let mut letter = vec![0; length as usize];
            for piece in letter.chunks_mut(PIECE_BYTES) {
                sender.receive_into_with_tag(piece, LETTER);
            }
            Ok(letter)
        })
    }

    fn poll(&self) -> Option<usize> {
        let status = self.with_world(|world| world.any_process().immediate_probe_with_tag(LETTER_LENGTH))?;
        Some(status.source_rank() as usize)
    }

    fn abort(&self) {
        self.with_world(|world| world.abort(PANICKED));
    }
}

/// Sends `bodies`, and fills the bodies of `parcels`. Two ranks with nothing to say exchange no message.
fn swap_bodies(world: &SimpleCommunicator, bodies: &[&[u8]], parcels: &mut [Parcel]) {
    mpi::request::scope(|scope| {
        let mut requests = Vec::new();
        for (rank, parcel) in (0..).zip(parcels) {
            for piece in parcel.body.chunks_mut(PIECE_BYTES) {
                requests
                    .push(world.process_at_rank(rank).immediate_receive_into_with_tag(scope, piece, BODY));
            }
        }
        for (rank, body) in (0..).zip(bodies) {
            for piece in body.chunks(PIECE_BYTES) {
                requests.push(world.process_at_rank(rank).immediate_send_with_tag(scope, piece, BODY));
            }
        }
        for request in requests {
            request.wait_without_status();
        }
    });
}
