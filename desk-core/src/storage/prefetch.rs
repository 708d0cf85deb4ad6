//! Hints that memory will be needed soon. A hint changes no result and never faults, so an index or an address
//! may be out of bounds.

use prefetch_index::prefetch_index;

const CACHE_LINE: usize = 64;
/// A handler is unlikely to touch all of a large object, so only so many bytes of it are prefetched.
const MOST_BYTES: usize = 3 * CACHE_LINE;

/// Prefetches the cache lines of `bytes` bytes at `address`.
#[inline(always)]
pub(crate) fn prefetch_bytes(address: usize, bytes: usize) {
    let origin: &[u8] = &[];
    let first = address.wrapping_sub(origin.as_ptr().addr());
    let last_offset = bytes.clamp(1, MOST_BYTES) - 1;
    let mut offset = 0;
    while offset < last_offset {
        prefetch_index(origin, first.wrapping_add(offset));
        offset += CACHE_LINE;
    }
    prefetch_index(origin, first.wrapping_add(last_offset));
}

/// Prefetches `items[index]`, which may span several cache lines.
#[inline(always)]
pub(crate) fn prefetch_item<T>(items: &[T], index: usize) {
    prefetch_bytes(items.as_ptr().wrapping_add(index).addr(), size_of::<T>());
}

/// Prefetches a short list of items that are no larger than a cache line.
#[inline]
pub(crate) fn prefetch_all<T>(items: &[T]) {
    for index in 0..=items.len() {
        prefetch_index(items, index);
    }
}
