//! A model-based test of history: a world's public operations in any order, against a plain model.
//!
//! `trail.rs` is the model, `plain.rs` the plain kernel that it runs on, and `game.rs` the game. `trial.rs`
//! does each operation to a world and to the model. The world, its history, its journal and its saves must
//! always agree with the model.

mod game;
mod plain;
mod trail;
mod trial;

use desk_core::Random;

use trial::Trial;

/// One thing to do to a world. Any sequence of them is valid: a number that picks an object, a snapshot or a
/// time wraps around, and an operation that has nothing to work on does nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Advances by this many nanoseconds.
    Advance(u64),
    /// Runs one round.
    Step,
    /// Spawns a cell that is made from this number.
    Spawn(u64),
    /// Puts an input through the door that is made from this number: a message, a broadcast or a despawn.
    Send(u64),
    /// Gives the world this seed.
    Reseed(u64),
    /// Takes a snapshot, and keeps it.
    Snapshot,
    /// Restores one of the snapshots.
    Restore(u64),
    /// Starts to keep the history in this many bytes, or with zero stops.
    KeepHistory(usize),
    /// Seeks to a time in the history.
    Seek(u64),
    /// Goes on in a fork.
    Fork,
    /// Goes on in a fork that has the waiting inputs.
    ForkWithInputs,
    /// Saves, and goes on in a world that is loaded from the bytes, on this many threads.
    Reload(usize),
    /// Starts a journal.
    Record,
    /// Ends the journal, and checks it.
    StopRecording,
    /// Ends the journal, and goes on in its replay, on this many threads and from a time within it.
    Replay(usize, u64),
}

impl Operation {
    fn random(random: &mut Random) -> Self {
        let number = random.draw(0..1 << 20);
        let threads = random.draw(1..=3);
        match random.draw(0..100) {
            0..18 => Self::Advance([0, 1, 3, 4, 8, 21, 200][random.draw(0..7)]),
            18..34 => Self::Step,
            34..46 => Self::Spawn(number),
            46..60 => Self::Send(number),
            60 => Self::Reseed(number),
            61..69 => Self::Snapshot,
            69..77 => Self::Restore(number),
            77..81 => Self::KeepHistory([0, 3000, 20_000, 1 << 24, 1 << 24][random.draw(0..5)]),
            81..89 => Self::Seek(number),
            89 => [Self::Fork, Self::ForkWithInputs][random.draw(0..2)],
            90..92 => Self::Reload(threads),
            92..96 => Self::Record,
            96 => Self::StopRecording,
            _ => Self::Replay(threads, number),
        }
    }
}

/// Does `operations` to a new world. The error says what first disagreed with the model.
pub fn check(operations: &[Operation]) -> Result<(), String> {
    let mut trial = Trial::new().map_err(|error| error.to_string())?;
    for (index, &operation) in operations.iter().enumerate() {
        trial.perform(operation).map_err(|error| format!("at step {index}, {operation:?}: {error}"))?;
    }
    trial.finish().map_err(|error| format!("at the end: {error}"))
}

/// Checks the sequence of `seed`. The error holds a short sequence that fails too.
pub fn check_random(seed: u64) -> Result<(), String> {
    let mut random = Random::new(seed);
    // Most sequences start with both, so that they are there for long.
    let mut operations = vec![Operation::Record, Operation::KeepHistory(1 << 24)];
    operations.retain(|_| random.draw(0..4) > 0);
    let length = random.draw(10..80);
    operations.extend((0..length).map(|_| Operation::random(&mut random)));
    let Err(mut error) = check(&operations) else { return Ok(()) };
    for index in (0..operations.len()).rev() {
        let shorter = [&operations[..index], &operations[index + 1..]].concat();
        if let Err(its_error) = check(&shorter) {
            operations = shorter;
            error = its_error;
        }
    }
    Err(format!("{error}, in {operations:?}"))
}
