//! One bucket of a wheel, and the pool that its memory comes from.
//!
//! A bucket keeps its entries in small *chunks*. Chunks are reused and never freed, so a steady game does not
//! allocate, and no bucket keeps the memory of its busiest moment.

use super::Timed;
use crate::storage::prefetch::{prefetch_all, prefetch_item};
use crate::storage::push_with;

/// How many entries a chunk holds.
pub(super) const CHUNK: usize = 16;
/// How many chunks a new list has room for. A list that has outgrown this is freed once it is empty.
const LIST: usize = 64;

/// A vector with room for [`CHUNK`] entries.
pub(crate) type Chunk<E> = Vec<E>;

/// Empty chunks, and empty lists of chunks.
pub(super) struct Spares<E> {
    pub chunks: Vec<Chunk<E>>,
    lists: Vec<Vec<Chunk<E>>>,
}

impl<E> Spares<E> {
    pub fn new() -> Self {
        Self { chunks: Vec::new(), lists: Vec::new() }
    }

    #[inline]
    pub fn take_chunk(&mut self) -> Chunk<E> {
        let chunk = self.chunks.pop().unwrap_or_else(|| Vec::with_capacity(CHUNK));
        if let Some(next) = self.chunks.last() {
            prefetch_item(next, 0);
        }
        chunk
    }
}

/// Invariant: no chunk in a bucket is empty, and a bucket that has chunks has an open one.
pub(super) struct Bucket<E> {
    /// The chunk that new entries go into. In an empty bucket it has no memory.
    open: Chunk<E>,
    closed: Vec<Chunk<E>>,
}

impl<E: Timed> Bucket<E> {
    pub fn new() -> Self {
        Self { open: Vec::new(), closed: Vec::new() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    #[inline]
    pub fn chunk_count(&self) -> usize {
        self.closed.len() + usize::from(!self.is_empty())
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.open.len() < self.open.capacity()
    }

    /// Opens a new chunk, which the caller must [push](Bucket::push) to at once.
    #[inline]
    pub fn make_room(&mut self, spares: &mut Spares<E>) {
        let full = std::mem::replace(&mut self.open, spares.take_chunk());
        if !full.is_empty() {
            self.close(full, spares);
        }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: &mut E) {
        debug_assert!(self.has_room());
        push_with(&mut self.open, || entry.take());
        prefetch_item(&self.open, self.open.len());
    }

    /// Prefetches the entries of the open chunk.
    #[inline]
    pub fn prefetch(&self) {
        prefetch_all(&self.open);
    }

    /// Adds a chunk that is not empty, without copying its entries.
    #[inline]
    pub fn attach(&mut self, chunk: Chunk<E>, spares: &mut Spares<E>) {
        if self.is_empty() { self.open = chunk } else { self.close(chunk, spares) }
    }

    #[inline]
    fn close(&mut self, chunk: Chunk<E>, spares: &mut Spares<E>) {
        if self.closed.capacity() == 0 {
            self.closed = spares.lists.pop().unwrap_or_else(|| Vec::with_capacity(LIST));
        }
        self.closed.push(chunk);
    }

    /// Takes the chunk at `index`, and puts the last closed chunk in its place. Any index past the closed chunks
    /// stands for the open one.
    #[inline]
    pub fn take_chunk(&mut self, index: usize, spares: &mut Spares<E>) -> Chunk<E> {
        let chunk = if index < self.closed.len() {
            self.closed.swap_remove(index)
        } else {
            std::mem::replace(&mut self.open, self.closed.pop().unwrap_or_default())
        };
        self.give_back_empty_list(spares);
        chunk
    }

    /// Moves all chunks to the end of `taken`, the open one last.
    pub fn take_all(&mut self, taken: &mut Vec<Chunk<E>>, spares: &mut Spares<E>) {
        taken.append(&mut self.closed);
        self.give_back_empty_list(spares);
        if !self.is_empty() {
            taken.push(std::mem::take(&mut self.open));
        }
    }

    #[inline]
    fn give_back_empty_list(&mut self, spares: &mut Spares<E>) {
        if self.closed.is_empty() && self.closed.capacity() > 0 {
            let list = std::mem::take(&mut self.closed);
            if list.capacity() <= LIST {
                spares.lists.push(list);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.closed.iter().flatten().chain(&self.open)
    }
}
