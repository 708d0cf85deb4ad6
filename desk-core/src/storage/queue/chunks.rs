//! Storage for the wheel's buckets: linked lists of small chunks from one pool.
//!
//! Invariant: a chunk is on one bucket's list or on the free list. Chunks are reused and never
//! freed, so a steady game does not allocate, and no bucket keeps the memory of its busiest moment.

use prefetch_index::prefetch_index;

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
    pub bucket: u16,
}

pub(super) struct Chunks<E> {
    all: Vec<Chunk<E>>,
    /// The head of the free list.
    free: u32,
}

impl<E> Chunks<E> {
    pub fn new() -> Self {
        Self { all: Vec::new(), free: NONE }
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
            Some(chunk) if chunk.entries.len() < CHUNK => chunk.entries.push(entry),
            _ => self.push_to_new(list, home, entry),
        }
    }

    fn push_to_new(&mut self, list: &mut List, home: Home, entry: E) {
        if self.free == NONE {
            self.free = self.all.len() as u32;
            self.all.push(Chunk { entries: Vec::with_capacity(CHUNK), next: NONE, home });
        }
        let index = self.free;
        let chunk = &mut self.all[index as usize];
        self.free = std::mem::replace(&mut chunk.next, list.head);
        chunk.home = home;
        chunk.entries.push(entry);
        *list = List { head: index, chunks: list.chunks + 1 };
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
            for index in 0..chunk.entries.len() {
                prefetch_index(&chunk.entries, index);
            }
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
