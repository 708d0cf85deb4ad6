//! Storage for the wheel's buckets: linked lists of small chunks from one pool.
//!
//! Invariant: a chunk is on one bucket's list or on the free list. Chunks are reused and never
//! freed, so a steady game does not allocate, and no bucket keeps the memory of its busiest moment.

use prefetch_index::prefetch_index;

use super::level::{BUCKETS, LEVELS, shift};
use crate::storage::prefetch::prefetch_all;

/// How many entries a chunk holds.
pub(super) const CHUNK: usize = 16;
const NONE: u32 = u32::MAX;

/// The chunks of one bucket. New entries go into the head.
#[derive(Clone, Copy)]
pub(super) struct List {
    head: u32,
    pub chunks: u32,
}

impl List {
    pub const EMPTY: Self = Self { head: NONE, chunks: 0 };
}

struct Chunk<E> {
    entries: Vec<E>,
    next: u32,
    home: Home,
}

/// The bucket whose list a chunk is on.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub level: u16,
    /// The bucket's place in its level's ring.
    pub bucket: u16,
}

impl Home {
    /// The bucket for an entry at `time`, which is not before the wheel's `cursor`. That is on the lowest
    /// level that reaches so far.
    #[inline(always)]
    pub fn of(time: u64, cursor: u64) -> Self {
        // A level reaches at least one bucket of the level above ahead, and less than two. So the distance
        // leaves only two levels to choose from.
        let distance = (time - cursor) | (1 << shift(1));
        let upper = ((distance.ilog2() - shift(0)) as usize / 8).min(LEVELS - 1);
        let is_past_lower = (time >> shift(upper)) > (cursor >> shift(upper)) + 1;
        let level = upper - 1 + usize::from(is_past_lower);
        Self { level: level as u16, bucket: ((time >> shift(level)) % BUCKETS) as u16 }
    }
}

pub(super) struct Chunks<E> {
    all: Vec<Chunk<E>>,
    /// The head of the free list.
    free: u32,
    /// Empty buffers. A free chunk has no buffer after its entries were [detached](Chunks::detach).
    pub spare: Vec<Vec<E>>,
}

impl<E> Chunks<E> {
    pub fn new() -> Self {
        Self { all: Vec::new(), free: NONE, spare: Vec::new() }
    }

    /// Frees every chunk.
    pub fn clear(&mut self) {
        self.free = NONE;
        for (index, chunk) in self.all.iter_mut().enumerate().rev() {
            chunk.entries.clear();
            chunk.next = std::mem::replace(&mut self.free, index as u32);
        }
    }

    #[inline]
    pub fn push(&mut self, list: &mut List, home: Home, entry: E) {
        match self.all.get_mut(list.head as usize) {
            Some(chunk) if chunk.entries.len() < chunk.entries.capacity() => chunk.entries.push(entry),
            _ => self.push_to_new(list, home, entry),
        }
    }

    #[inline(never)]
    fn push_to_new(&mut self, list: &mut List, home: Home, entry: E) {
        let index = self.link_free_chunk(list, home);
        let entries = &mut self.all[index].entries;
        if entries.capacity() == 0 {
            *entries = self.spare.pop().unwrap_or_else(|| Vec::with_capacity(CHUNK));
        }
        entries.push(entry);
    }

    /// Makes a free chunk the head of `list`, and returns its index.
    #[inline]
    fn link_free_chunk(&mut self, list: &mut List, home: Home) -> usize {
        if self.free == NONE {
            self.free = self.all.len() as u32;
            self.all.push(Chunk { entries: Vec::new(), next: NONE, home });
        }
        let index = self.free;
        let chunk = &mut self.all[index as usize];
        self.free = std::mem::replace(&mut chunk.next, list.head);
        chunk.home = home;
        list.head = index;
        list.chunks += 1;
        index as usize
    }

    /// Adds a buffer of entries to `list` as a chunk of its own, without copying the entries.
    pub fn attach(&mut self, list: &mut List, home: Home, entries: Vec<E>) {
        let index = self.link_free_chunk(list, home);
        let unused = std::mem::replace(&mut self.all[index].entries, entries);
        if unused.capacity() > 0 {
            self.spare.push(unused);
        }
    }

    /// Takes the buffer of the first chunk of `list`. The list must not be empty.
    pub fn detach(&mut self, list: &mut List) -> Vec<E> {
        let entries = std::mem::take(&mut self.all[list.head as usize].entries);
        self.release(list);
        entries
    }

    /// Moves the entries of the first chunk of `list` to the end of `into`. The list must not be empty.
    #[inline]
    pub fn pop(&mut self, list: &mut List, into: &mut Vec<E>) {
        into.append(&mut self.all[list.head as usize].entries);
        self.release(list);
        self.prefetch(*list);
    }

    /// Prefetches the first chunk of `list`.
    #[inline]
    pub fn prefetch(&self, list: List) {
        if let Some(chunk) = self.all.get(list.head as usize) {
            prefetch_index(&self.all, chunk.next as usize);
            prefetch_all(&chunk.entries);
        }
    }

    /// Moves the first chunk of `list`, which is empty, to the free list.
    #[inline]
    fn release(&mut self, list: &mut List) {
        let index = list.head;
        let chunk = &mut self.all[index as usize];
        list.head = std::mem::replace(&mut chunk.next, self.free);
        list.chunks -= 1;
        self.free = index;
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// The bucket of chunk `index`, unless the chunk is free.
    pub fn home(&self, index: usize) -> Option<Home> {
        self.all.get(index).filter(|chunk| !chunk.entries.is_empty()).map(|chunk| chunk.home)
    }

    /// Drops the entries of chunk `index` that `keep` refuses, and returns how many. The gaps are
    /// filled from the head of the chunk's `list`, so that whole chunks become free.
    pub fn retain(&mut self, index: usize, list: &mut List, keep: impl FnMut(&E) -> bool) -> usize {
        let before = self.all[index].entries.len();
        self.all[index].entries.retain(keep);
        let dropped = before - self.all[index].entries.len();
        while let Ok([head, chunk]) = self.all.get_disjoint_mut([list.head as usize, index])
            && chunk.entries.len() < CHUNK
        {
            chunk.entries.extend(head.entries.pop());
            if head.entries.is_empty() {
                self.release(list);
            }
        }
        if self.all[index].entries.is_empty() {
            self.release(list);
        }
        dropped
    }

    pub fn of(&self, list: List) -> impl Iterator<Item = &E> {
        let first = self.all.get(list.head as usize);
        std::iter::successors(first, |chunk| self.all.get(chunk.next as usize))
            .flat_map(|chunk| &chunk.entries)
    }

    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.all.iter().flat_map(|chunk| &chunk.entries)
    }
}
