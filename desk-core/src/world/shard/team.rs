//! The ranks of one job, and the ways in which they talk.
//!
//! Invariant: no rank waits for ever. Whatever the ranks do together begins with an exchange, in which each
//! names its topic, and a rank that ends names that as its topic. If the topics differ, all ranks see that in the
//! same exchange. The team is then *broken*: every later call fails at once, with the same error.

use std::sync::OnceLock;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::errors::{self, mistake};
use super::link::{Alone, Ended, Link, Parcel};
use crate::base::Error;
use crate::format::{decode, encode};
use crate::platform::sleep;

/// A rank that waits for a letter for a long time sleeps this long between looks, and so leaves its core free.
const NAP: Duration = Duration::from_micros(200);

/// What a rank is doing when it takes part in an exchange.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    Build,
    Advance,
    Step,
    Digest,
    Checkpoint,
    Load,
    Spread,
    Gather,
    Agree,
    End,
}

/// How errors describe each topic, in the order of the variants.
const ACTIVITIES: [&str; 10] = [
    "is building a world",
    "is advancing a world",
    "is stepping a world",
    "is taking a digest",
    "is writing a checkpoint",
    "is loading a world",
    "is running replications",
    "has called `gather`",
    "has called `agree`",
    "has ended",
];

/// What one rank said in an exchange.
pub(crate) struct Answer {
    pub words: [u64; 3],
    pub body: Vec<u8>,
}

pub(crate) struct Team {
    link: Box<dyn Link>,
    pub rank: usize,
    pub count: usize,
    broken: OnceLock<Error>,
}

impl Team {
    pub fn new(link: Box<dyn Link>, rank: usize, count: usize) -> Self {
        Self { link, rank, count, broken: OnceLock::new() }
    }

    pub fn alone() -> Self {
        Self::new(Box::new(Alone), 0, 1)
    }

    pub fn is_first(&self) -> bool {
        self.rank == 0
    }

    /// The numbers of all ranks but this one.
    pub fn others(&self) -> impl Iterator<Item = usize> + use<> {
        let own = self.rank;
        (0..self.count).filter(move |&rank| rank != own)
    }

    /// Gives every other rank `words`, and the body that `body_for` has for it. The answers are in the order of
    /// the ranks. This rank's own answer has its words and no body.
    pub fn exchange<'a>(
        &self,
        topic: Topic,
        words: [u64; 3],
        body_for: impl Fn(usize) -> &'a [u8],
    ) -> Result<Vec<Answer>, Error> {
        self.check()?;
        let body = |rank| if rank == self.rank { &[][..] } else { body_for(rank) };
        let bodies: Vec<_> = (0..self.count).map(body).collect();
        let head = [topic as u64, words[0], words[1], words[2]];
        let mut parcels = self.link.exchange(head, &bodies).map_err(|ended| self.lose(ended))?;
        if parcels.iter().any(|parcel| parcel.head[0] != topic as u64) {
            parcels[self.rank].body = body_for(self.rank).to_vec();
            return Err(self.broken.get_or_init(|| out_of_step(&parcels)).clone());
        }
        let answer = |Parcel { head: [_, words @ ..], body }| Answer { words, body };
        Ok(parcels.into_iter().map(answer).collect())
    }

    /// Each rank's `words`.
    pub fn tell(&self, topic: Topic, words: [u64; 3]) -> Result<Vec<[u64; 3]>, Error> {
        let answers = self.exchange(topic, words, |_| &[])?;
        Ok(answers.into_iter().map(|answer| answer.words).collect())
    }

    /// Each rank's `value`.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, topic: Topic, value: &T) -> Result<Vec<T>, Error> {
        let mut bytes = Vec::new();
        let encoded = encode(value, &mut bytes);
        self.agree(topic, encoded.map_err(|cause| mistake(format!("a value cannot be sent: {cause}"))))?;
        let mut answers = self.exchange(topic, [0; 3], |_| &bytes)?;
        answers[self.rank].body = bytes;
        let read = |(rank, answer): (usize, Answer)| {
            let value = decode(&mut &answer.body[..]);
            value.map_err(|cause| mistake(format!("the value of rank {rank} cannot be read: {cause}")))
        };
        answers.into_iter().enumerate().map(read).collect()
    }

    /// If any rank's `outcome` is an error, every rank gets the earliest of those errors.
    pub fn agree<T>(&self, topic: Topic, outcome: Result<T, Error>) -> Result<T, Error> {
        self.agree_and_tell(topic, outcome, [0; 3]).map(|(value, _)| value)
    }

    /// [`Team::agree`] and [`Team::tell`] in one exchange.
    pub fn agree_and_tell<T>(
        &self,
        topic: Topic,
        outcome: Result<T, Error>,
        words: [u64; 3],
    ) -> Result<(T, Vec<[u64; 3]>), Error> {
        let bytes = outcome.as_ref().err().map(errors::to_bytes).unwrap_or_default();
        let mut answers = self.exchange(topic, words, |_| &bytes)?;
        answers[self.rank].body = bytes;
        let failures = answers.iter().filter(|answer| !answer.body.is_empty());
        if let Some(error) =
            failures.map(|answer| errors::read(&mut &answer.body[..])).min_by_key(Error::time)
        {
            return Err(error);
        }
        Ok((outcome?, answers.into_iter().map(|answer| answer.words).collect()))
    }

    /// Letters may be sent only between two exchanges of one topic, where each rank knows what the others do.
    pub fn send(&self, to: usize, letter: &[u8]) -> Result<(), Error> {
        self.link.send(to, letter).map_err(|ended| self.lose(ended))
    }

    pub fn receive(&self, from: usize) -> Result<Vec<u8>, Error> {
        self.link.receive(from).map_err(|ended| self.lose(ended))
    }

    /// The next letter from any rank, and its sender.
    pub fn receive_patiently(&self) -> Result<(usize, Vec<u8>), Error> {
        loop {
            match self.link.poll() {
                Some(from) => return Ok((from, self.receive(from)?)),
                None => sleep(NAP),
            }
        }
    }

    pub fn abort(&self) {
        self.link.abort();
    }

    fn check(&self) -> Result<(), Error> {
        self.broken.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    fn lose(&self, Ended(rank): Ended) -> Error {
        let error = || mistake(format!("rank {rank} has ended while others wait for it; {SAME_CALLS}"));
        self.broken.get_or_init(error).clone()
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.abort();
        } else {
            // If the others have not ended too, they report it.
            let _ = self.tell(Topic::End, [0; 3]);
        }
    }
}

const SAME_CALLS: &str = "every rank must make the same calls in the same order";

/// The error for an exchange in which the ranks had different topics.
fn out_of_step(parcels: &[Parcel]) -> Error {
    // A rank that has left the others because of an error has the best explanation.
    let has_failed = |parcel: &&Parcel| parcel.head[0] == Topic::Agree as u64 && !parcel.body.is_empty();
    if let Some(parcel) = parcels.iter().find(has_failed) {
        return errors::read(&mut &parcel.body[..]);
    }
    let activity = |rank: usize| *ACTIVITIES.get(parcels[rank].head[0] as usize).unwrap_or(&"is lost");
    let other = (0..parcels.len()).find(|&rank| activity(rank) != activity(0)).unwrap_or(0);
    mistake(format!("rank 0 {} while rank {other} {}; {SAME_CALLS}", activity(0), activity(other)))
}

/// The first rank whose value is not that of rank 0.
pub(crate) fn dissenter<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Option<usize> {
    let mut values = values.into_iter();
    let first = values.next()?;
    values.position(|value| value != first).map(|index| index + 1)
}
