//! The entries of a wheel that are in no bucket.
//!
//! They are usually few, and a short sorted list is much quicker than a heap. The heap only takes the overflow.
//!
//! Invariant: no entry in `far` is earlier than one in `near`, and `near` is empty only if `far` is.

use std::collections::BinaryHeap;

use super::{Earliest, Timed};
use crate::storage::push_with;

const MOST_NEAR: usize = super::wheel::FEW;

pub(super) struct Side<E> {
    /// Latest first.
    near: Vec<E>,
    far: BinaryHeap<Earliest<E>>,
    /// The time of the last entry of `near`, or `u64::MAX`.
    earliest: u64,
}

impl<E: Timed> Side<E> {
    pub fn new() -> Self {
        Self { near: Vec::new(), far: BinaryHeap::new(), earliest: u64::MAX }
    }

    pub fn len(&self) -> usize {
        self.near.len() + self.far.len()
    }

    /// The earliest time, or `u64::MAX` if there is no entry.
    #[inline]
    pub fn earliest(&self) -> u64 {
        self.earliest
    }

    #[inline(always)]
    pub fn push(&mut self, entry: &mut E) {
        if self.far.is_empty() && self.near.len() < MOST_NEAR {
            self.insert_near(entry);
        } else {
            self.push_to_many(entry);
        }
    }

    #[inline(always)]
    fn insert_near(&mut self, entry: &mut E) {
        let time = entry.time();
        if time <= self.earliest {
            self.earliest = time;
            push_with(&mut self.near, || entry.take());
        } else {
            let later = self.near.iter().rposition(|other| other.time() >= time);
            self.near.insert(later.map_or(0, |index| index + 1), entry.take());
        }
    }

    #[inline(never)]
    fn push_to_many(&mut self, entry: &mut E) {
        if entry.time() >= self.near[0].time() {
            return self.far.push(Earliest(entry.take()));
        }
        self.insert_near(entry);
        if self.near.len() > MOST_NEAR {
            self.far.push(Earliest(self.near.remove(0)));
        }
    }

    /// Takes the earliest entry.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<E> {
        if self.near.len() == 1 && !self.far.is_empty() {
            self.refill();
        }
        let entry = self.near.pop()?;
        self.earliest = self.near.last().map_or(u64::MAX, E::time);
        Some(entry)
    }

    /// Takes the earliest entry if no other has its time, and if it is `wanted`.
    #[inline(always)]
    pub fn pop_lone(&mut self, wanted: impl FnOnce(&E) -> bool) -> Option<E> {
        let (first, others) = self.near.split_last()?;
        let second = others.last().or_else(|| self.far.peek().map(|Earliest(entry)| entry));
        let is_tied = second.is_some_and(|second| second.time() == first.time());
        if is_tied || !wanted(first) { None } else { self.pop() }
    }

    /// Moves the earliest entry of `far` to `near`.
    #[inline(never)]
    fn refill(&mut self) {
        if let Some(Earliest(entry)) = self.far.pop() {
            self.near.insert(0, entry);
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&E) -> bool) {
        self.near.retain(&mut keep);
        self.far.retain(|Earliest(entry)| keep(entry));
        self.refill();
        self.earliest = self.near.last().map_or(u64::MAX, E::time);
    }

    /// Every entry, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.near.iter().chain(self.far.iter().map(|Earliest(entry)| entry))
    }
}
