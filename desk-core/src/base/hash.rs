//! Hashing that gives the same bits on every platform and in every release.
//!
//! Random streams, group names and digests all end up in saves, so these constants never change.

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// The golden ratio, as a fraction of 2^64.
pub(crate) const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The SplitMix64 finaliser: a bijection in which each input bit reaches every output bit.
#[inline]
pub(crate) const fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Adds a word to a running hash.
#[inline]
pub(crate) const fn fold(state: u64, word: u64) -> u64 {
    mix(state.wrapping_add(GAMMA) ^ word)
}

/// Hashes bytes, eight at a time.
pub(crate) const fn bytes(bytes: &[u8]) -> u64 {
    let mut state = mix(bytes.len() as u64);
    let mut word = 0;
    let mut i = 0;
    while i < bytes.len() {
        word = word << 8 | bytes[i] as u64;
        i += 1;
        if i % 8 == 0 {
            state = fold(state, word);
            word = 0;
        }
    }
    fold(state, word)
}

/// A map keyed by type. A `TypeId` is already a hash, so it is used as it is.
pub(crate) type TypeMap<V> = HashMap<TypeId, V, BuildHasherDefault<Identity>>;

#[derive(Default)]
pub(crate) struct Identity(u64);

impl Hasher for Identity {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, data: &[u8]) {
        self.0 = fold(self.0, bytes(data));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 ^= word;
    }
}

/// A map whose keys are a few words that the program itself has made. The standard hasher would cost more than
/// the rest of a look-up.
pub(crate) type WordMap<K, V> = HashMap<K, V, BuildHasherDefault<WordHasher>>;

#[derive(Default)]
pub(crate) struct WordHasher(u64);

impl Hasher for WordHasher {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, data: &[u8]) {
        self.write_u64(bytes(data));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * u128::from(GAMMA);
        self.0 = product as u64 ^ (product >> 64) as u64;
    }
}
