//! The bytes that ranks send each other. They are never stored.
//!
//! All ranks run the same program, so bytes that cannot be read are a fault of the kernel and not an error.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::lock::lock;
use crate::base::{Id, Time};
use crate::format::{decode, encode};

pub(super) const SAME_PROGRAM: &str = "a rank reads what the same program wrote";

#[inline]
pub(super) fn put_words<const COUNT: usize>(bytes: &mut Vec<u8>, words: [u64; COUNT]) {
    bytes.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
}

#[inline]
pub(super) fn take_word(bytes: &mut &[u8]) -> u64 {
    let (word, rest) = bytes.split_first_chunk().expect(SAME_PROGRAM);
    *bytes = rest;
    u64::from_le_bytes(*word)
}

#[inline]
pub(super) fn take_id(bytes: &mut &[u8]) -> Id {
    Id::from_bits(take_word(bytes)).expect(SAME_PROGRAM)
}

#[inline]
pub(super) fn take_time(bytes: &mut &[u8]) -> Time {
    Time::from_nanos(take_word(bytes))
}

/// Appends a value of one of the kernel's own types.
pub(crate) fn put(bytes: &mut Vec<u8>, value: &impl Serialize) {
    encode(value, bytes).expect("the kernel's own types can be written");
}

pub(crate) fn take<T: Serialize + DeserializeOwned>(bytes: &mut &[u8]) -> T {
    decode(bytes).expect(SAME_PROGRAM)
}

/// A lasting copy of a name that was a `&'static str` on another rank. Each name is copied once, so the memory
/// is bounded by the names that the program has.
pub(super) fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = lock(&NAMES);
    if let Some(known) = names.get(name) {
        return known;
    }
    let copy = String::leak(name.to_owned());
    names.insert(copy);
    copy
}
