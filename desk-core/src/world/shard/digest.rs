//! The digest of a sharded world.
//!
//! A digest folds words in one fixed order, so only one rank can compute it. Each rank writes down the words of
//! its own objects or events, and rank 0 merges those lists. They travel in small letters, and a rank waits
//! until its last letter has been taken, so no rank holds much of the world.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::team::{Team, Topic};
use super::wire::{put_words, take_word};
use crate::base::digest::Digester;
use crate::base::{Digest, Error};
use crate::world::World;

/// A letter is sent when it has this many bytes.
const LETTER_BYTES: usize = 1 << 16;

/// Where an item stands in the digest's order.
pub(in crate::world) type Key = [u64; 4];

impl World {
    /// Adds the `items` of all ranks to the digester of rank 0, in the order of their keys. Each rank's own
    /// items are in that order.
    pub(in crate::world) fn digest_in_order<I>(
        &self,
        digester: &mut Digester,
        items: impl Iterator<Item = I>,
        key: impl Fn(&I) -> Key,
        add: impl Fn(I, &mut Digester),
    ) -> Result<(), Error> {
        let Some(shard) = &self.shard else {
            items.for_each(|item| add(item, digester));
            return Ok(());
        };
        let mut items = items.fuse();
        let mut recorder = Digester::recorder();
        let mut next_letter = || {
            let mut letter = Vec::new();
            while letter.len() < LETTER_BYTES {
                let Some(item) = items.next() else { break };
                put_words(&mut letter, key(&item));
                add(item, &mut recorder);
                let words = recorder.take_words();
                put_words(&mut letter, [words.len() as u64]);
                words.for_each(|word| put_words(&mut letter, [word]));
            }
            letter
        };
        shard.team.tell(Topic::Digest, [0; 3])?;
        if shard.team.is_first() {
            merge_letters(&shard.team, &mut next_letter, digester)
        } else {
            send_letters(&shard.team, &mut next_letter)
        }
    }

    /// The digest that rank 0 has found.
    pub(in crate::world) fn agreed_digest(&self, own: Digest) -> Result<Digest, Error> {
        let Some(shard) = &self.shard else { return Ok(own) };
        Ok(shard.team.gather(Topic::Digest, &own)?[0])
    }
}

/// An empty letter is the last.
fn send_letters(team: &Team, next_letter: &mut dyn FnMut() -> Vec<u8>) -> Result<(), Error> {
    loop {
        let letter = next_letter();
        team.send(0, &letter)?;
        if letter.is_empty() {
            return Ok(());
        }
    }
}

/// One rank's latest letter, and how much of it has been read.
#[derive(Clone, Default)]
struct Reading {
    letter: Vec<u8>,
    read: usize,
}

impl Reading {
    fn word(&mut self) -> u64 {
        self.read += size_of::<u64>();
        take_word(&mut &self.letter[self.read - size_of::<u64>()..])
    }
}

fn merge_letters(
    team: &Team,
    own_letter: &mut dyn FnMut() -> Vec<u8>,
    digester: &mut Digester,
) -> Result<(), Error> {
    let mut next_key = |rank: usize, reading: &mut Reading| -> Result<Option<Reverse<(Key, usize)>>, Error> {
        if reading.read == reading.letter.len() {
            *reading =
                Reading { letter: if rank == 0 { own_letter() } else { team.receive(rank)? }, read: 0 };
        }
        Ok((!reading.letter.is_empty()).then(|| Reverse((std::array::from_fn(|_| reading.word()), rank))))
    };
    let mut readings = vec![Reading::default(); team.count];
    let mut keys = BinaryHeap::new();
    for (rank, reading) in readings.iter_mut().enumerate() {
        keys.extend(next_key(rank, reading)?);
    }
    while let Some(Reverse((_, rank))) = keys.pop() {
        let reading = &mut readings[rank];
        for _ in 0..reading.word() {
            digester.add(&reading.word());
        }
        keys.extend(next_key(rank, reading)?);
    }
    Ok(())
}
