//! Random streams that are chosen by name and number, not by the object that draws from them.

use serde::{Deserialize, Serialize};

use super::Random;
use crate::base::hash::{self, fold};

/// A position in the random stream with a given name and number. An object keeps it in a field, and draws
/// from it with [`Context::draw_from`](crate::Context::draw_from).
///
/// The draws depend only on the world's seed, the name and the number. Customer 17 therefore gets the same
/// service time in two scenarios with one seed, whatever else differs between them. This is the method of
/// common random numbers. [Reseeding](crate::World::reseed) the world changes all later draws.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stream {
    key: u64,
    /// How far the generator's state has moved from its start. It does not depend on the seed.
    offset: u64,
}

impl Stream {
    /// The start of the stream with this name and number. Two values that are made with the same name and
    /// number give the same draws.
    pub fn new(name: &str, number: u64) -> Self {
        Self { key: fold(hash::bytes(name.as_bytes()), number), offset: 0 }
    }

    /// The generator at this position, in a world with this seed.
    pub(crate) fn generator(&self, seed: u64) -> Random {
        let start = fold(fold(0, seed), self.key);
        Random { state: start.wrapping_add(self.offset), key: self.key }
    }

    /// Moves on by as much as a generator has moved from state `from` to state `to`.
    pub(crate) fn advance(&mut self, from: u64, to: u64) {
        self.offset = self.offset.wrapping_add(to.wrapping_sub(from));
    }
}
