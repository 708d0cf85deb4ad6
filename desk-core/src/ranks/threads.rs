//! Ranks that are threads of one process, for tests.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use super::Ranks;
use crate::base::lock::lock;
use crate::platform::CAN_WAIT;
use crate::world::shard::link::{Ended, Head, Link, Parcel};
use crate::world::shard::team::Team;

impl Ranks {
    /// Runs `program` on `count` ranks that are threads of this process, and returns what each gave. It needs no
    /// MPI, so a test can use it to check that a model can be sharded.
    ///
    /// # Panics
    /// If `program` does, with the first of the ranks' panics. Also in a browser, which has no threads.
    pub fn simulate<T: Send>(count: usize, program: impl Fn(&Self) -> T + Sync) -> Vec<T> {
        if !CAN_WAIT {
            panic!("a browser has no threads to simulate ranks on; use `Ranks::alone`");
        }
        let first_panic = Mutex::new(None);
        let run = |(rank, link): (usize, ThreadLink)| {
            let ranks = Self { team: Arc::new(Team::new(Box::new(link), rank, count)) };
            let outcome = catch_unwind(AssertUnwindSafe(|| program(&ranks)));
            let result = outcome.map_err(|panic| _ = lock(&first_panic).get_or_insert(panic));
            // The result may hold a world, which would keep the link open.
            ranks.team.abort();
            result.ok()
        };
        let results: Vec<_> = std::thread::scope(|scope| {
            let links = ThreadLink::between(count).into_iter().enumerate();
            let threads: Vec<_> = links.map(|link| scope.spawn(|| run(link))).collect();
            threads.into_iter().map(|thread| thread.join().expect("a rank's panic is caught")).collect()
        });
        if let Some(panic) = lock(&first_panic).take() {
            resume_unwind(panic);
        }
        results.into_iter().flatten().collect()
    }
}

/// The channels to one rank, and those from it.
struct Lines {
    parcels_out: Sender<Parcel>,
    parcels_in: Receiver<Parcel>,
    letters_out: Sender<Vec<u8>>,
    letters_in: Receiver<Vec<u8>>,
}

struct ThreadLink {
    /// Indexed by rank. It is empty once this rank has ended.
    lines: Mutex<Vec<Lines>>,
}

impl ThreadLink {
    fn between(count: usize) -> Vec<Self> {
        let parcels: Vec<_> = (0..count * count).map(|_| unbounded()).collect();
        let letters: Vec<_> = (0..count * count).map(|_| bounded(0)).collect();
        let lines = |own: usize, other: usize| Lines {
            parcels_out: parcels[own * count + other].0.clone(),
            parcels_in: parcels[other * count + own].1.clone(),
            letters_out: letters[own * count + other].0.clone(),
            letters_in: letters[other * count + own].1.clone(),
        };
        let link = |own| Self { lines: Mutex::new((0..count).map(|other| lines(own, other)).collect()) };
        (0..count).map(link).collect()
    }
}

impl Link for ThreadLink {
    fn exchange(&self, head: Head, bodies: &[&[u8]]) -> Result<Vec<Parcel>, Ended> {
        let lines = lock(&self.lines);
        for (line, body) in lines.iter().zip(bodies) {
            // A rank that has ended is found below.
            let _ = line.parcels_out.send(Parcel { head, body: body.to_vec() });
        }
        let receive =
            |rank| lines.get(rank).and_then(|line: &Lines| line.parcels_in.recv().ok()).ok_or(Ended(rank));
        (0..bodies.len()).map(receive).collect()
    }

    fn send(&self, to: usize, letter: &[u8]) -> Result<(), Ended> {
        lock(&self.lines)
            .get(to)
            .and_then(|line| line.letters_out.send(letter.to_vec()).ok())
            .ok_or(Ended(to))
    }

    fn receive(&self, from: usize) -> Result<Vec<u8>, Ended> {
        lock(&self.lines).get(from).and_then(|line| line.letters_in.recv().ok()).ok_or(Ended(from))
    }

    /// A rank that has ended counts as having a letter, so that receiving it fails.
    fn poll(&self) -> Option<usize> {
        let lines = lock(&self.lines);
        let mut select = crossbeam_channel::Select::new();
        for line in lines.iter() {
            select.recv(&line.letters_in);
        }
        select.try_ready().ok()
    }

    fn abort(&self) {
        lock(&self.lines).clear();
    }
}
